import numpy as np
import pandas as pd
import pytest
from scipy.stats import logistic

from babe_sim import Forecast, Scenario, Simulation

WANTED = [0.025, 0.1, 0.2, 0.45, 0.5, 0.95, 0.999]
COLUMNS = ["q2.5", "q10", "q20", "q30", "q45", "q50", "q70", "q90", "q95", "q99.9"]
USUAL = [0.1, 0.3, 0.7, 0.9]


class Steady:
    def __init__(self, errors=(np.nan,) * 4):
        self.errors = errors

    def forecast(self, days):
        return Forecast.around(np.full(len(days), 30), self.errors)

    def learn(self, observation):
        pass


def test_further_quantiles_are_in_order_and_zero_when_closed_and_change_nothing_else(shop, replay):
    sales = shop(days=40).assign(open=lambda rows: rows.date != "2024-02-01")
    sales = sales[(sales["product"] == "pies") | (sales.date >= "2024-01-30")]
    sales.loc[~sales.open, "sales"] = 0
    settings = {"models": "dynamic,classic,regression,seasonal-naive,naive,naive+adjustment", "horizon": 2}
    plain, more = replay(sales, **settings), replay(sales, quantiles=WANTED, **settings)
    ledger = more.forecasts
    pd.testing.assert_frame_equal(ledger[list(plain.forecasts)], plain.forecasts, check_exact=True)
    pd.testing.assert_frame_equal(more.metrics, plain.metrics, check_exact=True)
    assert [name for name in ledger if name.startswith("q")] == COLUMNS and ledger.fallback.any()
    assert (np.diff(ledger[COLUMNS], prepend=0) >= 0).all()
    assert ledger[~ledger.open][COLUMNS].to_numpy().max() == 0
    assert (ledger[ledger.open].groupby("model")[COLUMNS].mean().diff(axis=1).iloc[:, 1:] > 0).all(axis=None)
    assert ledger.query("model == 'dynamic'").eval("q50 == forecast").all()


@pytest.mark.parametrize("model", ["regression", "classic", "dynamic"])
def test_a_built_in_model_finds_a_second_peak_that_its_usual_quantiles_do_not_show(replay, model):
    rng = np.random.default_rng(0)
    sales = rng.normal(100, 5, 250) + 40 * (np.arange(250) % 20 == 0)
    frame = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=250), "sales": sales})
    last = replay(frame, models=model, test_days=1, quantiles=[0.985]).forecasts.iloc[0]
    assert last.q90 < 115 and 125 < last["q98.5"] < 155


def test_four_logistic_quantiles_are_carried_on_exactly_and_no_interval_gives_none(shop):
    scenario = Scenario.from_frame(shop(days=20), models="wide,bare", quantiles=[1e-6, 0.05, 0.6, 0.99])
    models = {"wide": lambda: Steady(logistic.ppf(USUAL, scale=3)), "bare": Steady}
    simulation = Simulation(scenario, models)
    simulation.step()
    rows = simulation.coming().forecasts.set_index("model")[["q0.0001", "q5", "q60", "q99"]]
    assert rows.loc["wide"].iloc[0].tolist() == pytest.approx([0, *logistic.ppf([0.05, 0.6, 0.99], 30, 3)])
    assert rows.loc["bare"].isna().all(axis=None)


def test_a_typo_reaches_no_far_quantile_of_a_baseline(shop, replay):
    sales = shop(days=70, products=["pies"])
    sales.loc[40, "sales"] = 30_000
    assert replay(sales, models="naive", test_days=5, quantiles=[0.999]).forecasts["q99.9"].max() < 150
