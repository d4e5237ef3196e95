"""On sale or not: a hidden node that is a parent of sales. What is not on sale sells nothing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.compiled import compiled
from babe_sim.data.history import Series
from babe_sim.models.dynamic.design import DesignMatrix
from babe_sim.models.dynamic.habits import Habits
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


class Causes(NamedTuple):
    """Chances by series, given a day's sales."""

    allowed: Floats
    """That no habit put it off sale."""
    selling: Floats
    """That it would have sold something but for its habits, as judged before the sales."""
    off: Floats
    broken: Floats
    began: Floats
    """That its own break began on this day."""
    shut: Floats
    """That its branch is in a break."""
    is_idle: Flags
    """Whether its branch has several series, and sold nothing."""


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
        none = np.zeros(len(series))
        self._all_sold = Causes(1 + none, none, none, none, none, none, none > 0)

    @property
    def is_broken(self) -> Flags:
        """Whether each series is more likely in a break than not."""
        return (1 - self.breaks).prod(axis=1) < 0.5

    def on_sale(self, origin: int, leads: Ints, inputs: Floats, days: Ints) -> Floats:
        """The chance by series and coming day. Those are some `days` of the design's `inputs`."""
        lasting, starting = self._breaks_ahead(origin, leads)
        return (1 - lasting - starting).prod(axis=1) * self.habits.allow(inputs, days, shown=True)

    def learn(self, day: int, sales: Floats, inputs: Floats, chance: Floats | None, launched: Flags) -> Flags:
        """Take in a day, and say which series were more likely off sale than not.

        `chance` is that of a zero while on sale, or None if there are no zeros. `launched` says which series
        have ever sold.
        """
        causes = self._all_sold if chance is None else self._causes(day, sales, inputs, chance, launched)
        selling, either = np.full((2, len(sales)), np.nan)
        state = self.breaks, self.runs, self.zeros, self.onsets, self.days, self.sales, self.waited
        _record(sales, launched, self._in_branch(~np.isnan(sales)), causes, *state, selling, either)
        self.habits.learn(inputs, sales, selling)
        self.seasons.record(day, either, self.runs[:, OWN], launched)
        return causes.off > 0.5

    def _causes(self, day: int, sales: Floats, inputs: Floats, chance: Floats, launched: Flags) -> Causes:
        known, zero = ~np.isnan(sales), sales == 0
        counted = known & launched
        is_idle = (self._in_branch(known & ~zero) == 0) & (self._in_branch(counted) > 1)
        lasting, starting = (each[..., 0] for each in self._breaks_ahead(day - 1, np.array([1])))
        own, branch = (lasting + starting).T
        allowed = np.where(zero, self.habits.allow(inputs[None], np.array([0]))[:, 0], 1)
        selling = (1 - own) * (1 - self._by_chance(chance)) * launched
        nothing = 1 - allowed * selling
        all_nothing = np.exp(self._in_branch(counted * np.log(nothing)))
        shut = is_idle * branch / (branch + (1 - branch) * all_nothing)
        broken = np.where(launched, zero * own * (shut + (1 - shut) / nothing), zero)
        off = zero * (shut + (1 - shut) * (1 - (1 - own) * allowed) / nothing)
        began = broken * starting[:, OWN] / own
        # A branch's series keep the same holidays, which must not be put down to its break.
        return Causes(allowed, (1 - branch) * selling, off, broken, began, shut, is_idle)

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
        return np.bincount(self._branch, values)[self._branch].astype(np.float64, copy=False)


@compiled(error_model="numpy")
def _record(
    sales: Floats,
    launched: Flags,
    known_in_branch: Floats,
    causes: Causes,
    breaks: Floats,
    runs: Floats,
    zeros: Floats,
    onsets: Floats,
    days: Floats,
    after_sales: Floats,
    waited: Floats,
    selling: Floats,
    either: Floats,
) -> None:
    """Move the runs and the running means on by a day.

    Where they are known, `selling` receives the causes', and `either` the chance of either kind of break.
    """
    for s in range(len(sales)):
        if known_in_branch[s]:
            runs[s, BRANCH], breaks[s, BRANCH] = (runs[s, BRANCH] + 1) * causes.is_idle[s], causes.shut[s]
        if np.isnan(sales[s]):
            continue
        zero = sales[s] == 0
        if launched[s]:
            selling[s] = causes.selling[s]
            days[s] += 1 - causes.off[s]
            after_sale = causes.allowed[s] if runs[s, OWN] == 0 and days[s] > 1 - zero else 0.0
            after_sales[s] += after_sale
            zeros[s] += after_sale * (zero - zeros[s]) / min(after_sales[s] + 1, 1 / ZEROS_RATE)
            could = 1 - breaks[s, OWN]
            onsets[s] += (causes.began[s] - could * onsets[s]) / min(days[s] + 30, 1 / ONSETS_RATE)
        else:
            waited[s] += zero
        runs[s, OWN], breaks[s, OWN] = (runs[s, OWN] + 1) * zero, causes.broken[s]
        either[s] = 1 - (1 - causes.broken[s]) * (1 - causes.shut[s])
