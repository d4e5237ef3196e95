"""Ridge regressions that learn online, one for each lead, pooled over the series of a shard."""

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.models.protocol import State

FORGETTING = 0.998
"""What is left of a day's evidence a day later."""

SOLVE_DAYS = 7
"""The days between two solutions. Evidence grows slowly, so more would only cost time."""


class OnlineRidge:
    def __init__(self, leads: int, signals: int, penalty: float) -> None:
        self._penalty = penalty * np.eye(signals)
        self.products = np.zeros((leads, signals, signals + 1))
        """XᵀWX, with XᵀWy as a last column."""
        self.coefficients = np.zeros((leads, signals))

    def arrays(self) -> State:
        return {"products": self.products, "coefficients": self.coefficients}

    def predict(self, signals: Floats, regressions: Ints) -> Floats:
        """`signals` is by series, day and signal, and `regressions` says which one serves each day."""
        return np.vecdot(signals, self.coefficients[regressions])

    def learn(self, day: int, signals: Floats, targets: Floats, weights: Floats) -> None:
        """Targets and weights are by series and lead. Where a target is NaN, nothing is learnt."""
        rows = np.concatenate([signals, targets[..., None]], axis=2)
        weighted = signals * weights[..., None]
        unknown = np.isnan(targets)
        rows[unknown] = weighted[unknown] = 0
        self.products *= FORGETTING
        self.products += weighted.transpose(1, 2, 0) @ rows.swapaxes(0, 1)
        if day % SOLVE_DAYS == 0:
            solution = np.linalg.solve(self.products[..., :-1] + self._penalty, self.products[..., -1:])
            self.coefficients[:] = solution[..., 0]
