"""The receipt for one forecast, and what the agent would have expected otherwise."""

import datetime
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import pandas as pd

from babe_sim.data.extension import first_coming_day
from babe_sim.data.history import History, Series
from babe_sim.data.tables.period_names import typed_day
from babe_sim.environment.world import driver_setting
from babe_sim.errors import InputError
from babe_sim.forecasting.coming import (
    Planned,
    Plans,
    configure_for_horizon,
    open_loop,
    read_plans,
    resumed,
    with_coming_days,
)
from babe_sim.forecasting.constants import with_changed_constants
from babe_sim.forecasting.launches import Launches, stand_ins
from babe_sim.forecasting.restore import find_series, simulation_at
from babe_sim.forecasting.unused import UnheededDrivers
from babe_sim.models.own import Makers, models_named
from babe_sim.models.quantiles import named_levels
from babe_sim.models.registry import first_that
from babe_sim.models.shares import driver_shares, shares_by_asking
from babe_sim.scenario.scenario import Scenario
from babe_sim.simulation.simulation import Coming, Simulation
from babe_sim.storage.checkpoint import Checkpoint

Changes = Mapping[str, float | str]


@dataclass(frozen=True, eq=False)
class Explanation:
    scenario: Scenario
    series: Series
    date: datetime.date
    model: str
    receipt: pd.Series
    """Amounts that add up to the forecast: the usual level, each effect, and last the adjustment."""
    drivers: dict[str, float | str | None]
    """As the agent knew them that morning."""
    issued: pd.Series
    """The forecast's row of the ledger."""
    changes: Changes
    otherwise: pd.Series | None
    """The same row with the changes. It is the model's estimate, and no measured effect."""
    untried: tuple[str, ...] = ()
    """The drivers that, with the changes, have a value whose effect the model does not know."""
    notes: tuple[str, ...] = ()
    """What there is to say of the plans."""

    def __repr__(self) -> str:
        return f"<Explanation of {self.series} on {self.date}: {self.model} forecasts {self.forecast:,.6g}>"

    @property
    def forecast(self) -> float:
        return float(self.issued.forecast)


def explain(
    scenario: Scenario,
    series: str | None = None,
    date: datetime.date | str | None = None,
    model: str | None = None,
    changes: Changes | None = None,
    coming: Plans = None,
    checkpoint: Checkpoint | str | Path | None = None,
    *,
    forecasters: Makers | None = None,
) -> Explanation:
    """Explain one forecast: by default that of the first day without sales, or else of the last day.

    `changes` gives drivers other values for that series and day. `coming`, `checkpoint` and `forecasters`
    are as in `forecast`.
    """
    scenario, checkpoint = resumed(scenario.with_forecasters(forecasters), checkpoint)
    model = _network(scenario, model)
    checkpoint = checkpoint if model in scenario.settings.models else None
    start = first_coming_day(scenario.history)
    last = start if coming is not None else min(start, len(scenario.history.dates) - 1)
    day = last if date is None else _position(scenario.history, date)
    elapsed = min(day, start)
    horizon = day - elapsed + 1
    ready, checkpoint = open_loop(scenario, checkpoint) if day >= start else (scenario, checkpoint)
    ready, checkpoint = configure_for_horizon(ready, model, horizon, checkpoint)
    plans, changes = read_plans(scenario, coming, horizon), changes or {}
    ready, checkpoint = with_changed_constants(ready, checkpoint, horizon, plans, changes)
    history, planned = ready.history, None
    if plans or day >= len(scenario.history.dates):
        planned = with_coming_days(ready, horizon * (day >= start), plans)
        ready, history = planned.scenario, planned.history
    name = history.series[find_series(history, series)]
    _settings(history, changes)  # A mistake should be named before the replay.

    @cache
    def pool(number: int) -> Simulation:
        return simulation_at(ready, elapsed, number, checkpoint, scenario)

    def agents_of(series: Series) -> Simulation:
        return pool(ready.shard_of(ready.history.row_of[series]))

    if planned and day >= start and name in planned.young:
        found = _of_launch(scenario, planned, agents_of, name, day, model, changes)
    elif name in ready.history.row_of:
        simulation = agents_of(name)
        found = explanation(scenario, simulation, simulation.coming(horizon), name, day, model, changes)
        found.issued["actual"] = ready.with_interventions_applied().history.sales[
            ready.history.row_of[name], day
        ]
    else:
        raise _not_on_sale(name, history.dates[day].item())
    if not (plans and planned):
        return found
    unheeded = UnheededDrivers(planned.drivers if day >= start else (), model)
    unheeded.watch(agents_of(name if name in ready.history.row_of else planned.launches[name].like), horizon)
    return replace(found, notes=(*history.notes, *unheeded.notes()))


