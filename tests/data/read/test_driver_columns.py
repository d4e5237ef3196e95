import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from babe_sim.data.calendar import CALENDAR
from babe_sim.data.history import Driver
from babe_sim.data.read import read_history
from babe_sim.errors import InputError

VARIED = [3, 1, 4, 1, 5] * 4


@pytest.mark.parametrize(
    "cells", [["Yes", " no", ""], ["TRUE", "false", "NA"], [True, False, None], pd.array([True, False, None])]
)
def test_a_flag_is_a_number(daily, cells):
    history = read_history(daily(promotion=cells))
    assert history.drivers[0] == Driver("promotion")
    assert_array_equal(history.values[0, :, 0], [1, 0, nan])


def test_case_and_spaces_make_no_new_level_and_none_is_one(daily):
    history = read_history(daily(event=["None", "Cup final", " CUP  FINAL", "no", "n/a"]))
    assert history.drivers[0].levels == ("none", "cup final", "no")
    assert_array_equal(history.values[0, :, 0], [0, 1, 1, 2, nan])


def test_letters_beside_a_single_number_are_a_category(daily):
    assert read_history(daily(holiday=list("000a0b0"))).drivers[0].levels == ("0", "a", "b")


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("size", [4] * 20, "never changes"),
        ("remark", [None] * 20, "empty"),
        ("invoice_no", VARIED, "identifier"),
        ("ref", range(100, 160, 3), "counts upward"),
        ("code", [f"x{7 * day % 20}" for day in range(20)], "values differ"),
        ("customers", VARIED, "after the sales"),
        ("net_revenue_eur", VARIED, "after the sales"),
    ],
)
def test_a_column_that_is_no_driver_is_left_out_with_a_note_unless_named(daily, name, cells, reason):
    frame = daily(**{name: cells})
    history = read_history(frame)
    assert history.drivers == CALENDAR
    assert all(words in history.notes[0] for words in (name, reason, "--known-ahead"))
    assert read_history(frame, drivers=[name]).drivers[0].name == name


@pytest.mark.parametrize("name", ["customers_last_week", "sales_promotion", "total_rain", "ticket_price"])
def test_a_name_that_only_resembles_an_outcome_is_kept(daily, name):
    assert read_history(daily(**{name: VARIED})).drivers[0].name == name


def test_a_price_that_steps_up_now_and_then_is_kept(daily):
    assert read_history(daily(price=np.repeat([2, 3, 4, 5], 5))).drivers[0].name == "price"


def test_a_driver_equal_to_the_sales_is_kept_because_sales_decide_nothing(daily):
    assert read_history(daily(sales=VARIED, heat=VARIED)).drivers[0].name == "heat"


def test_naming_drivers_uses_only_those(daily):
    frame = daily(rain=[1, 2, 1], wind=[1, 2, "bad"])
    assert read_history(frame, drivers=["Rain", "weekday"]).drivers == (Driver("rain"), *CALENDAR)
    assert read_history(frame, drivers=[]).drivers == CALENDAR


@pytest.mark.parametrize(
    ("name", "message"), [("rian", "Did you mean 'rain'"), ("sales", "cannot be a driver")]
)
def test_naming_an_impossible_driver_is_refused(daily, name, message):
    with pytest.raises(InputError, match=message):
        read_history(daily(rain=[1, 2]), drivers=[name])


def test_a_users_weekday_gives_way_to_the_calendars(daily):
    history = read_history(daily(Weekday=[6, 5]))
    assert history.drivers == CALENDAR
    assert_array_equal(history.values[0, :, 0], [0, 1])
    assert "replaced by the calendar" in history.notes[0]


@pytest.mark.parametrize("mark", [1, "x", "Yes", "✓"])
def test_in_a_column_of_nothing_but_marks_an_empty_cell_means_no(daily, mark):
    assert_array_equal(read_history(daily(promotion=[None, mark, None])).values[0, :, 0], [0, 1, 0])


def test_among_names_of_events_an_empty_cell_is_an_ordinary_day_but_among_weathers_unknown(daily):
    history = read_history(daily(holiday=["", "Easter", "春节"], sky=["", "sun", "rain"]))
    assert history.drivers[0].levels == ("none", "easter", "春节")
    assert_array_equal(history.values[0, :, :2].T, [[0, 1, 2], [nan, 0, 1]])


def test_an_offer_that_is_filled_in_only_on_its_days_is_none_on_the_others(daily):
    frame = daily(discount=[nan, 10, nan, nan, 25], promotion=["", "2 for 1", "", "", ""])
    values = read_history(frame.assign(street=["", "", "roadworks", "roadworks", ""])).values[0, :, :3]
    assert values.T.tolist() == [[0, 10, 0, 0, 25], [0, 1, 0, 0, 0], [0, 0, 1, 1, 0]]


def test_a_stray_zero_among_marks_and_empty_cells_changes_nothing(daily):
    cells = [nan, 1, nan, nan, 1, nan, 0]
    assert read_history(daily(fair=cells)).values[0, :, 0].tolist() == [0, 1, 0, 0, 1, 0, 0]


@pytest.mark.parametrize("name", ["waste", "Waste (kg)", "Wastage"])
def test_a_column_of_waste_is_pointed_to_leftover_and_not_to_known_ahead(name):
    frame = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=20), "sales": 9, name: VARIED})
    (note,) = read_history(frame).notes
    assert "--leftover" in note
    assert "--known-ahead" not in note
