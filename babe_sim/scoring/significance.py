"""Whether one forecaster is really better than another."""

from typing import NamedTuple

import numpy as np
from scipy import special

from babe_sim.arrays import Floats, Ints

SIGNIFICANCE = 0.05
FEWEST_DAYS = 7
RESAMPLES = 1000


class Outcome(NamedTuple):
    statistic: float
    p_value: float
    """Two-sided. NaN where there are too few days to test."""


UNTESTED = Outcome(np.nan, np.nan)


def long_run_diebold_mariano(differences: Floats) -> Outcome:
    """Test whether daily differences in loss have mean zero, allowing for errors that persist.

    The variance is the equal-weighted cosine estimate: the mean square of the slowest few cosine waves in
    the differences. The statistic then follows Student's t with as many degrees of freedom as waves.
    """
    if len(differences) < FEWEST_DAYS:
        return UNTESTED
    return _t_test(differences.mean(), *_long_run_error(differences))


def long_run_interval(differences: Floats) -> tuple[float, float]:
    """The 95% interval of the mean. It leaves out zero just when `long_run_diebold_mariano` rejects."""
    if len(differences) < FEWEST_DAYS:
        return np.nan, np.nan
    standard_error, waves = _long_run_error(differences)
    reach = special.stdtrit(waves, 1 - SIGNIFICANCE / 2) * standard_error
    return differences.mean() - reach, differences.mean() + reach


def diebold_mariano(differences: Floats, horizon: int = 1) -> Outcome:
    """The plain test, with Harvey, Leybourne and Newbold's correction for small samples.

    It takes differences `horizon` or more days apart as independent, so it rejects too often if they persist.
    """
    days = len(differences)
    if days <= horizon:
        return UNTESTED
    centred = differences - differences.mean()
    covariances = [centred[lag:] @ centred[: days - lag] / days for lag in range(horizon)]
    variance = covariances[0] + 2 * sum(covariances[1:])
    if variance < 0:
        return UNTESTED
    correction = (days + 1 - 2 * horizon + horizon * (horizon - 1) / days) / days
    return _t_test(differences.mean(), float(np.sqrt(variance / days / correction)), days - 1)


def f_test(first: Floats, second: Floats) -> Outcome:
    """Test whether two samples have the same variance."""
    if min(len(first), len(second)) < 2:
        return UNTESTED
    above, below = _variance(first), _variance(second)
    if not below:
        return Outcome(np.inf, 0.0) if above else Outcome(1.0, 1.0)
    point = (len(first) - 1, len(second) - 1, above / below)
    return Outcome(above / below, float(2 * min(special.fdtr(*point), special.fdtrc(*point))))


def t_test(first: Floats, second: Floats, pooled: bool) -> Outcome:
    """The unpaired test of two means: Student's if the variances are `pooled`, and otherwise Welch's."""
    sizes = np.array([len(first), len(second)])
    if sizes.min() < 2:
        return UNTESTED
    variances, freedom = np.array([_variance(first), _variance(second)]), sizes.sum() - 2
    shares = (variances @ (sizes - 1) / freedom if pooled else variances) / sizes
    if not pooled and shares.any():
        freedom = shares.sum() ** 2 / (shares**2 / (sizes - 1)).sum()
    difference = float(loss_differences(first.mean(), second.mean()))
    return _t_test(difference, np.sqrt(shares.sum()), freedom)


def holm(p_values: Floats) -> Floats:
    """P-values corrected for their number, by Holm's step-down method. NaN is not counted, and stays."""
    tested = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = np.full(len(p_values), np.nan)
    corrected[tested] = np.maximum.accumulate(p_values[tested] * np.arange(len(tested), 0, -1))
    return np.minimum(corrected, 1)


def block_bootstrap(days: int, seed: int) -> Ints:
    """`RESAMPLES` rows of positions among `days`, drawn in circular blocks so that errors still persist.

    A block is about √days long, in whole weeks if there are days enough for four such blocks.
    """
    block = max(min(7 * round(np.sqrt(days) / 7), days // 4), 1)
    starts = np.random.default_rng(seed).integers(days, size=(RESAMPLES, -(-days // block), 1))
    return (starts + np.arange(block)).reshape(RESAMPLES, -1)[:, :days] % days


def loss_differences(first: Floats | float, second: Floats | float) -> Floats:
    """`first` minus `second`, with differences that are only rounding taken as none."""
    return np.where(np.isclose(first, second, rtol=1e-9, atol=0), 0, first - second)


def _long_run_error(differences: Floats) -> tuple[float, int]:
    """The standard error of the mean, and its degrees of freedom."""
    days = len(differences)
    waves = max(round(0.25 * days ** (2 / 3)), 2)
    cosines = np.cos(np.pi * np.arange(1, waves + 1)[:, None] * (np.arange(days) + 0.5) / days)
    variance = 2 * np.mean((cosines @ (differences - differences.mean())) ** 2) / days
    return np.sqrt(variance / days), waves


def _variance(sample: Floats) -> float:
    """Zero for values that differ only by rounding."""
    return float(sample.var(ddof=1)) if loss_differences(sample.max(), sample.min()) else 0.0


def _t_test(difference: float, standard_error: float, freedom: float) -> Outcome:
    if difference == 0:
        return Outcome(0.0, 1.0)
    statistic = difference / standard_error if standard_error else np.copysign(np.inf, difference)
    return Outcome(float(statistic), float(2 * special.stdtr(freedom, -abs(statistic))))
