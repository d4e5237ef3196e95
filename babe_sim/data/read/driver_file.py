"""The rows of a driver file, matched to the series and days of a history."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from babe_sim.arrays import Dates, Floats, Ints
from babe_sim.data import limits
from babe_sim.data.calendar import DAY
from babe_sim.data.history import UNNAMED, History
from babe_sim.data.read.columns import Columns, guess_role
from babe_sim.data.read.grid import Grid, lay_out
from babe_sim.data.tables.dates import DateOrder, Spelling, days_from_text, is_day, without_times
from babe_sim.data.tables.headings import candidates
from babe_sim.data.tables.sources import open_table
from babe_sim.data.tables.table import ROLES, TEXT, Column, Table
from babe_sim.errors import InputError, suggest


@dataclass(frozen=True, eq=False)
class DriverFile:
    """A file without the rows that concern other days, branches or products than the history's."""

    table: Table
    columns: Columns
    grid: Grid
    positions: Ints
    """For each series of the history, the series of `grid` that speaks for it, or −1."""
    is_sparse: bool
    """Whether most days between the file's first and its last have no row."""
    notes: tuple[str, ...]

    @classmethod
    def open(cls, source: Path | pd.DataFrame, history: History, spelling: Spelling) -> Self:
        table = _by_day(open_table(source, None, spelling.encoding), spelling.date_order)
        date, branch, product = (
            next(iter(guess_role(table, role, table.names)), None) for role in ("date", "branch", "product")
        )
        if date is None:
            raise table.lacks("date", "Call the column of dates 'date'.")
        days = _days(table.column(date), spelling.date_order)
        wanted = np.isin(days, history.dates)
        if not wanted.any():
            raise InputError(
                f"{table.source}: none of its dates ({days.min()} to {days.max()}) is among those of the "
                f"sales ({history.dates[0]} to {history.dates[-1]}). Correct them, or leave the file out."
            )
        whole = lay_out(table, np.full(len(days), history.dates[0]), branch, product)
        positions, notes = _match(whole, history, table)
        wanted &= np.isin(whole.cells, positions)
        if not wanted.any():
            raise InputError(
                f"{table.source}: no row has both a date and a branch or product of the sales. "
                "Correct the rows, or leave the file out."
            )
        cells = whole.cells[wanted] * len(history.dates) + np.searchsorted(history.dates, days[wanted])
        is_sparse = 2 * len(np.unique(days)) <= np.ptp(days.astype(np.int64)) or days.min() == days.max()
        return cls(
            replace(table, cells=table.cells[wanted]),
            Columns(date, branch, product, (), None),
            Grid(history.dates, whole.series, cells, ()),
            positions,
            bool(is_sparse),
            (*table.notes, *notes),
        )

    @property
    def others(self) -> list[str]:
        """The columns that may be drivers."""
        return [name for name in self.table.names if name not in (*self.columns.names, *ROLES)]

    @property
    def roles(self) -> list[str]:
        """The columns, such as `open`, that only the sales file can give."""
        return [name for name in self.table.names if name in ROLES and name not in self.columns.names]

    def refuse_conflicts(self) -> None:
        """A row may be repeated, but not contradicted."""
        _, first, cell = np.unique(self.grid.cells, return_index=True, return_inverse=True)
        for column in map(self.table.column, self.others if self.grid.has_repeats else ()):
            said = pd.factorize(column.folded())[0][column.codes]
            if (differs := said != said[first][cell]).any():
                row = differs.argmax()
                day = self.grid.dates[self.grid.cells[row] % len(self.grid.dates)]
                raise InputError(
                    f"{self.table.source}: rows {column.rows[first[cell[row]]]} and {column.rows[row]} are "
                    f"both for {day}, but differ in column {column.name!r}. Remove one, or tell them apart "
                    "in a 'branch' or 'product' column. If they are events, call the column 'event'."
                )

    def spread(self, values: Floats, absent: float) -> Floats:
        """Values on the file's grid, by the history's series instead."""
        return np.where(self.positions[:, None] < 0, absent, values[self.positions])


def _by_day(table: Table, order: DateOrder | None) -> Table:
    """A table of spells, each with its first and last day, as one with a row for every day of them."""
    ends = [name for name in candidates("last day", table.names) if is_day(table.column(name).text().max())]
    starts = candidates("first day", table.names) or candidates("date", set(table.names) - set(ends))
    if len(starts) != 1 or len(ends) != 1:
        return table
    # Both columns together settle whether day or month comes first. A spell without an end is one day.
    start, end = (table.column(name) for name in (*starts, *ends))
    start_text, end_text = (each.text().take(each.codes).set_axis(table.rows) for each in (start, end))
    both = pd.concat([start_text, end_text.mask((end_text == "").to_numpy(bool), start_text)])
    first, last = _days(Table(table.source, both.to_frame(end.name)).column(end.name), order).reshape(2, -1)
    lengths = (last - first).astype(np.int64) + 1
    if (lengths < 1).any():
        row = table.rows[lengths.argmin()]
        raise InputError(f"{table.source}, row {row}: it ends before it starts. Correct its dates.")
    limits.ROWS.check(int(lengths.sum()), table.source)
    rows = np.repeat(np.arange(len(lengths)), lengths)
    days = first[rows] + (np.arange(len(rows)) - rows.searchsorted(rows)) * DAY
    cells = table.cells.drop(columns=[start.name, end.name]).iloc[rows]
    return replace(table, cells=cells.assign(date=days.astype(str)))


def _days(column: Column, order: DateOrder | None) -> Dates:
    """Unlike those of sales, these dates may be few and far apart."""
    column = without_times(column)
    days = days_from_text(column, order)
    column.refuse(np.isnat(days), "is not a date. Write a day such as 2024-01-31, or remove the row.")
    return days[column.codes]


def _match(grid: Grid, history: History, table: Table) -> tuple[Ints, tuple[str, ...]]:
    """Each series' position in the grid, and a note on those that have none."""
    ours, theirs = pd.DataFrame(history.series), pd.DataFrame(grid.series)
    keys = [role for role in theirs if (theirs[role] != UNNAMED).any()]
    if not keys:
        return np.zeros(len(ours), np.int64), ()
    for role in keys:
        if (ours[role] == UNNAMED).all():
            if theirs[role].nunique() > 1:
                raise InputError(
                    f"{table.source}: it tells one {role} from another, but the sales name no {role}. "
                    f"Keep the rows of one {role} only, or add that column to the sales."
                )
            ours[role] = theirs[role].iloc[0]
    positions = folded_names(theirs[keys]).get_indexer(folded_names(ours[keys]))
    if (positions < 0).all():
        given = " / ".join(theirs[keys].iloc[0])
        offer = suggest(given, (" / ".join(names) for names in ours[keys].to_numpy()))
        raise InputError(
            f"{table.source}, row {table.rows[grid.cells.argmin()]}: the sales have no {' and '.join(keys)} "
            f"{given!r}, nor any other of this file. {offer} Spell the names as the sales do."
        )
    missed = [str(history.series[at]) for at in np.flatnonzero(positions < 0)]
    note = f"It has no row for {len(missed):,} of the series, such as {''.join(missed[:1])!r}."
    return positions, (note,) if missed else ()


def folded_names(names: pd.DataFrame) -> pd.MultiIndex:
    rows = np.arange(len(names))
    return pd.MultiIndex.from_arrays(
        [Column("", role, rows, rows, names[role].astype(TEXT)).folded() for role in names]
    )
