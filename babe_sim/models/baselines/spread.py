"""How far sales may fall from a baseline's forecast, judged by its past errors."""

from functools import lru_cache
from itertools import pairwise

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.models.outliers import GAP, LONGEST_RUN, MOST_RUNS, apart
from babe_sim.models.protocol import LEVELS

FEWEST_ERRORS = 3
"""Fewer errors than this say nothing of the spread. More would keep a new series vague for longer."""

ROBUST_ERRORS = 31
"""From this many errors on, none of the usual quantiles reaches the three largest or smallest."""


def error_quantiles(errors: Floats, typical_sales: float, levels: Floats = LEVELS) -> Floats:
    """The errors' quantiles at `Setup.levels`. With too few, sales may be anything up to twice the typical.

    >>> error_quantiles(np.arange(-5.0, 6.0), typical_sales=50)
    array([-4., -2.,  2.,  4.])
    >>> error_quantiles(np.array([]), typical_sales=50)
    array([-40., -20.,  20.,  40.])
    """
    if len(errors) < ROBUST_ERRORS:
        errors = _without_outliers(errors)
    if len(errors) < FEWEST_ERRORS:
        return abs(typical_sales) * (2 * levels - 1)
    usual = _interpolation(len(errors)).dot(ordered := np.sort(errors))
    if len(levels) == len(LEVELS):
        return usual
    # The far tails would reach a typo however many errors there are.
    if len(errors) >= ROBUST_ERRORS and _has_gap(ordered):
        ordered = np.sort(_without_outliers(errors))
    # On average, k / (n + 1) of new errors fall below the kth of n, which matters in the tails.
    ranks = np.arange(1, len(ordered) + 1) / (len(ordered) + 1)
    further = levels[len(LEVELS) :]
    return np.concatenate([usual, np.interp(further, ranks, ordered)])


def _has_gap(ordered: Floats) -> bool:
    """Whether any error can be `apart`, which is much quicker to tell than which."""
    most = LONGEST_RUN * MOST_RUNS + 1
    low, high = ordered[:most].tolist(), ordered[-most:].tolist()
    return any(a < GAP * b for a, b in pairwise(low)) or any(b > GAP * a for a, b in pairwise(high))


def _without_outliers(errors: Floats) -> Floats:
    return errors[~(apart(errors) | apart(-errors))]


@lru_cache(maxsize=256)
def _interpolation(count: int) -> Floats:
    """Weights on ordered values that give what np.quantile does, whose overhead would be most of the cost."""
    return np.maximum(1 - np.abs(LEVELS[:, None] * (count - 1) - np.arange(count)), 0)
