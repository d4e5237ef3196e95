"""The Mesa model that joins the agents to the replay's clock and to the ledger."""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from itertools import product
from typing import Literal

import mesa
import numpy as np

from babe_sim.agents.adaptive import AdaptiveAgent
from babe_sim.agents.analyst import Analyst
from babe_sim.agents.growth import GrowthWatch
from babe_sim.agents.scorecard import Scorecard
from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.history import History
from babe_sim.environment.knowledge import WEATHER_DAYS
from babe_sim.environment.replay import Evening, Morning
from babe_sim.environment.split import Split
from babe_sim.errors import InputError
from babe_sim.models import registry as catalogue
from babe_sim.models.dynamic.design import receipt_parts
from babe_sim.models.dynamic.forecaster import Dynamic
from babe_sim.models.protocol import (
    ESTIMATE,
    FIELDS,
    FORECAST,
    MEAN,
    NOTHING_HIDDEN,
    QUANTILE_FIELDS,
    Forecast,
    Hidden,
    Makers,
    SeriesDrivers,
    State,
)
from babe_sim.scenario.pools import shards
from babe_sim.scenario.settings import Settings
from babe_sim.scoring.metrics import ratio
from babe_sim.simulation.effects import EffectLog
from babe_sim.simulation.fallback import Fallback
from babe_sim.simulation.ledger import Ledger

MOST_SERIES = 20_000
"""In one simulation. Each takes about half a megabyte."""

Detail = Literal["all", "series", "scores"]
"""`series` leaves out the comparison of growth between series. `scores` keeps only forecasts and accuracy."""


