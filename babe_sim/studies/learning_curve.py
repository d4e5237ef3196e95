"""The learning curve: error against the length of training, and how much history is enough.

That a length is not clearly worse than all the history does not show that it is as good. So a length is
called enough only if its interval rules out a loss of more than `MARGIN`.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.models.registry import unadjusted
from babe_sim.scoring.losses import loss_series
from babe_sim.scoring.significance import FEWEST_DAYS, block_bootstrap
from babe_sim.studies.comparisons import EffectSize, holm_corrected

FORMS = ("learning curve", "test length")
COLUMNS = ["family", "split", "training_days", "model", "mae", "low", "high", "gain", "gain_low", "gain_high"]

MARGIN = 3
"""In percent of the error. A narrower margin promises more, but needs more test days to be shown."""


def error_curve(losses: pd.DataFrame, splits: pd.DataFrame, models: Sequence[str], seed: int) -> pd.DataFrame:
    """The MAE one day ahead and, for a network, the percentage of its error that the adjustment removes."""
    lengths = splits[splits.family.isin(FORMS)].sort_values(["family", "training_days"])
    rows = [
        (each.family, each.split, each.training_days, *point)
        for each in lengths.itertuples()
        for point in _points(losses[losses.split == each.split], models, seed)
    ]
    return pd.DataFrame(rows, columns=COLUMNS)


def _points(days: pd.DataFrame, models: Sequence[str], seed: int) -> Iterator[tuple[object, ...]]:
    sums = days.pivot(index="date", columns="model", values=["absolute", "days"]).dropna()
    # The days as they were come first.
    samples = np.arange(len(sums))[None]
    if len(sums) >= FEWEST_DAYS:
        samples = np.vstack([samples, block_bootstrap(len(sums), seed)])
    for name in models:
        total, count = (sums[term, name].to_numpy()[samples].sum(axis=1) for term in ("absolute", "days"))
        gain = _gain(loss_series(days), name) if unadjusted(name) in models else [np.nan] * 3
        yield (name, *_with_band(total / count), *gain)


def _gain(errors: pd.DataFrame, network: str) -> Floats:
    """With the interval of the test, so that the band leaves out zero just when that finds a difference."""
    effect = EffectSize.of(errors[network].to_numpy(), errors[unadjusted(network)].to_numpy())
    gains = 0 - np.array([effect.change, effect.high, effect.low])
    return np.where(np.isinf(gains), np.nan, gains)


def _with_band(values: Floats) -> tuple[float, float, float]:
    low, high = np.quantile(values[1:], [0.025, 0.975]) if len(values) > 1 else (np.nan, np.nan)
    return values[0], low, high


def enough_history(errors: dict[str, pd.DataFrame]) -> list[str]:
    """A few sentences for each model, from its daily errors in a column for each length of training."""
    effects = {
        (name, days): EffectSize.of(table[days].to_numpy(), table[max(table.columns)].to_numpy())
        for name, table in errors.items()
        for days in sorted(table.columns)[:-1]
    }
    effects = dict(zip(effects, holm_corrected(list(effects.values())), strict=True))
    return [
        _words(name, {days: each for (owner, days), each in effects.items() if owner == name}, max(table))
        for name, table in errors.items()
    ]


def _words(name: str, shorter: dict[int, EffectSize], whole: int) -> str:
    rival = f"all {whole:,} days"
    # From the longest down, stopping at the first failure: tests in a fixed order need no correction.
    enough = list(takewhile(lambda days: shorter[days].high < MARGIN, sorted(shorter, reverse=True)))
    in_doubt = [days for days in shorter if days not in enough]
    worse = [days for days in in_doubt if shorter[days].is_clear and shorter[days].change > 0]
    better = [days for days in shorter if shorter[days].is_clear and shorter[days].change < 0]
    if enough:
        shown = min(enough)
        opening = f"For {name}, {shown:,} days are enough: more history cuts the error by under {MARGIN}%."
    else:
        shown = max(shorter)
        opening = f"For {name}, the data cannot tell where more history stops helping."
        if shown in worse:
            opening = f"For {name}, more history still helps at {whole:,} days."
    sentences = [opening, f"{shown:,} days give {shorter[shown].against(rival)}."]
    if worse and max(worse) != shown:
        sentences.append(f"{max(worse):,} days are too few, with {shorter[max(worse)].against(rival)}.")
    if enough and (unsettled := [days for days in in_doubt if days > max(worse, default=0)]):
        sentences.append(f"The data cannot tell whether {max(unsettled):,} days would do.")
    if better:
        sentences.append(f"Older days do harm: {max(better):,} days are clearly better than all.")
    return " ".join(sentences)
