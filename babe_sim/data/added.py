"""Drivers that join a history after its sales were read."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.data import limits
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.history import Driver, History
from babe_sim.data.levels import as_category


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
