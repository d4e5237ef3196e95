import numpy as np
import pandas as pd
import pytest

from babe_sim import growth
from babe_sim.errors import InputError
from babe_sim.report.pages.growth import growth_summary

DAYS = pd.date_range("2024-03-01", "2024-04-30")
KEYS = ["date", "branch", "product"]
FLAT = pd.MultiIndex.from_product([DAYS, ["A", "B"], ["x", "y"]], names=KEYS).to_frame(index=False)
FLAT["sales"] = np.tile([10.0, 20, 300, 400], len(DAYS))
APRIL, LATE = FLAT.date >= "2024-04", FLAT.date >= "2024-04-16"
IN_A, OF_X = FLAT.branch == "A", FLAT["product"] == "x"


def grown(frame, unit="branch,product", **asked):
    return growth(frame, **{"before": "2024-03", "after": "2024-04"} | asked, attributes=unit, unit=unit)


def emptied(rows):
    return FLAT.assign(sales=FLAT.sales.mask(rows))


def closed(rows):
    return FLAT.assign(sales=FLAT.sales.mask(rows, 0), open=(~rows).astype(int))


@pytest.mark.parametrize("unit", ["branch,product", "branch", "product"])
@pytest.mark.parametrize(
    "frame",
    [
        emptied(LATE),
        emptied(LATE)[~(LATE & IN_A)],
        emptied(LATE & IN_A),
        emptied(LATE & IN_A & OF_X),
        closed(LATE & IN_A),
        closed(LATE & IN_A)[~(LATE & IN_A & OF_X)],
        pd.concat([FLAT, FLAT, emptied(APRIL & OF_X)]),
    ],
    ids=["plans", "one-plans", "branch", "series", "closed", "one-closed-row", "a-line-every-day"],
)
def test_flat_sales_are_the_same_whatever_is_closed_or_unknown(frame, unit):
    found = grown(frame, unit)
    assert found.grid.growth_factor.tolist() == [1] * 2 ** len(found.unit)
    rate = f"{frame.sales[frame.date == DAYS[0]].sum():,.0f}"
    assert f"from {rate} in 2024-03 to {rate} in" in growth_summary(found)


def test_a_branch_that_doubled_while_open_has_doubled_and_its_total_is_as_sold():
    frame = closed(LATE & IN_A)
    found = grown(frame.assign(sales=frame.sales.mask(APRIL & IN_A, 2 * frame.sales)), "branch")
    assert found.grid.growth_factor.tolist() == [2, 1]
    assert found.grid.recent[0] == 15 * 2 * 30
    assert "fill them in" in found.notes[1]


def test_days_closed_everywhere_shorten_the_period_and_leave_the_totals_as_sold():
    found = grown(closed(FLAT.date.dt.day_of_week == 6), "branch")
    assert (found.lengths, found.grid.recent.sum(), found.notes) == ((26, 26, "day"), 26 * 730, ())


@pytest.mark.parametrize("frame", [closed(APRIL & IN_A), emptied(APRIL & IN_A), emptied(~APRIL & IN_A)])
def test_a_branch_without_a_rate_in_one_period_is_left_out_of_both(frame):
    assert grown(frame).grid.branch.tolist() == ["B", "B"]
    assert grown(frame, "product").grid.change.tolist() == ["same", "same"]


def test_a_period_of_only_plans_is_refused_with_the_reason():
    with pytest.raises(InputError, match="closed or unknown for a whole period"):
        grown(emptied(APRIL))


@pytest.mark.parametrize("by_length", [True, False])
def test_an_empty_month_leaves_flat_monthly_rows_the_same(by_length):
    months = pd.date_range("2023-01-01", periods=24, freq="MS")
    whole = pd.DataFrame({"date": months, "product": "x", "sales": months.days_in_month if by_length else 30})
    frame = pd.concat([whole, whole.assign(product="y", sales=whole.sales.mask(months == "2024-02-01"))])
    assert grown(frame, "product", before=2023, after=2024).grid.change.tolist() == ["same", "same"]


def test_names_that_differ_in_case_are_one_product():
    frame = FLAT.assign(product=FLAT["product"].mask(APRIL & OF_X, "X"))
    assert grown(frame).grid.change.tolist() == ["same"] * 4
    assert grown(frame, product="X").grid.change.tolist() == ["same"] * 2


@pytest.mark.parametrize(("name", "other"), [("product", "branch"), ("branch", "product")])
def test_a_total_of_the_others_is_no_unit(name, other):
    totals = FLAT.groupby(["date", other], as_index=False).sales.sum().assign(**{name: "Total"})
    frame = pd.concat([FLAT, totals, pd.DataFrame({"date": ["Total"], "sales": 1})])
    assert grown(frame).grid.recent.sum() == 30 * 730
