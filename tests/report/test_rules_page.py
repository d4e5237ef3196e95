import pandas as pd
import pytest

from babe_sim import Scenario, Simulation
from babe_sim.cli.rules import rules
from babe_sim.report.pages.rules import rules_section


@pytest.mark.parametrize(("min_support", "count"), [(0.03, 2), (0.9, 0)])
def test_the_command_writes_its_folder_and_users_text_stays_text(min_support, count, tmp_path):
    (path := tmp_path / "baskets.csv").write_text("<i>jam,tea\n<i>jam,tea\nmilk\n")
    rules(path, out := tmp_path / "out", min_support=min_support)
    table = pd.read_csv(out / "rules.csv")
    assert list(table) == ["if", "then", "support", "probability", "importance", "lift"]
    assert len(table) == count
    assert "<i>jam" not in (out / "report.html").read_text(encoding="utf-8")


def test_a_replay_with_busy_saturdays_shows_that_rule():
    dates = pd.date_range("2024-01-01", periods=210)
    sales = 100 + 80 * (dates.day_of_week == 5) + dates.day_of_year * 7 % 11
    frame = pd.DataFrame({"date": dates, "product": "<wors>", "sales": sales})
    results = Simulation(Scenario.from_frame(frame, models=["naive"], test_days=7)).run()
    assert "Saturday → high &lt;wors&gt; sales" in rules_section(results)
