"""What differs between a checkpoint and what is to be resumed from it, as sentences."""

from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from babe_sim.data.check import left_out
from babe_sim.data.drivers.public_holidays import is_holiday_driver
from babe_sim.data.history import UNNAMED, History
from babe_sim.data.tables.headings import STOCK_ROLES
from babe_sim.scenario.settings import Settings

FREE = {"title", "description", "credit", "format_version", "attributes", "data", "quantiles"}
"""These change nothing that is learnt, except through the history, which is compared for itself."""

AHEAD = ", as known ahead,"


def settings_difference(saved: Settings, given: Settings) -> str:
    before, after = (_flat(each.model_dump(mode="json", exclude=FREE)) for each in (saved, given))
    for key in before | after:
        # A market may go on for more days, as a file may.
        if after.get(key) != before.get(key) and key != "market.days":
            was, now = ("not set" if each is None else each for each in (before.get(key), after.get(key)))
            return f"{key} was {was}, and is now {now}."
    return ""


class Differences(NamedTuple):
    """How a saved pool's history stands to a later one."""

    change: str
    """The first thing that differs, though it may not."""
    news: list[str]
    """What has been added or now reads differently, so that the agents must learn afresh."""


def history_differences(
    saved: History, first_scored: int, elapsed: int, whole: History, reread: bool, country: bool
) -> Differences:
    """`saved` is one pool of an earlier history, of which `elapsed` days were lived.

    Days may be added to the end, and those after the last sales may change, as plans and weather do. Blanks
    and rows may be filled in on days that the agents have not yet lived. What the file itself does not say,
    such as a `country`'s holidays or the sales of a day without a row, may change on any day. If the file is
    `reread` by other rules than it was, so may any driver, and names that depend on those rules.
    """

    def may_change(driver: str) -> bool:
        return reread or (country and is_holiday_driver(driver.removesuffix(AHEAD)))

    if saved.frequency.unit != whole.frequency.unit:
        return Differences(f"a period was a {saved.frequency.unit}, and is now a {whole.frequency.unit}.", [])
    names = {name for series in whole.series for name in series}
    for series in saved.series:
        if series not in whole.row_of:
            lost = set(series) - names
            if reread and lost and all(name == UNNAMED or not name.isascii() for name in lost):
                return Differences("", [f"the data now reads differently: {series} has another name."])
            return Differences(f"{series} is missing.", [])
    if saved.dates[0] != whole.dates[0] or max(days_with_sales(saved), first_scored + 1) > len(whole.dates):
        was, now = (f"{each.dates[0]} to {each.dates[-1]}" for each in (saved, whole))
        return Differences(f"the data ran from {was}, and now runs from {now}.", [])

    same, days = _same_series(saved, whole), days_with_sales(saved)
    kinds = {driver.name: driver.is_category for driver in whole.drivers}
    lost = {driver.name for driver in saved.drivers if kinds.get(driver.name) != driver.is_category}
    screened = left_out(whole).values()
    changes: list[tuple[int, str]] = []
    news: list[tuple[int, str]] = []
    stock, stock_now = (
        {name for name in STOCK_ROLES if getattr(each, name) is not None} for each in (saved, whole)
    )
    changes += [(-1, f"the column {name!r} is missing.") for name in sorted(stock - stock_now)]
    for name in sorted(lost):
        if stock_now - stock:  # It may be the very column that is now read as stock.
            continue
        sentence = f"the driver {name!r} is missing, or of another kind."
        (news if may_change(name) or name in screened else changes).append((-1, sentence))

    later, unlived = _columns(same, days), np.arange(days) >= elapsed
    had_no_row, has_no_row = ~saved.has_row[:, :days], ~same.has_row[:, :days]
    for name, before in _columns(saved, days).items():
        if name.removesuffix(AHEAD) in lost or name not in later:
            continue
        after, blank = later[name], before != before
        # A spreadsheet saves fewer digits than it was given.
        equal = before == after if before.dtype == object else np.isclose(before, after, rtol=1e-8, atol=0)
        free = (blank & (after != after)) | ((blank | had_no_row) & unlived)
        if name == "sales":
            judged = (np.nan_to_num(before) == 0) & (np.nan_to_num(after) == 0)
        elif name in stock:
            # Sales that are filled in or emptied are judged for themselves.
            free |= np.isnan(saved.sales[:, :days]) != np.isnan(same.sales[:, :days])
            free |= blank & ~saved.listed[:, :days]
            judged = np.zeros_like(free)
        else:
            free |= blank & ~saved.listed[:, :days]
            judged = (had_no_row & has_no_row) | may_change(name)
        for found, cells in ((news, judged), (changes, ~judged)):
            for day, row in np.argwhere((cells & ~equal & ~free).T)[:1]:
                was, now = (_shown(each[row, day]) for each in (before, after))
                place = f"{name} for {saved.series[row]} on {saved.dates[day]}"
                found.append((day, f"{place} was {was}, and is now {now}."))

    known = {driver.name for driver in saved.drivers}
    bridged = ~saved.listed[:, :elapsed] & same.listed[:, :elapsed]
    return Differences(
        min(changes, key=itemgetter(0), default=(0, ""))[1],
        [
            *(f"the data now gives {name!r}." for name in sorted(stock_now - stock)),
            *(f"the data now reads differently: {each}" for _, each in sorted(news, key=itemgetter(0))),
            *(f"the driver {driver.name!r} is new." for driver in whole.drivers if driver.name not in known),
            *(f"{saved.series[row]} is back after a gap." for row in np.flatnonzero(bridged.any(axis=1))),
        ],
    )


def days_with_sales(history: History) -> int:
    """How many days there are up to the last known sales."""
    return int(np.flatnonzero(~np.isnan(history.sales).all(axis=0)).max(initial=-1)) + 1


def _same_series(saved: History, whole: History) -> History:
    return whole.part([whole.row_of[series] for series in saved.series])


def _columns(history: History, days: int) -> dict[str, Any]:
    columns = {"open": history.open[:, :days].astype(np.float64), "sales": history.sales[:, :days]}
    for name in ("leftover", "sold_out"):  # The first decides the second, so it is the one to name.
        if (grid := getattr(history, name)) is not None:
            columns[name] = grid[:, :days].astype(np.float64)
    grids = {"": history.values} | ({} if history.ahead is None else {AHEAD: history.ahead})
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


def _flat(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """The values of a table and of those within it, under keys with dots."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        flat |= _flat(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat
