import numpy as np
import pytest
from sklearn.metrics import mean_pinball_loss

from babe_sim.scoring.metrics import metrics, terms

Y = [100, 110, 105, 120, 130, 125, 140, 135]
F = [98, 108, 109, 115, 128, 131, 133, 138]


def score(actual, forecast, spread=(-5, -2, 2, 5), scale=2.0):
    actual, forecast = np.array(actual, dtype=float), np.array(forecast, dtype=float)
    previous = np.concatenate([[np.nan], actual[:-1]])
    return metrics(terms(actual, forecast, forecast[:, None] + spread, previous, np.array(scale)).sum(axis=1))


def test_the_worked_example_matches_r():
    result = score(Y, F)
    assert (result["mae"], result["mse"], result["mase"], result["bias"]) == (3.875, 18.375, 1.9375, -0.625)
    assert result["mape"] == pytest.approx(3.169382)
    assert result["theil_u"] == pytest.approx(0.4202830834)
    assert result["coverage"] == 6 / 8


def test_pinball_loss_matches_scikit_learn():
    offsets = {0.1: -5, 0.3: -2, 0.5: 0, 0.7: 2, 0.9: 5}
    losses = [mean_pinball_loss(Y, np.add(F, offset), alpha=level) for level, offset in offsets.items()]
    assert score(Y, F)["pinball"] == pytest.approx(np.mean(losses))


def test_zero_actuals_are_left_out_of_mape_and_counted():
    result = score([0, 0, 10], [4, 4, 15])
    assert (result["mape"], result["mape_left_out"], result["wape"]) == (50, 2, 130)
    assert result["theil_u_left_out"] == 2


def test_an_unknown_actual_is_not_scored():
    result = score([10, np.nan, 10], [12, 500, 6])
    assert (result["days"], result["mae"]) == (2, 3)


def test_a_forecast_without_quantiles_has_no_interval_metrics():
    result = score(Y, F, spread=[np.nan] * 4)
    assert np.isnan([result["pinball"], result["coverage"]]).all()
    assert result["mae"] == 3.875
