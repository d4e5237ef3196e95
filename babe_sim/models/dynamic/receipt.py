"""Effects on the root of sales, shared out in units sold."""

import numpy as np

from babe_sim.arrays import Floats


def shapley_contributions(parts: Floats) -> Floats:
    """Turn parts that add up to a root into parts that add up to its square. The first is the usual level.

    The level gets its own square. The effects share the rest in proportion to their size, which for a
    square is their Shapley value: what each adds, averaged over every order of adding them.

    >>> shapley_contributions(np.array([10.0, 2.0, -1.0]))
    array([100.,  42., -21.])
    """
    level, total = parts[..., :1], parts.sum(axis=-1, keepdims=True)
    start, end = np.maximum(level, 0), np.maximum(total, 0)
    # Where a negative root was lifted to zero, only part of the way from level to total counts.
    counted = np.divide(end - start, total - level, out=np.ones_like(total), where=total != level)
    return np.concatenate([start**2, parts[..., 1:] * (start + end) * counted], axis=-1)
