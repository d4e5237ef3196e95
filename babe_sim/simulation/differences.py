"""The first difference between a checkpoint and what is to be resumed from it, as a sentence."""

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


def history_difference(saved: History, all_series: int, elapsed: int, part: History, whole: History) -> str:
    """Days may be added to the end, and those after the last sales may change, as plans and weather do.

    Blanks may be filled in on days that the agents have not yet lived.
    """
    days = days_with_sales(saved)
    if saved.series != part.series or all_series != len(whole.series):
        for series in sorted(set(saved.series) - set(whole.series)):
            return f"{series} is missing."
        for series in sorted(set(part.series) - set(saved.series)):
            return f"{series} is new."
        return f"there were {all_series} series, and there are now {len(whole.series)}."
    if saved.dates[0] != part.dates[0] or len(saved.dates) > len(part.dates):
        was, now = (f"{each.dates[0]} to {each.dates[-1]}" for each in (saved, part))
        return f"the data ran from {was}, and now runs from {now}."
    drivers = {driver.name: driver for driver in part.drivers}
    for driver in saved.drivers:
        if driver.name not in drivers or drivers[driver.name].is_category != driver.is_category:
            return f"the driver {driver.name!r} is missing, or of another kind."

    found = []
    for (name, before), (_, after) in zip(_columns(saved, days), _columns(part, days), strict=True):
        blank = before != before
        changed = (before != after) & ~(blank & ((after != after) | (np.arange(days) >= elapsed)))
        for day, row in np.argwhere(changed.T)[:1]:
            was, now = (_shown(each[row, day]) for each in (before, after))
            found.append(
                (day, f"{name} for {saved.series[row]} on {saved.dates[day]} was {was}, and is now {now}.")
            )
    return min(found, key=lambda entry: entry[0], default=(0, ""))[1]


def days_with_sales(history: History) -> int:
    """How many days there are up to the last known sales."""
    return int(np.flatnonzero(~np.isnan(history.sales).all(axis=0)).max(initial=-1)) + 1


def _columns(history: History, days: int) -> list[tuple[str, Any]]:
    columns = [("open", history.open[:, :days].astype(np.float64)), ("sales", history.sales[:, :days])]
    grids = {"": history.values} | ({} if history.ahead is None else {", as known ahead,": history.ahead})
    for suffix, values in grids.items():
        for i, driver in enumerate(history.drivers):
            cells: Any = values[:, :days, i]
            if driver.levels:
                cells = np.array([*driver.levels, np.nan], dtype=object)[
                    np.nan_to_num(cells, nan=-1).astype(int)
                ]
            columns.append((driver.name + suffix, cells))
    return columns


def _shown(cell: float | str) -> str:
    return repr(cell) if isinstance(cell, str) else "empty" if np.isnan(cell) else f"{cell:.12g}"


def _flat(keys: dict[str, Any]) -> dict[str, Any]:
    tables = {name: value if isinstance(value, dict) else {"": value} for name, value in keys.items()}
    return {
        f"{name}.{key}".rstrip("."): value for name, table in tables.items() for key, value in table.items()
    }
