"""One thing that the data check has to say, and the phrases that it is said in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from babe_sim.arrays import Flags
from babe_sim.data.history import UNNAMED, History

MOST_EXAMPLES = 3
MOST_NAMES = 12


@dataclass(frozen=True, eq=False)
class Finding:
    kind: str
    """Its name in `check.csv`."""
    headline: str
    advice: str = ""
    """What babe-sim makes of it, and what the user can do."""
    examples: tuple[str, ...] = ()
    doubtful: bool = False
    """Whether it may be a fault in the data, rather than a plain fact."""
    cells: Flags | None = None
    """The series and days concerned."""


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def written(date: np.datetime64, unit: str = "day") -> str:
    """
    >>> written(np.datetime64("2024-02-09"))
    '9 Feb 2024'
    """
    day = date.astype("datetime64[D]").item()
    return f"{day:%b %Y}" if unit == "month" else f"{day.day} {day:%b %Y}"


def some(names: Sequence[str], most: int = MOST_NAMES) -> str:
    rest = len(names) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def extent(history: History, cells: Flags) -> str:
    """Calendar days, and how many series they touch: a total over both would mean little in a shop."""
    days, series = history.frequency.count(int(cells.any(axis=0).sum())), int(cells.any(axis=1).sum())
    if len(history.series) == 1:
        return days
    share = cells.sum() / history.listed.sum()
    of_all = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    figures = history.frequency.worded("daily figures")
    return f"{days}, in {series:,} of {len(history.series):,} series ({of_all} of the {figures})"


def place(history: History, series: int, first: int, last: int) -> str:
    """A series on a day or a stretch of days, with the rows of the file that speak of its ends."""
    ends, rows = sorted({first, last}), history.reading.rows
    text = " to ".join(written(history.dates[day], history.frequency.unit) for day in ends)
    if len(history.series) > 1:
        name = history.series[series]
        text = f"{'branch ' if name.product == UNNAMED else ''}{name}, {text}"
    if rows is None or (rows[series, ends] < 0).any():
        return text
    return f"{text} ({' to '.join(f'row {row}' for row in rows[series, ends])})"


def first_places(history: History, cells: Flags) -> tuple[str, ...]:
    """The earliest days concerned, each with one series."""
    days = np.flatnonzero(cells.any(axis=0))[:MOST_EXAMPLES]
    return tuple(place(history, int(cells[:, day].argmax()), day, day) for day in days)
