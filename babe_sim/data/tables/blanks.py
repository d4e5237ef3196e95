"""Columns in which people fill in only the special days, so that an empty cell means no."""

from dataclasses import replace

import pandas as pd

from babe_sim.data.drivers.events import NO_EVENT
from babe_sim.data.tables.headings import names_events, names_special_days
from babe_sim.data.tables.numbers import FLAGS, is_unknown
from babe_sim.data.tables.table import TEXT, Column

MARKS = ("x", "✓", "✔", "ja", "oui", "si", "sí", *(word for word, flag in FLAGS.items() if flag))
_DENIALS = tuple(word for word, flag in FLAGS.items() if not flag)
_ORDINARY = (NO_EVENT, "no event", "no holiday", "normal", "regular", "ordinary", "workday", "work day")


def with_blanks_as_no(column: Column) -> Column:
    """The column with its ordinary days spelt out, if it holds only marks, events or offers."""
    blank = is_unknown(column)
    if not blank.any() or blank.all():
        return column
    said = column.folded()[~blank]
    is_rare, is_offer = 2 * column.count(blank) > len(column.codes), names_special_days(column.name)
    marked, denied = (column.folded().isin(words).to_numpy(bool) for words in (MARKS, _DENIALS))
    # A stray 0, as for a day that was called off, does not make all the empty cells unknown.
    stray = is_rare and 2 * column.count(denied) <= column.count(marked)
    if (blank | marked | (denied & stray)).all():
        return replace(column, distinct=pd.Series(marked, dtype=float))
    are_names = (any(map(str.isalpha, each)) and each not in (*_ORDINARY, *FLAGS) for each in said)
    if (names_events(column.name) or (is_rare and (is_offer or said.nunique() == 1))) and all(are_names):
        return replace(column, distinct=column.text().mask(blank, NO_EVENT).astype(TEXT))
    if is_rare and is_offer and said.str.fullmatch(r"[^a-z]*[1-9][^a-z]*").all():
        typed = column.distinct.dtype.kind in "iuf"
        return replace(
            column, distinct=column.distinct.fillna(0) if typed else column.text().mask(blank, "0")
        )
    return column
