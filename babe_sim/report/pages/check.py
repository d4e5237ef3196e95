"""The data check as a report of its own."""

from pathlib import Path

from babe_sim.data.check import DataCheck
from babe_sim.report.page import render
from babe_sim.scenario.scenario import Scenario
from babe_sim.storage.folder import Content, scenario_record, write_folder


def write_check(check: DataCheck, scenario: Scenario, folder: Path) -> None:
    page = render(
        "check.html",
        title=scenario.title,
        synthetic=scenario.truth is not None,
        check=check,
    )
    files: dict[str, Content] = {"report.html": page, "check.csv": check.table()}
    write_folder(folder, files, {"command": "check", **scenario_record(scenario)})
