"""How large the errors are, over time and by horizon."""

import pandas as pd

from babe_sim.report.figures import theme
from babe_sim.report.figures.theme import Figure, Lines


def rolling_mae(losses: pd.DataFrame, window: int) -> pd.DataFrame:
    """Each model's MAE over the `window` days up to each date, from its `losses` by `date, model`.

    It starts with the first full window. Errors are pooled, so a day with few series counts for little.
    """
    sums = losses[["absolute", "days"]].unstack().asfreq("D").fillna(0).rolling(window).sum()
    return (sums["absolute"] / sums["days"].where(sums["days"] > 0)).iloc[window - 1 :]


def error_over_time(mae: pd.DataFrame, lines: Lines, unit: str) -> Figure:
    """A line for each column of `rolling_mae`."""
    traces = [theme.model_trace(model, lines, len(mae)) | theme.daily(mae[model]) for model in mae.columns]
    x, y = theme.date_axis(mae.index), theme.amount_axis(f"MAE ({unit})")
    return theme.figure(traces, x, y, hovermode="x unified", showlegend=True)


def error_by_horizon(metrics: pd.DataFrame, lines: Lines, unit: str, span: int = 1) -> Figure:
    """A line for each model, from `model, horizon, mae`. A point stands for `span` horizons up to its own."""
    traces = [
        theme.model_trace(str(model), lines, len(rows))
        | {"x": rows.horizon.tolist(), "y": theme.numbers(rows.mae)}
        for model, rows in metrics.groupby("model", sort=False)
    ]
    x = {"title": {"text": "horizon (days ahead)"}, "dtick": int(metrics.horizon.max()) // 15 + 1}
    if span > 1:
        ends = sorted(set(metrics.horizon.tolist()))
        ends = ends[:: len(ends) // 10 + 1]
        x |= {"tickmode": "array", "tickvals": ends, "ticktext": [f"{end - span + 1}–{end}" for end in ends]}
    y = theme.amount_axis(f"MAE ({unit})")
    return theme.figure(traces, x | {"showgrid": False}, y, hovermode="x unified", showlegend=True)
