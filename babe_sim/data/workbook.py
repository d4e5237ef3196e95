"""Excel's workbooks and their relatives: the sheet, the header, and each row's number."""

import re
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from babe_sim.data import limits
from babe_sim.data.delimited import HEADER_WITHIN
from babe_sim.data.headings import header_likeness
from babe_sim.data.table import TEXT, Table, option
from babe_sim.errors import InputError, suggest


def read_workbook(path: Path, sheet: str | None) -> Table:
    """The cells below the header of the named sheet, or of the only one that looks like a table of sales."""
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            name = _named(book, sheet, path) if sheet else _likeliest(book, path)
            rows = _rows(book, name)
    except CalamineError:
        raise InputError(
            f"{path}: this is not a whole workbook, or it has a password. Save it again, as .xlsx or CSV."
        ) from None
    source = f"{path}, sheet {name!r}"
    limits.ROWS.check(len(rows), source)
    if not rows:
        return Table(source, pd.DataFrame())
    first = max(list(rows)[:HEADER_WITHIN], key=lambda number: header_likeness(rows[number]))
    header = rows[first]
    body = {number: row for number, row in rows.items() if number > first and row != header}
    columns = [
        _column(cells).rename(_text(heading))
        for heading, *cells in zip(header, *body.values(), strict=True)
        if heading != "" or any(cell != "" for cell in cells)
    ]
    return Table(source, pd.concat(columns, axis="columns").set_axis(list(body)))


def _named(book: CalamineWorkbook, sheet: str, path: Path) -> str:
    for name in book.sheet_names:
        if name.strip().casefold() == sheet.strip().casefold():
            return name
    raise InputError(f"{path}: there is no sheet {sheet!r}. {suggest(sheet, book.sheet_names)}")


def _likeliest(book: CalamineWorkbook, path: Path) -> str:
    names = [
        sheet.name
        for sheet in book.sheets_metadata
        if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
    ]
    if not names:
        raise InputError(f"{path}: no sheet of cells is visible. Name one with {option('sheet', 'NAME')}.")
    if len(names) == 1:
        return names[0]

    def promise(name: str) -> tuple[bool, bool]:
        rows = _rows(book, name, HEADER_WITHIN).values()
        has_sales, _, width = max(map(header_likeness, rows), default=(False, 0, 0))
        return has_sales, width > 1

    promises = {name: promise(name) for name in names}
    best = [name for name in names if promises[name] == max(promises.values())]
    if len(best) > 1 and any(promises[best[0]]):
        raise InputError(
            f"{path}: any of the sheets {', '.join(map(repr, best))} could hold the table. "
            f"Say which with {option('sheet', 'NAME')}, or save that sheet as a file of its own."
        )
    return best[0]


def _rows(book: CalamineWorkbook, name: str, most: int | None = None) -> dict[int, list[object]]:
    """The rows that are not blank, by the number in the sheet's margin."""
    sheet = book.get_sheet_by_name(name, load_merged_cells=False)
    top = sheet.start[0] + 1 if sheet.start else 1
    rows = enumerate(sheet.to_python(nrows=most), top)
    return {number: list(row) for number, row in rows if any(str(cell).strip() for cell in row)}


def _column(cells: list[object]) -> pd.Series:
    """Real numbers stay numbers, so that no decimal mark can be misjudged."""
    if all(cell == "" or type(cell) in (int, float) for cell in cells):
        return pd.Series([None if cell == "" else cell for cell in cells], dtype=float)
    return pd.Series(map(_text, cells), dtype=TEXT)


def _text(cell: object) -> str:
    """A real number among text gains a zero where its decimals could pass for thousands.

    >>> _text(42.0), _text(1.234)
    ('42', '1.2340')
    """
    if isinstance(cell, float):
        return re.sub(r"(\.\d{3})$", r"\g<1>0", str(cell).removesuffix(".0"))
    return str(cell)
