"""The part of a study's report that draws historical models over one series at a time."""

import numpy as np
import pandas as pd
from markupsafe import Markup

from babe_sim.report.figures.study import historical_models
from babe_sim.report.page import render
from babe_sim.report.run.series_panels import MOST_BYTES, MOST_SERIES, Panel
from babe_sim.studies.results import Study

LEAD_IN = pd.Timedelta(days=28)
"""How much of what the earliest model had seen is drawn before its forecasts."""


def history_panels(study: Study) -> list[Panel]:
    """A panel for each series or, if not all fit, for those that sold most."""
    history = study.scenario.history
    dates = pd.DatetimeIndex(history.dates)
    shown = dates >= study.splits.first_test_date.min() - LEAD_IN
    rows = study.forecasts.groupby(["branch", "product"]).indices
    by_sales = np.argsort(-np.nansum(history.sales[:, shown], axis=1), kind="stable")
    panels: list[Panel] = []
    size = 0
    for position in [each for each in by_sales if history.series[each] in rows][:MOST_SERIES]:
        series = history.series[position]
        sales = pd.Series(history.sales[position, shown], dates[shown])
        html = _panel(study, str(series), study.forecasts.iloc[rows[series]], sales)
        size += len(html.encode())
        if panels and size > MOST_BYTES:
            break
        panels.append(Panel(series, html))
    return sorted(panels)


def _panel(study: Study, series: str, ledger: pd.DataFrame, sales: pd.Series) -> Markup:
    unit, synthetic = study.scenario.settings.data.unit, study.scenario.is_synthetic
    figures = {name: historical_models(ledger[ledger.model == name], sales, unit) for name in study.models}
    return Markup(render("cut_offs.html", series=series, figures=figures, synthetic=synthetic))
