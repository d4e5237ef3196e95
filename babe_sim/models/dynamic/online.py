"""Online estimators: exponentially weighted means, and ridge regressions pooled over series."""

import numpy as np
from numpy.typing import ArrayLike

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.compiled import compiled
from babe_sim.models.state import Stateful, declare

FORGETTING = 0.998
"""What is left of a day's evidence a day later."""

SOLVE_DAYS = 7
"""The days between two solutions. Evidence grows slowly, so more would only cost time."""


def ewma_update(mean: Floats, values: Floats | Flags, rate: ArrayLike) -> None:
    """Move a running mean, in place, that share of the way to the values. NaN leaves it where it is.

    >>> mean = np.array([10.0, 10.0])
    >>> ewma_update(mean, np.array([20.0, np.nan]), rate=0.1)
    >>> mean
    array([11., 10.])
    """
    step = np.multiply(values - mean, rate)
    np.add(mean, step, out=mean, where=step == step)


def warming(days: Floats, rate: float) -> Floats:
    """The rate that gives a plain average of the first `days`, until it has fallen to `rate`."""
    return 1 / np.minimum(np.maximum(days, 1), 1 / rate)


class OnlineRidge(Stateful):
    """A ridge regression with forgetting, for each lead."""

    STATE = declare("products", "coefficients")

    def __init__(self, leads: int, features: int, penalty: ArrayLike) -> None:
        self._penalty = np.multiply.outer(penalty, np.eye(features))
        self.products = np.zeros((leads, features, features + 1))
        """XᵀWX, with XᵀWy as a last column."""
        self.coefficients = np.zeros((leads, features))

    def predict(self, features: Floats, regressions: Ints) -> Floats:
        """`features` is by series, day and feature, and `regressions` says which one serves each day."""
        predictions = np.zeros(features.shape[:2])
        add_predictions(features, self.coefficients, regressions, predictions)
        return predictions

    def learn(self, day: int, features: Floats, targets: Floats, weights: Floats) -> None:
        """All are by lead and series. Where a target is NaN, nothing is learnt."""
        self.products *= FORGETTING
        add_products(features, targets, weights, self.products)
        if day % SOLVE_DAYS == 0:
            solution = np.linalg.solve(self.products[..., :-1] + self._penalty, self.products[..., -1:])
            self.coefficients[:] = solution[..., 0]


@compiled()
def add_predictions(features: Floats, coefficients: Floats, regressions: Ints, predictions: Floats) -> None:
    """ŷ ← ŷ + β·x, with the β of each day's regression."""
    for row in range(len(features)):
        for i in range(features.shape[2]):
            for day in range(len(regressions)):
                predictions[row, day] += coefficients[regressions[day], i] * features[row, day, i]


@compiled(fastmath={"contract"})
def add_products(features: Floats, targets: Floats, weights: Floats, products: Floats) -> None:
    """[XᵀWX, XᵀWy] gains w x [xᵀ, y] for each series whose y is known, in their order."""
    leads, series, size = features.shape
    for lead in range(leads):
        for row in range(series):
            if not np.isnan(targets[lead, row]):
                for i in range(size):
                    weighted = weights[lead, row] * features[lead, row, i]
                    for j in range(size):
                        products[lead, i, j] += weighted * features[lead, row, j]
                    products[lead, i, size] += weighted * targets[lead, row]
