from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from babe_sim import InputError, Scenario, Simulation
from babe_sim.report.run.truth import truth_section
from babe_sim.studies.truth_scores import score_against_truth

MARKET = {
    "days": 200,
    "drivers": {
        "heat": {"mean": 20, "spread": 4},
        "crowd": {"parents": {"heat": 0.5}, "effect": 0.1},
        "ice": {"parents": {"heat": 1}},
        "dice": {},
        "offer": {"chance": 0.5, "effect": 0.2, "final_effect": 0, "drift_end": "2023-04-11"},
    },
}


@pytest.fixture(scope="module")
def results():
    scenario = Scenario.from_market(MARKET, models="naive", test_days=8, analyst={"window": 90})
    return Simulation(scenario).run()


def of_the_series(results, **columns):
    return pd.DataFrame(results.scenario.history.series[0]._asdict() | columns)


def test_an_effect_is_scored_against_the_same_step_on_its_own_day_with_children_held(results):
    learnt = of_the_series(
        results,
        date=pd.to_datetime(["2023-02-20", "2023-06-01", "2023-06-01", "2023-06-01"]),
        driver=["offer", "offer", "crowd", "heat"],
        level="",
        before=[0, 0, -2, 16],
        after=[1, 1, 2, 24],
        effect=[10.52, 0, 49.18, 8],
        low=[9, -1, 40, 6],
        high=[12, 1, 60, 10],
    )
    scores = score_against_truth(replace(results, effects=learnt))
    assert scores.effects.true_effect.tolist() == pytest.approx([10.52, 0, 49.18, 0], abs=0.01)
    assert scores.summary[["effect_error", "effect_coverage"]].tolist() == pytest.approx([2, 0.75], abs=0.01)


def test_a_drivers_role_and_strength_are_those_of_the_days_that_were_ranked(results):
    ranking = score_against_truth(results).ranking.set_index("driver")
    roles = ranking.role[["crowd", "heat", "ice", "offer", "weekday"]].tolist()
    assert roles == ["direct", "indirect", "correlated", "unrelated", "unrelated"]
    expected = [0.1 * np.sqrt(1 + 2**2), 0.1 * 0.5 * 4, 0]
    assert ranking.strength[["crowd", "heat", "ice"]].tolist() == pytest.approx(expected, rel=0.2)


def test_a_driver_that_shares_a_cause_with_sales_counts_neither_for_nor_against_a_ranking(results):
    order = ["ice", "crowd", "dice", "heat", "offer"]
    date = results.rankings.date.max()
    ranked = of_the_series(results, date=date, target="sales", attribute=order, rank=range(1, 6))
    summary = score_against_truth(replace(results, rankings=ranked)).summary
    assert summary.ranking_auc == 0.75


def test_only_causes_of_clearly_different_strengths_have_a_right_order():
    drivers = {"big": {"effect": 0.3}, "twin": {"effect": -0.28}, "small": {"effect": 0.05}}
    results = Simulation(Scenario.from_market({"drivers": drivers}, models="naive", test_days=1)).run()
    date, order = results.rankings.date.max(), ["twin", "small", "big"]
    ranked = of_the_series(results, date=date, target="sales", attribute=order, rank=[1, 2, 3])
    assert score_against_truth(replace(results, rankings=ranked)).summary.ranking_order == 0.5


def test_edges_are_judged_whatever_their_direction_and_by_the_dependence_that_they_state(results):
    expected = {
        ("sales", "crowd"): "true",
        ("offer", "crowd"): "implied",  # Two causes, once the sales are known.
        ("heat", "ice"): "true",
        ("sales", "ice"): "false",  # Given the heat, it says nothing more.
        ("sales", "heat"): "implied",
        ("sales", "dice"): "false",
    }
    parents, children = zip(*expected, strict=True)
    scores = score_against_truth(
        replace(results, edges=of_the_series(results, parent=parents, child=children))
    )
    missed = {("heat", "crowd"): "missed", ("offer", "sales"): "missed"}
    assert scores.edges.set_index(["parent", "child"]).verdict.to_dict() == expected | missed
    assert scores.summary[["edge_precision", "edge_recall"]].tolist() == pytest.approx([4 / 6, 1 / 2])


def test_a_shared_driver_that_moves_only_a_substitutes_offers_is_an_indirect_cause():
    drivers = {"heat": {"per": "market"}, "offer": {"parents": {"heat": 1}, "effect": [0, 0.4]}}
    market = {"days": 200, "products": 2, "substitution": 0.5, "drivers": drivers}
    results = Simulation(Scenario.from_market(market, models="naive", test_days=1)).run()
    ranking = score_against_truth(results).ranking.query("product == 'product 1'").set_index("driver")
    assert ranking.role[["heat", "offer"]].tolist() == ["indirect", "correlated"]
    assert ranking.strength["heat"] == pytest.approx(0.5 * 0.4, rel=0.15)


def test_the_report_gives_only_the_scores_that_its_models_allow(results):
    section = truth_section(results)
    assert "above an unrelated driver in <b>100%" in section
    assert "indirect cause" in section
    assert "Edges" not in section
    assert "True effect" not in section


def test_a_replay_that_stopped_before_any_ranking_has_no_scores():
    results = Simulation(Scenario.from_market(MARKET, models="naive")).run(until="2023-01-05")
    assert score_against_truth(results).summary.isna().all()
    assert truth_section(results) == ""


def test_real_sales_have_no_truth_to_score_against(shop, replay):
    with pytest.raises(InputError, match="no known truth"):
        score_against_truth(replay(shop(), models="naive"))
