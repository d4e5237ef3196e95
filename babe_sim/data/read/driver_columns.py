"""The drivers of a table: which columns they are, their kinds, and their values on the grid."""

from dataclasses import dataclass, field

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.data import limits
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.drivers.categories import as_category, read_levels, with_blanks_as_no
from babe_sim.data.drivers.choice import DriverChoice
from babe_sim.data.drivers.screening import objection_to_name, objection_to_values
from babe_sim.data.history import Driver
from babe_sim.data.read.columns import Columns
from babe_sim.data.read.grid import Grid
from babe_sim.data.tables.headings import names_a_driver
from babe_sim.data.tables.numbers import FLAG_WORDS, NumberReader
from babe_sim.data.tables.table import ROLES, Column, Table, option
from babe_sim.errors import InputError

CALENDAR_NAMES = {driver.name for driver in CALENDAR}


@dataclass
class Drivers:
    """What became of a table's other columns. Values are by series and day, in order of name."""

    used: dict[Driver, Floats] = field(default_factory=dict)
    set_aside: dict[str, Floats] = field(default_factory=dict)
    by_line: dict[str, Floats] = field(default_factory=dict)
    """For the numbers that differ between the till lines of one day, each line's value."""
    notes: list[str] = field(default_factory=list)


def read_drivers(
    table: Table, columns: Columns, grid: Grid, numbers: NumberReader, choice: DriverChoice
) -> Drivers:
    names = _candidates(table, columns, choice)
    limits.DRIVERS.check(len(names), table.source)
    limits.GRID_CELLS.check(len(grid.series) * len(grid.dates) * (len(names) + len(CALENDAR)), table.source)
    found = Drivers()
    found.notes += [
        f"Column {name!r} is replaced by the calendar's, which comes from the date."
        for name in sorted(CALENDAR_NAMES.intersection(table.names))
    ]
    for name in names:
        column, screened = with_blanks_as_no(table.column(name)), name not in choice.named
        objection = objection_to_name(name) if screened else None
        try:
            amounts = None if name in choice.categories else numbers.numbers_unless_text(column)
            driver, values = _read(column, amounts, grid)
        except InputError:
            if not objection:  # A slip in a column that is left out anyway must not stop the run.
                raise
        else:
            if screened and not objection:
                objection = _objection(column, driver, values, grid, columns.per_product)
            if not objection:
                limits.LEVELS.check(len(driver.levels or ()), f"{table.source}, column {name!r}")
                found.used[driver] = values
                if amounts is not None and grid.has_repeats and (amounts > values.flat[grid.cells]).any():
                    found.by_line[name] = amounts
            elif not driver.is_category:
                found.set_aside[name] = values
        if objection:
            found.notes.append(
                f"Column {name!r} is left out: {objection}. To use it, name it in {option('known_ahead')}."
            )
    return found


def _candidates(table: Table, columns: Columns, choice: DriverChoice) -> list[str]:
    for key, names in choice.by_option.items():
        if roles := sorted(names.intersection(columns.names)):
            raise InputError(
                f"{table.source}: {roles[0]!r} cannot be a driver. Remove it from {option(key)}."
            )
    # A driver called 'date' or 'sales' would be mistaken for the real one in networks and reports.
    others = set(table.names) - set(columns.names) - set(ROLES) - CALENDAR_NAMES
    return sorted(filter(choice.wants, others))


def _objection(column: Column, driver: Driver, values: Floats, grid: Grid, per_product: bool) -> str | None:
    if driver.is_category and grid.has_repeats:
        _, codes = read_levels(column)
        if (grid.gather(codes, "min") < grid.gather(codes, "max")).any():
            return "it differs between the till lines of one day"
    if per_product and not driver.is_category and not names_a_driver(column.name):
        is_yes_or_no = column.folded.isin(FLAG_WORDS).any()
        if not is_yes_or_no:
            return "it may be the sales of another product"
    return objection_to_values(driver, values)


def _read(column: Column, values: Floats | None, grid: Grid) -> tuple[Driver, Floats]:
    if values is not None:
        if not grid.has_repeats:
            return Driver(column.name), grid.gather(values, "mean")
        low, high = grid.gather(values, "min"), grid.gather(values, "max")
        # Rounding in a mean of equal values would betray how many lines there were.
        return Driver(column.name), np.clip(grid.gather(values, "mean"), low, high)
    levels, codes = read_levels(column)
    return as_category(Driver(column.name, levels), grid.gather(codes, "min"))
