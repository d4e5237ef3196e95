"""`babe-sim export`."""

from typer import Context

from babe_sim.cli import options
from babe_sim.cli.output import output_folder, say
from babe_sim.cli.scenario import load_with_checkpoint


def export(
    context: Context,
    source: options.Source,
    resume: options.StartFrom = None,
    series: options.Series = None,
    out: options.Out = None,
) -> None:
    """Write one classic agent's Bayesian network as XMLBIF, for other tools to open."""
    from babe_sim.forecasting.restore import find_series, simulation_at
    from babe_sim.models.registry import first_that
    from babe_sim.report.pages.export import NETWORK, write_export

    scenario, checkpoint = load_with_checkpoint(context, source, resume)
    history = scenario.history
    row, name = find_series(history, series), first_that("has_graph")
    with output_folder(out, f"{scenario.name}-network", ["bins.csv"], scenario, checkpoint) as folder:
        if checkpoint is None or name not in scenario.settings.models:
            scenario, checkpoint = scenario.changed(models=name), None
        simulation = simulation_at(scenario, len(history.dates), scenario.shard_of(row), checkpoint)
        classic = simulation.agent(*history.series[row]).forecasters[name]
        write_export(classic, scenario, history.series[row], folder)
    say(f"Network of {history.series[row]}: {folder / NETWORK}", f"Report: {folder / 'report.html'}")
