"""The part of a replay's report that shows one series at a time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd
from markupsafe import Markup

from babe_sim.agents.analyst import TARGETS
from babe_sim.arrays import Flags
from babe_sim.data.history import Series
from babe_sim.models.registry import first_that
from babe_sim.report.columns import Column
from babe_sim.report.figures.drivers import learnt_effects, ranks_over_time
from babe_sim.report.figures.forecast import forecast_against_actual
from babe_sim.report.figures.network import SALES, network_graph
from babe_sim.report.figures.theme import Figure, model_lines
from babe_sim.report.page import render
from babe_sim.report.pages.explain import receipt_book
from babe_sim.report.run.laboratory import marked
from babe_sim.scenario.scenario import Scenario
from babe_sim.simulation.results import Results
from babe_sim.studies.recovery import Change, changes

MOST_SERIES = 40
EXTREMES = 20
"""With more series than `MOST_SERIES`, this many of the best and the worst are shown."""
MOST_BYTES = 8_000_000
"""For all the panels together. With plotly's own 5 MB, a report stays under 15 MB."""

LINK_COLUMNS = {"driver": Column("Linked to sales"), "strength": Column("Strength", "{:.3f}".format, "bits")}


class Panel(NamedTuple):
    series: Series
    html: Markup


def series_accuracy(results: Results) -> pd.DataFrame:
    """The leading model's metrics one day ahead for each series with forecasts, from best WAPE to worst."""
    metrics, ledger = results.metrics, results.forecasts
    rows = metrics[(metrics.model == results.models[0]) & (metrics.horizon == 1)]
    rows = rows.merge(ledger.loc[ledger.horizon == 1, list(Series._fields)].drop_duplicates())
    rows["series"] = [Series(*pair) for pair in zip(rows.branch, rows["product"], strict=True)]
    return rows.sort_values("wape", kind="stable", ignore_index=True)


def shown_series(accuracy: pd.DataFrame) -> list[Series]:
    """Those of `series_accuracy` that may get a panel. One that its own pool would not show gets none."""
    return _from_both_ends(accuracy)[: None if len(accuracy) <= MOST_SERIES else EXTREMES]


def series_panels(results: Results, accuracy: pd.DataFrame) -> list[Panel]:
    """A panel for each series of `series_accuracy` or, if not all fit, for the best and the worst."""
    chosen = shown_series(accuracy)
    whole = (results.forecasts, results.receipts, results.effects, results.rankings, results.edges)
    tables = [_by_series(table, chosen) for table in whole]
    return fitting(Panel(each, _panel(results, each, *(table[each] for table in tables))) for each in chosen)


def fitting(panels: Iterable[Panel]) -> list[Panel]:
    """As many of the first panels as fit in `MOST_BYTES`, and at least one, in order of name."""
    kept: list[Panel] = []
    size = 0
    for panel in panels:
        size += len(panel.html.encode())
        if kept and size > MOST_BYTES:
            break
        kept.append(panel)
    return sorted(kept)


def is_among(series: list[Series], table: pd.DataFrame) -> Flags:
    """Which rows are of these series. Pairs of names are slow to compare, so single ones go first."""
    branches, products = {each.branch for each in series}, {each.product for each in series}
    among = (table.branch.isin(branches) & table["product"].isin(products)).to_numpy(copy=True)
    if len(branches) * len(products) > len(series):
        among[among] = pd.MultiIndex.from_frame(table.loc[among, list(Series._fields)]).isin(series)
    return among


def rows_of(series: Series, table: pd.DataFrame) -> pd.DataFrame:
    return table[(table.branch == series.branch) & (table["product"] == series.product)]


def forecast_figure(results: Results, series: Series, ledger: pd.DataFrame) -> Figure:
    """From the ledger's rows for one series and horizon, with that series' interventions marked."""
    lines, unit = model_lines(results.scored_models), results.scenario.settings.data.unit
    figure = forecast_against_actual(ledger, results.models[0], lines, unit, results.frequency)
    return marked(figure, _own_changes(results, series), ledger.date)


def _own_changes(results: Results, series: Series) -> list[Change]:
    return [change for change in changes(results.scenario) if series in change.series]


def _from_both_ends(accuracy: pd.DataFrame) -> list[Series]:
    """Worst, best, second worst and so on. Those that sold nothing have no WAPE, and come last."""
    judged = accuracy.wape.notna()
    places = np.arange(judged.sum())
    turns = np.minimum(2 * places + 1, 2 * places[::-1])
    return [*accuracy.series[judged].iloc[turns.argsort()], *accuracy.series[~judged]]


def _by_series(table: pd.DataFrame, chosen: list[Series]) -> dict[Series, pd.DataFrame]:
    """Those series' rows, and of forecasts only the ones for a day ahead."""
    table = table[is_among(chosen, table) & (table.get("horizon", 1) == 1)]
    rows = table.groupby(list(Series._fields)).indices
    return {series: table.iloc[rows.get(series, [])] for series in chosen}


def _panel(
    results: Results,
    series: Series,
    ledger: pd.DataFrame,
    receipts: pd.DataFrame,
    effects: pd.DataFrame,
    rankings: pd.DataFrame,
    edges: pd.DataFrame,
) -> Markup:
    lead, unit = results.models[0], results.scenario.settings.data.unit
    receipts_of = first_that("has_receipts", results.models)
    effects_of = first_that("has_effects", results.models)
    graph_of = first_that("has_graph", results.models)
    lines = model_lines(results.scored_models)
    ranked = {target: rankings[rankings.target == target] for target in TARGETS}
    links = edges[(edges.parent == SALES) | (edges.child == SALES)].sort_values("strength", ascending=False)
    slopes = true_slopes(results.scenario, series)
    return render(
        "series.html",
        results.frequency,
        series=series,
        lead=lead,
        unit=unit,
        synthetic=results.scenario.truth is not None or bool(_own_changes(results, series)),
        has_truth=results.scenario.truth is not None,
        forecast=forecast_figure(results, series, ledger),
        has_interval=ledger.q10[ledger.open & (ledger.model == lead)].notna().any(),
        has_sold_out="sold_out" in ledger and ledger.sold_out.any(),
        has_closed=not ledger.open.all(),
        has_fallback=(ledger.fallback & ledger.open).any(),
        receipts_of=receipts_of,
        receipts=receipt_book(receipts, ledger[ledger.model == receipts_of]),
        effects_of=effects_of,
        effects=learnt_effects(effects, slopes, lines[effects_of]["color"]) if len(effects) else [],
        effect_count=len(effects.drop_duplicates(["driver", "level"])),
        has_levels=(effects.level != "").any(),
        ranks={
            target: ranks_over_time(rows, results.frequency) for target, rows in ranked.items() if len(rows)
        },
        graph_of=graph_of if graph_of in results.models else None,
        network=network_graph(edges, lines[graph_of]["color"]) if len(edges) else None,
        links=links.assign(driver=links.child.where(links.parent == SALES, links.parent)),
        link_columns=LINK_COLUMNS,
    )


def true_slopes(scenario: Scenario, series: Series) -> pd.DataFrame:
    """The true change in log sales per unit, by date and driver. Real sales have no known one."""
    return scenario.truth.slopes(series) if scenario.truth else pd.DataFrame()
