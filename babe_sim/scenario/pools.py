"""Pools: the groups of series within which agents share experience."""

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.data.history import History
from babe_sim.models.baselines.siblings import ANY_PRODUCT, SAME_PRODUCT, UNKNOWN, like_siblings

POOL_SERIES = 64
"""More neighbours teach an agent more, and make the work harder to spread over processes."""

LENT_DAYS = 364
"""What other pools lend is fixed long before it is used, so it must not be one season's."""


def pools(history: History) -> list[Ints]:
    """Each pool's rows. They are filled in order of first day, then name, so a newcomer moves nobody."""
    order = np.argsort(history.first_days, kind="stable")
    return [np.sort(order[start : start + POOL_SERIES]) for start in range(0, len(order), POOL_SERIES)]


def sales_elsewhere(history: History, days: int, pools: list[Ints]) -> Floats:
    """By series: what `like_siblings` makes of the first `days` of its product's series, and of all.

    A later pool may hold nothing but newcomers, so their first forecasts come from further afield. The first
    pool's are NaN: it goes by its own series, as it did before there was a second. So are those of the series
    that have begun by then.
    """
    found, past = np.tile(UNKNOWN, (len(history.series), 2, 1, 1)), history.sales[:, : max(days, 0)]
    waiting = np.count_nonzero(~np.isnan(past), axis=1) == 0
    waiting[pools[0]] = False
    if waiting.any():
        latest = np.arange(past.shape[1])[-LENT_DAYS:]
        sales = np.full((len(past), LENT_DAYS), np.nan)
        sales[:, history.dates[latest].astype(np.int64) % LENT_DAYS] = past[:, latest]
        products = np.array([series.product for series in history.series])
        for product in np.unique(products[waiting]):
            found[waiting & (products == product), 0] = like_siblings(
                sales[products == product], SAME_PRODUCT
            )
        found[waiting, 1] = like_siblings(sales, ANY_PRODUCT)
    return found
