"""The dynamic agent infers whether a product is on sale, and keeps its level while it is not."""

import numpy as np
import pandas as pd
import pytest

from babe_sim import forecast
from tests.models.synthetic import during, outlook, scenario, series, share, yearly

DATES = pd.date_range("2021-08-15", "2024-10-01")
"""The last four weeks, from 4 September, are forecast. They follow a 29 February."""

SLOW = [f"slow {number}" for number in range(12)]


@pytest.fixture(scope="module")
def coming():
    no_mondays, closure = DATES.day_of_week != 0, ~during(DATES, 5, "2024-08-30")
    factors = {
        "steady": 1,
        "reopened": ~during(DATES, 25, "2024-08-07"),
        "launched": DATES >= "2024-08-25",
        "withdrawn": DATES < "2024-04-15",
        "season ahead": yearly(DATES, 35, "09-11"),
        "season ending": yearly(DATES, 28, "08-17"),
        "season over": yearly(DATES, 18, "08-17"),
        "yearly holiday": ~yearly(DATES, 14, "09-11"),
        "shut once": ~during(DATES, 14, "2023-09-11"),
        "shut on Mondays": no_mondays,
        "open on Mondays again": no_mondays | (DATES > "2024-07-20"),
    }
    tables = [series(name, DATES, factor) for name, factor in factors.items()]
    tables.append(series("out of stock", DATES, typed=closure))
    tables += [series(name, DATES, size=0.2 + number / 10) for number, name in enumerate(SLOW)]
    return outlook(tables, days=28)


@pytest.mark.parametrize("name", ["steady", "reopened", "launched", "open on Mondays again"])
def test_what_is_selling_now_is_on_sale_at_its_full_level_whatever_zeros_came_before(coming, name):
    week = coming.loc[name].head(7)
    assert (week.on_sale > 0.9).all()
    assert share(week) == pytest.approx(1, abs=0.12)


def test_a_stock_out_probably_lasts_a_day_more_and_leaves_the_level_to_restock_for(coming):
    days = coming.loc["out of stock"]
    assert days.on_sale.iloc[0] < 0.5 < days.on_sale.iloc[-1]
    assert days.on_sale.head(7).is_monotonic_increasing
    assert 0.9 < share(days.head(7), "q90") < 1.3
    assert days["mean"].sum() == pytest.approx((days.on_sale * days.truth).sum(), rel=0.1)


def test_after_months_of_zeros_a_product_is_taken_for_withdrawn(coming):
    week = coming.loc["withdrawn"].head(7)
    assert (week.on_sale < 0.1).all()
    assert share(coming.loc["withdrawn"].assign(truth=120)) < 0.03
    assert (week[["forecast", "q90"]] == 0).all(axis=None)


@pytest.mark.parametrize("name", ["season ahead", "season ending", "yearly holiday", "shut on Mondays"])
def test_starts_and_stops_that_recur_are_foreseen_to_the_day(coming, name):
    days = coming.loc[name]
    assert (days.on_sale > 0.5).tolist() == (days.truth > 0).tolist()
    assert (days.forecast[days.truth == 0] == 0).all()
    assert share(days[days.truth > 0]) == pytest.approx(1, abs=0.2)


def test_the_month_after_a_season_sells_next_to_nothing(coming):
    days = coming.loc["season over"]
    assert (days.forecast == 0).all()
    assert days["mean"].mean() < 12


def test_a_closure_that_happened_once_does_not_return_a_year_later(coming):
    days = coming.loc["shut once"]["2024-09-11":"2024-09-24"]
    assert (days.on_sale > 0.8).all()
    assert share(days, "forecast") == pytest.approx(1, abs=0.1)


def test_slow_sellers_zeros_are_demand_and_their_means_are_unbiased(coming):
    days = coming.loc[SLOW]
    assert (days.on_sale.groupby("name").mean() > 0.9).all()
    assert share(days) == pytest.approx(1, abs=0.12)


def test_receipts_add_up_on_days_off_sale_through_a_line_that_takes_back_the_level(coming):
    lines = coming.filter(like="receipt: ")
    assert lines.sum(axis=1).to_numpy() == pytest.approx(coming.forecast.to_numpy(), abs=1e-6)
    withdrawn = lines.loc["withdrawn"]
    assert withdrawn["receipt: usual level"].to_numpy() == pytest.approx(120, rel=0.15)
    assert withdrawn["receipt: not on sale"].mean() == pytest.approx(-120, rel=0.15)


def test_a_shop_that_types_zeros_on_sundays_gets_no_note_about_them():
    dates = pd.date_range("2024-04-01", periods=45)
    result = forecast(scenario([series("kiosk", dates, dates.day_of_week != 6)]))
    assert result.table.date[result.table.forecast == 0].dt.day_name().tolist() == ["Sunday"]
    assert [note for note in result.notes if "zeros" in note or "not on sale" in note] == []


def test_a_product_without_figures_while_its_branch_is_shut_keeps_what_it_had_learnt():
    dates = pd.date_range("2024-01-01", periods=90)
    shut = during(dates, 6, "2024-03-10")
    tables = [series(name, dates, ~shut, branch="shop") for name in ("bread", "rolls")]
    cake = series("cake", dates, factor=1.008 ** np.arange(90), noise=0, branch="shop")
    days = outlook([*tables, cake.assign(sales=cake.sales.mask(shut))], days=13).loc["cake"]
    assert share(days.head(4)) == pytest.approx(1, abs=0.15)
