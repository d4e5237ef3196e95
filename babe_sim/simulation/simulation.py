"""A replay, as Python users hold it."""

from collections.abc import Callable, Mapping
from datetime import date

import pandas as pd
from threadpoolctl import ThreadpoolController

from babe_sim.agents.adaptive import AdaptiveAgent
from babe_sim.environment.replay import Replay
from babe_sim.errors import InputError, suggest
from babe_sim.models.classic.forecaster import Classic
from babe_sim.models.protocol import (
    Forecaster,
)
from babe_sim.simulation.business import Business
from babe_sim.simulation.results import Results
from babe_sim.simulation.scenario import Scenario


class Simulation:
    """A replay that can be stepped one day at a time.

    `forecasters` adds models of your own: each name maps to a class, or to any function that takes no
    arguments and returns a new `Forecaster`. It is called once for each series.
    """

    def __init__(
        self, scenario: Scenario, forecasters: Mapping[str, Callable[[], Forecaster]] | None = None
    ) -> None:
        self.scenario = scenario
        self._business = Business(scenario, forecasters or {})
        self.models, self.analyst = self._business.names, self._business.analyst
        self._threads = ThreadpoolController()
        settings = scenario.settings
        self._replay = Replay(
            scenario.history,
            self._business,
            scenario.first_scored,
            settings.horizon,
            frozenset(settings.freeze),
        )

    def __repr__(self) -> str:
        return f"<Simulation of {self.scenario.name}, {f'at {self.date}' if self.date else 'not started'}>"

    @property
    def date(self) -> date | None:
        """The last day replayed."""
        return self.scenario.history.dates[self._replay.day - 1].item() if self._replay.day else None

    @property
    def finished(self) -> bool:
        return self._replay.day == len(self.scenario.history.dates)

    @property
    def forecasts(self) -> pd.DataFrame:
        """The ledger so far."""
        return self._business.ledger.table()

    def step(self) -> None:
        """Replay one scored day. The first step begins by learning from all the days before it."""
        if self.finished:
            raise InputError(f"The replay ended on {self.date}. Check `finished` before a step.")
        self._advance_to(max(self._replay.day, self.scenario.first_scored) + 1, lambda: None)

    def run(self, after_each_day: Callable[[], object] = lambda: None) -> Results:
        """Replay all the days that are left."""
        self._advance_to(len(self.scenario.history.dates), after_each_day)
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
            self.models,
            self.forecasts,
            self.analyst.metrics,
            self.analyst.rankings,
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

    def _advance_to(self, day: int, after_each_day: Callable[[], object]) -> None:
        # The matrices are small: threads would only slow them, and make sums depend on the number of cores.
        with self._threads.limit(limits=1):
            while self._replay.day < day:
                self._replay.advance()
                after_each_day()
