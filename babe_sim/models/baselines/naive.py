"""The two rules of thumb that any model has to beat: "same as yesterday" and "same as last week"."""

import numpy as np

from babe_sim.arrays import Ints
from babe_sim.data.calendar import weekday
from babe_sim.models.baselines.spread import error_quantiles
from babe_sim.models.protocol import Days, Forecast, Observation, Setup
from babe_sim.models.state import Stateful, declare

WINDOW = 182
"""The days that the quantiles come from. More are steadier, but slower to follow a change of level."""

FEWEST_IN_WINDOW = 24
"""A year of months gives too few errors for the tails."""


class Naive(Stateful):
    """Forecasts the latest known sales, with the quantiles of its past errors at each horizon."""

    STATE = declare("days", "sales")

    def __init__(self, setup: Setup) -> None:
        self._levels = setup.levels
        self.days = np.empty(0, dtype=np.int64)
        self.sales = np.empty(0)

    def forecast(self, days: Days) -> Forecast:
        latest = self.sales[-1] if len(self.sales) else 0.0
        # For each horizon, each day's sales minus the latest that were known that many days before it.
        known = self.days.searchsorted(self.days - np.arange(1, len(days) + 1)[:, None], side="right")
        misses, unforeseen = self.sales - self.sales[known - 1], (known == 0).sum(axis=1).tolist()
        errors = [
            error_quantiles(row[first:], latest, self._levels)
            for row, first in zip(misses, unforeseen, strict=True)
        ]
        return Forecast.around(np.full(len(days), latest), errors, self._levels)

    def learn(self, observation: Observation) -> None:
        day = observation.day.numbers
        # When a study goes back in time, the days after this one are no longer its past.
        stop = int(self.days.searchsorted(day[0]))
        kept = slice(max(stop + 1 - WINDOW, 0), stop)
        self.days = np.concatenate([self.days[kept], day])
        self.sales = np.concatenate([self.sales[kept], [observation.sales]])


class SeasonalNaive(Stateful):
    """Forecasts the latest known sales on the same weekday, or in the same week or month of the year.

    Until there are any, the latest sales stand in.
    """

    STATE = declare("by_weekday", "latest", "errors")

    def __init__(self, setup: Setup) -> None:
        self._levels, self._frequency = setup.levels, setup.frequency
        self._window = WINDOW if setup.frequency.is_daily else max(setup.frequency.year, FEWEST_IN_WINDOW)
        self.by_weekday = np.full(setup.frequency.season, np.nan)
        self.latest = 0.0
        self.errors = np.empty(0)

    def forecast(self, days: Days) -> Forecast:
        same_weekday = self.by_weekday[self._slots(days)]
        forecast = np.where(np.isnan(same_weekday), self.latest, same_weekday)
        return Forecast.around(
            forecast, error_quantiles(self.errors, self.latest, self._levels), self._levels
        )

    def learn(self, observation: Observation) -> None:
        today = self._slots(observation.day)[0]
        expected = self.by_weekday[today]
        # A year is too long to go without errors, so the stand-in's count too.
        if np.isnan(expected) and not (self._frequency.is_daily or np.isnan(self.by_weekday).all()):
            expected = self.latest
        if not np.isnan(expected):
            self.errors = np.concatenate([self.errors[1 - self._window :], [observation.sales - expected]])
        self.by_weekday[today] = self.latest = float(observation.sales)

    def _slots(self, days: Days) -> Ints:
        return weekday(days.dates) if self._frequency.is_daily else days.numbers % len(self.by_weekday)
