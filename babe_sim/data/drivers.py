"""The drivers of a table: which columns they are, their kinds, and their values on the grid."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data import limits
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.grid import Grid
from babe_sim.data.history import Driver
from babe_sim.data.numbers import NumberReader, is_unknown
from babe_sim.data.screening import objection_to_name, objection_to_values
from babe_sim.data.table import ROLES, Column, Table, column_name, option
from babe_sim.errors import InputError

_CALENDAR_NAMES = {driver.name for driver in CALENDAR}


def read_drivers(
    table: Table, grid: Grid, numbers: NumberReader, named: Sequence[str] | None
) -> tuple[dict[Driver, Floats], list[str]]:
    """Each driver's values by series and day, in order of name, and notes on the columns not used."""
    names = _candidates(table, named)
    limits.DRIVERS.check(len(names), table.source)
    limits.GRID_CELLS.check(len(grid.series) * len(grid.dates) * (len(names) + len(CALENDAR)), table.source)
    notes = [
        f"Column {name!r} is replaced by the calendar's, which comes from the date."
        for name in sorted(_CALENDAR_NAMES.intersection(table.names))
    ]
    drivers = {}
    for name in names:
        reading = _read(table.column(name), grid, numbers) if named else _screen(table, name, grid, numbers)
        if isinstance(reading, str):
            notes.append(
                f"Column {name!r} is left out: {reading}. To use it, name it in {option('drivers')}."
            )
        else:
            driver, values = reading
            limits.LEVELS.check(len(driver.levels or ()), f"{table.source}, column {name!r}")
            drivers[driver] = values
    return drivers, notes


def _candidates(table: Table, named: Sequence[str] | None) -> list[str]:
    if named is None:
        return sorted(set(table.names) - set(ROLES) - _CALENDAR_NAMES)
    names = sorted(set(map(column_name, named)) - _CALENDAR_NAMES)
    if roles := [name for name in names if name in ROLES]:
        raise InputError(
            f"{table.source}: {roles[0]!r} cannot be a driver. Remove it from {option('drivers')}."
        )
    table.require(names, f"Correct {option('drivers')}.")
    return names


def _screen(table: Table, name: str, grid: Grid, numbers: NumberReader) -> tuple[Driver, Floats] | str:
    """A column as a driver, or the reason to leave it out."""
    if objection := objection_to_name(name):
        return objection
    column = table.column(name)
    driver, values = _read(column, grid, numbers)
    if driver.is_category and grid.has_repeats:
        _, codes = _levels(column)
        if (grid.gather(codes, "min") < grid.gather(codes, "max")).any():
            return "it differs between the till lines of one day"
    return objection_to_values(driver, values) or (driver, values)


def _read(column: Column, grid: Grid, numbers: NumberReader) -> tuple[Driver, Floats]:
    if (values := numbers.numbers_unless_text(column)) is not None:
        low, high = grid.gather(values, "min"), grid.gather(values, "max")
        # Rounding in a mean of equal values would betray how many lines there were.
        return Driver(column.name), np.clip(grid.gather(values, "mean"), low, high)
    levels, codes = _levels(column)
    values = grid.gather(codes, "min")
    known = ~np.isnan(values)
    by_appearance = pd.unique(values.T[known.T]).astype(np.int64)
    position = np.full(len(levels), np.nan)
    position[by_appearance] = np.arange(len(by_appearance))
    values[known] = position[values[known].astype(np.int64)]
    return Driver(column.name, tuple(levels[by_appearance])), values


def _levels(column: Column) -> tuple[pd.Index, Floats]:
    """A category's levels in alphabetical order, and each row's position among them."""
    codes, levels = pd.factorize(column.folded().mask(is_unknown(column)), sort=True)
    return levels, np.where(codes < 0, np.nan, codes)[column.codes]
