"""The SimPy clock of a replay: trading days, the reports of their sales, and shocks are its processes."""

from collections.abc import Generator
from typing import Protocol

import numpy as np
import simpy

from babe_sim.environment.split import Split
from babe_sim.environment.world import Shock, Shocked
from babe_sim.models.protocol import PanelObservation

MORNING, EVENING = 0.25, 0.75
"""The times of day at which agents forecast, and at which the sales are counted. Shocks come at midnight."""

Process = Generator[simpy.Event, None, None]


class DayPhases(Protocol):
    """Whoever lives through the replay."""

    def morning(self, day: int) -> None: ...

    def evening(self, report: PanelObservation) -> None: ...


class Clock(simpy.Environment):
    """Its unit is one turn: one of the split's days, which a study may take in any order."""

    def __init__(self, world: Shocked, split: Split, phases: DayPhases, late_days: int, elapsed: int) -> None:
        # SimPy's state cannot be saved, so a resumed replay starts a new clock where the old one stood.
        super().__init__(initial_time=elapsed)
        self._world, self._split, self._phases, self._late_days = world, split, phases, late_days
        for shock in world.planned:
            self.process(self._strike(shock))
        self.process(self._trade(elapsed))

    def _trade(self, elapsed: int) -> Process:
        for turn, day in enumerate(self._split.days.tolist()):
            # Of the days before a resume, only those whose report is still on its way are realised again.
            if turn + self._late_days < elapsed:
                continue
            if turn >= elapsed:
                yield self._until(turn + MORNING)
                self._phases.morning(day)
            yield self._until(turn + EVENING)
            self.process(self._report(self._world.realise(day), turn))

    def _report(self, report: PanelObservation, turn: int) -> Process:
        yield self._until(turn + self._late_days + EVENING)
        self._phases.evening(report)

    def _strike(self, shock: Shock) -> Process:
        reached = np.append(self._split.days >= shock.days.start, True)
        yield self._until(int(reached.argmax()))
        self._world.struck.append(shock)

    def _until(self, time: float) -> simpy.Timeout:
        return self.timeout(max(time - self.now, 0))
