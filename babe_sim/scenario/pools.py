"""Pools: the groups of series within which agents share experience."""

from itertools import pairwise
from math import ceil

import numpy as np

from babe_sim.arrays import Ints
from babe_sim.data.history import History

POOL_SERIES = 64
"""More neighbours teach an agent more, and make the work harder to spread over processes."""


def pools(history: History) -> list[Ints]:
    """Runs of about equal length, in the history's order, which keeps a branch's products together."""
    series = len(history.series)
    count = ceil(series / POOL_SERIES)
    return [np.arange(*bounds) for bounds in pairwise(series * i // count for i in range(count + 1))]
