"""`babe-sim explain`."""

from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from babe_sim.cli import options
from babe_sim.cli.output import output_folder, print_table, say
from babe_sim.cli.scenario import load_with_checkpoint
from babe_sim.errors import InputError


def explain(
    context: Context,
    source: options.Source,
    resume: options.StartFrom = None,
    series: options.Series = None,
    date: Annotated[
        str | None,
        Option("--date", metavar="DATE", help="By default, the first day without sales, or else the last."),
    ] = None,
    model: Annotated[str | None, Option(metavar="NAME", help="Any model. By default, the first.")] = None,
    changes: Annotated[
        list[str] | None,
        Option("--set", metavar="DRIVER=VALUE", help="Also forecast with this value. Repeatable."),
    ] = None,
    coming: options.Coming = None,
    out: Annotated[Path | None, Option(metavar="DIR", file_okay=False, help="Also write a report.")] = None,
) -> None:
    """Show the receipt for one forecast. SOURCE may also be a run folder."""
    from babe_sim.forecasting.explain import explain as explain_forecast
    from babe_sim.report.pages.explain import heading, receipt_lines, sentences, write_explanation

    scenario, checkpoint = load_with_checkpoint(context, source, resume)
    with output_folder(out, "explain", [], scenario, checkpoint, coming) if out else nullcontext():
        found = explain_forecast(
            scenario, series, date, model, dict(map(_pair, changes or [])), coming, checkpoint
        )
        lines = receipt_lines(found)
        say(f"{heading(found)}, by the {found.model} model:")
        print_table({"receipt": lines.line, scenario.settings.data.unit: lines.text})
        say(*sentences(found))
        if out:
            write_explanation(found, out)
            say("", f"Report: {out / 'report.html'}")


def _pair(change: str) -> tuple[str, str]:
    name, equals, value = change.partition("=")
    if not equals:
        raise InputError(f"--set {change} gives no value. Write it as --set {change}=0.")
    return name.strip(), value.strip()
