"""Drivers from files of their own, joined to a history by date and, if present, branch or product."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.data.drivers.choice import DriverChoice
from babe_sim.data.drivers.events import NO_EVENT, event_drivers
from babe_sim.data.drivers.levels import with_more_drivers
from babe_sim.data.drivers.screening import objection_to_name
from babe_sim.data.history import Driver, History
from babe_sim.data.read.driver_columns import CALENDAR_NAMES, read_drivers
from babe_sim.data.read.driver_file import DriverFile
from babe_sim.data.tables.blanks import with_blanks_as_no
from babe_sim.data.tables.dates import Spelling
from babe_sim.data.tables.headings import names_a_level, names_events, names_special_days
from babe_sim.data.tables.numbers import NumberReader, is_unknown
from babe_sim.data.tables.table import Column, column_name
from babe_sim.errors import InputError

_PLAIN_NAMES = {"name", "title", "description"}
"""These head a list of events too, but say less about it than the file's name does."""


def add_drivers(history: History, paths: Sequence[Path], spelling: Spelling) -> History:
    """The history with the drivers of these files. A day without a row is unknown, or has no event."""
    for path in paths:
        file = DriverFile.open(path, history, spelling)
        history = _add(history, file, column_name(path.stem), spelling.decimal)
    return history


def _add(history: History, file: DriverFile, stem: str, decimal: str | None) -> History:
    table, columns = file.table, file.columns
    numbers = NumberReader(table, decimal, (columns.date, columns.branch, columns.product))
    if _lists_events(file, numbers):
        special, notes = _events(file, numbers, stem)
        others, otherwise = {}, "has no event"
    else:
        file.refuse_conflicts()
        special = _special_days(file, numbers)
        rest = replace(table, cells=table.cells.drop(columns=[driver.name for driver in special]))
        # Without a column of sales, it would pass for a table with a column for each product.
        long = replace(columns, sales=("sales",))
        found = read_drivers(rest, long, file.grid, numbers, DriverChoice(None, history.reading.named))
        others, notes = found.used, found.notes
        otherwise = f"has no {' or '.join(driver.name for driver in special)}" if special else "is unknown"
        otherwise += ", and is otherwise unknown" if special and others else ""
        notes += [f"Column {name!r} is no driver, and is ignored." for name in file.roles]

    drivers = {driver: file.spread(values, 0) for driver, values in special.items()}
    drivers |= {driver: file.spread(values, np.nan) for driver, values in others.items()}
    names = [driver.name for driver in drivers]
    if clash := [driver.name for driver in history.drivers if driver.name in names]:
        what = "file" if clash[0] not in table.names else "column"
        raise InputError(f"{table.source}: there is already a driver called {clash[0]!r}. Rename the {what}.")
    return with_more_drivers(
        history,
        drivers,
        table.source,
        f"{table.source} gives {', '.join(map(repr, names)) or 'no driver'}, joined by "
        f"{' and '.join(map(repr, columns.names))}. It has rows for {file.grid.present.any(axis=0).sum():,} "
        f"of the {len(history.dates):,} days; a day without one {otherwise}.",
        (f"{table.source}: {note}" for note in (*file.notes, *notes)),
    )


def _special_days(file: DriverFile, numbers: NumberReader) -> dict[Driver, Floats]:
    """The numbers that the file gives only for their special days, so that they are 0 on all others.

    Those are flags, if one is set in every row, or in most of a few; a lone column with one value; and a
    discount or the like that is never 0, in a file that skips most days.
    """
    names = [name for name in file.others if not objection_to_name(name) and name not in CALENDAR_NAMES]
    read = {name: numbers.numbers_unless_text(with_blanks_as_no(file.table.column(name))) for name in names}
    columns = {name: values for name, values in read.items() if values is not None and values.any()}
    flags = [name for name, values in columns.items() if np.isin(values, (0, 1)).all()]
    share_set = np.any([columns[name] for name in flags], axis=0).mean()
    listed = flags if share_set >= (2 / 3 if file.is_sparse else 1) else []
    for name, values in columns.items():
        constant = len(file.others) == 1 and np.ptp(values) == 0 and not names_a_level(name)
        if constant or (file.is_sparse and names_special_days(name) and (values > 0).all()):
            listed.append(name)
    return {Driver(name): np.nan_to_num(file.grid.gather(columns[name], "min")) for name in sorted(listed)}


def _lists_events(file: DriverFile, numbers: NumberReader) -> bool:
    """Daily weather is text too, so it takes a telling heading, or a file that skips most days."""
    if _event_column(file, numbers):
        return len(file.others) == 1 or file.is_sparse
    return not file.others and not file.roles


def _event_column(file: DriverFile, numbers: NumberReader) -> Column | None:
    for name in file.others:
        headed = name in _PLAIN_NAMES or names_events(name) or (file.is_sparse and names_special_days(name))
        column = file.table.column(name)
        alone = len(file.others) == 1 and "weather" not in name
        alone &= file.is_sparse or column.folded().nunique() == 1
        if (headed or alone) and numbers.numbers_unless_text(column) is None:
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
