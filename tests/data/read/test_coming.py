import numpy as np
import pandas as pd
import pytest

from babe_sim.data.extension import extend_history, silent_branches
from babe_sim.data.read import read_history


def next_week(frame):
    """The history of a shop without Sunday rows, carried on from Saturday 9 March for seven days."""
    history = read_history(frame[frame.date.dt.day_of_week != 6])
    return extend_history(history, len(history.dates) + 7)


@pytest.mark.parametrize("launch", ["2024-02-20", "2024-03-05", "2024-03-08"])
def test_a_new_product_has_its_branchs_days_off(shop, launch):
    frame = shop()
    history = next_week(frame[(frame["product"] == "pies") | (frame.date >= launch)])
    assert history.open[:, -7:].tolist() == [[False] + [True] * 6] * 2


@pytest.mark.parametrize(("sells_every", "on_sale"), [(1, False), (9, True)])
def test_after_two_quiet_weeks_only_a_steady_seller_has_ended(shop, sells_every, on_sale):
    frame = shop()
    frame["sales"] *= (frame["product"] == "pies") | (np.arange(len(frame)) % sells_every == 0)
    history = next_week(frame[(frame["product"] == "pies") | (frame.date < "2024-02-25")])
    assert history.listed[:, -1].tolist() == [True, on_sale]


def test_a_months_break_that_has_ended_makes_no_days_off(shop):
    frame = shop(days=71)
    frame["open"] = (frame.date.dt.day_of_week != 6) & ~frame.date.between("2024-02-07", "2024-03-10")
    history = extend_history(read_history(frame), 78)
    assert history.open[:, -7:].tolist() == [[True] * 5 + [False, True]] * 2


@pytest.mark.parametrize(("blank", "is_open"), [(True, True), (False, False)])
def test_a_products_empty_sundays_are_not_closed_but_those_without_a_row_are(shop, blank, is_open):
    frame = shop()
    sundays = (frame["product"] == "pies") & (frame.date.dt.day_of_week == 6) & (frame.date > "2024-02-12")
    frame = frame.assign(sales=frame.sales.mask(sundays)) if blank else frame[~sundays]
    assert extend_history(read_history(frame), 77).open[:, -1].tolist() == [is_open, True]


@pytest.mark.parametrize(("columns", "is_open"), [({}, False), ({"open": 1}, True)])
def test_in_a_sheet_with_a_row_for_every_day_only_the_open_column_opens_a_day_off(shop, columns, is_open):
    frame = shop(days=77).assign(**columns)
    frame["sales"] = frame.sales.mask((frame.date.dt.day_of_week == 6) | (frame.date > "2024-03-10"))
    assert extend_history(read_history(frame), 77).open[:, -2:].tolist() == [[True, is_open]] * 2


def test_a_branch_whose_rows_have_stopped_is_named_and_keeps_its_day_off(shop):
    frame = pd.concat([shop(), shop().assign(branch="Hill").query("date < '2024-02-24'")])
    assert next_week(frame).open[:, -7:].tolist() == [[False] + [True] * 6] * 4
    assert silent_branches(read_history(frame)) == ["Hill"]
