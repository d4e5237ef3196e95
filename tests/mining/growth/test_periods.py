import pandas as pd
import pytest

from babe_sim import growth
from babe_sim.report.pages.growth import growth_page


def grown(dates, before, after, sales=10):
    frame = pd.DataFrame({"date": dates, "branch": "Harbour", "sales": sales})
    return growth(frame, before=before, after=after, attributes="branch")


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%Y-%m", "%b %Y", "%m/%Y"])
def test_two_years_of_monthly_rows_are_equally_long(form):
    found = grown(pd.date_range("2023-01-01", periods=24, freq="MS").strftime(form), 2023, 2024)
    assert (found.grid.recent.item(), found.notes) == (120, ())


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%G-W%V"])
def test_flat_weekly_rows_are_the_same_in_a_month_of_five_and_one_of_four(form):
    found = grown(pd.date_range("2024-01-01", periods=9, freq="7D").strftime(form), "2024-01", "2024-02")
    assert found.grid[["change", "previous", "recent"]].values.tolist() == [["same", 50, 40]]
    assert "5 weeks of 2024-01 and 4 of 2024-02" in found.notes[0]


DAYS = pd.date_range("2023-01-01", "2024-05-06")


@pytest.mark.parametrize(
    ("dates", "before", "after"),
    [
        (DAYS, "2023-02", "2023-03"),
        (DAYS, 2023, 2024),
        (DAYS[DAYS.day_of_week < 5], "2023-02", "2023-03"),
        (DAYS[DAYS.month < 4], 2023, 2024),
        (DAYS.drop("2023-12-25"), "2023-11", "2023-12"),
        (DAYS[DAYS.is_month_end], 2023, 2024),
        (DAYS[DAYS.is_quarter_start], 2023, 2024),
        (DAYS[::28], 2023, 2024),
        (["2023-01", "2023-02", "2024-01"], 2023, 2024),
        (["2023-06-01", "2024-03-01"], 2023, 2024),
    ],
    ids=[
        "months",
        "part",
        "weekdays",
        "gap",
        "closed",
        "monthly",
        "quarterly",
        "four-weekly",
        "few-months",
        "two-totals",
    ],
)
def test_flat_sales_are_the_same_however_much_of_each_period_the_data_covers(dates, before, after):
    assert grown(dates, before, after).grid.change.item() == "same"


def test_monthly_totals_of_flat_days_are_the_same_in_february_and_march():
    months = DAYS[DAYS.is_month_end]
    assert grown(months, "2023-02", "2023-03", sales=10 * months.day).grid.change.item() == "same"


def test_orders_that_come_twice_as_often_have_doubled():
    dates = DAYS[:120:4].append(DAYS[120:241:2])
    assert grown(dates, "2023-01..2023-04", "2023-05..2023-08").grid.growth_factor.item() == pytest.approx(
        2, 0.02
    )


def test_the_page_gives_rates_for_unequal_periods():
    page = growth_page(grown(DAYS, "2023-02", "2023-03"))
    assert "sales per day went from 10 in 2023-02 to 10 in 2023-03" in page
