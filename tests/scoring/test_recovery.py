import numpy as np
import pytest

from babe_sim.scoring.recovery import days_to_recover


def judged(raised, seed=0, level=1.0):
    """Noisy errors of a tenth of the sales, with a change on day 56 of 156."""
    errors = np.random.default_rng(seed).gamma(8, 0.1 / 8, 156)
    errors[56 : 56 + raised] += 0.3
    sizes = np.r_[np.full(56, 100.0), np.full(100, 100 * level)]
    return days_to_recover(errors * sizes, sizes, change=56)


@pytest.mark.parametrize("level", [0.1, 1, 10])
def test_twelve_raised_days_are_found_at_any_new_level_of_sales(level):
    assert np.median([judged(12, seed, level).days for seed in range(21)]) == 12


def test_noise_alone_is_seldom_called_a_disturbance():
    assert sum(judged(0, seed).outcome == "not disturbed" for seed in range(200)) >= 180


def test_errors_that_stay_raised_have_not_recovered_by_the_end():
    assert judged(100).outcome == "not by the end"


def test_unscored_days_count_as_days_but_not_as_evidence():
    misses = np.array([1.0] * 14 + [5, np.nan, np.nan, 5] + [1] * 7)
    assert days_to_recover(misses, np.full(25, 10.0), 14) == ("recovered", 4)


@pytest.mark.parametrize("change", [13, 24])
def test_too_few_days_on_either_side_cannot_tell(change):
    assert days_to_recover(np.ones(30), np.ones(30), change).outcome == "cannot tell"
