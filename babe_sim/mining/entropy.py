"""Entropy, in bits."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from babe_sim.arrays import Floats


def entropy(counts: ArrayLike, axis: int = -1) -> Floats:
    """H = −Σ p log₂ p, of the counts along one axis. With no counts it is 0.

    >>> entropy([9, 5]).round(3)
    np.float64(0.94)
    """
    counts = np.asarray(counts, dtype=np.float64)
    shares = counts / np.maximum(counts.sum(axis=axis, keepdims=True), 1e-300)
    return entr(shares).sum(axis=axis) / np.log(2)
