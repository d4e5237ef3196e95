"""The analyst's watch on growth: which series grew lately, and what they have in common."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from babe_sim.arrays import Dates, Floats
from babe_sim.data.history import Series
from babe_sim.mining.attributes import COLUMNS
from babe_sim.mining.growth.grid import NO_VALUE, grid_name, growth_grid, rank_growth

PERIOD_DAYS = 28
"""Whole weeks, so that weekdays cancel out."""

FEWEST_DAYS = 7
"""A series with fewer known days in either period is left out."""


class GrowthWatch:
    """Compares each series' sales per open day in the last four weeks with the four before.

    Each of `attributes` gives values to the names of branches, or else to those of products. It is judged
    among those owners, since the series of one product or branch move together.
    """

    def __init__(
        self, series: Sequence[Series], dates: Dates, attributes: Mapping[str, Mapping[str, str]], seed: int
    ) -> None:
        self._dates, self._seed = dates, seed
        self._units, self._owners = _describe(series, attributes)
        self._sales = np.full((2 * PERIOD_DAYS, len(series)), np.nan)  # A ring, by day modulo its length.
        self._rows: list[tuple[object, ...]] = []
        self._grid = growth_grid(self._units, np.zeros(len(series)), np.zeros(len(series)))

    def watch(self, day: int, sales: Floats) -> None:
        if len(self._units) > 1:
            self._sales[day % len(self._sales)] = sales

    def review(self, day: int) -> None:
        """Rank the attributes, once there are eight weeks of days and two series to compare."""
        if len(self._units) < 2 or day + 1 < len(self._sales):
            return
        periods = np.roll(self._sales, -(day + 1), axis=0).reshape(2, PERIOD_DAYS, -1)
        known = (~np.isnan(periods)).sum(axis=1)
        per_day = np.where(known >= FEWEST_DAYS, np.nansum(periods, axis=1) / np.maximum(known, 1), np.nan)
        grid = growth_grid(self._units, *per_day)
        if len(grid) > 1:
            self._grid = grid
            ranking = rank_growth(grid, list(self._units), self._seed, self._owners)
            self._rows += [(self._dates[day], *row) for row in ranking.to_numpy().tolist()]

    def catch_up(self, sales: Floats, first_scored: int, every: int) -> None:
        """Live through the days of `sales`, which is by series and day, as the analyst would have."""
        for day in range(sales.shape[1] if len(self._units) > 1 else 0):
            self.watch(day, sales[:, day])
            if day >= first_scored and (day - first_scored) % every == 0:
                self.review(day)

    def table(self) -> pd.DataFrame:
        """Every ranking so far, with the best attribute of each first."""
        table = pd.DataFrame(self._rows, columns=["date", *COLUMNS])
        return table.astype({"date": "datetime64[ns]", "assessable": bool})

    def grid(self) -> pd.DataFrame:
        """The series as they stood at the latest ranking, by growth factor."""
        return self._grid.copy()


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
