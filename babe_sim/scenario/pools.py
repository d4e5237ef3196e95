"""Pools: the groups of series within which agents share experience."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats, Ints
from babe_sim.data.history import History

POOL_SERIES = 64
"""More neighbours teach an agent more, and make the work harder to spread over processes."""


def pools(history: History) -> list[Ints]:
    """Each pool's rows. They are filled in order of first day, then name, so a newcomer moves nobody."""
    order = np.argsort(history.first_days, kind="stable")
    return [np.sort(order[start : start + POOL_SERIES]) for start in range(0, len(order), POOL_SERIES)]


def sales_elsewhere(history: History, days: int, pools: list[Ints]) -> Floats:
    """By series: the middle daily sales, in the first `days`, of its product's series, and of all.

    A later pool may hold nothing but newcomers, so their first forecasts come from further afield. The first
    pool's are NaN: it goes by its own series, as it did before there was a second.
    """
    daily = pd.DataFrame(history.sales[:, : max(days, 0)]).mean(axis=1)
    of_product = daily.groupby(np.array([series.product for series in history.series])).transform("median")
    typical = np.column_stack([of_product, np.full(len(daily), daily.dropna().median())])
    typical[pools[0]] = np.nan
    return typical
