"""The one channel through which the agents of a shard share their experience."""

from collections.abc import Sequence

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.history import Series
from babe_sim.models.protocol import State

OWN, BRANCH, PRODUCT, SHARD = range(4)
"""The circles of neighbours. Each includes the series itself."""

YEAR = 364
"""Whole weeks, so that a year ago is the same weekday."""
KEPT_DAYS = YEAR + 7


class PooledResiduals:
    """Every evening each agent posts its standardised error. Posts are read only from the next morning on,
    and only as means over a circle, so the order in which agents act makes no difference.
    """

    def __init__(self, series: Sequence[Series]) -> None:
        branches, products = np.array(series).T
        everyone = np.ones((len(series), len(series)))
        self._circles = np.array(
            [np.eye(len(series)), branches[:, None] == branches, products[:, None] == products, everyone]
        )
        self.errors = np.zeros((len(series), KEPT_DAYS, len(self._circles)))
        """Each circle's mean error, 0 if unknown, with a day at its position modulo `KEPT_DAYS`."""

    def arrays(self) -> State:
        return {"errors": self.errors}

    def post(self, day: int, errors: Floats) -> None:
        self.errors[:, day % KEPT_DAYS] = self.means(errors[:, None], ~np.isnan(errors))[..., 0].T

    def on(self, days: Ints, circles: int | slice = slice(None)) -> Floats:
        """By series, day and circle."""
        return self.errors[:, days % KEPT_DAYS, circles]

    def means(self, values: Floats, counted: Flags) -> Floats:
        """The mean of the counted series' rows of values, by circle, series and column."""
        rows = np.column_stack([np.where(counted[:, None], values, 0), counted])
        sums = self._circles @ rows
        return sums[..., :-1] / np.maximum(sums[..., -1:], 1)
