"""What ordering cost: over time, by cause, and at other service levels; and the spiral of forecasts."""

import pandas as pd

from babe_sim.report.figures import theme
from babe_sim.report.figures.theme import Figure, Lines, Trace


def cost_over_time(daily: pd.DataFrame, lines: Lines) -> Figure:
    """The running total of each column of `daily_costs`."""
    totals = daily.asfreq("D", fill_value=0).cumsum()
    x, y = theme.date_axis(totals.index), theme.amount_axis("cost so far")
    return theme.figure(_traces(totals, lines), x, y, hovermode="x unified", showlegend=True)


def forecasts_against_demand(shares: pd.DataFrame, lines: Lines) -> Figure:
    """A line for each column of forecasts as a share of demand, by day."""
    lines = {"demand": {"color": theme.INK, "width": 1}, **lines}
    demand = pd.Series(1.0, shares.index, name="demand")
    x, y = theme.date_axis(shares.index), theme.amount_axis("forecasts, as % of demand")
    traces = _traces(100 * pd.concat([shares, demand], axis=1), lines)
    y |= {"rangemode": "normal", "ticksuffix": "%", "hoverformat": ".0f"}
    return theme.figure(traces, x, y, hovermode="x unified", showlegend=True)


def cost_by_cause(overall: pd.DataFrame) -> Figure:
    """A bar for each model's overall row of `costs`."""
    names = overall.model.tolist()
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "name": cause,
            "x": theme.numbers(overall[column]),
            "y": [theme.literal(name) for name in names],
            "marker": {"color": colour},
        }
        for cause, column, colour in [
            ("waste", "waste_cost", theme.UP),
            ("lost sales", "lost_cost", theme.DOWN),
        ]
    ]
    x, height = theme.amount_axis("cost"), 100 + 30 * len(names)
    return theme.figure(traces, x, theme.name_axis(names), height, barmode="stack", hovermode="y unified")


def waste_against_fill_rate(curve: pd.DataFrame, overall: pd.DataFrame, lines: Lines, unit: str) -> Figure:
    """Each model's `waste_curve`, with a large dot for its own shelf. A user's policy has only the dot."""
    traces: list[Trace] = []
    for name in overall.model:
        others, own = curve[curve.model == name], overall[overall.model == name]
        levels = [f"service level {level:.0%}" for level in others.service_level]
        shared = {"type": "scatter", "name": theme.literal(name), "legendgroup": theme.literal(name)}
        line = {"mode": "lines+markers", "line": lines[name], "marker": {"size": 4}, "showlegend": False}
        dot = {"color": lines[name]["color"], "size": 13, "line": {"color": "white", "width": 1.5}}
        traces.insert(0, shared | line | _points(others, levels))
        traces.append(shared | {"mode": "markers", "marker": dot} | _points(own, ["as it ordered"]))
    x = {"title": {"text": "demand met (fill rate)"}, "ticksuffix": "%", "hoverformat": ".1f"}
    return theme.figure(traces, x, theme.amount_axis(f"wasted ({unit})"), height=400, hovermode="closest")


def _points(rows: pd.DataFrame, labels: list[str]) -> Trace:
    points = {"x": theme.numbers(100 * rows.fill_rate), "y": theme.numbers(rows.wasted), "text": labels}
    return points | {"hovertemplate": "%{text}: %{x} met, %{y} wasted"}


def _traces(by_day: pd.DataFrame, lines: Lines) -> list[Trace]:
    return [
        theme.model_trace(name, lines, len(by_day)) | theme.daily(by_day[name]) for name in by_day.columns
    ]
