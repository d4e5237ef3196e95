"""The learning adjustment: what the network's past errors say about a day like this one."""

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.mining.discretise import UNKNOWN
from babe_sim.models.classic.kernel import add_errors


class Adjustment:
    """For each driver x, E_x sums the errors of past days that had today's value, and C_x counts them.

    The adjustment is ΣE_x / ΣC_x, or 0 with no such days. Both fade by `forgetting` with each day learnt.

    >>> rain, dry, plain, promoted = 0, 1, 0, 1
    >>> adjustment = Adjustment(sizes=np.array([2, 2]), forgetting=1)
    >>> adjustment.learn(np.array([[rain, plain], [dry, plain], [rain, promoted]]), np.array([2, -3, 6]))
    >>> adjustment.amount(np.array([[rain, plain]]))
    array([1.75])
    """

    def __init__(self, sizes: Ints, forgetting: float) -> None:
        self._offsets = sizes.cumsum() - sizes
        self._forgetting = float(forgetting)
        self.sums = np.zeros((sizes.sum(), 2))
        """E and C, for every state of every driver."""

    def learn(self, states: Ints, errors: Floats) -> None:
        """Take in days, oldest first: the drivers' states, and actual minus estimate."""
        states, errors = np.ascontiguousarray(states), np.ascontiguousarray(errors, dtype=np.float64)
        add_errors(states, errors, self._offsets, self._forgetting, self.sums)

    def amount(self, states: Ints) -> Floats:
        """What to add to the estimate of each day."""
        errors, days = ((states != UNKNOWN)[:, None] @ self.sums[self._offsets + states])[:, 0].T
        return errors / np.maximum(days, 1e-300)
