"""Sold-out days, whose demand is right-censored: it was at least the sales, and may have been any more."""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import erfcx, log_ndtr, ndtri_exp

from babe_sim.arrays import Flags, Floats
from babe_sim.models.state import Stateful, declare

POINTS = 8
"""So many equally likely values stand for a sold-out day's demand. More are a little steadier, and slower."""

UNLIKELY = np.log(100)
"""A run of sell-outs with less than one chance in so many shows that the level is too low."""

RISE, MOST_RISE = 0.5, 0.4
"""The doubt about the level then grows from this share of the noise, to at most this share of the root.

More finds a risen demand sooner, and overshoots it.
"""

GUESSED = 0.25
"""The errors of such a run are guesses, and count for so much in a pool.

More lifts and widens the other series' forecasts. Less is slow to find a rise that they all share.
"""


def strata(day: int) -> Floats:
    """A column of `POINTS` evenly spaced shares. The golden ratio moves them, so days cover the tails."""
    return (np.arange(POINTS)[:, None] + 0.02 + 0.96 * (day * 0.6180339887 % 1)) / POINTS


def average(values: Floats) -> Floats:
    """Over the first axis, which mostly has one entry."""
    return values[0] if len(values) == 1 else values.mean(axis=0)


def mean_above(bounds: Floats) -> Floats:
    """E[z | z ≥ bound] for a standard normal z: the inverse Mills ratio."""
    return np.sqrt(2 / np.pi) / erfcx(bounds / np.sqrt(2))


class Censored(NamedTuple):
    """One day's sell-outs, on the root scale, under a normal forecast. All are by series."""

    rows: Flags
    bounds: Floats
    means: Floats
    """The expected roots, given the bounds."""
    possible: Floats
    """With a first axis for the `POINTS`."""
    surprise: Floats
    """Minus the logarithm of the chance of selling out."""

    @classmethod
    def of(cls, rows: Flags, bounds: Floats, centre: Floats, sd: Floats) -> Self:
        standard = (bounds - centre) / sd
        surprise, shares = -log_ndtr(-standard), (np.arange(POINTS)[:, None] + 0.5) / POINTS
        possible = centre - sd * ndtri_exp(np.log(shares) - surprise)
        return cls(rows, bounds, centre + sd * mean_above(standard), possible, surprise)

    def observed(self, roots: Floats) -> tuple[Floats, Flags]:
        """The known roots with bounds in the place of those that sold out, and which those are."""
        rows = self.rows & ~np.isnan(roots)
        return np.where(rows, self.bounds, roots), rows


class SellOutRuns(Stateful):
    """A sell-out hides how far demand has risen, so no single one is a surprise. A long run of them is."""

    STATE = declare(surprise="series")

    def __init__(self, series: int) -> None:
        self.surprise = np.zeros(series)

    @property
    def trust(self) -> Floats:
        """By series: the weight of its errors in what a pool learns together."""
        return np.where(self.surprise > UNLIKELY, GUESSED, 1)

    def doubts(self, roots: Floats, noise: Floats, censored: Censored | None) -> Floats:
        """Take in a day, and give the standard deviation that is due to each series' level."""
        known = ~np.isnan(roots)
        if not censored:
            self.surprise[known] = 0
            return 0 * self.surprise
        # One day's surprise may be a typo, or an event.
        today = np.where(censored.rows & known, np.minimum(censored.surprise, UNLIKELY / 3), 0)
        self.surprise[known] = ((self.surprise + today) * censored.rows)[known]
        doubts = np.fmin(RISE * noise * np.expm1(np.clip(self.surprise - UNLIKELY, 0, 9)), MOST_RISE * roots)
        # A stock that is far below the forecast will always sell out, and says nothing more.
        return doubts * np.minimum(today / np.log(2), 1)
