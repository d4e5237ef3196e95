"""Pivot tables undone: wide tables are made long, and totals, which would count sales twice, left out."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from babe_sim.arrays import Dates, Flags, Floats
from babe_sim.data import limits
from babe_sim.data.drivers.relations import additive_terms
from babe_sim.data.tables.dates import is_day
from babe_sim.data.tables.headings import TOTAL, WHOLE_DATE, candidates, period_columns
from babe_sim.data.tables.period_names import MONTH_NAME, with_first_days
from babe_sim.data.tables.table import TEXT, Column, Table

FEWEST_DAYS = 3

_TOTAL_NAME = rf"(.* )?(sub)?({TOTAL}|all|overall)( .*|:)?|gesamt.*"

NEARLY_ALWAYS = 0.9
MOST_NAMES = 1_000
"""Among which the parts of a subtotal, such as Bakery Total, are searched for."""


def melt_products(table: Table, products: Sequence[str]) -> Table:
    """A table with a column for each product as one with a row for each, without the sales."""
    limits.ROWS.check(len(table.cells) * len(products), table.source)
    others = table.cells.drop(columns=list(products))
    return replace(table, cells=pd.concat(others.assign(product=table.heading(name)) for name in products))


def melt_days(table: Table) -> Table | None:
    """A table with a column for each period as one with `date` and `sales`. None if it is no such table."""
    days, years = _period_headings(table), []
    if len(days) < FEWEST_DAYS and not candidates("date", table.names):
        # A row for each year, and a column for each month.
        years = candidates("year", table.names)[:1]
        days = [name for name in table.names if years and re.fullmatch(MONTH_NAME, name)]
    others = table.cells.drop(columns=[*days, *years])
    if len(days) < FEWEST_DAYS or {"date", "sales"} & set(others):
        return None
    limits.ROWS.check(len(table.cells) * len(days), table.source)
    # A pivot table heads its products with anything, and may add up each row in further columns.
    words = [name for name in others if table.column(name).text.str.contains("[^-0-9., ]").any()]
    labels = [name for name in words or list(others)[: not years] if not candidates("branch", [name])]
    headings = table.headings
    if len(labels) == 1 and not candidates("product", others):
        others = others.rename(columns={labels[0]: "product"})
        headings = {"product": table.heading(labels[0])}
    dates = np.repeat([table.heading(name) for name in days], len(others)).astype(object)
    for year in map(table.column, years):
        dates += " " + np.tile(year.text.to_numpy(object)[year.codes], len(days))
    cells = others.iloc[np.tile(np.arange(len(others)), len(days))].assign(
        date=dates,
        sales=pd.concat([table.cells[name] for name in days]).array,
    )
    return replace(table, cells=cells, headings=headings)


def _period_headings(table: Table) -> list[str]:
    """The columns that are headed by a day, a week or a month."""
    headings, at = pd.Series(map(table.heading, table.names), dtype=TEXT), np.arange(len(table.names))
    is_dated = headings.map(is_day).to_numpy(bool)
    # Beside a column of dates, 200107 is an article.
    if not (candidates("date", table.names) or period_columns(table.names)):
        column = Column(table.source, "heading", 0 * at + max(table.rows[0] - 1, 0), at, headings)
        is_dated = is_dated | with_first_days(column)[1].isin(["week", "month"]).to_numpy(bool)
    return [name for name, dated in zip(table.names, is_dated, strict=True) if dated]


def with_joined_year(table: Table) -> Table:
    """A table without dates, but with a `year` beside its `week` or `month`, with both in the latter."""
    years, weeks, months = (candidates(role, table.names) for role in ("year", "week", "month"))
    has_dates = candidates("date", table.names) or any(WHOLE_DATE.match(str(c)) for c in table.cells.iloc[0])
    if has_dates or len(years) != 1 or len(weeks or months) != 1:
        return table
    year, part = table.column(years[0]), table.column((weeks or months)[0])
    if part.text.str.contains("[0-9]{4}").any():
        return table
    first, second = (each.text.take(each.codes).set_axis(table.cells.index) for each in (year, part))
    return replace(table, cells=table.cells.drop(columns=years).assign(**{part.name: first + " " + second}))


def without_other_columns(table: Table, kept: Sequence[str]) -> Table:
    """Beside a column for each day, any other has one value for a series, and so drives nothing."""
    why = "is left out: it is the same on every day."
    notes = (f"Column {name!r} {why}" for name in table.names if name not in kept)
    return replace(table, cells=table.cells[list(kept)], notes=(*table.notes, *notes))


def without_subtotals(table: Table, date: str) -> Table:
    """The table without the rows that have a word such as Total in the place of their date."""
    column = table.column(date)
    if column.distinct.dtype.kind == "M":
        return table
    totals = column.text.str.contains(TOTAL, case=False).to_numpy(bool)[column.codes]
    if not totals.any() or totals.all():
        return table
    note = f"Rows that are totals are left out: {totals.sum():,}, from row {table.rows[totals.argmax()]}."
    return replace(table, cells=table.cells[~totals], notes=(*table.notes, note))


def total_rows(labels: dict[str, Column], days: Dates, sold: Floats) -> tuple[Flags, list[str]]:
    """The rows of a branch or product that is called a total, and is one. Also notes that say so."""
    found, notes = np.zeros(len(days), bool), []
    for role, column in labels.items():
        within = [days, *(other.codes for other in labels.values() if other is not column)]
        names = column.folded
        named = np.flatnonzero(names.str.fullmatch(_TOTAL_NAME).to_numpy(bool))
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
                is_total = bool(additive_terms(parts[code].to_numpy(), others))
            if is_total:
                found |= own
                notes.append(f"The {role} {column.text.iloc[code]!r} is left out: it is the others' total.")
    return found, notes
