"""A distribution around LightGBM's median, from its errors on days that it had not learnt."""

import numpy as np
from scipy.special import ndtri

from babe_sim.arrays import Floats, Ints
from babe_sim.models.rivals.features import Cases, capped

EVEN_LEVELS = (np.arange(100) + 0.5) / 100
"""The quantiles at these levels average to the mean."""

PRIOR_DAYS = 5
"""How many of a series' own days the other series' errors are worth."""

FEWEST_ERRORS, PRIOR_SPREAD = 10, 0.2
"""With fewer errors than this, they are taken as normal, with this standard deviation."""


class Spread:
    """Errors in the root of sales over their level: one shape, times a size for each series and each lead."""

    def __init__(self, grid: Floats, forecasts: Floats, level: Floats, cases: Cases) -> None:
        """`grid` has the sales by series and day. The forecasts and levels are by case."""
        rows, series, sales = cases.rows, len(grid), capped(grid)[cases.rows, cases.days]
        errors = np.sqrt(sales / level) - np.sqrt(forecasts / level)
        zeros = np.bincount(rows, sales == 0, series) / np.maximum(np.bincount(rows, minlength=series), 1)
        self._slowness = np.minimum(2 * zeros**2, 1)
        """By series: how far its mean is just its level, since roots say little of a slow seller's."""
        self._by_series, self._leads, self._by_lead = np.ones(series), np.ones(1), np.ones(1)
        if len(errors) < FEWEST_ERRORS:
            self._shape = PRIOR_SPREAD * ndtri(EVEN_LEVELS)
            return
        if size := np.abs(errors).mean():
            self._leads, position = np.unique(cases.leads, return_inverse=True)
            prior = PRIOR_DAYS * len(self._leads)
            self._by_series = _relative_size(errors / size, rows, series, prior)
            errors = errors / self._by_series[rows]
            by_lead = _relative_size(errors / np.abs(errors).mean(), position, len(self._leads), PRIOR_DAYS)
            self._by_lead = np.maximum.accumulate(by_lead)
            errors = errors / by_lead[position]
        # An earlier fit's bias says little of the current one's.
        self._shape = errors - np.median(errors)

    def around(self, median: Floats, level: Floats, cases: Cases, levels: Floats) -> tuple[Floats, Floats]:
        """The means and the quantiles of some forecasts."""
        size = (
            np.sqrt(level) * self._by_series[cases.rows] * np.interp(cases.leads, self._leads, self._by_lead)
        )
        root, shape = np.sqrt(median), np.quantile(self._shape, np.concatenate([levels, EVEN_LEVELS]))
        mean = sum(np.maximum(root + size * each, 0) ** 2 for each in shape[len(levels) :]) / len(EVEN_LEVELS)
        quantiles = np.maximum(root[:, None] + size[:, None] * shape[: len(levels)], 0) ** 2
        return mean + self._slowness[cases.rows] * (level - mean), quantiles


def _relative_size(errors: Floats, groups: Ints, count: int, prior: int) -> Floats:
    """Each group's mean absolute error, drawn towards 1 by so many errors of that size."""
    return (np.bincount(groups, np.abs(errors), count) + prior) / (
        np.bincount(groups, minlength=count) + prior
    )
