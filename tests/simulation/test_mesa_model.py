import mesa
import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from babe_sim import Scenario, Simulation
from babe_sim.agents.adaptive import AdaptiveAgent


def test_mesa_runs_the_model_to_the_same_results(shop):
    scenario = Scenario.from_frame(shop(days=35), test_days=5, knowledge={"late_days": 1})
    stepped, whole = Simulation(scenario), Simulation(scenario)
    assert isinstance(stepped.model, mesa.Model)
    stepped.model.run_model()
    results = whole.run()
    assert [(each.model.steps, each.model.running) for each in (stepped, whole)] == [(5, False)] * 2
    assert_frame_equal(stepped.forecasts, results.forecasts)
    assert_frame_equal(stepped.results().hindsight, results.hindsight)


def test_a_data_collector_gathers_what_the_ledger_holds(shop):
    simulation = Simulation(Scenario.from_frame(shop(days=35), test_days=3, models="dynamic"))
    columns = {name: name for name in ("product", "estimate", "forecast", "sales")}
    collector = mesa.DataCollector({"date": "date"}, columns, {AdaptiveAgent: columns})
    while simulation.model.running:
        simulation.model.step()
        collector.collect(simulation.model)
    ledger = simulation.forecasts
    assert collector.get_model_vars_dataframe().date.tolist() == ledger.date.dt.date.unique().tolist()
    for agents in (
        collector.get_agent_vars_dataframe().dropna(),
        collector.get_agenttype_vars_dataframe(AdaptiveAgent),
    ):
        assert agents.index.get_level_values(0).tolist() == [1, 1, 2, 2, 3, 3]
        assert (
            agents.to_numpy().tolist()
            == ledger[["product", "estimate", "forecast", "actual"]].to_numpy().tolist()
        )


def test_a_fork_counts_its_steps_on_from_its_parents(shop):
    parent = Simulation(Scenario.from_frame(shop(days=35), test_days=3, models="naive"))
    parent.step()
    fork = parent.fork()
    fork.run()
    assert (parent.model.steps, parent.model.running, fork.model.steps, fork.model.running) == (
        1,
        True,
        3,
        False,
    )


@pytest.mark.parametrize("models", ["naive,dynamic,classic", "classic,dynamic"])
def test_an_agent_shows_the_network_and_adjustment_of_its_first_model_that_has_them(shop, models):
    agent = Simulation(Scenario.from_frame(shop(days=35), models=models)).agent("Harbour", "pies")
    first = agent.forecasters[models.split(",")[-2]]
    assert (agent.network, agent.adjustment) == (first.network, first.adjustment)


def test_a_replay_that_only_learns_has_the_same_forecasts_and_templates_and_keeps_no_logs(shop):
    scenario = Scenario.from_frame(shop(days=50), test_days=25, horizon=7, models=["naive", "dynamic"])
    full, quiet = Simulation(scenario), Simulation(scenario)
    quiet.model.issues = False
    for each in (full, quiet):
        each.model.watch_errors()
        each.model.advance_to(48)
    assert_frame_equal(quiet.coming(2).forecasts, full.coming(2).forecasts)
    assert not np.isnan(full.model.templates.days).all()
    assert np.array_equal(quiet.model.templates.days, full.model.templates.days, equal_nan=True)
    assert "forecasts" not in vars(quiet.model.ledger)
    assert (quiet.model.effects.table().empty, full.model.effects.table().empty) == (True, False)
