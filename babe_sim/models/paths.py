"""Sample paths of demand over several days, whose errors move together as past errors did."""

from collections.abc import Sequence
from functools import cache, cached_property
from zlib import crc32

import numpy as np
from scipy.special import logit, ndtri

from babe_sim.arrays import Flags, Floats, Ints, Singles
from babe_sim.data.history import History, Series
from babe_sim.models.protocol import FIELDS, PanelObservation
from babe_sim.models.state import Stateful, declare

PATHS = 99
"""So a day's values are the percentiles of its forecast."""

SPANS = {"day": 7, "week": 4, "month": 3}
"""The periods of one template. The next begins where it ends, so that no error is counted twice."""

ORIGINS = 50
"""The templates that are kept. More give steadier ranges, and reach further into the past."""

FARTHEST = 3
"""In standard deviations. A larger error counts as this, so that one typo does not rank a whole path."""

NORMAL_WIDTH = 2 * float(ndtri(0.9))
"""Of an 80% interval, in standard deviations."""

OVERSHOOT = 0.25
"""Demand on a sold-out day is taken to exceed the stock by this share of the 80% interval's width."""

IMAGINED_ORIGINS = 3.0
"""What the imagined errors are worth beside the real ones."""

SHARES = np.array([0.1, 0.12, 0.1, 0.15, 0.53])
"""Of an imagined error's variance: common to all, to a day, to a branch's day, to a series, and its own."""

GAIN = 0.4
"""The share of a template's mean error that lasts through all later days, as a move of the level does."""

LASTING = 4
"""The weight of a series' mean error where all the doubt lasts. Its days then correlate by 0.8 or more."""

RECENT_ORIGINS = 6
"""These give an interval's usual width. More are steadier, and staler."""

CENTRE, WIDTH, ERROR = range(3)
"""A forecast's median, the width of its 80% interval, and its error in standard deviations, roughly."""


@cache
def percentile_weights(levels: tuple[float, ...]) -> Floats:
    """The matrix that turns quantiles at these ascending levels into the `PATHS` percentiles."""
    wanted = logit(np.arange(1, PATHS + 1) / (PATHS + 1))
    return np.array([np.interp(wanted, logit(levels), row) for row in np.eye(len(levels))])


def weekday(history: History, day: int) -> int:
    """A day's place in the span of its template, which for daily data begins on Monday, as offers do."""
    return (history.frequency.numbers(history.dates[:1]).item() + 3 + day) % SPANS[history.frequency.unit]


class ErrorTemplates(Stateful):
    """One model's latest errors. It is asked once in each `span` of days, for all of them.

    The origins are fixed dates, and so the same in every pool and after any resume.
    """

    STATE = declare(days="series day kind")

    def __init__(self, history: History, late_days: int, origins: int) -> None:
        self.span, self._late_days, self._origins = SPANS[history.frequency.unit], late_days, origins
        self._first, series = -weekday(history, 0) % self.span, len(history.series)
        self.days = np.full((series, (origins + 3) * self.span + late_days, 3), np.nan, dtype=np.float32)
        """The `CENTRE`, `WIDTH` and `ERROR` of each day's forecast, at its position modulo the length."""

    def origins(self, start: int) -> range:
        """Those of the templates that serve on a morning: the latest whose days have all been reported."""
        reported = range(self._first + self.span, start - self._late_days - self.span + 1, self.span)
        return reported[max(len(reported) - self._origins, 0) :]

    def expect(self, origin: int, forecasts: Floats, is_new: Flags) -> None:
        """Take in an origin's forecasts, by series, day and field. A new series' are not its model's."""
        fields = dict(zip(FIELDS, np.moveaxis(forecasts[:, : self.span], 2, 0), strict=True))
        slots = (origin + np.arange(fields["mean"].shape[1])) % self.days.shape[1]
        # A rare seller's interval has no width.
        widths = np.where(fields["q90"] == fields["q10"], fields["mean"], fields["q90"] - fields["q10"])
        counts = (widths > 0) & ~is_new[:, None]
        self.days[:, slots, :ERROR] = np.where(
            counts[..., None], np.dstack([fields["forecast"], widths]), np.nan
        )

    def learn(self, period: PanelObservation) -> None:
        day, length = period.day.start, self.days.shape[1]
        own = self.days[:, day % length]
        widths = (period.sales - own[:, CENTRE]) / own[:, WIDTH] + OVERSHOOT * period.sold_out
        own[:, ERROR] = np.minimum(np.maximum(NORMAL_WIDTH * widths, -FARTHEST), FARTHEST)
        self.days[:, (day + self._late_days + self.span + 1) % length] = np.nan

    def at(self, start: int) -> Singles:
        """The templates that serve on a morning, by series, day of the span, origin and kind."""
        days = np.arange(self.span)[:, None] + np.array(self.origins(start), dtype=np.int64)
        return self.days[:, days % self.days.shape[1]]


def known_origins(templates: Singles) -> Singles:
    """Without the origins at which no series has an error."""
    return templates[:, :, ~np.isnan(templates[..., ERROR]).all(axis=(0, 1))]


