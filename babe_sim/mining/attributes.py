"""The ID3 table: how well each attribute of some rows explains their labels."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from babe_sim.arrays import Ints
from babe_sim.mining.dependence import Dependence, codes, table_design_effect
from babe_sim.mining.entropy import (
    FEW_ROWS,
    cluster_permutation_test,
    contingency_table,
    entropy,
    expected_gain,
    g_test,
    permutation_test,
)

COLUMNS = ["attribute", "entropy", "gain", "gain_ratio", "gain_above_chance", "p_value", "assessable"]


def rank_attributes(
    attributes: pd.DataFrame,
    labels: pd.Series,
    seed: int = 0,
    owners: Mapping[str, Ints] | None = None,
    dependence: Dependence | None = None,
) -> pd.DataFrame:
    """A row for each attribute, the highest gain above chance first.

    Every distinct value is a category, and so is a missing one: bin numbers first. An attribute with one
    value, or with another on every row, cannot be assessed and comes last. `p_value` is the chance of so
    much gain under random labels, for that attribute taken alone.

    `owners` gives each row's owner of an attribute, such as its product. An owner's rows may move together,
    so that attribute is shuffled among the owners. `dependence` gives any other ways in which rows do.
    """
    classes, owners, dependence = codes(labels), owners or {}, dependence or Dependence()
    rows = [
        (name, *_assess(str(name), codes(column), classes, owners.get(str(name)), dependence, seed))
        for name, column in attributes.items()
    ]
    rows.sort(key=lambda row: (not row[-1], -row[COLUMNS.index("gain_above_chance")]))
    ranking = pd.DataFrame(rows, columns=COLUMNS)
    return ranking if rows else ranking.astype({"assessable": bool})


def _assess(
    name: str, values: Ints, classes: Ints, owners: Ints | None, dependence: Dependence, seed: int
) -> tuple[float, float, float, float, float, bool]:
    counts = contingency_table(values, classes)
    rows, sizes = int(counts.sum()), counts.sum(axis=1)
    left = float(entropy(counts) @ sizes / max(rows, 1))
    gain = max(round(float(entropy(counts.sum(axis=0))) - left, 12), 0.0)
    ratio = gain / float(entropy(sizes)) if gain else 0.0
    if not 1 < len(counts) < rows:
        return left, gain, ratio, 0.0, 1.0, False
    expected = expected_gain(counts)
    design_effect = table_design_effect(values, classes, dependence.apart_from(name, values))
    fitted = g_test(counts, expected, design_effect)
    if owners is not None and owners.max() + 1 < rows:
        first_rows = np.unique(owners, return_index=True)[1]
        expected, p_value = cluster_permutation_test(
            values[first_rows], contingency_table(owners, classes), seed
        )
    else:
        p_value = permutation_test(counts, seed) if rows <= FEW_ROWS else fitted
    if design_effect > 1:
        p_value = max(p_value, fitted)
    return left, gain, ratio, round(gain - expected, 12), p_value, True
