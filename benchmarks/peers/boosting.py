"""LightGBM: one model for all of a task's series and horizons, refitted every four weeks."""

import lightgbm
import numpy as np

from benchmarks.peers.features import features
from benchmarks.scores import WEEKLY_HORIZONS, Forecasts
from benchmarks.task import HORIZON, TEST_DAYS, Floats, Task

REFIT_DAYS = 28  # Whole weeks, so that no weekly origin is earlier than its model's last day.
TREES = 250
SETTINGS = {"objective": "l1", "learning_rate": 0.06, "feature_fraction": 0.6, "max_bin": 63, "verbose": -1}


def replay(task: Task) -> Forecasts:
    by_horizon = [features(task, horizon) for horizon in range(1, HORIZON + 1)]
    inputs, levels = (np.stack(part) for part in zip(*by_horizon, strict=True))
    sales = task.sales.to_numpy()
    day, week = np.empty((2, TEST_DAYS, sales.shape[1]))
    for first in range(0, TEST_DAYS, REFIT_DAYS):
        model = _fit(inputs, levels, sales[: task.start + first])
        block = np.arange(first, first + REFIT_DAYS)
        for forecasts, horizons in ((day, 1), (week, WEEKLY_HORIZONS[block])):
            at = (horizons - 1, task.start + block)
            relative = model.predict(inputs[at].reshape(-1, inputs.shape[-1]))
            forecasts[block] = np.reshape(relative, levels[at].shape) * levels[at]
    return Forecasts(day.clip(0), week.clip(0))


def _fit(inputs: Floats, levels: Floats, sales: Floats) -> lightgbm.Booster:
    days, series = np.nonzero(np.isfinite(sales))
    # Each sale is learnt from the day before and from one longer horizon: all seven would repeat it.
    longer = np.random.default_rng(0).integers(1, HORIZON, len(days))
    at = (np.concatenate([np.zeros_like(longer), longer]), np.tile(days, 2), np.tile(series, 2))
    # Weighting by the level turns relative errors back into errors on each series' own scale.
    weight = levels[at] / levels[0, : len(sales)].mean(axis=0)[at[2]]
    rows = lightgbm.Dataset(inputs[at], sales[at[1:]] / levels[at], weight=weight)
    return lightgbm.train(SETTINGS, rows, TREES)
