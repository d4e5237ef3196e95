"""The analyst's watch on growth: which series grew lately, and what they have in common."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from babe_sim.arrays import Ints
from babe_sim.data.history import History, Series
from babe_sim.mining.attributes import COLUMNS
from babe_sim.mining.growth.grid import NO_VALUE, grid_name, growth_grid, rank_growth
from babe_sim.mining.ranking import level_periods

LEAST_KNOWN = 0.25
"""A series with a smaller share of known days in either period is left out."""


class RecentGrowth(NamedTuple):
    rankings: pd.DataFrame
    """With the best attribute of each day first."""
    grid: pd.DataFrame
    """The series as they stood at the latest ranking, by growth factor."""


def recent_growth(
    history: History, reviews: Ints, attributes: Mapping[str, Mapping[str, str]], seed: int
) -> RecentGrowth:
    """On each review day, compare sales per open day in the last `level_periods` and in those before.

    Each of `attributes` gives values to the names of branches, or else to those of products. It is judged
    among those owners, since the series of one product or branch move together.
    """
    units, owners = _describe(history.series, attributes)
    span = level_periods(history.frequency)
    latest, rows = growth_grid(units, *np.zeros((2, len(units)))), []
    for day in reviews[reviews + 1 >= 2 * span] if len(units) > 1 else ():
        periods = history.sales[:, day + 1 - 2 * span : day + 1].T.reshape(2, span, -1)
        known = (~np.isnan(periods)).sum(axis=1)
        per_day = np.where(
            known >= LEAST_KNOWN * span, np.nansum(periods, axis=1) / np.maximum(known, 1), np.nan
        )
        if len(grid := growth_grid(units, *per_day)) > 1:
            latest, ranking = grid, rank_growth(grid, list(units), seed, owners)
            rows += [(history.dates[day], *row) for row in ranking.to_numpy().tolist()]
    rankings = pd.DataFrame(rows, columns=["date", *COLUMNS])
    return RecentGrowth(rankings.astype({"date": "datetime64[ns]", "assessable": bool}), latest)


def _describe(
    series: Sequence[Series], attributes: Mapping[str, Mapping[str, str]]
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Each series' attributes, and for each of the scenario's whether the branch or the product owns it."""
    names = pd.DataFrame(series, columns=["branch", "product"])
    units, owners = names.copy(), {}
    for attribute, values in attributes.items():
        owner = max(names, key=lambda role: len(values.keys() & set(names[role])))
        units[grid_name(attribute)] = [values.get(name, NO_VALUE) for name in names[owner]]
        owners[grid_name(attribute)] = str(owner)
    return units, owners
