"""A history as cases to mine: its days with their drivers, and profiles of its dates and series."""

import numpy as np
import pandas as pd

from babe_sim.data.frequency import DAILY, Frequency
from babe_sim.data.history import History, Series
from babe_sim.mining.discretise import cut_points, to_bins
from babe_sim.mining.kernel import relative
from babe_sim.mining.ranking import level_periods

LEVELS = ("low", "middle", "high")
NOT_DRIVERS = ["date", "branch", "product", "sales", "level"]
"""The other columns of `trailing_days`."""


def trailing_days(history: History, stop: int, window: int) -> pd.DataFrame:
    """`date, branch, product, sales, level` and the drivers, for the known days in a window before `stop`.

    `level` is the third of a series' days into which sales fall, relative to the mean of the days before.
    Where ties leave only two classes, they are low and high. A driver called `level` becomes `level_`.
    """
    start, span = max(stop - window, 0), level_periods(history.frequency)
    before = pd.DataFrame(history.sales[:, :stop].T).rolling(span, min_periods=1).mean().shift()
    sales, levels = history.sales[:, start:stop], before.to_numpy().T[:, start:]
    against_level = relative(sales.flatten(), levels.flatten()).reshape(sales.shape)
    classes = np.empty(against_level.shape, dtype=np.int64)
    for row, values in enumerate(against_level):
        cuts = cut_points(values, "equal-frequency", len(LEVELS))
        classes[row] = to_bins(values, cuts) * 2 // len(cuts) if len(cuts) else 1

    rows, days = np.nonzero(~np.isnan(against_level))
    branches, products = zip(*history.series, strict=True)
    table = {
        "date": history.dates[start + days].astype("datetime64[ns]"),
        "branch": pd.Index(branches).take(rows),
        "product": pd.Index(products).take(rows),
        "sales": history.sales[rows, start + days],
        "level": pd.Index(LEVELS).take(classes[rows, days]),
    }
    for driver, values in zip(history.drivers, history.values[rows, start + days].T, strict=True):
        name = "level_" if driver.name == "level" else driver.name
        codes = np.nan_to_num(values, nan=-1).astype(np.int64) if driver.levels else None
        table[name] = values if codes is None else pd.Index(driver.levels).take(codes, fill_value=np.nan)
    return pd.DataFrame(table)


def day_profiles(days: pd.DataFrame) -> pd.DataFrame:
    """A row for each date: sales against the series' averages, and each driver's mean or commonest value.

    A row for each series would repeat one day's weather many times, and pass that off as evidence.
    """
    usual = days.groupby(["branch", "product"]).sales.transform("mean")
    table = {
        "sales in % of usual": 100 * days.sales.groupby(days.date).sum() / usual.groupby(days.date).sum()
    }
    for name, column in days.drop(columns=NOT_DRIVERS).items():
        if column.dtype.kind == "f":
            table[name] = column.groupby(days.date).mean()
        elif column.notna().any():
            table[name] = column.groupby([days.date, column]).size().unstack().idxmax(axis="columns")
    return pd.DataFrame(table)


def series_profiles(days: pd.DataFrame, frequency: Frequency = DAILY) -> pd.DataFrame:
    """A row for each series: its size, steadiness, weekly shape and growth."""
    weekend = days.date.dt.day_of_week >= 5
    late = days.date > days.date.mean()
    parts = days[["branch", "product", "sales"]].assign(
        none=days.sales == 0,
        weekend=days.sales.where(weekend),
        week=days.sales.mask(weekend),
        late=days.sales.where(late),
        early=days.sales.mask(late),
    )
    by_series = parts.groupby(["branch", "product"])
    means = by_series.mean()
    table = {
        "daily sales": means.sales,
        "day-to-day swing in %": 100 * by_series.sales.std() / means.sales,
        "% of days with no sale": 100 * means.none,
        "weekend sales in % of weekday sales": 100 * means.weekend / means.week,
        "growth in %": 100 * (means.late / means.early - 1),
    }
    shown = [name for name in table if frequency.is_daily or not name.startswith("weekend")]
    return pd.DataFrame(table)[shown].rename(columns=frequency.worded)


def level_sequences(days: pd.DataFrame) -> pd.DataFrame:
    """`series, level, date`: each series' low, middle and high days."""
    by_series = days.groupby(["branch", "product"])
    names = pd.Index([str(Series(*pair)) for pair in by_series.size().index])
    return days[["level", "date"]].assign(series=names.take(by_series.ngroup()))
