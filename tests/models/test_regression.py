from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from babe_sim.data.calendar import CALENDAR
from babe_sim.data.history import Driver, Series
from babe_sim.models.baselines.least_squares import fit_line
from babe_sim.models.baselines.regression import Fit, Regression
from babe_sim.models.memory import CAPACITY
from babe_sim.models.protocol import Days, Observation, Setup

HEAT = Driver("heat")
SKY = Driver("sky", ("sun", "rain", "hail"))
FROZEN = frozenset({"network"})


def conditions_of(drivers, *columns):
    values = np.column_stack(columns).astype(float)
    dates = np.datetime64("2024-01-01") + np.arange(len(values))
    return Days(0, dates, drivers, values, np.ones(len(values), dtype=bool))


def window(days, start, stop=None):
    return Days(start, days.dates[start:stop], days.drivers, days.values[start:stop], days.open[start:stop])


def untaught(conditions):
    return Regression(Setup((Series("Claremont", "wors"),), conditions.drivers, horizon=1))


def teach(model, conditions, sales, days, frozen=frozenset()):
    for day in days:
        model.learn(Observation(window(conditions, day, day + 1), float(sales[day]), frozen))
    return model


def taught(conditions, sales, days):
    return teach(untaught(conditions), conditions, sales, range(days))


def ahead(model, conditions, start=0):
    return model.forecast(window(conditions, start))


def crowded(days, seed=0):
    """Fourteen drivers of eight levels, of which the first lifts sales of 100 ± 10 by 30 or not."""
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 8, (days, 14))
    drivers = tuple(Driver(f"driver {i}", tuple("abcdefgh")) for i in range(14))
    return conditions_of(drivers, values), np.rint(rng.normal(100, 10, days) + 30 * (values[:, 0] > 3))


def test_on_the_steak_of_yaz_the_equation_and_its_errors_are_wekas():
    frame = pd.read_csv(Path(__file__).parents[2] / "scenarios" / "yaz.csv", parse_dates=["date"])
    steak = frame.query("product == 'steak' and open == 1")
    names = ["holiday", "wind", "clouds", "rain", "sunshine", "temperature"]
    values = np.column_stack([steak[names], steak["date"].dt.day_of_week])
    sales = steak["sales"].to_numpy(float)

    fit = Fit((*map(Driver, names), CALENDAR[0]), values, sales)
    encoding, line = fit.encoding, fit.line

    errors = sales - line.at(encoding.inputs(values))
    assert len(sales) == 760
    assert line.coefficients[:6] == pytest.approx([-4.5681, 0.376, -0.6254, 0, -0.0091, -0.1711], abs=5e-5)
    assert line.coefficients[-1] == pytest.approx(9.6878, abs=5e-5)
    assert line.intercept == pytest.approx(22.902, abs=5e-5)
    assert np.abs(errors).mean() == pytest.approx(5.7484, abs=5e-5)
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(7.7343, abs=5e-5)


def test_of_two_nearly_equal_inputs_with_huge_coefficients_one_is_dropped():
    first, difference = np.random.default_rng(0).normal(size=(2, 200))
    line = fit_line(np.column_stack([first, first + 0.01 * difference]), first + difference)
    assert line.coefficients == pytest.approx([np.polyfit(first, first + difference, 1)[0], 0])


def test_an_input_that_repeats_an_earlier_one_is_left_out():
    heat = np.arange(30.0)
    line = fit_line(np.column_stack([heat, 1.8 * heat + 32]), 5 + 2 * heat)
    assert (*line.coefficients, line.intercept) == pytest.approx((2, 0, 5))


def test_in_the_first_days_every_day_counts_at_once():
    conditions = conditions_of((HEAT,), [20] * 4)
    forecasts = [ahead(taught(conditions, [10, 20, 60], days), conditions).forecast[0] for days in range(4)]
    assert forecasts == [0, 10, 15, 30]


def test_after_the_first_days_the_fit_changes_every_seventh_calendar_day():
    conditions, sales = conditions_of((HEAT,), [20] * 60), np.arange(60)
    model, changes = taught(conditions, sales, 28), []
    for day in range(29, 60, 2):
        before = ahead(model, conditions).forecast[0]
        if ahead(teach(model, conditions, sales, [day]), conditions).forecast[0] != before:
            changes.append(day)
    assert changes == [35, 43, 51, 59]


