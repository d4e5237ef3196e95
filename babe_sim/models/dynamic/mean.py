"""The mean of sales, which the square of an expected root falls short of, and which returns lower."""

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.compiled import compiled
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
        means = np.empty(centre.shape)
        scaled_means(centre, spread, self.totals, self.days, self.rarity, means)
        return means

    def learn(self, sales: Floats, centre: Floats, spread: Floats) -> None:
        """Take in a day's sales in units, and what had been forecast for it the evening before."""
        add_to_totals(
            sales, centre, spread, self.totals, self.days, self.sales, self.rarity, self.size, self.reach
        )


@compiled()
def _mean_square(centre: float, spread: float) -> float:
    """Of a normal variable with this mean absolute deviation."""
    return centre * centre + np.pi / 2 * spread * spread


@compiled(error_model="numpy")
def scaled_means(
    centres: Floats, spreads: Floats, totals: Floats, days: Floats, rarities: Floats, means: Floats
) -> None:
    """`means` receives each mean square m, moved towards m × sold / expected as the totals gain their say."""
    for row in range(len(means)):
        sold, expected, rarity = totals[row, 0], totals[row, 1], rarities[row]
        say = days[row] / (days[row] + rarity * RARE_DAYS + (1 - rarity) * STEADY_DAYS)
        for day in range(means.shape[1]):
            centre = centres[row, day]
            raw = _mean_square(centre, spreads[row, day])
            # Roots say little of a rare seller's mean, so part of it is spread evenly over the days.
            scaled = sold * (raw + rarity * abs(sold)) / (expected + rarity * abs(sold) + 1e-12)
            # A day far from the recent ones is not scaled with them.
            least = max(centre * centre - 2 * abs(expected - sold), 0.0)
            most = 2 * min(sold, raw + rarity * sold)
            means[row, day] = max(raw + say * min(scaled - raw, most), least)


@compiled(error_model="numpy")
def add_to_totals(
    sales: Floats,
    centres: Floats,
    spreads: Floats,
    totals: Floats,
    days: Floats,
    selling_days: Floats,
    rarity: Floats,
    size: Floats,
    reach: Floats,
) -> None:
    """Move `Mean`'s running means on by a day, for the series that have both sales and a forecast."""
    for row in range(len(sales)):
        centre, spread = centres[row], spreads[row]
        if np.isnan(sales[row] + centre + spread):
            continue
        limit = max((centre + reach[row] * spread) ** 2.0, reach[row] * size[row] * rarity[row])
        sold = min(max(sales[row], -limit), limit)
        days[row] += 1
        if sold != sales[row]:
            reach[row] *= FURTHER
        reach[row] += REACH_RATE * (REACH - reach[row])
        if sold > 0:
            selling_days[row] += 1
            size[row] += SIZE_RATE * (sold - size[row])
            rarity[row] += max(1 / selling_days[row], RARITY_RATE) * ((centre < 2 * spread) - rarity[row])
        rate = max(1 / days[row], TOTALS_RATE)
        totals[row, 0] += rate * (sold - totals[row, 0])
        # A rare seller's forecasts swing with each sale, so only the latest tell what an ordinary day's is.
        rate = max(rate, rarity[row] ** 4.0 * SIZE_RATE)
        totals[row, 1] += rate * (_mean_square(centre, spread) - totals[row, 1])
