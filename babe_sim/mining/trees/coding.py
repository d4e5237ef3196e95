"""A table's columns as the small whole numbers that a tree is grown from."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats, Ints
from babe_sim.data.read.frames import as_text
from babe_sim.data.tables.headings import names_things
from babe_sim.data.tables.numbers import NumberReader
from babe_sim.data.tables.table import Table
from babe_sim.errors import InputError
from babe_sim.mining.days import LEVELS
from babe_sim.mining.discretise import cut_points, to_bins

MOST_VALUES = 2000
"""Text with more values names things rather than describes them."""

MOST_CLASSES = 50


@dataclass(frozen=True, eq=False)
class Attribute:
    """A column of categories (`values`) or of binned numbers (`cuts`). Code 0 is a missing cell."""

    name: str
    values: tuple[str, ...] = ()
    cuts: Floats | None = None

    def codes(self, table: Table) -> Ints:
        """Each row's code, or −1 for a value that was never seen."""
        column = table.column(self.name)
        if self.cuts is not None:
            return to_bins(NumberReader(table).numbers(column), self.cuts) + 1
        return pd.Index(["", *self.values]).get_indexer(column.text).astype(np.int64)[column.codes]

    def condition(self, codes: Ints) -> str:
        """What the rows with these codes have in common."""
        if self.cuts is None or codes[0] == 0:
            names = [self.values[code - 1] if code else "(missing)" for code in codes]
            *first, last = names if len(names) <= 7 else [*names[:6], f"{len(names) - 6:,} others"]
            return f"{self.name} = {', '.join(first)}{' or ' if first else ''}{last}"
        if codes[0] == 1:
            return f"{self.name} ≤ {self.cuts[codes[-1] - 1]:,.12g}"
        return f"{self.name} > {self.cuts[codes[0] - 2]:,.12g}"


def fit_attribute(table: Table, name: str, bins: int) -> Attribute:
    cells = table.cells[name]
    if cells.dtype.kind == "f" and cells.nunique() > 2:
        return Attribute(name, cuts=_round_cuts(cells.to_numpy(), bins))
    return Attribute(name, tuple(as_text(table.column(name)).dropna().unique()))


def is_identifier(cells: pd.Series) -> bool:
    """Whether a column only says which row it is: a date, a serial number, or text that seldom repeats."""
    known, distinct = cells.dropna(), cells.nunique()
    if cells.name == "date":
        return True
    if cells.dtype.kind != "f":
        return distinct == len(cells) or distinct > min(max(len(known) * 0.8, 10), MOST_VALUES)
    if distinct < 3 or (known % 1).any():
        return False
    counts_rows = distinct == len(known) and known.max() - known.min() == distinct - 1
    return bool(counts_rows or (names_things(str(cells.name)) and distinct > len(known) / 10))


def classes_of(table: Table, target: str) -> tuple[tuple[str, ...], Ints]:
    """The names of the target's classes, and each row's. Numbers with over five values fall into thirds."""
    cells = table.cells[target]
    if cells.dtype.kind == "f" and cells.nunique() > 5:
        cuts = _round_cuts(cells.to_numpy(), 3)
        low, high = f"{cuts[0]:,.12g}", f"{cuts[-1]:,.12g}"
        middle = [f"middle (over {low}, up to {high})"] * (len(cuts) - 1)
        return (f"low (up to {low})", *middle, f"high (over {high})"), to_bins(cells.to_numpy(), cuts)
    text = as_text(table.column(target))
    names = sorted(text.unique())
    if len(names) > MOST_CLASSES:
        raise InputError(
            f"{table.source}: column {target!r} has {len(names):,} different values, and a target may have "
            f"{MOST_CLASSES}. Choose another column, or group its values."
        )
    if set(names) <= set(LEVELS):
        names.sort(key=LEVELS.index)
    return tuple(names), pd.Index(names).get_indexer(text).astype(np.int64)


def _round_cuts(values: Floats, bins: int) -> Floats:
    """Equal-frequency cuts, each with the fewest decimals that part the same rows, so rules read well."""
    cuts, distinct = cut_points(values, "equal-frequency", bins), np.unique(values[~np.isnan(values)])
    for at, above in enumerate(np.searchsorted(distinct, cuts).clip(1)):
        low, high = distinct[above - 1], distinct[above]
        rounded = (np.ceil(low * 10.0**places) / 10.0**places for places in range(12))
        cuts[at] = next((cut for cut in rounded if low <= cut < high), low) + 0.0
    return cuts
