"""The part of a replay's report that a manager may have to act on."""

import pandas as pd
from markupsafe import Markup

from babe_sim.data.check import DataCheck
from babe_sim.data.history import Series
from babe_sim.report.columns import Column, short_date, signed
from babe_sim.report.page import render
from babe_sim.report.run.exceptions import largest_misses, lasting_bias, stock_outs
from babe_sim.report.run.verdict import amount, scored_rows
from babe_sim.scoring.significance import FEWEST_DAYS
from babe_sim.simulation.results import Results

MOST_ROWS = 5
"""In each table, so that the section is read and not skipped."""


def exceptions_section(results: Results, check: DataCheck) -> Markup:
    """Empty if no day has been scored."""
    lead, unit = results.models[0], results.scenario.settings.data.unit
    scored = scored_rows(results, lead)
    if scored.empty:
        return Markup()
    biased, runs = lasting_bias(scored), stock_outs(check, results.days_reported)
    series, days = {"series": Column("Series")}, Column("Days", "{:,}".format)
    html = render(
        "exceptions_section.html",
        lead=lead,
        misses=_shown(largest_misses(scored, MOST_ROWS)),
        miss_columns={
            **series,
            "date": Column("Day", short_date),
            "miss": Column("Miss", lambda miss: _trimmed(signed(miss)), unit),
            "forecast": Column("Forecast", _sales, unit),
            "actual": Column("Sold", _sales, unit),
        },
        enough_days=scored.date.nunique() >= FEWEST_DAYS,
        bias_count=len(biased),
        biased=_shown(biased),
        bias_columns={
            **series,
            "bias": Column("Bias", signed, f"{unit} a day"),
            "sales": Column("Sold", amount, f"{unit} a day"),
            "too_high": Column("Too high", "{:.0%}".format, "of days"),
            "days": days,
        },
        stock_out_count=len(runs),
        stock_outs=_shown(runs),
        stock_out_columns={
            **series,
            "first_date": Column("From", short_date),
            "last_date": Column("To", short_date),
            "days": days._replace(unit="trading"),
            "lost": Column("Usually sold in that time", amount, unit),
        },
    )
    return Markup(html)


def _sales(value: float) -> str:
    return _trimmed(amount(value))


def _trimmed(number: str) -> str:
    """A count of things sold looks odd with decimals.

    >>> _trimmed("6.00"), _trimmed("2.50"), _trimmed("640")
    ('6', '2.5', '640')
    """
    return number.rstrip("0").rstrip(".") if "." in number else number


def _shown(table: pd.DataFrame) -> pd.DataFrame:
    rows = table.head(MOST_ROWS)
    return rows.assign(series=[str(Series(*pair)) for pair in zip(rows.branch, rows["product"], strict=True)])
