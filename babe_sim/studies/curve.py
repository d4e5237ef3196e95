"""Error against the length of training, with 95% bands."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.models.registry import NETWORKS, unadjusted
from babe_sim.scoring.significance import FEWEST_DAYS, block_bootstrap
from babe_sim.studies.effect import Effect
from babe_sim.studies.losses import by_model, nearest, weighted, with_unadjusted

FORMS = ("learning curve", "test length")
COLUMNS = ["family", "split", "training_days", "model", "mae", "low", "high", "gain", "gain_low", "gain_high"]


def error_curve(losses: pd.DataFrame, splits: pd.DataFrame, models: Sequence[str], seed: int) -> pd.DataFrame:
    """The MAE one day ahead and, for a network, the percentage of its error that the adjustment removes."""
    losses = nearest(losses)
    lengths = splits[splits.family.isin(FORMS)].sort_values(["family", "training_days"])
    rows = [
        (each.family, each.split, each.training_days, *point)
        for each in lengths.itertuples()
        for point in _points(losses[losses.split == each.split], models, seed)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _points(days: pd.DataFrame, models: Sequence[str], seed: int) -> Iterator[tuple[object, ...]]:
    errors, series = by_model(days), by_model(days, "series")
    # The days as they were come first.
    samples = np.arange(len(errors))[None]
    if len(errors) >= FEWEST_DAYS:
        samples = np.vstack([samples, block_bootstrap(len(errors), seed)])
    mae = {
        name: np.average(errors[name].to_numpy()[samples], axis=1, weights=series[name].to_numpy()[samples])
        for name in with_unadjusted(models)
    }
    for name, own in mae.items():
        yield (name, *_with_band(own), *(_gain(weighted(days), name) if name in NETWORKS else [np.nan] * 3))


def _gain(errors: pd.DataFrame, network: str) -> Floats:
    """With the interval of the test, so that the band leaves out zero just when that finds a difference."""
    effect = Effect.of(errors[network].to_numpy(), errors[unadjusted(network)].to_numpy())
    gains = 0 - np.array([effect.change, effect.high, effect.low])
    return np.where(np.isinf(gains), np.nan, gains)


def _with_band(values: Floats) -> tuple[float, float, float]:
    low, high = np.quantile(values[1:], [0.025, 0.975]) if len(values) > 1 else (np.nan, np.nan)
    return values[0], low, high
