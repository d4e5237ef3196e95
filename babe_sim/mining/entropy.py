"""Entropy, and ID3's information gain, in bits."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

from babe_sim.arrays import Floats, Ints


def entropy(counts: ArrayLike, axis: int = -1) -> Floats:
    """H = −Σ p log₂ p, of the counts along one axis. With no counts it is 0.

    >>> entropy([9, 5]).round(3)
    np.float64(0.94)
    """
    counts = np.asarray(counts, dtype=np.float64)
    shares = counts / np.maximum(counts.sum(axis=axis, keepdims=True), 1e-300)
    return entr(shares).sum(axis=axis) / np.log(2)


def attribute_entropies(attributes: Ints, labelings: Ints) -> Floats:
    """Σ |S_j|/|S| H(S_j): the entropy left in the labels once an attribute is known.

    `attributes` has a column of codes for each attribute, and `labelings` a row of codes for each
    labelling of the same cases. Codes start at 0. The result is by labelling and attribute.
    """
    cases, classes = len(attributes), labelings.max() + 1
    sizes = attributes.max(axis=0) + 1
    offsets = sizes.cumsum() - sizes
    # One product of indicator matrices counts every table at once. Single precision holds counts exactly.
    has_value = np.zeros((cases, sizes.sum()), dtype=np.float32)
    has_value[np.arange(cases)[:, None], offsets + attributes] = 1
    has_class = (labelings == np.arange(classes)[:, None, None]).astype(np.float32)
    counts = (has_class.reshape(-1, cases) @ has_value).astype(np.int64).reshape(classes, len(labelings), -1)
    n_log_n = -entr(np.arange(cases + 1)) / np.log(2)
    weighted = n_log_n[counts.sum(axis=0)] - n_log_n[counts].sum(axis=0)
    return np.add.reduceat(weighted, offsets, axis=1) / cases
