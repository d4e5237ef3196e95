"""With little evidence the dynamic agent borrows from siblings, or else says that it is unsure."""

import numpy as np
import pandas as pd
import pytest

from babe_sim import forecast
from tests.models.synthetic import outlook, scenario, series, share

DATES = pd.date_range(end="2024-06-20", periods=105)
"""The last week, from a Friday, is forecast."""

RESORT, CANTEEN = np.array([1, 1, 1, 1, 1, 1.5, 3]), np.array([1, 1, 1, 1, 1, 0.4, 0.3])


def width(days):
    return (days.q90 - days.q10).sum() / days.forecast.sum()


@pytest.fixture(scope="module")
def weeks():
    """Ice cream has a week, whatever the branch, and so has the canteen, whatever the product."""
    tables = [
        *(series(f"ice {n}", DATES, size=90 * n, week=RESORT, product="ice") for n in range(1, 6)),
        *(series(f"dish {n}", DATES, size=90 * n, week=CANTEEN, branch="canteen") for n in range(1, 6)),
        series("new branch", DATES[-11:], week=RESORT, product="ice"),
        series("new product", DATES[-11:], week=CANTEEN, branch="canteen"),
    ]
    return outlook(tables, days=7)


@pytest.mark.parametrize("name", ["new branch", "new product"])
def test_a_series_that_has_seen_no_weekend_has_its_siblings_week_at_its_own_size(weeks, name):
    days = weeks.loc[name]
    assert days.forecast.to_numpy() == pytest.approx(days.truth.to_numpy(), rel=0.3)


def test_four_weeks_of_its_own_overrule_unlike_siblings_and_do_not_mislead_a_newcomer():
    tables = [series(f"ice {n}", DATES, size=90 * n, week=RESORT, product="ice") for n in range(1, 6)]
    tables.append(series("unlike", DATES[-35:], week=CANTEEN, product="ice"))
    tables.append(series("new branch", DATES[-11:], week=RESORT, product="ice"))
    days = outlook(tables, days=7).loc[["unlike", "new branch"]]
    assert days.forecast.to_numpy() == pytest.approx(days.truth.to_numpy(), rel=0.3)


def test_a_new_branch_has_the_season_that_its_siblings_had_last_year():
    dates = pd.date_range("2023-03-01", "2024-05-26")
    season = np.exp(0.7 * np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 190) / 365))
    tables = [series(f"old {n}", dates, season, size=100 * n, product="ice") for n in range(1, 5)]
    days = outlook([*tables, series("new", dates[-70:], season[-70:], product="ice")], days=49)
    # A level that stood still would give 0.6.
    assert share(days.loc["new"].tail(7)) == pytest.approx(1, abs=0.2)
    # The first year's far errors were the unknown season, and must not be added to the known one.
    assert share(days.loc["old 1"].tail(7)) == pytest.approx(1, abs=0.2)


@pytest.fixture(scope="module")
def drivers():
    """Tea's buyers mind promotions and prices, and salt's do not. Some branches try their first."""
    rng, coming, tables = np.random.default_rng(0), np.arange(len(DATES)) >= len(DATES) - 7, []
    for product, lift, elasticity in [("tea", 2, -1.5), ("salt", 1, 0)]:
        plans = {
            f"old {n}": (rng.random(len(DATES)) < 0.2, rng.uniform(2, 4.5, 35).round(1).repeat(3))
            for n in range(5)
        }
        plans |= {
            "first promotion": (coming, 3.0),
            "first price rise": (0 * coming, np.where(coming, 4.2, 3)),
        }
        for name, (on, price) in plans.items():
            factor, columns = lift**on * (price / 3) ** elasticity, {"promotion": 1 * on, "price": price}
            table = series(f"{product}, {name}", DATES, factor, product=product, **columns)
            tables.append(table.tail(21) if name == "first promotion" else table)
    return outlook(tables, days=7)


@pytest.mark.parametrize("change", ["first promotion", "first price rise"])
@pytest.mark.parametrize("product", ["tea", "salt"])
def test_an_untried_driver_has_the_effect_that_it_has_on_the_same_product_elsewhere(drivers, product, change):
    assert share(drivers.loc[f"{product}, {change}"], "forecast") == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize(("age", "elders"), [(3, 8), (10, 0), (21, 0)])
def test_young_series_intervals_hold_about_four_days_in_five(age, elders):
    young = [series(f"new {n}", DATES[-age - 7 :], noise=0.2, branch="mall") for n in range(50)]
    old = [series(f"old {n}", DATES[-45:], noise=0.2, branch="mall") for n in range(elders)]
    days = outlook(young + old, days=7).query("name.str.startswith('new')")
    assert 0.7 < days.sales.between(days.q10, days.q90).mean() < 0.9
    assert share(days) == pytest.approx(1, abs=0.1)


def test_ten_days_without_siblings_give_a_sane_week_and_a_wider_interval_than_ten_weeks():
    young, old = (outlook([series("alone", DATES[-age - 7 :])], days=7) for age in (10, 70))
    assert share(young) == pytest.approx(1, abs=0.15)
    assert width(old) < width(young) < 1


def test_a_price_or_flag_that_nothing_has_tried_widens_the_interval_and_is_named_in_a_note():
    dates, coming = DATES[-57:], np.arange(57) >= 50
    plans = {"same": (3, 0), "a cent more": (3.01, 0), "tenfold": (30, 0), "promoted": (3, 1)}
    tables = [
        series(name, dates, size=900, typed=np.where(coming, np.nan, 1)).assign(
            price=np.where(coming, price, 3), promotion=coming * promotion
        )
        for name, (price, promotion) in plans.items()
    ]
    result = forecast(scenario(tables))
    widths = {name: width(days) for name, days in result.table.groupby("product")}
    assert widths["a cent more"] == pytest.approx(widths["same"], rel=0.3)
    assert widths["tenfold"] > 3 * widths["same"]
    assert widths["promoted"] > 1.4 * widths["same"]
    assert [note for note in result.notes if "unknown" in note] == [
        f"Nothing has sold with {driver} set like this, so its effect is unknown and the range is wider: "
        f"{name} at {name}."
        for driver, name in [("price", "tenfold"), ("promotion", "promoted")]
    ]
