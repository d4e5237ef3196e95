"""Between sales as users count them and the roots that the networks see."""

from fractions import Fraction
from math import lcm

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.models.protocol import State

MOST_STEPS = 1_000_000


class Units:
    """Each series' first positive sales, and the smallest step that all its sales are multiples of.

    The step is 1 for loaves, 12 for boxes of a dozen, and 1,000 for whole kilograms written as grams.
    """

    def __init__(self, series: int) -> None:
        self.first = np.zeros(series)
        self.steps = np.ones(series)
        """How many steps make up the first sales. 0 once the sales have proved to be continuous."""

    def arrays(self) -> State:
        return {"first": self.first, "steps": self.steps}

    def learn(self, sales: Floats) -> None:
        np.copyto(self.first, sales, where=(self.first == 0) & (sales > 0))
        multiples = self._multiples(sales)
        steps = multiples * self.steps
        for row in np.flatnonzero(np.abs(steps - steps.round()) > 1e-6):
            finer = lcm(
                int(self.steps[row]), Fraction(multiples[row]).limit_denominator(MOST_STEPS).denominator
            )
            self.steps[row] = finer if self.steps[row] < finer <= MOST_STEPS else 0

    def roots(self, sales: Floats) -> Floats:
        """NaN before a series' first sale, since zeros until then only say that it was not on offer."""
        return np.sqrt(self._multiples(sales))

    def whole(self, multiples: Floats) -> Floats:
        """Multiples of the first sales, as the nearest sales that can occur. The first axis is the series.

        The median of a count is a count, which is what makes a slow seller's forecast 0 and not 0.1. Nearness
        is judged on the root scale, where the errors are symmetric.
        """
        first, steps = self.first[:, None, None], self.steps[:, None, None]
        count = np.floor(multiples * steps)
        count += np.sqrt(multiples * steps) > (np.sqrt(count) + np.sqrt(count + 1)) / 2
        return np.where(steps > 0, count * first / np.maximum(steps, 1), multiples * first)

    def _multiples(self, sales: Floats) -> Floats:
        return np.maximum(sales, 0) / np.where(self.first > 0, self.first, np.nan)
