"""The clock of a replay, and what it reveals in each phase of a day."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

import simpy

from babe_sim.arrays import Floats
from babe_sim.data.history import History
from babe_sim.environment.split import Split
from babe_sim.models.protocol import Part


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
    """Runs a split of a history on a SimPy clock whose unit is one day."""

    def __init__(self, history: History, split: Split, business: Business, frozen: frozenset[Part]) -> None:
        self._history, self._split, self._business, self._frozen = history, split, business, frozen
        self._clock = simpy.Environment()
        # One process holds all the phases, as SimPy would order several by when each was scheduled.
        self._clock.process(self._days())

    @property
    def elapsed(self) -> int:
        """How many of the split's days have been replayed."""
        return int(self._clock.now)

    def advance(self) -> None:
        """Replay one day."""
        self._clock.run(until=self.elapsed + 1)

    def _days(self) -> Generator[simpy.Event, None, None]:
        split = self._split
        origins, scored = set(split.origins.tolist()), set(split.scored.tolist())
        for day in split.days.tolist():
            if day in origins:
                self._business.forecast(Morning(day, min(day + split.horizon, len(self._history.dates))))
            sales = self._history.sales[:, day].copy()
            evening = Evening(day, sales, day in scored, self._frozen if day in scored else frozenset())
            self._business.adapt(evening)
            self._business.analyse(evening)
            yield self._clock.timeout(1)
