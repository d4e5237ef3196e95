"""Output folders: claiming one before the work, and writing it without harm to what was there."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import asdict, dataclass, replace
from itertools import count
from os.path import lexists
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from warnings import warn

import pandas as pd

from babe_sim.data.tables.sources import file_hash
from babe_sim.errors import InputError
from babe_sim.scenario.scenario import Scenario
from babe_sim.storage.checkpoint import FINISHED, UNFINISHED, saved_pools
from babe_sim.storage.history import LATEST
from babe_sim.storage.provenance import input_names
from babe_sim.storage.record import Output, record_content, recorded_outputs
from babe_sim.storage.spreadsheet import write_csv, write_workbook
from babe_sim.storage.swap import (
    LOCK,
    RECORD,
    STAGE,
    FolderBusy,
    SwapFailed,
    leftovers,
    locked,
    spare_path,
    swap,
)

Content: TypeAlias = pd.DataFrame | dict[str, pd.DataFrame] | str | bytes | Path
"""A table, a workbook's sheets, text, bytes, or a finished file in the claimed folder, to move into place."""


@dataclass(frozen=True)
class Claim:
    """A locked folder, with the files that must come to no harm."""

    folder: Path
    inputs: tuple[Path, ...]
    tell: Callable[[str], object]
    """Is given a sentence about each file that is moved aside."""

    @property
    def stage(self) -> Path:
        """Where new files wait for the swap."""
        return self.folder / STAGE / "new"

    def is_input(self, name: str) -> bool:
        return any(same_file(self.folder / name, path) for path in self.inputs)

    def refuse_to_overwrite_inputs(self, names: Iterable[str]) -> None:
        for name in filter(self.is_input, (*names, "report.html", RECORD)):
            raise InputError(
                f"{self.folder / name} is an input, and would be overwritten. Choose another --out."
            )


_held: ContextVar[Claim | None] = ContextVar("claim", default=None)


@contextmanager
def claimed(
    folder: Path, inputs: Iterable[Path] = (), tell: Callable[[str], object] = warn
) -> Iterator[Claim]:
    """Make and lock a folder. A claim within another on the same folder only adds its inputs.

    The folders made for it are removed again if they stay empty.
    """
    with ExitStack() as stack:
        if (outer := _held.get()) and outer.folder == folder:
            claim = replace(outer, inputs=(*outer.inputs, *inputs))
        else:
            made = [each for each in (folder, *folder.parents) if not each.exists()]
            folder.mkdir(parents=True, exist_ok=True)
            stack.callback(_remove_if_empty, made)
            stack.enter_context(locked(folder))
            claim = Claim(folder, tuple(inputs), tell)
            claim.stage.mkdir(parents=True)
        stack.callback(_held.reset, _held.set(claim))
        yield claim


@contextmanager
def new_folder(name: str, tell: Callable[[str], object] = warn) -> Iterator[Claim]:
    """Claim the first of `results/name`, `results/name-2`, … that no other command has used or claimed."""
    for number in count(1):
        folder = Path("results", name if number == 1 else f"{name}-{number}")
        # One with leftovers is claimed too, since nothing else would ever clear them away.
        if folder.exists() and not leftovers(folder):
            continue
        with ExitStack() as stack:
            try:
                claim = stack.enter_context(claimed(folder, tell=tell))
            except FolderBusy:
                continue
            if {path.name for path in folder.iterdir()} <= {LOCK, STAGE}:
                yield claim
                return


def scenario_inputs(scenario: Scenario) -> list[Path]:
    """Its data file and driver files."""
    return [scenario.folder / Path(name).expanduser() for name in input_names(scenario.settings.data)]


def scenario_record(scenario: Scenario) -> dict[str, Any]:
    """What `run.json` says of a scenario. Its `inputs` are for `write_folder` to spare, and not stored."""
    dates = scenario.history.dates
    return {
        "scenario": {
            "name": scenario.name,
            **scenario.settings.model_dump(mode="json"),
            "test_days": scenario.test_days,
        },
        "seed": scenario.settings.seed,
        "input_hash": scenario.input_hash(),
        "code": {name: model.code for name, model in scenario.own.items() if model.code},
        "synthetic": scenario.is_synthetic,
        "frequency": asdict(scenario.history.frequency),
        "first_scored_date": str(dates[scenario.first_scored]),
        "notes": [note.removeprefix(f"{scenario.folder}{os.sep}") for note in scenario.history.notes],
        "inputs": scenario_inputs(scenario),
    }


