"""Each series' days, from the rows of a table: sold, unsold, unknown, closed or planned."""

from dataclasses import replace

import numpy as np

from babe_sim.arrays import Flags, Floats
from babe_sim.data.history import History, Reading
from babe_sim.data.read.absent import Absent, describe, implicit_zeros
from babe_sim.data.read.grid import Grid


def daily_sales(
    grid: Grid, sold: Floats, open_rows: Flags | None, said: Absent | None, *, wide: bool, till: bool
) -> History:
    """A history that has no drivers yet.

    `sold` and `open_rows` have a value for each row, which may be of a `wide` table or a `till` line.
    """
    blank = grid.any(np.isnan(sold))
    # A wide table cannot leave out one series' day, so it has an empty cell where a long one has no row.
    void = blank if wide else _planned(grid, blank) & till
    known = grid.any(~np.isnan(sold)) & (void | ~blank)
    recorded, is_open = np.where(known, grid.aggregate(sold, "sum"), np.nan), _is_open(grid, open_rows)
    sales, past = np.where(is_open, recorded, np.nan), _past(recorded, is_open, grid)

    days = np.arange(len(grid.dates))
    absent = ~known & (void | ~grid.present) & is_open & (days < past)
    zeros = implicit_zeros(grid, sales, absent, said)
    sales[zeros] = 0
    listed, has_row = _between_ends(grid.present | zeros), grid.present.copy()
    if open_rows is None and past >= 7 and grid.frequency.is_daily:
        # A sheet with a row for every day, its days off too, does not open one by planning it.
        has_row[:, past:] &= ~grid.present[:, past - 7 + (days[past:] - past) % 7]
    unit = grid.frequency.unit
    ignored = np.count_nonzero(np.nan_to_num(recorded[~is_open]))
    notes = (f"Sales on {unit}s marked as closed are ignored ({ignored:,} in all).",) if ignored else ()
    reading = Reading(lines=tuple(describe(zeros, absent & listed & ~zeros, said, unit)))
    bare = History(grid.dates, grid.series, (), sales, np.empty((*grid.shape, 0)), is_open, listed, has_row)
    return replace(bare, frequency=grid.frequency, past=past, notes=notes, reading=reading)


def _planned(grid: Grid, blank: Flags) -> Flags:
    """Empty lines that are left over from planning, as they run on over days or across a branch.

    A lone one is a line of unknown quantity, which makes its day's sum unknown.
    """
    beside = np.pad(blank, ((0, 0), (1, 1)))
    return blank & (
        beside[:, :-2] | beside[:, 2:] | (grid.across_branch(np.add, blank.astype(np.float64)) > 1)
    )


def _is_open(grid: Grid, open_rows: Flags | None) -> Flags:
    """A series with no row on a day is closed if all the rows of its branch say so."""
    if open_rows is None:
        return np.ones(grid.shape, bool)
    said_open = grid.any(open_rows)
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


def _between_ends(cells: Flags) -> Flags:
    """From each series' first marked day to its last."""
    since_first = np.logical_or.accumulate(cells, axis=1)
    return since_first & np.logical_or.accumulate(cells[:, ::-1], axis=1)[:, ::-1]
