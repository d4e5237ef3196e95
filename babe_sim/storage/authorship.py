"""Which command wrote each file of a folder, and whether it has changed since."""

import json
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple

from babe_sim.data.tables.sources import file_hash
from babe_sim.storage.swap import RECORD

_BLANK = "0" * 64
"""A record cannot hold its own hash, so it is hashed with this in that place."""


class Output(NamedTuple):
    """A file as a command wrote it."""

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


def record_content(record: Mapping[str, Any], outputs: Mapping[str, Output]) -> bytes:
    """The record, with the hashes of these files and its own under `sha256`, by command."""
    hashes: dict[str, dict[str, str | None]] = {}
    for name, output in sorted({**outputs, RECORD: Output(record["command"], _BLANK)}.items()):
        hashes.setdefault(output.command, {})[name] = output.sha256
    content = (json.dumps({**record, "sha256": hashes}, indent=2, ensure_ascii=False) + "\n").encode()
    return sha256(content).hexdigest().encode().join(content.rsplit(_BLANK.encode(), 1))
