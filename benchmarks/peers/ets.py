"""statsforecast's AutoETS on its own, so that its cost holds nothing of babe-sim's."""

from statsforecast.models import AutoETS

from benchmarks.task import HORIZON, TEST_DAYS, Task, filled


def weekly(task: Task) -> None:
    """One fit and 52 forecasts a series, without intervals."""
    for _, column in filled(task.sales).items():
        sales = column.dropna().to_numpy()
        model = AutoETS(season_length=7).fit(sales[:-TEST_DAYS])
        for left in range(TEST_DAYS, 0, -7):
            model.forward(sales[:-left], h=HORIZON)