class Shuffle:
    """The Schaake shuffle (Clark and others, 2004), with past origins' errors as the templates.

    A path takes, for every series and day, the percentile of today's forecast that has the rank which one
    origin's error had there. So each day keeps its own forecast, and sums over days or series get the spread
    that past errors showed. A coming day has the errors of its own weekday.
    """

    def __init__(self, series: Sequence[Series], templates: Singles) -> None:
        self._templates = templates
        self._imagined = np.array([_imagined(each, templates.shape[1]) for each in series])
        self._errors = self._by_path(templates[..., ERROR])

    def paths(
        self, percentiles: Floats, weekday: int, lasting: Floats | None = None, inferred: Flags | None = None
    ) -> Floats:
        """By series, day and path, from the percentiles of days that begin on that `weekday`.

        Each further span of days has another origin's errors, on top of what lasts of the earlier ones.
        Two doubts are not in the templates, and are given by series and day: how far it is one that is
        `lasting`, from 0 to 1, and whether drivers are `inferred`.
        """
        days, span = percentiles.shape[1], self._errors.shape[1]
        errors, paths = np.roll(self._errors, -weekday, axis=1), np.empty_like(percentiles)
        means = errors.mean(axis=1, keepdims=True)
        level = np.zeros_like(means)
        for first in range(0, days, span):
            cells, dealt = np.s_[:, first : first + span], _dealt(first)
            scores = errors[:, : days - first, dealt]
            if inferred is not None and inferred[cells].any():
                scores = self._with_swings(scores, percentiles[cells], weekday + first, inferred[cells])
            scores += level
            if lasting is not None:
                scores += LASTING * lasting[cells][..., None] * means
            np.put_along_axis(paths[cells], scores.argsort(), percentiles[cells], axis=2)
            level += GAIN * means[..., dealt]
        return paths

    def _with_swings(self, errors: Singles, percentiles: Floats, first: int, inferred: Flags) -> Singles:
        """What an interval's variance has beyond the usual is the drivers' share, and moves as they did."""
        weeks, weekdays = np.divmod(first + np.arange(errors.shape[1]), self._errors.shape[1])
        swings = self._swings[:, weekdays[:, None], np.array([_dealt(week, 1) for week in weeks.tolist()])]
        widths = np.maximum(percentiles[..., 89] - percentiles[..., 9], 1e-9)
        usual = np.fmin(self._usual_widths[:, weekdays] / widths, 1)
        kept = np.where(inferred, usual, 1).astype(np.float32)[..., None]
        return kept * errors + np.sqrt(1 - kept**2) * swings

    @cached_property
    def _usual_widths(self) -> Singles:
        """By series and day of the span: of the latest intervals, whose drivers were known."""
        return _mean(self._templates[:, :, -RECENT_ORIGINS:, WIDTH], axis=2)[..., 0]

    @cached_property
    def _swings(self) -> Singles:
        """What the drivers did: how each origin's forecasts stood out from those before and after it."""
        centres = self._templates[..., CENTRE]
        swings = 2 * centres[..., 1:-1] - centres[..., :-2] - centres[..., 2:]
        sizes = np.sqrt(_mean(swings**2, axis=(1, 2)))
        return self._by_path(np.divide(swings, sizes, where=sizes > 0, out=np.full_like(swings, np.nan)))

    def _by_path(self, scores: Singles) -> Singles:
        """Each origin serves as it was and mirrored. Imagined errors fill the gaps, and blur too few."""
        if not (origins := scores.shape[2]):
            return self._imagined
        rounds, origin = np.divmod(np.arange(PATHS), origins)
        real, share = scores[..., origin], IMAGINED_ORIGINS / (IMAGINED_ORIGINS + origins)
        blurred = (1 - share) ** 0.5 * np.where(rounds % 2, -real, real) + share**0.5 * self._imagined
        return np.where(np.isnan(real), self._imagined, blurred)


def _mean(values: Singles, axis: int | tuple[int, ...]) -> Singles:
    """Of those that are known. NaN if none is."""
    counts = (~np.isnan(values)).sum(axis=axis, keepdims=True, dtype=np.float32)
    return np.nansum(values, axis=axis, keepdims=True) / np.where(counts > 0, counts, np.nan)


@cache
def _dealt(*seed: int) -> Ints:
    """An order of the paths that is the same in every pool."""
    return np.random.default_rng(seed).permutation(PATHS)


def _imagined(series: Series, days: int) -> Singles:
    """Mildly correlated normal errors, by day and path. They depend on a series' name, not on its pool."""
    common, branch, own = (
        np.random.default_rng(crc32(repr(name).encode())).standard_normal((1 + days, PATHS), np.float32)
        for name in ((), series[:1], series[:2])
    )
    parts = common[0], common[1:], branch[1:], own[0], own[1:]
    return np.asarray(sum(share**0.5 * part for share, part in zip(SHARES.tolist(), parts, strict=True)))
