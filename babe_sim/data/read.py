"""The one reader: a file or a DataFrame in, a validated history out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats
from babe_sim.data import till
from babe_sim.data.absent import Absent, describe, unsold
from babe_sim.data.calendar import CALENDAR, calendar_values
from babe_sim.data.columns import Columns, find_columns
from babe_sim.data.dates import DateOrder, Spelling, describe_order, read_dates
from babe_sim.data.driver_choice import DriverChoice
from babe_sim.data.drivers import read_drivers
from babe_sim.data.grid import Grid, between_ends, lay_out
from babe_sim.data.history import History, Reading
from babe_sim.data.joined import add_drivers
from babe_sim.data.numbers import NumberReader
from babe_sim.data.public_holidays import add_holidays
from babe_sim.data.sources import open_table
from babe_sim.data.table import Table, column_name, option
from babe_sim.data.totals import total_rows, without_subtotals
from babe_sim.data.wide import with_days_down, with_products_down
from babe_sim.errors import InputError

Names = str | Sequence[str]
"""Columns, as a list or as `a,b`."""


def read_history(
    source: str | Path | pd.DataFrame,
    *,
    sheet: str | None = None,
    date: str | None = None,
    branch: str | None = None,
    product: str | None = None,
    sales: Names | None = None,
    open: str | None = None,
    drivers: Names | None = None,
    categories: Names = (),
    known_ahead: Names = (),
    driver_files: str | Path | Sequence[str | Path] = (),
    country: str | None = None,
    sum_lines: bool = False,
    absent: Absent | None = None,
    date_order: DateOrder | None = None,
    decimal: Literal[".", ","] | None = None,
    encoding: str | None = None,
) -> History:
    """Read a table of sales and drivers, or raise `InputError`. Keywords are a scenario's [data] keys.

    >>> history = read_history(pd.DataFrame({"date": ["2024-02-28", "2024-03-01"], "sales": [4, 6]}))
    >>> history.sales
    array([[ 4., nan,  6.]])
    """
    if absent not in (None, *get_args(Absent)):
        raise InputError(
            f"A day without a row cannot be {absent!r}. Give {option('absent')} zero or unknown."
        )
    table, spelling = open_table(source, sheet, encoding), Spelling(date_order, decimal, encoding)
    by_day = None if date or sales else with_days_down(table)
    table = by_day or table
    chosen = None if drivers is None else frozenset(_names(drivers))
    choice = DriverChoice(chosen, frozenset(_names(known_ahead)), frozenset(_names(categories)))
    asked = {"date": date, "branch": branch, "product": product, "open": open}
    columns = find_columns(
        table, asked, None if sales is None else _names(sales), choice.named | choice.categories, sum_lines
    )
    history = _from_table(table, columns, choice, sum_lines, absent, spelling, wide=by_day is not None)
    files = [driver_files] if isinstance(driver_files, str | Path) else driver_files
    history = add_drivers(history, [Path(file) for file in files], spelling)
    known = {*table.names, *(driver.name for driver in history.drivers)}
    if files:
        history = choice.applied(history)
    if country:
        history = add_holidays(history, country)
    choice.require(known | {driver.name for driver in history.drivers}, table.source)
    return history


def _names(typed: Names) -> list[str]:
    listed = typed.split(",") if isinstance(typed, str) else typed
    return list(dict.fromkeys(filter(None, map(column_name, listed))))


def _from_table(
    table: Table,
    columns: Columns,
    choice: DriverChoice,
    sum_lines: bool,
    said: Absent | None,
    spelling: Spelling,
    wide: bool,
) -> History:
    table = without_subtotals(table, columns.date)
    days = read_dates(table.column(columns.date), spelling.date_order)
    lines = [columns.describe(table), describe_order(table.cells[columns.date], days)]
    # Where a line is one unit, two of the same are simply two units.
    repeats = till.identical_lines(table) if sum_lines and columns.sales else ()
    numbers = NumberReader(table, spelling.decimal, (columns.date, columns.branch, columns.product))
    amounts = [numbers.numbers(table.column(name)) for name in columns.sales]
    sold, product = np.concatenate(amounts or [np.ones(len(days))]), columns.product
    if columns.per_product:
        table, product, wide = with_products_down(table, columns.sales), "product", True
        days = np.tile(days, len(columns.sales))
    totals, total_notes = total_rows(table, days, sold, columns.branch, product)
    if totals.any():
        table, days, sold = replace(table, cells=table.cells[~totals]), days[~totals], sold[~totals]
    grid = lay_out(table, days, columns.branch, product)
    if not sum_lines and columns.sales:
        grid.refuse_repeats(table)

    # One unknown till line makes the day's sum unknown.
    recorded = np.where(grid.any(np.isnan(sold)), np.nan, grid.gather(sold, "sum"))
    is_open = _is_open(table, columns.open, grid, numbers)
    sales, past = np.where(is_open, recorded, np.nan), _past(recorded, is_open, grid)
    # A wide table cannot leave out one series' day, so it has an empty cell where a long one has no row.
    absent = (np.isnan(sales) if wide else ~grid.present) & is_open & (np.arange(len(grid.dates)) < past)
    zeros = unsold(grid, sales, absent, said)
    sales[zeros] = 0
    listed = between_ends(grid.present | zeros)
    lines += describe(zeros, absent & listed & ~zeros, said)

    drivers = read_drivers(table, columns, grid, numbers, choice)
    values = [till.fill_driver(grid, cells, zeros & ~grid.present) for cells in drivers.used.values()]
    calendar = [np.broadcast_to(days, grid.shape) for days in calendar_values(grid.dates).T]
    return History(
        dates=grid.dates,
        series=grid.series,
        drivers=(*drivers.used, *CALENDAR),
        sales=sales,
        values=np.stack([*values, *calendar], axis=-1),
        open=is_open,
        listed=listed,
        has_row=grid.present,
        past=past,
        notes=(*table.notes, *total_notes, *grid.notes, *drivers.notes, *_closed_notes(recorded, is_open)),
        reading=Reading(
            table.source,
            tuple(lines),
            grid.first_rows(table.rows),
            repeats,
            choice.named,
            drivers.set_aside,
            till.sample_lines(grid, sold, drivers.by_line),
        ),
    )


def _is_open(table: Table, name: str | None, grid: Grid, numbers: NumberReader) -> Flags:
    """A series with no row on a day is closed if all the rows of its branch say so."""
    if name is None:
        return np.ones(grid.shape, bool)
    said_open = grid.any(numbers.is_open(table.column(name)))
    branch_open = grid.across_branch(np.logical_or, said_open)
    return np.where(grid.present, said_open, branch_open | ~grid.across_branch(np.logical_or, grid.present))


def _past(sales: Floats, is_open: Flags, grid: Grid) -> int:
    """Closed days after the last sales are over if their sales are filled in, or if no plans follow."""
    days, filled = np.arange(len(grid.dates)), ~np.isnan(sales)
    last_sales = days[(filled & is_open).any(axis=0)].max(initial=-1)
    planned = days[(grid.present & is_open).any(axis=0) & (days > last_sales)]
    if not len(planned):
        return len(days)
    return int(days[filled.any(axis=0) & (days < planned[0])].max(initial=-1)) + 1


def _closed_notes(sales: Floats, is_open: Flags) -> list[str]:
    count = np.count_nonzero(np.nan_to_num(sales[~is_open]))
    return [f"Sales on days marked as closed are ignored ({count:,} in all)."] if count else []
