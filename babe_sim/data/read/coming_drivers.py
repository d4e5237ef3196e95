"""The coming days' drivers, from files and calendars, in terms of those that a history has."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.drivers.categories import NO_EVENT, read_levels, with_blanks_as_no
from babe_sim.data.drivers.public_holidays import add_holidays
from babe_sim.data.history import DAYS_OPEN, UNNAMED, Driver, History, Reading
from babe_sim.data.read.driver_files import (
    DriverFile,
    add_drivers,
    file_days_open,
    folded_names,
    with_closures,
)
from babe_sim.data.read.periods import span
from babe_sim.data.tables.dates import DateOrder, Spelling
from babe_sim.data.tables.headings import names_special_days
from babe_sim.data.tables.numbers import NumberReader, is_unknown
from babe_sim.errors import InputError, suggest

ARRIVING = "arriving"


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


def with_coming_file(
    history: History,
    first: int,
    source: Path | pd.DataFrame,
    headings: Mapping[str, str],
    spelling: Spelling,
) -> History:
    """A file's drivers and `open` from day `first` on. `headings` says what other columns stand for."""
    file = _coming_file(source, replace(history, dates=history.dates[first:]), spelling)
    file.refuse_conflicts()
    table, keys = file.table, file.columns
    numbers = NumberReader(table, spelling.decimal, (keys.date, keys.branch, keys.product))
    drivers = {driver.name: driver for driver in history.drivers if driver not in CALENDAR}

    for role in ("branch", "product"):
        ours, theirs = (
            pd.DataFrame(each)[[role]].drop_duplicates() for each in (history.series, file.grid.series)
        )
        names = ours[role].tolist()
        for name in theirs[role][~folded_names(theirs).isin(folded_names(ours))]:
            if name != UNNAMED:
                note = f"{table.source}: there is no {role} {name!r}, so its rows are ignored."
                history = _noted(history, f"{note} {suggest(name, names)}")

    def on_grid(driver: Driver, values: Floats) -> Floats:
        cells = file.grid.aggregate(values, "min")
        if file.periods and not driver.is_category and names_special_days(driver.name) and values.all():
            # An offer that is listed for some days of a period is off on the others.
            given = file.periods.any(~np.isnan(cells)).repeat(file.periods.lengths, axis=1)
            cells = np.where(given, np.nan_to_num(cells), np.nan)
        return file.broadcast(file.summary(driver, cells), np.nan)

    if file.periods:
        unit = history.frequency.unit
        note = f"{table.source}: its dates are not those of the {unit}s, so each row counts as a single day."
        history = _noted(history, note)
    for heading in [each for each in table.names if each not in (*keys.names, "sales")]:
        column, name = table.column(heading), headings.get(heading, heading)
        if name in drivers and NO_EVENT in (drivers[name].levels or (NO_EVENT,)):
            column = with_blanks_as_no(column)
        if name == "open":
            said = np.where(is_unknown(column)[column.codes], np.nan, numbers.is_open(column))
            history = _with_open(
                history, first, file, file.broadcast(file.grid.aggregate(said, "min"), np.nan)
            )
        elif name == DAYS_OPEN and not history.frequency.is_daily:
            history = _with_days_open(history, first, file_days_open(file, numbers))
        elif name == ARRIVING and name not in drivers:
            continue
        elif name not in drivers:
            note = (
                f"{table.source}: column {heading!r} is no driver, and is ignored. {suggest(name, drivers)}"
            )
            history = _noted(history, note)
        elif drivers[name].is_category:
            levels, codes = read_levels(column)
            history = _filled(history, first, Driver(name, levels), on_grid(Driver(name, levels), codes))
        else:
            if (values := numbers.numbers_unless_text(column)) is None:
                values = numbers.numbers(column)  # Names the cell that is no number.
            history = _filled(history, first, drivers[name], on_grid(drivers[name], values))
    return history


def arrivals(history: History, first: int, source: Path | pd.DataFrame, spelling: Spelling) -> Floats | None:
    """The units that a file says will be delivered, by series and day from `first`, if it has that column."""
    file = _coming_file(source, replace(history, dates=history.dates[first:]), spelling)
    if ARRIVING not in file.table.names:
        return None
    keys = file.columns.date, file.columns.branch, file.columns.product
    units = NumberReader(file.table, spelling.decimal, keys).numbers(file.table.column(ARRIVING))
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


def _coming_file(source: Path | pd.DataFrame, coming: History, spelling: Spelling) -> DriverFile:
    """A few dates seldom settle whether day or month comes first, but the coming days do."""
    try:
        return DriverFile.open(source, coming, spelling)
    except InputError as error:
        problem = str(error).replace("those of the sales", f"the coming {coming.frequency.unit}s")
    readings: dict[int, list[DriverFile]] = {}
    for other in () if spelling.date_order else get_args(DateOrder):
        with suppress(InputError):
            file = DriverFile.open(source, coming, spelling._replace(date_order=other))
            readings.setdefault(len(file.table.cells), []).append(file)
    if readings and len(best := readings[max(readings)]) == 1:
        return best[0]
    raise InputError(problem)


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
