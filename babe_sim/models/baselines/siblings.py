"""What a series that has no sales yet may expect, going by those of its siblings."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from babe_sim.arrays import Floats
from babe_sim.models.outliers import apart
from babe_sim.models.protocol import LEVELS

UNKNOWN = np.full(1 + len(LEVELS), np.nan)

SAME_PRODUCT, ANY_PRODUCT = 1.1, 1.5
"""On the log scale, how far a newcomer's size may be from a lone sibling's."""


def like_siblings(sales: Floats, doubt: float, week_days: int = 7) -> Floats:
    """By day of the week, a forecast and then its quantiles. They are NaN if no sibling has known sales.

    `sales` are by sibling and day, over whole weeks. The forecast is the middle sibling's daily mean, and the
    quantiles are those of all the siblings' days, widened by a `doubt` about the newcomer's size that falls
    with their number. Both follow the middle sibling's week. Periods without weekdays have `week_days` of 1.
    """
    nothing = np.zeros((week_days, len(UNKNOWN)))
    if not (sales > 0).any():
        return nothing + UNKNOWN if np.isnan(sales).all() else nothing
    weeks = sales[(sales > 0).any(axis=1)].reshape(-1, sales.shape[1] // week_days, week_days)
    sold = weeks > 0
    counts = sold.sum(axis=1, keepdims=True)
    # A lower median of two or more days, so that neither a typo nor a zero can shape the week.
    middles = np.take_along_axis(np.sort(np.where(sold, weeks, np.nan), axis=1), (counts - 1) // 2, axis=1)
    shapes = pd.DataFrame(np.where(counts > 1, middles, np.nan)[:, 0])
    week = shapes.div(shapes.median(axis=1), axis=0).median().fillna(1).to_numpy()

    is_steady = 2 * counts.sum(axis=2, keepdims=True) > (~np.isnan(weeks)).sum(axis=(1, 2), keepdims=True)
    rows = np.where(is_steady & (counts == 0), np.nan, weeks / week).reshape(len(weeks), -1)  # Less days off.
    days = [row[~np.isnan(row) & ~apart(np.abs(row))] for row in rows]
    centre = np.median([each.mean() for each in days])
    if centre <= 0:
        return nothing
    with np.errstate(divide="ignore"):
        reach = np.log(np.maximum(np.quantile(np.concatenate(days), LEVELS), 0) / centre)
    side = np.sign(LEVELS - 0.5)
    reach = side * np.hypot(np.maximum(side * reach, 0), ndtri(LEVELS) * doubt / np.sqrt(len(days)))
    return centre * np.outer(week, np.exp([0, *reach]))
