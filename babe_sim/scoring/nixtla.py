"""A ledger in the layout of Nixtla's `cross_validation`, which `utilsforecast` scores and plots."""

import re

import numpy as np
import pandas as pd

from babe_sim.data.frequency import DAILY, Frequency
from babe_sim.scoring.losses import origins
from babe_sim.scoring.metrics import capped

KEYS = ["unique_id", "ds", "cutoff"]


def cross_validation_frame(
    ledger: pd.DataFrame, late_days: int = 0, frequency: Frequency = DAILY
) -> pd.DataFrame:
    """`unique_id, ds, cutoff, y`, and each model's forecast and quantiles, for the days with known sales.

    `cutoff` is the last day whose sales had been reported, and those come in `late_days` late. The frame
    is for scoring against sales, so forecasts are capped by the stock where the ledger has it.
    """
    rows = ledger[ledger.actual.notna()]
    long = rows.assign(
        unique_id=_escaped(rows.branch) + "/" + _escaped(rows["product"]),
        ds=rows.date,
        cutoff=origins(rows, frequency, earlier=1 + late_days),
        y=rows.actual,
    ).set_index(KEYS)
    suffixes = {"forecast": ""} | {name: _suffix(name) for name in rows if re.fullmatch(r"q[\d.]+", name)}
    if "stock" in long:
        long = long.assign(**{key: capped(long[key].to_numpy(), long.stock.to_numpy()) for key in suffixes})
    columns = [long.y[~long.index.duplicated()]]
    for model, own in long.groupby("model", sort=False, observed=True):
        name = f"{model}-model" if model in (*KEYS, "y") else model
        columns += [
            own[key].rename(f"{name}{end}") for key, end in suffixes.items() if own[key].notna().any()
        ]
    wide = pd.concat(columns, axis=1).reset_index()
    return wide.sort_values(["unique_id", "cutoff", "ds"], ignore_index=True)


def _escaped(names: pd.Series) -> pd.Series:
    """So that the branch `a/b` with the product `c` is not taken for the branch `a` with `b/c`."""
    return names.astype(str).str.replace("\\", "\\\\", regex=False).str.replace("/", "\\/", regex=False)


def _suffix(quantile: str) -> str:
    """Nixtla names a quantile as an end of a central interval.

    >>> [_suffix(name) for name in ["q2.5", "q10", "q50", "q99.9"]]
    ['-lo-95', '-lo-80', '-median', '-hi-99.8']
    """
    width = round(2 * float(quantile[1:]) - 100, 8)
    if not width:
        return "-median"
    return f"-{'hi' if width > 0 else 'lo'}-{np.format_float_positional(abs(width), trim='-')}"
