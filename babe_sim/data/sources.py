"""A file or a DataFrame, opened as a table."""

from hashlib import file_digest
from pathlib import Path

import pandas as pd
import pyarrow as pa

from babe_sim.data import limits
from babe_sim.data.delimited import read_delimited
from babe_sim.data.table import ROLES, Table, column_name, option
from babe_sim.data.workbook import read_workbook
from babe_sim.errors import InputError

_PARQUET = (".parquet", ".pq")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_OTHER_FORMATS = (".numbers", ".json", ".pdf", ".zip", ".gz")


def open_table(source: Path | pd.DataFrame, sheet: str | None = None) -> Table:
    """The source's cells, under distinct column names and with at least one row."""
    if isinstance(source, pd.DataFrame):
        return _tidy(_from_frame(source, "The DataFrame", first_row=0))
    try:
        return _tidy(_from_file(source, sheet))
    except FileNotFoundError:
        raise InputError(f"{source}: there is no such file. Check the path.") from None
    except OSError as error:
        raise InputError(
            f"{source}: cannot be read ({error.strerror or error}). Give a CSV, Excel or Parquet file."
        ) from None


def is_text(path: Path) -> bool:
    """Whether there is such a file, of a kind that is read as lines of text."""
    return path.is_file() and path.suffix.lower() not in _PARQUET + _WORKBOOKS + _OTHER_FORMATS


def file_hash(path: Path) -> str:
    """The SHA-256 by which `run.json` records an input file."""
    with path.open("rb") as stream:
        return file_digest(stream, "sha256").hexdigest()


def _from_file(path: Path, sheet: str | None) -> Table:
    if path.suffix.lower() in _WORKBOOKS:
        return read_workbook(path, sheet)
    if sheet:
        raise InputError(f"{path}: only a workbook has sheets. Remove {option('sheet')}.")
    if path.suffix.lower() in _PARQUET:
        return _from_frame(_read_parquet(path), str(path), first_row=1)
    if path.suffix.lower() in _OTHER_FORMATS:
        raise InputError(
            f"{path}: {path.suffix} files are not read. Save the table as CSV, Excel or Parquet."
        )
    return read_delimited(path)


def _read_parquet(path: Path) -> pd.DataFrame:
    from pyarrow.parquet import ParquetFile

    try:
        with path.open("rb") as stream:
            file = ParquetFile(stream)
            limits.ROWS.check(file.metadata.num_rows, str(path))
            return file.read().to_pandas()
    except pa.ArrowException:
        raise InputError(f"{path}: this is not a whole Parquet file. Export it again.") from None


def _from_frame(frame: pd.DataFrame, source: str, first_row: int) -> Table:
    limits.ROWS.check(len(frame), source)
    cells = frame.set_axis(pd.RangeIndex(first_row, first_row + len(frame)))
    for level in range(frame.index.nlevels):
        labels = frame.index.get_level_values(level)
        name = column_name(labels.name)
        if name not in ROLES and labels.inferred_type in ("datetime64", "datetime", "date", "period"):
            name = "date"
        if name in ROLES and name not in map(column_name, cells.columns):
            cells = cells.assign(**{name: labels})
    return Table(source, cells.dropna(how="all"))


def _tidy(table: Table) -> Table:
    if table.cells.empty:
        raise InputError(
            f"{table.source}: there are no rows of data. Give a header, then a row for each day."
        )
    names = [column_name(header) or f"unnamed_{at}" for at, header in enumerate(table.cells.columns, 1)]
    if (repeated := pd.Index(names).duplicated()).any():
        raise InputError(
            f"{table.source}: two columns are called {names[repeated.argmax()]!r}. Rename or remove one."
        )
    headings = {name: " ".join(str(header).split()) for name, header in zip(names, table.cells, strict=True)}
    return Table(table.source, table.cells.set_axis(names, axis="columns"), table.usual_decimal, headings)
