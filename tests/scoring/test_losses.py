import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_absolute_error, mean_squared_error

from babe_sim.scoring.losses import loss_series, losses, scores


def test_sums_over_several_batches_match_scikit_learn(monkeypatch):
    monkeypatch.setattr("babe_sim.scoring.losses.BATCH_ROWS", 7)
    rng = np.random.default_rng(0)
    ledger = pd.DataFrame(rng.uniform(1, 9, (50, 2)), columns=["actual", "forecast"])
    ledger["model"] = rng.choice(["b", "a"], 50)
    found = scores(losses(ledger, ["model"]))
    for name, rows in ledger.groupby("model"):
        assert found.mae[name] == pytest.approx(mean_absolute_error(rows.actual, rows.forecast))
        assert found.mse[name] == pytest.approx(mean_squared_error(rows.actual, rows.forecast))


def test_a_forecast_that_is_off_only_by_rounding_has_no_loss():
    assert losses(pd.DataFrame({"forecast": [0.1 + 0.2], "actual": 0.3})).absolute.tolist() == [0]


def test_days_with_unknown_or_no_sales_are_left_out_of_the_percentage_errors():
    ledger = pd.DataFrame({"date": [1, 2, 3], "model": "a", "forecast": 15, "actual": [np.nan, 0, 10]})
    sums = losses(ledger, ["date", "model"])
    assert loss_series(sums).a.to_dict() == {2: 15, 3: 5}
    assert loss_series(sums, "percentage").a.to_dict() == {3: 50}
