import numpy as np
import pandas as pd
import pytest

from babe_sim import InputError, Scenario, Simulation
from babe_sim.data.check import data_check
from babe_sim.data.drivers.leaks import without_leaks
from babe_sim.data.read import read_history

DAYS = 120
rng = np.random.default_rng(0)
HEAT = rng.normal(20, 5, DAYS).round(1)
PRICE = rng.uniform(1, 9, DAYS).round(2)
SALES = (5 * HEAT + rng.normal(0, 17, DAYS)).round()
PART = rng.binomial(SALES.astype(int), rng.uniform(size=DAYS))
NOISE = rng.normal(0, 3, DAYS).round()


@pytest.fixture
def left_out(daily):
    def left_out(training_days=DAYS, known_ahead=(), **columns):
        frame = daily(**{"sales": SALES, "heat": HEAT, "price": PRICE} | columns)
        history = read_history(frame, known_ahead=known_ahead)
        return {d.name for d in set(history.drivers) - set(without_leaks(history, training_days).drivers)}

    return left_out


def test_strong_drivers_and_a_flag_that_decides_the_sales_stay(left_out):
    assert left_out() == set()
    assert left_out(sales=10 + 50 * (np.arange(DAYS) % 2), promotion=np.arange(DAYS) % 2) == set()


def test_parts_of_the_sales_are_left_out_for_each_way_of_splitting_them(left_out):
    cash = np.minimum(PART[::-1], SALES)
    assert left_out(a=PART, b=SALES - PART, cash=cash, card=SALES - cash) == {"a", "b", "cash", "card"}


def test_a_part_is_exposed_by_a_column_that_was_left_out_for_its_name(left_out):
    assert left_out(web=PART, sold_in_shop=SALES - PART) == {"web"}


def test_rounded_takings_are_left_out_and_their_price_stays(left_out):
    assert left_out(kasse=(PRICE * SALES).round()) == {"kasse"}


def test_of_two_factors_of_the_sales_only_a_price_stays(left_out):
    assert left_out(sales=(PRICE * SALES).round(2), pieces=SALES) == {"pieces"}


def test_a_column_that_tracks_the_sales_is_left_out_unless_known_ahead(left_out):
    assert left_out(door=SALES + NOISE) == {"door"}
    assert left_out(door=SALES + NOISE, known_ahead=["door"]) == set()


def test_days_after_training_play_no_part(left_out):
    door = np.where(np.arange(DAYS) < 30, SALES + NOISE, NOISE)
    assert left_out(30, door=door) == {"door"}
    assert left_out(DAYS, door=door) == left_out(0, door=door) == set()


def test_the_total_over_products_is_left_out_with_the_remedy(daily):
    products = rng.poisson(20, (4, DAYS))
    frames = [daily(sales=sold, product=at, whole=products.sum(axis=0)) for at, sold in enumerate(products)]
    (note,) = without_leaks(read_history(pd.concat(frames)), DAYS).notes
    assert "total over all the products" in note
    assert "--known-ahead whole" in note


def test_the_synthetic_market_keeps_every_driver():
    history = read_history(Scenario.load("meatpackers").truth.frame())
    assert without_leaks(history, 365).drivers == history.drivers


STRONG = (5 * HEAT + NOISE).round()


def test_strong_weather_and_plans_stay_and_so_does_a_number_that_only_shares_the_trend(left_out):
    assert left_out(sales=STRONG) == set()
    assert left_out(sales=STRONG, heat=NOISE, reservations=HEAT) == set()
    trend = np.linspace(0, 900, DAYS)
    assert left_out(sales=SALES + trend, followers=trend + 30 * PRICE) == set()


def test_a_strong_number_that_is_given_for_coming_days_is_known_ahead(left_out):
    planned = np.where(np.arange(DAYS) < DAYS - 3, STRONG, np.nan)
    assert left_out(sales=planned, heat=NOISE, buzz=HEAT) == set()


def test_where_the_data_cannot_tell_a_replay_asks_and_takes_either_answer(daily):
    frame = daily(sales=STRONG, buzz=HEAT, price=PRICE)
    with pytest.raises(InputError, match=r"'buzz' tracks .* --known-ahead buzz .* --drivers price"):
        Simulation(Scenario.from_frame(frame))
    assert data_check(Scenario.from_frame(frame).history).findings[0].kind == "question"
    for answer, first in (({"known_ahead": "buzz"}, "buzz"), ({"drivers": "price"}, "price")):
        simulation = Simulation(Scenario.from_frame(frame, models="naive", data=answer))
        assert simulation.scenario.history.drivers[0].name == first


def test_amounts_that_follow_each_lines_quantity_are_left_out_and_prices_stay():
    random, size = np.random.default_rng(1), 900
    day, quantity = random.integers(DAYS, size=size), random.integers(1, 9, size)
    item = random.integers(3, size=size)
    price = (2 + item) * np.where(day < 50, 1, 1.2) * random.choice([1, 0.9], size)
    lines = {
        "date": np.datetime64("2024-01-01") + day.astype("timedelta64[D]"),
        "item": item,
        "qty": quantity,
        "price": price.round(2),
        "heat": HEAT[day] + random.normal(size=size),
        "count": quantity,
        "levy": (0.08 * price * quantity).round(2),
        "rebate": (-0.1 * price * quantity * (random.random(size) < 0.1)).round(2),
    }
    history = without_leaks(read_history(pd.DataFrame(lines), sum_lines=True), 80)
    assert [driver.name for driver in history.drivers[:-3]] == ["heat", "price"]


def test_takings_are_found_in_an_export_that_has_no_rows_for_its_zeros(daily):
    slow = np.random.default_rng(2).poisson(1, DAYS)
    frame = daily(sales=slow, kasse=2.5 * slow)[slow > 0]
    assert "'kasse' is left out" in without_leaks(read_history(frame), DAYS).notes[0]
