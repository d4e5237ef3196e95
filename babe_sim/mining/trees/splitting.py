"""ID3's recursion: split on the attribute that gains most, until only noise is left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from babe_sim.arrays import Ints
from babe_sim.mining.dependence import Dependence, table_design_effect
from babe_sim.mining.entropy import contingency_table, expected_gain, g_test, information_gain
from babe_sim.mining.trees.coding import Attribute

FEWEST_TESTED_ROWS = 50
"""A smaller table could pass few tests, so it gets the textbook's full tree."""

FALSE_SPLITS = 0.02
"""The share of nodes that may split on pure noise. More finds weaker effects, and more imaginary ones."""

MOST_BRANCHES = 4
"""Beyond this, values that point to the same class share a branch, which leaves rows for the next split."""


@dataclass(frozen=True, eq=False)
class Node:
    condition: str
    codes: Ints
    """The codes of the parent's attribute that lead here."""
    counts: Ints
    """The rows of each class."""
    attribute: Attribute | None = None
    children: tuple["Node", ...] = ()

    def walk(self, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], "Node"]]:
        """This node and all below it, each with the conditions that lead to it."""
        yield path, self
        for child in self.children:
            yield from child.walk((*path, child.condition))


class _Split(NamedTuple):
    attribute: Attribute
    codes: Ints
    values: Ints
    """Each row's line of `counts`."""
    counts: Ints
    branches: list[Ints]
    """Each line's codes."""
    tries: int
    gain: float
    expected: float


def grow(
    columns: Sequence[tuple[Attribute, Ints]],
    labels: Ints,
    classes: int,
    dependence: Dependence,
    depth: int | None,
) -> Node:
    """The tree of these coded columns. Rows that move together are weaker evidence."""
    tested = len(labels) >= FEWEST_TESTED_ROWS

    def node(condition: str, codes: Ints, rows: Ints, level: int) -> Node:
        own = labels[rows]
        counts = np.bincount(own, minlength=classes)
        if level == depth or counts.max() == len(rows):
            return Node(condition, codes, counts)
        splits = [split for each, column in columns if (split := _best_split(each, column[rows], own))]
        for split in sorted(splits, key=lambda each: each.expected - each.gain):
            if tested and not _passes(split, own, dependence, rows, FALSE_SPLITS / split.tries / len(splits)):
                continue
            children = []
            for lines in _groups(split.counts, merge=tested):
                leading = np.concatenate([split.branches[line] for line in lines])
                inside = rows[np.isin(split.values, lines)]
                children.append(node(split.attribute.condition(leading), leading, inside, level + 1))
            return Node(condition, codes, counts, split.attribute, tuple(children))
        return Node(condition, codes, counts)

    return node("all rows", np.empty(0, np.int64), np.arange(len(labels)), 0)


def _best_split(attribute: Attribute, codes: Ints, labels: Ints) -> _Split | None:
    """A line for each category, or for each side of a number's best cut. Missing cells have their own."""
    table = contingency_table(codes, labels)
    present = np.flatnonzero(table.any(axis=1))
    if len(present) < 2:
        return None
    places = present[present > 0][:-1]
    if attribute.cuts is None:
        branches, tries = list(present[:, None]), 1
    else:
        below, tries = table[1:].cumsum(axis=0), max(len(places), 1)
        sides = np.stack([below, below[-1] - below, np.broadcast_to(table[0], below.shape)], axis=1)
        cut = places[information_gain(sides[places - 1]).argmax()] if len(places) else present[-1]
        missing, low, high = np.split(np.arange(len(attribute.cuts) + 2), [1, cut + 1])
        branches = [side for side in (low, high, missing) if table[side[0] : side[-1] + 1].any()]
    line = np.zeros(max(side[-1] for side in branches) + 1, np.int64)
    for at, side in enumerate(branches):
        line[side] = at
    counts = contingency_table(line[codes], labels)
    gain, expected = float(information_gain(counts)), expected_gain(counts)
    return _Split(attribute, codes, line[codes], counts, branches, tries, gain, expected)


def _passes(split: _Split, labels: Ints, dependence: Dependence, rows: Ints, allowance: float) -> bool:
    if g_test(split.counts, split.expected) > allowance:  # Dependence only weakens evidence.
        return False
    related = dependence.take(rows).apart_from(split.attribute.name, split.values)
    design_effect = table_design_effect(
        split.values, labels, related, None if split.attribute.cuts is None else split.codes
    )
    return g_test(split.counts, split.expected, design_effect) <= allowance


def _groups(counts: Ints, merge: bool) -> list[Ints]:
    """The lines of a table that each branch takes."""
    if not merge or len(counts) <= MOST_BRANCHES:
        return list(np.arange(len(counts))[:, None])
    leaning = counts.argmax(axis=1)
    if not np.ptp(leaning):
        shares = counts / counts.sum(axis=1, keepdims=True)
        telling = shares[:, shares.std(axis=0).argmax()]
        leaning = (telling > telling.mean()).astype(np.int64)
    return [np.flatnonzero(leaning == each) for each in np.unique(leaning)]
