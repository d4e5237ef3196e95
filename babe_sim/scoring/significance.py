"""Whether one forecaster is really better than another."""

from typing import NamedTuple

import numpy as np
from scipy import special

from babe_sim.arrays import Floats

SIGNIFICANCE = 0.05


class Outcome(NamedTuple):
    statistic: float
    p_value: float
    """Two-sided. NaN where there are too few days to test."""


def long_run_diebold_mariano(differences: Floats) -> Outcome:
    """Test whether daily differences in loss have mean zero, allowing for errors that persist.

    The variance is the equal-weighted cosine estimate: the mean square of the slowest few cosine waves in
    the differences. The statistic then follows Student's t with as many degrees of freedom as waves.
    """
    days = len(differences)
    if days < 7:
        return Outcome(np.nan, np.nan)
    waves = max(round(0.25 * days ** (2 / 3)), 2)
    cosines = np.cos(np.pi * np.arange(1, waves + 1)[:, None] * (np.arange(days) + 0.5) / days)
    variance = 2 * np.mean((cosines @ (differences - differences.mean())) ** 2) / days
    return _t_test(differences.mean(), np.sqrt(variance / days), waves)


def loss_differences(first: Floats, second: Floats) -> Floats:
    """`first` minus `second`, with differences that are only rounding taken as none."""
    return np.where(np.isclose(first, second, rtol=1e-9, atol=0), 0, first - second)


def _t_test(difference: float, standard_error: float, freedom: float) -> Outcome:
    if difference == 0:
        return Outcome(0.0, 1.0)
    statistic = difference / standard_error if standard_error else np.copysign(np.inf, difference)
    return Outcome(float(statistic), float(2 * special.stdtr(freedom, -abs(statistic))))
