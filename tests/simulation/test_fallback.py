"""A new series' forecasts: borrowed before its first sales, and with honest intervals in its first week."""

import numpy as np
import pandas as pd
import pytest

from babe_sim import Scenario, Simulation, forecast
from babe_sim.models.baselines.siblings import SAME_PRODUCT, like_siblings
from babe_sim.simulation.fallback import first_week_quantiles


@pytest.mark.parametrize("pool_size", [3, 64], ids=["in a pool of its own", "beside them"])
def test_a_planned_branch_has_its_chains_week_whatever_their_typos_and_days_off(monkeypatch, pool_size):
    monkeypatch.setattr("babe_sim.scenario.pools.POOL_SERIES", pool_size)
    monkeypatch.setattr("babe_sim.scenario.pools.GROWTH", 1)
    dates = pd.date_range("2024-01-01", periods=77)
    week = np.where(dates.day_of_week == 6, 3.0, 1)
    sales = pd.DataFrame({"A": 50 * week, "B": 100 * week, "C": 200 * week, "New": np.nan}, dates)
    sales.loc[dates.day_of_week == 1, ["B", "C"]] = 0
    sales.loc[["2024-01-17", "2024-03-06"], "B"] = 1e6, 1e3
    frame = sales.reset_index(names="date").melt("date", var_name="branch", value_name="sales")
    frame = frame[(frame.branch == "New") == (frame.date >= dates[70])]
    table = forecast(Scenario.from_frame(frame, models="naive", test_days=5)).table.query("branch == 'New'")
    assert table.forecast.tolist() == table["mean"].tolist() == [100] * 6 + [300]
    assert table.fallback.all()
    assert (table.q10 / table.forecast).between(0.3, 0.5).all()
    assert (table.q90 / table.forecast).between(2, 3).all()


def test_a_pool_of_newcomers_borrows_the_first_weeks_sales_once_they_are_known(shop, replay, monkeypatch):
    monkeypatch.setattr("babe_sim.scenario.pools.POOL_SERIES", 1)
    monkeypatch.setattr("babe_sim.scenario.pools.GROWTH", 1)
    frame = shop(30).assign(sales=30).drop(range(8))
    ledger = replay(frame, models="naive", test_days=23, horizon=3).forecasts
    first = ledger[(ledger["product"] == "pies") & (ledger.date == "2024-01-09")]
    assert dict(zip(first.horizon, first.forecast, strict=True)) == {1: 30, 2: 30, 3: 0}


def test_four_in_five_newcomers_days_fall_within_the_borrowed_interval():
    rng, inside = np.random.default_rng(0), []
    for _ in range(200):
        newcomer, *siblings = rng.poisson(rng.lognormal(4, 0.7, (7, 1)), (7, 28)).astype(float)
        _, low, *_, high = like_siblings(np.array(siblings), SAME_PRODUCT)[0]
        inside.append((low <= newcomer) & (newcomer <= high))
    assert np.mean(inside) == pytest.approx(0.8, abs=0.07)


@pytest.mark.parametrize("days", [1, 3, 6])
def test_four_in_five_days_fall_within_the_first_weeks_interval(days):
    rng = np.random.default_rng(0)
    steadiness = rng.lognormal(1.2, 1, (400, 1))
    sales = rng.gamma(steadiness, 20, (400, days + 1))
    low, *_, high = np.array([first_week_quantiles(each[:-1]) for each in sales]).T
    assert np.mean((low <= sales[:, -1]) & (sales[:, -1] <= high)) == pytest.approx(0.8, abs=0.07)


def test_a_model_with_priors_is_left_alone_after_a_series_first_day(shop):
    frame = shop(40)
    frame = frame[(frame["product"] == "pies") | (frame.date >= "2024-02-05")]
    simulation = Simulation(Scenario.from_frame(frame, models="dynamic", test_days=10))
    simulation.run(until="2024-02-05")
    model, issued = simulation.model, simulation.coming().forecasts
    own = model.forecasters.panels[0].forecaster.forecast(model.environment.drivers(36, 37))
    assert issued.fallback.tolist() == [False, True]
    assert issued[["q10", "q30", "q70", "q90"]].to_numpy().tolist() == own.quantiles[:, 0].tolist()
