"""Quantiles beyond the usual four: their names, and their values where a model gives only those four."""

from collections.abc import Iterable

import numpy as np
from scipy.special import logit

from babe_sim.arrays import Floats
from babe_sim.models.protocol import LEVELS, QUANTILES

_KNOTS = logit(np.insert(LEVELS, 2, 0.5))


def named_levels(wanted: Iterable[float]) -> dict[str, float]:
    """The usual levels and these, in order, by the names of their columns.

    >>> list(named_levels([0.025, 0.1, 0.5, 0.999]))
    ['q2.5', 'q10', 'q30', 'q50', 'q70', 'q90', 'q99.9']
    """
    named = {f"q{np.format_float_positional(round(100 * each, 8), trim='-')}": each for each in wanted}
    return dict(sorted((named | QUANTILES).items(), key=lambda item: item[1]))


def further_levels(wanted: Iterable[float]) -> dict[str, float]:
    """Those of `named_levels` that are not the usual four."""
    return {name: level for name, level in named_levels(wanted).items() if name not in QUANTILES}


def padded(quantiles: Floats, levels: int) -> Floats:
    """A model's quantiles, with NaN for the further levels if it gave none."""
    missing = np.full((*quantiles.shape[:-1], levels - quantiles.shape[-1]), np.nan)
    return np.concatenate([quantiles, missing], axis=-1)


def completed(forecast: Floats, usual: Floats, further: Floats, levels: Floats) -> Floats:
    """By row, the `further` quantiles at these ascending levels: with no gaps, and in order with the `usual`.

    A gap is filled along straight lines, against the log-odds of the level, through the usual four and the
    forecast as the median. The outer lines carry on, so the tails are exponential. Without the usual four,
    there are no others.

    >>> usual, unknown = np.array([[6.0, 9, 11, 14]]), np.full((1, 3), np.nan)
    >>> completed(np.array([10.0]), usual, unknown, np.array([0.001, 0.5, 0.95])).round(1)
    array([[ 0. , 10. , 15.7]])
    """
    knots = np.insert(usual, 2, np.clip(forecast, usual[:, 1], usual[:, 2]), axis=1)
    line = np.clip(_KNOTS.searchsorted(logit(levels)) - 1, 0, len(_KNOTS) - 2)
    share = (logit(levels) - _KNOTS[line]) / np.diff(_KNOTS)[line]
    filled = np.where(np.isnan(further), (1 - share) * knots[:, line] + share * knots[:, line + 1], further)
    bounds = np.column_stack([np.zeros(len(usual)), usual, np.full(len(usual), np.inf)])
    below = LEVELS.searchsorted(levels)
    return np.maximum.accumulate(np.clip(filled, bounds[:, below], bounds[:, below + 1]), axis=1)
