"""The Mesa model: every morning its agents forecast, and every evening they learn and are scored."""

import datetime
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from functools import lru_cache
from typing import Literal

import mesa
import numpy as np
from threadpoolctl import ThreadpoolController

from babe_sim.agents.adaptive import AdaptiveAgent
from babe_sim.agents.analyst import Analyst
from babe_sim.agents.ordering import OrderingAgent
from babe_sim.agents.scorecard import Scorecard
from babe_sim.environment.clock import Clock
from babe_sim.environment.recorded import RecordedSales
from babe_sim.environment.split import Split
from babe_sim.environment.world import Shocked
from babe_sim.errors import InputError
from babe_sim.models.paths import ORIGINS, ErrorTemplates
from babe_sim.models.protocol import FIELDS, FORECAST, PanelObservation
from babe_sim.models.state import Stateful, declare
from babe_sim.scenario.scenario import Scenario
from babe_sim.simulation.edges import EdgeLog
from babe_sim.simulation.effects import EffectLog
from babe_sim.simulation.forecasters import Forecasters
from babe_sim.simulation.ledger import Issued, Ledger
from babe_sim.simulation.shop import Shop

MOST_SERIES = 20_000
"""In one simulation. Each takes about half a megabyte."""

REHEARSED_DAYS = 364
"""An adjustment on another model practises on this many training days. More would cost slow models dearly."""

FEW_ORIGINS = 8
"""The templates of a model that may be slow to ask."""

Detail = Literal["all", "scores"]
"""`scores` keeps only forecasts and accuracy."""

Progress = Callable[[float], object]


