import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from sklearn.metrics import mutual_info_score

from babe_sim.mining.discretise import cut_points, to_bins
from babe_sim.mining.kernel import known_means, relative
from babe_sim.mining.ranking import CodedDrivers, measure_drivers, ranking


def rank_drivers(values, target, classes, seed, is_category=None):
    is_category = np.ones(values.shape[1], dtype=bool) if is_category is None else is_category
    drivers = CodedDrivers.of(values[None].astype(float), is_category)
    return ranking(measure_drivers(drivers, target[None].astype(float), classes, seed)[0])


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 2), st.integers(0, 2)), min_size=5))
def test_gain_equals_scikit_learns_mutual_information(rows):
    table = np.array(rows)
    labels = table[:, 2]
    gains = rank_drivers(table[:, :2], labels, classes=3, seed=0).gain
    expected = [mutual_info_score(column, labels) / np.log(2) for column in table[:, :2].T]
    assert gains == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("classes", [2, 3])
def test_each_series_is_binned_on_its_own_known_days_of_the_window(classes):
    rng = np.random.default_rng(0)
    values, targets = rng.normal(size=(4, 90, 2)).round(1), rng.normal(size=(4, 60))
    values[rng.random(values.shape) < 0.1] = np.nan
    targets[1, ::3] = targets[2, 1::3] = targets[3, 4:] = np.nan
    drivers = CodedDrivers.of(values, np.zeros(2, dtype=bool)).during(20, 80)
    entropies = measure_drivers(drivers, targets, classes, seed=0)
    assert np.isnan(entropies[3]).all()
    for row, known in enumerate(~np.isnan(targets[:3])):
        columns = [(targets[row, known], classes), *((each, 4) for each in values[row, 20:80][known].T)]
        labels, *bins = (to_bins(each, cut_points(each, "equal-frequency", count)) for each, count in columns)
        expected = [mutual_info_score(each, labels) / np.log(2) for each in bins]
        assert ranking(entropies[row]).gain == pytest.approx(expected, abs=1e-9)


def test_a_weekly_pattern_keeps_most_of_its_gain_above_chance():
    weekday = np.arange(364) % 7
    target = (weekday == 5) + np.random.default_rng(0).normal(0, 0.3, 364)
    found = rank_drivers(weekday[:, None], target, classes=3, seed=0)
    assert found.gain_above_chance[0] > 0.8 * found.gain[0] > 0.1


def test_an_unrelated_slow_driver_keeps_little_of_its_gain():
    rng = np.random.default_rng(0)
    month = np.arange(364)[:, None] // 31
    rankings = [
        rank_drivers(month, lfilter([1], [1, -0.7], rng.normal(size=364)), classes=3, seed=0)
        for _ in range(60)
    ]
    gain, above_chance = np.mean([(each.gain, each.gain_above_chance) for each in rankings], axis=0)
    # Against labels shuffled one by one, about two thirds of the gain would be left.
    assert abs(above_chance) < 0.2 * gain


def test_counters_identifiers_and_constants_rank_below_even_a_useless_driver():
    rng = np.random.default_rng(1)
    days = np.arange(60.0)
    values = np.column_stack([1000 + days, rng.permutation(days), 0 * days, rng.integers(0, 2, 60)])
    kinds = np.array([False, True, False, False])
    assert rank_drivers(values, days, classes=3, seed=0, is_category=kinds).rank[-1] == 1


def test_a_level_leaves_out_unknown_days_and_nothing_sold_is_at_a_level_of_nothing():
    levels = known_means(np.array([[1, 0, np.nan, 5], [np.nan, 0, np.nan, 7]]))
    assert relative(np.array([3.0, 0, 1, 0]), levels) == pytest.approx([0.5, 0, np.nan, -1], nan_ok=True)
