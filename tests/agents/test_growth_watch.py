from types import SimpleNamespace

import numpy as np
import pytest

from babe_sim import Scenario
from babe_sim.agents.growth import recent_growth
from babe_sim.data.frequency import DAILY
from babe_sim.data.history import Series
from babe_sim.mining.growth.grid import recommended
from babe_sim.report.pages.growth import growth_section

SERIES = [Series(branch, product) for branch in "abcdefghijkl" for product in "wxyz"]
REGIONS = {"region": dict.fromkeys("abcdef", "north") | dict.fromkeys("ghijkl", "south")}


def watched(sales, attributes=REGIONS):
    dates = np.datetime64("2024-01-01") + np.arange(len(sales))
    history = SimpleNamespace(frequency=DAILY, series=SERIES[: sales.shape[1]], dates=dates, sales=sales.T)
    return recent_growth(history, np.arange(6, len(sales), 7), attributes, seed=0)


def test_growth_in_one_region_is_ranked_first_and_reported(shop):
    sales = np.full((70, 48), 10.0)
    sales[42:, :24] = 15
    watch = watched(sales)
    assert watch.rankings.groupby("date").attribute.first().tolist() == ["region"] * 3
    assert watch.grid.growth_factor.tolist() == [1.5] * 24 + [1] * 24
    scenario = Scenario.from_frame(shop())
    section = growth_section(
        SimpleNamespace(frequency=DAILY, scenario=scenario, growth=watch.rankings, growth_grid=watch.grid)
    )
    assert "Review region" in section
    assert "region in 3." in section


def test_an_attribute_of_four_products_is_no_surer_for_being_seen_at_twelve_branches():
    sales = np.full((56, 12, 4), 10.0)
    sales[28:, :, :2] = 15
    meats = {"meat": {"w": "steak", "x": "steak", "y": "mince", "z": "mince"}}
    ranking = watched(sales.reshape(56, 48), meats).rankings
    meat = ranking.set_index("attribute").loc["meat"]
    # Of the six ways to call two products steak, two gain the whole bit and the others nothing.
    assert (meat.gain, meat.gain_above_chance, meat.p_value) == pytest.approx((1, 2 / 3, 1 / 3), abs=0.03)
    assert recommended(ranking) == "product"


def test_an_attribute_of_six_branches_is_judged_among_six():
    sales = np.full((56, 24), 10.0)
    sales[28:, :12] = 15
    regions = {"region": dict.fromkeys("abc", "north") | dict.fromkeys("def", "south")}
    ranking = watched(sales, regions).rankings.set_index("attribute")
    assert ranking.p_value["region"] == pytest.approx(2 / 20, abs=0.02)


def test_closed_days_are_no_decline_and_a_series_with_too_few_days_is_left_out():
    sales = np.full((56, 3), 0.1)
    sales[40:45, 0] = sales[:25, 1] = np.nan
    assert watched(sales).grid.change.tolist() == ["same", "same"]


@pytest.mark.parametrize("shape", [(70, 1), (49, 24)])
def test_one_series_or_under_eight_weeks_gives_nothing(shape):
    watch = watched(np.ones(shape))
    assert (
        growth_section(SimpleNamespace(frequency=DAILY, growth=watch.rankings, growth_grid=watch.grid)) == ""
    )
