"""The ID3 ranking of drivers over a run of days, with chance taken in a way that respects time."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.mining.discretise import UNKNOWN, cut_points, to_bins
from babe_sim.mining.entropy import attribute_entropies, entropy

LEVEL_DAYS = 28
"""A day's sales are classed against the mean of this many days before, so that growth is no driver."""

DRIVER_BINS = 4

SHUFFLES = 24
"""More pins chance down better, at a cost in time."""

BLOCK_DAYS = 20
"""The mean length of a shuffled block. Longer keeps more of a slow swing, but leaves fewer to shuffle."""


class Ranking(NamedTuple):
    """An entry for each driver, in the drivers' own order."""

    entropy: Floats
    gain: Floats
    gain_above_chance: Floats
    rank: Ints


def relative(sales: Floats, reference: Floats) -> Floats:
    """How far sales lie from a reference, from −1 to 1. It orders days as their ratio does, but allows 0."""
    size = np.abs(sales) + np.abs(reference)
    # Rounding keeps floating-point dust from making classes out of equal days.
    return ((sales - reference) / np.maximum(size, 1e-300)).round(9)


def driver_codes(values: Floats, is_category: Flags) -> Ints:
    """Drivers as ID3 attributes: numbers are binned, and unknown is a value of its own.

    A number that rises on every day is a counter. It would only measure time, so it gets a single code.
    """
    codes = np.where(np.isnan(values), UNKNOWN, np.where(is_category, values, 0)).astype(np.int64)
    for column in np.flatnonzero(~is_category):
        numbers = values[:, column]
        if not (np.diff(numbers) > 0).all():
            codes[:, column] = to_bins(numbers, cut_points(numbers, "equal-frequency", DRIVER_BINS))
    return codes - UNKNOWN


def rank_drivers(codes: Ints, target: Floats, classes: int, seed: int) -> Ranking:
    """Rank drivers by how much more they tell about a target than they would by chance.

    Rows are days, in order. Chance is the mean gain when blocks of consecutive days change places, which
    keeps the target's slow swings, so a slow-moving driver is not flattered. Plain circular shifts would
    do that too, but a shifted weekly pattern still fits the weekday perfectly, hiding its effect.

    A driver with one value, or with a new value on every day, cannot be assessed and comes last.
    """
    labels = to_bins(target, cut_points(target, "equal-frequency", classes))
    entropies = attribute_entropies(codes, labels[_block_shuffles(len(labels), seed)]).round(12)
    own, by_chance = entropies[0], entropies[1:].mean(axis=0)
    gain = np.maximum(entropy(np.bincount(labels)).round(12) - own, 0)
    above_chance = (by_chance - own).round(12)
    changes = (np.diff(np.sort(codes, axis=0), axis=0) > 0).sum(axis=0)
    unassessable = (changes == 0) | (changes == len(codes) - 1)
    order = np.lexsort((-above_chance, unassessable))
    return Ranking(own, gain, above_chance, order.argsort() + 1)


@lru_cache(maxsize=128)
def _block_shuffles(days: int, seed: int) -> Ints:
    """The days in their own order, and then `SHUFFLES` times in shuffled blocks of uneven length."""
    rng = np.random.default_rng(seed)
    mean_length = np.clip(days / 8, 1, BLOCK_DAYS)
    blocks = (rng.random((SHUFFLES, days)) < 1 / mean_length).cumsum(axis=1)
    places = np.take_along_axis(rng.random((SHUFFLES, days + 1)), blocks, axis=1)
    return np.vstack([np.arange(days), places.argsort(axis=1, kind="stable")])
