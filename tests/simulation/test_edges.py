import pandas as pd

from babe_sim import Scenario, Simulation


def test_a_forks_history_has_the_edges_as_they_stood_on_each_day_of_a_ranking(shop):
    simulation = Simulation(Scenario.from_frame(shop(days=40), models="classic", test_days=10))
    first = simulation.run("2024-01-31").edges
    results = simulation.fork().run("2024-02-07")
    expected = pd.concat({pd.Timestamp("2024-01-31"): first, pd.Timestamp("2024-02-07"): results.edges})
    assert list(results.edge_history) == ["date", "branch", "product", "parent", "child", "strength"]
    assert results.edge_history.to_numpy().tolist() == expected.droplevel(1).reset_index().to_numpy().tolist()
    assert set(results.edge_history.date) == set(results.rankings.date)
