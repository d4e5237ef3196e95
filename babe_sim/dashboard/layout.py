"""The dashboard's page. Dash writes all text as text."""

from uuid import uuid4

from dash import dcc, html

from babe_sim.data.calendar import CALENDAR
from babe_sim.models.registry import first_that
from babe_sim.scenario.scenario import Scenario

SPEEDS = (1, 2, 4, 7, 28)
"""Days a second."""

# Plotly's toolbar is left out because it offers to upload the figure.
CONFIG: dcc.Graph.Config = {"displayModeBar": False, "showTips": False}


def layout(scenario: Scenario) -> html.Main:
    """A new page, with a tab's name of its own."""
    history, first = scenario.history, scenario.first_scored
    worded = history.frequency.worded
    tag = html.Span("synthetic data", className="tag") if scenario.is_synthetic else None
    series = [{"label": str(each), "value": row} for row, each in enumerate(history.series)]
    names = [driver.name for driver in history.drivers if driver not in CALENDAR]
    graph_of = first_that("has_graph", scenario.settings.models)
    controls = [
        _labelled("Series", dcc.Dropdown(series, 0, id="series", clearable=False)),
        html.Button("Play", id="play"),
        html.Button("Step", id="step"),
        html.Button("Reset", id="reset"),
        _labelled(
            worded("Days a second"), dcc.Dropdown(SPEEDS, 4, id="speed", clearable=False, searchable=False)
        ),
        _labelled("Jump to", dcc.Input(id="jump", placeholder=str(history.dates[-1]))),
    ]
    change = [
        _labelled("What if", dcc.Dropdown(names, id="driver", placeholder="a driver")),
        _labelled("were", dcc.Input(id="value", debounce=True, placeholder="a value, then Enter")),
    ]
    return html.Main(
        [
            html.P(["babe-sim · live ", tag], className="kind"),
            html.H1(scenario.title),
            html.Div(controls, className="controls"),
            html.P(id="problem", role="alert"),
            html.Div([html.H2("Waking the agents…", id="date"), html.P(id="headline")], className="verdict"),
            html.Dl(id="drivers", className="today"),
            html.Div(change, className="controls"),
            _figure("sales", worded("Sales, and the forecasts made one day ahead")),
            _pair(
                _figure("receipt", worded("Today's receipt"), html.Div(id="sentences", className="note")),
                _figure(
                    "accuracy", "Average miss so far, for this series", html.P(id="scores", className="note")
                ),
            ),
            _pair(
                _figure("ranking", "What drives its sales (ID3)", html.P(id="ranked", className="note")),
                _figure("network", f"The {graph_of} network: the wider an arrow, the more it tells"),
            ),
            dcc.Store(id="tab", data=uuid4().hex),
            dcc.Store(id="wanted", data=first),
            dcc.Store(id="shown"),
            dcc.Store(id="span", data={"first": first, "end": len(history.dates)}),
            dcc.Store(id="stride", data=1),
            dcc.Interval(id="clock", disabled=True),
        ]
    )


def _labelled(label: str, control: dcc.Dropdown | dcc.Input) -> html.Div:
    name = control.to_plotly_json()["props"]["id"]
    return html.Div([html.Label(label, htmlFor=name), control], className=f"control {name}")


def _figure(name: str, caption: str, *below: html.P | html.Div) -> html.Figure:
    return html.Figure([html.Figcaption(caption), dcc.Graph(id=name, config=CONFIG), *below])


def _pair(*halves: html.Figure) -> html.Div:
    return html.Div(list(halves), className="pair")
