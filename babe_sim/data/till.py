"""What till lines leave unsaid: the days on which a product sold nothing."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats
from babe_sim.data.grid import Grid
from babe_sim.data.table import Table


def unsold(grid: Grid, is_open: Flags) -> Flags:
    """Where a product, within its life, has no line although its branch traded."""
    traded = grid.across_branch(np.logical_or, grid.present & is_open)
    return traded & grid.listed() & ~grid.present


def identical_lines(table: Table) -> tuple[tuple[int, int], ...]:
    """For each line that repeats another in every cell, the numbers of the first and of itself."""
    codes = pd.DataFrame({name: table.column(name).codes for name in table.names})
    first = pd.Series(table.rows).groupby(codes.groupby(table.names).ngroup()).transform("first").to_numpy()
    again = first != table.rows
    return tuple(zip(first[again].tolist(), table.rows[again].tolist(), strict=True))


def fill_driver(grid: Grid, values: Floats, where: Flags) -> Floats:
    """A driver with values on the unsold days. Left unknown there, it would give the zero away.

    A driver on which a branch's products have agreed so far, such as the weather, takes the branch's value
    of the day. Any other, such as a price, keeps the product's latest.
    """
    low, high = grid.across_branch(np.fmin, values), grid.across_branch(np.fmax, values)
    products_differ = np.logical_or.accumulate(low < high, axis=1)
    latest = pd.DataFrame(values.T).ffill().to_numpy().T
    return np.where(where, np.where(products_differ, latest, low), values)
