import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from babe_sim import Scenario, Simulation


def test_running_metrics_equal_those_of_the_ledger_after_every_day(shop):
    simulation = Simulation(Scenario.from_frame(shop(), test_days=4, horizon=2, models="classic,naive"))
    while not simulation.finished:
        simulation.step()
        ledger = simulation.forecasts.dropna(subset="actual").query("model == 'classic' and horizon == 2")
        metrics = simulation.analyst.metrics.query("horizon == 2").set_index(["model", "product"])
        wors = ledger.query("product == 'wors'")
        assert metrics.mae["classic", ""] == pytest.approx((ledger.forecast - ledger.actual).abs().mean())
        assert metrics.mse["classic-unadjusted", "wors"] == pytest.approx(
            ((wors.estimate - wors.actual) ** 2).mean()
        )


def test_same_as_yesterday_has_a_theil_u_of_one(shop, replay):
    assert replay(shop(), models="naive").metrics.theil_u.to_numpy() == pytest.approx(1)


@pytest.mark.parametrize(("every", "days"), [(7, [1, 8]), (1, list(range(1, 11)))])
def test_both_targets_are_ranked_when_due(shop, replay, every, days):
    rankings = replay(shop(), test_days=10, models="naive", analyst={"every": every}).rankings
    for target in ("sales", "error"):
        assert rankings[rankings.target == target].date.dt.day.unique().tolist() == days


def test_a_kept_ranking_is_unchanged_by_later_steps(shop):
    simulation = Simulation(Scenario.from_frame(shop(), models="naive", analyst={"every": 1}))
    simulation.step()
    kept = simulation.analyst.rankings
    copy = kept.copy(deep=True)
    simulation.run()
    assert_frame_equal(kept, copy)
    assert_frame_equal(simulation.analyst.rankings.head(len(copy)), copy)


def test_a_driver_that_stops_mattering_falls_out_of_the_window(shop, replay):
    frame = shop(days=300, products=["wors"])
    frame.loc[:150, "sales"] += 60 * (frame.sky == "sun")
    rankings = replay(frame, models="naive", test_days=160, analyst={"window": 100}).rankings
    leaders = rankings.query("target == 'sales' and rank == 1").attribute
    assert (leaders.iloc[0], leaders.iloc[-1]) == ("sky", "promotion")


def test_the_error_ranking_names_what_the_leading_model_ignores(shop, replay):
    frame = shop(days=300, products=["wors"])
    gains = {}
    for model in ("seasonal-naive", "regression"):
        rankings = replay(frame, models=model, test_days=200).rankings
        gains[model] = rankings.query(
            "target == 'error' and attribute == 'promotion'"
        ).gain_above_chance.iloc[-1]
    assert gains["seasonal-naive"] > 0.05 > 0.02 > gains["regression"]


@pytest.mark.parametrize("named", [None, ["invoice", "promotion", "heat"]])
def test_an_invoice_number_is_left_out_or_ranked_last(shop, replay, named):
    frame = shop(days=200, products=["wors"]).assign(invoice=np.arange(200) + 5000)
    frame["sales"] += np.arange(200)
    rankings = replay(frame, models="naive", data={"drivers": named}).rankings.query("target == 'sales'")
    assert set(rankings.query("attribute == 'invoice'")["rank"]) == ({6} if named else set())


def test_strong_true_drivers_nearly_always_outrank_every_driver_with_no_effect():
    scenario = Scenario.load("meatpackers", models="naive")
    rankings = Simulation(scenario).run().rankings.query("target == 'sales'")
    ranks = rankings.pivot(index=["date", "branch", "product"], columns="attribute", values="rank")
    strong, inert = ranks[["promotion", "price", "heat"]], ranks[list(scenario.truth.inert)]
    assert (strong.max(axis=1) < inert.min(axis=1)).mean() > 0.99
