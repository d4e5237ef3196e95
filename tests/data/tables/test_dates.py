import pandas as pd
import pytest

from babe_sim.data.read import read_history
from babe_sim.errors import InputError


def days(cells, **options):
    history = read_history(pd.DataFrame({"date": cells, "sales": 1}), **options)
    return [str(day) for day in history.dates[history.sales[0] == 1]]


@pytest.mark.parametrize(
    "cells",
    [
        ["04/02/2024", "19/02/2024"],
        ["2/4/24", "2/19/24 11:30 PM"],
        ["2024/2/4", "19.02.2024"],
        ["4-Feb-24", "Monday, February 19th, 2024"],
        ["2024-02-04T23:30:00-08:00", "2024-02-19 00:30:00+09:00"],
        ["20240204", "45341"],
    ],
)
def test_any_spelling_gives_the_local_calendar_day(cells):
    assert days(cells) == ["2024-02-04", "2024-02-19"]


def test_dates_that_fit_both_orders_need_the_option():
    cells = ["01/02/2024", "02/02/2024"]
    with pytest.raises(InputError, match=r"'01/02/2024'.*--date-order"):
        days(cells)
    assert days(cells, date_order="day-first") == ["2024-02-01", "2024-02-02"]
    assert days(cells, date_order="month-first") == ["2024-01-02", "2024-02-02"]


def test_dates_in_both_orders_are_refused_with_a_row_of_each():
    with pytest.raises(InputError, match=r"row 0 has the day first.*row 1 has the month first"):
        days(["19/02/2024", "02/20/2024"])


@pytest.mark.parametrize("cell", ["2024-02-30", "soon", "Feb 2024", "4 Feb", "7", "", None])
def test_an_unreadable_date_is_refused_at_its_row(cell):
    with pytest.raises(InputError, match=r"row 1: .* is not a date"):
        days(["2024-02-01", cell])


@pytest.mark.parametrize("stray", ["0001-01-01", "1900-01-01", "2204-01-02"])
def test_a_stray_date_is_refused_at_its_row(stray):
    with pytest.raises(InputError, match=f"row 1: '{stray}' .* far from the other dates"):
        days(["2024-01-01", stray, "2024-01-03"])


def test_a_long_closure_is_no_stray():
    assert len(days([*pd.date_range("2020-01-01", periods=9), *pd.date_range("2022-01-01", periods=9)])) == 18
