"""Weeks, months and quarters in a column of dates."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime

from babe_sim.data.table import Column


def with_first_days(column: Column) -> Column:
    """The column with each name of a week, month or quarter replaced by its first day."""
    text = column.text()
    # Timestamps are too many to be tried one by one, and are longer than any such name.
    short = text.str.len() <= len("September 2024")
    return replace(column, distinct=text.mask(short, text[short].map(_first_day)))


def _first_day(text: str) -> str:
    """
    >>> [_first_day(text) for text in ("2024-W06", "2024-02", "Feb 2024", "2024-Q2", "2024-02-09")]
    ['2024-02-05', '2024-02-01', '2024-02-01', '2024-04-01', '2024-02-09']
    """
    spelling = " ".join(re.findall("[0-9]+|[a-z]+", re.sub(r"\bsept\b", "sep", text.lower())))
    with suppress(ValueError):
        match spelling.split():
            case [year, "w", week] if len(year) == 4:
                return str(date.fromisocalendar(int(year), int(week), 1))
            case [year, "q", quarter] if len(year) == 4:
                return str(date(int(year), 3 * int(quarter) - 2, 1))
    for form in ("%Y %m", "%m %Y", "%b %Y", "%B %Y"):
        with suppress(ValueError):
            return str(datetime.strptime(spelling, form).date())
    return text
