"""The reader of any table as a DataFrame of numbers and text, for trees and clusters."""

import warnings

import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data.tables.numbers import FLAG_WORDS, NumberReader, is_unknown
from babe_sim.data.tables.table import Column, Table
from babe_sim.errors import InputError

_NAMES = ("branch", "product")


def read_frame(table: Table, decimal: str | None = None) -> pd.DataFrame:
    """The table under tidied column names, indexed by the row numbers that the user sees.

    Columns of numbers are floats and the rest are text, with NaN where a cell is unknown. Words such as
    yes and no stay words, and codes such as 0042, branches and products stay text.
    """
    reader = NumberReader(table, decimal)
    columns = {name: numbers_or_text(table.column(name), reader) for name in table.names}
    return pd.DataFrame(columns, index=table.cells.index)


def numbers_or_text(column: Column, reader: NumberReader) -> pd.Series:
    numbers = _numbers(column, reader)
    return as_text(column) if numbers is None else pd.Series(numbers, column.rows)


def as_text(column: Column) -> pd.Series:
    """Each row's tidy text. Only an empty cell is unknown, since NA may be a region."""
    column.refuse_errors()
    text = column.text
    if column.distinct.dtype.kind == "M":
        text = text.str.replace(r" 00:00:00(\.0+)?$", "", regex=True)
    return text.mask(text == "").take(column.codes).set_axis(column.rows)


def sortable(column: pd.Series, date_order: str | None = None) -> pd.Series:
    """Numbers as they are, and text as dates and times, which would sort wrongly by their spelling."""
    if column.dtype.kind in "iufM":
        return column
    if date_order not in (None, "day-first", "month-first"):
        raise InputError(f"The date order is {date_order!r}. Give day-first or month-first.")

    def whole(**how: object) -> list[pd.Series]:
        with warnings.catch_warnings(action="ignore"):  # pandas warns of each reading that does not fit.
            times = pd.to_datetime(column, errors="coerce", utc=True, **how)
        return [times] if times.count() == column.count() else []

    orders = [date_order == "day-first"] if date_order else [True, False]
    readings = whole(format="ISO8601") or [times for first in orders for times in whole(dayfirst=first)]
    if not readings:
        raise InputError(
            f"Column {column.name!r} is not all numbers, or all dates in one format. Order by another column."
        )
    if not readings[0].rank().equals(readings[-1].rank()):
        raise InputError(f"The dates in {column.name!r} may be day-first or month-first. Give --date-order.")
    return readings[0]


def _numbers(column: Column, reader: NumberReader) -> Floats | None:
    kind = column.distinct.dtype.kind
    if column.name in _NAMES or kind in "bMm":
        return None
    if kind in "iuf":
        return reader.numbers(column)
    text = column.text[~is_unknown(column)].str.lower()
    if text.str.fullmatch("0[0-9]+").any() or text.isin(FLAG_WORDS).any():
        return None
    try:
        return reader.numbers_unless_text(column) if len(text) else None
    except InputError:
        # A slip among measurements is worth a message. Grades such as 1, 2, 3 and 4+ are categories.
        if len(text) > 12:
            raise
        return None
