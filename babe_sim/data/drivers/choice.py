"""The set of drivers in a history: the user's choice, and those that join after the sales were read."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.data import limits
from babe_sim.data.calendar import CALENDAR, calendar_drivers
from babe_sim.data.drivers.categories import as_category, list_name
from babe_sim.data.history import Driver, History
from babe_sim.data.tables.table import option
from babe_sim.errors import InputError, suggest


@dataclass(frozen=True)
class DriverChoice:
    """The user's `drivers`, `known_ahead` and `categories`."""

    only: frozenset[str] | None = None
    known_ahead: frozenset[str] = frozenset()
    categories: frozenset[str] = frozenset()

    @property
    def named(self) -> frozenset[str]:
        """The drivers that are never left out."""
        return self.known_ahead | (self.only or frozenset())

    @property
    def by_option(self) -> dict[str, frozenset[str]]:
        return {
            "drivers": self.only or frozenset(),
            "known_ahead": self.known_ahead,
            "categories": self.categories,
        }

    def wants(self, name: str) -> bool:
        return self.only is None or name in self.named

    def require(self, known: set[str], source: str) -> None:
        """Raise unless every name that the user gave is a known one."""
        for key, names in self.by_option.items():
            for name in sorted(names - known):
                offer = suggest(name, sorted(known))
                raise InputError(f"{source}: there is no column {name!r}. {offer} Correct {option(key)}.")

    def applied(self, history: History) -> History:
        """A history with joined drivers, under this choice."""
        drivers, values = [], []
        for at, driver in enumerate(history.drivers):
            cells = history.values[..., at]
            if driver.name in self.categories and not driver.is_category:
                driver, cells = as_category(driver, cells)
                limits.LEVELS.check(
                    len(driver.levels or ()), f"{history.reading.source}, driver {driver.name!r}"
                )
            kept = driver in CALENDAR or driver.name in history.reading.named
            if kept or self.wants(driver.name) or self.wants(list_name(driver)):
                drivers.append(driver)
                values.append(cells)
        return replace(history, drivers=tuple(drivers), values=np.stack(values, axis=-1))


def with_more_drivers(
    history: History, added: dict[Driver, Floats], source: str, line: str, notes: Iterable[str] = ()
) -> History:
    """The history with more drivers, given by series and day, and a line that says how they were read."""
    count, calendar = len(history.drivers) + len(added), calendar_drivers(history.frequency)
    limits.DRIVERS.check(count - len(calendar), source)
    limits.GRID_CELLS.check(history.sales.size * count, source)
    columns = {driver: history.values[..., at] for at, driver in enumerate(history.drivers)}
    columns.update(
        as_category(driver, values) if driver.is_category else (driver, values)
        for driver, values in added.items()
    )
    drivers = (*sorted(columns.keys() - CALENDAR, key=lambda driver: driver.name), *calendar)
    return replace(
        history,
        drivers=drivers,
        values=np.stack([columns[driver] for driver in drivers], axis=-1),
        notes=(*history.notes, *notes),
        reading=replace(history.reading, lines=(*history.reading.lines, line)),
    )
