"""What a forecaster is handed, what it hands back, and what it must and may do."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from babe_sim.arrays import Dates, Flags, Floats, Ints
from babe_sim.data.frequency import DAILY, Frequency
from babe_sim.data.history import Driver, Series
from babe_sim.errors import InputError
from babe_sim.models.state import State

QUANTILES = {"q10": 0.1, "q30": 0.3, "q70": 0.7, "q90": 0.9}
LEVELS = np.array(list(QUANTILES.values()))
NO_INTERVAL = (np.nan,) * len(QUANTILES)

FIELDS = ("estimate", "forecast", "mean", *QUANTILES, "on_sale")
"""The last axis of an array of forecasts."""
ESTIMATE, FORECAST, QUANTILE_FIELDS, ON_SALE = 0, 1, slice(3, -1), -1

Part = Literal["network", "adjustment"]


class Hidden(NamedTuple):
    """Drivers whose values a forecast may not read on days `start` to `stop`, though the history has them."""

    columns: tuple[int, ...]
    start: int
    stop: int

    def covers(self, days: Ints) -> Flags:
        return (self.start <= days) & (days < self.stop)


NOTHING_HIDDEN = Hidden((), 0, 0)


@dataclass(slots=True, eq=False)
class Days:
    """Consecutive days at one series, with their drivers as far as those are known by now.

    This is the barrier: its arrays are copies, which hold no sales and no other day.
    """

    start: int
    """The first day's position in the history."""
    dates: Dates
    drivers: tuple[Driver, ...]
    values: Floats
    """By day and driver. A category is a position in its driver's levels, and NaN is unknown."""
    open: Flags
    hidden: Hidden = NOTHING_HIDDEN
    """Which of the values are NaN because it is too early to know them."""
    frequency: Frequency = DAILY
    """The length of each of these "days"."""

    def __len__(self) -> int:
        return len(self.dates)

    @property
    def numbers(self) -> Ints:
        """Periods since 1970, which are consecutive and stay the same wherever a history begins."""
        return self.frequency.numbers(self.dates)

    def __getitem__(self, name: str) -> NDArray[Any]:
        """One driver on these days: numbers (NaN if unknown), or a category's names (None if unknown)."""
        column = {driver.name: i for i, driver in enumerate(self.drivers)}[name]
        values, levels = self.values[..., column], self.drivers[column].levels
        if levels is None:
            return values.copy()
        return np.array([*levels, None], dtype=object)[np.nan_to_num(values, nan=-1).astype(int)]

    def first(self) -> dict[str, float | str | None]:
        """Each driver's value on the first day, or None."""
        values = {driver.name: self[driver.name].item(0) for driver in self.drivers}
        return {name: value if value == value else None for name, value in values.items()}


class DriverWindow(Days):
    """The same days at many series: `values` and `open` have a first axis for them."""

    def of(self, row: int) -> Days:
        values, is_open = self.values[row], self.open[row]
        return Days(self.start, self.dates, self.drivers, values, is_open, self.hidden, self.frequency)

    def part(self, rows: Ints) -> Self:
        """A copy for some of the series, so that whoever gets it can disturb no other."""
        dates, values, is_open = (
            self.dates.copy(),
            self.values.take(rows, axis=0),
            self.open.take(rows, axis=0),
        )
        return type(self)(self.start, dates, self.drivers, values, is_open, self.hidden, self.frequency)

    def copy(self) -> Self:
        return self.part(np.arange(len(self.open)))


class Observation(NamedTuple):
    """One open day at one series, with its drivers as they turned out and its known sales."""

    day: Days
    sales: float
    frozen: frozenset[Part] = frozenset()
    """The parts that must not learn from this day. Regression counts as a network."""
    sold_out: bool = False
    """Whether the stock ran out, so that demand was at least these sales: it is right-censored."""


class PanelObservation(NamedTuple):
    """One day at many series. Sales are NaN where a series was closed, or they are unknown."""

    day: DriverWindow
    sales: Floats
    frozen: frozenset[Part] = frozenset()
    sold_out: Flags = np.zeros((), dtype=bool)
    """By series: whether these sales are only a lower bound on demand."""

    def of(self, row: int) -> Observation:
        sold_out = bool(self.sold_out.ndim and self.sold_out[row])
        return Observation(self.day.of(row), self.sales.item(row), self.frozen, sold_out)

    def part(self, rows: Ints) -> "PanelObservation":
        """A copy for some of the series."""
        sold_out = self.sold_out[rows] if self.sold_out.ndim else np.zeros(len(rows), dtype=bool)
        return PanelObservation(self.day.part(rows), self.sales[rows], self.frozen, sold_out)

    def informative(self) -> "PanelObservation":
        """Without the days on which there was nothing to sell, which say nothing of demand."""
        if not np.count_nonzero(self.sold_out):
            return self
        sales = np.where(self.sold_out & (self.sales <= 0), np.nan, self.sales)
        return self._replace(sales=sales, sold_out=self.sold_out & (sales > 0))


