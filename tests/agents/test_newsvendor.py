import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from babe_sim import Scenario
from babe_sim.agents.newsvendor import best_orders
from babe_sim.models.paths import PATHS, ErrorTemplates, Shuffle
from babe_sim.models.protocol import LEVELS, DriverWindow, PanelObservation


def cost_unit_by_unit(order, paths, in_hand, arriving, life, level):
    """Sales lost on the day of delivery, and the order's waste. A unit is its last day, and if it is new."""
    lead, cost = len(arriving), 0
    for path in paths.T.astype(int):
        units = [(day, False) for day, count in enumerate(in_hand) for _ in range(count)]
        for day, demand in enumerate(path):
            units += [(day + life - 1, day == lead)] * [*arriving, order, *[0] * life][day]
            cost += level * max(demand - len(units), 0) * (day == lead)
            cost += (1 - level) * units[demand:].count((day, True))
            units = [each for each in units[demand:] if each[0] > day]
    return cost


@given(st.integers(0, 999), st.integers(1, 3), st.integers(0, 3), st.sampled_from([1, 3]))
def test_no_number_of_packs_costs_less_than_the_order(seed, life, lead, pack):
    rng = np.random.default_rng(seed)
    paths, level = rng.poisson(5, (lead + life, 9)).astype(float), rng.uniform(0.2, 0.95)
    in_hand, arriving = [*rng.integers(0, 5, life - 1), 0], list(rng.integers(0, 8, lead))
    shelf = (np.array([[each]], dtype=float) for each in (in_hand, [*arriving, 0]))
    terms = np.array([life]), np.array([lead]), np.array([float(pack)]), np.array([[level]])
    order = best_orders(paths[None], *shelf, *terms).item()
    costs = {
        each: cost_unit_by_unit(each, paths, in_hand, arriving, life, level) for each in range(0, 19, pack)
    }
    assert costs[order] == pytest.approx(min(costs.values()))


@pytest.mark.parametrize(("persistence", "spread"), [(0, 2), (0.97, 3.9)])
def test_a_sum_of_days_spreads_as_past_errors_did_and_each_day_keeps_its_forecast(persistence, spread):
    """Four independent errors add up to twice one's spread, and four equal ones to four times."""
    rng, error = np.random.default_rng(0), np.zeros(8)
    sales = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=30), "sales": 1})
    history = Scenario.from_frame(sales.merge(pd.Series(range(8), name="product"), "cross")).history
    templates = ErrorTemplates(history, late_days=0, origins=50)
    forecasts = np.tile([0, 0, 0, *norm.ppf(LEVELS), 1], (8, 7, 1))
    percentiles = np.tile(norm.ppf(np.arange(1, PATHS + 1) / 100), (8, 4, 1))
    for day, date in enumerate(pd.date_range("2024-01-01", periods=360).to_numpy()):
        if day % 7 == 0:
            templates.expect(day, forecasts, np.zeros(8, bool))
        error = persistence * error + np.sqrt(1 - persistence**2) * rng.normal(size=8)
        window = DriverWindow(day, np.array([date]), (), np.empty((8, 1, 0)), np.ones((8, 1), bool))
        templates.learn(PanelObservation(window, error))
    paths = Shuffle(history.series, templates.at(360)).paths(percentiles, 0)
    assert (np.sort(paths) == percentiles).all()
    assert paths.sum(axis=1).std() / paths[:, 0].std() == pytest.approx(spread, rel=0.08)
