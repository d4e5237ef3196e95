"""`babe-sim run`."""

from contextlib import closing
from typing import Annotated

from typer import Context, Exit, Option

from babe_sim.cli import options
from babe_sim.cli.output import output_folder, print_table, progress, say
from babe_sim.cli.scenario import load_scenario


def run(
    context: Context,
    source: options.Source,
    out: options.Out = None,
    until: Annotated[
        str | None, Option(metavar="DATE", help="Stop after this day, as in 2024-12-31.")
    ] = None,
    resume: options.Resume = None,
    workers: options.Workers = 1,
    scheduler: options.Scheduler = None,
    csv: options.Csv = False,
) -> None:
    """Replay sales day by day, score the forecasts, and write a report."""
    from babe_sim.execution.batch import replay_pools
    from babe_sim.execution.executor import WorkersLost
    from babe_sim.models.registry import model
    from babe_sim.report.columns import amount
    from babe_sim.report.run.folder import write_pools
    from babe_sim.report.run.verdict import verdict
    from babe_sim.storage.checkpoint import UNFINISHED, Checkpoint
    from babe_sim.storage.swap import SwapFailed
    from babe_sim.studies.references import summary

    scenario = load_scenario(context, source)
    tables = ["forecasts.parquet", "metrics.csv", "rankings.csv"] + ["forecasts.csv"] * csv
    tables += ["receipts.parquet"] * any(model(name).has_receipts for name in scenario.settings.models)
    tables += ["effects.csv"] * any(model(name).has_effects for name in scenario.settings.models)
    with output_folder(out, scenario.name, tables, scenario) as folder:
        checkpoint = Checkpoint(resume) if resume else None
        if checkpoint:
            as_read, scenario = scenario.history, checkpoint.adopt(scenario)
            say(*(note for note in scenario.history.notes if note not in as_read.notes))
        scored, stop = scenario.history.dates[scenario.split().scored], scenario.days_until(until)
        say(f"{scenario.title}: {len(scenario.history.series)} series, scored {scored[0]} to {scored[-1]}.")
        try:
            with progress("Replaying") as show:
                parts = replay_pools(
                    scenario,
                    folder,
                    stop=stop,
                    resume=checkpoint,
                    workers=workers,
                    scheduler=scheduler,
                    progress=show,
                )
                with closing(parts):
                    results = write_pools(scenario, parts, folder, csv)
        except KeyboardInterrupt:
            advice = f" To carry on, give the same command with --resume {folder}"
            say("Stopped." + (advice if (folder / UNFINISHED).exists() else ""))
            raise Exit(130) from None
        except (WorkersLost, SwapFailed) as error:
            if (folder / UNFINISHED).exists():
                raise type(error)(f"{error} To carry on, add --resume {folder}") from None
            raise

    table = summary(results)
    print_table(
        {
            "one day ahead": table.model,
            "MAE": table.mae.map(amount),
            "MAPE %": table.mape.map(amount),
            "Theil's U": table.theil_u.map(amount),
            "in 80% interval": table.coverage.map("{:.0%}".format, na_action="ignore").fillna("–"),
        }
    )
    say(*verdict(results), "", f"Report: {folder / 'report.html'}")
