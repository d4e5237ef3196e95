"""The coming days' drivers, from files and calendars, in terms of those that a history has."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.drivers.categories import NO_EVENT, read_levels, with_blanks_as_no
from babe_sim.data.drivers.public_holidays import add_holidays
from babe_sim.data.history import DAYS_OPEN, Driver, History, Reading, Series
from babe_sim.data.read.columns import Columns
from babe_sim.data.read.driver_files import (
    DriverFile,
    add_drivers,
    file_days_open,
    with_closures,
)
from babe_sim.data.read.grid import Grid
from babe_sim.data.read.periods import span
from babe_sim.data.read.plan_file import ARRIVING, KEYS, PlanFile
from babe_sim.data.read.summing import Periods
from babe_sim.data.tables.dates import Spelling
from babe_sim.data.tables.headings import names_special_days
from babe_sim.data.tables.numbers import NumberReader, is_unknown
from babe_sim.data.tables.table import Column
from babe_sim.errors import InputError


def with_driver_file(history: History, first: int, path: Path, spelling: Spelling) -> History:
    """Read one of the history's driver files again, for the days from `first` on."""
    if not path.is_file():
        unit = history.frequency.unit
        return _noted(history, f"{path} is no longer there, so it says nothing about the coming {unit}s.")
    named = Reading(named=frozenset(driver.name for driver in history.drivers if driver not in CALENDAR))
    bare = history.with_drivers([at for at, driver in enumerate(history.drivers) if driver in CALENDAR])
    read = add_drivers(replace(bare, reading=named), path, spelling)
    for at, driver in enumerate(read.drivers[: -len(bare.drivers)]):
        history = _filled(history, first, driver, read.values[:, first:, at])
    return replace(history, open=np.hstack([history.open[:, :first], read.open[:, first:]]))


def with_holidays(history: History, first: int, country: str) -> History:
    """The public holidays from day `first` on, under the names that the history has for them."""
    read, held = add_holidays(history, country), {each.name: at for at, each in enumerate(history.drivers)}
    for at, driver in enumerate(read.drivers):
        # The holidays made way for their own earlier selves by taking a longer name.
        if driver.name not in held and (name := driver.name.removeprefix("official_")) in held:
            if not driver.is_category:
                history = _filled(history, first, Driver(name), read.values[:, first:, at])
                continue
            levels, earlier = list(driver.levels or ()), history.drivers[held[name]].levels or ()
            # Another release of their package may call the same days by other names.
            days = np.column_stack([read.values[0, :first, at], history.values[0, :first, held[name]]])
            for new, old in days[(days > 0).all(axis=1)].astype(int):
                levels[new] = levels[new] if levels[new] in earlier else earlier[old]
            history = _filled(history, first, Driver(name, tuple(levels)), read.values[:, first:, at])
    return history


@dataclass(frozen=True, eq=False)
class PlanRows(DriverFile):
    """The rows of a plan for the coming days. `positions` has a first axis, from all series to one."""

    @classmethod
    def of(cls, plans: PlanFile, history: History) -> Self | None:
        """None if no row is about the history's coming days and series."""
        dates = history.dates[history.past :]
        periods = None if plans.frequency == history.frequency else Periods(dates, history.frequency)
        dates, keys = periods.days if periods else dates, pd.MultiIndex.from_frame(plans.table.cells[KEYS])
        if not (wanted := np.isin(plans.days, dates)).any():
            return None
        codes, names = keys[wanted].factorize()
        positions = _positions(names, history)
        if not (is_known := np.isin(codes, positions)).any():
            return None
        wanted[wanted] = is_known
        cells = codes[is_known] * len(dates) + np.searchsorted(dates, plans.days[wanted])
        grid = Grid(dates, tuple(Series(*each) for each in names), cells, (), plans.frequency)
        table = replace(plans.table, cells=plans.table.cells[wanted])
        return cls(
            table,
            Columns("", "branch", "product", (), None),
            grid,
            positions,
            False,
            (),
            frozenset(),
            periods,
        )

    def broadcast(self, values: Floats, absent: float) -> Floats:
        """For each series and day, what the most specific row says."""
        cells = np.full((self.positions.shape[1], values.shape[1]), absent)
        for positions in self.positions:
            said = values[positions[rows := np.flatnonzero(positions >= 0)]]
            cells[rows] = np.where(np.isnan(said), cells[rows], said)
        return cells

    def refuse_conflicts(self) -> None:
        """Rows for the same day and series may add to each other, but not contradict."""
        for column in map(self.table.column, self.others if self.grid.has_repeats else ()):
            given = np.flatnonzero(~is_unknown(column)[column.codes])
            _, first, cell = np.unique(self.grid.cells[given], return_index=True, return_inverse=True)
            said, rows = pd.factorize(column.folded)[0][column.codes[given]], column.rows[given]
            for at in np.flatnonzero(said != said[first][cell]):
                day = self.grid.dates[self.grid.cells[given[at]] % len(self.grid.dates)]
                raise InputError(
                    f"{self.table.source}: rows {rows[first[cell[at]]]} and {rows[at]} are both for {day}, "
                    f"but differ in column {column.name!r}. Remove one, or tell them apart in a 'branch' or "
                    "'product' column."
                )

    @property
    def others(self) -> list[str]:
        return [name for name in self.table.names if name not in KEYS]


