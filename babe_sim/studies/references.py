"""What a model is measured against: its unadjusted self, the noise floor, and itself with hindsight."""

from collections.abc import Container

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.models.dynamic.transform import round_to_steps
from babe_sim.models.registry import model, unadjusted
from babe_sim.scoring.losses import QUANTILES, losses, scored_rows, scores
from babe_sim.scoring.metrics import metrics
from babe_sim.simulation.results import Results

KEYS = ["date", "branch", "product"]
FLATTERY = ["model", "mae", "hindsight_mae", "flattery"]
NOISE_FLOOR = "noise floor"

RESOLUTION = 1_000_000
"""Steps are found in millionths. Sales with no coarser one count as continuous."""

FIRST_DAYS = 7
"""A day's forecasts may all be even by chance, so a step is read from the days up to this many later."""


def add_unadjusted(ledger: pd.DataFrame, scored: Container[str] = ()) -> pd.DataFrame:
    """The ledger, and after it each adjusted model's estimates as the forecasts of `NAME-unadjusted`.

    A user's own model is known to be adjusted only by that name being among the `scored` ones.
    """
    parts = [ledger]
    for name in ledger.model.unique():
        if model(name).is_adjusted or unadjusted(name) in scored:
            parts.append(unadjusted_rows(ledger[ledger.model == name], name))
    return pd.concat(parts, ignore_index=True)


def unadjusted_rows(rows: pd.DataFrame, name: str) -> pd.DataFrame:
    """One adjusted model's rows of a ledger, as those of its network alone."""
    alone = _rounded(rows) if model(name).rounds else rows.estimate
    return rows.assign(model=unadjusted(name), forecast=alone, **dict.fromkeys(QUANTILES, np.nan))


def noise_floor(results: Results) -> pd.DataFrame:
    """A synthetic market's true medians, as the forecasts of `NOISE_FLOOR` on the scored days."""
    assert results.scenario.truth
    sold = results.scored_forecasts.filter([*KEYS, "actual", "stock"])
    days = sold.merge(results.scenario.truth.expected, on=KEYS)
    previous = days.groupby(KEYS[1:]).actual.shift()
    return days.assign(model=NOISE_FLOOR, forecast=days["median"], previous=previous)


def summary(results: Results) -> pd.DataFrame:
    """Each model's overall metrics one day ahead and, in a synthetic market, those of the noise floor."""
    overall = results.metrics.query("branch == '' and horizon == 1")
    table = overall.drop(columns=["branch", "product", "horizon"]).reset_index(drop=True)
    if not results.scenario.truth:
        return table
    floor = {"model": NOISE_FLOOR, **metrics(losses(noise_floor(results)).sum().to_numpy())}
    return pd.concat(
        [table, pd.DataFrame([table.iloc[0].to_dict() | floor]).astype(table.dtypes)], ignore_index=True
    )


def _rounded(rows: pd.DataFrame) -> Floats:
    """Each estimate, rounded as its forecast was, so that rounding does not count as adjustment.

    A row without an adjustment, such as a borrowed forecast, stays as it is.
    """
    adjusted = (rows.estimate != rows.forecast).to_numpy()
    alone = rows.estimate.to_numpy(dtype=float, copy=True)
    if adjusted.any():
        steps = _steps(rows.loc[adjusted, [*KEYS, "forecast", "q10", "q90"]])
        whole = alone[adjusted]
        round_to_steps(whole.reshape(-1, 1), np.maximum(steps, 1) / RESOLUTION)
        alone[adjusted] = np.select([steps > 1, steps == 1], [whole, alone[adjusted]], 0)
    return alone


def _steps(rows: pd.DataFrame) -> Floats:
    """For each row, the greatest common divisor of its series' forecasts so far. 0 if all of them are 0."""
    # A new series' q30 and q70 are widened to halves of its forecast.
    issued = np.rint(rows[["forecast", "q10", "q90"]].fillna(0).to_numpy() * RESOLUTION).astype(np.int64)
    day = pd.factorize(rows.date, sort=True)[0]
    series = rows.groupby(["branch", "product"], observed=True).ngroup().to_numpy()
    steps = np.zeros((day.max() + 1, series.max() + 1), dtype=np.int64)
    np.gcd.at(steps, (day, series), np.gcd.reduce(issued, axis=1))
    steps = np.gcd.accumulate(steps)
    steps = np.where(steps > 0, steps, steps[-1])
    return steps[np.minimum(day + FIRST_DAYS, day.max()), series].astype(float)


def flattery(results: Results) -> pd.DataFrame:
    """`model, mae, hindsight_mae, flattery`, one day ahead, on the days that both replays scored.

    `flattery` is the share of the error that hindsight removes. With nothing hidden, there are no rows.
    """
    if results.hindsight is None:
        return pd.DataFrame(columns=FLATTERY)
    return _compared(results.forecasts, results.hindsight)


def weather_flattery(results: Results) -> pd.DataFrame:
    """As `flattery`, for the first model and the drivers in `results.weather`. With none, there is no row.

    `mae` is the error without that weather, and `hindsight_mae` the replay's own, on the same days.
    """
    return _compared(results.without_weather, results.forecasts)


def _compared(honest: pd.DataFrame, hindsight: pd.DataFrame) -> pd.DataFrame:
    keys = ["model", *KEYS]
    if honest.empty:
        return pd.DataFrame(columns=FLATTERY)
    told = scored_rows(hindsight).filter([*keys, "forecast", "stock"]).rename(columns={"forecast": "told"})
    both = scored_rows(honest)[[*keys, "forecast", "actual"]].merge(told, on=keys)
    mae, hindsight_mae = (
        scores(losses(rows, ["model"])).mae for rows in (both, both.assign(forecast=both.told))
    )
    table = {"mae": mae, "hindsight_mae": hindsight_mae, "flattery": 1 - hindsight_mae / mae.where(mae > 0)}
    return pd.DataFrame(table).loc[both.model.unique()].reset_index()
