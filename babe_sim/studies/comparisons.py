"""The table of significance tests."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.models.registry import NETWORKS, unadjusted
from babe_sim.scoring import significance
from babe_sim.scoring.significance import SIGNIFICANCE, Outcome
from babe_sim.studies.effect import Effect
from babe_sim.studies.losses import LOSSES, weighted

NAIVE_MODELS = ("seasonal-naive", "naive")
"""They only repeat recent days."""
BASELINES = ("regression", *NAIVE_MODELS)

F_TEST, POOLED, WELCH = "f-test", "pooled-t", "welch-t"
PLAIN, LONG_RUN = "diebold-mariano", "diebold-mariano-long-run"

COLUMNS = ["split", "horizon", "model_a", "model_b", "metric", "test", "statistic", "p_value"]
SIZES = ["days", "mean_a", "mean_b", "effect", "effect_low", "effect_high"]

Pairs = list[tuple[str, str]]


def pairs(models: Sequence[str]) -> Pairs:
    """The comparisons worth making. Every needless one would weaken the rest, through Holm's correction."""
    networks = [name for name in models if name in NETWORKS]
    leading = [name for name in models if name not in BASELINES] or models[:1]
    rivals = [name for name in models if name not in leading]
    found = [(name, rival) for at, name in enumerate(leading) for rival in (*leading[at + 1 :], *rivals)]
    if "regression" in models:
        found += [(unadjusted(name), "regression") for name in networks]
    return found + [(name, unadjusted(name)) for name in networks]


def significance_tests(
    losses: pd.DataFrame, splits: pd.DataFrame, compared: Pairs, one_origin: bool
) -> pd.DataFrame:
    """A row for each split, horizon, pair of models, loss and test."""
    rows = [
        (split, horizon, *row)
        for (split, horizon), days in losses.groupby(["split", "horizon"], sort=False)
        for row in _rows(days, compared, overlap=1 if one_origin else int(days.horizon.iloc[0]))
    ]
    table = pd.DataFrame(rows, columns=[*COLUMNS, *SIZES]).astype({"p_value": float})
    if one_origin:
        # Its days all share the luck of one cut-off, so they are one observation however many they are.
        table.loc[table.test == LONG_RUN, ["statistic", "p_value"]] = np.nan
        table[["effect_low", "effect_high"]] = np.nan
    table = table.merge(splits[["split", "family", "trained_on_later_days"]], on="split")
    # The pooled and Welch's t-test are one test, in whichever form the F-test chose.
    alike = table.groupby(["family", "metric", table.test.replace(WELCH, POOLED)]).p_value
    table.insert(len(COLUMNS), "p_holm", alike.transform(lambda p: significance.holm(p.to_numpy())))
    return table.drop(columns="family")


def _rows(days: pd.DataFrame, compared: Pairs, overlap: int) -> Iterator[tuple[object, ...]]:
    for loss in LOSSES:
        table = weighted(days, loss)
        for pair in compared:
            if len(table) and set(pair) <= set(table):
                first, second = (table[name].to_numpy() for name in pair)
                sizes = (len(table), first.mean(), second.mean(), *Effect.of(first, second)[:3])
                for test, outcome in _outcomes(first, second, overlap).items():
                    yield (*pair, loss, test, *outcome, *sizes)


def _outcomes(first: Floats, second: Floats, overlap: int) -> dict[str, Outcome]:
    variances = significance.f_test(first, second)
    pooled = not variances.p_value < SIGNIFICANCE
    differences = significance.loss_differences(first, second)
    return {
        F_TEST: variances,
        POOLED if pooled else WELCH: significance.t_test(first, second, pooled),
        PLAIN: significance.diebold_mariano(differences, overlap),
        LONG_RUN: significance.long_run_diebold_mariano(differences),
    }
