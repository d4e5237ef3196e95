"""`babe-sim export`."""

from typer import Context

from babe_sim.cli import options
from babe_sim.cli.output import output_folder
from babe_sim.cli.scenario import load_with_checkpoint
from babe_sim.cli.terminal import say


def export(
    context: Context,
    source: options.Source,
    resume: options.StartFrom = None,
    series: options.Series = None,
    out: options.Out = None,
) -> None:
    """Write one classic agent's Bayesian network as XMLBIF, for other tools to open."""
    from babe_sim.forecasting.restore import find_series, shard_of, simulation_at
    from babe_sim.models.classic.forecaster import Classic
    from babe_sim.report.pages.export import NETWORK, write_export

    scenario, checkpoint = load_with_checkpoint(context, source, resume)
    history = scenario.history
    row = find_series(history, series)
    with output_folder(out, f"{scenario.name}-network", ["bins.csv"], scenario, checkpoint) as folder:
        if checkpoint is None or "classic" not in scenario.settings.models:
            scenario, checkpoint = scenario.changed(models="classic"), None
        simulation = simulation_at(scenario, len(history.dates), shard_of(history, row), checkpoint)
        classic = simulation.agent(*history.series[row]).forecasters["classic"]
        assert isinstance(classic, Classic)
        write_export(classic, scenario, history.series[row], folder)
    say(f"Network of {history.series[row]}: {folder / NETWORK}", f"Report: {folder / 'report.html'}")
