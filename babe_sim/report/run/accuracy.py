"""The part of a replay's report on how large the errors were, over all the series."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from babe_sim.data.frequency import Frequency
from babe_sim.models.registry import MODELS, networks, unadjusted
from babe_sim.report.columns import Column, amount, metric_columns
from babe_sim.report.figures.accuracy import error_by_horizon, error_over_time, rolling_mae
from babe_sim.report.figures.theme import Figure, model_lines
from babe_sim.report.run.laboratory import marked
from babe_sim.scoring.losses import losses, scored_rows
from babe_sim.scoring.significance import loss_differences
from babe_sim.simulation.results import Results
from babe_sim.studies.recovery import changes
from babe_sim.studies.references import NOISE_FLOOR, noise_floor, summary, unadjusted_rows

WINDOWS = {"day": (28, 7), "week": (13, 4), "month": (12, 3)}
"""Errors are averaged over the first that leaves a line worth drawing. In whole weeks, weekdays cancel."""


def accuracy_section(results: Results) -> dict[str, Any] | None:
    """The table and the figures, or None if no day has been scored."""
    scored = results.scored_forecasts
    if scored.empty:
        return None
    lines, unit = model_lines(results.scored_models), results.scenario.settings.data.unit
    window = _window(scored.date, results.frequency)
    mae = rolling_mae(_daily_losses(results), window, results.frequency)
    compared = [name for name in (*results.models, NOISE_FLOOR) if name in mae]
    overall = results.metrics[(results.metrics.branch == "") & results.metrics.model.isin(results.models)]
    return {
        "table": summary(results),
        "columns": {"model": Column("Model"), **metric_columns(unit)},
        "summaries": {name: each.summary for name, each in MODELS.items() if name in results.models},
        "by_horizon": error_by_horizon(overall, lines, unit, frequency=results.frequency)
        if overall.horizon.max() > 1
        else None,
        "window": window,
        "over_time": _over_time(results, mae[compared]),
        "adjustments": [_adjustment(results, name, mae) for name in networks(results.scored_models)],
    }


def _over_time(results: Results, mae: pd.DataFrame) -> Figure:
    figure = error_over_time(
        mae, model_lines(results.scored_models), results.scenario.settings.data.unit, results.frequency
    )
    scored = results.forecasts.date[results.forecasts.actual.notna()]
    return marked(figure, changes(results.scenario), scored)


def _window(dates: pd.Series, frequency: Frequency) -> int:
    periods = round((dates.max() - dates.min()).days / frequency.days) + 1
    return next((window for window in WINDOWS[frequency.unit] if periods >= 3 * window), 1)


def _daily_losses(results: Results) -> pd.DataFrame:
    """With each network alone and any noise floor as further models. Model by model, to save memory."""

    def ledgers() -> Iterator[pd.DataFrame]:
        for name in results.models:
            rows = (
                results.scored_forecasts
                if name == results.models[0]
                else scored_rows(results.forecasts, name)
            )
            yield rows
            if name in networks(results.scored_models):
                yield unadjusted_rows(rows, name)
        if results.scenario.truth:
            yield noise_floor(results)

    return pd.concat(losses(rows, ["date", "model"]) for rows in ledgers())


def _adjustment(results: Results, network: str, mae: pd.DataFrame) -> dict[str, Any]:
    """What a network gained from its adjustment."""
    pair = [network, unadjusted(network)]
    rows = results.metrics.query("branch != '' and horizon == 1 and days > 0")
    by_series = rows.pivot(index=["branch", "product"], columns="model", values="mae")
    overall = results.metrics.query("branch == '' and horizon == 1").set_index("model").mae
    return {
        "network": network,
        "series_helped": int((loss_differences(*by_series[pair].to_numpy().T) < 0).sum()),
        "series_scored": len(by_series),
        "alone": amount(overall[unadjusted(network)]),
        "adjusted": amount(overall[network]),
        "figure": _over_time(results, mae[pair]),
    }
