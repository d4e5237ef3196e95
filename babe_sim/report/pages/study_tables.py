"""A study's tables, as people read them."""

from math import isfinite, isnan
from typing import NamedTuple

import pandas as pd

from babe_sim.report.columns import Column, metric_columns
from babe_sim.report.run.verdict import amount
from babe_sim.studies.comparisons import F_TEST, LONG_RUN, PLAIN, POOLED, WELCH
from babe_sim.studies.losses import nearest, on_shared_days, with_unadjusted
from babe_sim.studies.results import Study


class Table(NamedTuple):
    frame: pd.DataFrame
    columns: dict[str, Column]


def labels(study: Study) -> dict[str, str]:
    """Each split's name, with a mark if it was trained on later days."""
    marks = zip(study.splits.split, study.splits.trained_on_later_days, strict=True)
    return {name: f"{name} (trained on later days)" if later else name for name, later in marks}


def pooled_mae(losses: pd.DataFrame, by: str) -> pd.DataFrame:
    """A row for each value of `by` and a column for each model. A day counts once for each of its series."""
    sums = (
        losses.assign(total=losses.absolute * losses.series).groupby([by, "model"])[["total", "series"]].sum()
    )
    return (sums.total / sums.series).unstack()


def mae_by_split(study: Study) -> pd.DataFrame:
    losses = nearest(study.losses)
    mae = pooled_mae(on_shared_days(losses) if study.kind == "history" else losses, "split")
    return mae.reindex(index=study.splits.split, columns=with_unadjusted(study.models))


def split_table(study: Study) -> Table:
    mae, unit = mae_by_split(study), study.scenario.settings.data.unit
    # Numbered, since a user's model may have any name.
    frame = pd.DataFrame(mae.to_numpy()).rename(columns=str)
    frame = frame.assign(split=list(labels(study).values()), training=study.splits.training_days)
    columns = {"split": Column("Split"), "training": Column("Training", "{:,}".format, "days")}
    return Table(
        frame, columns | {str(at): Column(name, amount, unit) for at, name in enumerate(mae.columns)}
    )


def model_table(study: Study, split: str) -> Table:
    metrics = study.metrics
    rows = metrics[(metrics.split == split) & (metrics.branch == "") & (metrics.horizon == 1)]
    return Table(rows, {"model": Column("Model"), **metric_columns(study.scenario.settings.data.unit)})


def significance_tables(study: Study, split: str) -> dict[str, Table]:
    """For each loss, a row for each pair of models, at the split's shortest horizon."""
    tests = study.tests[study.tests.split == split]
    tests = tests[tests.horizon == tests.horizon.min()]
    return {str(loss): Table(by_pair(rows), TEST_COLUMNS) for loss, rows in tests.groupby("metric")}


def by_pair(tests: pd.DataFrame) -> pd.DataFrame:
    tests = tests.assign(pair=tests.model_a + " against " + tests.model_b)
    p_values = tests.replace({"test": {WELCH: POOLED}}).pivot(index="pair", columns="test", values="p_value")
    rows = tests[tests.test == LONG_RUN].join(p_values, on="pair")
    return rows.assign(interval=list(zip(rows.effect_low, rows.effect_high, strict=True)))


def _change(percent: float) -> str:
    return f"{percent:+,.1f}".replace("-", "−") if isfinite(percent) else "–"


def _interval(ends: tuple[float, float]) -> str:
    return " to ".join(map(_change, ends)) if isfinite(sum(ends)) else "–"


def _p(value: float) -> str:
    return "–" if isnan(value) else "<0.001" if value < 0.001 else f"{value:.3f}"


TEST_COLUMNS = {
    "pair": Column("Models"),
    "effect": Column(
        "Change", _change, "%", "The first model’s error against the second’s. Below 0 is better."
    ),
    "interval": Column("95% interval", _interval, "%"),
    F_TEST: Column("F-test", _p, "p", "Whether the errors’ variances differ."),
    POOLED: Column(
        "t-test",
        _p,
        "p",
        "Welch’s if the variances differ, and pooled if not. It ignores that days are paired.",
    ),
    PLAIN: Column("DM", _p, "p", "Diebold–Mariano pairs the days, but is too eager when errors persist."),
    LONG_RUN: Column(
        "Long-run DM", _p, "p", "The same, allowing for errors that persist and for a few large wins."
    ),
    "p_holm": Column(
        "Corrected",
        _p,
        "p",
        "Long-run DM, after Holm’s correction for all its uses in like splits. Below 0.05 is clear.",
    ),
}