@lru_cache(maxsize=1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Finding the libraries' pools is slow, and only an import adds one."""
    return ThreadpoolController()


class ForecastModel(mesa.Model, Stateful):
    """A step is one scored day. The clock calls `morning` and `evening`, for the training days too."""

    STATE = declare(
        "elapsed",
        "steps",
        "forecasters",
        "ledger",
        "analyst",
        "effects",
        "edges",
        "hindsight",
        "shop",
        "templates",
        leading="series field",
        sales="series",
    )

    def __init__(self, scenario: Scenario, split: Split, detail: Detail) -> None:
        settings, self.world = scenario.settings, scenario.world()
        history = self.world.history
        if len(history.series) > MOST_SERIES:
            raise InputError(
                f"{len(history.series):,} series cannot be replayed in step; the limit is {MOST_SERIES:,}. "
                "Split the data by branch, or use `babe-sim run`, which holds one pool at a time."
            )
        super().__init__(rng=settings.seed)
        self._settings, self.split, self._explains = settings, split, detail != "scores"
        self.weather = settings.knowledge.unstated_weather(history, settings.data.known_ahead)
        self.environment = Shocked(RecordedSales(history, self.weather), self.world.shocks)
        self.forecasters = Forecasters(scenario, history, split)
        self.shop = self._open_shop(scenario) if settings.ordering else None
        self._reach = max(split.horizon, self.shop.days if self.shop else 1)
        self._origins, self._rehearsals = self._mornings(settings.origin_every)
        self._leader, late_days = scenario.leading, settings.knowledge.late_days
        leader = self.forecasters.models[self._leader]
        is_quick = leader.precomputes and not leader.is_own and settings.origin_every == 1
        origins = (ORIGINS if is_quick else FEW_ORIGINS) * self._explains
        self.templates = ErrorTemplates(history, late_days, origins)
        """The leading model's errors, for the totals and orders of the days after the last sales."""
        self._watched = range(0)
        self.issues = True
        """Whether it keeps its ledger, scores and logs. The agents learn the same without."""
        receipts = self.forecasters.receipts if self._explains else None
        self.ledger = Ledger(self.world.realised, self.forecasters.names, receipts, split, settings.quantiles)

        babe = next((name for name, model in self.forecasters.models.items() if model.is_adjusted), None)
        for row, forecasters in enumerate(self.forecasters.by_series()):
            AdaptiveAgent(self, history.series[row], row, forecasters, babe)
        for row in range(len(history.series) if self.shop else 0):
            OrderingAgent(self, history.series, row)
        self.adaptive = self.agents_by_type[AdaptiveAgent]
        reviews = split.scored[:: settings.analyst.every] if self._explains else split.scored[:0]
        scorecard = Scorecard(history, self.forecasters.models, split)
        self.analyst = Analyst(self, history, scorecard, reviews, settings.analyst.window, settings.seed)
        self.effects = EffectLog(history, self.forecasters, reviews)
        drawn = [name for name, model in self.forecasters.models.items() if model.has_graph][:1]
        graphs = {agent.series: agent.forecasters[name] for name in drawn for agent in self.adaptive}
        self.edges = EdgeLog(history, graphs, reviews)
        # Mesa 3.3 numbers agents through a class-wide table, which would keep every model alive for ever.
        getattr(mesa.Agent, "_ids", {}).pop(self, None)

        self.hindsight: ForecastModel | None = None
        """If not all is known each morning: a replay beside this one, in which it is."""
        if settings.knowledge.is_limited and self._explains:
            self.hindsight = ForecastModel(scenario.with_hindsight(), split, "scores")
        self.leading = np.full((len(history.series), len(FIELDS)), np.nan)
        """The leading model's forecasts of the latest day."""
        self.sales = np.full(len(history.series), np.nan)
        self.threads, self._is_limited = _thread_pools(len(sys.modules)), False
        self.elapsed = 0
        """How many days have been replayed, training days included."""
        self.restored()

    def watch_errors(self, spare_days: int = 0) -> None:
        """Fill the `templates` from now on. They will serve even if the sales end `spare_days` sooner."""
        earliest, latest = (
            self.templates.origins(self.world.history.past - each) for each in (spare_days, 0)
        )
        if not self.shop:  # Its agents do not see the recorded sales.
            self._watched = range(earliest.start, latest.stop, latest.step)

    def morning(self, day: int) -> None:
        if day in self._rehearsals:
            days = max(self._reach, self.world.history.frequency.outlook)
            self.forecasters.rehearse(self.environment.drivers(day, day + days))
        issued = self._issue(day) if (self.issues or self.shop) and day in self._origins else None
        if day in self._watched:
            self._forecast_template(day, issued)
        self.leading[:] = issued.forecasts[:, 0, 0] if issued else np.nan
        self.analyst.expect(day, self.leading[:, FORECAST])
        if issued and self.weather and self._explains and self.ledger.scores(day):
            self._forecast_without_weather(day)

    def evening(self, report: PanelObservation) -> None:
        day, sales = report.day.start, report.sales
        shelf = self.world.realised.stock_at(slice(None), day)
        if self.ledger.scores(day):
            report = report._replace(frozen=frozenset(self._settings.freeze))
        if self.ledger.scores(day) and self.issues:
            forecasts = self.ledger.record_actuals(day, sales)
            self.analyst.scorecard.add(sales, self.forecasters.with_rounded_estimates(forecasts), **shelf)
        models = self.forecasters.models.values()
        seen = self.shop.learn(report) if self.shop else [model.view(report, report) for model in models]
        self.forecasters.learn(seen)
        if self._watched:
            self.templates.learn(seen[self.forecasters.names.index(self._leader)].informative())
        self.sales[:] = self.shop.stock.seen(report)[0].sales if self.shop else sales
        if self._explains and self.issues:
            self.analyst.watch(day, sales, shelf.get("stock"))
            self.effects.note(day)
            self.edges.note(day)

    def step(self) -> None:
        """Replay one scored day. The first step begins by learning from all the days before it."""
        self.require_running()
        with self._one_thread():
            while self.elapsed < self._first_turn:
                self._replay_day()
            self._replay_day()

    def advance_to(self, elapsed: int, progress: Progress | None = None) -> None:
        """Replay until that many days have elapsed. `progress` is told the share that is done."""
        if elapsed < self.elapsed:
            raise InputError(f"The replay has already reached {self.date}. Choose that day or a later one.")
        with self._one_thread():
            while self.elapsed < elapsed:
                self.require_running()
                (self._replay_day if self.elapsed < self._first_turn else self.step)()
                if progress:
                    progress(self.elapsed / elapsed)

    def require_running(self) -> None:
        if self._clock.now != self.elapsed:
            raise InputError("The replay broke off in the middle of a day. Start a new Simulation.")
        if self.elapsed == len(self.split.days):
            raise InputError(f"The replay ended on {self.date}. Check `finished` before a step.")

    @property
    def date(self) -> datetime.date | None:
        """The last day replayed."""
        return self.world.history.dates[self.split.days[self.elapsed - 1]].item() if self.elapsed else None

    def labels(self) -> dict[str, tuple[object, ...]]:
        return {"series": self.world.history.series}

    def restored(self) -> None:
        self._first_turn, self.running = len(self.split.training), self.elapsed < len(self.split.days)
        late_days, stock = self._settings.knowledge.late_days, self.shop.stock if self.shop else None
        self._clock = Clock(self.environment, self.split, self, late_days, self.elapsed, stock)

    @contextmanager
    def _one_thread(self) -> Iterator[None]:
        """The matrices are small: threads would slow them, and make sums depend on the number of cores."""
        was_limited, self._is_limited = self._is_limited, True
        try:
            with nullcontext() if was_limited else self.threads.limit(limits=1):
                yield
        finally:
            self._is_limited = was_limited

    def _open_shop(self, scenario: Scenario) -> Shop:
        if scenario.settings.origin_every > 1:
            need = scenario.history.frequency.worded("a forecast every morning")
            raise InputError(f"[ordering] needs {need}. Leave out origin_every.")
        if (np.diff(self.split.days) != 1).any() or self.split.days[-1] != self.split.scored[-1]:
            raise InputError("[ordering] needs every day in order, and this split is not. Leave it out.")
        first = int(self.split.scored[0])
        return Shop(self.world.history, scenario.settings, self.forecasters.models, first, self._explains)

    def _mornings(self, every: int) -> tuple[set[int], set[int]]:
        """The days on which forecasts are issued, and those on which adjustments rehearse."""
        split, first = self.split, self.split.scored[0]
        days = np.union1d(split.days, split.origins)
        due = days[(days - first) % every == 0]
        rehearsals = due[due >= first - REHEARSED_DAYS] if self.forecasters.rehearsing else due[:0]
        return set(np.intersect1d(due, split.origins).tolist()), set(rehearsals.tolist())

    def _replay_day(self) -> None:
        if self.issues:
            self.ledger.require_room()
        self._clock.run(until=self.elapsed + 1)
        self.elapsed += 1
        self.running = self.elapsed < len(self.split.days)
        if self.hindsight and self.issues:
            self.hindsight._replay_day()

    def _issue(self, day: int) -> Issued:
        days = max(self._reach, self.shop.reach(day) if self.shop else 1)
        window = self.environment.drivers(day, day + days)
        issued = self.forecasters.issue(window)
        self.ledger.record(day, issued)
        if self.shop:
            self.shop.order(window, issued)
        return issued

    def _forecast_template(self, day: int, issued: Issued | None) -> None:
        """What was `issued` that morning serves, if it answers the same question."""
        if issued and self._reach == self.templates.span and len(self.forecasters.fallbacks) == 1:
            leader = self.forecasters.names.index(self._leader)
            self.templates.expect(day, issued.forecasts[:, leader], issued.fallback)
            return
        # A user's model may need more days than it has had by then.
        with suppress(Exception) if self.forecasters.models[self._leader].is_own else nullcontext():
            issued = self.forecasters.ask(
                self.environment.drivers(day, day + self.templates.span), [self._leader]
            )
            self.templates.expect(day, issued.forecasts[:, 0], issued.fallback)

    def _forecast_without_weather(self, day: int) -> None:
        # A user's model that cannot do without the weather loses this figure, and not its replay.
        with (
            suppress(Exception)
            if self.forecasters.models[self.forecasters.names[0]].is_own
            else nullcontext()
        ):
            window = self.environment.drivers(day, day + 1, weather=False)
            forecasts = self.forecasters.ask(window, self.forecasters.names[:1]).forecasts
            self.ledger.record_without_weather(day, forecasts[:, 0, 0, FORECAST])
