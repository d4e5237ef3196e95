"""Notes on whatever a plan says that has no effect."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext, suppress

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.check.finding import some
from babe_sim.data.history import DAYS_OPEN, History, Series
from babe_sim.data.read.plan_file import ARRIVING, KEYS, LAST_DAY, LIKE, PlanFile
from babe_sim.data.tables.headings import candidates, names_stock
from babe_sim.data.tables.numbers import is_unknown
from babe_sim.errors import suggest
from babe_sim.forecasting.assortment import Launch
from babe_sim.forecasting.prices import price_name
from babe_sim.simulation.simulation import Simulation


def unused_parts(plans: PlanFile, history: History, days: int, orders: bool) -> list[str]:
    """On the names and columns that count for nothing in so many coming days of a planned history."""
    notes = (*plans.table.notes, *_names(plans, history), *_columns(plans, history, days, orders))
    return [f"{plans.table.source}: {note}" for note in notes]


def unused_prices(plans: PlanFile, launches: Mapping[Series, Launch]) -> list[str]:
    """On the price of a new product, to which no agent has yet seen an answer."""
    if not (name := price_name(plans.columns)):
        return []
    column = plans.table.column(name)
    priced = set(plans.table.cells["product"][~is_unknown(column)[column.codes]])
    new = {series.product for series, each in launches.items() if not each.age and each.like[1] != series[1]}
    names = some(sorted(new & priced))
    return [f"{plans.table.source}: before any sales, {name!r} changes no forecast of {names}."] * bool(names)


class UnheededDrivers:
    """Finds the planned drivers that a model ignores, by asking it without each."""

    def __init__(self, names: tuple[str, ...], model: str) -> None:
        self._names, self._model = names, model
        self._matters: dict[str, bool] = {}

    def watch(self, simulation: Simulation, days: int) -> None:
        replay, entry = simulation.model, simulation.model.forecasters.models[self._model]
        if entry.precomputes:  # It does not read the window, and takes every driver.
            return
        window, told = replay.environment.drivers(simulation.elapsed, simulation.elapsed + days), None
        for at, name in enumerate(driver.name for driver in window.drivers):
            if name not in self._names or self._matters.get(name):
                continue
            if np.isnan(window.values[..., at]).all() and not entry.is_rule:
                continue
            without = window.copy()
            without.values[..., at], self._matters[name] = np.nan, True
            # A user's model that cannot do without a driver uses it.
            with suppress(Exception) if entry.is_own else nullcontext(), replay.threads.limit(limits=1):
                told = told or replay.forecasters.ask(window, [self._model])
                untold = replay.forecasters.ask(without, [self._model])
                self._matters[name] = not np.array_equal(told.forecasts, untold.forecasts, equal_nan=True)

    def notes(self) -> list[str]:
        names = [name for name, matters in self._matters.items() if not matters]
        return [f"Planned, but of no effect on the {self._model} model: {some(names)}."] * bool(names)


def _names(plans: PlanFile, history: History) -> Iterator[str]:
    keys = plans.table.cells[KEYS].drop_duplicates().itertuples(index=False, name=None)
    given = dict.fromkeys([*keys, *((each.branch, each.product) for each in plans.last_days)])
    known = {role: dict.fromkeys(getattr(each, role) for each in history.series) for role in KEYS}
    for at, role in enumerate(KEYS):
        unknown = list(dict.fromkeys(key[at] for key in given if key[at] and key[at] not in known[role]))
        for name in unknown[:3]:
            yield f"there is no {role} {name!r}, so its rows are ignored. {suggest(name, known[role])}"
        if unknown[3:]:
            yield f"the same goes for {some(list(map(repr, unknown[3:])))}."
    pairs = (Series(*key) for key in given if key[0] in known["branch"] and key[1] in known["product"])
    if unsold := [str(each) for each in pairs if each not in history.row_of]:
        yield f"there are no sales of {some(unsold)}, so those rows are ignored. A launch needs {LIKE!r}."


def _columns(plans: PlanFile, history: History, days: int, orders: bool) -> Iterator[str]:
    drivers = [driver.name for driver in history.drivers if driver not in CALENDAR]
    roles = ["open", *[DAYS_OPEN] * (not history.frequency.is_daily), *[ARRIVING] * orders]
    within, idle = plans.within(history, days), []
    counts = within & _is_listed(plans, history)
    for name in (*plans.ignored, *plans.columns):
        if name not in (*drivers, *roles):
            yield f"column {name!r} {_why_ignored(name, history, [*drivers, *roles, LIKE, LAST_DAY])}"
            continue
        column = plans.table.column(name)
        if not (counts & ~is_unknown(column)[column.codes]).any():
            are_blanks_read = counts.any() and not _is_unknown_ahead(history, name, days)
            idle += [] if are_blanks_read else [repr(name)]
    unit = history.frequency.unit
    if idle and not within.any():
        span = f"{plans.days.min()} to {plans.days.max()}"
        yield f"its dates ({span}) are not among the {unit}s that are forecast, so {some(idle)} went unused."
    elif idle:
        yield f"there is nothing under {some(idle)} for the {unit}s and series that are forecast."


def _why_ignored(name: str, history: History, choices: list[str]) -> str:
    if name == ARRIVING:
        return "is ignored, as there are no orders. `forecast` makes them with --margin and --waste."
    if names_stock(name) or candidates("sales", [name]):
        return "is ignored: sales and stock are read only from the file of sales."
    if name in history.constants:
        return f"is ignored, as it stays at {history.constants[name]:g} for all that have sales."
    return f"is no driver, and is ignored. {suggest(name, choices)}"


def _is_unknown_ahead(history: History, name: str, days: int) -> bool:
    """Empty cells may have said that there is no offer."""
    columns = [at for at, driver in enumerate(history.drivers) if driver.name == name]
    return bool(np.isnan(history.foreseen[:, history.past : history.past + days, columns]).all())


def _is_listed(plans: PlanFile, history: History) -> Flags:
    """The rows that speak of any series that is still on sale."""
    series = (history.series[row] for row in np.flatnonzero(history.listed[:, history.past :].any(axis=1)))
    keys = {(branch, product) for each in series for branch in ("", each[0]) for product in ("", each[1])}
    cells = plans.table.cells[KEYS]
    return np.asarray(pd.MultiIndex.from_frame(cells).isin(keys) if len(cells) else [], bool)
