"""Till lines: their repeats, a sample of them, and the drivers of days that have none."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats
from babe_sim.data.drivers.categories import NO_EVENT
from babe_sim.data.history import Driver
from babe_sim.data.read.grid import Grid
from babe_sim.data.tables.headings import names_special_days
from babe_sim.data.tables.table import Table

SAMPLED_LINES = 200
"""A day."""


def sample_lines(grid: Grid, sold: Floats, columns: dict[str, Floats]) -> pd.DataFrame | None:
    """Some distinct lines of each day, by series and day. Neither their order nor other days decide which."""
    if not columns:
        return None
    series, day = np.divmod(grid.cells, len(grid.dates))
    lines = pd.DataFrame({"date": day, "product": series, "sales": sold, **dict(sorted(columns.items()))})
    # Each day takes its series in the same order, so that a series' lines can be set beside each other.
    lines = lines.iloc[np.lexsort([pd.util.hash_pandas_object(lines, index=False), grid.cells])]
    return lines.drop_duplicates().groupby("date").head(SAMPLED_LINES)


def identical_lines(table: Table) -> tuple[tuple[int, int], ...]:
    """For each line that repeats another in every cell, the numbers of the first and of itself."""
    codes = pd.DataFrame({name: table.column(name).codes for name in table.names})
    first = pd.Series(table.rows).groupby(codes.groupby(table.names).ngroup()).transform("first").to_numpy()
    again = first != table.rows
    return tuple(zip(first[again].tolist(), table.rows[again].tolist(), strict=True))


def fill_driver(grid: Grid, driver: Driver, values: Floats, where: Flags) -> Floats:
    """A driver with values on the unsold days. Left unknown there, it would give the zero away.

    A driver on which a branch's products have agreed so far, such as the weather, takes the branch's value
    of the day, if it has one. Any other keeps the product's latest: a price for good, an offer for a while.
    """
    if not where.any():
        return values
    low, high = grid.across_branch(np.fmin, values), grid.across_branch(np.fmax, values)
    several = grid.across_branch(np.add, 1.0 * ~np.isnan(values)) > 1
    compared, differed = (np.logical_or.accumulate(each, axis=1) for each in (several, low < high))
    latest = pd.DataFrame(values.T).ffill().to_numpy().T
    ordinary = [at for at, level in enumerate(driver.levels or ()) if level in (NO_EVENT, "no")]
    if names_special_days(driver.name) and (ordinary or not driver.is_category):
        off = ordinary[0] if ordinary else 0
        latest = np.where(_has_lapsed(values, off) & ~np.isnan(latest), off, latest)
    return np.where(where, np.where(compared & ~differed & ~np.isnan(low), low, latest), values)


def _has_lapsed(offers: Floats, off: int) -> Flags:
    """Where a product's latest row is too long ago for its offer to be still on, going by the days so far.

    Offers that mostly last a day end at once. Others end after twice the usual gap between their rows.
    """
    known, days = ~np.isnan(offers), np.arange(offers.shape[1])
    on = known & (offers != off)
    after_on = np.pad(on, ((0, 0), (1, 0)))[:, :-1]
    goes_on, ends, unseen = (np.cumsum((after_on & each).sum(axis=0)) for each in (on, known & ~on, ~known))
    patience = np.where(goes_on > ends, 2 * (ends + unseen) / np.maximum(goes_on, 1), 0)
    return days - np.maximum.accumulate(np.where(known, days, 0), axis=1) > np.rint(patience)
