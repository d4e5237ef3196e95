"""Interventions, marked on a figure over time."""

from collections.abc import Iterable
from textwrap import shorten

import pandas as pd

from babe_sim.report.figures import theme
from babe_sim.report.figures.theme import Figure
from babe_sim.studies.recovery import Change

LONGEST_LABEL = 40
LABEL_ROWS = 3
"""Labels take turns in this many rows, so that those of nearby days do not collide."""


def marked(figure: Figure, changes: Iterable[Change], dates: pd.Index | pd.Series) -> Figure:
    """With a labelled upright line for each change that falls within the figure's dates."""
    first, last = dates.min(), dates.max()
    shown = [change for change in changes if first <= change.date <= last]
    if not shown:
        return figure
    shapes, labels = [], []
    for position, change in enumerate(shown):
        x = f"{change.date:%Y-%m-%d}"
        line = {"color": theme.INK, "width": 1, "dash": "dot"}
        shapes.append(
            {
                "type": "line",
                "name": "intervention",
                "x0": x,
                "x1": x,
                "yref": "paper",
                "y0": 0,
                "y1": 1,
                "line": line,
            }
        )
        labels.append(
            {
                "text": theme.literal(shorten(change.label, LONGEST_LABEL, placeholder="…")),
                "hovertext": theme.literal(change.label),
                "x": x,
                "xanchor": "left" if change.date - first < last - change.date else "right",
                "yref": "paper",
                "y": 1,
                "yanchor": "top",
                "yshift": -18 * (position % LABEL_ROWS),
                "showarrow": False,
                "bgcolor": "#ffffffcc",
            }
        )
    # A figure that opens on its last days would hide an earlier mark.
    axis = {key: value for key, value in figure["layout"]["xaxis"].items() if key != "range"}
    return figure | {"layout": figure["layout"] | {"shapes": shapes, "annotations": labels, "xaxis": axis}}
