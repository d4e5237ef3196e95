"""What differs between a checkpoint and what is to be resumed from it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.check import left_out
from babe_sim.data.drivers.categories import recoded
from babe_sim.data.drivers.public_holidays import is_holiday_driver
from babe_sim.data.history import History, Series
from babe_sim.data.tables.headings import STOCK_ROLES
from babe_sim.scenario.settings import Settings
from babe_sim.storage.record import flattened

FREE = {"title", "description", "credit", "format_version", "attributes", "data", "quantiles"}
"""These change nothing that is learnt, except through the history, which is compared for itself."""

AHEAD = ", as known ahead,"

CHANGE = ["date", "branch", "product", "column", "was", "now"]


def settings_difference(saved: Settings, given: Settings) -> str:
    before, after = (dict(flattened(each.model_dump(mode="json", exclude=FREE))) for each in (saved, given))
    for key in before | after:
        # A market may go on for more days, as a file may.
        if after.get(key) != before.get(key) and key != "market.days":
            was, now = ("not set" if each is None else each for each in (before.get(key), after.get(key)))
            return f"{key} was {was}, and is now {now}."
    return ""


def lost_column(saved: History, now: History, reread: bool) -> str:
    """What a later history lacks, though it may not. One that is `reread` by other rules may lack drivers."""
    if saved.frequency.unit != now.frequency.unit:
        return f"a period was a {saved.frequency.unit}, and is now a {now.frequency.unit}."
    for name in sorted(_stock(saved) - _stock(now)):
        return f"the column {name!r} is missing."
    if reread or _stock(now) - _stock(saved):  # A driver may be the very column that is now read as stock.
        return ""
    has_holidays = any(is_holiday_driver(each.name) for each in now.drivers)
    for name, _ in sorted(_kinds(saved) - _kinds(now)):
        if name not in left_out(now).values() and not (has_holidays and is_holiday_driver(name)):
            return f"the driver {name!r} is missing, or of another kind. It may also come in a --driver-file."
    return ""


def other_layout(saved: History, now: History) -> Iterator[str]:
    """The ways, other than its cells, in which a later history is not that of a saved pool."""
    if saved.dates[0] != now.dates[0]:
        yield f"the data began on {saved.dates[0]}, and now begins on {now.dates[0]}."
    yield from (f"the data now gives {name!r}." for name in sorted(_stock(now) - _stock(saved)))
    for name, _ in sorted(_kinds(saved) - _kinds(now)):
        yield f"the data now reads differently: the driver {name!r} is left out, or of another kind."
    yield from (f"the driver {name!r} is new." for name, _ in sorted(_kinds(now) - _kinds(saved)))


def changed_cells(saved: History, now: History, days: int) -> pd.DataFrame:
    """Those of the first `days` of a saved history that a later one has otherwise, in order of date.

    Beside the columns of a `CHANGE` there are its `day`, whether it is one `amount` sold for another, and
    whether a row `stated` it or was `dropped`. Sales without a row are judged, and may be judged anew.
    """
    days = min(days, len(saved.dates))
    rows = np.array([now.row_of.get(each, -1) for each in saved.series])
    positions = now.frequency.positions(now.dates[0], saved.dates[:days])
    is_there = (rows >= 0)[:, None] & (positions >= 0) & (positions < len(now.dates))
    cells = np.ix_(rows, positions.clip(0, len(now.dates) - 1))
    had_row, has_row = saved.has_row[:, :days], now.has_row[cells] & is_there
    sales = saved.sales[:, :days], np.where(is_there, now.sales[cells], np.nan)
    is_kept = np.isnan(sales[0]) == np.isnan(sales[1])
    later, found = _columns(now), []
    for name, (grid, levels) in _columns(saved).items():
        if name not in later or (levels is None) != (later[name][1] is None):
            continue
        before, after = 1.0 * grid[:, :days], np.where(is_there, later[name][0][cells], np.nan)
        if levels is not None:
            levels = tuple(dict.fromkeys([*levels, *later[name][1]]))
            after = recoded(after, later[name][1], levels)
        # A spreadsheet saves fewer digits than it was given.
        differs: Flags = ~np.isclose(before, after, rtol=1e-8, atol=0, equal_nan=True)
        if name == "sales":
            stated = (had_row & has_row) | (np.nan_to_num(before) != np.nan_to_num(after))
        else:
            # Where a row has come or gone, its sales tell that for all its cells.
            stated = had_row & has_row & (is_kept | (name not in STOCK_ROLES)) & (not is_holiday_driver(name))
            differs &= is_there
        row, day = np.nonzero(differs)
        table = {"day": day, "row": row, "column": name, "stated": stated[differs]}
        table["dropped"] = (had_row & ~has_row)[differs]
        table |= {"was": _named(before[differs], levels), "now": _named(after[differs], levels)}
        found.append(pd.DataFrame(table).assign(amount=is_kept[differs] & (name in ("sales", *STOCK_ROLES))))
    changes = pd.concat([each for each in found if len(each)] or found[:1]).sort_values(
        "day", kind="stable", ignore_index=True
    )
    names = pd.DataFrame(saved.series).take(changes.row).reset_index(drop=True)
    return changes.assign(date=saved.dates[changes.day], **names)


def sentences(changes: pd.DataFrame) -> list[str]:
    return [
        f"{each.column} for {Series(each.branch, each.product)} on {each.date:%F} "
        f"was {_shown(each.was)}, and is now {_shown(each.now)}."
        for each in changes.itertuples()
    ]


def days_with_sales(history: History) -> int:
    """How many days there are up to the last known sales."""
    return int(np.flatnonzero(~np.isnan(history.sales).all(axis=0)).max(initial=-1)) + 1


def _stock(history: History) -> set[str]:
    return {name for name in STOCK_ROLES if getattr(history, name) is not None}


def _kinds(history: History) -> set[tuple[str, bool]]:
    return {(driver.name, driver.is_category) for driver in history.drivers}


def _columns(history: History) -> dict[str, tuple[Any, Any]]:
    """Each column's cells by series and day, and its levels if it has any."""
    names = "open", "sales", "leftover", "sold_out"  # The leftover decides the flag, so it is named first.
    columns: dict[str, Any] = {name: (getattr(history, name), None) for name in names}
    for suffix, values in {"": history.values, AHEAD: history.ahead}.items():
        for at, driver in enumerate(history.drivers):
            if values is not None and driver not in CALENDAR:
                columns[driver.name + suffix] = values[..., at], driver.levels
    return {name: each for name, each in columns.items() if each[0] is not None}


def _named(cells: Floats, levels: tuple[str, ...] | None) -> Any:
    return cells if levels is None else pd.Series(levels, dtype=object).reindex(cells).to_numpy()


def _shown(cell: float | str) -> str:
    return repr(cell) if isinstance(cell, str) else "empty" if np.isnan(cell) else f"{cell:.12g}"
