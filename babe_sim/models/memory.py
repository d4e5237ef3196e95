"""The latest days that a forecaster has seen, kept so that it can fit itself again."""

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.models.protocol import Observation
from babe_sim.models.state import Stateful, declare

CAPACITY = 1826
"""Five years. Older days say little about today, and a bound keeps a refit's cost flat."""


class Memory(Stateful):
    """Rows of sales and driver values, oldest first."""

    STATE = declare("rows")

    def __init__(self, drivers: int) -> None:
        self._rows = np.empty((0, 1 + drivers))
        self._size = 0

    def __len__(self) -> int:
        return min(self._size, CAPACITY)

    @property
    def rows(self) -> Floats:
        """Sales in column 0, then the drivers. The array keeps its values when more days are added."""
        return self._rows[self._size - len(self) : self._size]

    @rows.setter
    def rows(self, rows: Floats) -> None:
        self._rows, self._size = rows, len(rows)

    def add(self, observation: Observation) -> None:
        if self._size == len(self._rows):
            kept = self.rows
            self._rows = np.vstack([kept, np.empty((len(kept) // 4 + 16, kept.shape[1]))])
            self._size = len(kept)
        self._rows[self._size, 0] = observation.sales
        self._rows[self._size, 1:] = observation.day.values[0]
        self._size += 1
