"""Shards: the groups of series within which agents share experience."""

from itertools import pairwise
from math import ceil

SHARD_SERIES = 64
"""More neighbours teach an agent more, and make the work harder to spread over processes."""


def shards(series: int) -> list[slice]:
    """Runs of about equal length, in the history's order, which keeps a branch's products together.

    >>> shards(130)
    [slice(0, 43, None), slice(43, 86, None), slice(86, 130, None)]
    """
    count = ceil(series / SHARD_SERIES)
    return [slice(*bounds) for bounds in pairwise(series * i // count for i in range(count + 1))]
