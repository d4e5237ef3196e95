"""A study's ledger as one loss for each model and day. Series move together, so a day counts once."""

from collections.abc import Iterable

import pandas as pd

from babe_sim.models.registry import NETWORKS, unadjusted
from babe_sim.studies.unadjusted import unadjusted_forecasts

LOSSES = {"absolute": "series", "percentage": "series_sold", "squared": "series"}
"""Each loss, and the column that counts the series in a day's mean of it."""


def daily_losses(ledger: pd.DataFrame, one_origin: bool) -> pd.DataFrame:
    """`split, horizon, date, model`, the mean of each of `LOSSES` over the series, and their counts.

    A network alone is a further model. Days forecast from `one_origin` each have a horizon of their own,
    so they are filed together, under the longest.
    """
    parts = []
    for (split, model), rows in ledger.groupby(["split", "model"], sort=False):
        if one_origin:
            rows = rows.assign(horizon=rows.horizon.max())
        parts.append(_by_day(rows, rows.forecast).assign(split=split, model=model))
        if model in NETWORKS:
            alone = _by_day(rows, unadjusted_forecasts(rows))
            parts.append(alone.assign(split=split, model=unadjusted(str(model))))
    return pd.concat(parts, ignore_index=True)


def nearest(losses: pd.DataFrame) -> pd.DataFrame:
    """The losses at each split's shortest horizon."""
    return losses[losses.horizon == losses.groupby("split").horizon.transform("min")]


def on_shared_days(losses: pd.DataFrame) -> pd.DataFrame:
    """The losses on the dates that every horizon reaches, since a hard day would pass for a hard horizon."""
    return losses[losses.groupby("date").horizon.transform("nunique") == losses.horizon.nunique()]


def by_model(losses: pd.DataFrame, column: str = "absolute") -> pd.DataFrame:
    """A column for each model, on the dates that all of them have. No date may come twice."""
    return losses.pivot(index="date", columns="model", values=column).dropna()


def weighted(
    losses: pd.DataFrame, loss: str = "absolute", index: str = "date", by: str = "model"
) -> pd.DataFrame:
    """The losses to test: a column for each value of `by`, and a row for each `index` that all of them have.

    A row is scaled by its number of series, so a column's mean is the error that the metrics report.
    Otherwise a Sunday with one branch open would count as much as a Monday with fifty.
    """
    days = losses.dropna(subset=loss)
    days = days.assign(total=days[loss] * days[LOSSES[loss]], counted=days[LOSSES[loss]])
    groups = days.groupby([index, by])
    totals, counts = (groups[name].sum().unstack().dropna() for name in ("total", "counted"))
    return totals / counts.mean()


def with_unadjusted(models: Iterable[str]) -> list[str]:
    """
    >>> with_unadjusted(["classic", "regression"])
    ['classic', 'classic-unadjusted', 'regression']
    """
    return [name for model in models for name in (model, unadjusted(model))[: 1 + (model in NETWORKS)]]


def _by_day(rows: pd.DataFrame, forecast: pd.Series) -> pd.DataFrame:
    # Rounded, or two models that miss by the same amount would differ steadily in the sixteenth digit.
    miss = (forecast - rows.actual).abs().round(9)
    percentage = 100 * miss / rows.actual.abs().where(rows.actual != 0)
    errors = pd.DataFrame({"absolute": miss, "percentage": percentage, "squared": miss**2})
    days = errors.groupby([rows.horizon, rows.date])
    counts = {"series": days.absolute.count(), "series_sold": days.percentage.count()}
    return days.mean().assign(**counts).query("series > 0").reset_index()
