import numpy as np
import pytest
from scipy.signal import lfilter

from babe_sim.scoring.significance import long_run_diebold_mariano


@pytest.mark.parametrize("persistence", [0, 0.8])
def test_equally_good_forecasters_with_correlated_errors_differ_about_one_time_in_twenty(persistence):
    rng = np.random.default_rng(0)
    shared, first, second = lfilter([1], [1, -persistence], rng.normal(size=(3, 2000, 250)))
    differences = np.abs(shared + first) - np.abs(shared + second)
    alarms = np.mean([long_run_diebold_mariano(days).p_value < 0.05 for days in differences])
    assert 0.035 < alarms < 0.07


def test_a_steady_advantage_is_found():
    outcome = long_run_diebold_mariano(np.random.default_rng(0).normal(-0.4, 1, 250))
    assert outcome.statistic < 0
    assert outcome.p_value < 0.001
