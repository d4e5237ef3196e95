"""Which nodes of the classic network are joined: searched for with pgmpy, or declared."""

from collections.abc import Sequence
from functools import cache
from graphlib import CycleError, TopologicalSorter
from math import prod

import numpy as np
import pandas as pd
from scipy.special import gammaln

from babe_sim.arrays import Flags, Ints
from babe_sim.data.tables.table import column_name
from babe_sim.errors import InputError, suggest
from babe_sim.models.classic.tables import SALES, Parents

MOST_PARENTS = 2
"""A few years of days cannot fill the table of a node with more."""

MOST_DRIVERS = 8
"""Only those that tell most about sales take part, as the time grows with the cube of their number."""

SEARCH_BINS = 5
"""The search merges a number's bins into this many. More would hide a steady effect among thin counts."""

CELLS_A_DAY = 2
"""The largest table, for each day learnt, in which a driver may be a parent. Larger ones are mostly empty."""

SEARCH_PRIOR_DAYS = 3.0
"""Imagined days for each state, in the search. More lets weaker edges in, true and false alike."""

EDGE_COST = 2.0
"""The log evidence that an edge must bring. More keeps chance edges out, and weak real ones too."""


def naive(nodes: int) -> Parents:
    """Sales as the one parent of every driver."""
    return ((), *[(SALES,)] * (nodes - 1))


def declared(edges: Sequence[tuple[str, str]], names: Sequence[str]) -> Parents:
    """The structure with these edges, each a parent's name and its child's."""
    edges = [(column_name(parent), column_name(child)) for parent, child in edges]
    for name in (name for edge in edges for name in edge):
        if name not in names:
            raise InputError(f"classic.edges names {name!r}, which is not a driver. {suggest(name, names)}")
    above = {name: {parent for parent, child in edges if child == name} for name in names}
    try:
        TopologicalSorter(above).prepare()
    except CycleError as error:
        cycle = " → ".join(error.args[1])
        raise InputError(f"classic.edges has a cycle, {cycle}. Remove one of those edges.") from None
    return tuple(tuple(sorted(map(names.index, above[name]))) for name in names)


def search(states: Ints, ordered: Flags) -> Parents:
    """The structure that best explains rows of states. `ordered` marks numbers.

    Sales gets no parents, because a table of sales given several drivers is mostly empty.
    """
    from pgmpy.base import DAG
    from pgmpy.causal_discovery import ExpertKnowledge, HillClimbSearch
    from pgmpy.structure_score import BaseStructureScore

    # Bins are numbered afresh so that none is empty, and an unknown state counts as one more.
    columns = [np.unique(column, return_inverse=True)[1] for column in states.T]
    sizes = [int(column.max()) + 1 for column in columns]
    for node in np.flatnonzero(ordered):
        columns[node] = columns[node] * min(SEARCH_BINS, sizes[node]) // sizes[node]

    @cache
    def score(node: int, above: tuple[int, ...]) -> float:
        if (
            above not in ((), (SALES,))
            and prod(sizes[axis] for axis in (node, *above)) > len(states) * CELLS_A_DAY
        ):
            return -1e12
        return _evidence(columns, node, above)

    class Evidence(BaseStructureScore):
        def __init__(self) -> None:
            self._cached_local_score = score

    # Nodes are numbers, not names: pgmpy breaks ties in set order, which for text varies by process.
    gains = {node: score(node, (SALES,)) - score(node, ()) for node in range(1, len(columns))}
    drivers = sorted(sorted(gains, key=lambda node: -gains[node])[:MOST_DRIVERS])
    graph = DAG([(SALES, node) for node in drivers if gains[node] > 0])
    graph.add_nodes_from([SALES, *drivers])
    found = HillClimbSearch(
        scoring_method=Evidence(),
        start_dag=graph,
        max_indegree=MOST_PARENTS,
        expert_knowledge=ExpertKnowledge(forbidden_edges=[(node, SALES) for node in drivers]),
        return_type="dag",
        show_progress=False,
    ).fit(pd.DataFrame(states)[[SALES, *drivers]])
    edges = found.causal_graph_.edges()
    return tuple(
        tuple(sorted(int(parent) for parent, child in edges if child == node)) for node in range(len(columns))
    )


def _evidence(columns: list[Ints], node: int, parents: tuple[int, ...]) -> float:
    """The log marginal likelihood of one table, under a prior of the kind that the network uses.

    pgmpy's own scores centre their priors on a uniform table, and so find edges to every rare flag.
    """
    family = [columns[axis] for axis in (node, *parents)]
    shape = [int(column.max()) + 1 for column in family]
    counts = np.bincount(np.ravel_multi_index(family, shape), minlength=prod(shape)).reshape(shape[0], -1)
    share = counts.sum(axis=1) / counts.sum()
    if not parents:
        return float(counts[:, 0] @ np.log(share))
    days = SEARCH_PRIOR_DAYS * shape[0]
    state, column = np.nonzero(counts)
    within = gammaln(counts[state, column] + days * share[state]) - gammaln(days * share[state])
    between = gammaln(days) - gammaln(days + counts.sum(axis=0))
    return float(within.sum() + between.sum()) - EDGE_COST * len(parents)
