"""The spread and shape of the sales around a forecast, learnt from the forecasts' own errors."""

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.models.dynamic.censoring import average
from babe_sim.models.dynamic.online import OnlineRidge, ewma_update
from babe_sim.models.dynamic.projection import NetworkEstimate
from babe_sim.models.state import Stateful, declare

FEATURES = 6

NARROWEST = 0.2
"""A day's least spread, as a share of its series' usual error."""

EDGES = np.linspace(-8, 8, 321)
"""Of the histogram of standardised errors."""
_NORMAL = np.exp(-((EDGES[:-1] + EDGES[1:]) ** 2) / (4 * np.pi))
IMAGINED = 30 * _NORMAL / _NORMAL.sum()
"""Thirty normal errors of mean size 1, which give the shape until there are real ones."""

NORMAL_PULL = 0.5
"""Their weight beside the real ones, above a stock. More loses a true skew, and less keeps a past one."""

SHAPE_LEADS = 3
"""The first leads give the shape. Every replay has these, so its horizon changes no shorter forecast."""

SHAPE_FORGETTING = 0.995
FAST_RATE, WEEKDAY_RATE = 0.15, 0.08


class Distribution(Stateful):
    """Root of sales = centre + spread × z. The spread is a regression, and z has the pool's histogram."""

    STATE = declare("regression", "histogram", recent="series", by_weekday="series day")

    def __init__(self, series: int, leads: int, narrowest: float, levels: Floats, week: int) -> None:
        self._week = week
        self._narrowest, self._levels = narrowest, np.r_[0.5, levels]
        self.regression = OnlineRidge(leads, FEATURES, penalty=30)
        self.histogram = np.zeros(len(EDGES) - 1)
        self.recent = np.zeros(series)
        """How much larger than usual the errors have lately been."""
        self.by_weekday = np.zeros((series, 7))

    def features(self, estimate: NetworkEstimate, scale: Floats) -> Floats:
        """What foretells a large error, by series, coming day and feature."""
        features = np.empty((*estimate.root.shape, FEATURES))
        features[..., 0] = 1
        features[..., 1] = self.recent[:, None]
        features[..., 2] = self.by_weekday[:, (estimate.origin + estimate.leads) % self._week]
        features[..., 3] = np.abs(estimate.by_filter - estimate.root[..., None]).sum(axis=2) / (5 * scale)
        features[..., 4] = np.abs(estimate.parts[..., 4:]).sum(axis=2) / (2 * scale)
        features[..., 5] = np.exp(-estimate.root / scale)
        return np.minimum(features, 3)

    def spread(self, features: Floats, regressions: Ints, scale: Floats) -> Floats:
        """The expected absolute error of the root."""
        return scale * np.maximum(1 + self.regression.predict(features, regressions), self._narrowest)

    def quantiles(self, centre: Floats, spread: Floats, on_sale: Floats) -> Floats:
        """Of sales: the median, and then its levels. The chance of not being on sale lies at zero."""
        levels = 1 - (1 - self._levels) / np.maximum(on_sale[..., None], 1e-9)
        counts = np.cumsum(self.histogram + IMAGINED)
        z = np.interp(levels * counts[-1], counts, EDGES[1:])
        # The centre is the median, whatever the histogram says.
        z -= np.interp(0.5 * counts[-1], counts, EDGES[1:]) * np.maximum(1 - np.abs(levels - 0.5) / 0.2, 0)
        z = np.where(levels < 0.5, np.minimum(z, 0), np.maximum(z, 0))
        return np.maximum(centre[..., None] + spread[..., None] * z, 0) ** 2 * (levels > 0)

    def above(self, bounds: Floats, centre: Floats, spread: Floats, shares: Floats) -> Floats:
        """The roots at these `shares` of what lies above the bounds.

        A tail that is seldom seen would feed on these values for ever, so it leans towards a normal one.
        """
        counts = np.cumsum(
            self.histogram + IMAGINED * (1 + NORMAL_PULL * self.histogram.sum() / IMAGINED.sum())
        )
        below = np.interp((bounds - centre) / spread, EDGES[1:], counts)
        return centre + spread * np.interp(below + shares * (counts[-1] - below), counts, EDGES[1:])

    def learn(
        self,
        day: int,
        errors: Floats,
        features: Floats,
        centre: Floats,
        spread: Floats,
        scale: Floats,
        weights: Floats,
        nearest: int,
    ) -> None:
        """Take in a day's errors and their forecasts, by series and lead. The `weights` are a column.

        The errors have a first axis of equally likely values, which share the day's weight.
        """
        excess = average(np.minimum(np.abs(errors) / scale, 6)) - 1
        self.regression.learn(day, features, excess, weights)
        ewma_update(self.recent, excess[:, nearest], FAST_RATE)
        ewma_update(self.by_weekday[:, day % self._week], excess[:, nearest], WEEKDAY_RATE)

        # Near zero, errors are cut off below and say nothing about the shape.
        rows, leads = np.nonzero(((centre > spread) & ~np.isnan(errors[0]))[:, : nearest + SHAPE_LEADS])
        self.histogram *= SHAPE_FORGETTING
        bins = EDGES[1:-1].searchsorted((errors / spread)[:, rows, leads])
        np.add.at(
            self.histogram, bins.ravel(), np.tile(weights[rows, 0] / (SHAPE_LEADS * len(bins)), len(bins))
        )
