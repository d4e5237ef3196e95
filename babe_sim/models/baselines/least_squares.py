"""Linear regression as Weka's `LinearRegression` does it by default, on inputs that are all numbers.

It departs from Weka in two cases where Weka's answer would be arbitrary. An input that earlier inputs
determine exactly is left out, and with too few days for the inputs they are all shrunk, not selected.
"""

from typing import NamedTuple

import numpy as np

from babe_sim.arrays import Floats

RIDGE = 1e-8
COLLINEAR = 1.5
"""Weka takes a standardised coefficient above this as a sign of collinearity."""

NEGLIGIBLE = 1e-7
"""A share of variance that is no more than the ridge and rounding leave behind."""

DAYS_PER_PARAMETER = 3
"""With fewer, least squares mostly fits noise. A higher bar would put off agreeing with Weka."""

SHRINKAGES = np.logspace(-2, 3, 11)
"""The ridges to choose from when days are few, per input: from nearly a free fit to nearly the mean."""

CAUTION = 0.5
"""How much a larger ridge is preferred. More guards against chance patterns, and learns real ones later."""


class Line(NamedTuple):
    """A fitted equation."""

    coefficients: Floats
    """One for each input, and 0 for those that were dropped."""
    intercept: float

    def at(self, inputs: Floats) -> Floats:
        return inputs @ self.coefficients + self.intercept


def enough_days(inputs: Floats) -> bool:
    """Whether there are days enough to fit every input and an intercept freely."""
    days, slopes = inputs.shape
    return days >= DAYS_PER_PARAMETER * (slopes + 1)


def fit_line(inputs: Floats, sales: Floats) -> Line:
    """Fit sales to the inputs, which are by day and input. There must be a day, and no gaps."""
    coefficients = np.zeros(inputs.shape[1])
    if np.ptp(sales) == 0:
        return Line(coefficients, float(sales[0]))
    varies = (inputs != inputs[0]).any(axis=0)
    if not varies.any():
        return Line(coefficients, float(sales.mean()))

    centred = np.column_stack([inputs[:, varies], sales])
    means = centred.mean(axis=0)
    centred -= means
    gram = centred.T @ centred
    lengths = np.sqrt(gram.diagonal())
    correlations = gram / np.outer(lengths, lengths)

    solve = _select if enough_days(inputs) else _shrink
    standardised = solve(correlations[:-1, :-1], correlations[:-1, -1], len(sales))
    coefficients[varies] = standardised * lengths[-1] / lengths[:-1]
    return Line(coefficients, float(means[-1] - means[:-1] @ coefficients[varies]))


def _select(among: Floats, with_sales: Floats, days: int) -> Floats:
    """From correlations, the standardised coefficients that Weka's M5 selection leaves.

    Dropping input j adds `b[j]² / inverse[j, j]` to the squared error and saves one parameter. So Akaike's
    criterion, `(SSE / SSE_full)·(n − K) + 2k`, falls if that is below twice `SSE_full / (n − K)`.
    """
    among = among + np.eye(len(among)) * RIDGE / (days - 1)
    kept = np.linalg.cholesky(among).diagonal() ** 2 > NEGLIGIBLE
    inverse = np.zeros_like(among)
    inverse[np.ix_(kept, kept)] = np.linalg.inv(among[np.ix_(kept, kept)])
    coefficients = inverse @ with_sales

    def drop(j: int) -> None:
        """Turn the solution into the one without input j, with no new inversion."""
        share = inverse[j] / inverse[j, j]
        coefficients[:] -= share * coefficients[j]
        inverse[:] -= share[:, None] * inverse[j]
        kept[j] = False

    while np.abs(coefficients).max() > COLLINEAR:
        drop(int(np.abs(coefficients).argmax()))

    variance = np.maximum(1 - coefficients @ with_sales, NEGLIGIBLE) / (days - kept.sum() - 1)
    while kept.any():
        smallest = int(np.where(kept, np.abs(coefficients), np.inf).argmin())
        if coefficients[smallest] ** 2 / inverse[smallest, smallest] >= 2 * variance:
            break
        drop(smallest)
    return np.where(kept, coefficients, 0)


def _shrink(among: Floats, with_sales: Floats, days: int) -> Floats:
    """From correlations, standardised ridge coefficients.

    The ridge is the one with the highest marginal likelihood. Two days fit every ridge equally
    well, so each step towards a freer fit has to earn a little.
    """
    variances, directions = np.linalg.eigh(among)
    along = directions.T @ with_sales
    ridges = SHRINKAGES[:, None] * len(among) / (days - 1)
    unexplained = 1 - (along**2 / (variances + ridges)).sum(axis=1)
    deviance = (days - 1) * np.log(unexplained) + np.log1p(variances / ridges).sum(axis=1)
    ridge = ridges[np.argmin(deviance - CAUTION * np.log(SHRINKAGES))]
    return directions @ (along / (variances + ridge))
