"""A task: one file of sales and drivers, laid on a daily calendar."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

TEST_DAYS = 364
HORIZON = 7
SERIES = ["branch", "product"]

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Task:
    """Tables with a row a day and a column a series. Closed days and unknown sales are NaN."""

    sales: pd.DataFrame
    drivers: dict[str, pd.DataFrame]

    @property
    def start(self) -> int:
        """The position of the first scored day."""
        return len(self.sales) - TEST_DAYS

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Task":
        """From the long form. A driver in words becomes a flag for each of its values."""
        table = table.assign(date=pd.to_datetime(table.date)).set_index(["date", *SERIES])
        sales = table.sales.where(table["open"] == 1) if "open" in table else table.sales
        others = table.drop(columns="sales")
        drivers = pd.get_dummies(others) if len(others.columns) else others
        return cls(_by_day(sales), {name: _by_day(drivers[name]) for name in drivers})


def read_table(file: Path) -> pd.DataFrame:
    names = dict.fromkeys(SERIES, str)
    return (
        pd.read_parquet(file).astype(names) if file.suffix == ".parquet" else pd.read_csv(file, dtype=names)
    )


def filled(sales: pd.DataFrame) -> pd.DataFrame:
    """Fill gaps from the past: the same weekday's latest sales, or else the last seven days' mean."""
    same_weekday = sales.groupby(sales.index.day_of_week).ffill()
    return same_weekday.fillna(sales.ffill().rolling(7, min_periods=1).mean())


def _by_day(column: pd.Series) -> pd.DataFrame:
    return column.astype(float).unstack(SERIES).sort_index(axis=1).asfreq("D")
