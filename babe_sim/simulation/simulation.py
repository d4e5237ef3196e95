"""A replay, as Python users hold it."""

from collections.abc import Callable
from datetime import date

import pandas as pd
from threadpoolctl import ThreadpoolController

from babe_sim.agents.adaptive import AdaptiveAgent
from babe_sim.environment.replay import Replay
from babe_sim.environment.split import Split
from babe_sim.errors import InputError, suggest
from babe_sim.models.classic.forecaster import Classic
from babe_sim.models.protocol import Makers
from babe_sim.simulation.business import Business
from babe_sim.simulation.results import Results
from babe_sim.simulation.scenario import Scenario


class Simulation:
    """A replay that can be stepped one day at a time.

    `forecasters` adds models of your own: each name maps to a class, or to any function that takes no
    arguments and returns a new `Forecaster`. It is called once for each series.

    Studies pass a `split` in place of the scenario's own, and get only forecasts and metrics.
    """

    def __init__(self, scenario: Scenario, forecasters: Makers | None = None, split: Split | None = None):
        self.scenario, self._split = scenario, split or scenario.split()
        self._business = Business(scenario, forecasters or {}, self._split, explain=split is None)
        self.models, self.analyst = self._business.names, self._business.analyst
        self._threads = ThreadpoolController()
        frozen = frozenset(scenario.settings.freeze)
        self._replay = Replay(scenario.history, self._split, self._business, frozen)

    def __repr__(self) -> str:
        return f"<Simulation of {self.scenario.name}, {f'at {self.date}' if self.date else 'not started'}>"

    @property
    def date(self) -> date | None:
        """The last day replayed."""
        elapsed = self._replay.elapsed
        return self.scenario.history.dates[self._split.days[elapsed - 1]].item() if elapsed else None

    @property
    def finished(self) -> bool:
        return self._replay.elapsed == len(self._split.days)

    @property
    def forecasts(self) -> pd.DataFrame:
        """The ledger so far."""
        return self._business.ledger.table()

    def step(self) -> None:
        """Replay one scored day. The first step begins by learning from all the days before it."""
        if self.finished:
            raise InputError(f"The replay ended on {self.date}. Check `finished` before a step.")
        self._advance_to(max(self._replay.elapsed, len(self._split.training)) + 1, lambda share: None)

    def run(self, progress: Callable[[float], object] = lambda share: None) -> Results:
        """Replay all the days that are left. `progress` is told the share that is done."""
        self._advance_to(len(self._split.days), progress)
        return self.results()

    def results(self) -> Results:
        """All that the replay has produced so far."""
        edges = [
            (*agent.conditions.series, *edge)
            for agent in self._business.adaptive
            if isinstance(classic := agent.forecasters.get("classic"), Classic)
            for edge in classic.edges()
        ]
        return Results(
            self.scenario,
            self._replay.elapsed,
            self.models,
            self.forecasts,
            self.analyst.metrics,
            self.analyst.rankings,
            self.analyst.growth.table(),
            self.analyst.growth.grid(),
            self._business.ledger.receipts(),
            self._business.effects.table(),
            pd.DataFrame(edges, columns=["branch", "product", "parent", "child", "strength"]),
        )

    def agent(self, branch: str, product: str) -> AdaptiveAgent:
        """The adaptive agent of one series."""
        agents = {"/".join(agent.conditions.series): agent for agent in self._business.adaptive}
        if (name := f"{branch}/{product}") not in agents:
            raise InputError(f"There is no series {name!r}. {suggest(name, agents)}")
        return agents[name]

    def _advance_to(self, elapsed: int, progress: Callable[[float], object]) -> None:
        # The matrices are small: threads would only slow them, and make sums depend on the number of cores.
        with self._threads.limit(limits=1):
            while self._replay.elapsed < elapsed:
                self._replay.advance()
                progress(self._replay.elapsed / elapsed)
