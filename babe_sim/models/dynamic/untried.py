"""The doubt about a price or a flag that is set as no series has had it. No evidence is not no effect."""

from collections.abc import Sequence

import numpy as np

from babe_sim.arrays import Flags, Floats
from babe_sim.models.dynamic.driver_components import Flag, Number
from babe_sim.models.state import Stateful, declare

PRICE_DOUBT, FLAG_DOUBT, MOST_DOUBT = 0.6, 0.12, 0.5
"""Standard deviations, as shares of the root: for a unit of a price's logarithm, for a flag, and at most."""


class UntriedValues(Stateful):
    """The range of each price and flag that each series has been on sale with."""

    STATE = declare(lowest="series driver", highest="series driver")

    def __init__(self, forms: Sequence[Flag | Number], series: int) -> None:
        forms = [f for f in forms if (f.like_a_price if isinstance(f, Number) else not f.driver.is_category)]
        self.names = [form.driver.name for form in forms]
        self._columns = np.array([form.column for form in forms], dtype=np.int64)
        is_price = np.array([isinstance(form, Number) for form in forms], dtype=bool)
        self._prices, self._doubts = np.flatnonzero(is_price), np.where(is_price, PRICE_DOUBT, FLAG_DOUBT)
        self.lowest, self.highest = np.full((2, series, len(forms)), np.nan)

    def labels(self) -> dict[str, list[str]]:
        return {"driver": self.names}

    def learn(self, values: Floats, learnt: Flags) -> None:
        """`values` is by series, day and driver, for one day."""
        positions = np.where(learnt[:, None], self._positions(values)[:, 0], np.nan)
        np.fmin(self.lowest, positions, out=self.lowest)
        np.fmax(self.highest, positions, out=self.highest)

    def doubts(self, values: Floats) -> Floats:
        """By series, day and driver. A step beyond its range is no news, as far as any series has moved."""
        positions = self._positions(values)
        beyond = np.fmax(self.lowest[:, None] - positions, positions - self.highest[:, None])
        untried = np.fmax(beyond - np.fmax.reduce(self.highest - self.lowest, axis=0), 0)
        return np.minimum(untried * self._doubts, MOST_DOUBT)

    def _positions(self, values: Floats) -> Floats:
        own = values.take(self._columns, axis=2)
        if len(self._prices):
            own[..., self._prices] = np.log(np.maximum(own[..., self._prices], 1e-9))
        return own
