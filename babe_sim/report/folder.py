"""Run folders: what is in one, and how it is written without harm to what was there."""

import json
import re
from collections.abc import Mapping
from importlib.metadata import version
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeAlias

import pandas as pd

from babe_sim.errors import InputError
from babe_sim.report.run_page import run_page
from babe_sim.simulation.results import Results
from babe_sim.simulation.scenario import Scenario

FORMAT_VERSION = 1
"""Of run folders."""

RECORD = "run.json"

Content: TypeAlias = pd.DataFrame | str


def write_run(results: Results, folder: str | Path, csv: bool = False) -> None:
    """Write a replay's run folder. With `csv`, the ledger is written as `forecasts.csv` too."""
    files: dict[str, Content] = {
        "forecasts.parquet": results.forecasts,
        "metrics.csv": results.metrics,
        "rankings.csv": results.rankings,
        "report.html": run_page(results),
    }
    if "dynamic" in results.models:
        files |= {"receipts.parquet": results.receipts, "effects.csv": results.effects}
    if csv:
        files["forecasts.csv"] = results.forecasts
    write_folder(Path(folder), files, {"command": "run", **scenario_record(results.scenario)})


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
        "synthetic": scenario.truth is not None,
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
    """
    earlier = _files_of_earlier_run(folder)
    for name in (*files, RECORD):
        if (folder / name).exists() and name not in earlier:
            raise InputError(f"{folder / name} is not from an earlier run. Move it, or choose another --out.")
    head = {"format_version": FORMAT_VERSION, "package_version": version("babe-sim")}
    described = json.dumps({**head, **record, "files": sorted(files)}, indent=2, ensure_ascii=False)
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".writing-", dir=folder) as aside:
        for name, content in {**files, RECORD: described + "\n"}.items():
            _write(Path(aside, name), content)
        for name in (*files, RECORD):
            Path(aside, name).replace(folder / name)
    for name in earlier - {*files, RECORD}:
        (folder / name).unlink()


def _files_of_earlier_run(folder: Path) -> set[str]:
    try:
        listed = {RECORD, *json.loads((folder / RECORD).read_text(encoding="utf-8"))["files"]}
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return set()
    return {path.name for path in folder.iterdir() if path.name in listed}


def _write(path: Path, content: Content) -> None:
    if isinstance(content, str):
        path.write_text(content, encoding="utf-8")
    elif path.suffix == ".parquet":
        content.to_parquet(path, index=False)
    else:
        as_text(content).to_csv(path, index=False)


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would run as a formula.

    >>> as_text(pd.DataFrame({"product": ["=SUM(A1)", "-5", "wors"]}))["product"].tolist()
    ["'=SUM(A1)", '-5', 'wors']
    """
    formula = re.compile(r"(?![+-]?[\d.]+$)\s*[=+\-@]")
    table = table.copy(deep=False)
    for name in table.select_dtypes(exclude=["number", "bool", "datetime"]):
        if risky := [text for text in table[name].dropna().unique() if formula.match(str(text))]:
            table[name] = table[name].astype(object).replace({text: f"'{text}" for text in risky})
    return table
