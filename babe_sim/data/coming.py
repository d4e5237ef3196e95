"""A history carried on into the days after its last sales."""

from dataclasses import replace

import numpy as np

from babe_sim.arrays import Flags, Floats
from babe_sim.data.calendar import CALENDAR, calendar_values
from babe_sim.data.history import History, Reading
from babe_sim.errors import InputError

RECENT_DAYS = 28
"""These show a series' weekly closing days. One that has no row in them has ended."""


def first_coming_day(history: History) -> int:
    """The position of the day after the last known sales, which may lie just beyond the history."""
    known = np.flatnonzero(~np.isnan(history.sales).all(axis=0))
    if not len(known):
        raise InputError("No sales are known, so there is nothing to learn from. Fill some in.")
    return int(known[-1]) + 1


def carried_on(history: History, stop: int) -> History:
    """At least `stop` days long. New days have only the calendar, and the weekly closing days."""
    start, added = first_coming_day(history), max(stop - len(history.dates), 0)
    dates = history.dates[0] + np.arange(len(history.dates) + added)
    days = ((0, 0), (0, added))

    def longer(values: Floats) -> Floats:
        values = np.pad(values, (*days, (0, 0)), constant_values=np.nan)
        values[..., -len(CALENDAR) :] = calendar_values(dates)
        return values

    has_row = history.listed if history.reading.rows is None else history.reading.rows >= 0
    assumed = ~np.pad(has_row, days) & (np.arange(len(dates)) >= start)
    day_off = _days_off(history, start)[:, np.arange(len(dates)) % 7]
    listed = np.pad(history.listed, days)
    listed[:, start:] = history.listed[:, max(start - RECENT_DAYS, 0) :].any(axis=1, keepdims=True)
    return replace(
        history,
        dates=dates,
        sales=np.pad(history.sales, days, constant_values=np.nan),
        values=longer(history.values),
        ahead=None if history.ahead is None else longer(history.ahead),
        open=np.pad(history.open, days, constant_values=True) & ~(assumed & day_off),
        listed=listed,
        reading=Reading(history.reading.source, named=history.reading.named),
    )


def _days_off(history: History, start: int) -> Flags:
    """By series and position modulo 7: closed every recent week, or blank while other days had sales."""
    if start < RECENT_DAYS:
        return np.zeros((len(history.series), 7), bool)
    recent = np.arange(start - RECENT_DAYS, start)
    weeks = recent[np.argsort(recent % 7)].reshape(7, -1)
    blank = np.isnan(history.sales[:, weeks])
    # A series that has only just begun, or sells now and then, has blanks that say nothing about the week.
    regular = np.all(np.any(~blank, axis=1), axis=1, keepdims=True)
    return np.asarray(np.all(~history.open[:, weeks], axis=2) | (np.all(blank, axis=2) & regular))
