"""The square-root transform: between sales as users count them and the roots that the network sees."""

from fractions import Fraction
from math import lcm

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.models.state import Stateful, declare

MOST_STEPS = 1_000_000


class SqrtTransform(Stateful):
    """Each series' first positive sales, and the smallest step that all its sales are multiples of.

    The step is 1 for loaves, 12 for boxes of a dozen, and 1,000 for whole kilograms written as grams.
    """

    STATE = declare(first="series", steps="series")

    def __init__(self, series: int) -> None:
        self.first = np.zeros(series)
        self.steps = np.ones(series)
        """How many steps make up the first sales. 0 once the sales have proved to be continuous."""

    def learn(self, sales: Floats) -> None:
        np.copyto(self.first, sales, where=(self.first == 0) & (sales > 0))
        multiples = self._multiples(sales)
        steps = multiples * self.steps
        for row in np.flatnonzero(np.abs(steps - steps.round()) > 1e-6):
            finer = lcm(
                int(self.steps[row]), Fraction(multiples[row]).limit_denominator(MOST_STEPS).denominator
            )
            self.steps[row] = finer if self.steps[row] < finer <= MOST_STEPS else 0

    def transform(self, sales: Floats) -> Floats:
        """√(sales / first sales). NaN before the first, as zeros until then say that it was not on offer."""
        return np.sqrt(self._multiples(sales))

    def inverse_transform(self, multiples: Floats) -> Floats:
        """Multiples of the first sales, as the nearest sales that can occur. The first axis is the series."""
        first, steps = self.first[:, None, None], self.steps[:, None, None]
        count = nearest_count(multiples * steps)
        return np.where(steps > 0, count * first / np.maximum(steps, 1), multiples * first)

    def _multiples(self, sales: Floats) -> Floats:
        return np.maximum(sales, 0) / np.where(self.first > 0, self.first, np.nan)


def nearest_count(amounts: Floats) -> Floats:
    """The median of a count is a count, which is what makes a slow seller's forecast 0 and not 0.1.

    Nearness is judged on the root scale, where the errors are symmetric.
    """
    count = np.floor(amounts)
    return count + (np.sqrt(amounts) > (np.sqrt(count) + np.sqrt(count + 1)) / 2)


def shapley_contributions(parts: Floats) -> Floats:
    """Turn parts that add up to a root into parts that add up to its square. The first is the usual level.

    The level gets its own square. The effects share the rest in proportion to their size, which for a
    square is their Shapley value: what each adds, averaged over every order of adding them.

    >>> shapley_contributions(np.array([10.0, 2.0, -1.0]))
    array([100.,  42., -21.])
    """
    level, total = parts[..., :1], parts.sum(axis=-1, keepdims=True)
    start, end = np.maximum(level, 0), np.maximum(total, 0)
    # Where a negative root was lifted to zero, only part of the way from level to total counts.
    counted = np.divide(end - start, total - level, out=np.ones_like(total), where=total != level)
    return np.concatenate([start**2, parts[..., 1:] * (start + end) * counted], axis=-1)
