"""What differs between a checkpoint and what is to be resumed from it, as sentences."""

from typing import Any

import numpy as np

from babe_sim.data.history import History
from babe_sim.simulation.settings import Settings

FREE = {"title", "description", "credit", "format_version", "attributes", "data"}
"""These change no forecast, except through the history, which is compared for itself."""


def settings_difference(saved: Settings, given: Settings) -> str:
    before, after = (_flat(each.model_dump(mode="json", exclude=FREE)) for each in (saved, given))
    for key, value in before.items():
        if after[key] != value:
            was, now = ("not set" if each is None else each for each in (value, after[key]))
            return f"{key} was {was}, and is now {now}."
    return ""


def history_difference(saved: History, elapsed: int, whole: History) -> str:
    """`saved` is one shard of an earlier history, of which `elapsed` days were lived.

    Days may be added to the end, and those after the last sales may change, as plans and weather do. Blanks
    may be filled in on days that the agents have not yet lived. Zeros may bridge the gap to a new till line.
    """
    days = days_with_sales(saved)
    for series in saved.series:
        if series not in whole.row_of:
            return f"{series} is missing."
    if saved.dates[0] != whole.dates[0] or len(saved.dates) > len(whole.dates):
        was, now = (f"{each.dates[0]} to {each.dates[-1]}" for each in (saved, whole))
        return f"the data ran from {was}, and now runs from {now}."
    drivers = {driver.name: driver for driver in whole.drivers}
    for driver in saved.drivers:
        if driver.name not in drivers or drivers[driver.name].is_category != driver.is_category:
            return f"the driver {driver.name!r} is missing, or of another kind."

    found, later = [], _columns(_same_series(saved, whole), days)
    unlisted = ~saved.listed[:, :days]
    for name, before in _columns(saved, days).items():
        after, blank = later[name], before != before
        free = (after != after) | (np.arange(days) >= elapsed) | (unlisted & (name != "sales" or after == 0))
        # A spreadsheet saves fewer digits than it was given.
        same = before == after if before.dtype == object else np.isclose(before, after, rtol=1e-8, atol=0)
        for day, row in np.argwhere((~same & ~(blank & free)).T)[:1]:
            was, now = (_shown(each[row, day]) for each in (before, after))
            found.append(
                (day, f"{name} for {saved.series[row]} on {saved.dates[day]} was {was}, and is now {now}.")
            )
    return min(found, key=lambda entry: entry[0], default=(0, ""))[1]


def additions(saved: History, elapsed: int, whole: History) -> list[str]:
    """What a history without differences has gained, that the saved shard has no place for."""
    known = {driver.name for driver in saved.drivers}
    bridged = ~saved.listed[:, :elapsed] & _same_series(saved, whole).listed[:, :elapsed]
    return [
        *(f"the driver {driver.name!r} is new." for driver in whole.drivers if driver.name not in known),
        *(f"{saved.series[row]} is back after a gap." for row in np.flatnonzero(bridged.any(axis=1))),
    ]


def days_with_sales(history: History) -> int:
    """How many days there are up to the last known sales."""
    return int(np.flatnonzero(~np.isnan(history.sales).all(axis=0)).max(initial=-1)) + 1


def _same_series(saved: History, whole: History) -> History:
    return whole.part([whole.row_of[series] for series in saved.series])


def _columns(history: History, days: int) -> dict[str, Any]:
    columns = {"open": history.open[:, :days].astype(np.float64), "sales": history.sales[:, :days]}
    grids = {"": history.values} | ({} if history.ahead is None else {", as known ahead,": history.ahead})
    for suffix, values in grids.items():
        for i, driver in enumerate(history.drivers):
            cells: Any = values[:, :days, i]
            if driver.levels:
                cells = np.array([*driver.levels, np.nan], dtype=object)[
                    np.nan_to_num(cells, nan=-1).astype(int)
                ]
            columns[driver.name + suffix] = cells
    return columns


def _shown(cell: float | str) -> str:
    return repr(cell) if isinstance(cell, str) else "empty" if np.isnan(cell) else f"{cell:.12g}"


def _flat(keys: dict[str, Any]) -> dict[str, Any]:
    tables = {name: value if isinstance(value, dict) else {"": value} for name, value in keys.items()}
    return {
        f"{name}.{key}".rstrip("."): value for name, table in tables.items() for key, value in table.items()
    }
