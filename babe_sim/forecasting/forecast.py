"""Forecasts of the days after the last known sales."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from babe_sim.data.check.finding import some
from babe_sim.data.check.zeros import explain_zeros
from babe_sim.data.extension import first_coming_day, silent_branches
from babe_sim.data.frequency import Frequency
from babe_sim.data.history import History, Series
from babe_sim.environment.terms import Ordering
from babe_sim.forecasting.coming import (
    Plans,
    configure_for_horizon,
    leading,
    on_its_way,
    open_loop,
    periods_ahead,
    resumed,
    with_coming_days,
)
from babe_sim.forecasting.constants import with_changed_constants
from babe_sim.forecasting.orders import assumptions, order_plan
from babe_sim.forecasting.restore import simulation_at
from babe_sim.models.own import Makers
from babe_sim.models.paths import REMEMBERED
from babe_sim.models.quantiles import named_levels
from babe_sim.scenario.scenario import Scenario
from babe_sim.scenario.settings import LONGEST_HORIZON
from babe_sim.simulation.fallback import too_few
from babe_sim.simulation.model import Progress
from babe_sim.storage.checkpoint import Checkpoint

DECIMALS = 4
"""Amounts are rounded before they are added, so that the totals add up as they are written."""

MOST_DATES = 10


@dataclass(frozen=True, eq=False)
class ForecastResult:
    """What the leading model expects of the coming days."""

    scenario: Scenario
    model: str
    table: pd.DataFrame
    """A row for each series and day. `inferred` names the drivers that were not given."""
    ended: tuple[str, ...]
    """The series that are left out."""
    notes: tuple[str, ...]
    ordering: Ordering | None = None
    """The terms of the table's `order`, if it has one."""

    def __repr__(self) -> str:
        return f"<ForecastResult of {self.scenario.name}: {len(self.table):,} forecasts by {self.model}>"

    def totals(self, by: str) -> pd.DataFrame:
        """The means and any orders, by date and `branch` or `product`. Quantiles do not add up."""
        amounts = [name for name in ("mean", "order") if name in self.table]
        sums = self.table.groupby([by, "date"], as_index=False)[amounts].sum()
        return sums.round(dict.fromkeys(amounts, DECIMALS))


def forecast(
    scenario: Scenario,
    days: int | None = None,
    coming: Plans = None,
    checkpoint: Checkpoint | str | Path | None = None,
    progress: Progress = lambda share: None,
    *,
    periods: int | None = None,
    ordering: Mapping[str, Any] | None = None,
    forecasters: Makers | None = None,
) -> ForecastResult:
    """Forecast the `periods` after the last known sales. For daily data, `days` says the same.

    `coming` is a file or table of those days' drivers. `checkpoint` is a run folder, which saves the replay.
    With the keys of `ordering`, here or in the scenario, the table has the `order` to place on each day.
    """
    scenario, checkpoint = resumed(scenario.with_forecasters(forecasters), checkpoint)
    model, start = leading(scenario), first_coming_day(scenario.history)
    days = periods_ahead(scenario.history.frequency, days, periods)
    terms = scenario.settings.changed({"ordering": ordering or None}, scenario.name).ordering
    ready, saved, reach = _prepared(scenario, checkpoint, model, days, terms)
    relearnt = _relearnt(scenario, terms, reach) if checkpoint else []
    ready, saved = with_changed_constants(ready, saved, reach, coming, {})
    longer = with_coming_days(ready, reach, coming)
    arriving = on_its_way(longer, coming) if terms else None
    history, tables, untried = longer.history, [], []
    watched = REMEMBERED + terms.days + scenario.settings.knowledge.late_days if terms and reach > days else 0
    for pool, rows in enumerate(longer.shards):
        simulation = simulation_at(longer, max(start - watched, 0), pool, saved, scenario)
        due = np.zeros((len(rows), 1)) if arriving is None else arriving[rows]
        orders = order_plan(simulation, model, terms, start, days, due) if terms else None
        issued = simulation.coming(days).forecasts
        window = simulation.model.environment.drivers(start, start + days)
        untried += simulation.model.forecasters.untried(model, window)
        tables.append(_with_orders(issued[issued.model == model], orders))
        progress((pool + 1) / len(longer.shards))
    table = pd.concat(tables).sort_values(["branch", "product", "date"], ignore_index=True)
    amounts = ["forecast", "mean", *named_levels(scenario.settings.quantiles)]
    columns = ["date", "branch", "product", "horizon", *amounts, "open", "fallback", "inferred", "on_sale"]
    table = table.round(dict.fromkeys([*amounts, "on_sale"], DECIMALS))
    table = table.assign(inferred=_inferred(history, table, start))[columns + ["order"] * bool(terms)]
    ended = tuple(str(history.series[row]) for row in np.flatnonzero(~history.listed[:, start:].any(axis=1)))
    notes = (
        *history.notes,
        *relearnt,
        *(assumptions(history, terms, start, arriving is not None) if terms else ()),
        *(
            f"The plan changes {driver.name} for the first time, so it counts as a driver after all."
            for driver in ready.history.drivers
            if driver not in scenario.history.drivers
        ),
        *(
            _off_sale(history, table, start)
            if ready.models[model].infers_on_sale
            else _standstill(scenario.history, start)
        ),
        *_silence(scenario.history),
        *_untried(untried),
        *_notes(table, ended, scenario.settings.knowledge.late_days, history.frequency),
    )
    return ForecastResult(scenario, model, table, ended, notes, terms)


