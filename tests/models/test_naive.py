import numpy as np
import pytest

from babe_sim.data.history import History, Series
from babe_sim.models.baselines.naive import WINDOW, Naive, SeasonalNaive
from babe_sim.models.protocol import Days, Observation, Setup

SETUP = Setup((Series("Claremont", "wors"),), drivers=(), horizon=7)


def window(start, days):
    dates = np.datetime64("2024-01-01") + np.arange(start, start + days)
    return Days(start, dates, (), np.empty((days, 0)), np.ones(days, dtype=bool))


def taught(model, sales, start=0):
    for day, sold in enumerate(sales, start):
        if not np.isnan(sold):
            model.learn(Observation(window(day, 1), float(sold)))
    return model


def ahead(model, start, days=1):
    return model.forecast(window(start, days))


@pytest.mark.parametrize("kind", [Naive, SeasonalNaive])
def test_with_nothing_learnt_the_forecast_and_its_quantiles_are_zero(kind):
    forecast = ahead(kind(SETUP), 0, days=2)
    assert forecast.forecast.tolist() == [0, 0]
    assert forecast.quantiles.tolist() == [[0] * 4] * 2


@pytest.mark.parametrize("kind", [Naive, SeasonalNaive])
def test_after_a_single_day_the_interval_is_wide(kind):
    assert ahead(taught(kind(SETUP), [50]), 1).quantiles[0] == pytest.approx([10, 30, 70, 90])


@pytest.mark.parametrize("kind", [Naive, SeasonalNaive])
def test_errors_older_than_the_window_no_longer_widen_the_interval(kind):
    sales = [*np.random.default_rng(0).integers(0, 100, 300), *[6] * (WINDOW + 7)]
    assert ahead(taught(kind(SETUP), sales), len(sales)).quantiles.tolist() == [[6] * 4]


def test_after_an_unknown_day_naive_repeats_the_latest_known_sales():
    assert ahead(taught(Naive(SETUP), [3, 9, np.nan]), 3, days=3).forecast.tolist() == [9, 9, 9]


def test_when_sales_rise_by_two_a_day_naive_expects_to_miss_by_two_per_day_ahead():
    forecast = ahead(taught(Naive(SETUP), range(0, 42, 2)), 21, days=3)
    assert forecast.quantiles[:, -1].tolist() == [42, 44, 46]


def test_with_sundays_closed_naive_still_counts_its_horizon_in_calendar_days():
    forecast = ahead(taught(Naive(SETUP), [10, 20, 30, 40, 50, 60, np.nan] * 8), 56, days=7)
    assert forecast.quantiles[6].tolist() == [60] * 4


def test_when_a_study_goes_back_in_time_naive_follows_it():
    model = taught(taught(Naive(SETUP), [90] * 10, start=100), [4] * 10)
    assert ahead(model, 10).quantiles.tolist() == [[4] * 4]


def test_beyond_a_week_seasonal_naive_repeats_the_last_week():
    forecast = ahead(taught(SeasonalNaive(SETUP), range(1, 15)), 14, days=9)
    assert forecast.forecast.tolist() == [8, 9, 10, 11, 12, 13, 14, 8, 9]
    assert forecast.quantiles[0].tolist() == [8, 8, 15, 15]


def test_with_gaps_seasonal_naive_equals_the_same_weekday_last_week():
    rng = np.random.default_rng(1)
    sales, days = np.where(rng.random(600) < 0.4, np.nan, rng.integers(0, 50, 600)), window(0, 600)
    always = days.open[None]
    history = History(days.dates, SETUP.series, (), sales[None], days.values[None], always, always, always)
    model, forecasts = SeasonalNaive(SETUP), []
    for day in range(600):
        forecasts.append(ahead(model, day).forecast[0])
        taught(model, sales[day : day + 1], start=day)
    assert forecasts == np.nan_to_num(history.seasonal_naive()[0]).tolist()
