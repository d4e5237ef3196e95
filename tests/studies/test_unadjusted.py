import numpy as np
import pandas as pd
import pytest

from babe_sim import Scenario, compare, study, write_run
from babe_sim.models.dynamic.periods import TUNINGS
from babe_sim.report.run.verdict import verdict
from babe_sim.studies.references import add_unadjusted


def slow_sellers(shop):
    frame = shop(60)
    return frame.assign(sales=np.random.default_rng(0).poisson(0.5 + 2 * frame.promotion))


def ledger(forecasts, estimate, model="dynamic"):
    days = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=len(forecasts)), "branch": "Harbour"})
    issued = dict.fromkeys(["forecast", "q10", "q90"], np.array(forecasts, dtype=float))
    return days.assign(product="pies", model=model, estimate=estimate, **issued)


def unadjusted_forecasts(rows):
    return add_unadjusted(rows).forecast[len(rows) :]


@pytest.mark.parametrize(
    ("forecasts", "expected"),
    [([2, 4, 3], 31), ([24, 36, 0], 36), ([0.5, 30, 2], 31.5), ([np.pi, np.e, 2], 31.4), ([0, 0, 0], 0)],
)
def test_an_estimate_is_rounded_to_the_step_of_its_series_forecasts(forecasts, expected):
    assert unadjusted_forecasts(ledger(forecasts, 31.4)).tolist() == pytest.approx([expected] * 3)


def test_a_finer_step_in_later_weeks_leaves_the_earlier_ones_whole():
    alone = unadjusted_forecasts(ledger([1] * 20 + [0.5], 1.4))
    assert (alone.iloc[0], alone.iloc[-1]) == (1, 1.5)


def test_classic_estimates_and_borrowed_forecasts_are_not_rounded():
    assert unadjusted_forecasts(ledger([1, 2], 1.4, "classic")).tolist() == [1.4, 1.4]
    assert unadjusted_forecasts(ledger([1.37, 3], [1.37, 2.2 + 0.7])).tolist() == [1.37, 3]


def test_each_pools_estimates_are_scored_in_its_own_steps(shop, replay, monkeypatch):
    monkeypatch.setattr("babe_sim.scenario.pools.POOL_SERIES", 1)
    frame = shop(days=45, products=["buns", "eggs"])
    frame["sales"] *= np.where(frame["product"] == "eggs", 12, 1)
    metrics = replay(frame, models="dynamic").metrics.query("model == 'dynamic-unadjusted' and branch != ''")
    missed = (metrics.mae * metrics.days).to_numpy() / [1, 12]
    assert missed == pytest.approx(missed.round())


def test_an_adjustment_that_has_learnt_nothing_gets_no_credit_for_rounding(
    shop, replay, monkeypatch, tmp_path, no_run_page
):
    monkeypatch.setitem(TUNINGS, "day", TUNINGS["day"]._replace(penalty=1e15))
    results = replay(slow_sellers(shop), models="dynamic")
    assert results.forecasts.adjustment.any()
    mae = results.metrics.query("branch == ''").mae
    assert mae.iloc[0] == pytest.approx(mae.iloc[1])
    assert "no different from the network alone" in verdict(results)[1]
    found = study("holdout", Scenario.from_frame(slow_sellers(shop), models="dynamic"))
    assert "the same error as the network alone" in found.answers[1]
    write_run(results, tmp_path)
    assert compare(tmp_path, tmp_path).metrics.mae.tolist() == pytest.approx([results.metrics.mae[0]] * 4)
