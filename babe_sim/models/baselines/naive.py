"""The two rules of thumb that any model has to beat: "same as yesterday" and "same as last week"."""

import numpy as np

from babe_sim.data.calendar import WEEKDAYS, weekday
from babe_sim.models.baselines.spread import error_quantiles
from babe_sim.models.protocol import Days, Forecast, Observation, Setup
from babe_sim.models.state import Stateful, declare

WINDOW = 182
"""The days that the quantiles come from. More are steadier, but slower to follow a change of level."""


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
        day = observation.day.dates.astype(np.int64)
        # When a study goes back in time, the days after this one are no longer its past.
        stop = int(self.days.searchsorted(day[0]))
        kept = slice(max(stop + 1 - WINDOW, 0), stop)
        self.days = np.concatenate([self.days[kept], day])
        self.sales = np.concatenate([self.sales[kept], [observation.sales]])


class SeasonalNaive(Stateful):
    """Forecasts the latest known sales on the same weekday, or else the latest on any day."""

    STATE = declare("by_weekday", "latest", "errors")

    def __init__(self, setup: Setup) -> None:
        self._levels = setup.levels
        self.by_weekday = np.full(len(WEEKDAYS), np.nan)
        self.latest = 0.0
        self.errors = np.empty(0)

    def forecast(self, days: Days) -> Forecast:
        same_weekday = self.by_weekday[weekday(days.dates)]
        forecast = np.where(np.isnan(same_weekday), self.latest, same_weekday)
        return Forecast.around(
            forecast, error_quantiles(self.errors, self.latest, self._levels), self._levels
        )

    def learn(self, observation: Observation) -> None:
        today = weekday(observation.day.dates)[0]
        last_week = self.by_weekday[today]
        if not np.isnan(last_week):
            self.errors = np.concatenate([self.errors[1 - WINDOW :], [observation.sales - last_week]])
        self.by_weekday[today] = self.latest = float(observation.sales)
