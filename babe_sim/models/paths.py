"""Sample paths of demand over several days, whose errors move together as past errors did."""

from collections.abc import Sequence
from functools import cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy.special import logit, ndtr

from babe_sim.arrays import Floats, Ints
from babe_sim.data.history import Series
from babe_sim.models.protocol import PanelObservation
from babe_sim.models.state import Stateful, declare

PATHS = 99
"""So a day's values are the percentiles of its forecast. More would reach further into the past."""

SHARES = np.array([0.1, 0.1, 0.8])
"""Of the variance of an imagined error: common to all series and days, to a series' days, and its own."""

OVERSHOOT = 0.25
"""Demand on a sold-out day is taken to exceed the stock by this share of the 80% interval's width."""

SHUFFLE_DAYS = 7
"""The days from one ranking of the errors to the next. They change slowly, so fewer would only cost time."""

REMEMBERED = PATHS + SHUFFLE_DAYS
"""The origins that today's paths rest on, before those whose errors are not all known."""


@cache
def percentile_weights(levels: tuple[float, ...]) -> Floats:
    """The matrix that turns quantiles at these ascending levels into the `PATHS` percentiles."""
    wanted = logit(np.arange(1, PATHS + 1) / (PATHS + 1))
    return np.array([np.interp(wanted, logit(levels), row) for row in np.eye(len(levels))])


class ErrorTemplates(Stateful):
    """The Schaake shuffle (Clark and others, 2004), with each recent origin's errors as a template.

    Path k takes, for every series and day ahead, the percentile of today's forecast that has the rank which
    origin k's error had there. So each day keeps its own forecast, and sums over days or series get the
    spread that past errors showed. Seeded, mildly correlated errors stand in for those that are not known.
    """

    STATE = declare(
        ranks="series day path", **dict.fromkeys(("centres", "spreads", "errors"), "series day slot")
    )

    def __init__(self, series: Sequence[Series], days: int, late_days: int) -> None:
        self._wait = days + late_days
        """An origin's errors are all known after so many days."""
        rings = np.full((3, len(series), days, PATHS + self._wait), np.nan, dtype=np.float32)
        self.centres, self.spreads, self.errors = rings
        """An origin is kept at its position modulo their length."""
        self._imagined = np.array([_imagined(each, days) for each in series], dtype=np.float32)
        self.ranks = _ranks(self._imagined).astype(np.int16)

    def expect(self, origin: int, percentiles: Floats) -> None:
        """Take in a morning's forecasts, by series, day and percentile."""
        slot, days = origin % self.errors.shape[2], percentiles.shape[1]
        self.centres[..., slot] = self.errors[..., slot] = np.nan
        self.centres[:, :days, slot] = percentiles[..., 49]
        self.spreads[:, :days, slot] = percentiles[..., 89] - percentiles[..., 9]
        if origin % SHUFFLE_DAYS == 0 and self.errors.shape[1] > 1:
            errors = self.errors[..., (origin - self._wait - np.arange(PATHS)) % self.errors.shape[2]]
            known = ~np.isnan(errors)
            shares = (_ranks(errors) + 0.5) / np.maximum(known.sum(axis=2, keepdims=True), 1)
            self.ranks[:] = _ranks(np.where(known, shares, self._imagined))

    def learn(self, period: PanelObservation) -> None:
        ahead = np.arange(self.errors.shape[1])
        cells = slice(None), ahead, (period.day.start - ahead) % self.errors.shape[2]
        spreads = np.where(self.spreads[cells] > 0, self.spreads[cells], np.nan)
        beyond = OVERSHOOT * period.sold_out[..., None]
        self.errors[cells] = (period.sales[:, None] - self.centres[cells]) / spreads + beyond

    def paths(self, percentiles: Floats) -> Floats:
        """By series, day and path."""
        return np.take_along_axis(percentiles, self.ranks[:, : percentiles.shape[1]], axis=2)


def _imagined(series: Series, days: int) -> Floats:
    """Uniform scores by day and path. They depend on a series' name, and not on its pool."""
    common = np.random.default_rng(0).standard_normal(PATHS)
    own = np.random.default_rng(crc32(repr(tuple(series)).encode())).standard_normal((1 + days, PATHS))
    weights = np.sqrt(SHARES)
    return ndtr(weights[0] * common + weights[1] * own[0] + weights[2] * own[1:])


def _ranks(values: NDArray[np.floating]) -> Ints:
    """Along the last axis, with NaN last."""
    return values.argsort(kind="stable").argsort(kind="stable")