def _prepared(
    scenario: Scenario, checkpoint: Checkpoint | None, model: str, days: int, terms: Ordering | None
) -> tuple[Scenario, Checkpoint | None, int]:
    """The scenario to learn from, the checkpoint if it serves, and the days that the last order looks at."""
    ready, checkpoint = open_loop(scenario, checkpoint)
    ready, checkpoint = configure_for_horizon(ready, model, days, checkpoint)
    if not terms:
        return ready, checkpoint, days
    terms.check(scenario.history.series)
    if (reach := days + terms.days - 1) > days:
        ready, checkpoint = configure_for_horizon(ready, model, min(reach, LONGEST_HORIZON), None)
    levels = tuple(sorted({*ready.settings.quantiles, *terms.levels}))
    return replace(ready, settings=ready.settings.model_copy(update={"quantiles": levels})), checkpoint, reach


def _relearnt(scenario: Scenario, terms: Ordering | None, reach: int) -> list[str]:
    """Why a checkpoint does not serve, if it does not."""
    if scenario.settings.ordering:
        reason = "those in the run saw only their own shelves"
    elif terms and terms.days > 1:
        reason = "an order with a shelf life or lead time needs their recent errors"
    elif reach > max(scenario.settings.horizon, scenario.history.frequency.outlook):
        reason = f"the run did not look so far ahead. A run with --horizon {reach} spares that"
    else:
        return []
    return [f"The agents relearnt from the start, because {reason}."]


def _with_orders(forecasts: pd.DataFrame, orders: pd.DataFrame | None) -> pd.DataFrame:
    """An order may be due before its product is launched. That day then has the row of a closed one."""
    if orders is None:
        return forecasts
    table = forecasts.merge(orders, how="right")
    table.loc[table.forecast.isna(), table.select_dtypes(float).columns.drop("order")] = 0.0
    return table.assign(open=table.open.eq(True), fallback=table.fallback.eq(True))


def _inferred(history: History, table: pd.DataFrame, start: int) -> list[str]:
    rows = history.rows_of(table)
    # A driver that a series never had, such as another branch's weather, is not missed.
    used = np.count_nonzero(~np.isnan(history.values[:, :start]), axis=1) > 0
    unknown = np.isnan(history.foreseen[rows, start + table.horizon.to_numpy() - 1]) & used[rows]
    names = np.array([driver.name for driver in history.drivers])
    return [", ".join(names[flags]) for flags in unknown & table.open.to_numpy()[:, None]]