def _positions(names: pd.MultiIndex, history: History) -> Ints:
    """For each series, its position among these branches and products: as all, a product, a branch, both."""
    branches, products = zip(*history.series, strict=True)
    every = [""] * len(branches)
    layers = ([every, every], [every, products], [branches, every], [branches, products])
    return np.array([names.get_indexer(pd.MultiIndex.from_arrays(each)) for each in layers])


def with_plans(history: History, plans: PlanFile) -> History:
    """The history with a plan's drivers and `open` on the coming days."""
    if not (file := PlanRows.of(plans, history)):
        return history
    file.refuse_conflicts()
    first, table = history.past, file.table
    numbers = NumberReader(table, plans.decimal)
    drivers = {driver.name: driver for driver in history.drivers if driver not in CALENDAR}

    def on_grid(driver: Driver, values: Floats, is_implied: Flags) -> Floats:
        # What an empty cell implies gives way to what any other row says.
        said, implied = (
            file.grid.aggregate(np.where(each, values, np.nan), "min") for each in (~is_implied, True)
        )
        cells = np.where(np.isnan(said), implied, said)
        if file.periods and not driver.is_category and names_special_days(driver.name) and values.all():
            # An offer that is listed for some days of a period is off on the others.
            given = file.periods.any(~np.isnan(cells)).repeat(file.periods.lengths, axis=1)
            cells = np.where(given, np.nan_to_num(cells), np.nan)
        is_said = file.periods.any(~np.isnan(said)) if file.periods else ~np.isnan(said)
        cells = file.summary(driver, cells)
        stated = file.broadcast(np.where(is_said, cells, np.nan), np.nan)
        return np.where(np.isnan(stated), file.broadcast(cells, np.nan), stated)

    if file.periods:
        unit = history.frequency.unit
        note = f"{table.source}: its dates are not those of the {unit}s, so each row counts as a single day."
        history = _noted(history, note)
    for name in file.others:
        column = table.column(name)
        is_blank = is_unknown(column)[column.codes]
        if name in drivers and NO_EVENT in (drivers[name].levels or (NO_EVENT,)):
            spelt = _with_ordinary_days(column, plans.table.column(name))
            column = spelt if drivers[name].is_category or not (spelt.text == NO_EVENT).any() else column
        if name == "open":
            said = np.where(is_blank, np.nan, numbers.is_open(column))
            history = _with_open(
                history, first, file, file.broadcast(file.grid.aggregate(said, "min"), np.nan)
            )
        elif name == DAYS_OPEN and not history.frequency.is_daily:
            history = _with_days_open(history, first, file_days_open(file, numbers))
        elif name not in drivers:
            continue
        elif drivers[name].is_category:
            levels, values = read_levels(column)
            given = Driver(name, levels)
            history = _filled(history, first, given, on_grid(given, values, is_blank))
        else:
            if (found := numbers.numbers_unless_text(column)) is None:
                found = numbers.numbers(column)  # Names the cell that is no number.
            history = _filled(history, first, drivers[name], on_grid(drivers[name], found, is_blank))
    return history


