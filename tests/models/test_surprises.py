"""The dynamic agent learns large effects and the calendar's, and does not learn outliers."""

import numpy as np
import pandas as pd
import pytest

from babe_sim import Simulation, forecast
from babe_sim.storage import packing
from tests.models.synthetic import during, outlook, scenario, series, share, yearly

DATES = pd.date_range("2022-01-25", "2024-02-21")
"""The last two weeks, from 8 February, are forecast."""

TYPOS = {
    "on the first day": (DATES[-80:], 1, DATES[-80]),
    "on the last day": (DATES, 1, "2024-02-07"),
    "on a special date": (DATES[-400:], 1, "2023-02-14"),
    "on three days running": (DATES, 3, "2024-01-22"),
}

OFFERS = pd.Timestamp("2024-02-08") - pd.to_timedelta(np.cumsum([0, *[23, 37, 29, 41] * 5]), unit="D")


@pytest.fixture(scope="module")
def coming():
    sale, offer = yearly(DATES, 1, "02-10"), during(DATES, 3, *OFFERS)
    after = during(DATES, 7, *OFFERS) & ~offer
    tables = [
        *(
            series(f"typo {name}", dates, typed=np.where(during(dates, *when), 500, 1))
            for name, (dates, *when) in TYPOS.items()
        ),
        series("grand opening", DATES[-70:], typed=np.r_[8, np.ones(69)]),
        series("one surge", DATES, np.where(during(DATES, 3, "2023-02-17"), 5, 1)),
        series("yearly surge", DATES, np.where(yearly(DATES, 1, "02-19"), 4, 1)),
        series("flagged sale", DATES, np.where(sale, 7, 1), sale=sale.astype(int)),
        series("pay day", DATES, np.where(DATES.day == 12, 2, 1)),
        series("dip", DATES, np.select([offer, after], [2, 0.6], 1), promotion=offer.astype(int)),
        series("no dip", DATES, np.where(offer, 2, 1), promotion=offer.astype(int)),
        series("returns", DATES, typed=np.where(np.arange(len(DATES)) % 10 == 0, -1, 1)),
    ]
    return outlook([pd.concat(tables).fillna({"sale": 0, "promotion": 0})], days=14)


@pytest.mark.parametrize("name", [*(f"typo {name}" for name in TYPOS), "grand opening", "one surge"])
def test_an_outlier_stays_out_of_the_forecast_the_mean_and_the_interval(coming, name):
    days = coming.loc[name]
    assert days.forecast.to_numpy() == pytest.approx(days.truth.to_numpy(), rel=0.25)
    assert share(days) == pytest.approx(1, abs=0.1)
    assert (days["mean"] <= days.q90).all()
    assert share(days, "q90") < 1.35


@pytest.mark.parametrize(
    ("name", "date"),
    [("flagged sale", "2024-02-10"), ("yearly surge", "2024-02-19"), ("pay day", "2024-02-12")],
)
def test_a_peak_that_recurs_is_forecast_in_full_and_on_its_day_alone(coming, name, date):
    days = coming.loc[name]
    assert days.loc[date, ["forecast", "mean"]].tolist() == pytest.approx([days.truth[date]] * 2, rel=0.25)
    assert share(days.drop(date)) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("name", ["dip", "no dip"])
def test_a_promotion_is_followed_by_a_dip_only_where_earlier_ones_were(coming, name):
    days = coming.loc[name]
    offer, after, recovered = days[:3], days[3:7], days[7:]
    assert [share(each) for each in (offer, after, recovered)] == pytest.approx([1, 1, 1], abs=0.12)


def test_the_mean_is_net_of_returns(coming):
    # Of ten days nine sell, and one takes a day's sales back.
    assert share(coming.loc["returns"]) == pytest.approx(0.8, abs=0.08)


def test_the_run_up_to_a_countrys_moving_feast_is_foreseen_the_third_time():
    dates = pd.date_range("2022-01-05", "2024-02-08")
    new_years = pd.to_datetime(["2022-02-01", "2023-01-22", "2024-02-10"])
    run_up = during(dates, 6, *(new_years - pd.Timedelta(days=7)))
    tables = [series("festive", dates, np.where(run_up, 2, 1)), series("plain", dates)]
    days = outlook(tables, days=6, data={"country": "SG"})
    assert share(days.loc["festive"]) == pytest.approx(1, abs=0.2)
    assert share(days.loc["plain"]) == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("factor", [0.3, 3])
def test_a_first_christmas_does_not_pull_the_forecast_back_after_a_shift_in_level(factor):
    dates = pd.date_range("2023-10-15", "2024-01-06")
    table = series("shifted", dates, np.where(dates >= "2023-12-16", factor, 1), size=400)
    days = outlook([table], days=15)
    assert days.forecast.to_numpy() == pytest.approx(days.truth.to_numpy(), rel=0.25)


def test_a_state_saved_in_a_break_a_run_of_surprises_and_a_fresh_shift_carries_on_exactly():
    dates, day, saved = pd.date_range("2024-02-01", periods=75), np.arange(75), 50
    tables = [
        series("break", dates, (day < saved - 4) | (day > saved + 2)),
        series("run", dates, np.where(day >= saved - 2, 4, 1)),
        series("shift that ends", dates, np.where((day >= saved - 6) & (day < saved + 3), 4, 1)),
    ]
    easter = scenario(tables, test_days=40, horizon=7, data={"country": "DE"})
    first, second = (Simulation(easter).model for _ in range(2))
    original, restored = (model.forecasters.panels[0].forecaster for model in (first, second))
    for each in range(saved):
        original.learn(first.environment.realise(each))
    network = original.network
    assert network.design.feasts and network.availability.is_broken[0]
    assert network.shifts.streak[1] == 2 and network.shifts.latest[2] > 0

    restored.load(packing.unpack(packing.pack(original.save())))
    for each in range(saved, 68):
        week, period = first.environment.drivers(each, each + 7), first.environment.realise(each)
        np.testing.assert_equal(restored.forecast(week), original.forecast(week))
        original.learn(period)
        restored.learn(period)
    np.testing.assert_equal(restored.save(), original.save())


def test_neither_an_early_shift_nor_two_typos_a_month_apart_become_a_day_of_the_months_effect():
    dates = pd.date_range("2023-01-02", periods=130)
    tables = [series(f"step {day}", dates, np.where(np.arange(130) >= day, 6, 1)) for day in (20, 40, 50)]
    tables.append(series("typos", dates, typed=np.where(during(dates, 1, "2023-02-19", "2023-03-19"), 10, 1)))
    days = outlook(tables, days=35)
    assert days.forecast.to_numpy() == pytest.approx(days.truth.to_numpy(), rel=0.25)


def test_the_eve_of_a_holiday_is_forecast_alike_whether_or_not_the_holiday_is_asked_for():
    dates = pd.date_range("2024-03-01", "2024-06-30")
    eves = during(dates, 1, "2024-05-26", "2024-06-18")
    shop = scenario([series("shop", dates, np.where(eves, 2, 1))], data={"country": "US"})
    to_the_eve, beyond = (forecast(shop, days=days).table.forecast[2] for days in (3, 7))
    assert to_the_eve == beyond > 1.2 * 108
