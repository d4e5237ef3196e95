"""The conditional probability tables of a discrete Bayesian network, kept as counts."""

from collections.abc import Sequence
from math import isnan, prod
from typing import TYPE_CHECKING, Any

import numpy as np
from opt_einsum import contract

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.errors import InputError
from babe_sim.mining.discretise import UNKNOWN, stands_for
from babe_sim.mining.entropy import entropy
from babe_sim.models.classic.kernel import JOINT, OWN, PARENTS, TOTAL, count_days, sales_posterior
from babe_sim.models.state import Stateful, declare

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork

SALES = 0
"""The node that is forecast. The drivers follow it."""

PRIOR_DAYS = 0.4
"""Imagined days for each state of a node. More steadies a thin table, but blunts a real effect."""

MOST_CELLS = 2_000_000

Parents = tuple[tuple[int, ...], ...]
"""A structure: each node's parents."""


class CountTables(Stateful):
    """Each table is a Dirichlet posterior whose prior is the node's own distribution:

        P(x | parents) = (n(x, parents) + m n(x) / n) / (n(parents) + m)

    with m = `PRIOR_DAYS` for each state. A combination that was never seen thus says nothing about sales.
    All four kinds of count, of all nodes, share one flat array, so that a day is a single update.
    """

    STATE = declare("parents", "sizes", "overlapping", "counts")

    def __init__(self, parents: Parents, sizes: Ints, overlapping: Flags) -> None:
        self.parents, self.sizes, self.overlapping = parents, sizes, overlapping & (sizes > 3)
        self.counts = np.zeros(self._lay_out())

    def restored(self) -> None:
        self.parents = tuple(map(tuple, self.parents))
        self._lay_out()

    def _lay_out(self) -> int:
        """Give each count its cell, and return the number of cells."""
        parents, sizes = self.parents, self.sizes
        self._axes = [[(node, *above), above, (node,), ()] for node, above in enumerate(parents)]
        self._offsets = np.zeros((len(sizes), 4), dtype=np.int64)
        self._strides = np.zeros((len(sizes), 4, len(sizes)), dtype=np.int64)
        cells = 0
        for node, kinds in enumerate(self._axes):
            for kind, axes in enumerate(kinds):
                shape = [int(sizes[axis]) for axis in axes]
                self._offsets[node, kind], cells = cells, cells + prod(shape)
                if cells > MOST_CELLS:
                    raise InputError(
                        f"The classic network would need over {MOST_CELLS:,} cells. "
                        "Give its nodes fewer parents in classic.edges, or use fewer bins."
                    )
                self._strides[node, kind, axes] = [prod(shape[i + 1 :]) for i in range(len(axes))]
        self._imagined = PRIOR_DAYS * sizes.astype(np.float64)
        self._irrelevant = (
            self._strides[:, JOINT].astype(bool).sum(axis=0) + [len(above) for above in parents] == 1
        )
        """The nodes that no edge touches."""
        with_sales = self._strides[:, JOINT, SALES] > 0
        self._always_sum = (self._strides[with_sales, JOINT] @ self.overlapping).any()
        return cells

    def learn(self, states: Ints) -> None:
        """Count days, given as rows of states. A table skips a day on which one of its nodes is unknown."""
        count_days(states, self._offsets, self._strides, self.counts)

    def posterior(self, states: Ints, wanted: Flags | None = None) -> Floats:
        """P(sales bin | drivers) for each day. Unknown and never-seen states are marginalised.

        That is slow, so on a day that is not `wanted` the drivers are then ignored.
        """
        posterior = np.empty((len(states), self.sizes[SALES]))
        sales_posterior(states, self._offsets, self._strides, self.counts, self._imagined, posterior)
        alike: dict[bytes, list[tuple[int, Ints]]] = {}
        for day, first in enumerate(posterior[:, 0].tolist()):
            if self._always_sum or isnan(first):
                if wanted is None or wanted[day]:
                    unseen = self.counts[self._offsets[:, OWN] + states[day]] == 0
                    evidence = np.where(unseen | self._irrelevant, UNKNOWN, states[day])
                    alike.setdefault((evidence == UNKNOWN).tobytes(), []).append((day, evidence))
                else:
                    odds = self.counts[self._offsets[SALES, OWN] :][: posterior.shape[1]]
                    posterior[day] = odds / odds.sum()
        for group in alike.values():
            days, rows = zip(*group, strict=True)
            odds = self._marginalised(np.array(rows))
            posterior[list(days)] = odds / odds.sum(axis=1, keepdims=True)
        return posterior

    def table(self, node: int) -> Floats:
        """P(node | parents), with an axis for the node and then one for each parent."""
        joint, given, own, total = (self._counts(node, kind) for kind in (JOINT, PARENTS, OWN, TOTAL))
        share = own / total if total else np.full(len(own), 1 / len(own))
        return (joint + self._imagined[node] * share.reshape(-1, *[1] * given.ndim)) / (
            given + self._imagined[node]
        )

    def strength(self, parent: int, child: int) -> float:
        """The bits that a parent tells about its child, beyond what the other parents tell."""
        joint = self.table(child) * self._counts(child, PARENTS)
        without = joint.sum(axis=1 + self.parents[child].index(parent))
        before, after = ((t.sum(axis=0) * entropy(t, axis=0)).sum() for t in (without, joint))
        return float((before - after) / max(joint.sum(), 1))

    def to_pgmpy(self, names: Sequence[str], states: Sequence[list[str]] = ()) -> "DiscreteBayesianNetwork":
        """The same network in pgmpy, with each node's `states` named, or else numbered."""
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork

        model = DiscreteBayesianNetwork()
        model.add_nodes_from(names)
        for node, above in enumerate(self.parents):
            size, evidence = int(self.sizes[node]), [names[parent] for parent in above]
            model.add_edges_from((name, names[node]) for name in evidence)
            table = self.table(node).reshape(size, -1)
            sizes = self.sizes[list(above)].tolist()
            named = {names[each]: states[each] for each in (node, *above)} if states else {}
            model.add_cpds(TabularCPD(names[node], size, table, evidence, sizes, state_names=named))
        return model

    def _counts(self, node: int, kind: int) -> Floats:
        shape = [self.sizes[axis] for axis in self._axes[node][kind]]
        return self.counts[self._offsets[node, kind] :][: prod(shape)].reshape(shape)

    def _marginalised(self, states: Ints) -> Floats:
        """Sum over every state that the evidence leaves open, on days that lack the same drivers."""
        day_axis, allowed = len(self.sizes), [np.arange(size)[None] for size in self.sizes]
        needed = {SALES}
        for node in (np.flatnonzero(states[0, 1:] != UNKNOWN) + 1).tolist():
            allowed[node] = states[:, node, None]
            if self.overlapping[node]:
                allowed[node] = np.array(
                    [np.r_[stands_for(each, self.sizes[node])] for each in states[:, node]]
                )
            needed.add(node)
        # A node with no evidence at or below it sums to one, so it is left out.
        while above := {parent for node in needed for parent in self.parents[node]} - needed:
            needed |= above
        operands: list[Any] = []
        for node in sorted(needed):
            family = self._axes[node][JOINT]
            if free := [axis for axis in family if allowed[axis].shape[1] > 1]:
                cells = [
                    allowed[axis].reshape(len(allowed[axis]), *(-1 if each == axis else 1 for each in free))
                    for axis in family
                ]
                table = self.table(node)[tuple(cells)]
                # Rescaling keeps a product of many small probabilities from underflowing.
                table /= table.max(axis=tuple(range(1, table.ndim)), keepdims=True)
                operands += [table, [day_axis, *free]] if len(table) > 1 else [table[0], free]
        if self.sizes[SALES] == 1:
            return np.ones((1, 1))
        by_day = [day_axis] if any(day_axis in axes for axes in operands[1::2]) else []
        return np.atleast_2d(contract(*operands, [*by_day, SALES], optimize="greedy"))
