"""All the models of a replay, as panel forecasters that are asked and taught together."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.data.drivers.public_holidays import feast_days
from babe_sim.data.history import History, Series
from babe_sim.environment.split import Split
from babe_sim.errors import InputError
from babe_sim.models.making import make
from babe_sim.models.protocol import (
    ESTIMATE,
    FIELDS,
    FORECAST,
    LEVELS,
    DoubtsUntried,
    DriverWindow,
    HasReceipts,
    PanelForecaster,
    PanelObservation,
    Rehearses,
    Rounds,
    SeriesDrivers,
    Setup,
    view_of,
)
from babe_sim.models.quantiles import further_levels
from babe_sim.models.registry import Model
from babe_sim.models.state import Stateful, declare
from babe_sim.scenario.scenario import Scenario
from babe_sim.scenario.settings import Settings
from babe_sim.simulation.fallback import Fallback
from babe_sim.simulation.ledger import Issued, Receipts


@dataclass(eq=False)
class Panel(Stateful):
    """One model of some series: of a pool, or of all."""

    STATE = declare("forecaster")

    name: str
    rows: Ints
    series: tuple[Series, ...]
    forecaster: PanelForecaster

    def labels(self) -> dict[str, tuple[Series, ...]]:
        return {"series": self.series}


class Forecasters(Stateful):
    STATE = declare(fallbacks="fallback", panels="panel")

    def __init__(self, scenario: Scenario, history: History, split: Split) -> None:
        self._history, self.models = history, scenario.models
        self._further = _further_levels(scenario.settings)
        self.names = tuple(self.models)
        self.panels = [
            Panel(name, rows, setup.series, make(name, model, setup))
            for name, model in self.models.items()
            for rows, setup in _setups(model, scenario, history, split)
        ]
        differ = scenario.settings.ordering or any(model.sees for model in self.models.values())
        lent, count = scenario.elsewhere(split.origins[0]), len(self.names) if differ else 1
        self.fallbacks = [
            Fallback(history.series, scenario.pools, lent, history.frequency) for _ in range(count)
        ]
        """Models that see different sales cannot share one."""
        self.rehearsing = {
            each: each.forecaster for each in self.panels if isinstance(each.forecaster, Rehearses)
        }
        with_receipts = (
            Receipts(panel.name, panel.forecaster.receipt_parts())
            for panel in self.panels
            if self.models[panel.name].has_receipts and isinstance(panel.forecaster, HasReceipts)
        )
        self.receipts = next(with_receipts, None)
        self._rounding = [
            (each, each.forecaster) for each in self.panels if isinstance(each.forecaster, Rounds)
        ]

    def labels(self) -> dict[str, list[object]]:
        numbers: defaultdict[str, Iterator[int]] = defaultdict(count)
        return {"panel": [(each.name, next(numbers[each.name])) for each in self.panels]}

    def rehearse(self, window: DriverWindow) -> None:
        for panel, forecaster in self.rehearsing.items():
            if self._fallback(panel.name).days[panel.rows].any():
                forecaster.rehearse(window.part(panel.rows))

    def estimate(self, model: str, window: DriverWindow) -> Floats:
        """One model's, by series and day."""
        return self.issue(window, [model]).forecasts[:, 0, :, ESTIMATE]

    def issue(self, window: DriverWindow, models: Sequence[str] = ()) -> Issued:
        """All models' forecasts, or these'. One that skipped its hard days would be flattered."""
        issued = self.ask(window, models)
        numbers = issued.forecasts[..., FORECAST]
        if not np.isfinite(numbers).all():
            row, model, ahead = np.argwhere(~np.isfinite(numbers))[0]
            raise InputError(
                f"The model {(models or self.names)[model]!r} forecast {numbers[row, model, ahead]} for "
                f"{self._history.series[row]} on {window.dates[ahead]}. "
                "It must return a finite number for every day, also where a driver is unknown."
            )
        return issued

    def ask(self, window: DriverWindow, models: Sequence[str] = ()) -> Issued:
        """Forecasts with fallbacks for new series, and zeros on closed days."""
        names, (series, days) = models or self.names, window.open.shape
        forecasts = np.empty((series, len(names), days, len(FIELDS)))
        further = np.full((series, len(names), days, len(self._further)), np.nan)
        receipts = np.empty((series, days, len(self.receipts.parts) if self.receipts else 0))
        for panel in (each for each in self.panels if each.name in names):
            answer = panel.forecaster.forecast(window.part(panel.rows))
            cells, quantiles = (panel.rows, names.index(panel.name)), np.asarray(answer.quantiles)
            fields = [np.asarray(each)[..., None] for each in (*answer[:3], answer.chance_on_sale())]
            forecasts[cells] = np.concatenate([*fields[:3], quantiles[..., : len(LEVELS)], fields[3]], axis=2)
            if quantiles.shape[-1] > len(LEVELS):
                further[cells] = quantiles[..., len(LEVELS) :]
            if self.receipts and panel.name == self.receipts.model:
                receipts[panel.rows] = answer.receipt
        listed = self._history.listed[:, window.start : window.start + days]
        helped = np.array([not self.models[name].has_priors for name in names])
        is_new = np.zeros(series, dtype=bool)
        for at, name in enumerate(names[: len(self.fallbacks)]):
            fallback, own = self._fallback(name), slice(at, at + 1 if len(self.fallbacks) > 1 else None)
            is_new |= (covered := fallback.cover(forecasts[:, own], window.dates, listed, helped[own]))
            if self._further:
                further[:, own][covered[:, None] & (helped[own] | (fallback.days == 0)[:, None])] = np.nan
        if self.receipts:
            receipts[self._fallback(self.receipts.model).days == 0] = 0
        rows, closed = np.nonzero(~window.open)
        forecasts[rows, :, closed] = further[rows, :, closed] = 0
        return Issued(np.maximum(forecasts, 0), is_new, receipts, further, self._further)

    def learn(self, seen: Sequence[PanelObservation]) -> None:
        """Teach each model a day, as it sees that."""
        seen = [period.informative() for period in seen]
        for panel in self.panels:
            period = seen[self.names.index(panel.name)].part(panel.rows)
            if panel in self.rehearsing or not np.isnan(period.sales).all():
                panel.forecaster.learn(period)
        for fallback, period in zip(self.fallbacks, seen, strict=False):
            fallback.watch(period.day.numbers.item(), period.sales)

    def untried(self, model: str, window: DriverWindow) -> list[tuple[str, Series]]:
        """The drivers and series for which a model widens its intervals, as it has never seen such values."""
        return [
            (driver, panel.series[row])
            for panel in self.panels
            if panel.name == model and isinstance(panel.forecaster, DoubtsUntried)
            for driver, flags in panel.forecaster.untried(window.part(panel.rows)).items()
            for row in np.flatnonzero(flags)
        ]

    def with_rounded_estimates(self, forecasts: Floats) -> Floats:
        """One day's forecasts, so that rounding is not credited to an adjustment. Borrowed ones stay."""
        forecasts = forecasts.copy()
        for panel, forecaster in self._rounding:
            own = forecasts[:, self.names.index(panel.name)]
            estimates, adjusted = own[panel.rows, :, ESTIMATE], own[panel.rows, :, FORECAST]
            rounded = forecaster.rounded(estimates)
            own[panel.rows, :, ESTIMATE] = np.where(estimates == adjusted, estimates, rounded)
        return forecasts

    def by_series(self) -> list[dict[str, Any]]:
        """Each series' forecasters, by model."""
        views: list[dict[str, Any]] = [{} for _ in self._history.series]
        for panel in self.panels:
            for position, row in enumerate(panel.rows.tolist()):
                views[row][panel.name] = view_of(panel.forecaster, position)
        return views

    def _fallback(self, model: str) -> Fallback:
        return self.fallbacks[self.names.index(model) % len(self.fallbacks)]


