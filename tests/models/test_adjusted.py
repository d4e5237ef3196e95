"""An adjustment on top of any model."""

import numpy as np
import pandas as pd
import pytest

from babe_sim import BaBe, Scenario, Simulation, study
from babe_sim.environment.split import Split
from babe_sim.models.dynamic.online import FORGETTING
from tests.models.own import Half, LastError, Latest

OWN = {"half": Half, "latest": Latest}


def overall(results):
    return results.metrics.query("branch == ''").groupby("model")[["mae", "coverage"]].mean()


@pytest.mark.parametrize("name", ["half", "latest", "dynamic"])
def test_the_unadjusted_score_is_the_models_own(shop, name):
    scenario = Scenario.from_frame(shop(days=40), models=[name, f"{name}+adjustment", "half"], horizon=2)
    mae = overall(Simulation(scenario, OWN).run()).mae
    assert mae[f"{name}+adjustment-unadjusted"] == mae[name] != mae[f"{name}+adjustment"]


@pytest.mark.parametrize("keys", [{}, {"origin_every": 7}, {"knowledge": {"late_days": 2}}], ids=str)
def test_a_model_that_is_half_too_low_is_mended_and_gets_an_interval(shop, keys):
    frame = shop(days=240, products=list("abcd"))
    scenario = Scenario.from_frame(frame, models="half+adjustment", horizon=7, test_days=70, **keys)
    scores = overall(Simulation(scenario, OWN, detail="scores").run())
    # The noise and the promotions, which the model ignores, make a miss of 7.
    assert scores.mae["half+adjustment"] < 9 < 16 < scores.mae["half+adjustment-unadjusted"]
    assert 0.7 < scores.coverage["half+adjustment"] < 0.92


@pytest.mark.parametrize("late_days", [0, 2])
def test_ones_own_adjustment_learns_from_the_errors_of_a_built_in_network(shop, late_days):
    frame = shop(days=30, products=["wors"])
    scenario = Scenario.from_frame(frame, models=[], knowledge={"late_days": late_days})
    ledger = Simulation(scenario, {"mine": BaBe("naive", LastError)}).run().forecasts
    known, before = frame.sales.shift(1 + late_days), frame.sales.shift(2 + 2 * late_days)
    assert ledger.estimate.tolist() == known.tail(10).tolist()
    assert ledger.forecast.tolist() == (2 * known - before).clip(lower=0).tail(10).tolist()


@pytest.mark.parametrize("model", [BaBe(Half, LastError), BaBe(Latest), BaBe("dynamic", LastError)])
@pytest.mark.parametrize("freeze", [["network"], ["network", "adjustment"]])
def test_a_frozen_part_learns_nothing_though_it_never_heard_of_freezing(shop, model, freeze):
    frame = shop(days=30, products=["wors"])
    doubled = frame.assign(sales=frame.sales.mask(frame.index >= 20, 2 * frame.sales))
    usual, changed = (
        Simulation(Scenario.from_frame(f, models=[], freeze=freeze), {"mine": model}).run().forecasts
        for f in (frame, doubled)
    )
    assert usual.estimate.equals(changed.estimate)
    assert usual.forecast.equals(changed.forecast) == (len(freeze) == 2)


def test_a_study_says_whether_ones_own_adjustment_helps(shop):
    scenario = Scenario.from_frame(shop(days=120), models="regression")
    found = study("holdout", scenario, forecasters={"mine": BaBe(Half, LastError)})
    assert "Yes, for mine" in found.answers[1]


def test_closed_days_and_a_product_that_never_sold_are_left_alone(shop):
    frame = shop(days=40).assign(open=lambda rows: (rows.date.dt.day_of_week != 6).astype(int))
    frame["sales"] *= frame.open * (frame["product"] == "pies")
    ledger = Simulation(Scenario.from_frame(frame, models="naive+adjustment")).run().forecasts
    idle = ~ledger.open | (ledger["product"] == "wors")
    pd.testing.assert_series_equal(ledger.forecast == 0, idle, check_names=False)


def test_after_a_jump_in_time_no_estimate_is_held_against_another_days_sales(shop):
    scenario = Scenario.from_frame(shop(days=60), models="naive+adjustment")
    split = Split.of(np.r_[:10, 20:60], np.arange(10, 20), horizon=1)
    model = Simulation(scenario, split=split, detail="scores").model
    model.advance_to(40)
    ridge = model.forecasters.panels[0].forecaster.adjustment.regression.regression
    before = ridge.products[1:].copy()
    model.advance_to(41)
    assert before.any()
    assert ridge.products[1:] == pytest.approx(FORGETTING * before)
