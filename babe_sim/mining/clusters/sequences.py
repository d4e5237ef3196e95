"""Clusters of sequences, as a mixture of Markov chains."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse

from babe_sim.arrays import Ints
from babe_sim.errors import InputError
from babe_sim.mining.clusters.clustering import (
    Clustering,
    Trait,
    assign,
    cohens_h,
    describe,
    require_columns,
)
from babe_sim.mining.clusters.mixture import Cases, fit_mixture

MOST_ITEMS = 100
"""The steps to learn grow with the square of this, so rarer items are pooled."""
POOLED = "(other items)"
FEWEST_STEPS = 5
"""A step that a cluster takes, and would be expected to take, less often than this says nothing about it."""


def sequence_clusters(
    sequences: pd.DataFrame | Iterable[Iterable[Hashable]],
    count: int | None = None,
    *,
    sequence: str = "sequence",
    item: str = "item",
    order: str | None = None,
    seed: int = 0,
) -> Clustering:
    """Group sequences by which item follows which, into `count` clusters or as many as the data supports.

    A DataFrame has a row for each item of each sequence. Rows keep their order unless `order` names a column.
    """
    if not isinstance(sequences, pd.DataFrame):
        rows = [(at, each) for at, items in enumerate(sequences) for each in items]
        sequences = pd.DataFrame(rows, columns=[sequence, item])
    lines, notes = _lines(sequences, sequence, item, order)
    case, labels = pd.factorize(lines[sequence], sort=True)
    names = lines[item].astype("string")
    if len(commonest := names.value_counts()) > MOST_ITEMS:
        names = names.where(names.isin(commonest.index[:MOST_ITEMS]), POOLED)
        notes.append(f"All but the {MOST_ITEMS} commonest items count as one, {POOLED}.")
    now, items = pd.factorize(names, sort=True)
    # A sequence's first item follows a start state, numbered after the items.
    before = pd.Series(now).groupby(case).shift(fill_value=len(items)).to_numpy()
    step, steps = pd.factorize(before * len(items) + now, sort=True)
    tallies = sparse.csr_array((np.ones(len(step)), (case, step)))
    choices = pd.factorize(steps // len(items))[0]
    cases = Cases(tallies, choices, np.empty((len(labels), 0)))

    if count is None and (dispersion := _overdispersion(case, step, choices)) > 1:
        count = len(fit_mixture(replace(cases, tallies=tallies / dispersion), None, seed)[0])
    weights, score = fit_mixture(cases, count, seed)
    members = assign(weights, labels.rename(sequence))
    counts = np.zeros((members.cluster.max(), len(items) + 1, len(items)))
    np.add.at(counts, (members.cluster.to_numpy()[case] - 1, before, now), 1)
    return describe(members, list(_traits(counts, list(items))), score, notes)


def _lines(
    frame: pd.DataFrame, sequence: str, item: str, order: str | None
) -> tuple[pd.DataFrame, list[str]]:
    """The complete rows in order, and a note on the others."""
    names = [sequence, item] if order is None else [sequence, item, order]
    require_columns(frame, names)
    lines = frame.dropna(subset=names).reset_index(drop=True)
    if lines.empty:
        raise InputError(f"There is nothing to cluster. Give rows with a value for {' and '.join(names)}.")
    dropped = len(frame) - len(lines)
    notes = [f"Rows left out for an empty {' or '.join(names)}: {dropped:,}."] if dropped else []
    return lines if order is None else lines.sort_values(order, kind="stable"), notes


def _overdispersion(case: Ints, step: Ints, choices: Ints) -> float:
    """The overdispersion: how much more a sequence's halves differ than a Markov chain's would.

    A sequence with long spells differs from itself, so it takes more to call it different from others.
    What all sequences do early or late is no spell.
    """
    steps = pd.DataFrame({"case": case, "step": step, "choice": choices[step]})
    by_case = steps.groupby("case")
    steps["early"] = by_case.cumcount() < by_case.step.transform("size") / 2
    by_choice = steps.groupby(["case", "choice"]).early
    steps["leaving"], steps["share"] = by_choice.transform("size"), by_choice.transform("mean")
    cells = steps.groupby(["case", "step"]).agg(
        taken=("early", "size"),
        early=("early", "sum"),
        leaving=("leaving", "first"),
        share=("share", "first"),
    )
    # Hypergeometric, as the early steps are a random part of those that leave an item.
    variance = cells.taken * cells.share * (1 - cells.share) * (cells.leaving - cells.taken)
    variance /= np.maximum(cells.leaving - 1, 1)
    excess = cells.early - cells.taken * cells.share
    excess -= excess.groupby("step").transform("mean")
    return max(float((excess**2).sum() / variance.sum()), 1) if variance.any() else 1


def _traits(counts: np.ndarray, items: list[str]) -> Iterator[Trait]:
    """How common each item and each step is, from counts by cluster, item before and item."""
    pooled = counts.sum(axis=0)
    usual_shares = pooled.sum(axis=0) / pooled.sum()
    usual_chances = (pooled / np.maximum(pooled.sum(axis=1, keepdims=True), 1))[:-1]
    for cluster, steps in enumerate(counts, 1):
        for name, share, usual in zip(items, steps.sum(axis=0) / steps.sum(), usual_shares, strict=True):
            phrase = f"{'more' if share > usual else 'less'} {name} ({share:.0%} against {usual:.0%})"
            yield Trait(cluster, name, share, usual, True, cohens_h(share, usual), phrase)
        leaving = steps[:-1].sum(axis=1, keepdims=True)
        for first, then in np.argwhere(np.maximum(steps[:-1], leaving * usual_chances) >= FEWEST_STEPS):
            chance, usual = steps[first, then] / leaving[first, 0], usual_chances[first, then]
            phrase = f"{items[first]} is followed by {items[then]} ({chance:.0%} against {usual:.0%})"
            feature, told = f"{items[first]} → {items[then]}", phrase if chance > usual else ""
            yield Trait(cluster, feature, chance, usual, True, cohens_h(chance, usual), told)
