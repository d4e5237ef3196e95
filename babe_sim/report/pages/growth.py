"""Growth analysis as a page of its own, and as a section of a replay's report."""

from typing import Any

import numpy as np
import pandas as pd
from markupsafe import Markup

from babe_sim.mining.entropy import entropy
from babe_sim.mining.growth.analysis import Growth
from babe_sim.mining.growth.grid import FIGURES, advise, beats_chance
from babe_sim.report.columns import Column, amount
from babe_sim.report.figures.growth import changes, gains_over_time, shares_grown
from babe_sim.report.page import render
from babe_sim.simulation.results import Results

PAGE_ROWS, SECTION_ROWS = 200, 20
"""Of a longer grid only the two ends are shown."""

RANKING = {
    "attribute": Column("Attribute"),
    "entropy": Column(
        "Entropy", "{:.4f}".format, "bits", "The doubt about growth that the attribute leaves."
    ),
    "gain": Column("Gain", "{:.4f}".format, "bits", "The doubt that it removes."),
    "gain_above_chance": Column(
        "Above chance",
        lambda gain: f"{gain:.4f}".replace("-", "−"),
        "bits",
        "Gain less what luck would give. An attribute with many values gains much by luck.",
    ),
    "p_value": Column(
        "p-value",
        lambda p: "–" if np.isnan(p) else "<0.001" if p < 0.001 else f"{p:.3f}",
        "",
        "How often luck gains as much. To beat chance, it must be at most 0.05 divided by the number of "
        "attributes assessed.",
    ),
    "finding": Column("Finding"),
}


def growth_page(found: Growth) -> str:
    """The whole of `report.html`."""
    grid, ranking = found.grid, found.ranking
    best = found.recommended or next(iter(ranking.attribute[ranking.assessable]), None)
    return render(
        "growth.html",
        title=f"Growth of {found.subject}: {found.after.name} against {found.before.name}",
        synthetic=False,
        found=found,
        summary=growth_summary(found),
        changes=changes(found.filled, list(found.unit), found.lengths),
        best=best,
        shares=shares_grown(grid, best) if best else None,
        **_tables(ranking, grid, PAGE_ROWS, (found.before.name, found.after.name), _per(found)),
    )


def growth_section(results: Results) -> Markup:
    """The latest advice and grid, and the ranking over time. Empty if nothing was ranked."""
    rankings, grid = results.growth, results.growth_grid
    if rankings.empty:
        return Markup()
    latest = rankings[rankings.date == rankings.date.max()]
    assessed = rankings[rankings.assessable]
    findings = rankings.groupby("date")[list(latest)].apply(lambda one: one[beats_chance(one)].head(1))
    per_day = f"{results.scenario.settings.data.unit} a day"
    section = render(
        "growth_section.html",
        synthetic=results.scenario.is_synthetic,
        date=rankings.date.max(),
        advice=advise(latest, grid),
        reviews=rankings.date.nunique(),
        named=findings.attribute.value_counts().to_dict(),
        over_time=gains_over_time(assessed) if assessed.date.nunique() > 1 else None,
        **_tables(latest, grid, SECTION_ROWS, (per_day, per_day)),
    )
    return Markup(section)


def growth_summary(found: Growth) -> str:
    grid = found.filled
    previous, recent = grid.previous.sum(), grid.recent.sum()
    if per := _per(found):
        previous, recent = previous / found.lengths.before, recent / found.lengths.after
    return (
        f"By {' and '.join(found.unit)}, {(grid.growth_factor > 1).sum():,} of {len(grid):,} grew. In all, "
        f"sales{per} went from {_quantity(previous)} in {found.before.name} "
        f"to {_quantity(recent)} in {found.after.name}."
    )


def ranking_findings(ranking: pd.DataFrame) -> pd.DataFrame:
    """The ranking as it is shown: with each attribute's finding in words, and no p-value without a test."""
    words = np.select(
        [beats_chance(ranking), ranking.assessable],
        ["beats chance", "no better than chance"],
        "cannot be assessed",
    )
    return ranking.assign(finding=words, p_value=ranking.p_value.where(ranking.assessable))


def _per(found: Growth) -> str:
    return "" if found.lengths.stretch == 1 else f" per {found.lengths.step}"


def _tables(
    ranking: pd.DataFrame, grid: pd.DataFrame, most: int, units: tuple[str, str], per: str = ""
) -> dict[str, Any]:
    shown = grid if len(grid) <= most else pd.concat([grid.head(most // 2), grid.tail(most // 2)])
    factors = shown.change.where(
        shown.change.isin(["new", "lapsed"]), shown.growth_factor.map("{:,.2f}×".format)
    )
    grew = int((grid.growth_factor > 1).sum())
    return {
        "ranking": ranking_findings(ranking),
        "ranking_columns": RANKING,
        "grew": grew,
        "units": len(grid),
        "entropy": abs(entropy([grew, len(grid) - grew])),
        "grid": shown.assign(growth_factor=factors),
        "grid_columns": {
            **{name: Column(str(name)) for name in grid if name not in FIGURES},
            "growth_factor": Column("Growth factor", str, f"recent ÷ previous{per and ','}{per}"),
            "previous": Column("Previous", _quantity, units[0]),
            "recent": Column("Recent", _quantity, units[1]),
        },
    }


def _quantity(value: float) -> str:
    return f"{value:,.0f}" if value == round(value) else amount(value)
