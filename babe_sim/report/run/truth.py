"""The section of a synthetic market's report that sets what was learnt beside the truth."""

import pandas as pd
from markupsafe import Markup

from babe_sim.environment.truth import SALES
from babe_sim.models.registry import first_that
from babe_sim.report.columns import Column, fixed
from babe_sim.report.page import render
from babe_sim.simulation.results import Results
from babe_sim.studies.truth_scores import SERIES, TruthScores, score_against_truth, touches_sales

MOST_DRIVERS = 20

ROLES = {
    "direct": "cause",
    "indirect": "indirect cause",
    "correlated": "shares a cause",
    "unrelated": "unrelated",
}
"""In the page's words, from the closest to the sales."""


def _percent(value: float) -> str:
    return fixed("+,.1f" if round(value, 1) else "z.1f")(value)


COLUMNS = {
    "driver": Column("Driver"),
    "role": Column("In truth", str),
    "true_effect": Column("True effect", _percent, "%"),
    "effect": Column("Learnt", _percent, "%"),
    "miss": Column("Average miss", fixed(",.1f"), "points"),
    "true_rank": Column("True rank", fixed(".1f")),
    "rank": Column("ID3 rank", fixed(".1f")),
    "linked": Column("Linked to sales", fixed(",.0f"), "series"),
}


def truth_section(results: Results) -> Markup:
    """Nothing, unless the market is synthetic and its drivers have been ranked."""
    if not results.scenario.truth or (scores := score_against_truth(results)).ranking.empty:
        return Markup()
    table = _by_driver(scores)
    return render(
        "truth_section.html",
        summary=scores.summary.dropna().to_dict(),
        effects_of=first_that("has_effects", results.models),
        graph_of=first_that("has_graph", results.models),
        verdicts=scores.edges.verdict.value_counts().to_dict(),
        links=scores.edges[touches_sales(scores.edges)].verdict.value_counts().to_dict(),
        rows=table.head(MOST_DRIVERS),
        drivers=len(table),
        series=len(scores.ranking.drop_duplicates(SERIES)),
        columns={name: column for name, column in COLUMNS.items() if name in table},
    )


def _by_driver(scores: TruthScores) -> pd.DataFrame:
    """Over the series, with the strongest true cause first."""
    ranking, effects, edges = scores.ranking.groupby("driver"), scores.effects, scores.edges
    table = ranking[["strength", "true_rank", "rank"]].mean().assign(role=ranking.role.agg(_role))
    if len(effects):
        last = effects[effects.date == effects.date.max()]
        table = table.join(last.groupby("driver")[["true_effect", "effect"]].median())
        table["miss"] = (effects.effect - effects.true_effect).abs().groupby(effects.driver).mean()
    if len(edges):
        links = edges[touches_sales(edges) & (edges.verdict != "missed")]
        linked = links.child.where(links.parent == SALES, links.parent).value_counts()
        table["linked"] = linked.reindex(table.index, fill_value=0)
    return table.sort_values(["strength", "rank"], ascending=[False, True]).reset_index()


def _role(roles: pd.Series) -> str:
    """The closest that a driver comes to any series' sales, and in how many if not in all."""
    closest = next(role for role in ROLES if (roles == role).any())
    count = (roles == closest).sum()
    return ROLES[closest] + (f" in {count:,} series" if count < len(roles) else "")
