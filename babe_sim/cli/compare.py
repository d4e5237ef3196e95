"""`babe-sim compare`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from babe_sim.cli import options
from babe_sim.cli.output import output_folder, print_table, say


def compare(
    run_a: Annotated[Path, Argument(metavar="RUN_A", help="A folder that babe-sim run wrote.")],
    run_b: Annotated[Path, Argument(metavar="RUN_B", help="Another.")],
    out: options.Out = None,
) -> None:
    """Set two runs side by side, and test whether one forecasts better."""
    from babe_sim.report.columns import amount
    from babe_sim.report.pages.compare import cost_table, nearest_metrics, write_comparison
    from babe_sim.studies import two_runs
    from babe_sim.studies.savings import money

    with output_folder(out, "comparison", ["metrics.csv", "tests.csv"], run_a, run_b) as folder:
        found = two_runs.compare(run_a, run_b)
        write_comparison(found, folder)

    differences = [f"  {name}: {a} in A, {b} in B" for name, a, b in found.settings.to_numpy()]
    say(f"A is {run_a}, and B is {run_b}.", "Settings that differ:" if differences else "No setting differs.")
    say(*differences)
    if (costs := cost_table(found)) is not None:
        in_a, in_b = costs.cost_a.map(money), costs.cost_b.map(money)
        print_table({"ordering by": costs.model, "cost in A": in_a, "cost in B": in_b})
        say(*found.cost_verdict)
    rows = nearest_metrics(found)
    mae = rows.pivot(index="model", columns="run", values="mae").loc[rows.model.unique()]
    heading = "model (censored scores)" if found.censored else "model"
    print_table({heading: mae.index, "MAE in A": mae.A.map(amount), "MAE in B": mae.B.map(amount)})
    say(*found.verdict, "", *found.notes, "", f"Report: {folder / 'report.html'}")
