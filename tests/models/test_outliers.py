"""One huge value throws no model of a single series, and large effects that recur are still learnt."""

import numpy as np
import pytest

from babe_sim.data.calendar import CALENDAR, weekday
from babe_sim.data.history import Driver, Series
from babe_sim.models.classic.settings import ClassicSettings
from babe_sim.models.outliers import outliers
from babe_sim.models.protocol import Days, Observation, Setup
from babe_sim.models.registry import MODELS

DAYS, DRIVERS = 63, (Driver("promotion"), CALENDAR[0])
DATES = np.datetime64("2024-01-01") + np.arange(DAYS + 1)
VALUES = np.column_stack([np.arange(DAYS + 1) % 10 == 9, weekday(DATES)]).astype(float)
PROMOTED, SATURDAY = VALUES[:DAYS, 0] == 1, VALUES[:DAYS, 1] == 5


def usual():
    """Sales of 100, give or take 10."""
    return np.random.default_rng(0).poisson(100, DAYS).astype(float)


def day(position):
    return Days(position, DATES[[position]], DRIVERS, VALUES[[position]], np.ones(1, dtype=bool))


def next_day(model, sales):
    forecaster = MODELS[model].forecaster(Setup((Series("Bay", "pies"),), DRIVERS, 1, ClassicSettings()))
    for position, sold in enumerate(sales):
        forecaster.learn(Observation(day(position), sold))
    return forecaster.forecast(day(len(sales)))


def found(sales):
    return np.flatnonzero(outliers(DRIVERS, np.column_stack([sales, VALUES[:DAYS]]))).tolist()


@pytest.mark.parametrize("factor", [10, 1e6, -1000])
@pytest.mark.parametrize("days", [[0], [0, 1, 2], [49], [54, 55, 56], [62]], ids=str)
@pytest.mark.parametrize("model", ["classic", "regression"])
def test_a_huge_value_leaves_the_mean_and_the_interval_as_they_were(model, days, factor):
    sales = usual()
    sales[days] *= factor
    forecast = next_day(model, sales)
    assert [*forecast.mean, *forecast.quantiles[0]] == pytest.approx([100, 87, 95, 105, 113], abs=12)


@pytest.mark.parametrize("model", ["naive", "seasonal-naive"])
def test_huge_values_in_a_young_series_leave_a_rules_later_intervals_sane(model):
    sales = usual()[:25]
    sales[8:11] *= 1000
    assert next_day(model, sales).quantiles[0] == pytest.approx([100] * 4, abs=40)


@pytest.mark.parametrize("busy", [PROMOTED, SATURDAY, np.arange(DAYS) < 30, np.arange(DAYS) >= 59])
def test_busy_days_that_recur_or_last_are_no_outliers(busy):
    assert found(usual() * np.where(busy, 10, 1)) == []


@pytest.mark.parametrize("busy", [PROMOTED, SATURDAY, np.arange(DAYS) < 30])
def test_busy_days_do_not_hide_a_typo_on_a_quiet_one(busy):
    sales = usual() * np.where(busy, 6, 1)
    sales[50] *= 10
    assert found(sales) == [50]


def test_lumpy_orders_and_a_slow_sellers_few_sales_are_no_outliers():
    lumpy, slow = usual(), np.zeros(DAYS)
    lumpy[[3, 18, 36, 52]] = 9000, 14000, 6000, 20000
    slow[[7, 31, 40, 58]] = 1, 1, 3, 1
    assert found(lumpy) == found(slow) == []


@pytest.mark.parametrize(("lift", "expected"), [(6, 600), (1000, 100)])
def test_a_flag_seen_once_explains_a_large_day_but_not_any_day(lift, expected):
    sales = usual()[:19]
    sales[9] *= lift
    assert next_day("regression", sales).mean[0] == pytest.approx(expected, rel=0.5)


def test_on_the_fourth_day_of_a_shift_classic_learns_the_first_three_too():
    sales = usual() * np.where(np.arange(DAYS) >= 59, 10, 1)
    assert next_day("classic", sales[:62]).mean[0] < 120
    # Four days of 900 more are a fifth of a memory that fades by 5% a day.
    assert next_day("classic", sales).mean[0] > 220
