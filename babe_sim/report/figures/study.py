"""The figures of a study: error by split, by length of training, and from past cut-offs."""

from collections.abc import Iterator

import pandas as pd
from plotly.colors import sample_colorscale

from babe_sim.report.figures import theme
from babe_sim.report.figures.theme import Axis, Figure, Lines, Trace

MOST_IN_LEGEND = 6
LEGEND = theme.LEGEND_BELOW | {"traceorder": "normal"}


def error_by_split(mae: pd.DataFrame, lines: Lines, unit: str, top: float) -> Figure:
    """A line for each column of `mae`, on a scale up to `top`."""
    names = [theme.literal(name) for name in mae.index]
    traces = [_line(model, names, mae[model], lines) for model in mae.columns]
    y = theme.amount_axis(f"MAE ({unit})") | {"range": [0, 1.05 * top or 1]}
    x = {"type": "category", "showgrid": False}
    return theme.figure(traces, x, y, height=400, hovermode="x unified", legend=LEGEND)


def error_by_length(curve: pd.DataFrame, lines: Lines, unit: str) -> Figure:
    """From one family's rows of `Study.curve`."""
    y = theme.amount_axis(f"MAE ({unit})") | {"rangemode": "normal"}
    return _banded(curve, ("mae", "low", "high"), lines, y)


def gain_by_length(curve: pd.DataFrame, lines: Lines) -> Figure:
    y = theme.amount_axis("error removed (%)")
    return _banded(curve.dropna(subset="gain"), ("gain", "gain_low", "gain_high"), lines, y)


def historical_models(ledger: pd.DataFrame, sales: pd.Series, unit: str) -> Figure:
    """One model's forecasts of one series, with a line from each cut-off, over the daily `sales`."""
    dots = {"mode": "lines+markers", "line": {"color": theme.GREY, "width": 1}}
    traces = [theme.daily(sales) | dots | {"name": "actual", "marker": {"color": theme.INK, "size": 4}}]
    cut_offs = ledger.groupby("split")
    shades = [0.8 * place / max(len(cut_offs) - 1, 1) for place in range(len(cut_offs))]
    for (name, rows), colour in zip(cut_offs, sample_colorscale("Plasma", shades), strict=True):
        forecast = rows.forecast.where(rows.open).set_axis(rows.date).asfreq("D")
        line = {"mode": "lines" if len(forecast) > 1 else "markers", "line": {"color": colour, "width": 1.75}}
        traces.append(
            theme.daily(forecast) | line | {"name": name, "showlegend": len(shades) <= MOST_IN_LEGEND}
        )
    x, y = theme.date_axis(sales.index), theme.amount_axis(f"sales ({unit})")
    return theme.figure(traces, x, y, hovermode="x unified", legend=LEGEND)


def _banded(curve: pd.DataFrame, columns: tuple[str, str, str], lines: Lines, y: Axis) -> Figure:
    lengths = sorted(set(curve.training_days.tolist()))
    x = {"type": "log", "tickvals": lengths, "title": {"text": "training days"}, "showgrid": False}
    traces = list(_bands_and_lines(curve, columns, lines))
    return theme.figure(traces, x, y, height=440, hovermode="x unified", legend=LEGEND)


def _bands_and_lines(curve: pd.DataFrame, columns: tuple[str, str, str], lines: Lines) -> Iterator[Trace]:
    for model, rows in curve.groupby("model", sort=False):
        lengths, (middle, low, high) = rows.training_days.tolist(), (rows[name] for name in columns)
        # A network's own band lies almost on that of its estimate, and twice the ink would hide the lines.
        if lines[str(model)]["dash"] != "dot":
            yield {
                "x": lengths + lengths[::-1],
                "y": theme.numbers([*low, *high[::-1]]),
                "mode": "none",
                "fill": "toself",
                "fillcolor": lines[str(model)]["color"],
                "opacity": 0.11,
                "legendgroup": model,
                "showlegend": False,
                "hoverinfo": "skip",
            }
        yield _line(str(model), lengths, middle, lines) | {
            "legendgroup": model,
            "customdata": list(zip(theme.numbers(low), theme.numbers(high), strict=True)),
            "hovertemplate": "%{y} (%{customdata[0]:,.2~f} to %{customdata[1]:,.2~f})",
        }


def _line(model: str, x: list[str] | list[int], y: pd.Series, lines: Lines) -> Trace:
    style = {"mode": "lines+markers", "line": lines[model], "marker": {"size": 5}, "showlegend": True}
    return style | {"name": theme.literal(model), "x": x, "y": theme.numbers(y)}
