"""A replay, as Python users hold it."""

import datetime
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from babe_sim.agents.adaptive import AdaptiveAgent
from babe_sim.environment.replay import Morning, Replay
from babe_sim.environment.split import Split
from babe_sim.errors import InputError, suggest
from babe_sim.models.classic.forecaster import Classic
from babe_sim.models.protocol import Makers, State
from babe_sim.scenario.scenario import Scenario
from babe_sim.simulation.ledger import Ledger
from babe_sim.simulation.model import Business, Detail
from babe_sim.simulation.results import Results

Progress = Callable[[float], object]


class Coming(NamedTuple):
    """Forecasts of days that have not been replayed, in the form of the ledger and its receipts."""

    forecasts: pd.DataFrame
    receipts: pd.DataFrame


class Simulation:
    """A replay that can be stepped one day at a time.

    `forecasters` adds models of your own: each name maps to a class, or to any function that takes no
    arguments and returns a new `Forecaster`. It is called once for each series.

    Studies pass a `split` in place of the scenario's own, and ask for less `detail`.
    """

    def __init__(
        self,
        scenario: Scenario,
        forecasters: Makers | None = None,
        split: Split | None = None,
        detail: Detail = "all",
    ) -> None:
        self.scenario, self._split = scenario, split or scenario.split()
        self._makers, self._detail = forecasters or {}, detail
        settings, self._world = scenario.settings, scenario.world()
        self._business = Business(self._world.history, settings, self._makers, self._split, detail)
        self.models, self.analyst = self._business.names, self._business.analyst
        self._threads = ThreadpoolController()
        self._replay = self._new_replay(elapsed=0)
        self._hindsight = None
        if settings.knowledge.is_limited and detail != "scores":
            self._hindsight = Simulation(scenario.with_hindsight(), forecasters, detail="scores")

    def __repr__(self) -> str:
        return f"<Simulation of {self.scenario.name}, {f'at {self.date}' if self.date else 'not started'}>"

    @property
    def elapsed(self) -> int:
        """How many days have been replayed, training days included."""
        return self._replay.elapsed

    @property
    def date(self) -> datetime.date | None:
        """The last day replayed."""
        return (
            self.scenario.history.dates[self._split.days[self.elapsed - 1]].item() if self.elapsed else None
        )

    @property
    def finished(self) -> bool:
        return self.elapsed == len(self._split.days)

    @property
    def forecasts(self) -> pd.DataFrame:
        """The ledger so far."""
        return self._business.ledger.table()

    def step(self) -> None:
        """Replay one scored day. The first step begins by learning from all the days before it."""
        if self.finished:
            raise InputError(f"The replay ended on {self.date}. Check `finished` before a step.")
        self.advance_to(max(self.elapsed, len(self._split.training)) + 1)

    def run(self, until: datetime.date | str | None = None, progress: Progress | None = None) -> Results:
        """Replay all the days that are left, or stop after one. `progress` is told the share that is done."""
        self.advance_to(self.scenario.days_until(until) if until else len(self._split.days), progress)
        return self.results()

    def advance_to(self, elapsed: int, progress: Progress | None = None) -> None:
        """Replay until that many days have elapsed."""
        if elapsed < self.elapsed:
            raise InputError(f"The replay has already reached {self.date}. Choose that day or a later one.")
        # The matrices are small: threads would only slow them, and make sums depend on the number of cores.
        with self._threads.limit(limits=1):
            while self.elapsed < elapsed:
                self._replay.advance()
                if self._hindsight:
                    self._hindsight._replay.advance()
                if progress:
                    progress(self.elapsed / elapsed)

    def coming(self, days: int = 1) -> Coming:
        """What the agents now expect of the next days of the history. Nothing changes."""
        morning = Morning(self.elapsed, min(self.elapsed + days, len(self._world.history.dates)))
        ahead = np.arange(morning.day, morning.stop)
        ledger = Ledger(
            self._world.history, self.models, self._business.parts, Split(ahead, ahead, ahead, days)
        )
        if len(ahead):
            with self._threads.limit(limits=1):
                ledger.record(morning, *self._business.issue(morning))
        return Coming(ledger.table(), ledger.receipts())

    def fork(self, interventions: Iterable[Mapping[str, Any]] = ()) -> "Simulation":
        """An independent copy at the current day, in whose world any further interventions happen."""
        earlier = self.scenario.settings.interventions
        scenario = self.scenario.changed(interventions=[*earlier, *interventions])
        for added in scenario.settings.interventions[len(earlier) :]:
            if self.date and (added.start <= self.date or added.kind == "launch"):
                raise InputError(
                    f"“{added}” would change the past. It must start after {self.date}, and be no launch."
                )
        copy = Simulation(scenario, self._makers, self._split, self._detail)
        copy.load(deepcopy(self.save()))
        return copy

    def save(self) -> State:
        """All that has happened so far, as plain data."""
        hindsight = self._hindsight.save() if self._hindsight else None
        return {"elapsed": self.elapsed, "business": self._business.save(), "hindsight": hindsight}

    def load(self, state: State) -> None:
        """Take up, before the first step, what a simulation of the same scenario saved."""
        self._replay = self._new_replay(state["elapsed"])
        self._business.load(state["business"])
        reported = self.scenario.with_interventions_applied().history.sales[:, : self._days_reported]
        self.analyst.growth.catch_up(
            reported, self.scenario.first_scored, self.scenario.settings.analyst.every
        )
        if self._hindsight:
            self._hindsight.load(state["hindsight"])

    def results(self) -> Results:
        """All that the replay has produced so far."""
        edges = [
            (*agent.conditions.series, *edge)
            for agent in self._business.adaptive
            if isinstance(classic := agent.forecasters.get("classic"), Classic)
            for edge in classic.edges()
        ]
        return Results(
            scenario=self.scenario.with_interventions_applied(),
            days_reported=self._days_reported,
            models=self.models,
            forecasts=self.forecasts,
            scorecard=deepcopy(self.analyst.scorecard),
            rankings=self.analyst.rankings,
            growth=self.analyst.growth.table(),
            growth_grid=self.analyst.growth.grid(),
            receipts=self._business.ledger.receipts(),
            effects=self._business.effects.table(),
            edges=pd.DataFrame(edges, columns=["branch", "product", "parent", "child", "strength"]),
            hindsight=self._hindsight.forecasts if self._hindsight else None,
            weather=self._business.weather,
            without_weather=self._business.ledger.without_weather(),
        )

    def agent(self, branch: str, product: str) -> AdaptiveAgent:
        """The adaptive agent of one series."""
        agents = {"/".join(agent.conditions.series): agent for agent in self._business.adaptive}
        if (name := f"{branch}/{product}") not in agents:
            raise InputError(f"There is no series {name!r}. {suggest(name, agents)}")
        return agents[name]

    @property
    def _days_reported(self) -> int:
        return max(self.elapsed - self.scenario.settings.knowledge.late_days, 0)

    def _new_replay(self, elapsed: int) -> Replay:
        settings = self.scenario.settings
        frozen, late_days = frozenset(settings.freeze), settings.knowledge.late_days
        return Replay(self._world, self._split, self._business, frozen, late_days, elapsed)
