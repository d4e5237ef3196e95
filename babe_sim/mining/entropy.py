"""Entropy and information gain, in bits, and tests of how much gain luck would give."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc, entr, gammaln, xlogy

from babe_sim.arrays import Floats, Ints

FEW_ROWS = 200
"""Up to here a p-value comes from shuffles, because the chi-squared curve fits few rows badly."""

SHUFFLES = 1999
BATCH_CELLS = 1_000_000
"""Shuffled at a time. More is a little faster, and takes more memory."""


def entropy(counts: ArrayLike, axis: int = -1) -> Floats:
    """H = −Σ p log₂ p, of the counts along one axis. With no counts it is 0.

    >>> entropy([9, 5]).round(3)
    np.float64(0.94)
    """
    counts = np.asarray(counts, dtype=np.float64)
    shares = counts / np.maximum(counts.sum(axis=axis, keepdims=True), 1e-300)
    return entr(shares).sum(axis=axis) / np.log(2)


def contingency_table(values: Ints, classes: Ints) -> Ints:
    """How many rows have each value and class. Codes start at 0."""
    height, width = values.max(initial=0) + 1, classes.max(initial=0) + 1
    return np.bincount(values * width + classes, minlength=height * width).reshape(height, width)


def information_gain(counts: Ints | Floats) -> Floats:
    """The information gain in bits, of tables whose last two axes are values and classes."""
    rows = counts.sum(axis=(-2, -1))
    values, classes = counts.sum(axis=-1), counts.sum(axis=-2)
    margins = xlogy(values, values).sum(axis=-1) + xlogy(classes, classes).sum(axis=-1)
    nats = xlogy(counts, counts).sum(axis=(-2, -1)) - margins + xlogy(rows, rows)
    return np.maximum(nats / rows / np.log(2), 0)


def expected_gain(counts: Ints) -> float:
    """The mean gain over all shuffles of the labels, in which each cell is hypergeometric.

    See Vinh, Epps and Bailey's expected mutual information. Cells with equal margins are summed once.
    """
    rows = int(counts.sum())
    sizes, repeats = np.unique(counts.sum(axis=1), return_counts=True)
    nats = 0.0
    for size, repeat in zip(*np.unique(counts.sum(axis=0), return_counts=True), strict=True):
        means = sizes * size / rows
        reach = 8 * np.sqrt(means) + 16  # Counts further from the mean are too unlikely to show in the sum.
        least = np.maximum(np.maximum(sizes + size - rows, 1), means - reach).astype(np.int64)
        most = np.minimum(np.minimum(sizes, size), means + reach).astype(np.int64)
        lengths = np.maximum(most - least + 1, 0)
        at = np.repeat(np.arange(len(sizes)), lengths)
        cell = np.arange(len(at)) + (least - lengths.cumsum() + lengths)[at]
        ways = _log_choose(size, cell) + _log_choose(rows - size, sizes[at] - cell)
        chance = np.exp(np.subtract(ways, _log_choose(rows, sizes[at])))
        nats += repeat * (repeats[at] * chance * cell * np.log(cell / means[at])).sum()
    return float(nats / rows / np.log(2))


def permutation_test(counts: Ints, seed: int) -> float:
    """The share of shuffles that gain at least as much as the table itself."""
    from scipy.stats import random_table

    tables = random_table(counts.sum(axis=1), counts.sum(axis=0), seed=seed).rvs(SHUFFLES, method="boyett")
    return _p_value(information_gain(tables), information_gain(counts))


def cluster_permutation_test(values: Ints, counts: Ints, seed: int) -> tuple[float, float]:
    """The mean gain and the p-value when owners exchange their values, and each keeps its rows together.

    An owner, such as a product, has one of `values` and a line of `counts`: its rows in each class.
    """
    rng, width = np.random.default_rng(seed), values.max() + 1

    def gains(assigned: Ints) -> Floats:
        cells = (assigned + width * np.arange(len(assigned))[:, None]).ravel()
        by_class = [np.bincount(cells, np.tile(each, len(assigned))) for each in counts.T]
        return information_gain(np.stack(by_class, axis=-1).reshape(len(assigned), width, -1))

    batch = max(BATCH_CELLS // len(values), 1)
    sizes = (min(batch, SHUFFLES - done) for done in range(0, SHUFFLES, batch))
    by_luck = np.concatenate([gains(rng.permuted(np.tile(values, (size, 1)), axis=1)) for size in sizes])
    return float(by_luck.mean()), _p_value(by_luck, gains(values[None]))


def g_test(counts: Ints, expected: float, design_effect: float = 1) -> float:
    """The G-test, with its chi-squared curve moved to the exact mean so that thin cells do not fool it.

    `design_effect` says how many rows are worth one independent case, and weakens the evidence so much.
    """
    to_g = 2 * np.log(2) * counts.sum()
    freedom = (counts.any(axis=1).sum() - 1) * (counts.any(axis=0).sum() - 1)
    if not freedom:
        return 1.0
    stretch = max(to_g * expected / freedom, 1)
    return float(chdtrc(to_g * expected / stretch, to_g * information_gain(counts) / stretch / design_effect))


def _p_value(by_luck: Floats, observed: Floats) -> float:
    return float((1 + (by_luck >= observed - 1e-12).sum()) / (1 + len(by_luck)))


def _log_choose(among: Ints | int, chosen: Ints) -> Floats:
    return gammaln(among + 1) - gammaln(chosen + 1) - gammaln(among - chosen + 1)
