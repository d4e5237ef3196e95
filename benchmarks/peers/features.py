"""What LightGBM sees of a day, from an origin some days before it."""

import numpy as np
import pandas as pd

from benchmarks.task import Floats, Task, filled

LEVEL_DAYS = 56


def features(task: Task, horizon: int) -> tuple[Floats, Floats]:
    """Features by day, series and feature, and the level by day and series that scales their sales.

    They hold no sales later than `horizon` days before their day, for a horizon of up to 7.
    """
    sales, dates = task.sales, task.sales.index
    seen = sales.shift(horizon)
    usual = seen.expanding().mean()
    # The long-run part keeps the level above zero while a product does not sell.
    level = (0.9 * _mean(seen, LEVEL_DAYS).ffill() + 0.1 * usual).where(usual > 0, 1.0)
    weekday = sales.shift(7).groupby(dates.day_of_week)
    past = [
        *(filled(sales).shift(horizon + lag) for lag in range(3)),
        *(sales.shift(lag) for lag in (7, 14, 21, 364)),
        *(_mean(seen, days) for days in (3, 7, 14, 28)),
        *(weekday.transform(_mean, weeks) for weeks in (4, 12)),
        usual,
    ]
    calendar = [dates.day_of_week, dates.day, dates.day_of_year]
    columns = [
        *(table / level for table in past),
        level,
        *task.drivers.values(),
        # A driver's recent mean tells how much of the recent sales it explains.
        *(table - _mean(table.shift(horizon), 7) for table in task.drivers.values()),
        *(task.drivers["open"].shift(step) for step in (-1, 1) if "open" in task.drivers),
        *(part.to_numpy()[:, None] for part in calendar),
        np.arange(sales.shape[1]),
        horizon,
    ]
    return np.stack(np.broadcast_arrays(*columns), axis=-1), level.to_numpy()


def _mean(table: pd.DataFrame, rows: int) -> pd.DataFrame:
    return table.rolling(rows, min_periods=1).mean()