def _further_levels(settings: Settings) -> dict[str, float]:
    return further_levels([*settings.quantiles, *(settings.ordering.levels if settings.ordering else ())])


def _setups(model: Model, scenario: Scenario, history: History, split: Split) -> Iterator[tuple[Ints, Setup]]:
    """The rows of each of a model's panels, and what that is made from."""
    settings, late_days = scenario.settings, scenario.settings.knowledge.late_days
    country = settings.data.country
    setup = Setup(
        history.series,
        history.drivers,
        horizon=max(
            split.horizon, settings.ordering.days if settings.ordering else 1, history.frequency.outlook
        )
        + late_days,
        settings=getattr(settings, model.table, None),
        feasts=feast_days(country, history.dates) if model.is_panel and country else (),
        late_days=late_days,
        seed=settings.seed,
        frequency=history.frequency,
        levels=np.array([*LEVELS, *_further_levels(settings).values()]),
    )
    if model.spans_all or not model.is_panel:
        yield np.arange(len(history.series)), setup
        return
    for rows in scenario.pools:
        pool, first_days = history.part(rows), scenario.history.first_days[rows]
        record = SeriesDrivers(pool.dates, pool.values, pool.foreseen, pool.open, first_days, split.training)
        yield rows, replace(setup, series=pool.series, record=record if model.precomputes else None)
