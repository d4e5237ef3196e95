"""The clock of a replay, and what it reveals in each phase of a day."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import simpy

from babe_sim.arrays import Floats
from babe_sim.environment.interventions import Intervention
from babe_sim.environment.split import Split
from babe_sim.environment.world import World
from babe_sim.models.protocol import Part


@dataclass(frozen=True)
class Morning:
    """The days to forecast: positions `day` to `stop` in the history. It holds no sales."""

    day: int
    stop: int


@dataclass(frozen=True, eq=False)
class Evening:
    """The day whose sales have just been reported: today, unless they come in late."""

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
    """Runs a split of a world on a SimPy clock whose unit is one day."""

    def __init__(
        self,
        world: World,
        split: Split,
        business: Business,
        frozen: frozenset[Part],
        late_days: int,
        elapsed: int,
    ) -> None:
        self._world, self._split, self._business = world, split, business
        self._frozen, self._late_days = frozen, late_days
        # SimPy's state cannot be saved, so a resumed replay starts a new clock where the old one stood.
        self._clock = simpy.Environment(initial_time=elapsed)
        for day, intervention in world.surprises:
            # A split may take its days in any order, so an intervention waits for the first of its own.
            turn = int(np.argmax(split.days >= day)) if (split.days >= day).any() else len(split.days)
            self._clock.process(self._intervene(intervention, turn))
        # One process holds all the phases, as SimPy would order several by when each was scheduled.
        self._clock.process(self._days())

    @property
    def elapsed(self) -> int:
        """How many of the split's days have been replayed."""
        return int(self._clock.now)

    def advance(self) -> None:
        """Replay one day."""
        self._clock.run(until=self.elapsed + 1)

    def _intervene(self, intervention: Intervention, turn: int) -> Generator[simpy.Event, None, None]:
        """Its timeout was set before that of the day, so it happens before the day's first phase."""
        if turn > self.elapsed:
            yield self._clock.timeout(turn - self.elapsed)
        self._world.apply(intervention)

    def _days(self) -> Generator[simpy.Event, None, None]:
        history, split, days = self._world.history, self._split, self._split.days.tolist()
        origins, scored = set(split.origins.tolist()), set(split.scored.tolist())
        for turn in range(self.elapsed, len(days)):
            if (today := days[turn]) in origins:
                self._business.forecast(Morning(today, min(today + split.horizon, len(history.dates))))
            if turn >= self._late_days:
                day = days[turn - self._late_days]
                frozen = self._frozen if day in scored else frozenset()
                evening = Evening(day, history.sales[:, day].copy(), day in scored, frozen)
                self._business.adapt(evening)
                self._business.analyse(evening)
            yield self._clock.timeout(1)
