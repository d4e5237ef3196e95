import numpy as np
import pandas as pd
import pytest

from babe_sim.data.drivers.leaks import without_leaks
from babe_sim.data.read import read_history
from babe_sim.errors import InputError


def weekly(**columns):
    weeks = len(next(iter(columns.values())))
    return pd.DataFrame({"date": pd.date_range("2024-01-07", periods=weeks, freq="W"), "sales": 5} | columns)


def driver(history, name):
    return history.values[..., [each.name for each in history.drivers].index(name)]


@pytest.mark.parametrize("days_open", [[6] * 30, [6, 5, 4, 6, 3] * 6])
@pytest.mark.parametrize("options", [{}, {"drivers": ""}])
def test_days_open_stays_a_driver_though_constant_or_in_proportion_to_the_sales(days_open, options):
    history = read_history(weekly(days_open=days_open, sales=np.multiply(days_open, 20)), **options)
    assert driver(without_leaks(history, 30), "days_open")[0].tolist() == days_open


def test_a_week_without_an_open_day_is_closed():
    history = read_history(weekly(days_open=[6, 0, None, 5], sales=[60, 0, 55, 50]))
    assert history.open[0].tolist() == [True, False, True, True]
    np.testing.assert_array_equal(history.sales[0], [60, np.nan, 55, 50])


def test_more_open_days_than_a_week_has_are_refused_at_their_row():
    with pytest.raises(InputError, match=r"row 1: '25' in column 'days_open' is no number of days in a week"):
        read_history(weekly(days_open=[6, 25, 6]))
