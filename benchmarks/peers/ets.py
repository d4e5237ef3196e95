"""statsforecast's AutoETS: one fit a series, then only its state is updated. It takes no drivers."""

from collections.abc import Iterator

import numpy as np
from statsforecast.models import AutoETS

from benchmarks.scores import Forecasts
from benchmarks.task import HORIZON, TEST_DAYS, Floats, Task, filled

QUANTILES = ["lo-80", "lo-40", "mean", "hi-40", "hi-80"]


def replay(task: Task) -> Forecasts:
    days, weeks = [], []
    for model, sales in _fitted(task):
        # With the parameters fixed, the fitted values are the forecasts one day ahead.
        days.append(model.forward(sales, h=1, fitted=True)["fitted"][-TEST_DAYS:])
        ahead = [model.forward(past, h=HORIZON, level=[40, 80]) for past in _weekly_pasts(sales)]
        weeks.append(np.vstack([np.column_stack([week[name] for name in QUANTILES]) for week in ahead]))
    quantiles = np.stack(weeks, axis=1).clip(0)
    return Forecasts(np.column_stack(days).clip(0), quantiles[..., 2], quantiles)


def weekly(task: Task) -> None:
    """The job whose cost is measured: one fit and 52 forecasts a series, without intervals."""
    for model, sales in _fitted(task):
        for past in _weekly_pasts(sales):
            model.forward(past, h=HORIZON)


def _fitted(task: Task) -> Iterator[tuple[AutoETS, Floats]]:
    for _, column in filled(task.sales).items():
        sales = column.dropna().to_numpy()
        yield AutoETS(season_length=7).fit(sales[:-TEST_DAYS]), sales


def _weekly_pasts(sales: Floats) -> list[Floats]:
    return [sales[:-left] for left in range(TEST_DAYS, 0, -7)]
