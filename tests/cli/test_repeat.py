import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from babe_sim import Scenario, Simulation, write_run

pytestmark = pytest.mark.usefixtures("no_run_page")

STORED = Path(__file__).parents[1] / "stored"
SAME = "The same as in"
PLUGIN = """
from babe_sim import Forecast
class Flat:
    def forecast(self, days): return Forecast.around([{level}] * len(days))
    def learn(self, observation): pass
    def save(self): return {{}}
    def load(self, state): pass
FORECASTERS = {{"flat": Flat}}
"""


@pytest.fixture
def run(command, shop):
    """Runs a shop of 40 days, kept in `data/`, into `first`."""
    Path("data").mkdir()
    shop(days=40).to_csv("data/sales.csv", index=False)

    def first(*options, models="naive"):
        assert command("run", "data/sales.csv", "--models", models, "--out", "first", *options)[0] == 0

    return first


def ledger(folder):
    return pd.read_parquet(f"{folder}/forecasts.parquet")


def test_a_run_is_repeated_from_elsewhere_to_its_last_day_and_its_folder_stays(
    run, command, tmp_path, monkeypatch
):
    run("--until", "2024-02-03", "--horizon", "2")
    record = Path("first/run.json").read_bytes()
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    status, said, _ = command("run", "../first/run.json")
    assert status == 0 and "nothing that it records has changed" in said and SAME in said
    pd.testing.assert_frame_equal(ledger("results/sales"), ledger("../first"))
    assert Path("../first/run.json").read_bytes() == record


def test_a_resumed_run_is_repeated_from_its_pinned_first_scored_day(run, command, shop):
    longer = shop(days=50)
    longer[longer.date < "2024-02-10"].to_csv("data/sales.csv", index=False)
    run()
    longer.to_csv("data/sales.csv", index=False)
    run("--resume", "first")
    assert SAME in command("run", "first/run.json", "--out", "again")[1]
    assert ledger("again").date.min() == pd.Timestamp("2024-01-28")  # The last third of the first 40 days.


def test_changed_data_is_named_with_its_cell_and_compared_before_it_replaces_the_run(run, command):
    run()
    sales = pd.read_csv("data/sales.csv")
    was, sales.loc[30, "sales"] = sales.sales[30], sales.sales[30] + 5
    pd.concat([sales, sales.tail(1).assign(date="2024-02-10")]).to_csv("data/sales.csv", index=False)
    said = command("run", "first/run.json", "--out", "first")[1]
    assert "sales.csv has changed" in said and "now ends on 2024-02-10" in said
    assert f"sales for pies at Harbour on 2024-01-31 was {was:g}, and is now {was + 5:g}" in said
    assert "Not the same as in" in said and "from 2024-02-01 on" in said


def test_of_two_inputs_only_the_changed_one_is_named(run, command):
    days = pd.date_range("2024-01-01", periods=40)
    pd.DataFrame({"date": days, "wind": days.day % 4}).to_csv("wind.csv", index=False)
    run("--driver-file", "wind.csv")
    pd.DataFrame({"date": days, "wind": days.day % 5}).to_csv("wind.csv", index=False)
    assert f"The data in {Path('wind.csv').absolute()} has changed" in command("run", "first/run.json")[1]


def test_a_missing_file_is_refused_until_it_is_put_beside_the_record(run, command):
    run()
    Path("data").rename("moved")
    status, _, error = command("run", "first/run.json")
    assert status == 2 and "Put sales.csv beside run.json" in error
    shutil.copy("moved/sales.csv", "first")
    assert SAME in command("run", "first/run.json")[1]


def test_other_versions_and_options_on_top_are_listed(run, command):
    run()
    record = json.loads(Path("first/run.json").read_text())
    record["package_version"], record["libraries"]["numpy"] = "0.0.1", "1.0"
    Path("first/run.json").write_text(json.dumps(record))
    said = command("run", "first/run.json", "--horizon", "2")[1]
    for line in ("been edited", "babe-sim was version 0.0.1", "numpy was version 1.0", "horizon was 1, and"):
        assert line in said
    assert "exactly: 26 forecasts. Only in the new ledger: 26." in said  # Two series on 13 days.


def test_a_plugin_is_never_loaded_from_the_record_and_a_change_to_it_is_named(run, command):
    Path("mine.py").write_text(PLUGIN.format(level=20))
    run("--plugin", "mine.py", models="flat")
    status, _, error = command("run", "first/run.json")
    assert status == 2 and "--plugin" in error
    Path("mine.py").write_text(PLUGIN.format(level=23))
    said = command("run", "first/run.json", "--plugin", "mine.py")[1]
    assert (
        "The code of the model 'flat' has changed" in said
        and "26 of 26 forecasts differ, by up to 3," in said
    )


@pytest.mark.parametrize("name", ["yaz", "competitor"])
def test_a_built_in_scenario_is_repeated_from_a_lone_copy_of_its_record(command, name):
    start = str(Scenario.load(name).history.dates[5])
    command("run", name, "--models", "naive", "--until", start, "--out", "first")
    shutil.copy("first/run.json", "copy.json")
    assert json.loads(Path("copy.json").read_text())["input_folder"] is None
    said = command("run", "copy.json")[1]
    assert "nothing that it records has changed" in said and "not compared" in said


def test_the_first_releases_run_is_repeated(command):
    status, said, _ = command("run", STORED / "run-1/run.json", "--models", "naive")
    assert status == 0 and "The data" not in said and SAME in said
    assert "The code of babe-sim has changed" in said or "babe-sim was version" in said


def test_a_run_of_a_dataframe_is_refused_with_the_remedy(command, shop, replay):
    write_run(replay(shop(days=30), models="naive"), "first")
    status, _, error = command("run", "first/run.json")
    assert status == 2 and "DataFrame" in error


def test_a_record_holds_no_path_to_data_outside_the_working_directory(command, shop, tmp_path, monkeypatch):
    for name in ("private", "work"):
        Path(name).mkdir()
    shop(days=30).to_csv("private/sales.csv", index=False)
    monkeypatch.chdir("work")
    write_run(Simulation(Scenario.load(tmp_path / "private/sales.csv", models="naive")).run(), "python")
    command("run", tmp_path / "private/sales.csv", "--models", "naive", "--out", "first")
    assert SAME in command("run", "first/run.json", "--out", "again")[1]  # The checkpoint knows the way.
    assert not any("private" in Path(each, "run.json").read_text() for each in ("python", "first", "again"))
