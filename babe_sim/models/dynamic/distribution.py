"""The spread and shape of the sales around a forecast, learnt from the forecasts' own errors."""

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.compiled import compiled
from babe_sim.models.dynamic.online import OnlineRidge
from babe_sim.models.dynamic.projection import NetworkEstimate
from babe_sim.models.state import Stateful, declare

FEATURES = 6

NARROWEST = 0.2
"""A day's least spread, as a share of its series' usual error."""

BINS, BIN_WIDTH = 320, 0.05
EDGES = BIN_WIDTH * (np.arange(BINS + 1) - BINS // 2)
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
        self.histogram = np.zeros(BINS)
        self.recent = np.zeros(series)
        """How much larger than usual the errors have lately been."""
        self.by_weekday = np.zeros((series, 7))

    def features(self, estimate: NetworkEstimate, scale: Floats) -> Floats:
        """What foretells a large error, by series, coming day and feature."""
        features = np.empty((*estimate.root.shape, FEATURES))
        weekdays, network = (estimate.origin + estimate.leads) % self._week, (estimate.root, estimate.parts)
        spread_features(*network, estimate.by_filter, scale, self.recent, self.by_weekday, weekdays, features)
        return features

    def spread(self, features: Floats, regressions: Ints, scale: Floats) -> Floats:
        """The expected absolute error of the root."""
        return scale * np.maximum(1 + self.regression.predict(features, regressions), self._narrowest)

    def quantiles(self, centre: Floats, spread: Floats, on_sale: Floats) -> Floats:
        """Of sales: the median, and then its levels. The chance of not being on sale lies at zero."""
        quantiles = np.empty((*centre.shape, len(self._levels)))
        counts = (self.histogram + IMAGINED).cumsum()
        histogram_quantiles(counts, self._levels, centre, spread, on_sale, quantiles)
        return quantiles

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
        roots: Floats,
        features: Floats,
        centre: Floats,
        spread: Floats,
        scale: Floats,
        weights: Floats,
        nearest: int,
    ) -> None:
        """Take in a day's roots of demand, and their forecasts by lead and series. `weights` are by series.

        The roots have a first axis of equally likely values, which share the day's weight.
        """
        excess, weekday = np.empty(centre.shape), day % self._week
        excess_errors(roots, centre, scale, nearest, weekday, self.recent, self.by_weekday, excess)
        self.regression.learn(day, features, excess, weights[None].repeat(len(excess), axis=0))
        self.histogram *= SHAPE_FORGETTING
        leads = slice(nearest + SHAPE_LEADS)
        count_errors(roots, centre[leads], spread[leads], weights, self.histogram)


@compiled(error_model="numpy")
def spread_features(
    roots: Floats,
    parts: Floats,
    by_filter: Floats,
    scales: Floats,
    recent: Floats,
    by_weekday: Floats,
    weekdays: Ints,
    features: Floats,
) -> None:
    """Errors were large lately or on this weekday, filters disagree, drivers matter, or the root is low."""
    for row in range(len(roots)):
        for day in range(len(weekdays)):
            root, scale, apart, effects = roots[row, day], scales[row, day], 0.0, 0.0
            for k in range(by_filter.shape[2]):
                apart += abs(by_filter[row, day, k] - root)
            for part in range(4, parts.shape[2]):
                effects += abs(parts[row, day, part])
            lately, weekday = recent[row], by_weekday[row, weekdays[day]]
            columns = 1.0, lately, weekday, apart / (5 * scale), effects / (2 * scale), np.exp(-root / scale)
            for i in range(FEATURES):
                features[row, day, i] = min(columns[i], 3.0)


@compiled(error_model="numpy")
def _z(counts: Floats, level: float, near: int) -> tuple[float, int]:
    """The quantile of a histogram with these cumulative counts, and its bin, which is sought from `near`."""
    count = max(level * counts[-1], counts[0])
    while near > 1 and counts[near - 1] > count:
        near -= 1
    while counts[near] < count:
        near += 1
    return EDGES[near] + BIN_WIDTH * (count - counts[near - 1]) / (counts[near] - counts[near - 1]), near


@compiled(error_model="numpy")
def histogram_quantiles(
    counts: Floats, levels: Floats, centre: Floats, spread: Floats, on_sale: Floats, quantiles: Floats
) -> None:
    """max(centre + spread × z, 0)², with z at the level 1 − (1 − level) / on_sale, if that is above 0."""
    median, near = _z(counts, 0.5, len(counts) // 2)
    for i in range(len(levels)):
        for row in range(len(centre)):
            for day in range(centre.shape[1]):
                level = 1 - (1 - levels[i]) / max(on_sale[row, day], 1e-9)
                z, near = _z(counts, level, near)
                # The centre is the median, whatever the histogram says.
                z -= median * max(1 - abs(level - 0.5) / 0.2, 0.0)
                z = min(z, 0.0) if level < 0.5 else max(z, 0.0)
                root = max(centre[row, day] + spread[row, day] * z, 0.0)
                quantiles[row, day, i] = root * root * (level > 0)


@compiled(error_model="numpy")
def excess_errors(
    roots: Floats,
    centre: Floats,
    scale: Floats,
    nearest: int,
    weekday: int,
    recent: Floats,
    by_weekday: Floats,
    excess: Floats,
) -> None:
    """`excess` receives the mean of min(|root − centre| / scale, 6) − 1, and the running means follow it."""
    for row in range(len(recent)):
        for lead in range(len(centre)):
            total = 0.0
            for point in range(len(roots)):
                total += min(abs(roots[point, row] - centre[lead, row]) / scale[lead, row], 6.0)
            excess[lead, row] = total / len(roots) - 1
        latest = excess[nearest, row]
        if not np.isnan(latest):
            recent[row] += FAST_RATE * (latest - recent[row])
            by_weekday[row, weekday] += WEEKDAY_RATE * (latest - by_weekday[row, weekday])


@compiled(error_model="numpy")
def count_errors(roots: Floats, centre: Floats, spread: Floats, weights: Floats, histogram: Floats) -> None:
    """Add each known z = (root − centre) / spread to its bin. The outer bins take all that lie beyond."""
    for point in range(len(roots)):
        for row in range(len(weights)):
            for lead in range(len(centre)):
                z = (roots[point, row] - centre[lead, row]) / spread[lead, row]
                # Near zero, errors are cut off below and say nothing about the shape.
                if centre[lead, row] > spread[lead, row] and not np.isnan(z):
                    edge = min(max(np.ceil(z / BIN_WIDTH) + BINS // 2, 1.0), float(BINS))
                    histogram[int(edge) - 1] += weights[row] / (SHAPE_LEADS * len(roots))
