"""Baskets from a list, a long table or a grid, as one sparse matrix."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from babe_sim.arrays import Ints
from babe_sim.data.blanks import with_blanks_as_no
from babe_sim.data.numbers import NumberReader
from babe_sim.data.table import Column, Table, column_name
from babe_sim.errors import InputError

SEPARATORS = "\t|;,"
"""The first wins a tie: a comma is the likeliest to be part of an item's name."""


@dataclass(frozen=True, eq=False)
class Baskets:
    """Which items each basket holds. No basket is empty, and an item counts once in each."""

    source: str
    items: list[str]
    """In sorted order, each in its most common spelling."""
    holds: csr_array
    """Baskets by items, as 0 or 1."""
    notes: tuple[str, ...] = ()

    @classmethod
    def from_lists(
        cls, baskets: Iterable[Iterable[object]], source: str = "The baskets", notes: Iterable[str] = ()
    ) -> Self:
        owners: list[int] = []
        items: list[object] = []
        for number, basket in enumerate(baskets):
            if isinstance(basket, str) or not isinstance(basket, Iterable):
                raise InputError(f"{source}: {basket!r:.60} is not a basket. Give each as a list of items.")
            items.extend(basket)
            owners.extend([number] * (len(items) - len(owners)))
        column = Table(source, pd.DataFrame({"item": items}, dtype=object)).column("item")
        return cls._from_column(np.array(owners, dtype=np.int64), column, list(notes))

    @classmethod
    def from_table(cls, table: Table, basket: str | Iterable[str], item: str) -> Self:
        """A row for each item in a basket. Several columns may name a basket together."""
        item = column_name(item)
        keys = [column_name(name) for name in ([basket] if isinstance(basket, str) else basket)]
        table.require([*keys, item], "Name the columns with --basket and --item.")
        if item in keys or not keys:
            raise InputError(f"{table.source}: --basket and --item must name different columns.")
        labels = pd.DataFrame({key: _labels(table.column(key)) for key in keys})
        owners = labels.groupby(keys).ngroup().to_numpy(np.int64)
        nameless = (labels < 0).any(axis="columns").to_numpy()
        notes = list(table.notes)
        if nameless.any():
            notes.append(f"Rows left out for naming no basket: {nameless.sum():,}.")
        column = table.column(item)
        text = column.text().take(column.codes)[~nameless]
        # With one row for each basket, the items can only be lists.
        if len(np.unique(owners[~nameless])) == len(text) and text.str.contains(f"[{SEPARATORS}]").any():
            separator = max(SEPARATORS, key=lambda mark: text.str.contains(mark, regex=False).sum())
            return cls.from_lists(text.str.split(separator), table.source, table.notes)
        return cls._from_column(np.where(nameless, -1, owners), column, notes)

    @classmethod
    def from_grid(cls, table: Table) -> Self | None:
        """A row for each basket and a column for each item, with flags or counts. Or else None."""
        numbers, held = NumberReader(table), {}
        for position, column in enumerate(map(table.column, table.names)):
            if position == 0 and len(column.distinct) == len(column.codes) > 2:
                continue  # It names the baskets.
            try:
                counts = numbers.numbers_unless_text(with_blanks_as_no(column))
            except InputError:
                return None
            if counts is None or column.name.isdigit():
                return None
            held[table.heading(column.name)] = np.nan_to_num(counts)
        names, cells = np.array(list(held), dtype=object), np.array(list(held.values())).T
        # Item numbers could pass for counts, but are seldom 1.
        if len(held) < 2 or 2 * (cells == 1).sum() <= (cells > 0).sum():
            return None
        return cls.from_lists(map(names.compress, cells > 0), table.source, table.notes)

    @classmethod
    def _from_column(cls, owners: Ints, column: Column, notes: list[str]) -> Self:
        column.refuse_errors()
        spellings = pd.DataFrame({"text": column.text(), "folded": column.folded()})
        spellings["uses"] = np.bincount(column.codes, minlength=len(spellings))
        by_use = spellings.sort_values(["uses", "text"], ascending=False)
        names = by_use.groupby("folded").text.transform("first").sort_index()
        if respelt := spellings.text[names != spellings.text].nunique():
            notes = [*notes, f"Spellings merged with a more common one, such as by letter case: {respelt:,}."]
        codes, items = pd.factorize(names.replace("", None), sort=True)
        codes = codes[column.codes]
        kept = (codes >= 0) & (owners >= 0)
        if not kept.any():
            raise InputError(f"{column.source}: there are no items. Give at least one basket with an item.")
        rows, _ = pd.factorize(owners[kept])
        holds = csr_array((np.ones(len(rows), bool), (rows, codes[kept])), shape=(rows.max() + 1, len(items)))
        return cls(column.source, list(items), holds.astype(np.int32), tuple(notes))


def _labels(column: Column) -> Ints:
    """A number for each row's text, or -1 where it has none."""
    return pd.factorize(column.text().replace("", None))[0][column.codes]
