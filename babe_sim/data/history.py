"""The validated sales history that every replay starts from."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from babe_sim.arrays import Dates, Flags, Floats, Ints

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


@dataclass(frozen=True, eq=False)
class Reading:
    """How a history was read, for the data check."""

    source: str = ""
    lines: tuple[str, ...] = ()
    """Sentences that say which column is what, and the order of day and month."""
    rows: Ints | None = None
    """By series and day, the first row of the source that spoke of it, or −1."""
    repeats: tuple[tuple[int, int], ...] = ()
    """Pairs of rows that are the same in every cell, among till lines that were added up."""
    named: frozenset[str] = frozenset()
    """The drivers that the user asked for by name, which are never left out."""
    set_aside: dict[str, Floats] = field(default_factory=dict)
    """Numeric columns that are left out, by series and day. They can expose others as parts of a total."""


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
    reading: Reading = field(default_factory=Reading)

    def __repr__(self) -> str:
        return f"<History of {len(self.series)} series, {self.dates[0]} to {self.dates[-1]}>"

    def same_weekday_last_week(self) -> Floats:
        """For each series and day, the latest earlier sales on that weekday, or else on any day."""
        sales = pd.DataFrame(self.sales.T)
        same_weekday = sales.groupby(np.arange(len(sales)) % 7).ffill().shift(7)
        return same_weekday.fillna(sales.ffill().shift(1)).to_numpy().T
