"""Wide tables, with a column for each product or for each day, made long."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from babe_sim.data import limits
from babe_sim.data.dates import is_day
from babe_sim.data.headings import candidates
from babe_sim.data.table import Table

FEWEST_DAYS = 3


def with_products_down(table: Table, products: Sequence[str]) -> Table:
    """A table with a column for each product as one with a row for each, without the sales."""
    limits.ROWS.check(len(table.cells) * len(products), table.source)
    others = table.cells.drop(columns=list(products))
    return replace(table, cells=pd.concat(others.assign(product=table.heading(name)) for name in products))


def with_days_down(table: Table) -> Table | None:
    """A table with a column for each day as one with `date` and `sales`. None if it is no such table."""
    days = [name for name in table.names if is_day(table.heading(name))]
    others = table.cells.drop(columns=days)
    if len(days) < FEWEST_DAYS or {"date", "sales"} & set(others):
        return None
    limits.ROWS.check(len(table.cells) * len(days), table.source)
    names, headings = list(others), table.headings
    if len(names) == 1 and not candidates("branch", names):
        others, headings = others.set_axis(["product"], axis="columns"), {"product": table.heading(names[0])}
    cells = others.iloc[np.tile(np.arange(len(others)), len(days))].assign(
        date=np.repeat([table.heading(name) for name in days], len(others)),
        sales=pd.concat([table.cells[name] for name in days]).array,
    )
    return replace(table, cells=cells, headings=headings)
