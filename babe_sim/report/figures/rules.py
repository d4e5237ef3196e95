"""Association rules as a scatter."""

import pandas as pd

from babe_sim.report.figures import theme
from babe_sim.report.figures.theme import Figure

LARGEST_DOT = 26


def rule_scatter(rules: pd.DataFrame, numbered: int) -> Figure:
    """A dot for each rule, whose area is its support. The first few carry their place in the table."""
    dots = {
        "type": "scatter",
        "mode": "markers+text",
        "x": theme.numbers(rules.probability),
        "y": theme.numbers(rules.importance),
        "text": [str(place + 1) if place < numbered else "" for place in range(len(rules))],
        "textposition": ["bottom center" if place % 2 else "top center" for place in range(len(rules))],
        "hovertext": [theme.literal(rule) for rule in rules["if"] + " → " + rules["then"]],
        "customdata": rules.support.tolist(),
        "cliponaxis": False,
        "marker": {
            "size": theme.numbers((LARGEST_DOT * (rules.support / rules.support.max()) ** 0.5).clip(lower=5)),
            "color": [theme.UP if lift > 1 else theme.GREY for lift in rules.lift],
            "opacity": 0.55,
        },
        "hovertemplate": "%{hovertext}<br>%{x:.0%} probable, in %{customdata:,} baskets<extra></extra>",
    }
    x = {"title": {"text": "Probability: how often the rule comes true"}, "tickformat": ".0%"}
    return theme.figure([dots], x, theme.amount_axis("Importance"), height=380)
