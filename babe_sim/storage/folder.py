"""Run folders: what is in one, and how it is written without harm to what was there."""

from collections.abc import Collection, Mapping
from importlib.metadata import version
from os.path import lexists
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import pandas as pd

from babe_sim.data.tables.sources import file_hash
from babe_sim.scenario.scenario import Scenario
from babe_sim.storage.authorship import Output, record_content, recorded_outputs
from babe_sim.storage.checkpoint import FINISHED, UNFINISHED, saved_shards
from babe_sim.storage.claim import Claim, claimed, remove_if_empty, scenario_inputs
from babe_sim.storage.spreadsheet import write_csv
from babe_sim.storage.stored_run import FORMAT_VERSION
from babe_sim.storage.swap import RECORD, STAGE, SwapFailed, spare_path, swap

Content: TypeAlias = pd.DataFrame | str | Path
"""A table, text, or a finished file in the claimed folder, to move into place."""


class _Room(NamedTuple):
    """What becomes of the files that a folder holds."""

    moves: dict[Path, Path]
    staying: dict[str, Output]
    """Other commands' outputs, under the names that they will have."""
    notes: list[str]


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
        "synthetic": scenario.is_synthetic,
        "first_scored_date": str(dates[scenario.first_scored]),
        "notes": list(scenario.history.notes),
        "inputs": scenario_inputs(scenario),
    }


def write_folder(folder: Path, files: Mapping[str, Content], record: Mapping[str, Any]) -> None:
    """Write files and their `run.json`, all or none, in place of those that the same command wrote before.

    Nothing else is removed: a changed output, or any other file that is in the way, is moved aside.
    """
    record = {"format_version": FORMAT_VERSION, "package_version": version("babe-sim"), **record}
    command = record["command"]
    with claimed(folder, record.pop("inputs", ())) as claim:
        claim.refuse_to_overwrite_inputs(files)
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
            remove_if_empty([folder / FINISHED, folder / UNFINISHED])
        for note in room.notes:
            claim.tell(note)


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
    shards = {path for stage in (FINISHED, UNFINISHED) for path in saved_shards(folder / stage)}
    return {path: folder / STAGE / "old" / path.relative_to(folder) for path in sorted(shards - set(new))}


def _written(path: Path, content: Content) -> Path:
    if isinstance(content, Path):
        return content
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
    elif path.suffix == ".parquet":
        content.to_parquet(path, index=False)
    else:
        write_csv(content, path)
    return path
