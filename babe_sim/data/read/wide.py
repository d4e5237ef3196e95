"""Wide tables, with a column for each product or for each day, made long."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from babe_sim.data import limits
from babe_sim.data.tables.dates import is_day
from babe_sim.data.tables.headings import candidates
from babe_sim.data.tables.table import Table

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
    # A pivot table heads its products with anything, and may add up each row in further columns.
    words = [name for name in others if table.column(name).text().str.contains("[^-0-9., ]").any()]
    labels = [name for name in words or list(others)[:1] if not candidates("branch", [name])]
    headings = table.headings
    if len(labels) == 1 and not candidates("product", others):
        others, headings = (
            others.rename(columns={labels[0]: "product"}),
            {"product": table.heading(labels[0])},
        )
    cells = others.iloc[np.tile(np.arange(len(others)), len(days))].assign(
        date=np.repeat([table.heading(name) for name in days], len(others)),
        sales=pd.concat([table.cells[name] for name in days]).array,
    )
    return replace(table, cells=cells, headings=headings)


def without_other_columns(table: Table, kept: Sequence[str]) -> Table:
    """Beside a column for each day, any other has one value for a series, and so drives nothing."""
    why = "is left out: it is the same on every day."
    notes = (f"Column {name!r} {why}" for name in table.names if name not in kept)
    return replace(table, cells=table.cells[list(kept)], notes=(*table.notes, *notes))
