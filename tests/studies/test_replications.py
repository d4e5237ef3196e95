import json

import pandas as pd
import pytest

from babe_sim import InputError, Scenario, replicate, write_replications
from babe_sim.studies.replications import summarised


def test_replications_differ_by_seed_repeat_exactly_and_are_written(small_market, tmp_path):
    scenario = Scenario.load(small_market, models="naive", test_days=7)
    first, again = replicate(scenario, 2), replicate(scenario, 2)
    pd.testing.assert_frame_equal(first.seeds, again.seeds, check_exact=True)
    assert first.seeds.query("measure == 'mae'").value.nunique() == 2
    write_replications(first, tmp_path)
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["seeds"] == [0, 1]
    assert record["summary"][0]["low"] == pytest.approx(pd.read_csv(tmp_path / "replications.csv").low[0])


def test_an_interval_is_students_and_other_outcomes_are_counted():
    keys = {"measure": "days_to_recover", "change": 1, "intervention": "van", "model": "naive"}
    outcomes = ["recovered"] * 3 + ["not by the end"]
    row = summarised(pd.DataFrame({**keys, "value": [9, 10, 11, None], "outcome": outcomes})).iloc[0]
    assert (row.low, row.high) == pytest.approx((7.516, 12.484), abs=1e-3)
    assert (row["count"], row.not_by_the_end, row.not_disturbed) == (3, 1, 0)


def test_models_are_ranked_by_their_mean_excess_error_which_may_be_below_zero():
    rows = [
        (measure, 1, "van", model, value, "")
        for model, days, excesses in (("quick", 2, (50, 70)), ("accurate", 30, (-20, 10)))
        for excess in excesses
        for measure, value in (("days_to_recover", days), ("excess_error", excess))
    ]
    table = summarised(
        pd.DataFrame(rows, columns=["measure", "change", "intervention", "model", "value", "outcome"])
    )
    assert table.model.tolist() == ["accurate", "quick"] * 2
    assert table["mean"].tolist() == [30, 2, -5, 60]
    assert table.low[2] == pytest.approx(-5 - 12.706 * 15, abs=0.01)


def test_real_data_is_refused_with_the_reason(shop):
    with pytest.raises(InputError, match="every seed would replay the same sales"):
        replicate(Scenario.from_frame(shop()), 3)


def test_a_relative_driver_file_is_found_beside_the_scenario_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "plans"
    folder.mkdir()
    (folder / "fair.csv").write_text(f"date\n{Scenario.load('meatpackers').history.dates[30]}\n")
    (folder / "mine.toml").write_text('[data]\nmarket = "meatpackers"\ndriver_files = ["fair.csv"]\n')
    found = replicate(Scenario.load("plans/mine.toml", models="naive", test_days=7), 2)
    assert found.seeds.seed.unique().tolist() == [0, 1]
