"""`babe-sim run`."""

from typing import TYPE_CHECKING

from babe_sim.cli import options
from babe_sim.cli.scenario import takes_scenario
from babe_sim.cli.terminal import print_table, progress, say

if TYPE_CHECKING:
    from babe_sim.simulation.scenario import Scenario


@takes_scenario
def run(
    scenario: "Scenario",
    out: options.Out = None,
    csv: options.Csv = False,
) -> None:
    """Replay sales day by day, score the forecasts, and write a report."""
    from babe_sim.report.folder import new_folder, write_run
    from babe_sim.report.verdict import amount, summary, verdict
    from babe_sim.simulation.simulation import Simulation

    history = scenario.history
    scored = history.dates[scenario.first_scored :]
    say(f"{scenario.title}: {len(history.series)} series, scored {scored[0]} to {scored[-1]}.")
    with progress("Replaying") as show:
        results = Simulation(scenario).run(show)
    folder = out or new_folder(scenario.name)
    write_run(results, folder, csv)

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