def _off_sale(history: History, table: pd.DataFrame, start: int) -> list[str]:
    """A note on the series that are probably not on sale for most of a week, which a day off is not."""
    span = history.frequency.week
    week = table[table.open & (table.horizon <= span)]
    rows, series = history.rows_of(week), len(history.series)
    days, off = np.bincount(rows, minlength=series), np.bincount(rows, week.on_sale < 0.5, series)
    # A shorter forecast may be of nothing but a day off, so the latest days make up its week.
    latest = history.sales[:, max(start + table.horizon.max() - span, 0) : start]
    mostly = off + (latest == 0).sum(axis=1) > (days + (~np.isnan(latest)).sum(axis=1)) / 2
    if not (names := [str(history.series[row]) for row in np.flatnonzero(mostly & (off > 0))]):
        return []
    return [
        f"Probably not on sale: {some(names)}. {'On' if history.frequency.is_daily else 'In'} such "
        f"{history.frequency.unit}s the forecast is 0, and the expected sales allow for the chance "
        "of being on sale."
    ]


def _standstill(history: History, start: int) -> list[str]:
    """A warning of zeros that may be a holiday or a stock-out, and which a model takes for lost demand."""
    zeros, last_week = explain_zeros(history), slice(max(start - history.frequency.week, 0), start)
    unusual = (zeros.idle | zeros.stocked_out)[:, last_week]
    if start >= 14 and history.frequency.is_daily:
        # A weekday without sales in two weeks of trade running is a day off, however new the habit.
        weeks = history.sales[:, start - 14 : start].reshape(-1, 2, 7)
        traded = (np.count_nonzero(weeks > 0, axis=2) > 0).all(axis=1, keepdims=True)
        unusual &= ~((weeks == 0).all(axis=1) & traded)
    if not len(rows := np.flatnonzero(unusual.any(axis=1))):
        return []
    names = some([str(history.series[row]) for row in rows])
    span = "month" if history.frequency.unit == "month" else "week"
    return [
        f"Unusual zeros in the last {span} pull down the forecasts of {names}. "
        "If the shop was shut, put 0 in a column called 'open'. If there was nothing to sell, empty those "
        "sales cells."
    ]


def _untried(untried: list[tuple[str, Series]]) -> list[str]:
    return [
        f"Nothing has sold with {driver} set like this, so its effect is unknown and the range is wider: "
        f"{some([str(series) for name, series in sorted(untried) if name == driver])}."
        for driver in sorted({name for name, _ in untried})
    ]


def _silence(history: History) -> list[str]:
    if not (branches := silent_branches(history)):
        return []
    advice = "If it is shut, say so with 'open' in --coming FILE."
    lately = "for a week or more" if history.frequency.is_daily else "lately"
    return [f"Forecast as trading, though without sales {lately}: {some(branches)}. {advice}"]


def _notes(table: pd.DataFrame, ended: tuple[str, ...], late_days: int, frequency: Frequency) -> list[str]:
    notes, days = [], table.date.nunique()
    unknown = table.assign(driver=table.inferred.str.split(", ")).explode("driver")
    counts = unknown[unknown.driver != ""].groupby("driver").date.nunique()
    if len(counts):
        drivers = (
            name if n == days else f"{name} ({n} of {frequency.count(days)})" for name, n in counts.items()
        )
        notes.append(f"Not given, so inferred: {', '.join(map(str, drivers))}. Give them with --coming FILE.")
    if len(closed := table[~table.open]):
        dates = closed.date.drop_duplicates().sort_values().dt.strftime(frequency.brief).tolist()
        shown = ", ".join(dates[:MOST_DATES] + ["…"] * (len(dates) > MOST_DATES))
        names = _names(closed)
        which = "" if len(names) == (table.horizon == 1).sum() else f" That is {some(names)}."
        why = (
            " Days off come from a column 'open', or else from the recent weeks. --coming FILE can open them."
        )
        notes.append(f"Forecasts are 0 where a series is closed: {shown}.{which}{why * frequency.is_daily}")
    if table.fallback.any():
        young = _names(table[table.fallback])
        notes.append(
            f"Series with {too_few(frequency)} have rough forecasts, marked 'fallback': {some(young)}."
        )
    if ended:
        notes.append(f"Left out, as their rows have stopped: {some(ended)}.")
    if late_days:
        notes.append(
            f"Sales are reported late, so the agents have not seen the last {frequency.count(late_days)}."
        )
    return notes


def _names(rows: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys(map(str, map(Series, rows.branch, rows["product"]))))
