"""Files of baskets: one basket a line, a long table or a grid, and telling them apart."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

from babe_sim.data.baskets import SEPARATORS, Baskets
from babe_sim.data.blanks import MARKS
from babe_sim.data.delimited import encoding_notes, open_text, split_rows
from babe_sim.data.numbers import FLAGS
from babe_sim.data.sources import is_text, open_table
from babe_sim.data.table import column_name
from babe_sim.errors import InputError

SAMPLE = 1_000
"""How many lines decide a file's separator and layout."""

_HEADING = re.compile(
    r"(basket|order|transaction|invoice|receipt|ticket|customer|member|item|product|stock)s?"
    r"_?(id|no|number|name|code|description)?|t?id|sku|date|branch|sales|quantity|description"
)
_SLOT = re.compile(r"(item|product)_?\d+")


def read_baskets(
    path: Path,
    basket: list[str] | None = None,
    item: str | None = None,
    lines: bool = False,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Baskets:
    """A long table if its columns are named. Else a grid, or a basket a line, for which `lines` vouches."""
    if basket and item and not lines:
        return Baskets.from_table(open_table(path, sheet, encoding), basket, item)
    if basket or item:
        raise InputError(f"{path}: a long table needs both --basket and --item, and no --lines.")
    if sheet or not is_text(path):
        table = open_table(path, sheet)
        if grid := Baskets.from_grid(table):
            return grid
        raise _needs_columns(path, table.names)
    with open_text(path, encoding) as text:
        separator = _separator(list(islice(text, SAMPLE)))
        text.seek(0)
        rows = [cells for _, cells in split_rows(text, separator, 0, path)]
        notes = () if encoding else encoding_notes(path, text)
    if not lines and _may_be_grid(rows[:SAMPLE]):
        with suppress(InputError):
            if grid := Baskets.from_grid(open_table(path, None, encoding)):
                return grid
    slots = [at for at, cell in enumerate(rows[0] if rows else []) if _SLOT.fullmatch(column_name(cell))]
    if not lines and _is_slot_header(slots, rows[:SAMPLE]):
        rows = [row[slots[0] : slots[-1] + 1] for row in rows[1:]]
    elif not lines and _is_table(rows[:SAMPLE]):
        otherwise = " If each line is a basket after all, add --lines."
        try:
            names = list(open_table(path, None, encoding).headings.values())
        except InputError as error:
            raise InputError(f"{error} Then give --basket COLUMN --item COLUMN.{otherwise}") from None
        raise _needs_columns(path, names, otherwise)
    return Baskets.from_lists(rows, str(path), notes)


def _needs_columns(path: Path, names: list[str], otherwise: str = "") -> InputError:
    return InputError(
        f"{path}: this looks like a table, headed {', '.join(map(repr, names[:12]))}. "
        f"Name two columns of its header with --basket COLUMN --item COLUMN.{otherwise}"
    )


def _separator(lines: list[str]) -> str:
    unquoted = [re.sub(r'"[^"]*"', "", line) for line in lines]
    # Spaces separate only item numbers, since names have spaces in them.
    if all(re.fullmatch(r"[\d \n]*", line) for line in lines):
        return " "
    return max(SEPARATORS, key=lambda mark: sum(mark in line for line in unquoted))


def _may_be_grid(rows: list[list[str]]) -> bool:
    """Whether the rows are equally long, and hold mostly flags or marks."""
    filled = [cell.strip().lower() for row in rows[1:] for cell in row[1:] if cell.strip()]
    flags = sum(cell in (*FLAGS, *MARKS) for cell in filled)
    return len(set(map(len, rows[1:]))) == 1 and 2 * flags > len(filled)


def _is_slot_header(slots: list[int], rows: list[list[str]]) -> bool:
    """Whether the first row heads the places in a basket: Item 1, Item 2, …"""
    return len(slots) > 1 and {rows[0][at] for at in slots}.isdisjoint(c for row in rows[1:] for c in row)


def _is_table(rows: list[list[str]]) -> bool:
    """Whether there is a header, or a column of numbers beside one of names."""
    if len(rows) < 2:
        return False
    first = {column_name(cell) for cell in rows[0]} - {""}
    unrepeated = first.isdisjoint(column_name(cell) for row in rows[1:] for cell in row)
    # A header may stand below a title.
    headings = [len({cell for cell in map(column_name, row) if _HEADING.fullmatch(cell)}) for row in rows[:5]]
    if max(headings) > 1:
        return True
    if len(first) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return False
    columns = [{cell.strip() for cell in cells} for cells in zip(*rows[1:], strict=True)]
    numbered = [all(re.search(r"\d", cell) for cell in column) for column in columns]
    apart = len(rows) > 4 and sum(map(len, columns)) == len(set().union(*columns))
    return (unrepeated and (headings[0] > 0 or apart)) or (apart and any(numbered) and not all(numbered))
