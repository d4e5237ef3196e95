"""The files of an exported network, and the page that describes them."""

from pathlib import Path

from pgmpy.readwrite import XMLBIFWriter

from babe_sim.data.history import Series
from babe_sim.models.classic.forecaster import Classic
from babe_sim.models.classic.naming import safe_names
from babe_sim.report.folder import Content, scenario_record, write_folder
from babe_sim.report.page import render
from babe_sim.simulation.scenario import Scenario

NETWORK = "network.xmlbif"


def write_export(classic: Classic, scenario: Scenario, series: Series, folder: Path) -> None:
    model, bins = classic.to_pgmpy(), classic.bins()
    (model.name,) = safe_names([str(series)])
    page = render(
        "export.html",
        title=f"The classic network of {series}",
        synthetic=scenario.is_synthetic,
        last=scenario.history.dates[-1].item(),
        edges=sorted(classic.edges(), key=lambda edge: -edge[2]),
        nodes=bins.groupby(["variable", "node"], sort=False).state.agg(list),
    )
    files: dict[str, Content] = {NETWORK: str(XMLBIFWriter(model)), "bins.csv": bins, "report.html": page}
    write_folder(folder, files, {"command": "export", **scenario_record(scenario), **series._asdict()})
