import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from babe_sim import InputError, compare
from babe_sim.storage.record import FORMAT_VERSION, StoredRun


def store(name, misses, start="2024-01-01", sold=50.0, **record):
    """A run of two products and 30 days, in which each model misses by about the given amount."""
    rows = pd.MultiIndex.from_product(
        [pd.date_range(start, periods=30), ["Harbour"], ["pies", "wors"], list(misses), [1, 2]],
        names=["date", "branch", "product", "model", "horizon"],
    ).to_frame(index=False)
    forecast = sold + rows.model.map(misses) * (1 + np.random.default_rng(0).random(len(rows)))
    numbers = dict.fromkeys(["forecast", "q10", "q30", "q70", "q90"], forecast)
    rows = rows.assign(actual=sold, estimate=sold + 7, **numbers)
    Path(name).mkdir()
    rows.to_parquet(f"{name}/forecasts.parquet")
    head = {"format_version": FORMAT_VERSION, "command": "run", "scenario": {"models": list(misses)}}
    Path(name, "run.json").write_text(json.dumps(head | record))
    return rows


def test_real_runs_with_different_test_days_agree_with_the_shorter_one(command, shop, no_run_page):
    shop().to_csv("sales.csv", index=False)
    for name, days in (("a", 10), ("b", 20)):
        command("run", "sales.csv", "--models", "naive", "--test-days", days, "--out", name)
    status, output, _ = command("compare", "a", "b", "--out", "out")
    assert status == 0
    assert "test_days: 10 in A, 20 in B" in output
    assert "No difference" in output
    own = pd.read_csv("a/metrics.csv").query("branch.isna()").mae.item()
    assert pd.read_csv("out/metrics.csv").mae.tolist() == pytest.approx([own, own])


def test_percentage_errors_are_tested_in_percent_as_in_a_study(command):
    store("a", {"classic": 0}, sold=50.0)
    rows = store("b", {"classic": 5}, sold=50.0).query("horizon == 1")
    tests = compare("a", "b").tests.query("metric == 'percentage' and horizon == 1")
    assert tests.mean_b.to_numpy() == pytest.approx(100 * (rows.forecast - 50).mean() / 50)


def test_a_ledger_in_many_batches_is_scored_on_the_shared_days_only(command, monkeypatch):
    monkeypatch.setattr("babe_sim.storage.record.BATCH_ROWS", 50)
    rows = store("a", {"classic": 1}).query("date >= '2024-01-16' and horizon == 1")
    store("b", {"classic": 3}, start="2024-01-16")
    found = compare("a", "b")
    mae = found.metrics.set_index(["run", "model", "horizon"]).mae
    assert mae["A", "classic", 1] == pytest.approx((rows.forecast - 50).mean())
    assert mae["B", "classic-unadjusted", 2] == 7
    assert set(found.metrics.days) == {30}
    assert found.verdict[0].startswith("A is better: classic in A")


def test_other_models_and_other_sales_are_remarked_on_and_names_stay_text(command):
    store("a", {"naive": 1, "=<i>mine": 5})
    store("b", {"regression": 1}, sold=60.0)
    output = command("compare", "a", "b", "--out", "out")[1]
    assert "B is better: =<i>mine in A" in output
    assert "led by different models" in output
    assert "actual sales differ on 60" in output
    assert "<i>mine" not in Path("out/report.html").read_text(encoding="utf-8")
    assert set(pd.read_csv("out/tests.csv").model_a) == {"'=<i>mine"}


@pytest.mark.parametrize(
    ("other", "arguments", "message"),
    [
        ({"start": "2025-01-01"}, ["b"], "share no scored days"),
        ({"command": "study"}, ["b"], "from babe-sim study"),
        ({"format_version": FORMAT_VERSION + 1}, ["b"], "newer format"),
        ({"sold": np.nan}, ["b"], "scored no day"),
        ({}, ["nowhere"], "not a run folder"),
        ({}, ["b", "--out", "b"], "one of the two runs"),
    ],
)
def test_folders_that_cannot_be_compared_are_refused_with_the_reason(command, other, arguments, message):
    store("a", {"naive": 1})
    store("b", {"naive": 1}, **other)
    status, _, error = command("compare", "a", *arguments)
    assert status == 2
    assert message in error


def test_a_truncated_ledger_is_named(command):
    store("a", {"naive": 1})
    Path("a/forecasts.parquet").write_bytes(b"PAR1")
    assert "missing or damaged" in command("compare", "a", "a")[2]


def test_a_run_that_is_replaced_after_it_was_opened_is_not_scored(command):
    store("a", {"naive": 1})
    opened = StoredRun.open("a")
    Path("a").rename("old")
    store("a", {"regression": 2})
    with pytest.raises(InputError, match="while it was being read"):
        next(opened.scored())


def test_a_run_of_baselines_is_represented_by_the_one_that_was_named_first(command, shop, no_run_page):
    shop(28).to_csv("sales.csv", index=False)
    for name, models in (("a", "regression,naive"), ("b", "seasonal-naive,naive")):
        command("run", "sales.csv", "--models", models, "--out", name)
    assert compare("a", "b").tests.loc[0, ["model_a", "model_b"]].tolist() == ["regression", "seasonal-naive"]
