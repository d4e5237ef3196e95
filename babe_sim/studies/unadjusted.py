"""What a network would have forecast without its adjustment, from a ledger alone."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.models.dynamic.units import Units

RESOLUTION = 1_000_000
"""Steps are found in millionths. Sales with no coarser one count as continuous."""

FIRST_DAYS = 7
"""A day's forecasts may all be even by chance, so a step is read from the days up to this many later."""


def unadjusted_forecasts(ledger: pd.DataFrame) -> pd.Series:
    """Each row's estimate, rounded as its forecast was, so that rounding does not count as adjustment.

    Only `dynamic` rounds. A row without an adjustment, such as a borrowed forecast, stays as it is.
    """
    rounded = ((ledger.model == "dynamic") & (ledger.estimate != ledger.forecast)).to_numpy()
    alone = ledger.estimate.to_numpy(dtype=float, copy=True)
    if rounded.any():
        steps = _steps(ledger[rounded])
        units = Units(len(steps))
        units.first, units.steps = np.maximum(steps, 1) / RESOLUTION, (steps > 1).astype(float)
        whole = units.whole((alone[rounded] / units.first)[:, None, None]).ravel()
        alone[rounded] = np.where(steps > 0, whole, 0)
    return pd.Series(alone, ledger.index)


def _steps(rows: pd.DataFrame) -> Floats:
    """For each row, the greatest common divisor of its series' forecasts so far. 0 if all of them are 0."""
    # A new series' q30 and q70 are widened to halves of its forecast.
    issued = np.rint(rows[["forecast", "q10", "q90"]].fillna(0).to_numpy() * RESOLUTION).astype(np.int64)
    day = pd.factorize(rows.date, sort=True)[0]
    series = rows.groupby(["branch", "product"], observed=True).ngroup().to_numpy()
    steps = np.zeros((day.max() + 1, series.max() + 1), dtype=np.int64)
    np.gcd.at(steps, (day, series), np.gcd.reduce(issued, axis=1))
    steps = np.gcd.accumulate(steps)
    return np.where(steps > 0, steps, steps[-1])[np.minimum(day + FIRST_DAYS, day.max()), series].astype(
        float
    )
