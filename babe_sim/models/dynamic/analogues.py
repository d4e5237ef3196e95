"""What unknown drivers may turn out to be, from the same weekday in past weeks and their latest values."""

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.scoring.metrics import ratio

WEEKS = 26
"""Each gives one possible value. More are steadier, but slower, and lag further behind the seasons."""

PAST = 7 * WEEKS

SELDOM = 0.3
"""A positive number that changes on a smaller share of days is taken to stay where it is, as a price does."""

# Spreads the weeks in which a flag stays as it is evenly between recent and old ones.
_TURNS = ((np.arange(WEEKS) * 11) % WEEKS + 0.5) / WEEKS


class Analogues:
    """`known` is by series, day and driver: `PAST` days up to today, and then the coming ones.

    With v the latest known value, g days earlier, and r the driver's persistence, a past day s offers

        a number:   vₛ + rᵍ (v − vₛ₋g)
        a flag:     v in a share rᵍ of the weeks, and vₛ in the others
    """

    def __init__(self, known: Floats, is_number: Flags, weeks: int) -> None:
        self._known, self._is_number, self._weeks = known, is_number, weeks
        positions = np.arange(known.shape[1])[:, None]
        self._latest = np.maximum.accumulate(np.where(np.isnan(known), 0, positions), axis=1)
        self._mean = _mean(known[:, :PAST])
        self._persistence = persistence(known[:, PAST - 7 * weeks : PAST], is_number)

    def on(self, days: Ints) -> Floats:
        """By series, week, day and driver. Known values are the same in every week."""
        known, weeks = self._known, self._weeks
        rows, columns = np.arange(len(known))[:, None, None, None], np.arange(known.shape[2])
        gap = (days[:, None] - self._latest[:, days])[:, None]
        latest = known[rows, days[:, None] - gap, columns]
        stays = np.where(np.isnan(latest), 0, self._persistence[:, None, None] ** gap)

        sources = PAST - 7 + (days - PAST) % 7 - 7 * np.arange(weeks)[:, None]
        then, mean = known[:, sources], self._mean[:, None, None]
        before = known[rows, np.maximum(sources[..., None] - gap, 0), columns]
        fresh = then - stays * before
        numbers = np.where(np.isnan(fresh), (1 - stays) * mean, fresh) + stays * latest
        flags = np.where(_TURNS[:weeks, None, None] < stays, latest, then)
        guesses = np.where(self._is_number & (stays > 0), numbers, flags)
        return np.where(gap == 0, latest, guesses)


def persistence(past: Floats, is_number: Flags) -> Floats:
    """From 0 to 1, by series and driver: how much more alike neighbouring days are than distant ones.

    The distant days are a whole number of weeks further apart, so a weekly pattern does not count.
    """
    steps = past[:, 1:] - past[:, :-1]
    leaps = past[:, 1:] - np.roll(past[:, :-1], 7 * (past.shape[1] // 14), axis=1)
    near, far = (_mean(np.where(is_number, each, np.sign(each)) ** 2) for each in (steps, leaps))
    like_a_price = is_number & ~(past <= 0).any(axis=1) & (_mean(np.abs(np.sign(steps))) < SELDOM)
    return np.where(like_a_price | (near == 0), 1, np.nan_to_num(1 - ratio(near, far)).clip(0, 1))


def _mean(values: Floats) -> Floats:
    """Over the known days."""
    return ratio(np.nansum(values, axis=1), (~np.isnan(values)).sum(axis=1))
