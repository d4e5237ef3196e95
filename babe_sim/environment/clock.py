"""The SimPy clock of a replay: trading, reports of sales, shocks, deliveries and expiry are its processes."""

from collections.abc import Callable, Generator
from typing import Protocol

import numpy as np
import simpy

from babe_sim.environment.split import Split
from babe_sim.environment.stock import Stock
from babe_sim.environment.world import Shock, Shocked
from babe_sim.models.protocol import PanelObservation

MORNING, DELIVERY, EVENING, EXPIRY = 0.25, 0.375, 0.75, 0.875
"""Times of day. Agents forecast and order in the morning, sales are counted in the evening, and shocks come
at midnight."""

Process = Generator[simpy.Event, None, None]


class DayPhases(Protocol):
    """Whoever lives through the replay."""

    def morning(self, day: int) -> None: ...

    def evening(self, report: PanelObservation) -> None: ...


class Clock(simpy.Environment):
    """Its unit is one turn: one of the split's days, which a study may take in any order."""

    def __init__(
        self,
        world: Shocked,
        split: Split,
        phases: DayPhases,
        late_days: int,
        elapsed: int,
        stock: Stock | None = None,
    ) -> None:
        # SimPy's state cannot be saved, so a resumed replay starts a new clock where the old one stood.
        super().__init__(initial_time=elapsed)
        self._world, self._split, self._phases, self._late_days = world, split, phases, late_days
        for shock in world.planned:
            self.process(self._strike(shock))
        self.process(self._trade(elapsed, stock))
        if stock:
            self.process(self._daily(stock.deliver, DELIVERY, stock.days, elapsed))
            self.process(self._daily(stock.expire, EXPIRY, stock.days, elapsed))

    def _trade(self, elapsed: int, stock: Stock | None) -> Process:
        for turn, day in enumerate(self._split.days.tolist()):
            # Of the days before a resume, only those whose report is still on its way are realised again.
            if turn + self._late_days < elapsed:
                continue
            if turn >= elapsed:
                yield self._until(turn + MORNING)
                self._phases.morning(day)
            yield self._until(turn + EVENING)
            period = self._world.realise(day)
            if stock and turn >= elapsed and day in stock.days:
                stock.sell(period)
            self.process(self._report(period, turn))

    def _daily(self, event: Callable[[int], None], time: float, days: range, elapsed: int) -> Process:
        for turn, day in enumerate(self._split.days.tolist()):
            if turn >= elapsed and day in days:
                yield self._until(turn + time)
                event(day)

    def _report(self, report: PanelObservation, turn: int) -> Process:
        yield self._until(turn + self._late_days + EVENING)
        self._phases.evening(report)

    def _strike(self, shock: Shock) -> Process:
        reached = np.append(self._split.days >= shock.days.start, True)
        yield self._until(int(reached.argmax()))
        self._world.struck.append(shock)

    def _until(self, time: float) -> simpy.Timeout:
        return self.timeout(max(time - self.now, 0))
