"""Sample paths of demand over several days, whose errors move together as past errors did."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit, ndtri

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.frequency import Frequency
from babe_sim.data.history import Series
from babe_sim.models.protocol import FIELDS, FORECAST, PanelObservation
from babe_sim.models.state import Stateful, declare

PATHS = 99
"""So a day's values are the percentiles of its forecast."""

SPANS = {"day": 7, "week": 4, "month": 3}
"""The periods of one template. The next begins where it ends, so that no error is counted twice."""

ORIGINS = 50
"""The templates that are kept. More give steadier ranges, and reach further into the past."""

FARTHEST = 3
"""In standard deviations. A larger error counts as this, so that one typo does not rank a whole path."""

OVERSHOOT = 0.25
"""Demand on a sold-out day is taken to exceed the stock by this share of the 80% interval's width."""

IMAGINED_ORIGINS = 3.0
"""What the imagined errors are worth beside the real ones."""

SHARES = np.array([0.05, 0.1, 0.1, 0.1, 0.65])
"""Of an imagined error's variance: common to all, to a day, to a branch's day, to a series, and its own."""

GAIN = 0.35
"""The share of a template's mean error that lasts through all later days, as a move of the level does."""

Singles = NDArray[np.float32]


@cache
def percentile_weights(levels: tuple[float, ...]) -> Floats:
    """The matrix that turns quantiles at these ascending levels into the `PATHS` percentiles."""
    wanted = logit(np.arange(1, PATHS + 1) / (PATHS + 1))
    return np.array([np.interp(wanted, logit(levels), row) for row in np.eye(len(levels))])


class ErrorTemplates(Stateful):
    """One model's latest errors. It is asked once in each `span` of days, for all of them.

    The origins are fixed positions in the history, and so the same in every pool and after any resume.
    """

    STATE = declare(errors="series day", centres="series pending", spreads="series pending")

    def __init__(self, series: Sequence[Series], frequency: Frequency, late_days: int, origins: int) -> None:
        self.span, self._late_days, self._origins = SPANS[frequency.unit], late_days, origins
        self._series = series
        self.errors = np.full((len(series), (origins + 1) * self.span), np.nan, dtype=np.float32)
        """In standard deviations, roughly. Here and below, a day lies at its position modulo the length."""
        self.centres, self.spreads = np.full((2, len(series), self.span + late_days), np.nan)

    def origins(self, start: int) -> range:
        """Those of the templates that serve on a morning: the latest whose days have all been reported."""
        stop = (start - self._late_days) // self.span * self.span
        return range(max(stop - self._origins * self.span, self.span), stop, self.span)

    def expect(self, origin: int, forecasts: Floats, is_new: Flags) -> None:
        """Take in an origin's forecasts, by series, day and field. A new series' are not its model's."""
        fields = dict(zip(FIELDS, np.moveaxis(forecasts[:, : self.span], 2, 0), strict=True))
        slots = (origin + np.arange(fields["mean"].shape[1])) % self.centres.shape[1]
        self.centres[:, slots] = np.where(is_new[:, None], np.nan, forecasts[:, : self.span, FORECAST])
        # A rare seller's interval has no width.
        spreads = np.where((width := fields["q90"] - fields["q10"]) == 0, fields["mean"], width)
        self.spreads[:, slots] = np.where(spreads > 0, spreads, np.nan)

    def learn(self, period: PanelObservation) -> None:
        day, slot = period.day.start, period.day.start % self.centres.shape[1]
        widths = (period.sales - self.centres[:, slot]) / self.spreads[:, slot] + OVERSHOOT * period.sold_out
        self.errors[:, day % self.errors.shape[1]] = np.clip(2 * ndtri(0.9) * widths, -FARTHEST, FARTHEST)
        self.centres[:, slot] = np.nan

    def at(self, start: int) -> Singles:
        """The errors that serve on a morning, by series, day of the span and origin. NaN is unknown."""
        days = np.arange(self.span)[:, None] + np.array(self.origins(start), dtype=np.int64)
        return self.errors[:, days % self.errors.shape[1]]


class Shuffle(NamedTuple):
    """The Schaake shuffle (Clark and others, 2004), with past origins' errors as the templates.

    A path takes, for every series and day, the percentile of today's forecast that has the rank which one
    origin's error had there. So each day keeps its own forecast, and sums over days or series get the spread
    that past errors showed. A coming day has the errors of its own weekday.
    """

    scores: Singles
    """By series, day of the span and path."""

    @classmethod
    def of(cls, series: Sequence[Series], errors: Singles) -> Self:
        """From `ErrorTemplates.at`. Imagined errors stand in for unknown ones, and blur too few."""
        imagined, origins = np.array([_imagined(each, errors.shape[1]) for each in series]), errors.shape[2]
        if not origins:
            return cls(imagined)
        real, share = errors[..., np.arange(PATHS) % origins], IMAGINED_ORIGINS / (IMAGINED_ORIGINS + origins)
        blurred = (1 - share) ** 0.5 * real + share**0.5 * imagined
        return cls(np.where(np.isnan(real), imagined, blurred))

    def paths(self, percentiles: Floats, start: int) -> Floats:
        """By series, day and path, from the percentiles of the days from `start`.

        Each further span of days has another origin's errors, on top of what lasts of the earlier ones.
        """
        days, span = percentiles.shape[1], self.scores.shape[1]
        scores, paths = np.roll(self.scores, -start, axis=1), np.empty_like(percentiles)
        means, level = scores.mean(axis=1, keepdims=True), np.zeros_like(scores[:, :1])
        for first in range(0, days, span):
            cells, dealt = np.s_[:, first : first + span], _dealt(first)
            order = (scores[:, : days - first, dealt] + level).argsort()
            np.put_along_axis(paths[cells], order, percentiles[cells], axis=2)
            level += GAIN * means[..., dealt]
        return paths


def known_origins(errors: Singles) -> Singles:
    """Without the origins at which no series has an error."""
    return errors[..., ~np.isnan(errors).all(axis=(0, 1))]


@cache
def _dealt(day: int) -> Ints:
    return np.random.default_rng(day).permutation(PATHS)


def _imagined(series: Series, days: int) -> Singles:
    """Mildly correlated normal errors, by day and path. They depend on a series' name, not on its pool."""
    common, branch, own = (
        np.random.default_rng(crc32(repr(name).encode())).standard_normal((1 + days, PATHS), np.float32)
        for name in ((), series[:1], series[:2])
    )
    parts = common[0], common[1:], branch[1:], own[0], own[1:]
    return np.asarray(sum(share**0.5 * part for share, part in zip(SHARES.tolist(), parts, strict=True)))
