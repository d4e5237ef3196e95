import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from babe_sim import Scenario, forecast
from babe_sim.data.read import read_history

DATES = pd.date_range("2023-01-02", periods=400)


def export(**products):
    """Synthetic sales, with no row where a product sold nothing."""
    rows = pd.DataFrame(products).assign(date=DATES).melt("date", var_name="product", value_name="sales")
    return rows[rows.sales > 0]


def poisson(rate, seed=0):
    return np.random.default_rng(seed).poisson(rate, len(DATES)).astype(float)


def row(history, product):
    return history.sales[[series.product for series in history.series].index(product)]


@pytest.mark.parametrize("sum_lines", [False, True])
@pytest.mark.parametrize(
    "sales",
    [poisson(0.1), poisson(1), 24 * poisson(0.5), 3.49 * poisson(0.5), (poisson(0.2) > 0) * poisson(25, 1)],
    ids=["slow", "one a day", "by the case", "in money", "rare large orders"],
)
def test_a_slow_sellers_days_without_a_row_keep_its_mean(sales, sum_lines):
    history = read_history(export(slow=sales, staple=poisson(30, 9)), sum_lines=sum_lines)
    assert np.nanmean(row(history, "slow")) == pytest.approx(sales[sales.astype(bool).argmax() :].mean(), 0.1)
    assert "--absent" in history.reading.lines[-1]


@pytest.mark.parametrize("share", [0.02, 0.25])
@pytest.mark.parametrize("others", [{}, {"staple": poisson(30, 9)}])
def test_a_steady_sellers_lost_rows_are_unknown(share, others):
    lost = (np.random.default_rng(1).random(len(DATES)) < share) & (np.arange(len(DATES)) > 6)
    lost[-1] = False
    assert_array_equal(np.isnan(row(read_history(export(tea=poisson(80) * ~lost, **others)), "tea")), lost)


def test_a_busy_shops_closed_days_are_no_zeros_for_its_slow_sellers():
    trading = (DATES.day_of_week != 6) & ((DATES < "2023-08-01") | (DATES > "2023-08-21"))
    history = read_history(export(slow=poisson(0.5) * trading, staple=poisson(30) * trading))
    assert np.isnan(history.sales[:, ~trading[: len(history.dates)]]).all()


def test_a_quiet_shop_has_zeros_on_its_quiet_days_and_none_on_its_days_off():
    sales = read_history(export(tea=poisson(1.5) * (DATES.day_of_week != 6))).sales[0, 70:]
    sundays = np.arange(len(sales)) % 7 == 6
    assert np.isnan(sales[sundays]).all()
    assert np.nanmean(sales[~sundays]) == pytest.approx(1.5, 0.1)


def test_a_stall_that_opens_twice_a_week_has_no_zeros():
    assert (read_history(export(jam=poisson(100) * DATES.day_of_week.isin([2, 5]))).sales != 0).all()


def test_a_gap_in_an_export_that_writes_its_zeros_is_unknown():
    frame = pd.DataFrame({"date": DATES, "sales": poisson(0.3)}).drop(range(200, 210))
    assert np.isnan(read_history(frame).sales[0, 200:210]).all()


def test_an_empty_cell_of_a_pivot_table_is_a_day_without_a_row():
    frame = export(slow=poisson(0.3), staple=poisson(30))
    pivot = frame.pivot(index="date", columns="product", values="sales")
    assert_array_equal(read_history(pivot, sales="slow,staple").sales, read_history(frame).sales)


def test_no_day_is_judged_by_later_sales_or_by_the_unit():
    fading = poisson(np.linspace(5, 0, len(DATES)) ** 2)
    frame = export(slow=poisson(0.1), fading=fading, middling=poisson(3, 1), staple=poisson(30, 2))
    whole = read_history(frame).sales
    for days in (40, 200, 333):
        assert_array_equal(read_history(frame[frame.date < DATES[days]]).sales, whole[:, :days])
    assert_array_equal(read_history(frame.assign(sales=frame.sales * 1000)).sales, whole * 1000)


@pytest.mark.parametrize(("absent", "rate", "expected"), [("zero", 80, 0), ("unknown", 0.5, np.nan)])
def test_the_user_can_overrule_it(absent, rate, expected):
    sales = poisson(rate) * (np.arange(len(DATES)) != 300)
    history = read_history(export(tea=sales, staple=poisson(30, 9)), absent=absent)
    assert_array_equal(row(history, "tea")[300], expected)


def test_slow_sellers_are_forecast_at_their_rate_and_a_withdrawn_product_not_at_all():
    slow = {f"slow {seed}": poisson(0.1, seed) for seed in range(12)}
    frame = export(**slow, staple=poisson(30), gone=poisson(20) * (DATES[-20] > DATES))
    found = forecast(Scenario.from_frame(frame, models="dynamic"))
    assert found.table.query("product != 'staple'")["mean"].sum() == pytest.approx(12 * 0.7, 0.4)
    assert found.ended == ("gone",)


@pytest.mark.parametrize(("sold", "slow_others", "next_day"), [(1, 0, 0), (48, 0, np.nan), (48, 5, 0)])
def test_after_one_sale_its_size_and_the_other_products_decide(sold, slow_others, next_day):
    others = {f"slow {seed}": poisson(0.1, seed) for seed in range(slow_others)}
    frame = export(new=sold * (DATES[300] == DATES), staple=poisson(30), **others)
    assert_array_equal(row(read_history(frame), "new")[301], next_day)


@pytest.mark.parametrize("length", [1, 7])
def test_an_offer_is_not_carried_far_onto_the_days_without_a_row(length):
    random, frames = np.random.default_rng(0), []
    for product in range(10):
        offer = np.repeat(random.random(len(DATES)) < 0.12, length)[: len(DATES)]
        sales = random.poisson(np.where(offer, 2, 0.15))
        frames.append(pd.DataFrame({"date": DATES, "product": product, "sales": sales, "promo": offer}))
    whole = pd.concat(frames)
    history = read_history(whole[whole.sales > 0])
    assert np.nansum(history.values[..., 0]) == pytest.approx(whole.promo.sum(), rel=0.15)


def test_one_unit_on_most_days_is_a_habit_and_its_gaps_are_zeros():
    sales = 1.0 * (np.random.default_rng(0).random(len(DATES)) < 0.75)
    history = read_history(export(paper=sales, staple=poisson(30)))
    assert np.nanmean(row(history, "paper")) == pytest.approx(sales.mean(), abs=0.03)
