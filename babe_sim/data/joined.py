"""Drivers from files of their own, joined to a history by date and, if present, branch or product."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.data.added import with_more_drivers
from babe_sim.data.dates import DateOrder
from babe_sim.data.driver_choice import DriverChoice
from babe_sim.data.driver_file import DriverFile
from babe_sim.data.drivers import read_drivers
from babe_sim.data.events import NO_EVENT, event_drivers
from babe_sim.data.headings import names_events
from babe_sim.data.history import Driver, History
from babe_sim.data.numbers import NumberReader, is_unknown
from babe_sim.data.table import Column, column_name
from babe_sim.errors import InputError

_PLAIN_NAMES = {"name", "title", "description"}
"""These head a list of events too, but say less about it than the file's name does."""


def add_drivers(
    history: History,
    paths: Sequence[Path],
    *,
    date_order: DateOrder | None = None,
    decimal: str | None = None,
) -> History:
    """The history with the drivers of these files. A day without a row is unknown, or has no event."""
    for path in paths:
        history = _add(history, DriverFile.open(path, history, date_order), column_name(path.stem), decimal)
    return history


def _add(history: History, file: DriverFile, stem: str, decimal: str | None) -> History:
    table, columns = file.table, file.columns
    numbers = NumberReader(table, decimal, (columns.date, columns.branch, columns.product))
    if _lists_events(file, numbers):
        drivers, notes = _events(file, numbers, stem)
        absent, otherwise = 0.0, "has no event"
    else:
        file.refuse_conflicts()
        # Without a column of sales, it would pass for a table with a column for each product.
        long = replace(columns, sales=("sales",))
        found = read_drivers(table, long, file.grid, numbers, DriverChoice(None, history.reading.named))
        drivers, notes = found.used, found.notes
        absent, otherwise = np.nan, "is unknown"
        notes += [f"Column {name!r} is no driver, and is ignored." for name in file.roles]

    names = [driver.name for driver in drivers]
    if clash := [driver.name for driver in history.drivers if driver.name in names]:
        what = "file" if clash[0] not in table.names else "column"
        raise InputError(f"{table.source}: there is already a driver called {clash[0]!r}. Rename the {what}.")
    return with_more_drivers(
        history,
        {driver: file.spread(values, absent) for driver, values in drivers.items()},
        table.source,
        f"{table.source} gives {', '.join(map(repr, names)) or 'no driver'}, joined by "
        f"{' and '.join(map(repr, columns.names))}. It has rows for {file.grid.present.any(axis=0).sum():,} "
        f"of the {len(history.dates):,} days; a day without one {otherwise}.",
        (f"{table.source}: {note}" for note in (*file.notes, *notes)),
    )


def _lists_events(file: DriverFile, numbers: NumberReader) -> bool:
    """Daily weather is text too, so it takes a telling heading, or a file that skips most days."""
    if _event_column(file, numbers):
        return len(file.others) == 1 or file.is_sparse
    return not file.others and not file.roles


def _event_column(file: DriverFile, numbers: NumberReader) -> Column | None:
    for name in file.others:
        headed = name in _PLAIN_NAMES or names_events(name)
        alone = file.is_sparse and len(file.others) == 1 and "weather" not in name
        if (headed or alone) and numbers.numbers_unless_text(column := file.table.column(name)) is None:
            return column
    return None


def _events(file: DriverFile, numbers: NumberReader, stem: str) -> tuple[dict[Driver, Floats], list[str]]:
    """A file of nothing but dates lists one event, which is called after the file."""
    column = _event_column(file, numbers)
    if column is None:
        return event_drivers(stem, {stem: set(file.grid.cells.tolist())}, file.grid.shape), []
    names = column.folded().mask(is_unknown(column), NO_EVENT).take(column.codes)
    events = defaultdict(set)
    for name, cell in zip(names, file.grid.cells.tolist(), strict=True):
        if name not in (NO_EVENT, "no"):
            events[name].add(cell)
    notes = [
        f"Column {name!r} is left out: this is a list of events. To use it, give it a file of its own."
        for name in file.others
        if name != column.name
    ]
    driver = stem if column.name in _PLAIN_NAMES else column.name
    return event_drivers(driver, events, file.grid.shape, file.table.source), notes
