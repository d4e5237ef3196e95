"""The readers. `read_history` turns a file or a DataFrame into a validated history."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, get_args

import numpy as np
import pandas as pd

from babe_sim.data.calendar import calendar_drivers, calendar_values
from babe_sim.data.drivers.choice import DriverChoice
from babe_sim.data.drivers.public_holidays import add_holidays
from babe_sim.data.history import DAYS_OPEN, History, Reading
from babe_sim.data.read.absent import Absent
from babe_sim.data.read.columns import Columns, find_columns
from babe_sim.data.read.daily import daily_sales
from babe_sim.data.read.doubts import doubts
from babe_sim.data.read.driver_columns import impute_driver, read_drivers, sample_lines
from babe_sim.data.read.driver_files import add_drivers
from babe_sim.data.read.grid import build_grid
from babe_sim.data.read.periods import Period, read_dating, read_days_open
from babe_sim.data.read.pivots import (
    melt_days,
    melt_products,
    total_rows,
    with_joined_year,
    without_other_columns,
    without_subtotals,
)
from babe_sim.data.read.stock import require_stock, stock_by_row, with_stock
from babe_sim.data.read.summing import summed
from babe_sim.data.tables.dates import DateOrder, Spelling
from babe_sim.data.tables.headings import period_columns
from babe_sim.data.tables.numbers import NumberReader
from babe_sim.data.tables.sources import open_table
from babe_sim.data.tables.table import Table, column_name, column_names, option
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
    sold_out: str | None = None,
    leftover: str | None = None,
    drivers: Names | None = None,
    categories: Names = (),
    known_ahead: Names = (),
    driver_files: str | Path | Sequence[str | Path] = (),
    country: str | None = None,
    sum_lines: bool = False,
    period: str | None = None,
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
    length = Period.of(period) if period else None
    table, spelling = open_table(source, sheet, encoding), Spelling(date_order, decimal, encoding)
    by_day = None if date or sales else melt_days(table)
    table = by_day or (with_joined_year(table) if not date or period_columns([column_name(date)]) else table)
    chosen = None if drivers is None else frozenset(column_names(drivers))
    choice = DriverChoice(chosen, frozenset(column_names(known_ahead)), frozenset(column_names(categories)))
    asked = {"date": date, "branch": branch, "product": product, "open": open}
    for role, name in {"sold_out": sold_out, "leftover": leftover}.items():
        if by_day and name:
            raise InputError(
                f"{table.source}: beside a column for each day, {name!r} cannot say which day it is about. "
                f"Give each day a row, or leave out {option(role)}."
            )
        asked[role] = "" if by_day else name
    sold = None if sales is None else column_names(sales)
    columns = find_columns(table, asked, sold, choice.named | choice.categories, sum_lines)
    if by_day:
        table = without_other_columns(table, columns.names)
    wide = by_day is not None or columns.per_product
    history = _from_table(table, columns, choice, sum_lines, absent, length, spelling, wide)
    if length and length.unit != history.frequency.unit:
        history = summed(history, length, absent)
    history = replace(history, notes=(*history.notes, *require_stock(history, columns), *doubts(history)))
    files = [driver_files] if isinstance(driver_files, str | Path) else driver_files
    for file in files:
        history = add_drivers(history, Path(file), spelling)
    known = {*table.names, *(driver.name for driver in history.drivers)}
    if files:
        history = choice.applied(history)
    if country:
        history = add_holidays(history, country)
    choice.require(known | {driver.name for driver in history.drivers}, table.source)
    return history


def _from_table(
    table: Table,
    columns: Columns,
    choice: DriverChoice,
    sum_lines: bool,
    said: Absent | None,
    period: Period | None,
    spelling: Spelling,
    wide: bool,
) -> History:
    table = without_subtotals(table, columns.date)
    dating = read_dating(table.column(columns.date), spelling.date_order, period, sum_lines)
    days, lines = dating.dates[~dating.partial], [columns.describe(table), dating.line]
    if dating.partial.any():
        at = dating.partial.argmax()
        note = (
            f"The rows of {dating.dates[at]} are left out, from row {table.rows[at]}: "
            f"going by their date, they are only part of a {dating.frequency.unit}."
        )
        table = replace(table, cells=table.cells[~dating.partial], notes=(*table.notes, note))
    # Where a line is one unit, two of the same are simply two units.
    repeats = table.duplicate_rows() if sum_lines and columns.sales else ()
    numbers = NumberReader(table, spelling.decimal, (columns.date, columns.branch, columns.product))
    amounts = [numbers.numbers(table.column(name)) for name in columns.sales]
    sold, product = np.concatenate(amounts or [np.ones(len(days))]), columns.product
    stock = stock_by_row(table, columns, numbers) if columns.sold_out or columns.leftover else None
    if columns.per_product:
        table, product = melt_products(table, columns.sales), "product"
        days = np.tile(days, len(columns.sales))
    labels = table.labels(columns.branch, product)
    totals, total_notes = total_rows(labels, days, sold)
    if totals.any():
        table, days, sold = replace(table, cells=table.cells[~totals]), days[~totals], sold[~totals]
        labels = table.labels(columns.branch, product)
    grid = build_grid(labels, days, table.source, dating.frequency)
    if not sum_lines and columns.sales:
        grid.refuse_repeats(table)

    open_rows = numbers.is_open(table.column(columns.open)) if columns.open else None
    if not grid.frequency.is_daily and DAYS_OPEN not in columns.names:
        choice = replace(choice, known_ahead=choice.known_ahead | {DAYS_OPEN})
        if DAYS_OPEN in table.names:
            trading = read_days_open(table.column(DAYS_OPEN), numbers, grid.frequency) != 0
            open_rows = trading if open_rows is None else open_rows & trading
    daily = daily_sales(grid, sold, open_rows, said, wide=wide, till=sum_lines)
    drivers = read_drivers(table, columns, grid, numbers, choice)
    unsold = (daily.sales == 0) & ~grid.present
    values = [impute_driver(grid, *each, unsold) for each in drivers.used.items()]
    calendar = [np.broadcast_to(days, grid.shape) for days in calendar_values(grid.dates, grid.frequency).T]
    history = replace(
        daily,
        drivers=(*drivers.used, *calendar_drivers(grid.frequency)),
        values=np.stack([*values, *calendar], axis=-1),
        constants=drivers.constants,
        notes=(*table.notes, *total_notes, *grid.notes, *drivers.notes, *daily.notes),
        reading=Reading(
            table.source,
            (*lines, *daily.reading.lines),
            grid.first_rows(table.rows),
            repeats,
            choice.named,
            drivers.set_aside,
            sample_lines(grid, sold, drivers.by_line),
        ),
    )
    return history if stock is None else with_stock(history, grid, columns, stock[:, ~totals])