def _with_ordinary_days(coming: Column, whole: Column) -> Column:
    """As `with_blanks_as_no`. Where the coming days have no marks, the file's other rows show them."""
    if not is_unknown(coming).all():
        return with_blanks_as_no(coming)
    whole = with_blanks_as_no(whole)
    blank = whole.codes[np.argmax(whole.rows == coming.rows[0])]
    return replace(whole, rows=coming.rows, codes=np.full(len(coming.rows), blank))


def arrivals(history: History, plans: PlanFile) -> Floats | None:
    """The units that a plan says will be delivered, by series and coming day, if it says that of any."""
    if ARRIVING not in plans.columns or not (file := PlanRows.of(plans, history)):
        return None
    units = NumberReader(file.table, plans.decimal).numbers(file.table.column(ARRIVING))
    if (units < 0).any():
        raise InputError(f"{file.table.source}: {ARRIVING!r} cannot be {np.nanmin(units):g}. Give 0 or more.")
    rows = file.broadcast(
        file.grid.aggregate(np.where(units > 0, np.arange(len(units)), np.nan), "min"), np.nan
    )
    if pd.Series(rows.ravel()).dropna().duplicated().any():
        raise InputError(
            f"{file.table.source}: units that are {ARRIVING!r} would count for several series at once. "
            "Give each delivery its 'branch' and 'product'."
        )
    cells = file.grid.aggregate(units, "min")
    return np.nan_to_num(file.broadcast(file.periods.sum(cells) if file.periods else cells, np.nan))


def _with_open(history: History, first: int, file: DriverFile, flags: Floats) -> History:
    """Single days' flags give a period's `days_open` only if all are there: its days off are not known."""
    if not (periods := file.periods):
        return with_closures(history, first, flags)
    is_whole = ~periods.any(np.isnan(flags))
    if not (is_whole | periods.any(flags == 0)).any() and not np.isnan(flags).all():
        note = f"column 'open' is ignored, as it covers no whole {periods.frequency.unit}."
        history = _noted(history, f"{file.table.source}: {note}")
    if len(partial := periods.dates[(periods.any(flags == 0) & ~is_whole).any(axis=0)]):
        problem = (
            f"{file.table.source}: it has only some days of {span(periods.frequency, partial[0])}, so the "
            f"open ones cannot be counted. Give all of them, or one row for {partial[0]} with {DAYS_OPEN!r}."
        )
        if not is_whole.any():
            raise InputError(problem)
        history = _noted(history, problem)
    return _with_days_open(history, first, np.where(is_whole, periods.sum(flags), np.nan))


def _with_days_open(history: History, first: int, days: Floats) -> History:
    if Driver(DAYS_OPEN) not in history.drivers and (days > 0).any():
        history = _noted(history, f"The sales have no {DAYS_OPEN!r}, so only a 0 for it counts: as closed.")
    return _filled(with_closures(history, first, days), first, Driver(DAYS_OPEN), days)


def _filled(history: History, first: int, given: Driver, cells: Floats) -> History:
    """The known cells take the place of that driver's, if the history has it. A category may grow."""
    names, known = [driver.name for driver in history.drivers], ~np.isnan(cells)
    if given.name not in names or not known.any():
        return history
    at, drivers = names.index(given.name), list(history.drivers)
    if (levels := drivers[at].levels) is not None:
        codes, used = pd.factorize(cells[known])
        words = [given.levels[int(each)] if given.levels else f"{each:g}" for each in used]
        if new := [word for word in words if word not in levels]:
            history = _noted(history, f"The agents have not yet met {given.name} = {', '.join(new)}.")
        levels = (*levels, *new)
        drivers[at], cells = Driver(given.name, levels), cells.copy()
        cells[known] = np.array([levels.index(word) for word in words])[codes]
    elif given.is_category:
        raise InputError(f"{given.name!r} has been a number so far, and is now text. Give numbers.")

    def filled(values: Floats) -> Floats:
        values = values.copy()
        np.copyto(values[:, first:, at], cells, where=known)
        return values

    ahead = None if history.ahead is None else filled(history.ahead)
    return replace(history, drivers=tuple(drivers), values=filled(history.values), ahead=ahead)


def _noted(history: History, note: str) -> History:
    return replace(history, notes=(*history.notes, note))
