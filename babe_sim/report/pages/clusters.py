"""Clusters as a page of their own, and as a section of a replay's report."""

from typing import Any

import pandas as pd
from markupsafe import Markup

from babe_sim.data.history import Series
from babe_sim.mining.clusters.clustering import NOTABLE, Clustering
from babe_sim.mining.clusters.rows import clusters
from babe_sim.mining.days import day_profiles, series_profiles
from babe_sim.report.figures.clusters import contrasts, timeline
from babe_sim.report.page import render
from babe_sim.simulation.results import Results

FEWEST_DAYS, FEWEST_SERIES = 28, 20
MOST_IN_A_REPLAY = 5
WEAK, CLEAR = 0.55, 0.65
"""The scores at which the words for the quality change."""
EXAMPLES = 3


def clusters_page(found: Clustering, noun: str, title: str, synthetic: bool, notes: tuple[str, ...]) -> str:
    """`noun` is what the cases are, in the plural."""
    panel = _panel(found, noun)
    return render("clusters.html", title=title, synthetic=synthetic, panel=panel, notes=notes + found.notes)


def clusters_section(results: Results) -> Markup:
    """The kinds of day and of series in the analyst's window, or nothing where both are too few."""
    days, seed = results.recent_days(), results.scenario.settings.seed
    if days.date.nunique() < FEWEST_DAYS:
        return Markup()
    cases = {"days": day_profiles(days)}
    if len(series := series_profiles(days)) >= FEWEST_SERIES:
        cases["series"] = series
    panels = [
        _panel(clusters(table, seed=seed, most=MOST_IN_A_REPLAY), noun) for noun, table in cases.items()
    ]
    synthetic = results.scenario.is_synthetic
    span = days.date.min(), days.date.max()
    return Markup(render("clusters_section.html", panels=panels, span=span, synthetic=synthetic))


def findings(found: Clustering, noun: str) -> list[str]:
    """How many kinds there are, and how far to trust them."""
    cases, kinds = len(found.members), len(found.clusters)
    if kinds == 1:
        return [
            f"No distinct kinds were found among the {noun} ({cases:,} in all).",
            "Any split fits no better than chance, so treat them as one group.",
        ]
    if found.score < WEAK:
        meaning = "The kinds are faint, so do not plan around them"
    elif found.traits.contrast.abs().max() < NOTABLE:
        meaning = "The kinds can be told apart, but their differences are small"
    elif found.score < CLEAR:
        meaning = "The kinds differ, but they overlap"
    else:
        meaning = "The kinds differ clearly"
    return [
        f"The {cases:,} {noun} fall into {kinds} kinds.",
        f"{meaning}: the quality score is {found.score:.2f}, where 0.5 is no better than one group "
        "and 1 is the most.",
    ]


def _panel(found: Clustering, noun: str) -> dict[str, Any]:
    several = len(found.clusters) > 1
    dated = isinstance(found.members.index, pd.DatetimeIndex)
    surest = found.members.sort_values("probability", ascending=False, kind="stable")
    kinds = [
        {**kind, "examples": [_name(label) for label in surest.index[surest.cluster == at][:EXAMPLES]]}
        for at, kind in enumerate(found.clusters.to_dict("records"), 1)
    ]
    return {
        "noun": noun,
        "findings": findings(found, noun),
        "kinds": kinds if several else [],
        "contrasts": contrasts(found) if several and len(found.traits) else None,
        "steps": found.traits.feature.str.contains("→").any(),
        "timeline": timeline(found) if several and dated else None,
    }


def _name(label: object) -> str:
    if isinstance(label, pd.Timestamp):
        return f"{label:%a} {label.day} {label:%b %Y}"
    return str(Series(*label) if isinstance(label, tuple) else label)
