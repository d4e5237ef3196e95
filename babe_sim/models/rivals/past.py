"""The days that a rival has been told of, which are all of its state, and when it is fitted to them."""

from typing import NamedTuple

import numpy as np

from babe_sim.arrays import Flags, Floats
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.frequency import DAILY, Frequency
from babe_sim.models.protocol import PanelObservation, Setup
from babe_sim.models.rivals.settings import LONGEST_CONTEXT, LONGEST_REFIT
from babe_sim.models.state import Stateful, declare

CAPACITY = LONGEST_CONTEXT + 2 * LONGEST_REFIT
"""Room for the days of a fit, and for all that come in while it is in use."""


def refit_day(first: int, stop: int, every: int) -> int:
    """The day before which the current fit's data ends, given sales from day `first` to before `stop`.

    Fits fall on fixed days of the calendar, and in a short history so often that each has most of it.

    >>> [refit_day(0, stop, every=28) for stop in (5, 21, 100, 139, 140)]
    [5, 20, 96, 112, 140]
    """
    step = min(every, 1 << max((stop - first).bit_length() - 3, 0))
    return stop // step * step


class SeriesPast(Stateful):
    """One series' days of known sales, oldest first: the day's number, its sales, and any drivers."""

    STATE = declare("rows")

    def __init__(self, drivers: int = 0) -> None:
        self._rows, self._size = np.empty((0, 2 + drivers)), 0

    @property
    def rows(self) -> Floats:
        return self._rows[max(self._size - CAPACITY, 0) : self._size]

    @rows.setter
    def rows(self, rows: Floats) -> None:
        self._rows, self._size = rows, len(rows)

    def add(self, day: int, sales: float, *values: float) -> None:
        if self._size == len(self._rows):
            kept = self.rows
            self._rows = np.vstack([kept, np.empty((len(kept) // 4 + 16, kept.shape[1]))])
            self._size = len(kept)
        self._rows[self._size] = day, sales, *values
        self._size += 1

    def between(self, start: int, stop: int) -> Floats:
        """The sales and then the drivers, for every calendar day. NaN is unknown."""
        rows = self.rows[slice(*self.rows[:, 0].searchsorted([start, stop]))]
        grid = np.full((stop - start, rows.shape[1] - 1), np.nan)
        grid[rows[:, 0].astype(np.int64) - start] = rows[:, 1:]
        return grid


class Grid(NamedTuple):
    """Consecutive days at many series, from day number `start`. NaN is unknown."""

    start: int
    sales: Floats
    """By series and day."""
    values: Floats
    """By series, day and driver."""
    frequency: Frequency = DAILY


class PanelPast(Stateful):
    """Many series' days, without the calendar's drivers, which follow from the dates."""

    STATE = declare(series="series")

    def __init__(self, setup: Setup) -> None:
        self._frequency = setup.frequency
        calendar = {driver.name for driver in CALENDAR}
        self.columns = [i for i, driver in enumerate(setup.drivers) if driver.name not in calendar]
        self.is_category: Flags = np.array([setup.drivers[i].is_category for i in self.columns], dtype=bool)
        self.series = [SeriesPast(len(self.columns)) for _ in setup.series]

    def add(self, period: PanelObservation) -> None:
        day, values = period.day.numbers.item(), period.day.values[:, 0, self.columns]
        for row in np.flatnonzero(~np.isnan(period.sales)):
            self.series[row].add(day, period.sales[row], *values[row])

    def span(self) -> range:
        """From the first day with any sales to the last."""
        days = [int(day) for each in self.series if len(each.rows) for day in each.rows[[0, -1], 0]]
        return range(min(days), max(days) + 1) if days else range(0)

    def before(self, stop: int, days: int) -> Grid:
        """At most so many days, of which the last is the one before `stop`."""
        start = min(max(self.span().start, stop - days), stop - 1)
        grid = np.stack([each.between(start, stop) for each in self.series])
        return Grid(start, grid[..., 0], grid[..., 1:], self._frequency)