def test_when_frozen_it_uses_every_earlier_day_and_no_later_one():
    conditions, sales = conditions_of((HEAT,), [20] * 60), np.arange(60)
    model = teach(taught(conditions, sales, 31), conditions, sales, range(31, 60), FROZEN)
    assert ahead(model, conditions).forecast[0] == 15


def test_days_offered_in_reverse_give_the_same_fit():
    conditions, sales = crowded(420)
    backwards = teach(untaught(conditions), conditions, sales, reversed(range(420)))
    expected = ahead(taught(conditions, sales, 420), conditions).forecast
    assert ahead(backwards, conditions).forecast == pytest.approx(expected)


@pytest.mark.parametrize("days", [6 * 7, (CAPACITY // 7 + 2) * 7])
def test_loaded_between_refits_it_forecasts_exactly_as_before(days):
    conditions, sales = crowded(days + 10)
    model = taught(conditions, sales, days)
    before = ahead(model, conditions, days).quantiles
    restored = untaught(conditions)
    restored.load(teach(model, conditions, sales, range(days, days + 5)).save())
    assert np.array_equal(ahead(restored, conditions, days).quantiles, before)


def test_an_unseen_level_and_an_empty_cell_both_get_the_mean():
    conditions = conditions_of((SKY,), [0, 0, 0, 1] * 7 + [0, 1, 2, np.nan])
    model = taught(conditions, [10, 10, 10, 30] * 7, 28)
    assert ahead(model, conditions, 28).forecast == pytest.approx([10, 30, 15, 15])


def test_levels_yet_to_appear_change_nothing():
    conditions, sales = crowded(80)
    wider = conditions_of(
        tuple(Driver(d.name, (*d.levels, "z")) for d in conditions.drivers), conditions.values
    )
    expected = ahead(taught(conditions, sales, 60), conditions).quantiles
    assert np.array_equal(ahead(taught(wider, sales, 60), wider).quantiles, expected)


def test_a_number_far_outside_experience_counts_as_the_nearest_seen():
    conditions = conditions_of((HEAT,), [*range(28), 1e12, -1e12, np.nan])
    model = taught(conditions, 5 + 2 * np.arange(28), 28)
    assert ahead(model, conditions, 28).forecast == pytest.approx([59, 5, 32])


def test_drivers_that_were_always_empty_leave_the_mean():
    conditions = conditions_of((HEAT, SKY), [np.nan] * 4 + [20], [np.nan] * 4 + [1])
    assert ahead(taught(conditions, [1, 2, 3, 6], 4), conditions, 4).forecast.tolist() == [3]


@pytest.mark.parametrize("days", [2, 8, 60, 120])
def test_with_more_parameters_than_days_it_is_about_as_good_as_the_mean_or_better(days):
    conditions, sales = crowded(400)
    forecast = ahead(taught(conditions, sales, days), conditions, 200).forecast
    assert np.abs(sales[200:] - forecast).mean() < 1.1 * np.abs(sales[200:] - sales[:days].mean()).mean()


@pytest.mark.parametrize("days", [2, 8, 60, 400])
def test_sales_in_grams_give_a_thousand_times_the_forecast_in_kilograms(days):
    conditions, sales = crowded(420)
    kilograms = ahead(taught(conditions, sales / 1000, days), conditions).quantiles
    assert ahead(taught(conditions, sales, days), conditions).quantiles == pytest.approx(1000 * kilograms)


def test_thirty_days_of_six_give_six():
    conditions, _ = crowded(31)
    assert ahead(taught(conditions, [6] * 30, 30), conditions, 30).quantiles.tolist() == [[6] * 4]


def test_with_normal_noise_the_quantiles_are_the_normal_ones():
    rng = np.random.default_rng(0)
    heat = rng.uniform(10, 30, 1500)
    conditions = conditions_of((HEAT,), [*heat, 20])
    forecast = ahead(taught(conditions, rng.normal(5 * heat, 10), 1500), conditions, 1500)
    assert forecast.quantiles[0] == pytest.approx([87.2, 94.8, 105.2, 112.8], abs=1.2)
