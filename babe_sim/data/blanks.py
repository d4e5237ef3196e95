"""Columns in which people fill in only the special days, so that an empty cell means no."""

from dataclasses import replace

import pandas as pd

from babe_sim.data.events import NO_EVENT
from babe_sim.data.headings import names_events
from babe_sim.data.numbers import FLAGS, is_unknown
from babe_sim.data.table import TEXT, Column

MARKS = ("x", "✓", "✔", "ja", "oui", "si", "sí", *(word for word, flag in FLAGS.items() if flag))
_ORDINARY = (NO_EVENT, "no event", "no holiday", "normal", "regular", "ordinary", "workday", "work day")


def with_blanks_as_no(column: Column) -> Column:
    """The column with its ordinary days spelt out, if it holds only marks, or only the names of events."""
    blank = is_unknown(column)
    if not blank.any() or blank.all():
        return column
    said = column.folded()[~blank]
    if said.isin(MARKS).all():
        return replace(column, distinct=pd.Series(~blank, dtype=float))
    are_names = (any(map(str.isalpha, each)) and each not in (*_ORDINARY, *FLAGS) for each in said)
    if names_events(column.name) and all(are_names):
        return replace(column, distinct=column.text().mask(blank, NO_EVENT).astype(TEXT))
    return column
