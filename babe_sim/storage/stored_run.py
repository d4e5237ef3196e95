"""A finished run's folder, with its ledger read a batch at a time."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from babe_sim.errors import InputError
from babe_sim.storage.swap import RECORD, FolderBusy, recover

FORMAT_VERSION = 1
"""Of run folders."""

BATCH_ROWS = 100_000
"""Larger batches are a little faster, and take more memory."""

LABELS = ["branch", "product", "model"]


@dataclass(frozen=True, eq=False)
class StoredRun:
    folder: Path
    record: dict[str, Any]
    """Its `run.json`."""

    @classmethod
    def open(cls, folder: str | Path) -> Self:
        folder, advice = Path(folder).expanduser(), "Give a folder that babe-sim run wrote."
        recover(folder)
        try:
            record = json.loads((folder / RECORD).read_bytes())
            if record["format_version"] > FORMAT_VERSION:
                problem = f"it has the newer format {record['format_version']}. Upgrade babe-sim."
            elif record["command"] != "run":
                problem = f"it is from babe-sim {record['command']}, and is not a run. {advice}"
            elif not isinstance(record["scenario"], dict):
                problem = f"its run.json has no settings. {advice}"
            else:
                return cls(folder, record)
        except (FileNotFoundError, NotADirectoryError):
            problem = f"it is not a run folder, since it has no run.json. {advice}"
        except (ValueError, KeyError, TypeError):
            problem = f"its run.json is damaged, or another program's. {advice}"
        raise InputError(f"{folder}: {problem}")

    @property
    def settings(self) -> dict[str, Any]:
        """All that may set it apart from another run, under names such as `data.file`."""
        settings = dict(_flattened(self.record["scenario"]))
        fingerprint = str(self.record.get("input_hash"))[:12]
        return settings | {"input_hash": fingerprint, "package_version": self.record.get("package_version")}

    def scored(self, *columns: str) -> Iterator[pd.DataFrame]:
        """The ledger's rows that have an actual: the keys, `actual` and these columns."""
        path, names = self.folder / "forecasts.parquet", ["date", *LABELS, "horizon", "actual", *columns]
        try:
            with path.open("rb") as stream:
                if self.open(self.folder).record != self.record:
                    raise FolderBusy(
                        f"Another run replaced {self.folder} while it was being read. Try again."
                    )
                ledger = ParquetFile(stream, read_dictionary=LABELS, pre_buffer=False)
                for batch in ledger.iter_batches(BATCH_ROWS, columns=names):
                    rows = batch.to_pandas()[names].dropna(subset="actual")
                    if len(rows):
                        yield rows
        except (OSError, KeyError, pa.ArrowException):
            raise InputError(f"{path}: this ledger is missing or damaged. Repeat the run.") from None


def _flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
