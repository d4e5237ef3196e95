import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score
from statsmodels.formula.api import ols

from babe_sim import Scenario


@pytest.fixture(scope="module")
def truth():
    return Scenario.load("meatpackers").truth


def test_the_same_seed_gives_the_same_market_and_another_does_not(truth):
    assert Scenario.load("competitor").truth.frame().equals(truth.frame())
    assert not Scenario.load("meatpackers", seed=1).truth.frame()["sales"].equals(truth.frame()["sales"])


def test_every_series_has_whole_sales_on_every_day_of_25_months(truth):
    frame = truth.frame()
    assert list(frame.columns[:4]) == ["date", "branch", "product", "sales"]
    assert set(frame.columns[4:]) == set(truth.effects["driver"])
    assert frame["date"].dt.to_period("M").nunique() == 25
    assert frame.groupby(["branch", "product"])["date"].nunique().tolist() == [365 + 366 + 31] * 18
    assert frame["sales"].dtype == np.int64
    assert frame.notna().all(axis=None)


@pytest.mark.parametrize("product", ["wors", "mutton pack"])
def test_least_squares_on_log_sales_recovers_the_true_effects(truth, product):
    effects = truth.effects.query("product == @product").set_index("driver")["effect"]
    rows = truth.frame().query("product == @product")
    date = rows["date"].dt
    rows = rows.assign(weekday=date.day_of_week, week=(date.day - 1) // 7, month=date.year * 12 + date.month)
    terms = ["C(weekday)", "C(week)", "branch * C(month)", *effects.index]

    fit = ols("np.log(sales) ~ " + " + ".join(terms), rows).fit()

    assert ((fit.params - effects) / fit.bse).dropna().abs().max() < 3.5
    assert np.sqrt(fit.scale) == pytest.approx(0.12, abs=0.006)


def test_sales_differ_from_the_expected_median_by_independent_noise_of_12_percent(truth):
    rows = truth.frame().merge(truth.expected)
    rows["noise"] = np.log(rows["sales"] / rows["median"])
    yesterday = rows.groupby(["branch", "product"])["noise"].shift()
    assert rows["noise"].median() == pytest.approx(0, abs=0.005)
    assert rows["noise"].std() == pytest.approx(0.12, abs=0.003)
    assert rows["noise"].corr(yesterday) == pytest.approx(0, abs=0.03)


def test_inert_drivers_follow_neither_the_weekend_nor_the_season_nor_other_drivers(truth):
    days = truth.frame().query("branch == 'Claremont' and product == 'wors'")
    days = days.assign(weekend=days["date"].dt.day_of_week >= 5)
    correlations = days.corr(numeric_only=True)
    assert len(truth.inert) >= 4
    for driver in truth.inert:
        assert correlations[driver].drop(driver).abs().max() < 0.15
    assert correlations.loc["national_rugby", "weekend"] > 0.4
    assert abs(correlations.loc["price", "promotion"]) < 0.25


def test_in_a_year_of_any_series_each_strong_driver_tells_more_than_any_inert_one(truth):
    strong = ("promotion", "price", "heat")
    for _, rows in truth.frame().groupby(["branch", "product"]):
        year = rows.tail(365)
        classes = pd.qcut(year["sales"], 3, labels=False)
        gain = {
            driver: mutual_info_score(classes, year[driver] > year[driver].mean())
            for driver in strong + truth.inert
        }
        assert min(map(gain.get, strong)) > max(map(gain.get, truth.inert))
