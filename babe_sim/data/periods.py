"""Periods of days, as people type them."""

import re
from contextlib import suppress
from datetime import date
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from babe_sim.arrays import Dates, Flags
from babe_sim.errors import InputError, suggest

_FORMS = {r"\d{4}": "Y", r"\d{4}-?Q[1-4]": "Q", r"\d{4}-\d\d?": "M", r"\d{4}-\d\d?-\d\d?": "D"}
_STEPS = {"week": (6, 8), "month": (28, 31), "quarter": (89, 92)}
"""The days from one row to the next. A weekly report is sometimes a day early."""


class Period(NamedTuple):
    """The days from `first` to `last`, inclusive."""

    name: str
    first: np.datetime64
    last: np.datetime64

    @property
    def days(self) -> int:
        return int((self.last - self.first).astype(np.int64)) + 1

    def holds(self, dates: Dates) -> Flags:
        return (dates >= self.first) & (dates <= self.last)


def read_period(typed: str | int, dates: Dates, source: str) -> Period:
    """The part of a year, quarter, month, day or `FROM..TO` that the dates span.

    >>> dates = np.array(["1997-01-01", "1997-05-06"], dtype="datetime64[D]")
    >>> read_period("1997-Q1", dates, "").days, read_period("1997-04..1998", dates, "").days
    (90, 36)
    """
    name = str(typed).strip()
    start, end = (_span(part) for part in (name.split("..", 1) if ".." in name else (name, name)))
    if start is None or end is None:
        raise InputError(
            f"{name!r} is not a period. {suggest(name, _names(dates))} "
            "Write a year, a quarter, a month or FROM..TO: 2024, 2024-Q2, 2024-03, 2024-03-04..2024-03-31."
        )
    first, last = _day(start, "start"), _day(end, "end")
    if first > last:
        raise InputError(f"The period {name!r} ends before it starts. Put the earlier date first.")
    period = Period(name, max(first, dates.min()), min(last, dates.max()))
    if not period.holds(dates).any():
        raise InputError(
            f"{source}: no row is dated in {name}. The dates run from {dates.min()} to {dates.max()}. "
            f"{suggest(name, _names(dates))}"
        )
    return period


def lengths(before: Period, after: Period, dates: Dates) -> tuple[int, int, str]:
    """How long two periods are, and in what: days, or the weeks, months or quarters that rows stand for."""
    distinct = np.unique(dates)
    gaps = np.diff(distinct).astype(np.int64)
    for step, (shortest, longest) in _STEPS.items():
        if ((gaps >= shortest) & (gaps <= longest)).mean() > 2 / 3:
            return int(before.holds(distinct).sum()), int(after.holds(distinct).sum()), step
    return before.days, after.days, "day"


def _span(text: str) -> pd.Period | None:
    text = text.strip().upper()
    for form, frequency in _FORMS.items():
        if re.fullmatch(form, text):
            with suppress(ValueError):
                if frequency in "YQ":
                    return pd.Period(text, frequency)
                # Left to guess, pandas would take 2024-13-01 for 13 January.
                year, month, day, *_ = map(int, f"{text}-1".split("-"))
                return pd.Period(date(year, month, day), frequency)
    return None


def _day(span: pd.Period, edge: Literal["start", "end"]) -> np.datetime64:
    day = span.asfreq("D", edge)
    return np.datetime64(date(day.year, day.month, day.day))


def _names(dates: Dates) -> list[str]:
    """The years, quarters and months that have rows."""
    months = pd.DatetimeIndex(np.unique(dates.astype("datetime64[M]"))).to_period("M")
    return [name for form in ("%Y", "%Y-Q%q", "%Y-%m") for name in months.strftime(form).unique()]
