"""How far sales may fall from a baseline's forecast, judged by its past errors."""

from functools import lru_cache

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.models.outliers import apart
from babe_sim.models.protocol import LEVELS

FEWEST_ERRORS = 3
"""Fewer errors than this say nothing of the spread. More would keep a new series vague for longer."""

ROBUST_ERRORS = 31
"""From this many errors on, no quantile reaches the three largest or smallest."""


def error_quantiles(errors: Floats, typical_sales: float) -> Floats:
    """The `QUANTILES` of the errors. With too few, sales may be anything up to twice the typical.

    >>> error_quantiles(np.arange(-5.0, 6.0), typical_sales=50)
    array([-4., -2.,  2.,  4.])
    >>> error_quantiles(np.array([]), typical_sales=50)
    array([-40., -20.,  20.,  40.])
    """
    if len(errors) < ROBUST_ERRORS:
        errors = errors[~(apart(errors) | apart(-errors))]
    if len(errors) < FEWEST_ERRORS:
        return abs(typical_sales) * (2 * LEVELS - 1)
    return _interpolation(len(errors)).dot(np.sort(errors))


@lru_cache(maxsize=256)
def _interpolation(count: int) -> Floats:
    """Weights on ordered values that give what np.quantile does, whose overhead would be most of the cost."""
    return np.maximum(1 - np.abs(LEVELS[:, None] * (count - 1) - np.arange(count)), 0)
