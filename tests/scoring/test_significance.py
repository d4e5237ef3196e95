import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

from babe_sim.scoring.significance import (
    block_bootstrap,
    diebold_mariano,
    f_test,
    holm,
    long_run_diebold_mariano,
    long_run_interval,
    t_test,
)


@pytest.mark.parametrize("persistence", [0, 0.8])
def test_equally_good_forecasters_with_correlated_errors_differ_about_one_time_in_twenty(persistence):
    rng = np.random.default_rng(0)
    shared, first, second = lfilter([1], [1, -persistence], rng.normal(size=(3, 2000, 250)))
    differences = np.abs(shared + first) - np.abs(shared + second)
    alarms = np.mean([long_run_diebold_mariano(days).p_value < 0.05 for days in differences])
    assert 0.035 < alarms < 0.07


@pytest.mark.parametrize("days", [14, 60, 364])
@pytest.mark.parametrize(
    "draw",
    [lambda rng, size: rng.standard_t(2.5, size), lambda rng, size: rng.exponential(size=size) - 1],
    ids=["heavy tails", "skewed"],
)
def test_differences_with_mean_zero_raise_about_one_alarm_in_twenty_whatever_their_shape(draw, days):
    samples = draw(np.random.default_rng(0), (600, days))
    assert 0.025 < np.mean([long_run_diebold_mariano(each).p_value < 0.05 for each in samples]) < 0.09


@pytest.mark.parametrize("start", [0, 25, 50])
@pytest.mark.parametrize("size", [1, 30, 1000])
def test_a_spell_of_large_wins_does_not_hide_a_steady_lead(start, size):
    differences = np.random.default_rng(0).normal(-5, 2.5, 60)
    differences[start : start + 10] -= size
    assert long_run_diebold_mariano(differences).p_value < 0.005
    assert long_run_interval(differences)[1] < 0


def test_large_wins_do_not_hide_the_lead_of_a_slow_seller_whose_days_mostly_tie():
    differences = np.r_[np.tile([0, -1, 0, 0, -1.0], 11), np.full(5, -40)]
    assert long_run_diebold_mariano(differences).p_value < 0.005


def test_small_wins_on_most_days_do_not_make_up_for_a_worse_mean():
    differences = np.random.default_rng(0).normal(-1, 0.1, 120)
    differences[[30, 31]] = 70
    outcome = long_run_diebold_mariano(differences)
    assert outcome.statistic >= 0 and outcome.p_value > 0.05


def test_six_equal_wins_and_a_large_one_count_as_seven_tosses_of_a_coin():
    assert long_run_diebold_mariano(np.array([9.0, 1, 1, 1, 1, 1, 1])).p_value == pytest.approx(2 / 2**7)


def test_a_steady_advantage_is_found():
    outcome = long_run_diebold_mariano(np.random.default_rng(0).normal(-0.4, 1, 250))
    assert outcome.statistic < 0
    assert outcome.p_value < 0.001


@pytest.mark.parametrize(
    ("power", "from_r"), [(1, (-3.374487483, 0.01184749)), (2, (-2.663248384, 0.03231451))]
)
def test_the_plain_diebold_mariano_test_matches_r(power, from_r):
    actual = np.array([100, 110, 105, 120, 130, 125, 140, 135])
    first = np.abs(actual - [98, 108, 109, 115, 128, 131, 133, 138])
    second = np.abs(actual - [95, 100, 110, 105, 120, 130, 125, 140])
    assert diebold_mariano(first**power - second**power) == pytest.approx(from_r)


def test_two_days_ahead_the_plain_test_counts_the_covariance_of_neighbours():
    # Mean 2.5, variance 5/4 + 2 × 5/16, and a correction of (4 + 1 − 4 + 1/2) / 4.
    by_hand = 2.5 / np.sqrt(1.875 / 4) * np.sqrt(0.375)
    assert diebold_mariano(np.array([1.0, 2, 3, 4]), horizon=2).statistic == pytest.approx(by_hand)


def test_the_f_test_and_both_t_tests_match_r():
    first, second = np.array([3, 4, 5, 8, 9, 1, 2, 4, 5]), np.array([6, 19, 3, 2, 14, 4, 5, 17, 1])
    assert f_test(first, second) == pytest.approx((0.143868, 0.012763), abs=1e-6)
    assert t_test(first, second, pooled=True) == pytest.approx((-1.362230, 0.191996), abs=1e-6)
    assert t_test(first, second, pooled=False) == pytest.approx((-1.362230, 0.202294), abs=1e-6)


@pytest.mark.parametrize("pooled", [True, False])
def test_with_samples_of_unequal_size_the_t_test_matches_scipy(pooled):
    first, second = np.split(np.random.default_rng(0).exponential(size=30), [8])
    assert t_test(first, second, pooled) == pytest.approx(
        tuple(stats.ttest_ind(first, second, equal_var=pooled))
    )


def test_holms_correction_steps_down_never_falls_and_ignores_what_was_not_tested():
    corrected = holm(np.array([0.04, np.nan, 0.01, 0.03, 0.6]))
    assert corrected == pytest.approx([0.09, np.nan, 0.04, 0.09, 0.6], nan_ok=True)


@pytest.mark.parametrize("length", [7, 30, 90])
def test_the_interval_holds_the_mean_and_leaves_out_zero_just_when_the_long_run_test_rejects(length):
    rng = np.random.default_rng(0)
    for days in rng.standard_t(1.5, (200, length)) + rng.normal(size=(200, 1)):
        low, high = long_run_interval(days)
        assert low < days.mean() < high
        assert (low * high > 0) == (long_run_diebold_mariano(days).p_value < 0.05)


def test_when_errors_persist_the_block_bootstrap_finds_their_wider_spread():
    days = lfilter([1], [1, -0.5], np.random.default_rng(0).normal(size=2000))
    spread = days[block_bootstrap(len(days), seed=0)].mean(axis=1).std()
    assert spread == pytest.approx(1 / (1 - 0.5) / np.sqrt(2000), rel=0.2)
