"""Means that follow the recent past."""

import numpy as np

from babe_sim.arrays import Floats


def follow(mean: Floats, values: Floats, rate: Floats | float) -> None:
    """Move a running mean, in place, that share of the way to the values. NaN leaves it where it is.

    >>> mean = np.array([10.0, 10.0])
    >>> follow(mean, np.array([20.0, np.nan]), rate=0.1)
    >>> mean
    array([11., 10.])
    """
    step = (values - mean) * rate
    np.add(mean, step, out=mean, where=step == step)


def warming(days: Floats, rate: float) -> Floats:
    """The rate that gives a plain average of the first `days`, until it has fallen to `rate`."""
    return 1 / np.minimum(np.maximum(days, 1), 1 / rate)
