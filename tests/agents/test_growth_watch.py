from types import SimpleNamespace

import numpy as np
import pytest

from babe_sim import Scenario
from babe_sim.agents.growth import GrowthWatch
from babe_sim.data.history import Series
from babe_sim.report.growth_page import growth_section

SERIES = [Series(branch, product) for branch in "abcdef" for product in "wxyz"]
REGIONS = {"region": dict.fromkeys("abc", "north") | dict.fromkeys("def", "south")}


def watched(sales):
    dates = np.datetime64("2024-01-01") + np.arange(len(sales))
    watch = GrowthWatch(SERIES[: sales.shape[1]], dates, REGIONS, seed=0)
    for day, today in enumerate(sales):
        watch.watch(day, today)
        if day % 7 == 6:
            watch.review(day)
    return watch


def test_growth_in_one_region_is_ranked_first_and_reported(shop):
    sales = np.full((70, 24), 10.0)
    sales[42:, :12] = 15
    watch = watched(sales)
    assert watch.table().groupby("date").attribute.first().tolist() == ["region"] * 3
    assert watch.grid().growth_factor.tolist() == [1.5] * 12 + [1] * 12
    scenario = Scenario.from_frame(shop())
    section = growth_section(
        SimpleNamespace(scenario=scenario, growth=watch.table(), growth_grid=watch.grid())
    )
    assert "Review region" in section
    assert "region in 3." in section


def test_closed_days_are_no_decline_and_a_series_with_too_few_days_is_left_out():
    sales = np.full((56, 3), 0.1)
    sales[40:45, 0] = sales[:25, 1] = np.nan
    assert watched(sales).grid().change.tolist() == ["same", "same"]


@pytest.mark.parametrize("shape", [(70, 1), (49, 24)])
def test_one_series_or_under_eight_weeks_gives_nothing(shape):
    watch = watched(np.ones(shape))
    assert growth_section(SimpleNamespace(growth=watch.table(), growth_grid=watch.grid())) == ""
