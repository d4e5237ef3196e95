"""What the user says about drivers, wherever they come from."""

from dataclasses import dataclass, replace

import numpy as np

from babe_sim.data import limits
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.drivers.events import list_name
from babe_sim.data.drivers.levels import as_category
from babe_sim.data.history import History
from babe_sim.data.tables.table import option
from babe_sim.errors import InputError, suggest


@dataclass(frozen=True)
class DriverChoice:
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
            if driver in CALENDAR or self.wants(driver.name) or self.wants(list_name(driver)):
                drivers.append(driver)
                values.append(cells)
        return replace(history, drivers=tuple(drivers), values=np.stack(values, axis=-1))
