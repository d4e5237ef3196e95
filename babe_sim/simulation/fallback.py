"""Honest forecasts for a series that is too new for its models."""

import numpy as np
from scipy.special import stdtrit

from babe_sim.arrays import Dates, Flags, Floats, Ints
from babe_sim.data.frequency import Frequency
from babe_sim.data.history import Series
from babe_sim.models.baselines.siblings import ANY_PRODUCT, SAME_PRODUCT, like_siblings
from babe_sim.models.outliers import apart
from babe_sim.models.protocol import FORECAST, LEVELS, ON_SALE, QUANTILE_FIELDS, bracket
from babe_sim.models.state import Stateful, declare
from babe_sim.scenario.pools import Lent

FEWEST_DAYS = 7
"""Until a series has this many days of sales, its forecasts are fallbacks."""

RECENT_DAYS = 28
"""The siblings' days that a newcomer goes by. More give a steadier week, and a staler level."""

PRIOR_SPREAD, PRIOR_DAYS = 0.2, 2
"""How far the root of a day's sales strays, as a share of its mean, and how many days that is worth."""


class Fallback(Stateful):
    """Borrows a series' forecast until its first sales, and then gives the intervals of its first week."""

    STATE = declare(days="series", recent="series slot")

    def __init__(
        self, series: tuple[Series, ...], pools: list[Ints], elsewhere: Lent, frequency: Frequency
    ) -> None:
        self._elsewhere, self._frequency = elsewhere, frequency
        self._products = np.unique([each.product for each in series], return_inverse=True)[1]
        self._pool = np.zeros(len(series))
        for number, rows in enumerate(pools):
            self._pool[rows] = number
        self.days = np.zeros(len(series), dtype=np.int64)
        self.recent = np.full((len(series), max(frequency.periods(RECENT_DAYS), FEWEST_DAYS)), np.nan)
        """The latest known sales, each in the slot of its period's number modulo their count."""

    def watch(self, number: int, sales: Floats) -> None:
        self.days += (known := ~np.isnan(sales))
        np.copyto(self.recent[:, number % self.recent.shape[1]], sales, where=known)

    def cover(self, forecasts: Floats, dates: Dates, listed: Flags, helped: Flags) -> Flags:
        """Overwrite the forecasts of new series that are listed on any of the days, and say which.

        Once a series has sales, only the models that are `helped` change, and only their quantiles.
        """
        new = (self.days < FEWEST_DAYS) & listed.any(axis=1)
        for row in np.flatnonzero(new).tolist():
            own, sales = forecasts[row], self.recent[row]
            if not self.days[row]:
                borrowed = self._borrowed(row, dates[0])[
                    self._frequency.numbers(dates) % self._frequency.week
                ]
                own[..., : QUANTILE_FIELDS.start] = borrowed[:, :1]
                own[..., QUANTILE_FIELDS], own[..., ON_SALE] = borrowed[:, 1:], 1
            else:
                centre = np.maximum(own[helped, :, FORECAST], 0)
                own[helped, :, QUANTILE_FIELDS] = bracket(centre, first_week_quantiles(sales))
        return new

    def _borrowed(self, row: int, morning: np.datetime64) -> Floats:
        """What `like_siblings` says of the same product, or else of all. Other pools' figures come first."""
        pool = self._pool == self._pool[row]
        circles = pool & (self._products == self._products[row]), pool
        for peers, doubt, elsewhere in zip(
            circles, (SAME_PRODUCT, ANY_PRODUCT), self._elsewhere.sales[row], strict=True
        ):
            is_lent = morning >= self._elsewhere.since and not np.isnan(elsewhere).any()
            found = elsewhere if is_lent else like_siblings(self.recent[peers], doubt, self._frequency.week)
            if not np.isnan(found).any():
                return found
        return np.zeros_like(found)


def too_few(frequency: Frequency) -> str:
    """What a series with fallback forecasts has, in words."""
    return f"under {'a week' if frequency.is_daily else frequency.count(FEWEST_DAYS)} of sales"


def first_week_quantiles(sales: Floats) -> Floats:
    """Those of Student's predictive distribution on the root scale, from a few days and a prior."""
    roots = np.sqrt(np.maximum(sales[~np.isnan(sales) & ~apart(np.abs(sales))], 0))
    days, mean = len(roots), roots.mean()
    freedom = PRIOR_DAYS + days - 1
    variance = (PRIOR_DAYS * (PRIOR_SPREAD * mean) ** 2 + days * roots.var()) / freedom
    return np.maximum(mean + stdtrit(freedom, LEVELS) * np.sqrt(variance * (1 + 1 / days)), 0) ** 2
