"""`babe-sim check`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from babe_sim.cli import options
from babe_sim.cli.output import output_folder, say
from babe_sim.cli.scenario import load_scenario


def check(
    context: Context,
    source: options.Source,
    write_scenario: Annotated[
        Path | None, Option(metavar="FILE.toml", help="Write a commented scenario file to start from.")
    ] = None,
    out: Annotated[
        Path | None, Option(metavar="DIR", file_okay=False, help="Also write a report, and every row found.")
    ] = None,
) -> None:
    """Say what is in a sales file, and what in it looks wrong."""
    from babe_sim.data.check import data_check
    from babe_sim.report.page import render
    from babe_sim.scenario import template as scenario_file
    from babe_sim.storage.folder import scenario_record, write_folder

    scenario = load_scenario(context, source)
    with output_folder(out, "check", ["check.csv"], scenario) if out else nullcontext():
        found = data_check(scenario.history)
        say("", f"{scenario.title}: {found.span}", found.verdict)
        for finding in found.findings:
            if finding.kind not in ("left out", "note"):  # Loading has printed those.
                details = [finding.advice, *(f"- {example}" for example in finding.examples)]
                say(
                    "",
                    f"{'!' if finding.doubtful else '·'} {finding.headline}",
                    *(f"  {line}" for line in details),
                )
        say("")
        if write_scenario:
            scenario_file.write_scenario(scenario, write_scenario)
            say(f"Scenario: {write_scenario}")
        if out:
            page = render("check.html", title=scenario.title, synthetic=bool(scenario.truth), check=found)
            record = {"command": "check", **scenario_record(scenario)}
            write_folder(out, {"report.html": page, "check.csv": found.table()}, record)
    if out:
        say(f"Report: {out / 'report.html'}", f"Every row: {out / 'check.csv'}")
    elif any(finding.cells is not None or finding.doubtful for finding in found.findings):
        say("To list every row, add --out DIR.")
