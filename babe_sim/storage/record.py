"""A run folder's record, `run.json`: writing it, and reading the folder back by it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, Self

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import ParquetFile

from babe_sim.data.frequency import Frequency
from babe_sim.data.tables.sources import file_hash
from babe_sim.errors import InputError
from babe_sim.storage.swap import RECORD, FolderBusy, recover

FORMAT_VERSION = 1
"""Of run folders."""

BATCH_ROWS = 100_000
"""Larger batches are a little faster, and take more memory."""

LEDGER, ORDERS = "forecasts.parquet", "orders.parquet"

LABELS = ["branch", "product", "model"]

_BLANK = "0" * 64
"""A record cannot hold its own hash, so it is hashed with this in that place."""


class Output(NamedTuple):
    """A file as a command wrote it, to tell whether it has changed since."""

    command: str
    sha256: str | None
    """Earlier releases kept none."""

    def is_intact(self, path: Path) -> bool:
        if not (self.sha256 and path.is_file()):
            return False
        if path.suffix != ".json":
            return file_hash(path) == self.sha256
        blanked = path.read_bytes().replace(self.sha256.encode(), _BLANK.encode())
        return sha256(blanked).hexdigest() == self.sha256


def record_content(record: Mapping[str, Any], outputs: Mapping[str, Output]) -> bytes:
    """The record, with its versions, and under `sha256` the hashes of these files and its own, by command."""
    record = {"format_version": FORMAT_VERSION, "package_version": version("babe-sim"), **record}
    hashes: dict[str, dict[str, str | None]] = {}
    for name, output in sorted({**outputs, RECORD: Output(record["command"], _BLANK)}.items()):
        hashes.setdefault(output.command, {})[name] = output.sha256
    content = (json.dumps({**record, "sha256": hashes}, indent=2, ensure_ascii=False) + "\n").encode()
    return sha256(content).hexdigest().encode().join(content.rsplit(_BLANK.encode(), 1))


def recorded_outputs(folder: Path) -> dict[str, Output]:
    """By name. Only files that are really in the folder count, whatever its record says."""
    with suppress(FileNotFoundError, IsADirectoryError, ValueError, KeyError, TypeError, AttributeError):
        record = json.loads((folder / RECORD).read_bytes())
        hashes = record.get("sha256") or {record["command"]: dict.fromkeys([*record["files"], RECORD])}
        present = {path.name for path in folder.iterdir()}
        return {
            name: Output(command, str(digest) if digest else None)
            for command, files in hashes.items()
            for name, digest in files.items()
            if name in present and command.isalpha()
        }
    return {}


@dataclass(frozen=True, eq=False)
class StoredRun:
    """A finished run's folder, with its ledger read a batch at a time."""

    folder: Path
    record: dict[str, Any]
    """Its `run.json`."""

    @classmethod
    def open(cls, folder: str | Path, name: str = RECORD) -> Self:
        """`name` is that of its record, which may be a renamed copy."""
        folder, advice = Path(folder).expanduser(), "Give a folder that babe-sim run wrote."
        recover(folder)
        try:
            record = json.loads((folder / name).read_bytes())
            if record["format_version"] > FORMAT_VERSION:
                problem = f"it has the newer format {record['format_version']}. Upgrade babe-sim."
            elif record["command"] != "run":
                problem = f"it is from babe-sim {record['command']}, and is not a run. {advice}"
            elif not isinstance(record["scenario"], dict):
                problem = f"its {name} has no settings. {advice}"
            else:
                return cls(folder, record)
        except (FileNotFoundError, NotADirectoryError):
            problem = f"it is not a run folder, since it has no run.json. {advice}"
        except (ValueError, KeyError, TypeError):
            problem = f"its {name} is damaged, or another program's. {advice}"
        raise InputError(f"{folder}: {problem}")

    @property
    def settings(self) -> dict[str, Any]:
        """All that may set it apart from another run, under names such as `data.file`."""
        settings = dict(flattened(self.record["scenario"]))
        fingerprint = str(self.record.get("input_hash"))[:12]
        return settings | {"input_hash": fingerprint, "package_version": self.record.get("package_version")}

    @property
    def frequency(self) -> Frequency:
        return recorded_frequency(self.record)

    def has_changed(self, name: str, path: Path) -> bool:
        """Whether a file is known to differ from the one that the run wrote under this name."""
        digest = self.record.get("sha256", {}).get("run", {}).get(name)
        return bool(digest) and not Output("run", str(digest)).is_intact(path)

    def scored(self, *columns: str) -> Iterator[pd.DataFrame]:
        """The ledger's rows that have an actual: the keys, `actual`, these columns and any of stock."""
        for batch in self._batches(LEDGER, ["horizon", "actual", *columns], ("sold_out", "stock")):
            if len(rows := batch.dropna(subset="actual")):
                yield rows

    @property
    def has_orders(self) -> bool:
        return bool(self.record["scenario"].get("ordering"))

    def orders(self) -> Iterator[pd.DataFrame]:
        """The keys and the `cost` of its orders."""
        return self._batches(ORDERS, ["cost"])

    def _batches(self, file: str, columns: list[str], optional: Iterable[str] = ()) -> Iterator[pd.DataFrame]:
        path, names = self.folder / file, ["date", *LABELS, *columns]
        try:
            with path.open("rb") as stream:
                if self.open(self.folder).record != self.record:
                    raise FolderBusy(
                        f"Another run replaced {self.folder} while it was being read. Try again."
                    )
                ledger = ParquetFile(stream, read_dictionary=LABELS, pre_buffer=False)
                names += [name for name in optional if name in ledger.schema_arrow.names]
                for batch in ledger.iter_batches(BATCH_ROWS, columns=names):
                    yield batch.to_pandas()[names]
        except (OSError, KeyError, pa.ArrowException):
            raise InputError(f"{path}: this ledger is missing or damaged. Repeat the run.") from None


def recorded_frequency(record: Mapping[str, Any]) -> Frequency:
    """A record that names none is of days."""
    return Frequency(**record.get("frequency", {}))


def flattened(settings: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each key with its value, under a name such as `data.file`."""
    for name, value in settings.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
