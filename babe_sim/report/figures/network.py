"""One network's graph."""

import networkx as nx
import numpy as np
import pandas as pd

from babe_sim.report.figures import theme
from babe_sim.report.figures.theme import Figure, Trace

SALES = "sales"
WIDEST_PIXELS = 7
HALF_TURN = np.linspace(0, np.pi, 17)


def network_graph(edges: pd.DataFrame, colour: str) -> Figure:
    """Arcs from `parent` to `child`, as wide as their `strength`. Those that touch sales are in colour.

    Each node has a row of its own, so labels cannot overlap however many there are.
    """
    nodes = _from_the_top(edges)
    strongest = max(edges.strength.max(), 1e-9)
    edges = edges.assign(direct=(edges.parent == SALES) | (edges.child == SALES)).sort_values("direct")
    arcs = [
        _arc(nodes.index(parent), nodes.index(child), strength / strongest, colour if direct else theme.GREY)
        | {"hovertemplate": theme.literal(f"{parent} → {child}: {strength:.3f} bits") + "<extra></extra>"}
        for parent, child, strength, direct in edges[["parent", "child", "strength", "direct"]].to_numpy()
    ]
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": [0] * len(nodes),
        "y": list(range(len(nodes))),
        "marker": {"color": theme.INK, "size": 7},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }
    reach = np.max([arc["x"] for arc in arcs])
    x = {"visible": False, "range": [0, 1.03 * float(reach)]}
    y = theme.name_axis(nodes) | {"type": "linear", "ticklabelstandoff": 10}
    return theme.figure([*arcs, dots], x, y, 30 + 32 * len(nodes), showlegend=False, hovermode="closest")


def _from_the_top(edges: pd.DataFrame) -> list[str]:
    """The nodes with parents above their children and, where that leaves a choice, strong links first."""
    graph = nx.from_pandas_edgelist(edges, "parent", "child", "strength", create_using=nx.DiGraph)

    def priority(node: str) -> tuple[bool, float]:
        return node != SALES, -graph.get_edge_data(SALES, node, {"strength": 0})["strength"]

    return list(nx.lexicographical_topological_sort(graph, key=priority))


def _arc(start: int, end: int, weight: float, colour: str) -> Trace:
    """Half an ellipse from one row to another, with an arrowhead that stops short of the child's dot."""
    rows = end - start
    width = 1 + (WIDEST_PIXELS - 1) * max(weight, 0)
    return {
        "type": "scatter",
        "mode": "lines+markers",
        "x": ((rows + 2) * np.sin(HALF_TURN)).round(2).tolist(),
        "y": (start + rows * (1 - np.cos(HALF_TURN)) / 2).round(3).tolist(),
        "line": {"color": colour, "width": round(width, 1), "shape": "spline"},
        "marker": {
            "symbol": "arrow-wide",
            "angle": -90,
            "size": [0] * (len(HALF_TURN) - 1) + [round(9 + width)],
            "standoff": 4,
            "opacity": 1,
            "line": {"width": 0},
        },
    }
