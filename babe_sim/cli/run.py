"""`babe-sim run`."""

from babe_sim.cli import options
from babe_sim.cli.terminal import print_table, progress, say


def run(
    source: options.Source,
    out: options.Out = None,
    test_days: options.TestDays = None,
    horizon: options.Horizon = None,
    models: options.Models = None,
    seed: options.Seed = None,
    csv: options.Csv = False,
    drivers: options.Drivers = None,
    sum_lines: options.SumLines = None,
    date_order: options.DateOrder = None,
    decimal: options.Decimal = None,
) -> None:
    """Replay sales day by day, score the forecasts, and write a report."""
    from babe_sim.report.folder import new_folder, write_run
    from babe_sim.report.verdict import amount, summary, verdict
    from babe_sim.simulation.scenario import Scenario
    from babe_sim.simulation.simulation import Simulation

    data = {"drivers": drivers, "sum_lines": sum_lines, "date_order": date_order, "decimal": decimal}
    scenario = Scenario.load(
        source, test_days=test_days, horizon=horizon, models=models, seed=seed, data=data
    )
    history = scenario.history
    scored = history.dates[scenario.first_scored :]
    say(
        f"{scenario.title}: {len(history.series)} series, scored {scored[0]} to {scored[-1]}.", *history.notes
    )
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
