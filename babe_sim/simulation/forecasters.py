"""All the models of a replay, as panel forecasters that are asked and taught together."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.data.drivers.public_holidays import feast_days
from babe_sim.data.history import History, Series
from babe_sim.environment.split import Split
from babe_sim.errors import InputError
from babe_sim.models import registry
from babe_sim.models.each_series import EachSeries
from babe_sim.models.protocol import (
    ESTIMATE,
    FIELDS,
    FORECAST,
    DoubtsUntried,
    DriverWindow,
    HasReceipts,
    HasSeriesViews,
    Makers,
    PanelForecaster,
    PanelObservation,
    Rounds,
    SeriesDrivers,
    Setup,
)
from babe_sim.models.registry import MODELS, YARDSTICK, with_unadjusted
from babe_sim.models.state import Stateful, declare
from babe_sim.scenario.scenario import Scenario
from babe_sim.simulation.fallback import Fallback
from babe_sim.simulation.ledger import Issued, Receipts


@dataclass(eq=False)
class Panel(Stateful):
    """One model of some series: of a pool, or of all if each has a forecaster of its own."""

    STATE = declare("forecaster")

    name: str
    rows: Ints
    series: tuple[Series, ...]
    forecaster: PanelForecaster

    def labels(self) -> dict[str, tuple[Series, ...]]:
        return {"series": self.series}


class Forecasters(Stateful):
    STATE = declare("fallback", panels="panel")

    def __init__(self, scenario: Scenario, history: History, own: Makers, split: Split) -> None:
        self._history, self.names = history, model_names(scenario.settings.models, own)
        self.panels = [panel for name in self.names for panel in _panels(name, scenario, history, own, split)]
        self.fallback = Fallback(history.series, scenario.pools, scenario.elsewhere(split.origins[0]))
        self._helped = np.array([not registry.model(name).has_priors for name in self.names])
        with_receipts = (
            Receipts(panel.name, panel.forecaster.receipt_parts())
            for panel in self.panels
            if isinstance(panel.forecaster, HasReceipts)
        )
        self.receipts = next(with_receipts, None)
        self._rounding = [
            (each, each.forecaster) for each in self.panels if isinstance(each.forecaster, Rounds)
        ]

    def issue(self, window: DriverWindow) -> Issued:
        """Every model's forecasts. One that skipped its hard days would be flattered, so all are numbers."""
        issued = self.ask(window)
        numbers = issued.forecasts[..., FORECAST]
        if not np.isfinite(numbers).all():
            row, model, ahead = np.argwhere(~np.isfinite(numbers))[0]
            raise InputError(
                f"The model {self.names[model]!r} forecast {numbers[row, model, ahead]} for "
                f"{self._history.series[row]} on {window.dates[ahead]}. "
                "It must return a finite number for every day, also where a driver is unknown."
            )
        return issued

    def ask(self, window: DriverWindow, leading_only: bool = False) -> Issued:
        """Forecasts with fallbacks for new series, and zeros on closed days."""
        names, (series, days) = self.names[:1] if leading_only else self.names, window.open.shape
        forecasts = np.empty((series, len(names), days, len(FIELDS)))
        receipts = np.empty((series, days, len(self.receipts.parts) if self.receipts else 0))
        for panel in (each for each in self.panels if each.name in names):
            answer = panel.forecaster.forecast(window.part(panel.rows))
            forecasts[panel.rows, names.index(panel.name)] = np.dstack([*answer[:4], answer.chance_on_sale()])
            if self.receipts and panel.name == self.receipts.model:
                receipts[panel.rows] = answer.receipt
        listed = self._history.listed[:, window.start : window.start + days]
        fallback = self.fallback.cover(forecasts, window.dates, listed, self._helped[: len(names)])
        receipts[self.fallback.days == 0] = 0
        return Issued(
            np.where(window.open[:, None, :, None], np.maximum(forecasts, 0), 0), fallback, receipts
        )

    def learn(self, period: PanelObservation) -> None:
        for panel in self.panels:
            if not np.isnan(sales := period.sales[panel.rows]).all():
                panel.forecaster.learn(PanelObservation(period.day.part(panel.rows), sales, period.frozen))
        self.fallback.watch(period.day.dates[0], period.sales)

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
            cells = panel.rows, self.names.index(panel.name), slice(None)
            estimates, adjusted = forecasts[*cells, ESTIMATE], forecasts[*cells, FORECAST]
            forecasts[*cells, ESTIMATE] = np.where(
                estimates == adjusted, estimates, forecaster.rounded(estimates)
            )
        return forecasts

    def by_series(self) -> list[dict[str, Any]]:
        """Each series' forecasters, by model."""
        views: list[dict[str, Any]] = [{} for _ in self._history.series]
        for panel in self.panels:
            whole = panel.forecaster
            view = whole.of if isinstance(whole, HasSeriesViews) else None
            for position, row in enumerate(panel.rows.tolist()):
                views[row][panel.name] = view(position) if view else whole
        return views


def model_names(built_in: tuple[str, ...], own: Mapping[str, object]) -> tuple[str, ...]:
    """In the order in which they are reported. The first leads."""
    for name, make in own.items():
        if not callable(make):
            raise InputError(f"Each series needs a {name!r} of its own. Give the class, not an instance.")
        if name in with_unadjusted(MODELS):
            raise InputError(f"{name!r} is the name of a built-in model. Give your forecaster another.")
    if not built_in and not own:
        raise InputError(f"No model is chosen. Name at least one of {', '.join(MODELS)}.")
    # The first model is judged against the yardstick, so that leads only when it is alone.
    names = [*built_in, *own]
    if names[0] == YARDSTICK:
        names.append(names.pop(0))
    return tuple(names)


def _panels(name: str, scenario: Scenario, history: History, own: Makers, split: Split) -> Iterator[Panel]:
    everyone, settings = np.arange(len(history.series)), scenario.settings
    if name in own:
        yield Panel(name, everyone, history.series, EachSeries(name, (own[name]() for _ in everyone)))
        return
    model, horizon = MODELS[name], split.horizon + settings.knowledge.late_days
    setup = Setup(history.series, history.drivers, horizon, getattr(settings, name, None))
    if not model.is_panel:
        each = (model.forecaster(replace(setup, series=(series,))) for series in history.series)
        yield Panel(name, everyone, history.series, EachSeries(name, each))
        return
    if country := settings.data.country:
        setup = replace(setup, feasts=feast_days(country, history.dates))
    for rows in scenario.pools:
        pool, first_days = history.part(rows), scenario.history.first_days[rows]
        record = SeriesDrivers(pool.dates, pool.values, pool.foreseen, pool.open, first_days, split.training)
        own_setup = replace(setup, series=pool.series, record=record if model.precomputes else None)
        yield Panel(name, rows, pool.series, model.forecaster(own_setup))
