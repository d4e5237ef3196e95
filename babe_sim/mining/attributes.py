"""The ID3 table: how well each attribute of some rows explains their labels."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from babe_sim.arrays import Ints
from babe_sim.mining import chance
from babe_sim.mining.entropy import entropy

COLUMNS = ["attribute", "entropy", "gain", "gain_ratio", "gain_above_chance", "p_value", "assessable"]


def rank_attributes(
    attributes: pd.DataFrame, labels: pd.Series, seed: int = 0, owners: Mapping[str, pd.Series] | None = None
) -> pd.DataFrame:
    """A row for each attribute, the highest gain above chance first.

    Every distinct value is a category, and so is a missing one: bin numbers first. An attribute with one
    value, or with another on every row, cannot be assessed and comes last. `p_value` is the chance of so
    much gain under random labels, for that attribute taken alone.

    Rows are taken as independent, except for an attribute in `owners`, which gives each row's owner of it,
    such as its product. An owner's rows may move together, so chance is then judged among the owners.
    """
    classes, owned = _codes(labels), {name: _codes(column) for name, column in (owners or {}).items()}
    rows = [
        (name, *_assess(_codes(column), classes, owned.get(str(name)), seed))
        for name, column in attributes.items()
    ]
    ranking = pd.DataFrame(rows, columns=COLUMNS).astype({"assessable": bool})
    return ranking.sort_values(["assessable", "gain_above_chance"], ascending=False, ignore_index=True)


def cross_table(values: Ints, classes: Ints) -> Ints:
    """How many rows have each value and class. Codes start at 0."""
    height, width = values.max(initial=0) + 1, classes.max(initial=0) + 1
    return np.bincount(values * width + classes, minlength=height * width).reshape(height, width)


def _codes(column: pd.Series) -> Ints:
    return pd.factorize(column, use_na_sentinel=False)[0].astype(np.int64)


def _assess(
    values: Ints, classes: Ints, owners: Ints | None, seed: int
) -> tuple[float, float, float, float, float, bool]:
    counts = cross_table(values, classes)
    rows, sizes = int(counts.sum()), counts.sum(axis=1)
    left = float(entropy(counts) @ sizes / max(rows, 1))
    gain = max(round(float(entropy(counts.sum(axis=0))) - left, 12), 0.0)
    ratio = gain / float(entropy(sizes)) if gain else 0.0
    if not 1 < len(counts) < rows:
        return left, gain, ratio, 0.0, 1.0, False
    if owners is not None and owners.max() + 1 < rows:
        first_rows = np.unique(owners, return_index=True)[1]
        expected, p_value = chance.among_owners(values[first_rows], cross_table(owners, classes), seed)
    else:
        expected, few = chance.expected_gain(counts), rows <= chance.FEW_ROWS
        p_value = chance.shuffled_p_value(counts, seed) if few else chance.fitted_p_value(counts, expected)
    return left, gain, ratio, round(gain - expected, 12), p_value, True
