import json
from pathlib import Path

import pandas as pd
import pytest

from babe_sim import Scenario


def test_without_options_the_check_is_printed_and_nothing_is_written(command, shop):
    shop().drop(index=5).to_csv("sales.csv", index=False)
    status, output, _ = command("check", "sales.csv")
    assert status == 0
    assert "Rows are missing on 1 day" in output
    assert [path.name for path in Path().iterdir()] == ["sales.csv"]


def test_markup_and_formulas_in_names_stay_text_in_the_folder(command, shop):
    shop(products=["<i>pies", "=SUM(A1)"]).drop(index=[5, 80]).to_csv("sales.csv", index=False)
    assert command("check", "sales.csv", "--out", "out")[0] == 0
    assert "&lt;i&gt;pies at Harbour, 6 Jan 2024" in Path("out/report.html").read_text(encoding="utf-8")
    assert pd.read_csv("out/check.csv")["product"].tolist() == ["<i>pies", "'=SUM(A1)"]


def test_a_scenario_written_elsewhere_reads_the_same_and_runs(command, shop):
    name = "Joe's #1 é.csv"
    frame = shop().rename(columns={"heat": 'heat"\\'})
    frame.to_csv(name, index=False, sep=";", decimal=",")
    options = ["--decimal", ",", "--sum-lines", "--test-days", 9, "--out", "out"]
    assert command("check", name, *options, "--write-scenario", "plans/shop.toml")[0] == 0
    scenario = Scenario.load("plans/shop.toml")
    assert scenario.input_hash() == json.loads(Path("out/run.json").read_bytes())["input_hash"]
    assert (scenario.settings.data.file, scenario.test_days) == (f"../{name}", 9)
    assert scenario.settings.data.sum_lines
    assert command("run", "plans/shop.toml", "--models", "naive")[0] == 0


def test_a_written_scenario_finds_its_driver_files_after_the_folder_moves(command, shop):
    Path("shop").mkdir()
    shop().drop(columns="heat").to_csv("shop/sales.csv", index=False)
    shop()[["date", "heat"]].drop_duplicates().to_csv("shop/heat.csv", index=False)
    command("check", "shop/sales.csv", "--driver-file", "shop/heat.csv", "--write-scenario", "shop/s.toml")
    Path("shop").rename("moved")
    assert "heat" in [driver.name for driver in Scenario.load("moved/s.toml").history.drivers]


def test_a_built_in_scenario_written_out_is_the_same_scenario(command):
    assert command("check", "meatpackers", "--write-scenario", "mine.toml")[0] == 0
    assert Scenario.load("mine.toml").settings == Scenario.load("meatpackers").settings


@pytest.mark.parametrize("name", ["mine.toml", "mine.csv"])
def test_an_existing_file_is_never_overwritten_by_a_scenario(command, shop, name):
    shop().to_csv("sales.csv", index=False)
    Path(name).write_text("mine")
    status, _, errors = command("check", "sales.csv", "--write-scenario", name)
    assert (status, Path(name).read_text()) == (2, "mine")
    assert name in errors


@pytest.mark.parametrize("days", [1, 3])
def test_a_file_too_short_to_replay_is_described_and_gets_a_scenario(command, shop, days):
    shop(days=days).to_csv("sales.csv", index=False)
    assert command("check", "sales.csv", "--out", "out", "--write-scenario", "shop.toml")[0] == 0
    assert Path("out/report.html").exists()
    assert command("run", "shop.toml", "--models", "naive")[0] == 2
    shop().to_csv("sales.csv", index=False)
    assert Scenario.load("shop.toml").test_days > days


def test_only_a_till_line_repeated_in_every_cell_is_a_duplicate(command):
    lines = [f"2024-01-{day:02} {time},pies,2" for day in range(1, 29) for time in ("09:15", "12:40")]
    Path("till.csv").write_text("\n".join(["date,product,sales", *lines, lines[3]]))
    status, output, _ = command("check", "till.csv", "--sum-lines", "--out", "out")
    assert status == 0
    assert "row 58 repeats row 5" in output
    assert pd.read_csv("out/check.csv").query("finding == 'duplicate'").row.tolist() == [58]


@pytest.mark.parametrize(
    ("dropped", "listed"),
    [
        (["promotion"], "heat (number), sky (category of 2)"),
        (["promotion", "heat", "sky"], "only the calendar"),
    ],
)
def test_the_reading_lists_only_the_users_drivers_as_known_ahead(command, shop, dropped, listed):
    shop().drop(columns=dropped).to_csv("sales.csv", index=False)
    assert f"Drivers, assumed known ahead: {listed}." in command("check", "sales.csv")[1].splitlines()
