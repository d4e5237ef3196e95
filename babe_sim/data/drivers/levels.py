"""A category's levels and their codes, and the drivers that join a history after its sales were read."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data import limits
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.history import Driver, History
from babe_sim.data.tables.numbers import is_unknown
from babe_sim.data.tables.table import Column


def read_levels(column: Column) -> tuple[tuple[str, ...], Floats]:
    """A category's levels in alphabetical order, and each row's position among them, or NaN."""
    column.refuse_errors()
    codes, levels = pd.factorize(column.folded().mask(is_unknown(column)), sort=True)
    return tuple(levels), np.where(codes < 0, np.nan, codes)[column.codes]


def as_category(driver: Driver, values: Floats) -> tuple[Driver, Floats]:
    """A category of just the values that occur, by series and day. A number's levels are its digits.

    Levels are in order of first appearance, so that days added to a history change no earlier code.

    >>> as_category(Driver("aisle"), np.array([[7, 2.5], [np.nan, 7]]))[0].levels
    ('7', '2.5')
    """
    codes, used = pd.factorize(values.T.ravel())
    levels = tuple(f"{each:.15g}" if driver.levels is None else driver.levels[int(each)] for each in used)
    return Driver(driver.name, levels), np.where(codes < 0, np.nan, codes).reshape(values.T.shape).T


def with_more_drivers(
    history: History, added: dict[Driver, Floats], source: str, line: str, notes: Iterable[str] = ()
) -> History:
    """The history with more drivers, given by series and day, and a line that says how they were read."""
    count = len(history.drivers) + len(added)
    limits.DRIVERS.check(count - len(CALENDAR), source)
    limits.GRID_CELLS.check(history.sales.size * count, source)
    columns = {driver: history.values[..., at] for at, driver in enumerate(history.drivers)}
    columns.update(
        as_category(driver, values) if driver.is_category else (driver, values)
        for driver, values in added.items()
    )
    drivers = (*sorted(columns.keys() - CALENDAR, key=lambda driver: driver.name), *CALENDAR)
    return replace(
        history,
        drivers=drivers,
        values=np.stack([columns[driver] for driver in drivers], axis=-1),
        notes=(*history.notes, *notes),
        reading=replace(history.reading, lines=(*history.reading.lines, line)),
    )
