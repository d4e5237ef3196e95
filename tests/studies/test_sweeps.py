import numpy as np
import pandas as pd
import pytest
from scipy import stats

from babe_sim import BaBe, InputError, Scenario, Simulation, plot_sweep, replicate, sweep, write_replications

RULES = "naive,seasonal-naive"
MARKET = {"days": 42, "weekday": [0, 0, 0, 0, 0, 1, 0]}


def test_each_row_has_the_error_of_its_own_combination(shop):
    frame = shop(products=["pies"])
    van = {"kind": "shift", "start": "2024-02-01", "factor": 1}
    scenario = Scenario.from_frame(frame, models=RULES, interventions=[van])
    found = sweep(scenario, {"interventions.0.factor": [1, 2], "test_days": [7, 14]})
    assert list(found.table)[:5] == ["interventions.0.factor", "test_days", "seed", "model", "mae"]
    assert len(found.table) == 8
    for factor, days, _, model, mae in found.table.iloc[:, :5].to_numpy():
        lag = 7 if model == "seasonal-naive" else 1
        assert mae == pytest.approx(factor * frame.sales.diff(lag).abs().tail(days).mean())
    assert not found.tunings  # The factor changes the sales, so a smaller error is no better setting.

    lines = [trace for trace in plot_sweep(found).data if trace.name == "naive"]
    assert [(trace.xaxis, trace.x) for trace in lines] == [("x", (1, 2)), ("x2", (1, 2))]
    assert lines[1].y == pytest.approx(frame.sales.diff().abs().tail(14).mean() * np.array([1, 2]), 1e-5)
    with pytest.raises(InputError, match="Did you mean 'rmse'"):
        plot_sweep(found, "rmsee")


def test_seeds_of_recorded_sales_and_separate_runs_of_models_add_no_evidence(shop):
    scenario = Scenario.from_frame(shop(), models=RULES, test_days=28)
    once, repeated = sweep(scenario), sweep(scenario, {"seed": "4,9,4", "models": RULES})
    assert repeated.table[["models", "seed"]].to_numpy().tolist() == [
        [model, seed] for model in RULES.split(",") for seed in (4, 9)
    ]
    pd.testing.assert_frame_equal(repeated.ranking, once.ranking)
    assert once.ranking[["paired_over", "pairs"]].to_numpy().tolist() == [["days", 28]] * 2


def test_a_models_best_setting_is_named_by_the_keys_that_move_it(shop):
    frame = shop(products=["pies"])
    frame["sales"] += 100 * frame.promotion
    scenario = Scenario.from_frame(frame, models="regression", test_days=28)
    found = sweep(scenario, {"knowledge.afterwards": "promotion,[]", "classic.bins": [4, 5]})
    assert found.verdict[0].startswith("The MAE of regression runs from")
    assert found.verdict[1] == "No model’s error one day ahead depends on classic.bins."
    (tuning,) = found.tunings
    assert tuning.sentence.startswith("For regression, by knowledge.afterwards: [] is the best setting")


def test_an_unadjusted_twin_is_in_the_table_and_not_in_the_ranking(shop):
    found = sweep(Scenario.from_frame(shop(), models="naive+adjustment,naive", test_days=7))
    assert found.table.model.tolist() == ["naive+adjustment", "naive+adjustment-unadjusted", "naive"]
    assert set(found.ranking.model) == {"naive+adjustment", "naive"}


def test_a_markets_key_draws_it_again_and_its_seeds_are_paired():
    found = sweep(Scenario.from_market(MARKET, models=RULES), {"market.noise": [0, 0.1]}, count=3)
    alone = Scenario.from_market(MARKET | {"noise": 0.1}, models=RULES, seed=2)
    noisy = found.table[found.table["market.noise"] == 0.1].pivot(index="seed", columns="model", values="mae")
    assert noisy.naive[2] == Simulation(alone).run().metrics.mae[0]
    ranking = found.ranking.query("model == 'naive'")
    assert ranking.paired_over.tolist() == ["days", "seeds"]  # Without noise, every seed draws the same.
    assert ranking.p_holm.iloc[1] == pytest.approx(
        stats.ttest_rel(noisy.naive, noisy["seasonal-naive"]).pvalue
    )


def test_other_keys_apply_to_the_market_that_is_varied(tmp_path):
    for name, sales in ("small", 10), ("large", 1000):
        (tmp_path / f"{name}.toml").write_text(f"[market]\ndays = 42\nsales = {sales}")
    scenario = Scenario.load(tmp_path / "small.toml", models="naive")
    table = sweep(scenario, {"market.noise": [0.2], "data.market": "small.toml,large.toml"}).table
    assert table.mae[1] == pytest.approx(100 * table.mae[0], rel=0.01)
    with pytest.raises(InputError, match="it cannot be 0"):
        sweep(scenario, {"market.products": "0,1"})


@pytest.mark.parametrize("noise", [0, 0.05])
def test_replications_headline_the_best_model_wherever_it_is_listed(noise, tmp_path):
    scenario = Scenario.from_market(MARKET | {"noise": noise}, models=RULES)
    found = replicate(scenario, 3, forecasters={"mine": BaBe("naive")})
    assert found.ranking.model[0] == "seasonal-naive"
    assert {"mine", "mine-unadjusted"} < set(found.summary.model)
    write_replications(found, tmp_path)
    assert '"verdict">\n<p>seasonal-naive' in (tmp_path / "report.html").read_text("utf-8").replace("  ", "")
