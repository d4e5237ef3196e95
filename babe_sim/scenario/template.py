"""Settings written out as a commented scenario file to start from."""

import os
from pathlib import Path
from typing import Any

import tomlkit

from babe_sim.data.calendar import CALENDAR
from babe_sim.data.frequency import Frequency
from babe_sim.errors import InputError
from babe_sim.scenario.scenario import Scenario

MEANINGS = {
    "title": "The heading of the report.",
    "test_days": "How many of the last days are scored. By default, the last third.",
    "horizon": "Forecast from 1 to this many days ahead.",
    "models": "The models to compare.",
    "file": "The sales, relative to this file.",
    "unit": "What sales are counted in, for the report.",
    "sheet": "The sheet of the workbook.",
    "date": "The column of dates.",
    "branch": "The column of branches.",
    "product": "The column of products.",
    "sales": "The column of sales, or one for each product.",
    "open": "The column that marks closed days.",
    "sold_out": "The column that marks the days on which the stock ran out.",
    "leftover": "The column of usable units left at closing time.",
    "drivers": "Use exactly these columns as drivers. Each must be known before the day's sales.",
    "categories": "Drivers whose numbers are labels, rather than amounts.",
    "known_ahead": "Columns that are known before the day's sales, though they do not look it.",
    "driver_files": "Further files of drivers, relative to this file.",
    "country": "Adds this country's public holidays.",
    "sum_lines": "Add up till lines into daily sales.",
    "period": "The weeks or months that days are summed to, or that the rows are.",
    "absent": "What a day without a row means: zero or unknown.",
    "date_order": "day-first or month-first.",
    "decimal": "The decimal mark.",
    "encoding": "The code page of files that are not in Unicode.",
}


def write_scenario(scenario: Scenario, path: Path) -> None:
    """Write a new file that reads the data as `scenario` did."""
    if path.suffix.lower() != ".toml":
        raise InputError(f"{path}: a scenario file's name ends in .toml. Choose such a name.")
    text = _text(scenario, path.parent)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise InputError(f"{path} exists, and is never overwritten. Choose another name.") from None


def _text(scenario: Scenario, folder: Path) -> str:
    settings, frequency = scenario.settings, scenario.history.frequency
    stated = settings.model_dump(mode="json", exclude_defaults=True)
    data = stated.pop("data", {})
    if "file" in data:
        data["file"] = relative_path(scenario.folder / data["file"], folder)
    if "driver_files" in data:
        data["driver_files"] = [
            relative_path(scenario.folder / Path(file).expanduser(), folder) for file in data["driver_files"]
        ]
    # Tables come last, or a suggested key would fall into one.
    headed = [key for key, value in stated.items() if isinstance(value, dict) or key == "interventions"]
    tables = {key: stated.pop(key) for key in headed}
    drivers = [driver.name for driver in scenario.history.drivers if driver not in CALENDAR]
    defaults = {"test_days": scenario.test_days, "horizon": settings.horizon, "models": settings.models}
    blocks = [
        "# A babe-sim scenario. To change a setting that starts with #, remove the # and edit its value.\n",
        *_entries({"title": scenario.title} | stated, defaults, frequency),
        "[data]\n",
        *_entries(data | {"unit": settings.data.unit}, {"drivers": drivers}, frequency),
        *(tomlkit.dumps({name: table}) for name, table in tables.items()),
    ]
    return "\n".join(blocks)


def _entries(stated: dict[str, Any], suggested: dict[str, Any], frequency: Frequency) -> list[str]:
    """Each key under its meaning. One that is only suggested is commented out."""
    return [
        (f"# {frequency.worded(MEANINGS[key])}\n" if key in MEANINGS else "")
        + ("" if key in stated else "# ")
        + tomlkit.dumps({key: stated.get(key, suggested.get(key))})
        for key in stated | suggested
    ]


def relative_path(path: Path, folder: Path) -> str:
    """A path as seen from a folder."""
    # Resolved, because `..` climbs out of a linked folder's target and not out of the link.
    path = path.parent.resolve() / path.name
    try:
        return Path(os.path.relpath(path, folder.resolve())).as_posix()
    except ValueError:  # On another Windows drive.
        return path.as_posix()
