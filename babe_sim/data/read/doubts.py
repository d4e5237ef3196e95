"""What a file of weeks or months cannot say of itself: notes for the user, which change no figure."""

from collections.abc import Iterator
from datetime import date

import numpy as np

from babe_sim.data.history import DAYS_OPEN, History
from babe_sim.data.read.periods import even_frequency, span

PART_FILLED = "may be only part-filled"

NEIGHBOURS, FEWEST_NEIGHBOURS = 8, 3
LOW = 0.75
"""Of the lowest total nearby. More would also catch a period that lacks a day or two, and many a real dip."""


def doubts(history: History) -> Iterator[str]:
    """Of the history as it was read, before anything is added to it."""
    if history.frequency.is_daily:
        yield from _mixed_labels(history)
    elif history.reading.daily is None:
        yield from _low_ends(history)


def unfinished(history: History, today: date) -> list[str]:
    """A warning if the last period with sales has not ended. It goes by the clock, so no file may hold it."""
    frequency, sold = history.frequency, history.dates[~np.isnan(history.sales).all(axis=0)][-1:]
    if frequency.is_daily or history.reading.daily or not len(sold):
        return []
    if frequency.positions(sold[0], np.datetime64(today)):
        return []
    return [f"It is still {span(frequency, sold[0])}, so its sales {PART_FILLED}. {_remedy(history)}"]


def _low_ends(history: History) -> Iterator[str]:
    """The first and last periods, if they sold far less than those beside them, and than a year apart."""
    sales, frequency = history.sales, history.frequency
    for at, driver in enumerate(history.drivers):
        if driver.name == DAYS_OPEN and not np.isnan(history.values[..., at]).all():
            sales = sales / np.maximum(history.values[..., at], 1)
    sold = np.flatnonzero(~np.isnan(sales).all(axis=0))
    for end, order in (("first", sold), ("last", sold[::-1])) if len(sold) > FEWEST_NEIGHBOURS else ():
        others = np.append(order[1 : NEIGHBOURS + 1], sold[abs(sold - order[0]) == frequency.year])
        own, theirs = sales[:, order[:1]], sales[:, others]
        both = ~np.isnan(own + theirs)
        own, theirs = (np.where(both, each, 0).sum(axis=0) for each in (own, theirs))
        if (theirs > 0).all() and (share := (own / theirs).max()) < LOW:
            yield (
                f"The {end} {frequency.unit}, {history.dates[order[0]]}, {PART_FILLED}: it sold {share:.0%} "
                f"as much as the weakest one nearby. {_remedy(history)}"
            )


def _remedy(history: History) -> str:
    return f"If it is not a whole {history.frequency.unit}, empty its sales, or it is learnt as a slump."


def _mixed_labels(history: History) -> Iterator[str]:
    """Branches may date their weeks differently, but so does a stall that goes from market to market."""
    rows = history.has_row
    if len(rows) < 2 or rows.sum() > rows.size / 6:
        return
    units = set()
    for days in rows:
        if not (frequency := even_frequency(history.dates[days])):
            return
        units.add(frequency.unit)
    if len(units) == 1 and not even_frequency(history.dates[rows.any(axis=0)]):
        unit = units.pop()
        yield (
            f"Each series has one row a {unit}, but on different days, so the rows are read as single days. "
            f"If they are {unit}s, give all series the same dates."
        )
