"""The dynamic agent on weeks and months, and a quarter ahead on days. All sales are synthetic."""

import numpy as np
import pandas as pd
import pytest

from babe_sim import Scenario, forecast

PERIODS = {"week": ("7D", 110, 13, 52), "month": ("MS", 40, 6, 12)}

SHAPES = {
    "growth": lambda years, since: 1 + 0.5 * years,
    "season": lambda years, since: 1 + 0.6 * np.sin(2 * np.pi * years),
    "rise by half": lambda years, since: np.where(since >= -6, 1.5, 1),
    "tenfold rise": lambda years, since: np.where(since >= -6, 10, 1),
    "withdrawn": lambda years, since: 1.0 * (since < -5),
}


def coming(dates, sales, periods, **drivers):
    known = np.where(np.arange(len(dates)) < len(dates) - periods, np.round(sales), np.nan)
    frame = pd.DataFrame({"date": dates, "sales": known, **drivers})
    return forecast(Scenario.from_frame(frame, models="dynamic"), periods=periods).table


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("unit", PERIODS)
def test_the_coming_periods_follow_the_shape_of_the_past(unit, shape):
    step, past, ahead, year = PERIODS[unit]
    at = np.arange(past + ahead)
    means = 1000 * SHAPES[shape](at / year, at - past)
    sales = means * np.random.default_rng(0).normal(1, 0.04, len(at))
    table = coming(pd.date_range("2021-01-04", periods=len(at), freq=step), sales, ahead)
    np.testing.assert_allclose(table.forecast, means[past:], rtol=0.15)


@pytest.mark.parametrize("short", [0, 0.15])
def test_a_week_sells_in_proportion_to_its_days_open_even_if_none_was_ever_short(short):
    rng = np.random.default_rng(0)
    days = np.r_[rng.choice([5, 6], 60, p=[short, 1 - short]), 6, 3, 0]
    table = coming(
        pd.date_range("2021-01-04", periods=63, freq="7D"), rng.poisson(200 * days), 3, days_open=days
    )
    np.testing.assert_allclose(table.forecast, [1200, 600, 0], rtol=0.15)


def test_steady_growth_goes_on_for_a_quarter_of_days():
    means = 200 * (1 + np.arange(591) / 365)
    sales = np.random.default_rng(0).poisson(means)
    table = coming(pd.date_range("2022-01-01", periods=591), sales, 91)
    assert table["mean"].tail(28).mean() == pytest.approx(means[-28:].mean(), rel=0.05)
    assert 0.7 < pd.Series(sales[-91:]).between(table.q10, table.q90).mean() < 0.97


@pytest.mark.parametrize("sales", [100 + 20 * np.arange(17), 250 - 14 * np.arange(14)], ids=["rise", "fall"])
def test_a_steep_trend_goes_on_after_a_year_or_so_of_months(sales):
    table = coming(pd.date_range("2021-01-01", periods=len(sales), freq="MS"), sales, 3)
    np.testing.assert_allclose(table.forecast, sales[-3:], rtol=0.1, atol=20)
