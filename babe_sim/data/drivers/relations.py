"""Exact sums and products among columns of numbers, as far as their rounding lets one tell."""

from collections.abc import Iterator

import numpy as np

from babe_sim.arrays import Floats

FEWEST_ROWS = 10
NEARLY_ALWAYS = 0.95
"""The share of rows on which a relation must hold. Real books have a few corrections."""
LOOSEST = 0.05
"""Rounding excuses no more than this share of a value, or small counts would all pass for equal."""
MOST_TERMS = 16
TRIAL_ROWS = 48
"""Every pair of columns is tried on so many rows, and only the promising pairs on all."""


def rounding(values: Floats) -> float:
    """The most by which these values may have been rounded.

    >>> rounding(np.array([2.5, 0.25, np.nan]))
    0.005
    """
    known = values[~np.isnan(values)]
    steps = (10.0**-places for places in range(7) if np.allclose(known, known.round(places), 1e-7, 0))
    return next(steps, 0) / 2


def agree(left: Floats, right: Floats, slack: Floats | float) -> bool:
    """Whether both sides are nearly always equal. Rows on which both are zero prove nothing."""
    telling = ~np.isnan(left + right) & ((left != 0) | (right != 0))
    if telling.sum() < FEWEST_ROWS or np.ptp(left[telling]) == 0:
        return False
    slack = np.minimum(slack, LOOSEST * np.minimum(np.abs(left), left[telling].std()))
    return bool((np.abs(left - right) <= slack + 1e-6 * np.abs(left))[telling].mean() >= NEARLY_ALWAYS)


def additive_terms(total: Floats, columns: dict[str, Floats]) -> list[str]:
    """Columns that give the total when each is added or taken away, if there are such.

    Least squares takes in the most helpful column at each step, which spares a search of all subsets.
    """
    if not columns:
        return []
    names, known = list(columns), ~np.isnan(total)
    total, table = total[known], np.column_stack(list(columns.values()))[known]
    filled = np.nan_to_num(table)
    gram, towards = filled.T @ filled, filled.T @ total
    unexplained, gain = gram.copy(), towards.copy()
    chosen: list[int] = []
    for _ in range(MOST_TERMS):
        left = unexplained.diagonal()
        if not (fresh := np.flatnonzero(left > 1e-10 * gram.diagonal())).size:
            break
        best = fresh[np.argmax(np.abs(gain[fresh]) / np.sqrt(left[fresh]))]
        chosen.append(int(best))
        overlap = unexplained[best] / left[best]
        gain, unexplained = gain - overlap * gain[best], unexplained - np.outer(overlap, unexplained[best])

        weights = np.linalg.lstsq(gram[np.ix_(chosen, chosen)], towards[chosen])[0]
        signs = np.sign(weights.round())
        terms = np.array(chosen)[signs != 0]
        slack = rounding(total) + sum(rounding(table[:, term]) for term in terms)
        if agree(total, table[:, terms] @ signs[signs != 0], slack):
            return sorted(names[term] for term in terms)
    return []


def products(sales: Floats, columns: dict[str, Floats]) -> Iterator[tuple[str | None, str | None, str]]:
    """Each (result, factor, factor) among the columns and the sales, for which None stands."""
    sold = np.flatnonzero(np.nan_to_num(sales))
    if len(sold) < FEWEST_ROWS or not columns:
        return
    rows = sold[:: max(len(sold) // TRIAL_ROWS, 1)]
    names, trial = list(columns), np.array([values[rows] for values in columns.values()])
    for at, (name, values) in enumerate(columns.items()):
        for other in _promising(trial, trial[at] * sales[rows]):
            if other != at and _is_product(columns[names[other]], sales, values):
                yield names[other], None, name
        for other in _promising(sales[rows], trial[at] * trial):
            if other > at and _is_product(sales, columns[names[other]], values):
                yield None, names[other], name


def _promising(left: Floats, right: Floats) -> list[int]:
    telling = ~np.isnan(left + right) & ((left != 0) | (right != 0))
    near = telling & (np.abs(left - right) <= LOOSEST * np.abs(left))
    return np.flatnonzero(near.sum(axis=1) > 0.75 * telling.sum(axis=1)).tolist()


def _is_product(result: Floats, first: Floats, second: Floats) -> bool:
    slack = rounding(result) + rounding(first) * np.abs(second) + rounding(second) * np.abs(first)
    return agree(result, first * second, slack)
