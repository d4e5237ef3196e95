"""On sale or not: a hidden node that is a parent of sales. What is not on sale sells nothing."""

from collections.abc import Sequence

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.history import Series
from babe_sim.models.dynamic.design import DesignMatrix
from babe_sim.models.dynamic.habits import Habits
from babe_sim.models.dynamic.online import ewma_update, warming
from babe_sim.models.dynamic.seasons import Seasons
from babe_sim.models.state import Stateful, declare

OWN, BRANCH = range(2)
"""The kinds of break."""

FEWEST_ONSETS, MOST_ONSETS = 0.003, 0.25
"""Bounds on the daily chance that a break begins. A higher one takes a shorter run of zeros for a break."""

RETURN, PATIENCE, FOR_GOOD = 1.2, 0.8, 30
"""A break of n days is over the next day with chance RETURN / (PATIENCE + n + n² / FOR_GOOD).

For weeks and months, FOR_GOOD is so many days' worth of them.
"""

ZEROS_RATE, ONSETS_RATE = 0.02, 0.01

UNDERSTATED = 5
"""Lumpy sales have up to so many times the zeros that the filters expect. Any more are short breaks."""

INTERMITTENT = 0.4
"""If more than this share of sales is followed by a zero, all those zeros are demand."""


class Availability(Stateful):
    """A noisy-OR: a day is off sale through a break of the series, one of its whole branch, or a habit.

    A break is a stock-out, a closure, a withdrawal or the time between seasons. A sale rules out every
    cause, and a zero is shared out among them and plain chance, by Bayes' rule.
    """

    STATE = declare(
        "habits",
        "seasons",
        **dict.fromkeys(("breaks", "runs"), "series kind"),
        **dict.fromkeys(("zeros", "onsets", "days", "sales", "waited"), "series"),
    )

    def __init__(self, series: Sequence[Series], design: DesignMatrix) -> None:
        self._branch = np.unique([each.branch for each in series], return_inverse=True)[1]
        self._for_good = FOR_GOOD / design.frequency.days
        self.habits, self.seasons = (
            Habits(design.priors, len(series)),
            Seasons(len(series), design.first_date, design.frequency),
        )
        self.breaks, self.runs = np.zeros((2, len(series), 2))
        """The chance that a break of each kind is under way, and the days in a row without a sale."""
        self.zeros, self.onsets = np.zeros((2, len(series)))
        """How often a zero has lately followed a sale, and a break a day on sale."""
        self.days, self.sales, self.waited = np.zeros((3, len(series)))
        """The days on sale, those that followed a sale, and the zeros before the first sale."""

    @property
    def is_broken(self) -> Flags:
        """Whether each series is more likely in a break than not."""
        return (1 - self.breaks).prod(axis=1) < 0.5

    def on_sale(self, origin: int, leads: Ints, inputs: Floats, days: Ints) -> Floats:
        """The chance by series and coming day. Those are some `days` of the design's `inputs`."""
        lasting, starting = self._breaks_ahead(origin, leads)
        return (1 - lasting - starting).prod(axis=1) * self.habits.allow(inputs, days, shown=True)

    def learn(self, day: int, sales: Floats, inputs: Floats, chance: Floats, launched: Flags) -> Flags:
        """Take in a day, and say which series were more likely off sale than not.

        `chance` is that of a zero while on sale, and `launched` says which series have ever sold.
        """
        known, zero = ~np.isnan(sales), sales == 0
        counted = known & launched
        is_idle = (self._in_branch(known & ~zero) == 0) & (self._in_branch(counted) > 1)
        broken = began = shut = off = selling = np.zeros(len(sales))
        allowed = np.ones(len(sales))
        if zero.any():
            lasting, starting = (each[..., 0] for each in self._breaks_ahead(day - 1, np.array([1])))
            own, branch = (lasting + starting).T
            allowed[zero] = self.habits.allow(inputs[:, None], np.array([0]))[zero, 0]
            selling = (1 - own) * (1 - self._by_chance(chance)) * launched
            nothing = 1 - allowed * selling
            all_nothing = np.exp(self._in_branch(counted * np.log(nothing)))
            shut = is_idle * branch / (branch + (1 - branch) * all_nothing)
            broken = np.where(launched, zero * own * (shut + (1 - shut) / nothing), zero)
            began = broken * starting[:, OWN] / own
            off = zero * (shut + (1 - shut) * (1 - (1 - own) * allowed) / nothing)
            # A branch's series keep the same holidays, which must not be put down to its break.
            selling = (1 - branch) * selling

        self.habits.learn(inputs, zero, np.where(counted, selling, np.nan))
        self.waited += zero & ~launched
        self.days += counted * (1 - off)
        self.sales += (after_sale := counted * allowed * (self.runs[:, OWN] == 0) * (self.days > 1 - zero))
        ewma_update(self.zeros, zero, after_sale * warming(self.sales + 1, ZEROS_RATE))
        could = 1 - self.breaks[:, OWN]
        self.onsets += counted * (began - could * self.onsets) * warming(self.days + 30, ONSETS_RATE)
        told = np.column_stack([known, self._in_branch(known) > 0])
        self.runs[told] = ((self.runs + 1) * np.column_stack([zero, is_idle]))[told]
        self.breaks[told] = np.column_stack([broken, shut])[told]
        either = np.where(known, 1 - (1 - broken) * (1 - shut), np.nan)
        self.seasons.record(day, either, self.runs[:, OWN], launched)
        return off > 0.5

    def _by_chance(self, expected: Floats) -> Floats:
        """The chance of a zero while on sale, given that which the filters expect."""
        most = np.where(self.zeros > INTERMITTENT, 1, UNDERSTATED * expected)
        return np.maximum(expected, np.minimum(self.zeros, most))

    def _breaks_ahead(self, origin: int, leads: Ints) -> tuple[Floats, Floats]:
        """The chances that today's break lasts, and that a new one has begun, by series, kind and day."""
        # The surer a break is, the more of the run of zeros it has covered.
        lengths = np.maximum(self.runs * self.breaks, 1)[..., None] + np.arange(leads[-1])
        lasts = np.cumprod(1 - RETURN / (PATIENCE + lengths + lengths**2 / self._for_good), axis=2)[
            ..., leads - 1
        ]
        if_on = np.full_like(lasts, FEWEST_ONSETS)
        if_on[:, OWN] = np.clip(self.onsets, FEWEST_ONSETS, MOST_ONSETS)[:, None]
        if_off = lasts + (1 - lasts) * if_on
        self.seasons.revise(origin, leads, if_off[:, OWN], if_on[:, OWN])
        return self.breaks[..., None] * if_off, (1 - self.breaks[..., None]) * if_on

    def _in_branch(self, values: Floats | Flags) -> Floats:
        return np.bincount(self._branch, values)[self._branch].astype(np.float64)
