"""Sales in two periods, made comparable where days are closed or quantities unknown."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Dates, Ints
from babe_sim.mining.growth.periods import Lengths, Period, date_lengths


def comparable_sales(
    periods: tuple[Period, Period], dates: Dates, sold: pd.Series, branch: Ints, series: Ints
) -> tuple[Lengths, pd.DataFrame]:
    """The periods' lengths, and a column for each of what the rows add to their units' totals.

    `sold` is NaN where closed or unknown. A day on which a branch has only such rows is left out of its rate.
    Any other such row counts as its series' average row, since one order line is not a whole day.
    A series that has no rate in a period gets NaN.
    """
    usual = sold.fillna(sold.groupby(series).transform("mean")).fillna(0)
    spans, step = date_lengths(*periods, dates, usual.to_numpy())
    days = pd.DataFrame({"branch": branch, "date": dates})
    idle = sold.isna().groupby([branch, dates]).transform("all")
    idle_days, branches = days[idle].drop_duplicates(), branch.max() + 1
    everywhere = idle_days.date.value_counts().reindex(spans.index) == branches
    spans = spans.mask(everywhere | (spans.index > days.date[~idle].max()), 0)
    span = days.date.map(spans)

    lengths, amounts = [], []
    for period in periods:
        lengths.append(length := int(spans[period.holds(spans.index.to_numpy())].sum()))
        within = period.holds(dates)
        lost = np.bincount(idle_days.branch, span.where(within, 0)[idle_days.index], branches)
        known = pd.DataFrame({"sold": sold, "span": span}).where(sold.notna() & within, 0)
        sums = known.groupby(series).transform("sum")
        filled = sold.fillna(sums.sold / sums.span * span).where(~idle & within, 0)
        amounts.append(filled / (pd.Series(length - lost[branch]) / length))
    return Lengths(lengths[0], lengths[1], step), pd.concat(amounts, axis=1)
