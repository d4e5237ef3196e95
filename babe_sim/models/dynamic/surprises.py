"""What a surprise means. One that comes alone is an outlier. One that recurs is an effect, or a new level."""

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.models.dynamic.online import ewma_update
from babe_sim.models.dynamic.priors import FILTERS, Prior
from babe_sim.models.state import Stateful, declare

RECURRING, VOUCHED = 3.5, 8.0
"""In standard deviations: two surprises of the first size are believed, and one of the second on a flag."""

SHIFT_DAYS = 4
"""Surprises on so many days in a row, all one way, are a shift in level."""

LARGEST_UNREST = 3.0
"""In standard deviations. A larger error counts as this."""

SETTLING_DAYS, BACK = 28, 0.7
"""For this long, a day that undoes a shift to within this share of it shows that it was a spell."""

UNREST_RATE = 0.15


class Recurrence(Stateful):
    """Gives the effects of occasions heavy tails: a surprise that recurs on one widens that effect's prior.

    Only the first day of a run counts, or a few days of typos would bear each other out.
    """

    STATE = declare(was_on="series component", earlier="series filter component")

    def __init__(self, priors: list[Prior], series: int) -> None:
        self._occasions = np.array([prior.occasion not in (None, "weekday") for prior in priors])
        self._flags = np.array([prior.occasion == "flag" for prior in priors])
        self.was_on = np.zeros((series, len(priors)), dtype=bool)
        self.earlier = np.full((series, len(FILTERS), len(priors)), np.nan)
        """The error when each occasion last began, or 0 if that was learnt."""

    def doubts(
        self, inputs: Floats, errors: Floats, noise: Floats, plausible: Flags
    ) -> tuple[Ints, Ints, Floats]:
        """The series and components of the occasions that begin today, and the variance that each is due.

        `errors` is by series and filter. A user's flag vouches for its first surprise, if `plausible`.
        """
        on, known = (inputs == 1) & self._occasions, ~np.isnan(errors[:, 0])
        rows, components = np.nonzero(on & ~self.was_on & known[:, None])
        self.was_on[known] = on[known]
        now, earlier, noise = errors[rows], self.earlier[rows, :, components], noise[rows, None]
        smaller = np.minimum(np.abs(now), np.abs(earlier))
        due = np.where((now * earlier > 0) & (smaller > RECURRING * noise), smaller**2, 0)
        vouched = np.isnan(earlier) & (self._flags[components] & plausible[rows])[:, None]
        due = np.where(vouched & (np.abs(now) > VOUCHED * noise), now**2, due)
        self.earlier[rows, :, components] = now * (due == 0)
        return rows, components, due


class LevelShifts(Stateful):
    """Damping would hide a lasting shift for weeks, so a run of surprises is taken for one."""

    STATE = declare(**dict.fromkeys(("streak", "least", "latest", "since", "unrest"), "series"))

    def __init__(self, series: int, surprise: float) -> None:
        self._surprise = surprise
        self.streak, self.least = np.zeros((2, series))
        """The run's days, negative if below the forecasts, and its smallest log ratio of root to forecast."""
        self.latest, self.since = np.zeros((2, series))
        """The log ratio of the shifts that have not yet settled, and the days since the last."""
        self.unrest = np.zeros(series)
        """The standard deviation of the last few days' errors, outside runs of surprises."""

    def find(self, roots: Floats, expected: Floats, noise: Floats, explained: Flags) -> tuple[Flags, Floats]:
        """Which series have shifted by today, and the factor of their roots if it can be told, or 1."""
        known, errors = ~np.isnan(roots), roots - expected
        sign = np.sign(errors) * ((np.abs(errors) > self._surprise * noise) & ~explained)
        running, ratio = sign * self.streak > 0, np.log((roots + 0.1 * noise) / (expected + 0.1 * noise))
        ewma_update(self.streak, np.where(running, self.streak + sign, sign), 1)
        np.copyto(self.least, ratio, where=known & ~(running & (np.abs(self.least) < np.abs(ratio))))
        size = np.sqrt(np.pi / 2) * np.minimum(
            np.abs(errors), LARGEST_UNREST * np.maximum(noise, self.unrest)
        )
        ewma_update(self.unrest, size, UNREST_RATE * (np.abs(self.streak) < 2))

        self.since += known
        self.latest[self.since >= SETTLING_DAYS] = 0
        back = (sign * self.latest < 0) & (np.abs(ratio + self.latest) < BACK * np.abs(self.latest))
        shifted = known & (np.abs(self.streak) >= SHIFT_DAYS) | back
        # A ratio to next to nothing is no guide.
        logs = np.where(back, -self.latest, self.least * (shifted & (roots > 0) & (expected > 2 * noise)))
        self.latest += logs
        self.streak[shifted] = self.since[shifted] = 0
        return shifted, np.exp(logs)
