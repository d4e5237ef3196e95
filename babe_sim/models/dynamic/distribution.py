"""The spread and shape of the sales around a forecast, learnt from the forecasts' own errors."""

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.models.dynamic.network import NetworkEstimate
from babe_sim.models.dynamic.online import OnlineRidge, ewma_update
from babe_sim.models.protocol import LEVELS
from babe_sim.models.state import Stateful, declare

FEATURES = 6

NARROWEST = 0.2
"""A day's least spread, as a share of its series' usual error."""

EDGES = np.linspace(-8, 8, 321)
"""Of the histogram of standardised errors."""
_NORMAL = np.exp(-((EDGES[:-1] + EDGES[1:]) ** 2) / (4 * np.pi))
IMAGINED = 30 * _NORMAL / _NORMAL.sum()
"""Thirty normal errors of mean size 1, which give the shape until there are real ones."""

SHAPE_LEADS = 3
"""The first leads give the shape. Every replay has these, so its horizon changes no shorter forecast."""

SHAPE_FORGETTING = 0.995
FAST_RATE, WEEKDAY_RATE, TOTALS_RATE = 0.15, 0.08, 0.01

RECORD = 2
"""A root counts towards the mean as at most this times the largest so far, or a typo would linger."""

MOST_SPREADS = 5
"""The most that a rare seller's shortfall adds. More is less biased, and lets one bulk order linger."""


class Distribution(Stateful):
    """Root of sales = centre + spread × z. The spread is a regression, and z has the pool's histogram."""

    STATE = declare(
        "regression",
        "histogram",
        recent="series",
        by_weekday="series day",
        largest="series",
        totals="series kind",
    )

    def __init__(self, series: int, leads: int) -> None:
        self.regression = OnlineRidge(leads, FEATURES, penalty=30)
        self.histogram = np.zeros(len(EDGES) - 1)
        self.recent = np.zeros(series)
        """How much larger than usual the errors have lately been."""
        self.by_weekday = np.zeros((series, 7))
        self.largest = np.ones(series)
        self.totals = np.zeros((series, 2))
        """Running means of sales, and of what `_raw_mean` expected."""

    def features(self, estimate: NetworkEstimate, scale: Floats) -> Floats:
        """What foretells a large error, by series, coming day and feature."""
        features = np.empty((*estimate.root.shape, FEATURES))
        features[..., 0] = 1
        features[..., 1] = self.recent[:, None]
        features[..., 2] = self.by_weekday[:, (estimate.origin + estimate.leads) % 7]
        features[..., 3] = np.abs(estimate.by_filter - estimate.root[..., None]).sum(axis=2) / (5 * scale)
        features[..., 4] = np.abs(estimate.parts[..., 4:]).sum(axis=2) / (2 * scale)
        features[..., 5] = np.exp(-estimate.root / scale)
        return np.minimum(features, 3)

    def spread(self, features: Floats, regressions: Ints, scale: Floats) -> Floats:
        """The expected absolute error of the root."""
        return scale * np.maximum(1 + self.regression.predict(features, regressions), NARROWEST)

    def quantiles(self, centre: Floats, spread: Floats) -> Floats:
        """Of sales. They keep to their own side of the centre, and to zero or above."""
        counts = np.cumsum(self.histogram + IMAGINED)
        z = np.interp(LEVELS * counts[-1], counts, EDGES[1:])
        z = np.where(LEVELS < 0.5, np.minimum(z, 0), np.maximum(z, 0))
        return np.maximum(centre[..., None] + spread[..., None] * z, 0) ** 2

    def mean(self, centre: Floats, spread: Floats) -> Floats:
        """Of sales. What past means fell short by is added, more of it on larger days."""
        raw, sold, expected = _raw_mean(centre, spread), self.totals[:, :1], self.totals[:, 1:]

        def corrected(base: Floats | float) -> Floats:
            return raw + (sold - expected) * np.minimum((raw + base) / (expected + base + 1e-12), 2)

        # A rare seller's centre is mostly 0, so its days get a share only if the shortfall counts as size.
        even = np.minimum(corrected(np.maximum(sold - expected, 0)), raw + MOST_SPREADS * spread)
        return np.maximum(corrected(0), even).clip(min=0)

    def learn(
        self, day: int, roots: Floats, features: Floats, centre: Floats, spread: Floats, scale: Floats
    ) -> None:
        """Take in a day's roots, and what had been forecast for it, by series and lead."""
        errors = roots[:, None] - centre
        excess = np.minimum(np.abs(errors) / scale, 6) - 1
        self.regression.learn(day, features, excess, np.ones_like(excess))
        ewma_update(self.recent, excess[:, 0], FAST_RATE)
        ewma_update(self.by_weekday[:, day % 7], excess[:, 0], WEEKDAY_RATE)

        # Near zero, errors are cut off below and say nothing about the shape.
        z = (errors / spread)[:, :SHAPE_LEADS][((centre > spread) & ~np.isnan(errors))[:, :SHAPE_LEADS]]
        self.histogram *= SHAPE_FORGETTING
        np.add.at(self.histogram, EDGES[1:-1].searchsorted(z), 1 / SHAPE_LEADS)

        counted = np.minimum(roots, RECORD * self.largest)
        np.fmax(self.largest, counted, out=self.largest)
        sold = np.where(np.isnan(errors[:, 0]), np.nan, counted**2)
        expected = np.where(np.isnan(sold), np.nan, _raw_mean(centre[:, 0], spread[:, 0]))
        ewma_update(self.totals, np.column_stack([sold, expected]), TOTALS_RATE)


def _raw_mean(centre: Floats, spread: Floats) -> Floats:
    """The mean square of a normal variable with this mean absolute deviation."""
    return centre**2 + np.pi / 2 * spread**2