class Forecast(NamedTuple):
    """A forecaster's answer, by day. A panel forecaster's has a first axis for its series."""

    estimate: Floats
    """What the model expects before any adjustment."""
    forecast: Floats
    mean: Floats
    quantiles: Floats
    """With a last axis for `QUANTILES`, or else for all of `Setup.levels`."""
    receipt: Floats | None = None
    """With a last axis for the amounts that add up to the estimate, if the model `HasReceipts`."""
    on_sale: Floats | None = None
    """The chance that the product is on sale. A model that gives none takes it for granted."""

    def chance_on_sale(self) -> Floats:
        return np.full(np.shape(self.forecast), 1.0 if self.on_sale is None else self.on_sale)

    @classmethod
    def around(cls, forecast: ArrayLike, errors: ArrayLike = NO_INTERVAL, levels: Floats = LEVELS) -> Self:
        """A forecast with no adjustment, given its errors' quantiles at those `levels` if they are known.

        The quantiles are kept on their own side of the forecast, and nothing falls below zero.

        >>> Forecast.around([3.0], errors=[-4, 1, 2, 5]).quantiles
        array([[0., 3., 5., 8.]])
        """
        centre = np.maximum(np.asarray(forecast, dtype=np.float64), 0)
        errors = np.array(errors, dtype=np.float64, ndmin=1)
        if errors.shape[-1] not in (1, len(levels)) or (errors[..., :1] - errors[..., 3:4] > 1e-6).any():
            raise InputError(
                f"Forecast.around needs the errors' quantiles at {', '.join(map(str, levels))}, in that "
                "order and along the last axis. An error is actual minus forecast."
            )
        return cls(centre, centre, centre, bracket(centre, centre[..., None] + errors, levels))


def bracket(forecast: Floats, quantiles: Floats, levels: Floats = LEVELS) -> Floats:
    """Move q30 and those below to between zero and the forecast, and q70 and those above to above it.

    Those in between may lie on either side, since a forecast need not be a median.
    """
    centre, quantiles = forecast[..., None], np.maximum(quantiles, 0)
    upper = np.maximum(quantiles, centre)
    if len(levels) > len(LEVELS):
        upper = np.where(levels < QUANTILES["q70"], quantiles, upper)
    return np.where(levels <= QUANTILES["q30"], np.minimum(quantiles, centre), upper)


@dataclass(frozen=True, eq=False)
class SeriesDrivers:
    """Some series' drivers over the whole history, later days included. It holds no sales."""

    dates: Dates
    values: Floats
    """By series, day and driver, as they turn out."""
    ahead: Floats
    """As they are known beforehand. It is `values` itself if all are."""
    open: Flags
    first_days: Ints
    """By series: the day on which its history begins."""
    training: Ints
    """The days before the scored ones."""


@dataclass(frozen=True, eq=False)
class Setup:
    """What a panel forecaster is made from, and every built-in model."""

    series: tuple[Series, ...]
    drivers: tuple[Driver, ...]
    horizon: int
    """The most days from the last known sales to a day that it must forecast."""
    settings: Any = None
    """The scenario's table that has the model's name, if there is one."""
    record: SeriesDrivers | None = None
    """Only for a model that the registry lets precompute."""
    feasts: tuple[Dates, ...] = ()
    """For a panel model, if the scenario names a country: its feasts' first days, to past the history."""
    late_days: int = 0
    """How many days after its own evening a day is learnt."""
    seed: int = 0
    levels: Floats = field(default_factory=LEVELS.copy)
    """Those of `QUANTILES`, and then any further ones that the scenario asks for."""
    frequency: Frequency = DAILY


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


class PanelForecaster(Protocol):
    """A model of many series at once. The replay knows no other kind: `EachSeries` lifts a `Forecaster`."""

    def forecast(self, window: DriverWindow, /) -> Forecast:
        """Forecast the coming days, of which the first is horizon 1. This must change nothing."""

    def learn(self, period: PanelObservation, /) -> None:
        """Take in one day. A day on which none of its series has known sales is never offered."""

    def save(self) -> State: ...

    def load(self, state: State) -> None: ...


@runtime_checkable
class HasSeriesViews(Protocol):
    def of(self, row: int) -> Any:
        """A panel forecaster as one of its series' agents sees it."""


def view_of(whole: object, row: int) -> Any:
    return whole.of(row) if isinstance(whole, HasSeriesViews) else whole


@runtime_checkable
class Rehearses(Protocol):
    def rehearse(self, window: DriverWindow) -> None:
        """Set estimates of the coming days aside, to learn from their errors. It is offered every day."""


@runtime_checkable
class HasReceipts(Protocol):
    def receipt_parts(self) -> tuple[str, ...]:
        """The names of the amounts in a panel forecaster's `Forecast.receipt`, from the usual level on."""


@runtime_checkable
class HasEffects(Protocol):
    def contrasts(self) -> pd.DataFrame:
        """What each effect compares: `row, driver, level, before, after`, series by series."""

    def effects(self) -> Floats:
        """For each contrast: the change in a typical day's sales, and its 90% interval, in percent."""


@runtime_checkable
class DoubtsUntried(Protocol):
    def untried(self, window: DriverWindow) -> dict[str, Flags]:
        """For some drivers, the series whose intervals are wider because it is set as it never has been."""


@runtime_checkable
class HasGraph(Protocol):
    def edges(self) -> list[tuple[str, str, float]]:
        """One series' network: each edge's parent, child, and strength in bits."""


@runtime_checkable
class Rounds(Protocol):
    def rounded(self, estimates: Floats) -> Floats:
        """Estimates by series and day, rounded as a panel forecaster rounds its forecasts."""
