"""The result of clustering, and each cluster's description in words."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.errors import InputError, suggest

NOTABLE, SLIGHT = 0.3, 0.05
"""A description mentions notable contrasts, or else the slight ones."""
TRAITS_TOLD = 3


class Trait(NamedTuple):
    """How one cluster stands on one feature."""

    cluster: int
    feature: str
    value: float
    overall: float
    is_share: bool
    contrast: float
    """The distance from all cases together, in their standard deviations."""
    phrase: str
    """Empty for a trait that a description never mentions."""


@dataclass(frozen=True, eq=False)
class Clustering:
    clusters: pd.DataFrame
    """`cluster, size, share, description`, numbered from 1 by falling size."""
    members: pd.DataFrame
    """`cluster, probability` for each case, under the case's own label."""
    traits: pd.DataFrame
    """A row for each `Trait`."""
    score: float
    """From 0 to 1, where 0.5 is no better than not clustering."""
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return f"<Clustering of {len(self.members):,} cases into {len(self.clusters)} clusters>"


def require_columns(frame: pd.DataFrame, names: Iterable[str]) -> None:
    for name in names:
        if name not in frame:
            raise InputError(f"There is no column {name!r}. {suggest(name, map(str, frame.columns))}")


def assign(weights: Floats, labels: pd.Index) -> pd.DataFrame:
    """Each case's likeliest cluster. A cluster that is no case's likeliest gets no number."""
    likeliest = weights.argmax(axis=0)
    numbers = np.argsort(np.argsort(-np.bincount(likeliest), kind="stable")) + 1
    return pd.DataFrame({"cluster": numbers[likeliest], "probability": weights.max(axis=0)}, index=labels)


def describe(members: pd.DataFrame, traits: list[Trait], score: float, notes: list[str]) -> Clustering:
    sizes = members.cluster.value_counts().sort_index()
    told = [_phrases([trait for trait in traits if trait.cluster == cluster]) for cluster in sizes.index]
    plain = "near the average" if len(sizes) > 1 else "all together, with no distinct kinds"
    table = sizes.rename("size").reset_index()
    table["share"] = table["size"] / len(members)
    table["description"] = ["; ".join(phrases[:TRAITS_TOLD]) or plain for phrases in told]
    return Clustering(table, members, pd.DataFrame(traits, columns=Trait._fields), score, tuple(notes))


def _phrases(traits: list[Trait]) -> list[str]:
    ranked = sorted((trait for trait in traits if trait.phrase), key=lambda trait: -abs(trait.contrast))
    notable = [trait.phrase for trait in ranked if abs(trait.contrast) >= NOTABLE]
    slight = [trait.phrase for trait in ranked if abs(trait.contrast) >= SLIGHT]
    return notable or (["near the average", *slight] if slight else [])


def cohens_h(share: float, overall: float) -> float:
    """Cohen's h, which stays modest where a rare thing becomes slightly less rare."""
    return float(2 * (np.arcsin(np.sqrt(min(share, 1))) - np.arcsin(np.sqrt(min(overall, 1)))))


def rounded(value: float) -> str:
    """
    >>> rounded(12345.6), rounded(4.739), rounded(0.5)
    ('12,346', '4.74', '0.5')
    """
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 9):.3g}"
