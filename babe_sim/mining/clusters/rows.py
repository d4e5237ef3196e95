"""Clusters of a table's rows."""

from collections.abc import Hashable, Iterator, Sequence
from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
from scipy import sparse

from babe_sim.arrays import Floats, Ints
from babe_sim.errors import InputError
from babe_sim.mining.clusters.clustering import (
    Clustering,
    Trait,
    assign,
    cohens_h,
    describe,
    require_columns,
    rounded,
)
from babe_sim.mining.clusters.mixture import MOST_CHOSEN, Cases, fit_mixture
from babe_sim.mining.dependence import Dependence, codes, find_dependence, owns, table_design_effect
from babe_sim.mining.discretise import cut_points, to_bins
from babe_sim.mining.entropy import contingency_table, expected_gain, g_test

MOST_BINS = 6
"""Finer bins place borders better, but let one gradual trend pass for many clusters."""
MOST_CATEGORIES = 50
HUMP_BINS = 16
FEWEST_FOR_HUMPS = 12
FALSE_LINKS = 0.05
"""How often some pair of unrelated columns may pass for related, among rows that move together."""


def clusters(
    frame: pd.DataFrame,
    count: int | None = None,
    *,
    columns: Sequence[str] | None = None,
    seed: int = 0,
    most: int = MOST_CHOSEN,
) -> Clustering:
    """Group rows into `count` clusters, or else into as many as the data supports, up to `most`.

    Columns are independent within a cluster, and an empty cell is unknown. A numeric column with separate
    humps is normal within a cluster. Any other is binned, so that a skewed shape does not pass for clusters.
    Rows of one group or spell of dates count for less as far as they are alike.
    """
    usable, notes = _usable(frame, columns)
    dated = frame.assign(date=frame.index) if isinstance(frame.index, pd.DatetimeIndex) else frame
    cases = _cases(usable, find_dependence(dated), screen=count is None)
    weights, score = fit_mixture(cases, count, seed, most)
    members = assign(weights, frame.index)
    traits: list[Trait] = []
    for name, column in usable.items():
        tell = _number_traits if column.dtype == np.float64 else _category_traits
        traits += tell(str(name), column, members.cluster.to_numpy())
    return describe(members, traits, score, notes)


def _usable(frame: pd.DataFrame, columns: Sequence[str] | None) -> tuple[pd.DataFrame, list[str]]:
    """The columns that can tell rows apart, as floats or text, and a note on those that cannot."""
    if frame.empty:
        raise InputError("There is nothing to cluster. Give a table with some rows.")
    if not frame.columns.is_unique:
        raise InputError("Two columns have the same name. Rename or remove one.")
    require_columns(frame, columns or ())
    kept, left_out = {}, []
    for name in columns or frame.columns:
        column = frame[name].reset_index(drop=True)
        if reason := _exclusion(column):
            left_out.append(f"{name} ({reason})")
        elif column.dtype.kind not in "iuf":
            kept[name] = column.astype("string")
        else:
            numbers = column.astype(np.float64).replace([np.inf, -np.inf], np.nan)
            is_flag = numbers.dropna().isin([0, 1]).all()
            kept[name] = numbers.map({0: "no", 1: "yes"}).astype("string") if is_flag else numbers
    notes = [f"Left out: {', '.join(left_out)}."] if left_out else []
    return pd.DataFrame(kept, index=range(len(frame))), notes


def _exclusion(column: pd.Series) -> str:
    distinct = column.nunique()
    if distinct < 2:
        return "never varies"
    if column.dtype.kind in "mM":
        return "dates or times"
    if column.dtype.kind in "iuf":
        return "a running number" if distinct > 2 and column.diff().iloc[1:].eq(1).all() else ""
    return "too many different values" if distinct > min(MOST_CATEGORIES, max(len(column) / 2, 3)) else ""


