"""`babe-sim sweep`."""

from typing import Annotated

from typer import Context, Option

from babe_sim.cli import options
from babe_sim.cli.output import output_folder, print_table, progress, say
from babe_sim.cli.scenario import load_scenario
from babe_sim.errors import InputError

SHOWN = 24
"""Combinations whose verdicts are printed. The report has them all."""


def sweep(
    context: Context,
    source: options.Source,
    vary: Annotated[
        list[str] | None,
        Option(
            metavar="KEY=A,B",
            help="A scenario key and its values, as in classic.forgetting=0.99,1. Repeatable.",
        ),
    ] = None,
    count: Annotated[int, Option(min=1, metavar="N", help="How many seeds for each combination.")] = 1,
    out: options.Out = None,
    workers: options.Workers = 1,
    scheduler: options.Scheduler = None,
) -> None:
    """Replay every combination of some keys' values, and name the best model of each."""
    from babe_sim.report.pages.savings import printed
    from babe_sim.report.pages.sweep import basis, savings_tables, write_sweep
    from babe_sim.studies import sweeps
    from babe_sim.studies.grid import described

    values = _by_key(vary or [])
    scenario = load_scenario(context, source)
    tables = ["sweep.csv", "ranking.csv"] + ["savings.csv"] * bool(scenario.settings.ordering)
    with output_folder(out, f"{scenario.name}-sweep", tables, scenario) as folder:
        with progress("Sweeping") as show:
            found = sweeps.sweep(scenario, values, count, workers, show, scheduler=scheduler)
        write_sweep(found, folder)

    say(f"{scenario.title}{', with synthetic sales' if found.is_synthetic else ''}.", basis(found), "")
    if 0 < len(found.cost_cells) <= SHOWN:
        for heading, rows in savings_tables(found):
            say(*filter(None, [heading]))
            print_table(printed(rows))
    elif 1 < len(found.cells) <= SHOWN and len(found.ranking) > len(found.cells) and not found.censored:
        for cell in found.cells:
            say(f"{described(cell.at)}: {cell.ranking.leaders} ({cell.ranking.certainty})")
        say("")
    tunings = (each.sentence for each in found.cost_tunings + found.tunings)
    say(*found.verdict, *tunings, f"Report: {folder / 'report.html'}")


def _by_key(given: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for each in given:
        key, equals, text = (part.strip() for part in each.partition("="))
        if not (key and equals):
            raise InputError(f"--vary {each}: write a key and its values, as in classic.forgetting=0.99,1.")
        if key in values:
            raise InputError(
                f"--vary has {key} twice. Give all its values at once: {key}={values[key]},{text}"
            )
        values[key] = text
    return values
