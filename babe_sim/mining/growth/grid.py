"""The grid of units that grew or shrank, the ranking of their attributes, and the advice that follows."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.mining.attributes import rank_attributes
from babe_sim.mining.dependence import codes, find_dependence, owner_of

FIGURES = ("growth_factor", "change", "previous", "recent")
"""The grid's own columns. The others describe the units."""

NO_VALUE = "(unknown)"

FALSE_ALARMS = 0.05
"""How often luck alone may get some attribute recommended, however many are tried."""


def grid_name(attribute: str) -> str:
    """An attribute's name, kept apart from the grid's own columns."""
    return f"{attribute}_" if attribute in FIGURES else attribute


def growth_grid(units: pd.DataFrame, previous: Floats, recent: Floats, stretch: float = 1) -> pd.DataFrame:
    """The units that sold in a period, by growth factor, descending. Net returns count as no sales.

    The factor compares rates: the recent period is `stretch` times as long as the previous one.
    """
    before, after = np.maximum(previous, 0), np.maximum(recent, 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        factor = (after / before / stretch).round(9)  # Floating-point dust is not growth.
    cases = {"new": before == 0, "lapsed": after == 0, "up": factor > 1, "down": factor < 1}
    change = np.select(list(cases.values()), list(cases), "same")
    figures = pd.DataFrame(dict(zip(FIGURES, (factor, change, previous, recent), strict=True)), units.index)
    order = np.lexsort((previous * stretch - recent, -factor))
    return pd.concat([units, figures], axis=1).take(order[~np.isnan(factor[order])]).reset_index(drop=True)


def find_owners(grid: pd.DataFrame, attributes: list[str], keys: Sequence[str]) -> dict[str, str]:
    """For each attribute that belongs to groups of units, as a segment does to customers, their column."""
    groups = find_dependence(grid.drop(columns=list(FIGURES)), keys).groups
    names = dict.fromkeys([*keys, *attributes, *(str(name) for each in groups for name in each)])
    columns = {name: codes(grid[name]) for name in names if grid[name].nunique() < len(grid)}
    return {name: owner for name in attributes if (owner := owner_of(codes(grid[name]), columns))}


def rank_growth(
    grid: pd.DataFrame, attributes: list[str], seed: int, owners: Mapping[str, str], keys: Sequence[str] = ()
) -> pd.DataFrame:
    """Each attribute in `owners` is shuffled among that column's groups. `keys` name the units."""
    columns = {attribute: codes(grid[owner]) for attribute, owner in owners.items()}
    dependence = find_dependence(grid.drop(columns=list(FIGURES)), keys)
    return rank_attributes(grid[attributes], grid.growth_factor > 1, seed, columns, dependence)


def beats_chance(ranking: pd.DataFrame) -> pd.Series:
    """Which attributes pass Bonferroni's test, in which those tried on a date share the false alarms."""
    assessable = ranking.assessable
    tried = assessable.groupby(ranking.date).transform("sum") if "date" in ranking else assessable.sum()
    rare = ranking.p_value * tried <= FALSE_ALARMS
    return ranking.assessable & rare & (ranking.gain_above_chance > 0)


def recommended(ranking: pd.DataFrame) -> str | None:
    """The best-ranked attribute that beats chance."""
    return next(iter(ranking.attribute[beats_chance(ranking)]), None)


def advise(ranking: pd.DataFrame, grid: pd.DataFrame) -> str:
    """What the product manager should review, or why there is nothing."""
    grew = grid.growth_factor > 1
    if grew.all() or not grew.any():
        return f"{'Everything' if grew.all() else 'Nothing'} grew, so no attribute sets the growth apart."
    if not ranking.assessable.any():
        return (
            "No attribute can be assessed: each has one value, or another on every row of the grid. "
            "Add one that groups the rows, such as a region."
        )
    if (attribute := recommended(ranking)) is None:
        return "No attribute explains the growth better than chance."
    groups = grew.groupby(grid[attribute]).agg(["sum", "size"])
    # Weighted by size, so that one lucky unit does not stand for the attribute.
    lead = (groups["sum"] - grew.mean() * groups["size"]) / np.sqrt(groups["size"])
    best, worst = (
        f"{groups['sum'][value]:,} of {groups['size'][value]:,} for {value}"
        for value in (lead.idxmax(), lead.idxmin())
    )
    return f"Review {attribute}: it explains the growth best. Sales grew in {best}, against {worst}."
