"""The one reader: a file or a DataFrame in, a validated history out."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats
from babe_sim.data import till
from babe_sim.data.calendar import CALENDAR, calendar_values
from babe_sim.data.dates import DateOrder, read_dates
from babe_sim.data.drivers import read_drivers
from babe_sim.data.grid import Grid, lay_out
from babe_sim.data.history import History
from babe_sim.data.numbers import NumberReader
from babe_sim.data.sources import open_table
from babe_sim.data.table import Table


def read_history(
    source: Path | pd.DataFrame,
    *,
    drivers: Sequence[str] | None = None,
    sum_lines: bool = False,
    date_order: DateOrder | None = None,
    decimal: Literal[".", ","] | None = None,
) -> History:
    """Read a long table of `date, branch, product, sales` and drivers, or raise `InputError`.

    `drivers` names exactly the columns to use; by default all are, but for those in the history's notes.
    `sum_lines` adds up till lines. `date_order` and `decimal` settle what the cells leave open.

    >>> history = read_history(pd.DataFrame({"date": ["2024-02-28", "2024-03-01"], "sales": [4, 6]}))
    >>> history.sales
    array([[ 4., nan,  6.]])
    """
    table = open_table(source)
    table.require(("date", "sales"), "The header needs columns called 'date' and 'sales'.")
    grid = lay_out(table, read_dates(table.column("date"), date_order))
    if not sum_lines:
        grid.refuse_repeats(table)

    numbers = NumberReader(table, decimal)
    sales = _sales(table, grid, numbers)
    is_open = _is_open(table, grid, numbers)
    values, driver_notes = read_drivers(table, grid, numbers, drivers)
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
        notes=(*grid.notes, *driver_notes, *_closed_notes(sales, is_open)),
    )


def _sales(table: Table, grid: Grid, numbers: NumberReader) -> Floats:
    """Sales by series and day. One unknown till line makes the day's sum unknown."""
    sales = numbers.numbers(table.column("sales"))
    return np.where(grid.any(np.isnan(sales)), np.nan, grid.gather(sales, "sum"))


def _is_open(table: Table, grid: Grid, numbers: NumberReader) -> Flags:
    """A series with no row on a day is closed if all the rows of its branch say so."""
    if "open" not in table.names:
        return np.ones(grid.shape, bool)
    said_open = grid.any(numbers.is_open(table.column("open")))
    branch_open = grid.across_branch(np.logical_or, said_open)
    return np.where(grid.present, said_open, branch_open | ~grid.across_branch(np.logical_or, grid.present))


def _closed_notes(sales: Floats, is_open: Flags) -> list[str]:
    count = np.count_nonzero(np.nan_to_num(sales[~is_open]))
    return [f"Sales on days marked as closed are ignored ({count:,} in all)."] if count else []
