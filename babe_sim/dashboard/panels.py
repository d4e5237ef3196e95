"""What the dashboard shows of one series on one morning."""

from typing import Any

import pandas as pd
from dash import html

from babe_sim.data.history import Series
from babe_sim.forecasting.explain import Explanation
from babe_sim.models.registry import first_that
from babe_sim.report.columns import amount, quantity
from babe_sim.report.figures import theme
from babe_sim.report.figures.accuracy import error_over_time
from babe_sim.report.figures.drivers import driver_gains, latest_gains
from babe_sim.report.figures.forecast import forecast_against_actual
from babe_sim.report.figures.network import network_graph
from babe_sim.report.pages.explain import sentences, waterfall
from babe_sim.report.run.series_panels import rows_of
from babe_sim.scoring.censoring import NO_VERDICT
from babe_sim.scoring.losses import every_period, losses, pooled_mae
from babe_sim.simulation.simulation import Simulation

SHOWN_DAYS = {"day": 70, "week": 60 * 7, "month": 36 * 30}

GRAPHS = ("sales", "receipt", "accuracy", "ranking", "network")


def panels(
    simulation: Simulation, series: Series, today: pd.DataFrame, found: Explanation | None
) -> dict[str, Any]:
    """The content of each of `GRAPHS` and of the texts beside them. `today` is the day's forecasts."""
    unit, lines = simulation.scenario.settings.data.unit, theme.model_lines(simulation.scored_models)
    frequency = simulation.scenario.history.frequency
    worded = frequency.worded
    past = rows_of(series, simulation.forecasts).query("horizon == 1")
    ledger = pd.concat([past, today]) if len(past) else today
    rankings = rows_of(series, simulation.analyst.rankings).query("target == 'sales'")
    misses = pooled_mae(losses(past, ["date", "model"]), "date")
    running = every_period(misses.expanding().mean(), frequency).ffill() if len(misses) else misses
    graph_of = first_that("has_graph", simulation.models)
    network: Any = simulation.agent(*series).forecasters.get(graph_of)

    shown: dict[str, Any] = {
        "sales": _note("This series is not on sale."),
        "receipt": _note(worded("Only a network gives receipts, on days of sale.")),
        "accuracy": _note(worded("No day has been scored yet.")),
        "ranking": _note(worded("The drivers are ranked after the first scored day.")),
        "network": _note("No edges." if network else f"The {graph_of} model is not running."),
        "headline": _headline(today, simulation.models[0], unit, worded("today")) + _otherwise(found),
        # The first only gives the interval, as the headline does.
        "sentences": [html.P(sentence) for sentence in (sentences(found)[1:] if found else [])],
        "drivers": _drivers(simulation, series),
        "scores": "",
        "ranked": "",
    }
    if found:
        shown["receipt"] = waterfall(found)
        # One height whatever the day's lines, so that the page does not jump during play.
        shown["receipt"]["layout"]["height"] = 340
    if len(ledger):
        recent = ledger[ledger.date > ledger.date.max() - pd.Timedelta(days=SHOWN_DAYS[frequency.unit])]
        shown["sales"] = forecast_against_actual(recent, simulation.models[0], lines, unit, frequency)
    if running.notna().any(axis=None):
        shown["accuracy"] = error_over_time(running[list(simulation.models)], lines, unit, frequency)
        shown["scores"] = " · ".join(
            f"{model} {amount(running[model].iloc[-1])}" for model in simulation.models
        )
        if simulation.analyst.scorecard.censored[1 + simulation.agent(*series).row]:
            shown["scores"] += f". {worded(NO_VERDICT)}"
    if len(rankings):
        gains = latest_gains(rankings)
        shown["ranking"] = driver_gains(gains, rankings.gain_above_chance.max())
        last = rankings.date.max()
        when = f"after {last:%B %Y}" if frequency.unit == "month" else f"on {last:%d %B %Y}"
        shown["ranked"] = f"Ranked {when}: {gains.index[0]} comes first."
    if network and (edges := network.edges()):
        table = pd.DataFrame(edges, columns=["parent", "child", "strength"])
        shown["network"] = network_graph(table, lines[graph_of]["color"])
    return shown


def _headline(today: pd.DataFrame, lead: str, unit: str, when: str) -> str:
    for row in today[today.model == lead].itertuples():
        interval = f" (80% interval: {quantity(row.q10)} to {quantity(row.q90)})" if pd.notna(row.q10) else ""
        return f"{lead} forecasts {quantity(row.forecast)} {unit}{interval}" if row.open else f"Closed {when}"
    return f"No forecast {when}"


def _otherwise(found: Explanation | None) -> str:
    if found is None or found.otherwise is None:
        return ""
    changes = " and ".join(f"{name} = {value}" for name, value in found.changes.items())
    return f". With {changes}, {found.model} would forecast {quantity(found.otherwise.forecast)}."


def _drivers(simulation: Simulation, series: Series) -> list[html.Div]:
    day = min(simulation.elapsed, len(simulation.scenario.history.dates) - 1)
    known = simulation.known_on(day, simulation.agent(*series)).first()
    return [
        html.Div(
            [
                html.Dt(name),
                html.Dd("unknown" if value is None else f"{value:g}" if isinstance(value, float) else value),
            ]
        )
        for name, value in known.items()
    ]


def _note(text: str) -> theme.Figure:
    hidden = {"visible": False}
    return theme.figure([], hidden, hidden, height=120, annotations=[{"text": text, "showarrow": False}])
