import numpy as np
import pandas as pd
import pytest

from benchmarks.accuracy import overall
from benchmarks.scores import Forecasts, score
from benchmarks.task import TEST_DAYS, Task


def rising(*slopes):
    """Sales that rise in a straight line, so that last week's are always seven slopes too low."""
    dates = pd.date_range("2022-01-03", periods=TEST_DAYS + 14)
    return pd.concat(
        pd.DataFrame({"date": dates, "branch": "a", "product": n, "sales": slope * np.arange(len(dates))})
        for n, slope in enumerate(slopes)
    )


def actuals(task):
    return task.sales.to_numpy()[-TEST_DAYS:]


def test_series_of_different_sizes_count_equally_against_last_weeks_error():
    task = Task.of(rising(1, 10))
    scores = score(task, Forecasts(day=actuals(task) + 7, week=actuals(task) - 14))
    assert scores == pytest.approx({"day": (1 + 0.1) / 2, "week": (2 + 0.2) / 2})


def test_sales_on_the_lowest_quantile_are_covered_but_not_inside():
    task = Task.of(rising(1))
    quantiles = actuals(task)[..., None] + np.array([0, 1, 2, 3, 4])
    scores = score(task, Forecasts(actuals(task), actuals(task), quantiles))
    assert scores["pinball"] == pytest.approx(2 * (0.7 * 1 + 0.5 * 2 + 0.3 * 3 + 0.1 * 4) / 5 / 7)
    assert (scores["coverage"], scores["inside"]) == (1, 0)


def test_a_wrong_forecast_on_a_closed_day_costs_nothing():
    table = rising(1)
    task = Task.of(table.assign(open=(table.date.dt.day_of_week != 6).astype(int)))
    forecasts = table[["sales"]].mask(table.date.dt.day_of_week == 6, 999).to_numpy()[-TEST_DAYS:]
    assert score(task, Forecasts(forecasts, forecasts)) == {"day": 0, "week": 0}


def test_weekly_forecasts_get_no_score_for_the_day():
    task = Task.of(rising(1))
    assert score(task, Forecasts(None, actuals(task) + 7)) == {"week": 1}


def test_a_missing_forecast_on_a_scored_day_is_refused():
    task = Task.of(rising(1))
    forecasts = actuals(task).copy()
    forecasts[5] = np.nan
    with pytest.raises(ValueError, match="no forecast"):
        score(task, Forecasts(forecasts, forecasts))


def test_two_tasks_combine_by_the_geometric_mean():
    columns = ["day", "week", "pinball", "coverage", "inside", "CPU s", "peak MB"]
    tasks = pd.DataFrame({column: [0.25, 1.0] for column in columns})
    assert list(overall(tasks).values()) == pytest.approx([0.5, 0.5, 0.5, 0.625, 0.625, 1.25, 1])
