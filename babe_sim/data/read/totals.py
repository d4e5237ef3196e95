"""Rows that total the others, as spreadsheets add them. Kept, they would count every sale twice."""

from dataclasses import replace

import numpy as np
import pandas as pd

from babe_sim.arrays import Dates, Flags, Floats
from babe_sim.data.drivers.relations import terms_of
from babe_sim.data.tables.table import Table

_TOTAL = r"(.* )?(sub)?(totals?|totaal|totale|sum|summe|all|overall)( .*|:)?|gesamt.*"

NEARLY_ALWAYS = 0.9
MOST_NAMES = 1_000
"""Among which the parts of a subtotal, such as Bakery Total, are searched for."""


def without_subtotals(table: Table, date: str) -> Table:
    """The table without the rows that have a word such as Total in the place of their date."""
    column = table.column(date)
    if column.distinct.dtype.kind == "M":
        return table
    totals = column.text().str.contains(r"(?i)total|summe|gesamt").to_numpy(bool)[column.codes]
    if not totals.any() or totals.all():
        return table
    note = f"Rows that are totals are left out: {totals.sum():,}, from row {table.rows[totals.argmax()]}."
    return replace(table, cells=table.cells[~totals], notes=(*table.notes, note))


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
        names = column.folded()
        named = np.flatnonzero(names.str.fullmatch(_TOTAL).to_numpy(bool))
        # Subtotals go first, so that a grand total is set against the rest without them.
        for code in sorted(named, key=lambda code: np.nansum(sold[column.codes == code])):
            own = column.codes == code
            rest = ~own & ~found
            if not rest.any():
                continue
            sums = pd.DataFrame({"total": sold, "rest": sold}).where(np.column_stack([own, rest]))
            sums = sums.groupby(within).sum(min_count=1).dropna().query("total != 0")
            is_total = len(sums) and np.isclose(sums.total, sums.rest, rtol=0.002).mean() >= NEARLY_ALWAYS
            if not is_total and names.iloc[code].endswith(" total") and len(names) <= MOST_NAMES:
                parts = (
                    pd.Series(sold).mask(found).groupby([*within, column.codes]).sum().unstack(fill_value=0)
                )
                others = {str(each): parts[each].to_numpy() for each in parts if each != code}
                is_total = bool(terms_of(parts[code].to_numpy(), others))
            if is_total:
                found |= own
                notes.append(f"The {role} {column.text().iloc[code]!r} is left out: it is the others' total.")
    return found, notes
