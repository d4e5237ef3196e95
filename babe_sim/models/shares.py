"""How far each driver moves the estimate of a forecaster that gives no receipts."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import comb

from babe_sim.arrays import Flags, Floats
from babe_sim.models.protocol import Days, DriverWindow, Forecaster

MOST_EXACT = 10
"""Exact shares take a query for every subset of the drivers."""


def driver_shares(forecaster: Forecaster, day: Days) -> Floats:
    """By driver. They add up to the estimate less the estimate with no driver known."""
    (values,) = day.values
    known = np.flatnonzero(~np.isnan(values))

    def estimates(subsets: Flags) -> Floats:
        told = np.full((len(subsets), len(values)), np.nan)
        told[:, known] = np.where(subsets, values[known], np.nan)
        imagined = replace(day, dates=day.dates.repeat(len(told)), values=told, open=np.ones(len(told), bool))
        return forecaster.forecast(imagined).estimate

    shares = np.zeros(len(values))
    shares[known] = (_shapley if len(known) <= MOST_EXACT else _first_and_last)(estimates, len(known))
    return shares


def shares_by_asking(estimate: Callable[[DriverWindow], Floats], window: DriverWindow, row: int) -> Floats:
    """Likewise for a series' last day in a window, of a model that may read the other days and series."""
    values = window.values[row, -1]
    known = np.flatnonzero(~np.isnan(values))

    def told(subset: Flags) -> float:
        imagined = window.copy()
        imagined.values[row, -1, known[~subset]] = np.nan
        return estimate(imagined)[row, -1]

    shares = np.zeros(len(values))
    shares[known] = _first_and_last(lambda subsets: np.array(list(map(told, subsets))), len(known))
    return shares


def _shapley(worth: Callable[[Flags], Floats], count: int) -> Floats:
    """What each adds, averaged over every order of learning them.

    >>> _shapley(lambda told: 6.0 * told.all(axis=1) + told[:, 0], 3).round(6).tolist()
    [3.0, 2.0, 2.0]
    """
    codes, bits = np.arange(2**count)[:, None], 1 << np.arange(count)
    subsets = codes & bits > 0
    worths = worth(subsets)
    weights = 1 / (count * comb(count - 1, np.minimum(subsets.sum(axis=1), count - 1)))
    return weights @ (worths[codes | bits] - worths[codes])


def _first_and_last(worth: Callable[[Flags], Floats], count: int) -> Floats:
    """The mean of what each adds first and last. What is left is shared in proportion to their size.

    >>> _first_and_last(lambda told: 6.0 * told[:, :2].all(axis=1) + told[:, 0], 3).tolist()
    [4.0, 3.0, 0.0]
    """
    alone = np.vstack([np.zeros(count, bool), np.eye(count, dtype=bool)])
    first, last = worth(alone), worth(~alone)
    shares = (first[1:] - first[0] + last[0] - last[1:]) / 2
    sizes = np.abs(shares) if shares.any() else np.ones(count)
    return shares + (last[0] - first[0] - shares.sum()) * sizes / sizes.sum()
