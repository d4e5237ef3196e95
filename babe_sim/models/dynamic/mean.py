"""The mean of sales, which the square of an expected root falls short of, and which returns lower."""

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.models.dynamic.online import ewma_update, warming
from babe_sim.models.state import Stateful, declare

TOTALS_RATE, RARITY_RATE, SIZE_RATE = 0.012, 0.05, 0.1

REACH, FURTHER, REACH_RATE = 6.0, 1.3, 0.005
"""A day counts up to so many spreads above its forecast. Each one beyond moves that out, and it creeps back.

So bulk orders that keep coming are counted, and a typo is not.
"""

RARE_DAYS, STEADY_DAYS = 3, 23
"""The days after which the totals get half their say, for a rare seller and for a steady one."""


class Mean(Stateful):
    """The mean square of the root, scaled so that recent means add up to what was sold, net of returns."""

    STATE = declare(
        totals="series kind", **dict.fromkeys(("days", "sales", "rarity", "size", "reach"), "series")
    )

    def __init__(self, series: int) -> None:
        self.totals = np.zeros((series, 2))
        """Running means of the sales, and of what `_mean_square` expected."""
        self.days, self.sales = np.zeros((2, series))
        """How many days have been counted, and how many of them sold something."""
        self.rarity, self.size = np.ones((2, series))
        """The share of those on which next to nothing was forecast, and what they usually sold."""
        self.reach = np.full(series, REACH)

    def of(self, centre: Floats, spread: Floats) -> Floats:
        """In units, by series and coming day."""
        raw, (sold, expected) = _mean_square(centre, spread), self.totals.T[..., None]
        days, rarity = self.days[:, None], self.rarity[:, None]
        # Roots say little of a rare seller's mean, so part of it is spread evenly over the days.
        scaled = sold * (raw + rarity * np.abs(sold)) / (expected + rarity * np.abs(sold) + 1e-12)
        say = days / (days + rarity * RARE_DAYS + (1 - rarity) * STEADY_DAYS)
        # A day far from the recent ones is not scaled with them.
        least = np.maximum(centre**2 - 2 * np.abs(expected - sold), 0)
        most = 2 * np.minimum(sold, raw + rarity * sold)
        return np.maximum(raw + say * np.minimum(scaled - raw, most), least)

    def learn(self, sales: Floats, centre: Floats, spread: Floats) -> None:
        """Take in a day's sales in units, and what had been forecast for it the evening before."""
        limit = np.maximum((centre + self.reach * spread) ** 2, self.reach * self.size * self.rarity)
        sold = np.clip(sales, -limit, limit)
        self.days += (known := ~np.isnan(sold))
        self.sales += (selling := sold > 0)
        self.reach *= np.where(np.abs(sales) > limit, FURTHER, 1)
        self.reach += known * REACH_RATE * (REACH - self.reach)
        ewma_update(self.size, sold, selling * SIZE_RATE)
        ewma_update(self.rarity, centre < 2 * spread, selling * warming(self.sales, RARITY_RATE))
        totals = np.column_stack([sold, _mean_square(centre, spread)])
        # A rare seller's forecasts swing with each sale, so only the latest tell what an ordinary day's is.
        rate = warming(self.days, TOTALS_RATE)
        rates = np.column_stack([rate, np.maximum(rate, self.rarity**4 * SIZE_RATE)])
        ewma_update(self.totals, totals, known[:, None] * rates)


def _mean_square(centre: Floats, spread: Floats) -> Floats:
    """Of a normal variable with this mean absolute deviation."""
    return centre**2 + np.pi / 2 * spread**2
