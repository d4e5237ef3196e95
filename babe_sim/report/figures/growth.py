"""Where sales grew."""

import pandas as pd

from babe_sim.mining.growth.periods import Lengths
from babe_sim.report.figures import theme
from babe_sim.report.figures.theme import DOWN, UP, Figure

MOST_BARS = 20


def changes(grid: pd.DataFrame, unit: list[str], lengths: Lengths) -> Figure:
    """The largest changes in quantity, or in its rate for unequal periods. A growth factor hides them."""
    change, title = grid.recent - grid.previous, "recent minus previous quantity"
    if lengths.stretch != 1:
        change = (grid.recent / lengths.after - grid.previous / lengths.before).round(9)
        title += f" per {lengths.step}"
    change = change[change.abs().nlargest(MOST_BARS).index].sort_values(ascending=False)
    names = [" / ".join(row) for row in grid.loc[change.index, unit].to_numpy()]
    colours = [UP if each > 0 else DOWN for each in change]
    return _bars(names, change, colours, theme.amount_axis(title))


def shares_grown(grid: pd.DataFrame, attribute: str) -> Figure:
    """The share of units that grew, for the commonest values of an attribute."""
    groups = (grid.growth_factor > 1).groupby(grid[attribute]).agg(["sum", "size", "mean"])
    groups = groups.nlargest(MOST_BARS, "size").sort_values("mean", ascending=False, kind="stable")
    x = theme.amount_axis("share that grew") | {"range": [0, 1.02], "tickformat": ".0%", "hoverformat": ".0%"}
    counts = [f"{grew:,} of {size:,}" for grew, size in zip(groups["sum"], groups["size"], strict=True)]
    names = [f"{value} ({count})" for value, count in zip(groups.index, counts, strict=True)]
    return _bars(names, groups["mean"], [UP] * len(groups), x)


def gains_over_time(rankings: pd.DataFrame) -> Figure:
    """A line for each attribute. Bare ranks would make the luckiest look as strong as a real cause."""
    gains = rankings.pivot(index="date", columns="attribute", values="gain_above_chance")
    dates = gains.index.strftime("%Y-%m-%d").tolist()
    lines = [
        {
            "type": "scatter",
            "mode": "lines",
            "name": theme.literal(name),
            "x": dates,
            "y": theme.numbers(gains[name]),
            "line": {"color": colour},
        }
        for name, colour in zip(
            gains.max().nlargest(len(theme.SPARE_COLOURS)).index, theme.SPARE_COLOURS, strict=False
        )
    ]
    y = theme.amount_axis("gain above chance (bits)")
    return theme.figure(lines, theme.date_axis(gains.index), y, 260, showlegend=True, hovermode="x unified")


def _bars(names: list[str], values: pd.Series, colours: list[str], x: theme.Axis) -> Figure:
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": theme.numbers(values),
        "y": [theme.literal(name) for name in names],
        "marker": {"color": colours},
        "hovertemplate": "%{y}: %{x}<extra></extra>",
    }
    return theme.figure([bars], x, theme.name_axis(names), 70 + theme.ROW_PIXELS * len(names))
