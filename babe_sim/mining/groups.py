"""Finding the groups and the dates by which a table's rows are related."""

from collections.abc import Collection, Hashable, Mapping
from contextlib import suppress

import numpy as np
import pandas as pd

from babe_sim.arrays import Ints
from babe_sim.data.tables.dates import read_dates
from babe_sim.data.tables.headings import candidates
from babe_sim.data.tables.table import Table, column_name
from babe_sim.errors import InputError
from babe_sim.mining.dependence import Dependence, codes, determines
from babe_sim.mining.trees.coding import names_things

FEWEST_GROUPS = 8
"""A column with fewer values, such as the weekday or the weather, describes rows rather than groups them."""


def find_dependence(cells: pd.DataFrame, named: Collection[str] = ()) -> Dependence:
    """The table's dates, and its groups: the `named` columns, branches, products and the like."""
    usual = {column_name(name): name for name in cells}
    date, branch, product = (
        [usual[name] for name in candidates(role, list(usual))][:1] for role in ("date", "branch", "product")
    )
    date = date or [name for name in cells if cells[name].dtype.kind == "M"][:1]
    time = _time(cells[date[0]]) if date else None
    columns = {name: codes(column) for name, column in cells.items() if time is None or name not in date}
    sure = {*named, "date", *branch, *product}
    groups: dict[tuple[Hashable, ...], Ints] = {
        (name,): group
        for name, group in columns.items()
        if 0 < group.max(initial=0) < len(group) - 1
        and (name in sure or _looks_like_groups(cells[name], group, columns))
    }
    if (*branch,) in groups and (*product,) in groups:
        groups[(*branch, *product)] = cells.groupby([*branch, *product], dropna=False).ngroup().to_numpy()
    return Dependence(groups, time)


def owner_of(values: Ints, owners: Mapping[str, Ints]) -> str | None:
    """Of the columns that own `values`, the one with the fewest groups: country rather than customer."""
    finer = [name for name, owner in owners.items() if owns(owner, values)]
    return min(finer, key=lambda name: owners[name].max(), default=None)


def owns(owner: Ints, values: Ints) -> bool:
    """Whether each group of `owner` has one of several `values`, and some groups share theirs."""
    # The first rows settle most pairs of a wide table.
    return (
        determines(owner[:500], values[:500])
        and bool(0 < values.max() < owner.max())
        and determines(owner, values)
    )


def _looks_like_groups(column: pd.Series, group: Ints, columns: Mapping[str, Ints]) -> bool:
    """Whether many values repeat, and are names. A number is one if so headed, or if it owns a column."""
    if not FEWEST_GROUPS <= group.max() + 1 <= 0.8 * len(group):
        return False
    if column.dtype.kind not in "iuf" or names_things(str(column.name)):
        return True
    return not (column.dropna() % 1).any() and any(owns(group, other) for other in columns.values())


def _time(column: pd.Series) -> Ints | None:
    """Each row's place among the dates. None if they are no dates, though they may be groups."""
    if column.dtype.kind in "iuf" and column.nunique() <= 31:  # Days of the week or month, which come round.
        return None
    if column.dtype.kind in "iufM":
        return pd.factorize(column, sort=True, use_na_sentinel=False)[0].astype(np.int64)
    known = column.ffill().bfill().reset_index(drop=True).to_frame("date")
    with suppress(InputError):
        days = read_dates(Table("", known).column("date"), None, daily=False)
        return np.unique(days, return_inverse=True)[1]
    return None
