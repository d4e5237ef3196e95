"""How effects scale: with a series' recent level, and with the weekday that they fall on."""

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.calendar import weekday
from babe_sim.models.dynamic.design import DesignMatrix
from babe_sim.models.dynamic.online import ewma_update, warming
from babe_sim.models.state import Stateful, declare

LEVEL_RATE = 0.07

WEEK_POWER = 0.7
"""At 1 an effect would multiply its weekday's sales, and at 0 add the same to every weekday's root."""


class Scaling(Stateful):
    STATE = declare(recent="series", typical="series", marked="series", growth="series", week="series day")

    def __init__(self, design: DesignMatrix, series: int) -> None:
        families = np.array([prior.family for prior in design.priors])
        self._first_weekday = weekday(np.array([design.first_date]))
        self._kinds = np.select(
            [np.isin(families, ("level", "disturbance", "trend", "season")), families == "week"], [0, 1], 2
        )
        self.is_scaled = self._kinds > 0
        self.recent, self.typical = np.ones((2, series))
        """Means of the root of sales: over the last few weeks, and over all days."""
        self.marked = np.ones(series)
        """`recent` before the latest run of surprises or zeros."""
        self.growth = np.ones(series)
        """Half way between effects that add to sales and effects that multiply them."""
        self.week = np.ones((series, 7))

    def of_effects(self, days: Ints) -> Floats:
        """By series and day."""
        return self.growth[:, None] * self.week[:, (self._first_weekday + days) % 7]

    def of_inputs(self, days: Ints) -> Floats:
        """By series, day and component. The level has none, and the weekdays have only the growth.

        Nor has the season, which moves the recent level itself, and so would look faint from its trough.
        """
        factors = np.ones((len(self.week), len(days), 3))
        factors[..., 1], factors[..., 2] = self.growth[:, None], self.of_effects(days)
        return factors.take(self._kinds, axis=2)

    def start(self, rows: Flags, roots: Floats) -> None:
        self.recent[rows] = self.typical[rows] = self.marked[rows] = roots[rows]

    def learn(self, roots: Floats, days: Floats) -> None:
        ewma_update(self.recent, roots, warming(days, LEVEL_RATE))
        ewma_update(self.typical, roots, 1 / np.maximum(days, 1))

    def follow(self, weekdays: Floats, noise: Floats) -> None:
        """Take up the latest level and weekdays' effects. Ratios within the `noise` mean little."""
        floor = np.maximum(0.1 * self.typical, noise)
        self.growth[:] = np.sqrt((self.recent + floor) / (self.typical + floor))
        if not weekdays.size:
            return
        shares = (weekdays - weekdays.mean(axis=1, keepdims=True)) / (self.typical + noise)[:, None]
        self.week[:] = np.clip(1 + shares, 0.3, 3) ** WEEK_POWER
