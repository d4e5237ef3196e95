"""Run folders: what is in one, and how it is written without harm to what was there."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from importlib.metadata import version
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import pandas as pd

from babe_sim.errors import InputError
from babe_sim.report.spreadsheet import write_csv
from babe_sim.simulation.checkpoint import FINISHED
from babe_sim.simulation.scenario import Scenario
from babe_sim.studies.stored_run import FORMAT_VERSION

RECORD = "run.json"

Content: TypeAlias = pd.DataFrame | str | Path
"""A table, text, or a finished file to move in."""


def scenario_record(scenario: Scenario) -> dict[str, Any]:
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
    }


def new_folder(name: str) -> Path:
    """The first of `results/name`, `results/name-2`, … that does not exist, so no earlier run is lost."""
    folders = (Path("results", name if number == 1 else f"{name}-{number}") for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def write_folder(folder: Path, files: Mapping[str, Content], record: Mapping[str, Any]) -> None:
    """Write files and their `run.json`, in place of any earlier run's. Other files are left alone.

    Everything is written aside first, so a failure on the way leaves an earlier run as it was.
    Only another run may replace a run that has a checkpoint.
    """
    if record.get("command") != "run":
        refuse_run_folder(folder)
    refuse_to_overwrite(folder, files)
    earlier = _files_of_earlier_run(folder)
    head = {"format_version": FORMAT_VERSION, "package_version": version("babe-sim")}
    described = json.dumps({**head, **record, "files": sorted(files)}, indent=2, ensure_ascii=False)
    with writing_aside(folder) as aside:
        contents = {**files, RECORD: described + "\n"}
        ready = {name: _written(aside / name, content) for name, content in contents.items()}
        for name, path in ready.items():
            (folder / name).parent.mkdir(exist_ok=True)
            path.replace(folder / name)
    for name in earlier - {*files, RECORD}:
        (folder / name).unlink()


@contextmanager
def writing_aside(folder: Path) -> Iterator[Path]:
    """A passing folder inside `folder`. A failure removes the folders made for it, if they are empty."""
    made = [each for each in (folder, *folder.parents) if not each.exists()]
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with TemporaryDirectory(prefix=".writing-", dir=folder) as aside:
            yield Path(aside)
    except BaseException:
        # One that is not empty stays: it may hold the checkpoint of a stopped run.
        with suppress(OSError):
            for each in made:
                each.rmdir()
        raise


def refuse_run_folder(folder: Path | None) -> None:
    """New results replace a folder's earlier ones, and a checkpoint is too dear to lose that way."""
    if folder and any(folder.glob(f"{FINISHED}/*")):
        raise InputError(f"{folder} holds a run's checkpoint, which would be lost. Choose another --out.")


def refuse_to_overwrite(folder: Path, names: Iterable[str]) -> None:
    """Raise if one of these files is there, and no earlier run wrote it."""
    earlier = _files_of_earlier_run(folder)
    for name in (*names, RECORD):
        if (folder / name).exists() and name not in earlier:
            raise InputError(f"{folder / name} is not from an earlier run. Move it, or choose another --out.")


def _files_of_earlier_run(folder: Path) -> set[str]:
    """Only names that are really in the folder count, whatever its record says."""
    try:
        listed = {RECORD, *json.loads((folder / RECORD).read_text(encoding="utf-8"))["files"]}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()
    present = (*folder.iterdir(), *folder.glob(f"{FINISHED}/*"))
    return {path.relative_to(folder).as_posix() for path in present} & listed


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
