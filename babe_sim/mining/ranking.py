"""The ID3 ranking of drivers over a run of days, against a block permutation of those days."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import entr

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.frequency import Frequency
from babe_sim.mining.kernel import DRIVER_BINS, Codes, driver_entropies

LEVEL_DAYS = 28
"""A day's sales are classed against the mean of this many days before, so that growth is no driver."""

FEWEST_DAYS = 5
"""A series with fewer known days in the window is not ranked."""

SHUFFLES = 24
"""More pins chance down better, at a cost in time."""

BLOCK_DAYS = 20
"""The mean length of a shuffled block. Longer keeps more of a slow swing, but leaves fewer to shuffle."""


def level_periods(frequency: Frequency) -> int:
    """The periods that make a level. They are whole seasons, which then cancel out."""
    return LEVEL_DAYS if frequency.is_daily else frequency.year


def level_words(frequency: Frequency) -> str:
    return "four weeks" if frequency.is_daily else frequency.count(level_periods(frequency))


class Ranking(NamedTuple):
    """An entry for each driver, in the drivers' own order."""

    entropy: Floats
    gain: Floats
    gain_above_chance: Floats
    rank: Ints


class CodedDrivers(NamedTuple):
    codes: Codes
    """By series, driver and day: a value's place among the levels or distinct numbers, from 1, or else 0."""
    is_binned: Flags
    """By series and driver: whether it is a number with more values than bins."""

    @classmethod
    def of(cls, values: Floats, is_category: Flags) -> "CodedDrivers":
        """From values by series, day and driver. Only their order is kept, so no window needs sorting."""
        codes = np.empty(values.mT.shape, dtype=np.uint32)
        for driver, is_coded in enumerate(is_category):
            columns = values[..., driver]
            places = columns if is_coded else [np.unique(own).searchsorted(own) for own in columns]
            codes[:, driver] = np.where(np.isnan(columns), 0, np.add(places, 1))
        return cls(codes, (codes.max(axis=2) > DRIVER_BINS) & ~is_category)

    def during(self, start: int, stop: int) -> "CodedDrivers":
        return self._replace(codes=np.ascontiguousarray(self.codes[..., start:stop]))


def measure_drivers(drivers: CodedDrivers, targets: Floats, classes: int, seed: int) -> Floats:
    """The entropy that each driver leaves in a target's classes: as the days were, and after each shuffle.

    `targets` is by series and day, and is cut into two or three classes. Only its known days count, and a
    series with under `FEWEST_DAYS` gets NaN. Numbers are binned, and unknown is a value of its own. A number
    that rises every day only measures time, so it gets one bin. After the drivers comes knowing nothing.

    A shuffle lets blocks of consecutive days change places. That keeps the target's slow swings, so a
    slow-moving driver is not flattered. Plain circular shifts would do that too, but a shifted weekly
    pattern still fits the weekday perfectly, hiding its effect.
    """
    targets = np.ascontiguousarray(targets)
    known, ordered = np.count_nonzero(targets == targets, axis=1), np.sort(targets)
    entropies = np.full((len(targets), drivers.codes.shape[1] + 1, SHUFFLES + 1), np.nan)
    for days in set(known[known >= FEWEST_DAYS].tolist()):
        rows = np.flatnonzero(known == days)
        driver_entropies(rows, *drivers, targets, ordered, classes, *_block_shuffles(days, seed), entropies)
    return entropies


def ranking(entropies: Floats) -> Ranking:
    """Rank drivers by how much more they tell than by chance, from any stack of `measure_drivers`.

    One that no shuffle affects, because it has one value or a new one every day, is ranked last.
    """
    entropies = np.maximum(entropies, 0).round(12)
    own, by_chance, nothing = entropies[..., :-1, 0], entropies[..., :-1, 1:], entropies[..., -1:, 0]
    above_chance = (by_chance.mean(axis=-1) - own).round(12)
    unassessable = (by_chance == own[..., None]).all(axis=-1)
    order = np.lexsort((-above_chance, unassessable))
    return Ranking(own, np.maximum(nothing - own, 0), above_chance, order.argsort(axis=-1) + 1)


@lru_cache(maxsize=512)
def _block_shuffles(days: int, seed: int) -> tuple[Codes, Floats]:
    """A column of the days in their own order, and `SHUFFLES` in shuffled blocks; and a table of n log₂ n."""
    rng = np.random.default_rng(seed)
    mean_length = np.clip(days / 8, 1, BLOCK_DAYS)
    blocks = (rng.random((SHUFFLES, days)) < 1 / mean_length).cumsum(axis=1)
    places = np.take_along_axis(rng.random((SHUFFLES, days + 1)), blocks, axis=1)
    orders = np.vstack([np.arange(days), places.argsort(axis=1, kind="stable")])
    return np.ascontiguousarray(orders.T, dtype=np.uint32), -entr(np.arange(days + 1)) / np.log(2)
