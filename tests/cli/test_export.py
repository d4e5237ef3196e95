from pathlib import Path
from xml.dom import minidom

import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.readwrite import XMLBIFReader

from babe_sim import Scenario, Simulation
from babe_sim.errors import InputError


@pytest.fixture
def awkward(shop):
    frame = shop()
    frame["sky"] = frame.sky.map({"sun": "<sun>, 1 & 2", "rain": "sun 1 2"}).mask(frame.heat > 25, "雨")
    frame["heat"] -= 20
    return frame.rename(columns={"heat": "température <°c>", "promotion": "2 for 1"})


def test_the_exported_file_gives_the_agents_posteriors_whatever_the_names(command, awkward):
    awkward.to_csv("sales.csv", index=False)
    assert command("export", "sales.csv", "--series", "wors", "--out", "net")[0] == 0
    inference = VariableElimination(XMLBIFReader("net/network.xmlbif").get_model())
    bins = pd.read_csv("net/bins.csv")

    simulation = Simulation(Scenario.load("sales.csv", models="classic"), detail="scores")
    simulation.model.advance_to(70)
    agent, history = simulation.agent("Harbour", "wors"), simulation.scenario.history
    for values in history.values[agent.row, :56:5]:
        evidence = {}
        for driver, value in zip(history.drivers, values, strict=True):
            own = bins[bins.variable == driver.name]
            if driver.levels:
                own = own[own.level == driver.levels[int(value)]]
            else:
                own = own[~(value <= own.above) & ~(value > own.up_to)]
            evidence[own.node.item()] = own.state.item()
        expected = agent.network.tables.posterior(agent.network.binning.states(np.nan, values[None]))[0]
        assert inference.query(["sales"], evidence, show_progress=False).values == pytest.approx(expected)


def test_weka_and_pyagrum_each_get_the_same_network_in_the_form_that_they_read(command, awkward):
    awkward.head(20).to_csv("sales.csv", index=False)
    assert command("export", "sales.csv", "--out", "net")[0] == 0
    weka, pyagrum = (minidom.parse(f"net/network.{ending}") for ending in ("xmlbif", "bifxml"))
    assert weka.documentElement.toxml() == pyagrum.documentElement.toxml()
    assert pyagrum.doctype is None
    for element in weka.getElementsByTagName("*"):
        assert element.hasChildNodes()  # Weka throws on an empty one.
        assert f"<!ELEMENT {element.tagName} " in weka.doctype.internalSubset
    assert Path("net/network.xmlbif").read_bytes().isascii()


def test_a_run_folder_exports_what_its_data_does_and_is_never_replaced(command, shop, tmp_path):
    shop(days=40, products=["wors"]).to_csv("sales.csv", index=False)
    command("run", "sales.csv", "--models", "classic", "--out", "run")
    command("export", "run", "--out", "saved")
    command("export", "sales.csv", "--out", "fresh")
    assert (tmp_path / "saved/network.xmlbif").read_text() == (tmp_path / "fresh/network.xmlbif").read_text()
    status, _, error = command("export", "run", "--out", "run")
    assert status == 2
    assert "another --out" in error


def test_inference_in_the_dynamic_network_gives_the_agents_estimate(awkward):
    scenario = Scenario.from_frame(awkward, models="dynamic", knowledge={"afterwards": ["sky"]})
    simulation = Simulation(scenario, detail="scores")
    simulation.step()
    dynamic = simulation.agent("Harbour", "wors").forecasters["dynamic"]
    coming = simulation.coming(4).forecasts.query("product == 'wors'")
    for day, estimate in ((None, coming.estimate.iloc[0]), (coming.date.iloc[3], coming.estimate.iloc[3])):
        model = dynamic.to_pgmpy(day)
        assert model.check_model()
        means, covariance = model.to_joint_gaussian()
        assert means[-1] ** 2 == pytest.approx(estimate)
        assert 0.4 < np.sqrt(covariance[-1, -1]) < 1.2  # The root of a Poisson count deviates by 0.5.
    with pytest.raises(InputError, match="has learnt"):
        dynamic.to_pgmpy("2024-01-05")
