"""A column that says in what order rows happened."""

import warnings

import pandas as pd

from babe_sim.errors import InputError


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
