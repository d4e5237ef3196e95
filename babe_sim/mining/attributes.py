"""The ID3 table: how well each attribute of independent rows explains their labels."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Ints
from babe_sim.mining import chance
from babe_sim.mining.entropy import entropy

COLUMNS = ["attribute", "entropy", "gain", "gain_ratio", "gain_above_chance", "p_value", "assessable"]


def rank_attributes(attributes: pd.DataFrame, labels: pd.Series, seed: int = 0) -> pd.DataFrame:
    """A row for each attribute, the highest gain above chance first.

    Every distinct value is a category, and so is a missing one: bin numbers first. An attribute with one
    value, or with another on every row, cannot be assessed and comes last. `p_value` is the chance of so
    much gain under random labels, for that attribute taken alone.
    """
    classes = _codes(labels)
    rows = [
        (name, *_assess(cross_table(_codes(column), classes), seed)) for name, column in attributes.items()
    ]
    ranking = pd.DataFrame(rows, columns=COLUMNS).astype({"assessable": bool})
    return ranking.sort_values(["assessable", "gain_above_chance"], ascending=False, ignore_index=True)


def cross_table(values: Ints, classes: Ints) -> Ints:
    """How many rows have each value and class. Codes start at 0."""
    height, width = values.max(initial=0) + 1, classes.max(initial=0) + 1
    return np.bincount(values * width + classes, minlength=height * width).reshape(height, width)


def _codes(column: pd.Series) -> Ints:
    return pd.factorize(column, use_na_sentinel=False)[0].astype(np.int64)


def _assess(counts: Ints, seed: int) -> tuple[float, float, float, float, float, bool]:
    rows, sizes = int(counts.sum()), counts.sum(axis=1)
    left = float(entropy(counts) @ sizes / max(rows, 1))
    gain = max(round(float(entropy(counts.sum(axis=0))) - left, 12), 0.0)
    ratio = gain / float(entropy(sizes)) if gain else 0.0
    if not 1 < len(counts) < rows:
        return left, gain, ratio, 0.0, 1.0, False
    expected = chance.expected_gain(counts)
    few = rows <= chance.FEW_ROWS
    p_value = chance.shuffled_p_value(counts, seed) if few else chance.fitted_p_value(counts, expected)
    return left, gain, ratio, round(gain - expected, 12), p_value, True
