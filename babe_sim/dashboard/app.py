"""The dashboard, served to this machine alone: controls choose a day, and the page shows its morning."""

import errno
import logging
import socket
from functools import partial
from importlib.resources import files
from math import ceil
from typing import Any

from dash import ClientsideFunction, Dash, Input, Output, State, no_update
from werkzeug.serving import BaseWSGIServer, make_server

from babe_sim.dashboard.layout import layout
from babe_sim.dashboard.panels import GRAPHS, panels
from babe_sim.dashboard.tabs import Tabs
from babe_sim.errors import InputError
from babe_sim.forecasting.explain import Changes, explanation
from babe_sim.models.registry import model
from babe_sim.report.run.series_panels import rows_of
from babe_sim.scenario.scenario import Scenario

FRAMES_A_SECOND = 4
"""Faster play takes several days in a frame."""

TEXTS = ("date", "headline", "sentences", "drivers", "scores", "ranked")

WEEK_LABELS = {"start": "from", "end": "to"}

HOST = "127.0.0.1"


def dashboard(scenario: Scenario) -> Dash:
    """The app, with its agents trained up to the first scored day."""
    tabs = Tabs(scenario)
    app = Dash(__name__, title="babe-sim", update_title="")
    style = files("babe_sim.report").joinpath("templates/page.css").read_text(encoding="utf-8")
    app.index_string = app.index_string.replace("{%css%}", f"<style>{style}</style>{{%css%}}")
    # Another site could otherwise read the sales, by pointing a name of its own at this machine.
    app.server.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    app.layout = lambda: layout(scenario)

    app.clientside_callback(
        ClientsideFunction("controls", "move"),
        Output("wanted", "data"),
        [Input("step", "n_clicks"), Input("reset", "n_clicks"), Input("clock", "n_intervals")],
        [State(name, "data") for name in ("wanted", "shown", "span", "stride")],
        prevent_initial_call=True,
    )
    app.clientside_callback(
        ClientsideFunction("controls", "playOrPause"),
        [Output("clock", "disabled"), Output("play", "children")],
        [Input("play", "n_clicks"), Input("reset", "n_clicks")],
        State("clock", "disabled"),
        prevent_initial_call=True,
    )

    @app.callback(
        Output("wanted", "data", allow_duplicate=True),
        Output("problem", "children"),
        Input("jump", "n_submit"),
        State("jump", "value"),
        prevent_initial_call=True,
    )
    def jump(_submits: int, date: str | None) -> tuple[Any, str]:
        try:
            return max(scenario.days_until((date or "").strip()) - 1, scenario.first_scored), ""
        except InputError as error:
            return no_update, str(error)

    @app.callback(Output("clock", "interval"), Output("stride", "data"), Input("speed", "value"))
    def pace(speed: int) -> tuple[float, int]:
        stride = ceil(speed / FRAMES_A_SECOND)
        return 1000 * stride / speed, stride

    @app.callback(
        {name: Output(name, "figure") for name in GRAPHS}
        | {name: Output(name, "children") for name in TEXTS}
        | {"shown": Output("shown", "data")},
        [
            Input("wanted", "data"),
            Input("series", "value"),
            Input("driver", "value"),
            Input("value", "value"),
            State("tab", "data"),
        ],
    )
    def show(day: int, row: int, driver: str | None, value: str | None, tab: str) -> dict[str, Any]:
        return morning(tabs, tab, row, day, {driver: value} if driver and value else {}) | {"shown": day}

    return app


def morning(tabs: Tabs, tab: str, row: int, day: int, changes: Changes) -> dict[str, Any]:
    """All that a tab shows of a series, before that day's sales are in."""
    history = tabs.scenario.history
    series = history.series[row]
    with tabs.at(tab, row, day) as simulation:
        coming = simulation.coming()
        today = rows_of(series, coming.forecasts)
        network = next((name for name in simulation.models if model(name).explains), None)
        found, problems = None, []
        if network and len(today):
            explain = partial(explanation, tabs.scenario, simulation, coming, series, day, network)
            try:
                found = explain(changes)
            except InputError as error:
                found, problems = explain({}), [str(error)]
        shown = panels(simulation, series, today, found)
    shown["headline"] = ". ".join([shown["headline"], *problems])
    date = history.dates[min(day, len(history.dates) - 1)].item()
    opening = {"day": f"{date:%A} ", "week": f"the week {WEEK_LABELS[history.frequency.label]} ", "month": ""}
    heading = opening[history.frequency.unit] + history.frequency.written(date)
    ended = f"The replay ended {'on' if history.frequency.is_daily else 'with'} {heading}"
    return shown | {"date": f"{series}: {heading}" if day < len(history.dates) else ended}


def server(scenario: Scenario, port: int) -> BaseWSGIServer:
    """The port is taken first, so that a busy one is reported before the agents are trained."""
    try:
        listening = socket.create_server((HOST, port))
    except OSError as error:
        reason = "is busy" if error.errno == errno.EADDRINUSE else f"cannot be used ({error.strerror})"
        raise InputError(
            f"Port {port} {reason}. Choose another with --port, or 0 for any free one."
        ) from None
    logging.getLogger("werkzeug").setLevel(logging.WARNING)
    with listening:
        port = listening.getsockname()[1]
        return make_server(HOST, port, dashboard(scenario).server, threaded=True, fd=listening.fileno())
