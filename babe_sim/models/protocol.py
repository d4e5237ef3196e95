"""What a forecaster is handed, what it hands back, and the four things that it must do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from babe_sim.arrays import Dates, Flags, Floats, Ints
from babe_sim.data.history import Driver, History, Series

QUANTILES = {"q10": 0.1, "q30": 0.3, "q70": 0.7, "q90": 0.9}
LEVELS = np.array(list(QUANTILES.values()))
_LOWER = LEVELS < 0.5
NO_INTERVAL = (np.nan,) * len(QUANTILES)

FIELDS = ("estimate", "forecast", "mean", *QUANTILES)
"""The last axis of an array of forecasts."""
ESTIMATE, FORECAST, MEAN, QUANTILE_FIELDS = 0, 1, 2, slice(3, None)

State = dict[str, Any]
"""Plain data: numbers, text, lists, NumPy arrays and further such dictionaries."""

Part = Literal["network", "adjustment"]


@dataclass(frozen=True, eq=False)
class SeriesDrivers:
    """The dates, drivers and opening days of one series. It has no place for sales."""

    series: Series
    drivers: tuple[Driver, ...]
    dates: Dates
    values: Floats
    """By day and driver. A category is a position in its driver's levels, and NaN is unknown."""
    open: Flags
    ahead: Floats
    """The values as they are known beforehand. It is `values` itself if all are."""

    @classmethod
    def of(cls, history: History, row: int) -> Self:
        values = history.values[row]
        ahead = values if history.ahead is None else history.ahead[row]
        return cls(history.series[row], history.drivers, history.dates, values, history.open[row], ahead)

    def known_on(self, day: int) -> dict[str, float | str | None]:
        """Each driver's value as it is known on that day's morning, or None."""
        return {
            driver.name: None if np.isnan(value) else driver.levels[int(value)] if driver.levels else value
            for driver, value in zip(self.drivers, self.ahead[day].tolist(), strict=True)
        }

    def foreseen(self) -> Self:
        """The conditions that forecasts are made from."""
        return self if self.ahead is self.values else replace(self, values=self.ahead)


class Hidden(NamedTuple):
    """Drivers whose values a forecast may not read on days `start` to `stop`, though the history has them."""

    columns: tuple[int, ...]
    start: int
    stop: int

    def covers(self, days: Ints) -> Flags:
        return (self.start <= days) & (days < self.stop)


NOTHING_HIDDEN = Hidden((), 0, 0)


@dataclass(slots=True)
class Days:
    """A run of consecutive days at one series: rows `start` to `stop` of its conditions."""

    conditions: SeriesDrivers
    start: int
    stop: int
    hidden: Hidden = NOTHING_HIDDEN

    def __len__(self) -> int:
        return self.stop - self.start

    def __getitem__(self, name: str) -> NDArray[Any]:
        """One driver on these days: numbers (NaN if unknown), or a category's names (None if unknown)."""
        column = {driver.name: i for i, driver in enumerate(self.conditions.drivers)}[name]
        values, levels = self.values[:, column], self.conditions.drivers[column].levels
        if levels is None:
            return values
        return np.array([*levels, None], dtype=object)[np.nan_to_num(values, nan=-1).astype(int)]

    @property
    def dates(self) -> Dates:
        return self.conditions.dates[self.start : self.stop]

    @property
    def values(self) -> Floats:
        values, (columns, start, stop) = self.conditions.values[self.start : self.stop], self.hidden
        if columns and start < self.stop and stop > self.start:
            values = values.copy()
            values[max(start - self.start, 0) : stop - self.start, columns] = np.nan
        return values


class Observation(NamedTuple):
    """One open day with its known sales."""

    day: Days
    sales: float
    frozen: frozenset[Part] = frozenset()
    """The parts that must not learn from this day. Regression counts as a network."""


class Forecast(NamedTuple):
    """A forecaster's answer, with an entry for each day that it was asked about."""

    estimate: Floats
    """What the model expects before any adjustment."""
    forecast: Floats
    mean: Floats
    quantiles: Floats
    """By day and `QUANTILES`."""
    receipt: Floats | None = None
    """By day and part: amounts that add up to the estimate. Only the dynamic model gives them."""

    def row(self, position: int) -> "Forecast":
        """One series' forecast, out of those for a whole shard."""
        estimate, forecast, mean, quantiles, receipt = self
        receipt = None if receipt is None else receipt[position]
        return Forecast(estimate[position], forecast[position], mean[position], quantiles[position], receipt)

    @classmethod
    def around(cls, forecast: ArrayLike, errors: ArrayLike = NO_INTERVAL) -> Self:
        """A forecast with no adjustment, given the `QUANTILES` of its errors if they are known.

        The quantiles are kept on their own side of the forecast, and nothing falls below zero.

        >>> Forecast.around([3.0], errors=[-4, 1, 2, 5]).quantiles
        array([[0., 3., 5., 8.]])
        """
        centre = np.maximum(np.asarray(forecast, dtype=np.float64), 0)
        return cls(centre, centre, centre, bracket(centre, centre[:, None] + np.asarray(errors)))


def bracket(forecast: Floats, quantiles: Floats) -> Floats:
    """Move the lower quantiles to between zero and the forecast, and the upper ones to above it."""
    centre = forecast[:, None]
    return np.where(_LOWER, np.minimum(np.maximum(quantiles, 0), centre), np.maximum(quantiles, centre))


class Forecaster(Protocol):
    """A model of one series."""

    def forecast(self, days: Days) -> Forecast:
        """Forecast the coming days, of which the first is horizon 1. This must change nothing."""

    def learn(self, observation: Observation) -> None:
        """Take in one day. Closed days and days of unknown sales are never offered."""

    def save(self) -> State:
        """A copy of all that has been learnt."""

    def load(self, state: State) -> None:
        """Take up what a forecaster with the same settings saved."""


Makers = Mapping[str, Callable[[], Forecaster]]
"""Users' own models: for each name, a class or function that makes a forecaster for one series."""
