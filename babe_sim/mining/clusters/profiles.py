"""The cases that sales are clustered as. Each function takes the table that `trailing_days` gives."""

import numpy as np
import pandas as pd

from babe_sim.data.history import Series
from babe_sim.mining.days import NOT_DRIVERS


def day_profiles(days: pd.DataFrame) -> pd.DataFrame:
    """A row for each date: sales against the series' averages, and each driver's mean or commonest value.

    A row for each series would repeat one day's weather many times, and pass that off as evidence.
    """
    usual = days.groupby(["branch", "product"]).sales.transform("mean")
    date, dates = pd.factorize(days.date, sort=True)
    table = {"sales in % of usual": 100 * days.sales.groupby(date).sum() / usual.groupby(date).sum()}
    for name, column in days.drop(columns=NOT_DRIVERS).items():
        if column.dtype.kind == "f":
            table[name] = column.groupby(date).mean()
        elif column.notna().any():
            codes, values = pd.factorize(column, sort=True)
            counts = np.zeros((len(dates), len(values)))
            np.add.at(counts, (date[codes >= 0], codes[codes >= 0]), 1)
            table[name] = pd.Series(values[counts.argmax(axis=1)]).where(counts.any(axis=1))
    return pd.DataFrame(table).set_axis(dates.rename("date"))


def series_profiles(days: pd.DataFrame) -> pd.DataFrame:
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
    return pd.DataFrame(table)


def level_sequences(days: pd.DataFrame) -> pd.DataFrame:
    """`series, level, date`: each series' low, middle and high days."""
    by_series = days.groupby(["branch", "product"])
    names = pd.Index([str(Series(*pair)) for pair in by_series.size().index])
    return days[["level", "date"]].assign(series=names.take(by_series.ngroup()))
