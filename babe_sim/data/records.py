"""The rows of a file of sales in one standard form, which a run folder keeps and later exports extend."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from io import BytesIO
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import parquet

from babe_sim.data import limits
from babe_sim.data.frequency import Frequency
from babe_sim.errors import InputError

KEYS = ["date", "branch", "product"]
FIGURES = ["sales", "open", "sold_out", "leftover"]

FORMAT_VERSION = 1
"""Of a file of records."""

_MARK = b"babe-sim"
"""The key in a Parquet file's metadata that tells one of ours."""


class Window(NamedTuple):
    """What an export speaks for."""

    first: np.datetime64
    last: np.datetime64
    branches: frozenset[str]


@dataclass(frozen=True, eq=False)
class Records:
    """What the rows said, before any day is judged, summed or joined to a driver file.

    Those steps go by the days before, so an export is put together with the past here, and read as one file.
    """

    rows: pd.DataFrame
    """The `KEYS`, `sales`, any other `FIGURES`, and the columns that are or may become drivers."""
    frequency: Frequency
    wide: bool = False
    """Whether they are a wide table's cells, where an empty one is no row."""
    till: bool = False
    """Whether they are lines to add up."""
    stock: Sequence[str] = ()
    """Which of `sold_out` and `leftover` tell of the stock. The user may have said that one does not."""
    spliced: bool = False
    """Whether they come from several files."""
    window: Window | None = None
    """That of the latest export. Records that were stored have none, and are a whole history."""

    @property
    def last_sales(self) -> np.datetime64:
        dates = self.plain("date")
        return np.datetime64(dates.where(self.rows.sales.notna(), dates.min()).max(), "D")

    def plain(self, name: str) -> pd.Series:
        """A column of numbers or dates as such. Most are held as categories, in an eighth of the memory."""
        column = self.rows[name]
        is_packed = isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype.kind in "fM"
        return column.astype(column.cat.categories.dtype) if is_packed else column

    def frame(self) -> pd.DataFrame:
        return self.rows.assign(**{name: self.plain(name) for name in self.rows})

    def holds(self, other: "Records") -> bool:
        """Whether every sale of the other's is among these."""
        ours, theirs = (
            pd.util.hash_pandas_object(
                each.rows[[*KEYS, "sales"]].assign(date=each.plain("date").dt.as_unit("s")), index=False
            )
            for each in (self, other)
        )
        return bool(theirs[other.rows.sales.notna().to_numpy()].isin(ours).all())

    def content(self) -> bytes:
        """As a Parquet file."""
        form: dict[str, object] = {name: getattr(self, name) for name in ("wide", "till", "stock", "spliced")}
        form |= {"format_version": FORMAT_VERSION, "frequency": asdict(self.frequency)}
        keys = pd.DataFrame({name: self.plain(name).array for name in KEYS})
        order = keys.sort_values(KEYS, kind="stable").index
        # Column by column, so that only one of them is ever held twice.
        table = pa.table({name: pa.array(self.plain(name).take(order)) for name in self.rows})
        content = BytesIO()
        parquet.write_table(
            table.replace_schema_metadata({_MARK: json.dumps(form)}), content, compression="zstd"
        )
        return content.getvalue()

    @classmethod
    def stored(cls, path: Path) -> Self | None:
        """Those of a file that `content` made, or None if it is any other."""
        try:
            with path.open("rb") as stream:
                file = parquet.ParquetFile(stream)
                form = json.loads((file.schema_arrow.metadata or {})[_MARK])
                if form.pop("format_version") > FORMAT_VERSION:
                    raise InputError(f"{path} is from a newer release. Upgrade babe-sim.")
                limits.ROWS.check(file.metadata.num_rows, str(path))
                rows = file.read(use_threads=False).to_pandas(use_threads=False)
                rows.index += 1
                return cls(rows, Frequency(**form.pop("frequency")), **form)
        except (OSError, KeyError, TypeError, AttributeError, json.JSONDecodeError, pa.ArrowException):
            return None
