"""Rows that total the others, as spreadsheets add them. Kept, they would count every sale twice."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Dates, Flags, Floats
from babe_sim.data.table import Table

_TOTAL = r"(.* )?(sub)?(totals?|totaal|totale|sum|summe|all|overall)( .*|:)?|gesamt.*"

NEARLY_ALWAYS = 0.9


def total_rows(
    table: Table, days: Dates, sold: Floats, branch: str | None, product: str | None
) -> tuple[Flags, list[str]]:
    """The rows of a branch or product that is called a total, and is one. Also notes that say so."""
    columns = {
        role: table.column(name)
        for role, name in (("product", product), ("branch", branch))
        if name and name in table.names
    }
    found, notes = np.zeros(len(days), bool), []
    for role, column in columns.items():
        within = [days, *(other.codes for other in columns.values() if other is not column)]
        for code in np.flatnonzero(column.folded().str.fullmatch(_TOTAL).to_numpy(bool)):
            if (own := column.codes == code).all():
                continue
            sums = pd.DataFrame({"total": sold, "rest": sold}).where(np.column_stack([own, ~own]))
            sums = sums.groupby(within).sum(min_count=1).dropna().query("total != 0")
            if len(sums) and np.isclose(sums.total, sums.rest, rtol=0.002).mean() >= NEARLY_ALWAYS:
                found |= own
                notes.append(f"The {role} {column.text().iloc[code]!r} is left out: it is the others' total.")
    return found, notes
