"""The one channel through which the agents of a pool share their experience."""

from collections.abc import Sequence

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.history import Series
from babe_sim.models.state import Stateful, declare

OWN, BRANCH, PRODUCT, POOL = range(4)
"""The circles of neighbours. Each includes the series itself."""

YEAR = 364
"""Whole weeks, so that a year ago is the same weekday."""
KEPT_DAYS = YEAR + 7


class PooledResiduals(Stateful):
    """Every evening each agent posts its standardised error. Posts are read only from the next morning on,
    and only as means over a circle, so the order in which agents act makes no difference.
    """

    STATE = declare(errors="group slot")

    def __init__(self, series: Sequence[Series]) -> None:
        groups: dict[tuple[str | None, str | None], int] = {}
        circles = [((b, p), (b, None), (None, p), (None, None)) for b, p in series]
        self._group = np.array([[groups.setdefault(key, len(groups)) for key in own] for own in circles]).T
        """By circle and series: the group of neighbours."""
        self._names, self._members = list(groups), np.zeros((len(groups), len(series)))
        self._members[self._group, np.arange(len(series))] = 1
        self.errors = np.zeros((len(groups), KEPT_DAYS))
        """Each group's mean error, 0 if unknown, with a day at its position modulo `KEPT_DAYS`."""

    def labels(self) -> dict[str, Sequence[object]]:
        return {"group": self._names}

    def post(self, day: int, errors: Floats) -> None:
        self.errors[:, day % KEPT_DAYS] = self._group_means(errors[:, None], ~np.isnan(errors))[:, 0]

    def on(self, days: Ints, circles: int | slice = slice(None)) -> Floats:
        """By circle, series and day."""
        return self.errors.take(days % KEPT_DAYS, axis=1)[self._group[circles]]

    def means(self, values: Floats, counted: Flags) -> Floats:
        """The mean of the counted series' rows of values, by circle, series and column."""
        return self._group_means(values, counted)[self._group]

    def _group_means(self, values: Floats, counted: Flags) -> Floats:
        sums = self._members @ np.column_stack([np.where(counted[:, None], values, 0), counted])
        return sums[:, :-1] / np.maximum(sums[:, -1:], 1)
