"""What sets clusters apart, and when each kind of day falls."""

import pandas as pd

from babe_sim.mining.clusters.clustering import SLIGHT, TRAITS_TOLD, Clustering, rounded
from babe_sim.report.figures.theme import (
    DOWN,
    ROW_PIXELS,
    UP,
    Figure,
    date_axis,
    figure,
    literal,
    name_axis,
    numbers,
)

MOST_FEATURES = 14
LOW_TO_HIGH = [[0, DOWN], [0.5, "#f7f7f7"], [1, "#9e8fca"]]


def contrasts(found: Clustering) -> Figure:
    """A grid of the most telling features by cluster, with all cases together in the last column."""
    traits = found.traits.assign(strength=found.traits.contrast.abs())
    # Every cluster's strongest feature comes before any cluster's second.
    traits["place"] = traits[traits.phrase != ""].groupby("cluster").strength.rank(ascending=False)
    ranked = traits.sort_values(["place", "strength"], ascending=[True, False])
    telling = ranked[(ranked.place <= TRAITS_TOLD) & (ranked.strength >= SLIGHT)]
    features = sorted((telling if len(telling) else ranked).feature.unique()[:MOST_FEATURES])
    reach = float(min(max(traits.strength.max(), 0.5), 1.5))
    shown = traits[traits.feature.isin(features)].drop_duplicates(["feature", "cluster"])
    overall = shown.drop_duplicates("feature").assign(cluster=0, contrast=0.0, value=lambda t: t.overall)
    cells = pd.concat([shown, overall], ignore_index=True)
    cells["text"] = [f"{c.value:.0%}" if c.is_share else rounded(c.value) for c in cells.itertuples()]
    columns = [*found.clusters.cluster, 0]

    def grid(name: str) -> pd.DataFrame:
        return cells.pivot_table(name, "feature", "cluster", "first").reindex(features, columns=columns)

    trace = {
        "type": "heatmap",
        "x": [f"Kind {cluster}" if cluster else "All" for cluster in columns],
        "z": [numbers(row) for row in grid("contrast").to_numpy()],
        "text": grid("text").fillna("").to_numpy().tolist(),
        "texttemplate": "%{text}",
        "textfont": {"size": 12},
        "colorscale": LOW_TO_HIGH,
        "zmin": -reach,
        "zmax": reach,
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "hoverinfo": "skip",
    }
    rows = name_axis(features) | {"type": "linear", "ticktext": [literal(name[:60]) for name in features]}
    return figure([trace], {"side": "top", "showgrid": False}, rows, 40 + (ROW_PIXELS + 4) * len(features))


def timeline(found: Clustering) -> Figure:
    """A row for each kind of day, with a mark on each of its dates."""
    members = found.members
    trace = {
        "x": members.index.strftime("%Y-%m-%d").tolist(),
        "y": (members.cluster - 1).tolist(),
        "mode": "markers",
        "marker": {"symbol": "line-ns-open", "size": 12, "color": UP},
        "hoverinfo": "x",
    }
    rows = name_axis([f"Kind {cluster}" for cluster in found.clusters.cluster]) | {"type": "linear"}
    return figure([trace], date_axis(members.index), rows, 60 + ROW_PIXELS * len(found.clusters))
