"""The two rules of thumb that any model has to beat: "same as yesterday" and "same as last week"."""

import numpy as np

from babe_sim.data.calendar import WEEKDAYS, weekday
from babe_sim.models.baselines.spread import error_quantiles
from babe_sim.models.protocol import Days, Forecast, Observation, State

WINDOW = 182
"""The days that the quantiles come from. More are steadier, but slower to follow a change of level."""


class Naive:
    """Forecasts the latest known sales, with the quantiles of its past errors at each horizon."""

    def __init__(self) -> None:
        self._days = np.empty(0, dtype=np.int64)
        self._sales = np.empty(0)

    def forecast(self, days: Days) -> Forecast:
        latest = self._sales[-1] if len(self._sales) else 0.0
        # For each horizon, each day's sales minus the latest that were known that many days before it.
        known = self._days.searchsorted(self._days - np.arange(1, len(days) + 1)[:, None], side="right")
        misses, unforeseen = self._sales - self._sales[known - 1], (known == 0).sum(axis=1).tolist()
        errors = [error_quantiles(row[first:], latest) for row, first in zip(misses, unforeseen, strict=True)]
        return Forecast.around(np.full(len(days), latest), errors)

    def learn(self, observation: Observation) -> None:
        day = observation.day.dates.astype(np.int64)
        # When a study goes back in time, the days after this one are no longer its past.
        stop = int(self._days.searchsorted(day[0]))
        kept = slice(max(stop + 1 - WINDOW, 0), stop)
        self._days = np.concatenate([self._days[kept], day])
        self._sales = np.concatenate([self._sales[kept], [observation.sales]])

    def save(self) -> State:
        return {"days": self._days.copy(), "sales": self._sales.copy()}

    def load(self, state: State) -> None:
        self._days, self._sales = state["days"].copy(), state["sales"].copy()


class SeasonalNaive:
    """Forecasts the latest known sales on the same weekday, or else the latest on any day."""

    def __init__(self) -> None:
        self._by_weekday = np.full(len(WEEKDAYS), np.nan)
        self._latest = 0.0
        self._errors = np.empty(0)

    def forecast(self, days: Days) -> Forecast:
        same_weekday = self._by_weekday[weekday(days.dates)]
        forecast = np.where(np.isnan(same_weekday), self._latest, same_weekday)
        return Forecast.around(forecast, error_quantiles(self._errors, self._latest))

    def learn(self, observation: Observation) -> None:
        today = weekday(observation.day.dates)[0]
        last_week = self._by_weekday[today]
        if not np.isnan(last_week):
            self._errors = np.concatenate([self._errors[1 - WINDOW :], [observation.sales - last_week]])
        self._by_weekday[today] = self._latest = float(observation.sales)

    def save(self) -> State:
        return {"by_weekday": self._by_weekday.copy(), "latest": self._latest, "errors": self._errors.copy()}

    def load(self, state: State) -> None:
        self._by_weekday = state["by_weekday"].copy()
        self._latest = state["latest"]
        self._errors = state["errors"].copy()
