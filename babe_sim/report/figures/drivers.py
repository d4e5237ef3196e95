"""Which drivers matter, from the analyst's rankings for one target."""

from collections.abc import Collection

import pandas as pd

from babe_sim.report.figures import theme
from babe_sim.report.figures.theme import Figure

MOST_DRIVERS = 25
MOST_DATES = 60
"""More rankings than this are thinned, since their cells would be too narrow to see."""

LAST_SHADED_RANK = 8
"""Lower ranks mostly trade places by chance, so they share the palest shade."""
SHADES = [[0, "#2a2145"], [0.3, "#7666a6"], [0.65, "#c9c1e0"], [1, "#f4f2f8"]]


def latest_gains(rankings: pd.DataFrame) -> pd.Series:
    """Each driver's gain above chance in every series' last ranking, averaged, with the largest first."""
    latest = rankings[rankings.date == rankings.groupby(["branch", "product"]).date.transform("max")]
    return latest.groupby("attribute").gain_above_chance.mean().sort_values(ascending=False, kind="stable")


def driver_gains(gains: pd.Series, reach: float, inert: Collection[str] = ()) -> Figure:
    """A bar for each driver. The axis runs to `reach`, so that figures side by side can share a scale."""
    gains = gains.head(MOST_DRIVERS)
    colours = [theme.UP if gain > 0 else theme.GREY for gain in gains]
    labels = [
        {"text": "no true effect", "x": max(gain, 0), "y": row, "xanchor": "left", "showarrow": False}
        for row, (name, gain) in enumerate(gains.items())
        if name in inert
    ]
    reach = max(reach, 0.01)
    x = theme.amount_axis("gain above chance (bits)") | {"range": [min(gains.min(), 0), 1.05 * reach]}
    figure = theme.bars(list(gains.index), gains, colours, x, hover="%{x:.3f} bits")
    return figure | {"layout": figure["layout"] | {"annotations": labels}}


def ranks_over_time(rankings: pd.DataFrame) -> Figure:
    """One series' ranks, with a row for each driver: as lines, a dozen drivers would be a tangle."""
    ranks = rankings.pivot(index="attribute", columns="date", values="rank")
    step = -(-len(ranks.columns) // MOST_DATES)
    ranks = ranks.loc[ranks.mean(axis=1).nsmallest(MOST_DRIVERS).index, ranks.columns[::-step][::-1]]
    cells = {
        "type": "heatmap",
        "x": ranks.columns.strftime("%Y-%m-%d").tolist(),
        "y": [theme.literal(name) for name in ranks.index],
        "z": [theme.numbers(row) for row in ranks.to_numpy()],
        "zmin": 1,
        "zmax": LAST_SHADED_RANK,
        "ygap": 2,
        "colorscale": SHADES,
        "colorbar": {
            "orientation": "h",
            "thickness": 8,
            "outlinewidth": 0,
            "tickvals": [1, 4, LAST_SHADED_RANK],
            "ticktext": ["rank 1", "4", f"{LAST_SHADED_RANK}+"],
            "len": 0.7,
            "yref": "container",
            "y": 1,
            "yanchor": "top",
            "ypad": 2,
        },
        "hovertemplate": "%{y}: rank %{z} on %{x}<extra></extra>",
    }
    x = theme.date_axis(ranks.columns)
    if len(ranks.columns) <= 4:
        x |= {"tickmode": "array", "tickvals": cells["x"], "tickformat": "%-d %b"}
    return theme.figure([cells], x, theme.name_axis(list(ranks.index)), 100 + theme.ROW_PIXELS * len(ranks))