def _cases(frame: pd.DataFrame, dependence: Dependence, screen: bool) -> Cases:
    """The rows as the mixture sees them. `screen` leaves out columns that agree with others only by luck."""
    bins = int(np.clip(len(frame) ** (1 / 3), 2, MOST_BINS))
    binned, repeats, measures = {}, {}, {}
    for name, column in frame.items():
        if column.dtype == np.float64:
            values = column.to_numpy()
            column = column.mask(column.notna(), to_bins(values, cut_points(values, "equal-frequency", bins)))
        binned[name], coded = column, codes(column)
        commonest = (coded == np.bincount(coded).argmax()).astype(np.float64)
        repeats[name] = dependence.design_effect(commonest, commonest)
        if column.dtype == np.float64:
            # Clipped, so that a stray value neither hides the humps nor gets a cluster to itself.
            inner = np.clip(values, *np.nanquantile(values, [0.01, 0.99], method="nearest"))
            if _is_multimodal(inner[~np.isnan(inner)], repeats[name]):
                measures[name] = (inner - np.nanmean(inner)) / np.nanstd(inner)
    linked, lucky = _links(binned, dependence) if dependence and screen else (set(), set())

    blocks, choices = [sparse.csr_array((len(frame), 0))], list[int]()
    for name, column in binned.items():
        if name in measures or name in lucky:
            continue
        coded, outcomes = pd.factorize(column)
        (rows,) = np.nonzero(coded >= 0)
        blocks.append(
            sparse.csr_array((np.ones(len(rows)), (rows, coded[rows])), (len(frame), len(outcomes)))
        )
        choices += [choices[-1] + 1 if choices else 0] * len(outcomes)
    return Cases(
        sparse.hstack(blocks, format="csr"),
        np.array(choices, dtype=np.int64),
        np.reshape(list(measures.values()), (len(measures), len(frame))).T,
        min((repeats[name] for name in (*linked, *measures)), default=max(repeats.values(), default=1)),
    )


def _links(columns: dict[Hashable, pd.Series], dependence: Dependence) -> tuple[set[Hashable], set[Hashable]]:
    """The columns that go with another beyond chance, and those that only would if rows were independent.

    Any two slow drivers share some spells, and any two traits of customers some customers.
    """
    coded = {name: codes(column) for name, column in columns.items()}
    linked, seeming = set[Hashable](), set[Hashable]()
    for pair in combinations(coded, 2):
        if linked.issuperset(pair):
            continue
        first, second = (coded[name] for name in pair)
        counts = contingency_table(first, second)
        expected, allowance = expected_gain(counts), FALSE_LINKS / comb(len(coded), 2)
        if g_test(counts, expected) <= allowance:
            seeming.update(pair)
            related = dependence
            for name in pair:
                # A column that names the owners of the other goes with it by definition.
                if not _names_owners(name, coded, dependence):
                    related = related.apart_from(name, coded[name])
            if g_test(counts, expected, table_design_effect(first, second, related)) <= allowance:
                linked.update(pair)
    return linked, seeming - linked


def _names_owners(name: Hashable, coded: dict[Hashable, Ints], dependence: Dependence) -> bool:
    is_group = (name,) in dependence.groups and coded[name].max() >= MOST_CHOSEN
    return is_group and any(owns(coded[name], other) for other in coded.values())


def _is_multimodal(values: Floats, repeats: float) -> bool:
    """Whether the histogram has a valley that is deep, and deeper than chance would make it."""
    distinct = len(np.unique(values))
    if distinct < FEWEST_FOR_HUMPS:
        return False
    heights, _ = np.histogram(values, min(HUMP_BINS, distinct // 2, int(np.sqrt(len(values)))))
    rim = np.minimum(np.maximum.accumulate(heights), np.maximum.accumulate(heights[::-1])[::-1])
    # The root of a count has a standard deviation of a half, whatever the count.
    beyond_chance = np.sqrt(rim) - np.sqrt(heights) > 2.5 * np.sqrt(repeats)
    return bool((beyond_chance & (heights < 0.45 * rim) & (rim > 0.03 * len(values))).any())


def _number_traits(name: str, column: pd.Series, cluster_of: Ints) -> Iterator[Trait]:
    overall, spread = column.mean(), column.std() or 1
    for cluster, mean in column.groupby(cluster_of).mean().dropna().items():
        way = "higher" if mean > overall else "lower"
        phrase = f"{way} {name} ({rounded(mean)} against {rounded(overall)})"
        yield Trait(cluster, name, mean, overall, False, (mean - overall) / spread, phrase)


def _category_traits(name: str, column: pd.Series, cluster_of: Ints) -> Iterator[Trait]:
    """A trait for each value. The strongest speaks for all that are much commoner in the cluster."""
    overall = column.value_counts(normalize=True)
    counts = column.groupby(cluster_of).value_counts(normalize=True).unstack(fill_value=0.0)
    for cluster, shares in counts.iterrows():
        contrasts = {value: cohens_h(shares[value], overall[value]) for value in overall.index}
        ranked = sorted(contrasts, key=lambda value: -contrasts[value])
        named = [ranked[0], *(value for value in ranked[1:5] if shares[value] > 1.5 * overall[value])]
        here, everywhere = shares[named].sum(), overall[named].sum()
        phrase = f"{name} is {' or '.join(named)} ({here:.0%} against {everywhere:.0%})"
        for value, contrast in contrasts.items():
            told = phrase if value == ranked[0] else ""
            yield Trait(cluster, f"{name}: {value}", shares[value], overall[value], True, contrast, told)