class Business(mesa.Model):
    """The agents, and what they do in each phase of a day."""

    def __init__(
        self, history: History, settings: Settings, own: Makers, split: Split, detail: Detail
    ) -> None:
        super().__init__(rng=settings.seed)
        if len(history.series) > MOST_SERIES:
            raise InputError(
                f"{len(history.series):,} series cannot be replayed in step; the limit is {MOST_SERIES:,}. "
                "Split the data by branch, or use `babe-sim run`, which holds one shard at a time."
            )
        self.names = model_names(settings.models, own)
        self._history, self._explain = history, detail != "scores"
        self.weather = settings.knowledge.unstated_weather(history, settings.data.known_ahead)
        self._weather_columns = tuple(
            i for i, each in enumerate(history.drivers) if each.name in self.weather
        )
        self._fallback = Fallback(history.series)
        # They wait for their day's sales, at that day's position modulo their number.
        self._lead_forecasts = np.full((settings.knowledge.late_days + 1, len(history.series)), np.nan)

        conditions = [SeriesDrivers.of(history, row) for row in range(len(history.series))]
        self.parts = receipt_parts(conditions[0]) if self._explain and "dynamic" in self.names else ()
        self.ledger = Ledger(history, self.names, self.parts, split)
        built = {name: [make() for _ in conditions] for name, make in own.items()}
        reach = split.horizon + settings.knowledge.late_days
        for name, rows in product(settings.models, shards(len(conditions))):
            made = catalogue.build(name, conditions[rows], split.training, reach, settings.classic)
            built.setdefault(name, []).extend(made)
        dynamic = [each for each in built.get("dynamic", []) if isinstance(each, Dynamic)]
        dynamic_shards = [each.shard for each in dynamic if each.row == 0]
        self.effects = EffectLog(history, dynamic_shards)
        for row, each in enumerate(conditions):
            AdaptiveAgent(self, row, each, {name: built[name][row] for name in self.names})
        self.adaptive = self.agents_by_type[AdaptiveAgent]
        scale = _mase_scale(history, split.training)
        units = [shard.units for shard in dynamic_shards]
        scorecard = Scorecard(history.series, self.names, split.horizon, scale, units)
        growth = GrowthWatch(
            history.series if detail == "all" else (), history.dates, settings.attributes, settings.seed
        )
        self.analyst = Analyst(self, conditions, scorecard, growth, settings.analyst, settings.seed)
        # Mesa 3.3 numbers agents through a class-wide table, which would keep every model alive for ever.
        getattr(mesa.Agent, "_ids", {}).pop(self, None)

    def forecast(self, morning: Morning) -> None:
        forecasts, fallback, receipts = self.issue(morning)
        self._lead_forecasts[morning.day % len(self._lead_forecasts)] = forecasts[:, 0, 0, FORECAST]
        self.ledger.record(morning, forecasts, fallback, receipts)
        if self.weather and self._explain and self.ledger.scores(morning.day):
            self._forecast_without_weather(morning.day)

    def issue(self, morning: Morning) -> tuple[Floats, Flags, Floats | None]:
        """The forecasts by series, model, horizon and field; which series are new; and any receipts."""
        forecasts, fallback, receipts = self._ask(self.names, morning, WEATHER_DAYS)
        self._check_finite(forecasts, morning)
        return forecasts, fallback, receipts

    def adapt(self, evening: Evening) -> None:
        self.adaptive.do("adapt", evening)
        self._fallback.watch(evening.sales)

    def analyse(self, evening: Evening) -> None:
        if evening.scored:
            self.analyst.score(evening, self.ledger.settle(evening))
        if self._explain:
            self.analyst.watch(evening, self._lead_forecasts[evening.day % len(self._lead_forecasts)])
            if evening.scored and self.analyst.ranks_today:
                self.analyst.rank(evening.day)
                self.effects.note(evening.day)

    def save(self) -> State:
        return {
            "agents": [
                {name: each.save() for name, each in agent.forecasters.items()} for agent in self.adaptive
            ],
            "lead_forecasts": self._lead_forecasts.copy(),
            **{name: keeper.save() for name, keeper in self._keepers().items()},
        }

    def load(self, state: State) -> None:
        for agent, saved in zip(self.adaptive, state["agents"], strict=True):
            for name, forecaster in agent.forecasters.items():
                forecaster.load(saved[name])
        self._lead_forecasts = state["lead_forecasts"].copy()
        for name, keeper in self._keepers().items():
            keeper.load(state[name])

    def _ask(
        self, models: tuple[str, ...], morning: Morning, weather_days: int
    ) -> tuple[Floats, Flags, Floats | None]:
        """As `issue`, for models that know the weather of so many days.

        Only days that are over have observed weather. That of later ones is a user's own forecast.
        """
        hidden = Hidden(self._weather_columns, morning.day + weather_days, self._history.past)
        hidden = hidden if hidden.columns and hidden.start < hidden.stop else NOTHING_HIDDEN
        days = slice(morning.day, morning.stop)
        forecasts = np.empty((len(self.adaptive), len(models), morning.stop - morning.day, len(FIELDS)))
        receipts = None
        issued = self.adaptive.map("forecast", morning, hidden, models)
        for model, answers in enumerate(zip(*issued, strict=True)):
            own = forecasts[:, model]
            if not isinstance(answers[0], Forecast):
                raise InputError(
                    f"The model {models[model]!r} must return a Forecast. Use Forecast.around(numbers)."
                )
            own[..., ESTIMATE], own[..., FORECAST], own[..., MEAN], own[..., QUANTILE_FIELDS], parts = zip(
                *answers, strict=True
            )
            if models[model] == "dynamic":
                receipts = np.array(parts)
        fallback = self._fallback.cover(forecasts, self._history.listed[:, days])
        forecasts = np.where(self._history.open[:, None, days, None], np.maximum(forecasts, 0), 0)
        return forecasts, fallback, receipts

    def _forecast_without_weather(self, day: int) -> None:
        # A user's model that cannot do without the weather loses this figure, and not its replay.
        with nullcontext() if self.names[0] in catalogue.MODELS else suppress(Exception):
            forecasts, *_ = self._ask(self.names[:1], Morning(day, day + 1), weather_days=0)
            self.ledger.record_without_weather(day, forecasts[:, 0, 0, FORECAST])

    def _keepers(self) -> dict[str, Analyst | Ledger | Fallback | EffectLog]:
        return {
            "analyst": self.analyst,
            "ledger": self.ledger,
            "fallback": self._fallback,
            "effects": self.effects,
        }

    def _check_finite(self, forecasts: Floats, morning: Morning) -> None:
        """A model that skipped its hard days would be flattered, so every forecast must be a number."""
        for row, model, ahead in np.argwhere(~np.isfinite(forecasts[..., FORECAST])):
            raise InputError(
                f"The model {self.names[model]!r} forecast {forecasts[row, model, ahead, FORECAST]} for "
                f"{self._history.series[row]} on {self._history.dates[morning.day + ahead]}. "
                "It must return a finite number for every day, also where a driver is unknown."
            )


def model_names(built_in: tuple[str, ...], own: Mapping[str, object]) -> tuple[str, ...]:
    for name, make in own.items():
        if not callable(make):
            raise InputError(f"Each series needs a {name!r} of its own. Give the class, not an instance.")
        if name in (*catalogue.MODELS, *map(catalogue.unadjusted, catalogue.NETWORKS)):
            raise InputError(f"{name!r} is the name of a built-in model. Give your forecaster another.")
    if not built_in and not own:
        raise InputError(f"No model is chosen. Name at least one of {', '.join(catalogue.MODELS)}.")
    # The first model is judged against "same weekday last week", so that rule leads only when it is alone.
    names = [*built_in, *own]
    if names[0] == "seasonal-naive":
        names.append(names.pop(0))
    return tuple(names)


def _mase_scale(history: History, training: Ints) -> Floats:
    """Each series' mean error of "same weekday last week", on the days before scoring starts."""
    errors = np.abs(history.sales - history.same_weekday_last_week())[:, training]
    return ratio(np.nansum(errors, axis=1), (~np.isnan(errors)).sum(axis=1))
