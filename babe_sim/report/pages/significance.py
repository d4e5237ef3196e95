"""The table of significance tests, as the pages of studies and comparisons show it."""

from math import isfinite

import pandas as pd

from babe_sim.report.columns import Column, p_value
from babe_sim.studies.comparisons import F_TEST, LONG_RUN, PLAIN, POOLED, WELCH


def significance_tables(tests: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """For each loss, a row for each pair of models, at the shortest horizon."""
    nearest = tests[tests.horizon == tests.horizon.min()]
    return {str(loss): _by_pair(rows) for loss, rows in nearest.groupby("metric")}


def _by_pair(tests: pd.DataFrame) -> pd.DataFrame:
    tests = tests.assign(pair=tests.model_a + " against " + tests.model_b)
    p_values = tests.replace({"test": {WELCH: POOLED}}).pivot(index="pair", columns="test", values="p_value")
    rows = tests[tests.test == LONG_RUN].join(p_values, on="pair")
    return rows.assign(interval=list(zip(rows.effect_low, rows.effect_high, strict=True)))


def _change(percent: float) -> str:
    return f"{percent:+,.1f}".replace("-", "−") if isfinite(percent) else "–"


def _interval(ends: tuple[float, float]) -> str:
    return " to ".join(map(_change, ends)) if isfinite(sum(ends)) else "–"


TEST_COLUMNS = {
    "pair": Column("Models"),
    "effect": Column(
        "Change", _change, "%", "The first model’s error against the second’s. Below 0 is better."
    ),
    "interval": Column("95% interval", _interval, "%"),
    F_TEST: Column("F-test", p_value, "p", "Whether the errors’ variances differ."),
    POOLED: Column(
        "t-test",
        p_value,
        "p",
        "Welch’s if the variances differ, and pooled if not. It ignores that days are paired.",
    ),
    PLAIN: Column(
        "DM", p_value, "p", "Diebold–Mariano pairs the days, but is too eager when errors persist."
    ),
    LONG_RUN: Column(
        "Long-run DM", p_value, "p", "The same, allowing for errors that persist and for a few large wins."
    ),
    "p_holm": Column(
        "Corrected",
        p_value,
        "p",
        "Long-run DM, after Holm’s correction for all its uses in like splits. Below 0.05 is clear.",
    ),
}