def write_folder(folder: Path, files: Mapping[str, Content], record: Mapping[str, Any]) -> None:
    """Write files and their `run.json`, all or none, in place of those that the same command wrote before.

    Nothing else is removed: a changed output, or any other file that is in the way, is moved aside.
    """
    record, command = dict(record), record["command"]
    with claimed(folder, record.pop("inputs", ())) as claim:
        claim.refuse_to_overwrite_inputs(files.keys() - {LATEST})
        ready = {name: _written(claim.stage / name, content) for name, content in files.items()}
        outputs = {name: Output(command, file_hash(path)) for name, path in ready.items() if "/" not in name}
        try:
            subfolders = {name.partition("/")[0] for name in files if "/" in name}
            room = _room(claim, command, [*outputs, *(n for n in subfolders if not (folder / n).is_dir())])
            ready[RECORD] = claim.stage / RECORD
            ready[RECORD].write_bytes(
                record_content(record | {"files": sorted(files)}, room.staying | outputs)
            )
            leaving = room.moves | (_old_checkpoints(folder, ready.values()) if command == "run" else {})
            # All that is old leaves before anything new arrives, and the record is first out and last in.
            # So whoever looks in between finds a folder that is incomplete, and never one that is mixed.
            swap(folder, [*leaving.items(), *((path, folder / name) for name, path in ready.items())])
        except PermissionError as error:
            raise SwapFailed(
                f"{error.filename or folder} cannot be replaced, so {folder} stays as it was. "
                "If Excel or another program has it open, close it and try again."
            ) from None
        if command == "run":
            _remove_if_empty([folder / FINISHED, folder / UNFINISHED])
        for note in room.notes:
            claim.tell(note)


class _Room(NamedTuple):
    """What becomes of the files that a folder holds."""

    moves: dict[Path, Path]
    staying: dict[str, Output]
    """Other commands' outputs, under the names that they will have."""
    notes: list[str]


def _room(claim: Claim, command: str, wanted: Collection[str]) -> _Room:
    """Plan to clear away the command's earlier outputs, and whatever else has one of the wanted names."""
    folder, room = claim.folder, _Room({}, {}, [])
    recorded = recorded_outputs(folder)
    for name in dict.fromkeys([RECORD, *wanted, *recorded]):
        path, output = folder / name, recorded.get(name)
        own = output is not None and output.command == command
        if not lexists(path) or (own and claim.is_input(name)):
            continue
        if output and not own and name not in (RECORD, *wanted):
            room.staying[name] = output
        elif not (output and output.is_intact(path)):
            room.moves[path] = aside = spare_path(path)
            changed = "has been changed" if output and output.sha256 else "may hold your own work"
            room.notes.append(f"{path} {changed}, so it is kept as {aside.name}.")
        elif own:
            room.moves[path] = folder / STAGE / "old" / name
        else:
            room.moves[path] = aside = spare_path(path, f"from-{output.command}")
            room.staying[aside.name] = output
            room.notes.append(f"{path} is from babe-sim {output.command}, so it is kept as {aside.name}.")
    return room


def _old_checkpoints(folder: Path, new: Collection[Path]) -> dict[Path, Path]:
    """Only a run writes these, and one that stayed, recorded or not, would pass for the new run's."""
    pools = {path for stage in (FINISHED, UNFINISHED) for path in saved_pools(folder / stage)}
    old = sorted(pools - set(new)) + [folder / LATEST] * (folder / LATEST).is_file()
    return {path: folder / STAGE / "old" / path.relative_to(folder) for path in old}


def _written(path: Path, content: Content) -> Path:
    if isinstance(content, Path):
        return content
    path.parent.mkdir(exist_ok=True)
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif isinstance(content, str):
        path.write_text(content, encoding="utf-8")
    elif isinstance(content, dict):
        write_workbook(content, path)
    elif path.suffix == ".parquet":
        content.to_parquet(path, index=False)
    else:
        write_csv(content, path)
    return path


def same_file(first: Path, second: Path) -> bool:
    """Whether both exist and are one, however they are spelt or linked."""
    return first.exists() and second.exists() and first.samefile(second)


def _remove_if_empty(folders: Iterable[Path]) -> None:
    for folder in folders:
        with suppress(OSError):
            folder.rmdir()
