"""How effects scale: with a series' recent level, and with the weekday that they fall on."""

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.compiled import compiled
from babe_sim.data.calendar import weekday
from babe_sim.models.dynamic.design import DesignMatrix
from babe_sim.models.dynamic.online import ewma_update, warming
from babe_sim.models.state import Stateful, declare

LEVEL_RATE = 0.07

WEEK_POWER = 0.7
"""At 1 an effect would multiply its weekday's sales, and at 0 add the same to every weekday's root."""

UNSCALED, WEEKDAY, EFFECT = range(3)
"""The kinds of component. The season is not scaled: it moves the recent level, and so would look faint from
its trough."""


class Scaling(Stateful):
    STATE = declare(recent="series", typical="series", marked="series", factors="day kind series")

    def __init__(self, design: DesignMatrix, series: int) -> None:
        families = np.array([prior.family for prior in design.priors])
        self._first_weekday = weekday(np.array([design.first_date])).item()
        unscaled = np.isin(families, ("level", "disturbance", "trend", "season"))
        self.kinds = np.select([unscaled, families == "week"], [UNSCALED, WEEKDAY], EFFECT)
        self.is_scaled = ~unscaled
        self.recent, self.typical = np.ones((2, series))
        """Means of the root of sales: over the last few weeks, and over all days."""
        self.marked = np.ones(series)
        """`recent` before the latest run of surprises or zeros."""
        self.factors = np.ones((7, 3, series))
        """By weekday, kind of component and series."""

    @property
    def growth(self) -> Floats:
        """Half way between effects that add to sales and effects that multiply them."""
        return self.factors[0, WEEKDAY]

    def on(self, days: Ints | int) -> Floats:
        """By day, kind of component and series. For a single day there is no first axis."""
        return self.factors[(self._first_weekday + days) % 7]

    def start(self, rows: Flags, roots: Floats) -> None:
        self.recent[rows] = self.typical[rows] = self.marked[rows] = roots[rows]

    def learn(self, roots: Floats, days: Floats) -> None:
        ewma_update(self.recent, roots, warming(days, LEVEL_RATE))
        ewma_update(self.typical, roots, 1 / np.maximum(days, 1))

    def follow(self, weekdays: Floats, noise: Floats) -> None:
        """Take up the latest level and weekdays' effects. Ratios within the `noise` mean little."""
        _follow(self.recent, self.typical, weekdays, noise, self.factors)


@compiled(error_model="numpy")
def _follow(recent: Floats, typical: Floats, weekdays: Floats, noise: Floats, factors: Floats) -> None:
    """A weekday's effect grows by g = √(recent / typical), and any other by g × (its day's share)^power."""
    days = weekdays.shape[1]  # Weeks and months have none.
    for s in range(len(recent)):
        floor, mean = max(0.1 * typical[s], noise[s]), 0.0
        growth = np.sqrt((recent[s] + floor) / (typical[s] + floor))
        for day in range(days):
            mean += weekdays[s, day] / days
        for day in range(7):
            share = 1 + (weekdays[s, day] - mean) / (typical[s] + noise[s]) if days else 1.0
            factors[day, WEEKDAY, s] = growth
            factors[day, EFFECT, s] = growth * min(max(share, 0.3), 3.0) ** WEEK_POWER
