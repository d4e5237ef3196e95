"""The one way from a ledger to its errors: every table, test and chart of them starts at `losses`."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats, Ints
from babe_sim.data.frequency import Frequency
from babe_sim.scoring.metrics import Terms, metrics, terms

Dated = TypeVar("Dated", pd.DataFrame, pd.Series)

QUANTILES = ["q10", "q30", "q70", "q90"]

TESTED = {"absolute": "days", "percentage": "percentage_days", "squared": "days"}
"""The losses that models are tested on, each with the term that counts its forecasts."""

BATCH_ROWS = 50_000
"""Working out the terms takes as much memory as their ledger, so only this many rows are summed at once."""


def origins(ledger: pd.DataFrame, frequency: Frequency, earlier: int = 0) -> pd.Series:
    """The date of the period at whose start each forecast was issued, or of one so many `earlier`."""
    dates = frequency.after(ledger.date.to_numpy("datetime64[D]"), 1 - ledger.horizon - earlier)
    return pd.Series(dates.astype(ledger.date.dtype), ledger.index)


def every_period(table: Dated, frequency: Frequency) -> Dated:
    """A table by date, with empty rows for the periods that it skips."""
    first, last = table.index[[0, -1]].to_numpy("datetime64[D]")
    dates = frequency.after(first, np.arange(int(frequency.positions(first, last)) + 1))
    return table.reindex(pd.Index(dates.astype("datetime64[ns]"), name=table.index.name))


def losses(ledger: pd.DataFrame, by: Sequence[str] = ()) -> pd.DataFrame:
    """The `Terms` of each forecast, or their sums for each value of the columns `by`.

    Only `forecast` and `actual` are needed. The `QUANTILES` count if the ledger has them, and so does
    `previous`, for Theil's U. A `stock` caps the forecasts. Where sales are unknown, every term is 0.

    >>> ledger = pd.DataFrame({"model": ["a", "a", "b"], "forecast": [8, 14, 9], "actual": 10})
    >>> losses(ledger).error.tolist()
    [-2.0, 4.0, -1.0]
    >>> scores(losses(ledger, ["model"])).mae.to_dict()
    {'a': 3.0, 'b': 1.0}
    """
    if not by:
        return pd.DataFrame(_terms(ledger).T, ledger.index, list(Terms._fields), copy=False)
    groups = ledger.groupby(list(by), observed=True)
    group, sums = groups.ngroup().to_numpy(), np.zeros((len(Terms._fields), groups.ngroups))
    for start in range(0, len(ledger), BATCH_ROWS):
        batch = slice(start, start + BATCH_ROWS)
        sums[:, : group[batch].max() + 1] += _terms(ledger.iloc[batch], group[batch])
    return pd.DataFrame(sums.T, groups.size().index, list(Terms._fields))


def misses(ledger: pd.DataFrame) -> Floats:
    """The `error` of each of the `losses`, without the memory of the other terms."""
    starts = range(0, len(ledger) or 1, BATCH_ROWS)
    return np.concatenate([Terms(*_terms(ledger.iloc[at : at + BATCH_ROWS])).error.copy() for at in starts])


def scores(sums: pd.DataFrame) -> pd.DataFrame:
    """The metrics of each row of summed `losses`."""
    return pd.DataFrame(metrics(sums[list(Terms._fields)].to_numpy().T), sums.index)


def pooled_mae(sums: pd.DataFrame, by: str) -> pd.DataFrame:
    """From summed `losses`: the MAE, with a row for each value of `by` and a column for each model."""
    return scores(sums.groupby([by, "model"])[list(Terms._fields)].sum()).mae.unstack()


def loss_series(
    sums: pd.DataFrame, loss: str = "absolute", index: str = "date", by: str = "model"
) -> pd.DataFrame:
    """The losses to test: a column for each value of `by`, and a row for each `index` that all of them have.

    Series move together, so a day counts once. Its sum is divided by the mean number of series, so a column's
    mean is the error that the metrics report. Otherwise a Sunday with one branch open would count as much as
    a Monday with fifty.
    """
    groups = sums[sums[TESTED[loss]] > 0].groupby([index, by])
    totals, counts = (groups[name].sum().unstack().dropna() for name in (loss, TESTED[loss]))
    return (100 if loss == "percentage" else 1) * totals / counts.mean()


def scored_rows(ledger: pd.DataFrame, model: str | None = None) -> pd.DataFrame:
    """The forecasts one day ahead whose sales are known, of every model or of one."""
    scored = (ledger.horizon == 1) & ledger.actual.notna()
    return ledger[scored if model is None else scored & (ledger.model == model)]


def stock_of(ledger: pd.DataFrame) -> Floats | None:
    return ledger.stock.to_numpy(dtype=float) if "stock" in ledger else None


def _terms(ledger: pd.DataFrame, groups: Ints | None = None) -> Floats:
    columns = ledger.reindex(columns=["actual", "forecast", "previous", *QUANTILES]).to_numpy(dtype=float)
    actual, forecast, previous = columns[:, :3].T
    # Rounded, or two models that are both exactly right could differ steadily in the sixteenth digit.
    forecast = actual + (forecast - actual).round(9)
    return terms(actual, forecast, columns[:, 3:], previous, np.array(np.nan), stock_of(ledger), groups)
