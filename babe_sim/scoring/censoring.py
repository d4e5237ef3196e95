"""Whether sold-out days leave a set of scores censored, so that no verdict may rest on them.

Sales are the lesser of demand and stock. So the lesser of a forecast and the stock is a forecast of sales,
and the best forecast of demand still scores best. That takes the stock of the days that did not sell out too:
capping the sold-out days alone, or none, favours a model that forecasts too little.
"""

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats

MOST_UNCOUNTED = 0.1
"""The share of days that may lack their stock. More would tilt the scores; less lets no count be missed."""

NO_VERDICT = (
    "These scores are censored, so no winner is named. Some scored days sold out, and their sales understate "
    "demand, which favours a model that forecasts too little. A 'leftover' column that is filled in on at "
    f"least {1 - MOST_UNCOUNTED:.0%} of the days would allow a verdict."
)


def tally(sales: Floats, sold_out: Flags | None = None, stock: Floats | None = None) -> Floats:
    """Three counts that add up over days, on a new first axis: sold out, judged, and of unknown stock.

    A day without a sale often has no row, and so no count. It is not judged, unless it sold out.
    """
    empty = ~np.isnan(sales) & (False if sold_out is None else sold_out)
    judged = empty | (sales > 0)
    return np.stack([empty, judged, judged & (True if stock is None else np.isnan(stock))]).astype(float)


def censored(tallies: Floats) -> Flags:
    """From the summed `tally` of each series: whether the overall scores are censored, and then each one's.

    >>> censored(np.array([[5, 0, 5], [100, 100, 100], [100, 100, 0]])).tolist()
    [True, True, False, False]
    """
    counts = tallies[1:] * (tallies[0] > 0)
    judged, uncounted = np.column_stack([counts.sum(axis=1), counts])
    return uncounted > MOST_UNCOUNTED * judged


def labelled(metrics: pd.DataFrame, flags: Flags) -> pd.DataFrame:
    """A table with a flag for each row as its column `censored`, if any is set."""
    return metrics.assign(censored=flags) if flags.any() else metrics


def is_censored(metrics: pd.DataFrame) -> bool:
    """Whether any overall row of a table of metrics is labelled."""
    return "censored" in metrics and bool(metrics.censored[metrics.branch == ""].any())
