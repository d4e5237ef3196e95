"""Excel's workbooks and their relatives: the sheet, the header, and each row's number."""

import re
from contextlib import closing
from itertools import chain
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from babe_sim.data import limits
from babe_sim.data.tables.delimited import HEADER_WITHIN
from babe_sim.data.tables.headings import header_likeness
from babe_sim.data.tables.table import TEXT, UNCALCULATED, Table, option
from babe_sim.errors import InputError, suggest

Rows = dict[int, list[object]]
"""The rows that are not blank, from column A, by the number in the sheet's margin."""

_EMPTY = (None, "")


def read_workbook(path: Path, sheet: str | None) -> Table:
    """The cells below the header of the named sheet, or of the only one that looks like a table of sales."""
    try:
        with path.open("rb") as stream, CalamineWorkbook.from_filelike(stream) as book:
            name = _named(book, sheet, path) if sheet else _likeliest(book, path)
            sheet_cells = book.get_sheet_by_name(name, load_merged_cells=path.suffix.lower() != ".ods")
            rows = _rows(sheet_cells)
    except CalamineError:
        raise InputError(
            f"{path}: this is not a whole workbook, or it has a password. Save it again, as .xlsx or CSV."
        ) from None
    source = f"{path}, sheet {name!r}"
    limits.ROWS.check(len(rows), source)
    if not rows:
        return Table(source, pd.DataFrame())
    first = max(list(rows)[:HEADER_WITHIN], key=lambda number: _likeness(rows[number]))
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        rows = _with_uncalculated(rows, path, name)
    if path.suffix.lower() != ".ods":
        _fill_merged(rows, sheet_cells, first)
    header = ["" if cell is None else cell for cell in rows[first]]
    body = {number: row for number, row in rows.items() if number > first and row != rows[first]}
    columns = [
        _column(cells).rename(_text(heading))
        for heading, *cells in zip(header, *body.values(), strict=True)
        if heading != "" or any(cell not in _EMPTY for cell in cells)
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
        rows = _rows(book.get_sheet_by_name(name, load_merged_cells=False), HEADER_WITHIN).values()
        has_sales, _, width = max(map(_likeness, rows), default=(False, 0, 0))
        return has_sales, width > 1

    promises = {name: promise(name) for name in names}
    best = [name for name in names if promises[name] == max(promises.values())]
    if len(best) > 1 and any(promises[best[0]]):
        raise InputError(
            f"{path}: any of the sheets {', '.join(map(repr, best))} could hold the table. "
            f"Say which with {option('sheet', 'NAME')}, or save that sheet as a file of its own."
        )
    return best[0]


def _likeness(row: list[object]) -> tuple[bool, int, int]:
    return header_likeness(map(_text, row))


def _rows(sheet: CalamineSheet, most: int | None = None) -> Rows:
    top, left = sheet.start or (0, 0)
    rows = enumerate(sheet.to_python(nrows=most, preserve_errors=True, empty_as_none=True), top + 1)
    return {
        number: [None] * left + list(row)
        for number, row in rows
        if any(cell is not None and str(cell).strip() for cell in row)
    }


def _fill_merged(rows: Rows, sheet: CalamineSheet, header: int) -> None:
    """Give every cell of a merged range below the header its value, which only the first one holds."""
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if top >= header and left < len(first := rows.get(top + 1, [])):
            for row in filter(None, map(rows.get, range(top + 1, bottom + 2))):
                row[left : right + 1] = [first[left]] * len(row[left : right + 1])


def _with_uncalculated(rows: Rows, path: Path, name: str) -> Rows:
    """The rows with the text of each formula that has no value, as when a script wrote the workbook.

    Calamine shows no formulas, and openpyxl is slow, so it is asked only where there are some.
    """
    with ZipFile(path) as archive:
        parts = (archive.read(part) for part in archive.namelist() if part.startswith("xl/worksheets/"))
        if not any(b"</f>" in part for part in parts):
            return rows
        scripted = b'fullCalcOnLoad="1"' in archive.read("xl/workbook.xml")
    from openpyxl import load_workbook

    with closing(load_workbook(path, read_only=True)) as book:
        cells = chain.from_iterable(book[name].iter_rows())
        formulas = {(cell.row, cell.column - 1): cell.value for cell in cells if cell.data_type == "f"}
    width = max([*map(len, rows.values()), *(column + 1 for _, column in formulas)])
    numbers = sorted({*rows, *(number for number, _ in formulas)})
    whole = {number: [*rows.get(number, []), *[None] * width][:width] for number in numbers}
    # XlsxWriter saves a 0 for every formula.
    placeholders = scripted and all(whole[number][column] == 0 for number, column in formulas)
    for (number, column), formula in formulas.items():
        if placeholders or whole[number][column] is None:
            whole[number][column] = f"{getattr(formula, 'text', formula)}{UNCALCULATED}"
    return {number: row for number, row in whole.items() if any(cell not in _EMPTY for cell in row)}


def _column(cells: list[object]) -> pd.Series:
    """Real numbers stay numbers, so that no decimal mark can be misjudged."""
    if all(cell in _EMPTY or type(cell) in (int, float) for cell in cells):
        return pd.Series([None if cell == "" else cell for cell in cells], dtype=float)
    return pd.Series(map(_text, cells), dtype=TEXT)


def _text(cell: object) -> str:
    """A real number among text gains a zero where its decimals could pass for thousands.

    >>> _text(42.0), _text(1.234)
    ('42', '1.2340')
    """
    if isinstance(cell, float):
        return re.sub(r"(\.\d{3})$", r"\g<1>0", str(cell).removesuffix(".0"))
    return "" if cell is None else cell.value if isinstance(cell, CellError) else str(cell)
