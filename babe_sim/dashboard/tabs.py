"""A simulation for each browser tab, kept at the day that the tab asks for."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from threading import Lock

from babe_sim.forecasting.restore import simulation_at
from babe_sim.scenario.scenario import Scenario
from babe_sim.simulation.simulation import Simulation

MOST_TABS = 8
"""A tab that is dropped loses nothing but time, since its simulation follows from its series and day."""


class Tabs:
    """Only the chosen series' pool is replayed, as no other affects it."""

    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        self._open: OrderedDict[str, tuple[int, Simulation]] = OrderedDict()
        self._lock = Lock()
        self._trained = lru_cache(maxsize=4)(self._train)
        self._trained(0)

    @contextmanager
    def at(self, tab: str, row: int, day: int) -> Iterator[Simulation]:
        """The tab's own simulation on the morning of a day. Going back starts from the trained agents."""
        pool = self.scenario.shard_of(row)
        with self._lock:
            had, simulation = self._open.pop(tab, (pool, None))
            if simulation is None or had != pool or simulation.elapsed > day:
                simulation = self._trained(pool).fork()
            simulation.model.advance_to(day)
            self._open[tab] = pool, simulation
            if len(self._open) > MOST_TABS:
                self._open.popitem(last=False)
            yield simulation

    def _train(self, pool: int) -> Simulation:
        self.scenario.split()  # It refuses a history that is too short.
        return simulation_at(self.scenario, self.scenario.first_scored, pool, issues=True)
