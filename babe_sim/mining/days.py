"""A history's days as cases to mine: each with its drivers, and its sales classed as low, middle or high."""

import numpy as np
import pandas as pd

from babe_sim.data.history import History
from babe_sim.mining.discretise import cut_points, to_bins
from babe_sim.mining.ranking import LEVEL_DAYS, relative

LEVELS = ("low", "middle", "high")
NOT_DRIVERS = ["date", "branch", "product", "sales", "level"]
"""The other columns of `trailing_days`."""


def trailing_days(history: History, stop: int, window: int) -> pd.DataFrame:
    """`date, branch, product, sales, level` and the drivers, for the known days in a window before `stop`.

    `level` is the third of a series' days into which sales fall, relative to the mean of the days before.
    Where ties leave only two classes, they are low and high. A driver called `level` becomes `level_`.
    """
    start = max(stop - window, 0)
    before = pd.DataFrame(history.sales[:, :stop].T).rolling(LEVEL_DAYS, min_periods=1).mean().shift()
    against_level = relative(history.sales[:, start:stop], before.to_numpy().T[:, start:])
    classes = np.empty(against_level.shape, dtype=np.int64)
    for row, values in enumerate(against_level):
        cuts = cut_points(values, "equal-frequency", len(LEVELS))
        classes[row] = to_bins(values, cuts) * 2 // len(cuts) if len(cuts) else 1

    rows, days = np.nonzero(~np.isnan(against_level))
    branches, products = zip(*history.series, strict=True)
    table = {
        "date": history.dates[start + days].astype("datetime64[ns]"),
        "branch": pd.Index(branches).take(rows),
        "product": pd.Index(products).take(rows),
        "sales": history.sales[rows, start + days],
        "level": pd.Index(LEVELS).take(classes[rows, days]),
    }
    for driver, values in zip(history.drivers, history.values[rows, start + days].T, strict=True):
        name = "level_" if driver.name == "level" else driver.name
        codes = np.nan_to_num(values, nan=-1).astype(np.int64) if driver.levels else None
        table[name] = values if codes is None else pd.Index(driver.levels).take(codes, fill_value=np.nan)
    return pd.DataFrame(table)
