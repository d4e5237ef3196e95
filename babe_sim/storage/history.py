"""The whole history that a run folder keeps, in `history/`, with each version that an export revised."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.drivers.categories import as_category, recoded
from babe_sim.data.history import Driver
from babe_sim.data.records import Records
from babe_sim.data.tables.headings import STOCK_ROLES
from babe_sim.data.tables.table import column_name
from babe_sim.scenario.scenario import Scenario
from babe_sim.storage.revision import Revision

LATEST = "history/latest.parquet"


def kept_records(folder: Path, saved: Scenario, version: int) -> Records:
    """Those of a run. A checkpoint before version 7 had none beside it, and its own history stands in."""
    if version >= 7 and (records := Records.stored(folder / LATEST)):
        return records
    history = saved.history
    row, day = np.nonzero(history.has_row)
    rows = pd.DataFrame(history.series).take(row).reset_index(drop=True)
    rows = rows.assign(date=history.dates[day], sales=history.sales[row, day])
    stock = [name for name in STOCK_ROLES if getattr(history, name) is not None]
    for name in ["open"] * (not history.open.all()) + stock:
        rows[name] = 1.0 * getattr(history, name)[row, day]
    for driver, values in _as_given(saved).items():
        cells = values[row, day]
        rows[driver.name] = pd.Series(driver.levels).reindex(cells).array if driver.levels else cells
    return Records(rows.assign(**history.constants), history.frequency, stock=stock)


def with_kept_drivers(scenario: Scenario, saved: Scenario) -> Scenario:
    """A driver file may have let its oldest days go, as an export does. The saved values stand for those."""
    history, past = scenario.as_read, saved.history
    if history is None or not history.reading.since or history.frequency != past.frequency:
        return scenario
    earlier = {driver.name: (driver, values) for driver, values in _as_given(saved).items()}
    rows = np.array([history.row_of.get(each, -1) for each in past.series])
    drivers, values = list(history.drivers), history.values.copy()
    for at, driver in enumerate(history.drivers):
        was, cells = earlier.get(driver.name, (None, None))
        if not was or cells is None or was.is_category != driver.is_category:
            continue
        before = history.dates[history.dates < history.reading.since.get(driver.name, history.dates[0])]
        _, days, saved_days = np.intersect1d(before, past.dates, return_indices=True)
        levels = tuple(dict.fromkeys([*(driver.levels or ()), *(was.levels or ())]))
        cells = cells[np.ix_(rows >= 0, saved_days)]
        if was.levels:
            cells = recoded(cells, was.levels, levels)
        values[rows[rows >= 0, None], days, at] = cells
        if was.levels and len(days):
            drivers[at], values[..., at] = as_category(Driver(driver.name, levels), values[..., at])
    return scenario.with_history(replace(history, drivers=tuple(drivers), values=values))


def history_files(
    folder: Path, records: Records | None, earlier: Records | None = None, revision: Revision | None = None
) -> tuple[dict[str, bytes | pd.DataFrame], list[str]]:
    """What a run of these records writes under `history/`, and what to tell of it.

    The `earlier` ones that it carried on stay if it revised them, as do any others whose sales it lacks.
    """
    files: dict[str, bytes | pd.DataFrame] = {LATEST: records.content()} if records else {}
    notes = []

    def keep(content: bytes, name: object) -> str:
        stems = (f"history/{name}" + f"-{number}" * (number > 1) for number in range(1, 10**6))
        free = (each for each in stems if f"{each}.parquet" not in files)
        stem = next(each for each in free if not any(folder.glob(f"{each}.*")))
        files[f"{stem}.parquet"] = content
        return stem

    if records and earlier and revision and revision.notes():
        stem = keep(earlier.content(), earlier.last_sales)
        notes.append(f"The history as it was is kept as {folder / stem}.parquet.")
        if len(revision.table):
            files[f"{stem}.changes.csv"] = revision.table
            notes.append(f"All the changes are listed in {folder / stem}.changes.csv.")
    if (folder / LATEST).is_file() and (content := (folder / LATEST).read_bytes()) != files.get(LATEST):
        old = Records.stored(folder / LATEST)
        if not (old and ((earlier and old.rows.equals(earlier.rows)) or (records and records.holds(old)))):
            stem = keep(content, old.last_sales if old else "unreadable")
            notes.append(f"The folder had another history, which is kept as {folder / stem}.parquet.")
    return files, notes


def _as_given(saved: Scenario) -> dict[Driver, Floats]:
    """Its drivers by series and day, with the columns that stand in for some of them ahead of time."""
    history, given = saved.history, {}
    stand_ins = {
        column_name(name): column_name(by) for name, by in saved.settings.knowledge.forecasts.items()
    }
    for at, driver in enumerate(history.drivers):
        if driver not in CALENDAR:
            given[driver] = history.values[..., at]
        if driver.name in stand_ins:
            given[replace(driver, name=stand_ins[driver.name])] = history.foreseen[..., at]
    return given