def _of_launch(
    scenario: Scenario,
    planned: Planned,
    agents_of: Callable[[Series], Simulation],
    name: Series,
    day: int,
    model: str,
    changes: Changes,
) -> Explanation:
    """The receipt of the series that it is like or, once it has sold, its own, with a line for the rest."""
    history, launch, days = planned.history, planned.launches[name], day - planned.history.past + 1
    launches = Launches(replace(planned, launches={name: launch}), model, days)
    for simulation in {agents_of(each) for each in (launch.like, name if launch.age else launch.like)}:
        launches.watch(simulation)
    table = launches.outlook().table(model, days, planned.scenario.settings.quantiles)
    issued, source = _row(table, name, history.dates[day].item()), name if launch.age else launch.like
    agents = agents_of(source)
    if not launch.age:
        agents, _ = next(stand_ins(agents, history, {name: launch}))
    found = explanation(scenario, agents, agents.coming(days), source, day, model, changes)
    rest = pd.Series({f"like {launch.like}": issued.forecast - found.forecast})
    otherwise = None if found.otherwise is None else issued.copy()
    if otherwise is not None and found.otherwise is not None:
        for each in ["estimate", "forecast", "mean", *named_levels(planned.scenario.settings.quantiles)]:
            base = each if found.issued[each] > 0 else "mean"
            otherwise[each] *= found.otherwise[base] / found.issued[base] if found.issued[base] > 0 else 1
    receipt = pd.concat([found.receipt.iloc[:-1], rest, found.receipt.iloc[-1:]])
    return replace(found, series=name, receipt=receipt, issued=issued, otherwise=otherwise)


def explanation(
    scenario: Scenario,
    simulation: Simulation,
    coming: Coming,
    name: Series,
    day: int,
    model: str,
    changes: Changes,
) -> Explanation:
    """Explain one of the forecasts that a simulation now has for its `coming` days."""
    history, (forecasts, receipts) = simulation.scenario.history, coming
    when, settings = history.dates[day].item(), _settings(history, changes)
    issued = _row(forecasts[forecasts.model == model], name, when)
    agent = simulation.agent(*name)
    known = simulation.known_on(day, agent)
    entry = simulation.model.forecasters.models[model]
    if entry.has_receipts:
        receipt = (
            _row(receipts, name, when)
            .drop(["date", "branch", "product", "horizon", "forecast"])
            .astype(float)
        )
    else:
        if entry.explains:
            shares = driver_shares(agent.forecasters[model], known) * issued.open
        else:
            window = simulation.model.environment.drivers(simulation.elapsed, day + 1)
            ask = partial(simulation.model.forecasters.estimate, model)
            shares = shares_by_asking(ask, window, agent.row)
        receipt = pd.Series(
            [issued.estimate - shares.sum(), *shares, issued.adjustment],
            ["no driver known", *(driver.name for driver in history.drivers), "adjustment"],
        )
    otherwise, untried = None, []
    if settings:
        told = _with_settings(simulation, agent.row, day, settings)
        other = told.coming(day - simulation.elapsed + 1).forecasts
        otherwise = _row(other[other.model == model], name, when)
        doubted = told.model.forecasters.untried(model, told.model.environment.drivers(day, day + 1))
        untried = [driver for driver, series in doubted if series == name]
    return Explanation(
        scenario, name, when, model, receipt, known.first(), issued, changes, otherwise, tuple(untried)
    )


def _network(scenario: Scenario, model: str | None) -> str:
    """A baseline is explained only if it is asked for."""
    if model is not None:
        return next(iter(models_named([model], scenario.own)))
    if scenario.models[scenario.leading].is_baseline:
        return first_that("explains", scenario.settings.models)
    return scenario.leading


def _position(history: History, date: datetime.date | str) -> int:
    day = typed_day(date, history.frequency.unit, history.dates[-1])
    if (position := history.frequency.positions(history.dates[0], day).item()) < 1:
        raise InputError(f"Nothing had been learnt by {day}. Choose a date after {history.dates[0]}.")
    return position


def _settings(history: History, changes: Changes) -> dict[int, float]:
    try:
        return dict(driver_setting(history, name, value) for name, value in changes.items())
    except InputError as error:
        raise InputError(f"That cannot be set: {error}") from None


def _row(table: pd.DataFrame, series: Series, date: datetime.date) -> pd.Series:
    own = (table.branch == series.branch) & (table["product"] == series.product)
    rows = table[own & (table.date == pd.Timestamp(date))]
    if rows.empty:
        raise _not_on_sale(series, date)
    return rows.iloc[0].copy()


def _not_on_sale(series: Series, date: datetime.date) -> InputError:
    return InputError(f"{series} is not on sale on {date}, so it has no forecast. Choose another --date.")


def _with_settings(simulation: Simulation, row: int, day: int, settings: dict[int, float]) -> Simulation:
    """The same agents, told other values. What they learn from stays as it was."""
    # The interventions go into the history first, or one that forces a driver would undo its new value.
    scenario = simulation.scenario.with_interventions_applied().changed(interventions=[])
    history = scenario.history
    ahead = history.foreseen.copy()
    ahead[row, day, list(settings)] = list(settings.values())
    other = Simulation(replace(scenario, history=replace(history, ahead=ahead)))
    other.model.load(simulation.model.save())
    return other
