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


def test_an_importance_just_below_zero_is_written_without_a_sign(tmp_path):
    # With jam, 100 of 200 baskets have tea, and without it 101 of 201: log₁₀(0.5 / 0.5025) is −0.002.
    lines = ["jam,tea"] * 100 + ["jam"] * 100 + ["tea"] * 101 + ["milk"] * 100
    (path := tmp_path / "baskets.csv").write_text("\n".join(lines))
    rules(path, out := tmp_path / "out", lines=True)
    page = (out / "report.html").read_text(encoding="utf-8")
    assert ">0.00<" in page
    assert ">-0.00<" not in page
