"""The validated sales history that every replay starts from."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from babe_sim.arrays import Dates, Flags, Floats

UNNAMED = "all"
"""The branch or product of data that has no such column."""


class Series(NamedTuple):
    """One product at one branch."""

    branch: str
    product: str

    def __str__(self) -> str:
        return " at ".join(name for name in (self.product, self.branch) if name != UNNAMED) or "all sales"


@dataclass(frozen=True)
class Driver:
    """An exogenous variable: a number, or a category whose values are positions in `levels`."""

    name: str
    levels: tuple[str, ...] | None = None

    @property
    def is_category(self) -> bool:
        return self.levels is not None


@dataclass(frozen=True, eq=False, repr=False)
class History:
    """Sales and drivers on a full grid of series by calendar days. NaN is unknown.

    Series and drivers are sorted by name, and a category's levels by first appearance, so neither the
    order of a file nor days added to its end change anything. The calendar's drivers come last.
    """

    dates: Dates
    """Every calendar day from the first to the last."""
    series: tuple[Series, ...]
    drivers: tuple[Driver, ...]
    sales: Floats
    """By series and day. Unknown on closed days, since those are neither learnt nor scored."""
    values: Floats
    """The drivers' values, by series, day and driver."""
    open: Flags
    """By series and day. False only where the data says that the branch was closed."""
    listed: Flags
    """By series and day. True from a series' first row to its last."""
    notes: tuple[str, ...] = ()
    """What a user should know about how the data was read, such as the columns left out."""

    def __repr__(self) -> str:
        return f"<History of {len(self.series)} series, {self.dates[0]} to {self.dates[-1]}>"

    def same_weekday_last_week(self) -> Floats:
        """For each series and day, the latest earlier sales on that weekday, or else on any day."""
        sales = pd.DataFrame(self.sales.T)
        same_weekday = sales.groupby(np.arange(len(sales)) % 7).ffill().shift(7)
        return same_weekday.fillna(sales.ffill().shift(1)).to_numpy().T
