"""Replay a business day by day with adaptive Bayesian forecasting agents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from babe_sim.errors import InputError as InputError
    from babe_sim.forecasting.explain import explain as explain
    from babe_sim.forecasting.forecast import forecast as forecast
    from babe_sim.mining.clusters.rows import clusters as clusters
    from babe_sim.mining.clusters.sequences import sequence_clusters as sequence_clusters
    from babe_sim.mining.growth.analysis import growth as growth
    from babe_sim.mining.rules.association import rules as rules
    from babe_sim.mining.trees.tree import tree as tree
    from babe_sim.models.protocol import Days as Days
    from babe_sim.models.protocol import Forecast as Forecast
    from babe_sim.models.protocol import Forecaster as Forecaster
    from babe_sim.models.protocol import Observation as Observation
    from babe_sim.report.notebook import plot_accuracy as plot_accuracy
    from babe_sim.report.notebook import plot_drivers as plot_drivers
    from babe_sim.report.notebook import plot_forecast as plot_forecast
    from babe_sim.report.notebook import plot_learning_curve as plot_learning_curve
    from babe_sim.report.notebook import plot_receipt as plot_receipt
    from babe_sim.report.pages.compare import write_comparison as write_comparison
    from babe_sim.report.pages.replications import write_replications as write_replications
    from babe_sim.report.pages.study import write_study as write_study
    from babe_sim.report.run.folder import write_run as write_run
    from babe_sim.scenario.scenario import Scenario as Scenario
    from babe_sim.simulation.simulation import Simulation as Simulation
    from babe_sim.studies.hindsight import flattery as flattery
    from babe_sim.studies.hindsight import weather_flattery as weather_flattery
    from babe_sim.studies.recovery import recovery as recovery
    from babe_sim.studies.replications import replicate as replicate
    from babe_sim.studies.runner import study as study
    from babe_sim.studies.two_runs import compare as compare

_HOMES = {
    "Days": "models.protocol",
    "Forecast": "models.protocol",
    "Forecaster": "models.protocol",
    "InputError": "errors",
    "Observation": "models.protocol",
    "Scenario": "scenario.scenario",
    "Simulation": "simulation.simulation",
    "explain": "forecasting.explain",
    "forecast": "forecasting.forecast",
    "growth": "mining.growth.analysis",
    "tree": "mining.trees.tree",
    "rules": "mining.rules.association",
    "clusters": "mining.clusters.rows",
    "sequence_clusters": "mining.clusters.sequences",
    "study": "studies.runner",
    "compare": "studies.two_runs",
    "write_comparison": "report.pages.compare",
    "flattery": "studies.hindsight",
    "weather_flattery": "studies.hindsight",
    "recovery": "studies.recovery",
    "replicate": "studies.replications",
    "write_replications": "report.pages.replications",
    "write_study": "report.pages.study",
    "write_run": "report.run.folder",
    "plot_accuracy": "report.notebook",
    "plot_drivers": "report.notebook",
    "plot_forecast": "report.notebook",
    "plot_learning_curve": "report.notebook",
    "plot_receipt": "report.notebook",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line starts at once."""
    if name not in _HOMES:
        raise AttributeError(f"module 'babe_sim' has no attribute {name!r}")
    return getattr(import_module(f"babe_sim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
