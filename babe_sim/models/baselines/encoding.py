"""Drivers as the inputs of a regression, coded as Weka codes them."""

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.data.history import Driver


class Encoding:
    """Turns drivers into numbers with no gaps, in a way learnt from past days.

    A number is one input, held within the range seen. A category's levels are ranked by mean sales, and
    each step up the ranking is one input: 1 for the levels above the step, and 0 for those below.
    A gap gets the input's mean, and a level not yet seen is a gap.
    """

    def __init__(self, drivers: tuple[Driver, ...], values: Floats, sales: Floats) -> None:
        self._categories = np.flatnonzero([driver.is_category for driver in drivers])
        # The place after the last level is never ranked, so it can stand for an empty cell.
        self._gap = max((len(driver.levels or ()) for driver in drivers), default=0)
        self._ranks = np.full((len(drivers), self._gap + 1), np.nan)

        inputs: list[tuple[float, ...]] = []
        for column, driver in enumerate(drivers):
            known = ~np.isnan(values[:, column])
            seen = values[:, column][known]
            if not len(seen):
                continue
            if driver.is_category:
                levels, days = _ranked_levels(seen.astype(np.int64), sales[known])
                self._ranks[column, levels] = np.arange(len(levels))
                shares_above = 1 - days.cumsum()[:-1] / len(seen)
                inputs += [(column, step, 0, 1, share) for step, share in enumerate(shares_above)]
            elif (low := seen.min()) < (high := seen.max()):
                inputs.append((column, 0, low, high, seen.mean()))
        columns, self._steps, self._lows, self._highs, self._means = np.reshape(inputs, (-1, 5)).T.copy()
        self.columns: Ints = columns.astype(np.int64)
        """The driver behind each input."""

    def inputs(self, values: Floats) -> Floats:
        """From values by day and driver, to inputs by day and input."""
        ranked = values.copy()
        levels = np.fmin(values[:, self._categories], self._gap).astype(np.int64)
        ranked[:, self._categories] = self._ranks[self._categories, levels]
        inputs = ranked[:, self.columns]
        inputs -= self._steps
        np.maximum(inputs, self._lows, out=inputs)
        np.minimum(inputs, self._highs, out=inputs)
        np.copyto(inputs, self._means, where=np.isnan(inputs))
        return inputs


def _ranked_levels(levels: Ints, sales: Floats) -> tuple[Ints, Ints]:
    """The levels that occur, from the lowest mean sales to the highest, and the days that each has."""
    days = np.bincount(levels)
    seen = np.flatnonzero(days)
    means = np.bincount(levels, weights=sales)[seen] / days[seen]
    # Rounded so that equal means stay equal, and in the same order, in any unit of sales.
    ranked = seen[np.argsort(np.round(means / (np.abs(means).max() or 1), 10), kind="stable")]
    return ranked, days[ranked]
