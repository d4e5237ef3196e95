"""Honest forecasts for a series that is too new for any model."""

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.history import Series
from babe_sim.models.protocol import FORECAST, ON_SALE, QUANTILE_FIELDS
from babe_sim.models.state import Stateful, declare

FEWEST_DAYS = 7
"""Until a series has this many days of sales, its forecasts are fallbacks."""

SPREAD = np.array([0, 0.5, 1.5, 3])
"""A fallback's quantiles reach at least these multiples of its forecast."""


class Fallback(Stateful):
    """Widens a new series' intervals and, before its first sales, borrows its forecast from the others."""

    STATE = declare(days="series", totals="series")

    def __init__(self, series: tuple[Series, ...], pools: list[Ints], elsewhere: Floats) -> None:
        self._elsewhere = elsewhere
        self._products = np.unique([each.product for each in series], return_inverse=True)[1]
        self._pool = np.zeros(len(series))
        for number, rows in enumerate(pools):
            self._pool[rows] = number
        self.days = np.zeros(len(series), dtype=np.int64)
        self.totals = np.zeros(len(series))

    def watch(self, sales: Floats) -> None:
        self.days += (known := ~np.isnan(sales))
        self.totals += np.where(known, sales, 0)

    def cover(self, forecasts: Floats, listed: Flags) -> Flags:
        """Overwrite the forecasts of new series that are listed on any of the days, and say which."""
        new = (self.days < FEWEST_DAYS) & listed.any(axis=1)
        for row in np.flatnonzero(new).tolist():
            if not self.days[row]:
                forecasts[row] = self._typical(row)
                forecasts[row, ..., ON_SALE] = 1
            wide = forecasts[row, ..., FORECAST, None] * SPREAD
            quantiles = forecasts[row, ..., QUANTILE_FIELDS]
            quantiles[:] = np.where(SPREAD < 1, np.fmin(quantiles, wide), np.fmax(quantiles, wide))
        return new

    def _typical(self, row: int) -> float:
        """The middle daily sales of the same product, or else of all. Other pools' figures come first."""
        selling = (self.days > 0) & (self._pool == self._pool[row])
        circles = selling & (self._products == self._products[row]), selling
        for peers, elsewhere in zip(circles, self._elsewhere[row], strict=True):
            if not np.isnan(elsewhere):
                return max(float(elsewhere), 0)
            if peers.any():
                return max(float(np.median(self.totals[peers] / self.days[peers])), 0)
        return 0
