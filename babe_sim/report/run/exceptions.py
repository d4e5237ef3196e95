"""What went wrong in a replay: the largest misses, lasting bias and suspected stock-outs."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data.check import DataCheck
from babe_sim.data.history import Series
from babe_sim.scoring.significance import SIGNIFICANCE, holm, long_run_diebold_mariano, loss_differences

SERIES = list(Series._fields)


def largest_misses(scored: pd.DataFrame, most: int) -> pd.DataFrame:
    """The rows of a ledger that were farthest out, with `miss` as forecast minus sales."""
    misses = _misses(scored)
    largest = np.argsort(-np.abs(misses), kind="stable")[: min(most, np.count_nonzero(misses))]
    return scored.iloc[largest].assign(miss=misses[largest])


def lasting_bias(scored: pd.DataFrame) -> pd.DataFrame:
    """`branch, product, bias, sales, too_high, days` for each series that leans one way, the largest first.

    Among many series some lean by chance, so the tests are corrected for their number.
    """
    rows = scored[[*SERIES, "date", "actual"]].assign(miss=_misses(scored)).sort_values("date")
    by_series = rows.assign(too_high=rows.miss > 0).groupby(SERIES)
    table = by_series.agg(
        bias=("miss", "mean"), sales=("actual", "mean"), too_high=("too_high", "mean"), days=("miss", "size")
    )
    misses, positions = rows.miss.to_numpy(), by_series.indices
    p_values = np.array([_leaning(misses[positions[series]]) for series in table.index])
    return table[holm(p_values) < SIGNIFICANCE].sort_values("bias", key=abs, ascending=False).reset_index()


def stock_outs(check: DataCheck, days: int) -> pd.DataFrame:
    """The check's stock-outs within the first `days`, with the sales that each `lost`, the largest first."""
    history = check.history
    last = pd.Timestamp(history.dates[days - 1])
    runs = check.stock_outs[check.stock_outs.first_date <= last].copy()
    for label, run in runs[runs.last_date > last].iterrows():
        cells = next(finding.cells for finding in check.findings if finding.kind == "stock-out")
        assert cells is not None
        row = history.series.index(Series(run.branch, run["product"]))
        first = days - 1 - (last - run.first_date).days
        runs.loc[runs.index == label, ["last_date", "days"]] = [last, cells[row, first:days].sum()]
    return runs.assign(lost=runs.days * runs.usual_sales).sort_values("lost", ascending=False, kind="stable")


def _misses(scored: pd.DataFrame) -> Floats:
    return loss_differences(scored.forecast.to_numpy(), scored.actual.to_numpy())


def _leaning(misses: Floats) -> float:
    """The p-value of misses leaning one way both in size and in number.

    Size alone would accuse a sound median forecast of skewed sales, and number alone a sound mean.
    """
    size = long_run_diebold_mariano(misses)
    if not size.p_value < SIGNIFICANCE:
        return size.p_value
    number = long_run_diebold_mariano(np.sign(misses))
    return max(size.p_value, number.p_value) if size.statistic * number.statistic > 0 else 1.0
