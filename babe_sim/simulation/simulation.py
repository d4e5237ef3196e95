"""A replay, as Python users hold it."""

import datetime
from collections.abc import Iterable, Mapping
from copy import deepcopy
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from babe_sim.agents.adaptive import AdaptiveAgent
from babe_sim.data.frequency import DAY
from babe_sim.environment.split import Split
from babe_sim.errors import InputError, suggest
from babe_sim.models.own import Makers
from babe_sim.models.protocol import Days
from babe_sim.scenario.scenario import Scenario
from babe_sim.simulation.ledger import Issued, Ledger
from babe_sim.simulation.model import Detail, ForecastModel, Progress
from babe_sim.simulation.results import Results


class Coming(NamedTuple):
    """Forecasts of days that have not been replayed, in the form of the ledger and its receipts."""

    forecasts: pd.DataFrame
    receipts: pd.DataFrame


class Simulation:
    """A replay that can be stepped one day at a time.

    `forecasters` adds models of your own. Each name maps to a class or function that makes a new
    `Forecaster` for one series or, if it takes `setup`, a `PanelForecaster` for all; or to a `BaBe`.

    Studies pass a `split` in place of the scenario's own, and ask for less `detail`.
    """

    def __init__(
        self,
        scenario: Scenario,
        forecasters: Makers | None = None,
        split: Split | None = None,
        detail: Detail = "all",
    ) -> None:
        self.scenario, self._detail = scenario.with_forecasters(forecasters), detail
        self.model = ForecastModel(self.scenario, split or scenario.split(), detail)
        self.models, self.analyst = self.model.forecasters.names, self.model.analyst

    def __repr__(self) -> str:
        return f"<Simulation of {self.scenario.name}, {f'at {self.date}' if self.date else 'not started'}>"

    @property
    def scored_models(self) -> tuple[str, ...]:
        return self.analyst.scorecard.names

    @property
    def elapsed(self) -> int:
        """How many days have been replayed, training days included."""
        return self.model.elapsed

    @property
    def date(self) -> datetime.date | None:
        """The last day replayed."""
        return self.model.date

    @property
    def finished(self) -> bool:
        return not self.model.running

    @property
    def forecasts(self) -> pd.DataFrame:
        """The ledger so far."""
        return self.model.ledger.table()

    def step(self) -> None:
        """Replay one scored day. The first step begins by learning from all the days before it."""
        self.model.require_running()  # Mesa would count the step before it is refused.
        self.model.step()

    def run(self, until: datetime.date | str | None = None, progress: Progress | None = None) -> Results:
        """Replay all the days that are left, or stop after one. `progress` is told the share that is done."""
        elapsed = self.scenario.days_until(until) if until else len(self.model.split.days)
        self.model.advance_to(elapsed, progress)
        return self.results()

    def coming(self, days: int = 1) -> Coming:
        """What the agents now expect of the next days of the history. Nothing changes."""
        issued = None if self.elapsed == len(self.scenario.history.dates) else self.issue(days, self.models)
        ledger = self.entered(issued, days, self.models)
        return Coming(ledger.table(), ledger.receipts())

    def issue(self, days: int, models: tuple[str, ...]) -> Issued:
        """Some models' forecasts of the next days, as arrays."""
        window = self.model.environment.drivers(self.elapsed, self.elapsed + days)
        with self.model.threads.limit(limits=1):
            return self.model.forecasters.issue(window, models)

    def entered(self, issued: Issued | None, days: int, models: tuple[str, ...]) -> Ledger:
        """A ledger of the first days of what `issue` gave."""
        history, receipts = self.model.world.history, self.model.forecasters.receipts
        ahead = np.arange(len(history.dates))[self.elapsed : self.elapsed + days]
        return Ledger.of_morning(history, models, receipts, ahead, self.scenario.settings.quantiles, issued)

    def known_on(self, day: int, agent: AdaptiveAgent) -> Days:
        """An agent's drivers as they are known on the morning of a day."""
        return self.model.environment.drivers(day, day + 1).of(agent.row)

    def fork(self, interventions: Iterable[Mapping[str, Any]] = ()) -> "Simulation":
        """An independent copy at the current day, in whose world any further interventions happen."""
        earlier, history = self.scenario.settings.interventions, self.scenario.history
        scenario = self.scenario.changed(interventions=[*earlier, *interventions])
        for added in scenario.settings.interventions[len(earlier) :]:
            is_past = added.first_day(history) <= self.model.split.days[self.elapsed - 1]
            if self.date and (is_past or added.kind == "launch"):
                last = history.frequency.spans(np.array([self.date], dtype="datetime64[D]"))[1][0] - DAY
                raise InputError(
                    f"“{added}” would change the past. It must start after {last}, and be no launch."
                )
        copy = Simulation(scenario, None, self.model.split, self._detail)
        copy.model.load(self.model.save())
        return copy

    def results(self) -> Results:
        """All that the replay has produced so far."""
        model = self.model
        return Results(
            scenario=replace(self.scenario.with_interventions_applied(), own={}),
            days_reported=max(self.elapsed - self.scenario.settings.knowledge.late_days, 0),
            models=self.models,
            forecasts=self.forecasts,
            scorecard=deepcopy(self.analyst.scorecard),
            rankings=self.analyst.rankings,
            receipts=model.ledger.receipts(),
            effects=model.effects.table(),
            edges=model.edges.latest(),
            edge_history=model.edges.table(),
            hindsight=model.hindsight.ledger.table() if model.hindsight else None,
            weather=model.weather,
            without_weather=model.ledger.without_weather(),
            orders=model.shop.stock.table() if model.shop else None,
            curve_sums=model.shop.curves() if model.shop else None,
        )

    def agent(self, branch: str, product: str) -> AdaptiveAgent:
        """The adaptive agent of one series."""
        agents = {"/".join(agent.series): agent for agent in self.model.adaptive}
        if (name := f"{branch}/{product}") not in agents:
            raise InputError(f"There is no series {name!r}. {suggest(name, agents)}")
        return agents[name]
