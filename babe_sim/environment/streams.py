"""Named streams of random numbers. Each depends on the seed and its name alone, and runs day by day."""

import hashlib
import json
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from babe_sim.arrays import Floats

Name = tuple[str, ...]

QUARTER = 91


def uniforms(seed: int, names: Sequence[Name], days: int) -> Floats:
    """By name and day, strictly between 0 and 1.

    They come from PCG64's raw bits, which NumPy keeps the same in every release, as it does not its
    distributions. A checkpoint's truth is drawn again from its seed, and so relies on that.
    """
    drawn = {}
    for name in set(names):
        digest = hashlib.sha256(json.dumps([seed, *name]).encode()).digest()
        bits = np.random.PCG64(int.from_bytes(digest)).random_raw(days)
        drawn[name] = ((bits >> np.uint64(12)) + 0.5) / 2**52
    return np.array([drawn[name] for name in names])


def stepping(seed: int, names: Sequence[Name], days: int, persistence: float) -> Floats:
    """Uniform values, each of which stays for a further day with the chance `persistence`."""
    is_new = uniforms(seed, [(*name, "steps") for name in names], days) > persistence
    drawn_on = np.maximum.accumulate(np.where(is_new, np.arange(days), 0), axis=1)
    return np.take_along_axis(uniforms(seed, names, days), drawn_on, axis=1)


def wandering(seed: int, names: Sequence[Name], days: int, persistence: float) -> Floats:
    """Standard normal AR(1) values, each correlated with the day before's by `persistence`."""
    values = ndtri(uniforms(seed, names, days))
    for day in range(1, days if persistence else 0):
        values[:, day] = persistence * values[:, day - 1] + np.sqrt(1 - persistence**2) * values[:, day]
    return values


def drifting(seed: int, names: Sequence[Name], days: int) -> Floats:
    """A random walk from 0 with a standard normal step each quarter, joined by straight lines."""
    steps = ndtri(uniforms(seed, names, days // QUARTER + 1))
    return np.repeat(steps / QUARTER, QUARTER, axis=1)[:, :days].cumsum(axis=1)
