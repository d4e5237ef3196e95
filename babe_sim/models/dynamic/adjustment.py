"""The learning adjustment: a regression of the networks' errors on what could have foretold them."""

from collections.abc import Sequence

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.data.history import Series
from babe_sim.models.dynamic.network import NetworkEstimate
from babe_sim.models.dynamic.noticeboard import OWN, PRODUCT, SHARD, YEAR, PooledResiduals
from babe_sim.models.dynamic.priors import FILTERS
from babe_sim.models.dynamic.ridge import OnlineRidge
from babe_sim.models.dynamic.running import follow, warming
from babe_sim.models.protocol import State

SIGNALS = 19 + len(FILTERS)

PENALTY = 500
"""About the number of errors after which a signal gets half its due. Less learns sooner, and noisier."""

SCALE_RATE, LASTING_RATE, LEVEL_RATE, WEEKDAY_RATE = 0.015, 0.05, 0.07, 0.2
"""How fast the running means follow."""

LARGEST_ERROR, LARGEST_SIGNAL = 4, 6
"""In units of a series' usual error. They keep one wild day from ruling the regression."""

WEEK_AROUND = np.arange(-3, 4)


class Adjustment:
    """It works on the root of sales, in units of each series' usual error, so that series can be pooled."""

    def __init__(self, series: Sequence[Series], leads: int) -> None:
        self.noticeboard = PooledResiduals(series)
        self.regression = OnlineRidge(leads, SIGNALS, PENALTY)
        self.days = np.zeros(len(series))
        self.scale = np.full(len(series), 0.15)
        """The network's usual absolute error, a day ahead."""
        self.lasting_error = np.zeros(len(series))
        self.level = np.ones(len(series))
        self.by_weekday = np.full((len(series), 7), np.nan)

    def arrays(self) -> State:
        names = ("days", "scale", "lasting_error", "level", "by_weekday")
        return {name: getattr(self, name) for name in names} | self.noticeboard.arrays()

    def signals(self, today: int, leads: Ints, outlook: NetworkEstimate) -> Floats:
        """By series, coming day and signal."""
        board, days, estimate = self.noticeboard, today + leads, outlook.estimate
        scale, level = self.scale[:, None], self.level[:, None] + 0.01
        past_week = board.on(today - np.arange(7))
        year_ago = board.on(days - YEAR) * (leads <= YEAR)[:, None]
        week_around = board.on(days[:, None] - YEAR + WEEK_AROUND, PRODUCT) * (leads <= YEAR - 3)[:, None]
        effects = outlook.parts[..., 1:]
        all_effects = np.einsum("sdp->sd", effects)
        neighbours = board.means((all_effects - effects[..., 0]) / level, self.days > 0)
        columns = [
            1,
            # Recent errors: the series' own, and its neighbours'.
            *past_week[:, :1].transpose(2, 0, 1),
            past_week[:, 1:2, OWN],
            past_week[..., SHARD].sum(axis=1, keepdims=True) / 7,
            self.lasting_error[:, None],
            # Errors a year ago, which hold what the calendar's nodes miss: by weekday, date and week.
            *(year_ago[..., circle] for circle in (OWN, PRODUCT, SHARD)),
            week_around[..., 2],
            week_around @ np.full(7, 1 / 7),
            # How far plain averages of recent sales lie from the estimate.
            (self.level[:, None] - estimate) / scale,
            (np.where(np.isnan(weekday := self.by_weekday[:, days % 7]), estimate, weekday) - estimate)
            / scale,
            # What the neighbours have learnt about such a day, beyond what this series has.
            *(neighbours[OWN + 1 :] - neighbours[OWN]) * (level / scale),
            # What effects would add if they multiplied each other.
            (all_effects**2 - np.einsum("sdp,sdp->sd", effects, effects)) / ((level + 0.1) * scale),
            # How the hypotheses disagree, since the best for tomorrow need not be the best for next week.
            *(np.maximum(outlook.by_hypothesis, 0).transpose(2, 0, 1) - estimate) / scale,
        ]
        signals = np.empty((*estimate.shape, SIGNALS))
        for position, column in zip(range(SIGNALS), columns, strict=True):
            signals[..., position] = column
        return signals.clip(-LARGEST_SIGNAL, LARGEST_SIGNAL, out=signals)

    def learn(self, day: int, signals: Floats, errors: Floats, remaining: Floats) -> None:
        """Regress the networks' standardised errors on their signals, by series and lead.

        Weighting by the inverse of the error that `remaining` shows aims at the median, not the mean.
        """
        self.regression.learn(day, signals, errors, weights=1 / np.maximum(np.abs(remaining), 0.6))

    def observe(self, day: int, roots: Floats, errors: Floats) -> None:
        """Note a day's roots of sales, and the networks' standardised errors a day ahead."""
        self.days += ~np.isnan(roots)
        errors = np.clip(errors, -LARGEST_ERROR, LARGEST_ERROR)
        self.noticeboard.post(day, errors)
        follow(self.lasting_error, errors, LASTING_RATE)
        follow(self.scale, np.abs(errors) * self.scale, warming(self.days + 2, SCALE_RATE))
        follow(self.level, roots, warming(self.days, LEVEL_RATE))
        np.maximum(self.scale, 0.002 + 0.005 * self.level, out=self.scale)
        same_weekday = self.by_weekday[:, day % 7]
        np.copyto(same_weekday, roots, where=np.isnan(same_weekday))
        follow(same_weekday, roots, WEEKDAY_RATE)
