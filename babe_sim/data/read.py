"""The one reader: a file or a DataFrame in, a validated history out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats
from babe_sim.data import limits, till
from babe_sim.data.calendar import CALENDAR, calendar_values
from babe_sim.data.columns import Columns, find_columns
from babe_sim.data.dates import DateOrder, describe_order, read_dates
from babe_sim.data.driver_choice import DriverChoice
from babe_sim.data.drivers import read_drivers
from babe_sim.data.grid import Grid, lay_out
from babe_sim.data.history import History, Reading
from babe_sim.data.joined import add_drivers
from babe_sim.data.numbers import NumberReader
from babe_sim.data.public_holidays import add_holidays
from babe_sim.data.sources import open_table
from babe_sim.data.table import Table, column_name
from babe_sim.data.totals import total_rows


def read_history(
    source: Path | pd.DataFrame,
    *,
    sheet: str | None = None,
    date: str | None = None,
    branch: str | None = None,
    product: str | None = None,
    sales: Sequence[str] | None = None,
    open: str | None = None,
    drivers: Sequence[str] | None = None,
    categories: Sequence[str] = (),
    known_ahead: Sequence[str] = (),
    driver_files: Sequence[Path] = (),
    country: str | None = None,
    sum_lines: bool = False,
    date_order: DateOrder | None = None,
    decimal: Literal[".", ","] | None = None,
) -> History:
    """Read a table of sales and drivers, or raise `InputError`. Keywords are a scenario's [data] keys.

    >>> history = read_history(pd.DataFrame({"date": ["2024-02-28", "2024-03-01"], "sales": [4, 6]}))
    >>> history.sales
    array([[ 4., nan,  6.]])
    """
    table = open_table(source, sheet)
    choice = DriverChoice(
        None if drivers is None else _names(drivers), _names(known_ahead), _names(categories)
    )
    asked = {"date": date, "branch": branch, "product": product, "open": open}
    columns = find_columns(table, asked, sales, choice.named | choice.categories)
    history = _from_table(table, columns, choice, sum_lines, date_order, decimal)
    if driver_files:
        history = add_drivers(history, driver_files, date_order=date_order, decimal=decimal)
    known = {*table.names, *(driver.name for driver in history.drivers)}
    if driver_files:
        history = choice.applied(history)
    if country:
        history = add_holidays(history, country)
    choice.require(known | {driver.name for driver in history.drivers}, table.source)
    return history


def _names(typed: Sequence[str]) -> frozenset[str]:
    return frozenset(map(column_name, typed))


def _from_table(
    table: Table,
    columns: Columns,
    choice: DriverChoice,
    sum_lines: bool,
    date_order: DateOrder | None,
    decimal: str | None,
) -> History:
    days = read_dates(table.column(columns.date), date_order)
    lines = (columns.describe(table), describe_order(table.cells[columns.date], days))
    repeats = till.identical_lines(table) if sum_lines else ()
    numbers = NumberReader(table, decimal, (columns.date, columns.branch, columns.product))
    sold = np.concatenate([numbers.numbers(table.column(name)) for name in columns.sales])
    product = columns.product
    if columns.per_product:
        table, days, product = _stack(table, columns.sales), np.tile(days, len(columns.sales)), "product"
    totals, total_notes = total_rows(table, days, sold, columns.branch, product)
    if totals.any():
        table, days, sold = replace(table, cells=table.cells[~totals]), days[~totals], sold[~totals]
    grid = lay_out(table, days, columns.branch, product)
    if not sum_lines:
        grid.refuse_repeats(table)

    # One unknown till line makes the day's sum unknown.
    sales = np.where(grid.any(np.isnan(sold)), np.nan, grid.gather(sold, "sum"))
    is_open = _is_open(table, columns.open, grid, numbers)
    drivers = read_drivers(table, columns, grid, numbers, choice)
    values = drivers.used
    if sum_lines:
        unsold = till.unsold(grid, is_open)
        sales[unsold] = 0
        values = {driver: till.fill_driver(grid, cells, unsold) for driver, cells in values.items()}

    calendar = [np.broadcast_to(days, grid.shape) for days in calendar_values(grid.dates).T]
    return History(
        dates=grid.dates,
        series=grid.series,
        drivers=(*values, *CALENDAR),
        sales=np.where(is_open, sales, np.nan),
        values=np.stack([*values.values(), *calendar], axis=-1),
        open=is_open,
        listed=grid.listed(),
        past=_past(sales, is_open, grid),
        notes=(*total_notes, *grid.notes, *drivers.notes, *_closed_notes(sales, is_open)),
        reading=Reading(
            table.source, lines, grid.first_rows(table.rows), repeats, choice.named, drivers.set_aside
        ),
    )


def _stack(table: Table, products: Sequence[str]) -> Table:
    """A table with a column for each product as one with a row for each, without the sales."""
    limits.ROWS.check(len(table.cells) * len(products), table.source)
    others = table.cells.drop(columns=list(products))
    return replace(table, cells=pd.concat(others.assign(product=table.heading(name)) for name in products))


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
