"""Tables as the sheets of an Excel workbook."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd
from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter

from babe_sim.errors import InputError

MOST_ROWS = 1_048_575


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    """Text stays text, even where it looks like a formula."""
    book = Workbook()
    book.remove(book.worksheets[0])
    for title, table in sheets.items():
        if len(table) > MOST_ROWS:
            raise InputError(f"{len(table):,} rows are more than a sheet holds. Leave out --excel.")
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for column, name in enumerate(table, start=1):
            _put(sheet.cell(1, column), name).font = Font(bold=True)
            values = table[name].dt.date if table[name].dtype.kind == "M" else table[name]
            width = max(len(str(value)) for value in [name, *values.unique()])
            sheet.column_dimensions[get_column_letter(column)].width = min(width + 2, 40)
            for row, value in enumerate(values.tolist(), start=2):
                _put(sheet.cell(row, column), value)
    book.save(path)


def _put(cell: Cell, value: object) -> Cell:
    if isinstance(value, str):
        cell.value = ILLEGAL_CHARACTERS_RE.sub("", value)
        cell.data_type = "s"
    else:
        cell.value = value
    return cell
