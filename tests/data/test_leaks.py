import numpy as np
import pandas as pd
import pytest

from babe_sim.data.leaks import without_leaks
from babe_sim.data.read import read_history
from babe_sim.environment.market import meatpackers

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
    history = read_history(meatpackers(0).frame)
    assert without_leaks(history, 365).drivers == history.drivers
