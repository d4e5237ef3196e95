import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from babe_sim import Scenario, Simulation
from babe_sim.models.dynamic import imputer

DAYS = 330
DATES = pd.date_range("2023-01-02", periods=DAYS)


def market(effect, products=8, seed=0, **drivers):
    """Each driver is by product and day, or by day alone."""
    sales = (100 + effect) * np.random.default_rng(seed).lognormal(0, 0.03, (products, DAYS))
    columns = {name: np.broadcast_to(cells, sales.shape).ravel() for name, cells in drivers.items()}
    names = np.repeat([f"p{i}" for i in range(products)], DAYS)
    return pd.DataFrame(
        {"date": np.tile(DATES, products), "product": names, "sales": sales.ravel(), **columns}
    )


def hot_market(products):
    heat = np.random.default_rng(1).normal(20, 4, (products, DAYS))
    return market(4 * (heat - 20), products, heat=heat)


def coming(frame, driver, days):
    """The forecasts of the last days, whose driver is not given."""
    frame = frame.assign(**{driver: frame[driver].mask(frame.date >= DATES[-days])})
    scenario = Scenario.from_frame(frame, models="dynamic", test_days=days, data={"known_ahead": [driver]})
    simulation = Simulation(scenario, detail="scores")
    simulation.model.advance_to(DAYS - days)
    return simulation.coming(days).forecasts.merge(frame[["date", "product", "sales"]])


def coverage(table, truth):
    return table[truth].between(table.q10, table.q90).mean()


def test_a_driver_that_is_suddenly_not_given_widens_the_intervals_to_their_coverage():
    assert coverage(coming(hot_market(24), "heat", 10), "sales") == pytest.approx(0.8, abs=0.07)


def test_the_doubt_about_a_driver_that_is_never_known_ahead_counts_once():
    scenario = Scenario.from_frame(hot_market(6), models="dynamic", knowledge={"afterwards": ["heat"]})
    simulation = Simulation(scenario, detail="scores")
    simulation.model.advance_to(DAYS)
    assert coverage(simulation.forecasts, "actual") == pytest.approx(0.8, abs=0.05)


def test_a_forecast_whose_drivers_are_inferred_in_stretches_is_the_same(monkeypatch):
    whole = coming(hot_market(2), "heat", 10)
    monkeypatch.setattr(imputer, "BLOCK_LEADS", 4)
    assert_frame_equal(coming(hot_market(2), "heat", 10), whole)


def test_a_price_that_is_not_given_stays_where_it_was():
    price = np.where((np.arange(DAYS) // 20 % 4 == 0), 12.0, 10.0)
    table = coming(market(-20 * (price - 10), 1, price=price), "price", 4)
    assert table.forecast.to_numpy() == pytest.approx(60, rel=0.1)


def test_a_match_that_is_not_given_stays_likelier_at_weekends():
    match = (DATES.day_of_week == 5) * np.random.default_rng(2).binomial(1, 0.7, DAYS)
    table = coming(market(80 * match, 1, match=match), "match", 7)
    saturday = table.date.dt.day_of_week == 5
    assert table["mean"][saturday].item() == pytest.approx(156, rel=0.12)
    assert table["mean"][~saturday].to_numpy() == pytest.approx(100, rel=0.06)
    width = table.q90 - table.q10
    assert width[saturday].item() > 3 * width[~saturday].max()


def test_forecasts_do_not_depend_on_how_many_origins_are_sampled_together(shop, whole_replay, monkeypatch):
    frame = shop(products=["a", "b", "c"]).assign(open=lambda rows: rows.date.dt.day_of_week < 6)
    frame.loc[frame["product"] == "b", "heat"] *= -1
    frame.loc[frame.index % 17 == 0, "sky"] = None
    settings = {"models": "dynamic", "horizon": 9, "knowledge": {"afterwards": ["promotion"]}}
    together = whole_replay(frame, **settings)
    monkeypatch.setattr(imputer, "BLOCK_ORIGINS", 1)
    alone = whole_replay(frame, **settings)
    assert_frame_equal(together.forecasts, alone.forecasts, check_exact=True)
    assert_frame_equal(together.without_weather, alone.without_weather, check_exact=True)
