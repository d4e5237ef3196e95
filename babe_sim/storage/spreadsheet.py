"""Tables as files that spreadsheets open. Text stays text, even where it looks like a formula."""

import re
from collections.abc import Mapping
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from babe_sim.errors import InputError

SHEET_ROWS = 1_048_575

_FORMULA = re.compile(r"(?![+-]?[\d.]+$)\s*[=+\-@]")
_QUOTED = re.compile('[",\r\n]')


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Add rows to a CSV file, after a header if the file is new. Arrow is ten times as fast as pandas."""
    if not path.exists():
        header = [f"'{name}" if _FORMULA.match(name) else name for name in map(str, table.columns)]
        # Without a byte-order mark, Excel on Windows takes UTF-8 for ANSI, and garbles accents.
        table.head(0).to_csv(path, index=False, header=header, lineterminator="\n", encoding="utf-8-sig")
    # Users' own column names may repeat ours, or be numbers.
    table = as_text(table.set_axis([str(position) for position in range(table.shape[1])], axis="columns"))
    text = table.select_dtypes(exclude=["number", "datetime"]).astype("string")
    quoted = any(_QUOTED.search(cell) for name in text for cell in text[name].dropna().unique())
    columns = pa.Table.from_pandas(table.assign(**text), preserve_index=False, nthreads=1)
    days = [
        field.with_type(pa.date32()) if pa.types.is_timestamp(field.type) else field
        for field in columns.schema
    ]
    options = csv.WriteOptions(include_header=False, quoting_style="needed" if quoted else "none")
    with path.open("ab") as file:
        # Arrow writes stray memory for a column that begins with an empty chunk, as a concatenation may.
        csv.write_csv(columns.cast(pa.schema(days)).combine_chunks(), file, options)


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would run as a formula.

    >>> as_text(pd.DataFrame({"product": ["=SUM(A1)", "-5", "wors"]}))["product"].tolist()
    ["'=SUM(A1)", '-5', 'wors']
    """
    table = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        if risky := [text for text in table[name].dropna().unique() if _FORMULA.match(str(text))]:
            table[name] = table[name].astype(object).replace({text: f"'{text}" for text in risky})
    return table


def typed_text(text: str) -> str:
    """A cell of a CSV file, without the apostrophe that `as_text` gave it.

    >>> typed_text("'=SUM(A1)"), typed_text("'t Hoekje")
    ('=SUM(A1)', "'t Hoekje")
    """
    return text[1:] if text.startswith("'") and _FORMULA.match(text[1:]) else text


def write_workbook(sheets: Mapping[str, pd.DataFrame], path: Path) -> None:
    """Write an Excel workbook. openpyxl is imported here, as it is slow to load and few runs need it."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
    from openpyxl.styles import Font

    book = Workbook()
    book.remove(book.worksheets[0])
    for title, table in sheets.items():
        if len(table) > SHEET_ROWS:
            raise InputError(f"{len(table):,} rows are more than a sheet holds. Leave out --excel.")
        sheet = book.create_sheet(title)
        sheet.freeze_panes = "A2"
        for column, name in enumerate(table, start=1):
            values = table[name].dt.date if table[name].dtype.kind == "M" else table[name]
            for row, value in enumerate([name, *values.tolist()], start=1):
                if isinstance(value, str):
                    sheet.cell(row, column, ILLEGAL_CHARACTERS_RE.sub("", value)).data_type = "s"
                else:
                    sheet.cell(row, column, value)
            heading = sheet.cell(1, column)
            heading.font = Font(bold=True)
            width = max(len(str(value)) for value in [name, *values.unique()])
            sheet.column_dimensions[heading.column_letter].width = min(width + 2, 40)
    book.save(path)
