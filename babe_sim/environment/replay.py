"""The clock of a replay, and what it reveals in each phase of a day."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

import simpy

from babe_sim.arrays import Floats
from babe_sim.data.history import History
from babe_sim.models.protocol import Part

REHEARSAL_DAYS = 28
"""Agents start to forecast this long before the first scored day, so that its ranking has errors to use."""


@dataclass(frozen=True)
class Morning:
    """The days to forecast: positions `day` to `stop` in the history. It holds no sales."""

    day: int
    stop: int


@dataclass(frozen=True, eq=False)
class Evening:
    day: int
    sales: Floats
    """The day's sales for each series. NaN if it was closed, or if they are unknown."""
    scored: bool
    frozen: frozenset[Part]


class Business(Protocol):
    """Whoever lives through the replay."""

    def forecast(self, morning: Morning) -> None: ...

    def adapt(self, evening: Evening) -> None: ...

    def analyse(self, evening: Evening) -> None: ...


class Replay:
    """Runs a history on a SimPy clock whose unit is one day."""

    def __init__(
        self, history: History, business: Business, first_scored: int, horizon: int, frozen: frozenset[Part]
    ) -> None:
        self._history, self._business = history, business
        self._first_scored, self._horizon, self._frozen = first_scored, horizon, frozen
        self._clock = simpy.Environment()
        # One process holds all the phases, as SimPy would order several by when each was scheduled.
        self._clock.process(self._days())

    @property
    def day(self) -> int:
        """The position of the next day to be replayed."""
        return int(self._clock.now)

    def advance(self) -> None:
        """Replay one day."""
        self._clock.run(until=self.day + 1)

    def _days(self) -> Generator[simpy.Event, None, None]:
        days = len(self._history.dates)
        first_forecast = self._first_scored - max(self._horizon - 1, REHEARSAL_DAYS)
        for day in range(days):
            if day >= first_forecast:
                self._business.forecast(Morning(day, min(day + self._horizon, days)))
            scored = day >= self._first_scored
            sales = self._history.sales[:, day].copy()
            evening = Evening(day, sales, scored, self._frozen if scored else frozenset())
            self._business.adapt(evening)
            self._business.analyse(evening)
            yield self._clock.timeout(1)
