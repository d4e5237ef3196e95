import json

import pandas as pd
import pytest

from babe_sim import Scenario, Simulation
from babe_sim.report.pages.clusters import clusters_section


@pytest.mark.parametrize("of", ["days", "series", "sequences", "rows"])
def test_each_kind_of_case_gets_a_folder_whose_sizes_add_up(of, command, shop, tmp_path):
    shop(days=60).to_csv(tmp_path / "sales.csv", index=False)
    command("clusters", "sales.csv", "--out", "out", "--of", of)
    assert pd.read_csv(tmp_path / "out/clusters.csv")["size"].sum() == len(
        pd.read_csv(tmp_path / "out/members.csv")
    )
    assert json.loads((tmp_path / "out/run.json").read_text())["of"] == of


def test_purchases_are_ordered_by_date_and_their_names_stay_text(command, tmp_path):
    habits = [["<img src=x>", "tea"] * 6, ["<img src=x>"] * 6 + ["tea"] * 6] * 15
    dates = pd.date_range("2024-01-25", periods=12).strftime("%d/%m/%Y")
    rows = [
        (f"=c{who}", *line) for who, habit in enumerate(habits) for line in zip(dates, habit, strict=True)
    ]
    orders = pd.DataFrame(rows, columns=["Customer", "Date", "Item"]).sample(frac=1, random_state=0)
    orders.to_csv(file := tmp_path / "orders.csv", index=False)
    command("clusters", file, "--out", "out", "--sequence", "Customer", "--item", "Item", "--order", "Date")
    assert "tea is followed by tea (100%" in (tmp_path / "out/clusters.csv").read_text()
    assert "<img src=x>" not in (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "'=c0" in (tmp_path / "out/members.csv").read_text()
    assert (
        "Did you mean 'customer'" in command("clusters", file, "--sequence", "custmer", "--item", "item")[2]
    )


@pytest.mark.parametrize(("days", "shown"), [(20, False), (90, True)])
def test_a_replay_has_a_section_only_with_enough_days(days, shown, shop):
    results = Simulation(Scenario.from_frame(shop(days=days), models="naive")).run()
    assert ("Which days are alike?" in clusters_section(results)) == shown
