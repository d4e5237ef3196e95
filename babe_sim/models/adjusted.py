"""Any model as a network, with the dynamic agent's kind of adjustment or with a user's own."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.errors import InputError
from babe_sim.models.babe import BaBeLoop
from babe_sim.models.dynamic.adjustment import LEADS, MEAN_DEVIATION, RegressionAdjustment
from babe_sim.models.dynamic.priors import FILTERS
from babe_sim.models.dynamic.projection import NetworkEstimate
from babe_sim.models.dynamic.transform import SqrtTransform
from babe_sim.models.protocol import (
    Days,
    DriverWindow,
    Forecast,
    Observation,
    PanelForecaster,
    PanelObservation,
    Setup,
    view_of,
)
from babe_sim.models.quantiles import padded
from babe_sim.models.state import State, Stateful, declare

PENALTY = 200
"""Less than the dynamic network needs, as other models leave more to learn."""

NARROWEST = 0.05
"""Likewise: the adjustment may remove most of their error."""

FIRST_SD, YOUNG_DAYS = 0.15, 20
"""A network's errors are taken to be this share of the root of sales, until so many days have shown them."""


class Estimate(NamedTuple):
    days: DriverWindow
    answer: Forecast
    """The network's own. Its `forecast` is what the adjustment starts from."""


class AnyNetwork(Stateful):
    """A forecaster in the place of a network. It knows no day's drivers before it is asked about that day."""

    STATE = declare("forecaster")

    def __init__(self, forecaster: PanelForecaster) -> None:
        self.forecaster = forecaster
        self._latest: Estimate | None = None

    def estimate(self, days: Days) -> Estimate:
        """A morning's rehearsal and its forecast are often the same question, which may be slow to answer."""
        assert isinstance(days, DriverWindow)
        if self._latest is None or not _same(self._latest.days, days):
            self._latest = Estimate(days, self.forecaster.forecast(days.copy()))
        return self._latest

    def hindcast(self, day: Days) -> None:
        """Its estimates were set aside in the mornings, when the coming days' drivers were at hand."""

    def learn(self, period: PanelObservation) -> None:
        self._offer(period._replace(frozen=frozenset()))

    def skip(self, period: PanelObservation) -> None:
        """Only a loop is sure to heed `frozen`, and it may need to know that time passes."""
        if isinstance(self.forecaster, BaBeLoop):
            self._offer(period._replace(frozen=frozenset({"network", "adjustment"})))

    def restored(self) -> None:
        self._latest = None

    def _offer(self, period: PanelObservation) -> None:
        if not np.isnan(period.sales).all():
            self._latest = None
            self.forecaster.learn(period.part(np.arange(len(period.sales))))


def _same(one: Days, other: Days) -> bool:
    is_alike = (one.start, one.hidden) == (other.start, other.hidden)
    return is_alike and np.array_equal(one.values, other.values, equal_nan=True)


class ErrorAdjustment(Stateful):
    """The dynamic agent's regression, on what any model has: its past errors, and the recent sales.

    The network stands as one with a single part, and filters that agree. Forecasts are not rounded, so the
    unadjusted score is the model's own.
    """

    STATE = declare("transform", "regression", "has_begun")

    def __init__(self, setup: Setup) -> None:
        days, self._late_days = setup.horizon - setup.late_days, setup.late_days
        self._ahead = np.union1d(np.r_[1:8, days], LEADS[days > LEADS]) - 1
        self.transform = SqrtTransform(len(setup.series))
        leads = self._ahead + 1 + setup.late_days
        self.regression = RegressionAdjustment(setup, self.transform, leads, PENALTY, NARROWEST)
        self.has_begun = False
        """Its running means start with the first rehearsal, so that they warm up together."""

    def expect(self, estimate: Estimate) -> None:
        ahead = self._ahead[self._ahead < len(estimate.days)]
        self.regression.set_aside(self._on_the_root(estimate, ahead))
        self.has_begun = True

    def correct(self, estimate: Estimate) -> Forecast:
        own, unit = estimate.answer, self.transform.unit[:, None]
        roots = self._on_the_root(estimate, np.arange(len(estimate.days)))
        _, centre, spread, *_ = self.regression.predict(roots)
        quantiles = unit[..., None] * self.regression.distribution.quantiles(
            centre, spread, np.ones(centre.shape)
        )
        mean, is_left = unit * self.regression.mean.of(centre, spread), np.isnan(roots.root)
        own_quantiles = padded(own.quantiles, quantiles.shape[-1] - 1)
        return Forecast(
            estimate=own.forecast,
            forecast=np.where(is_left, own.forecast, quantiles[..., 0]),
            mean=np.where(is_left, own.mean, mean),
            quantiles=np.where(is_left[..., None], own_quantiles, quantiles[..., 1:]),
            on_sale=own.on_sale,
        )

    def learn(self, period: PanelObservation, hindcast: Estimate | None) -> None:
        self.transform.learn(period.sales, period.sold_out)
        if self.has_begun:
            self.regression.learn(period, None)

    def skip(self, period: PanelObservation) -> None:
        self.regression.skip(period)

    def _on_the_root(self, estimate: Estimate, ahead: Ints) -> NetworkEstimate:
        """NaN where there is nothing to adjust: before the first sales, and on days not on sale."""
        answer, features = estimate.answer, self.regression.features
        root = self.transform.transform(answer.forecast[:, ahead].T).T.copy()
        root[(answer.chance_on_sale()[:, ahead] <= 0.5) | np.isinf(root)] = np.nan
        return NetworkEstimate(
            origin=estimate.days.start - self._late_days - 1,
            leads=ahead + 1 + self._late_days,
            parts=np.dstack([np.nan_to_num(root), np.zeros_like(root)]),
            root=root,
            by_filter=np.repeat(root[..., None], len(FILTERS), axis=2),
            sd=FIRST_SD / MEAN_DEVIATION * np.maximum(features.level[:, None], 0.1) + np.zeros_like(root),
            driver_sd=0,
            days=features.days,
            youth=np.maximum(1 - features.days / YOUNG_DAYS, 0),
        )


class Adjustment(Protocol):
    """A user's adjustment of one series' forecasts."""

    def correct(self, estimate: Floats, days: Days) -> Floats:
        """The forecast of each coming day, given the network's estimates. This must change nothing."""

    def learn(self, observation: Observation, estimate: float) -> None:
        """Take in a day, with the latest estimate that the network made of it beforehand."""

    def save(self) -> State: ...

    def load(self, state: State) -> None: ...


class EachAdjustment(Stateful):
    """A user's adjustment for each series. The network's mean and interval move with the forecast."""

    STATE = declare(adjustments="series", expected="series slot")

    def __init__(self, name: str, adjustments: Sequence[Adjustment], setup: Setup) -> None:
        self._name, self.adjustments = name, list(adjustments)
        self.expected = np.full((len(setup.series), setup.horizon), np.nan)
        """Estimates wait for their day's sales, at that day's position modulo the horizon."""

    def of(self, row: int) -> Adjustment:
        return self.adjustments[row]

    def expect(self, estimate: Estimate) -> None:
        slots = (estimate.days.start + np.arange(len(estimate.days))) % self.expected.shape[1]
        self.expected[:, slots] = estimate.answer.forecast

    def correct(self, estimate: Estimate) -> Forecast:
        own, window = estimate.answer, estimate.days.copy()
        forecast = np.empty(window.open.shape)
        for row, each in enumerate(self.adjustments):
            numbers = each.correct(own.forecast[row].copy(), window.of(row))
            if np.shape(numbers) != (len(window),):
                raise InputError(
                    f"The adjustment of {self._name!r} must return a number for each of the {len(window)} "
                    "days, such as estimate + 1."
                )
            forecast[row] = numbers
        shift = forecast - own.forecast
        quantiles = own.quantiles + shift[..., None]
        return Forecast(own.forecast, forecast, own.mean + shift, quantiles, on_sale=own.on_sale)

    def learn(self, period: PanelObservation, hindcast: Estimate | None) -> None:
        estimates = self.expected[:, period.day.start % self.expected.shape[1]]
        for row in np.flatnonzero(np.isfinite(period.sales + estimates)).tolist():
            self.adjustments[row].learn(period.of(row), estimates.item(row))
        self.skip(period)

    def skip(self, period: PanelObservation) -> None:
        self.expected[:, period.day.start % self.expected.shape[1]] = np.nan


class AdjustedSeries(NamedTuple):
    """One series' view of the two parts."""

    network: object
    adjustment: object


class Adjusted(BaBeLoop[Estimate, PanelObservation]):
    network: AnyNetwork
    adjustment: ErrorAdjustment | EachAdjustment

    def rehearse(self, window: DriverWindow) -> None:
        self.adjustment.expect(self.network.estimate(window))

    def of(self, row: int) -> AdjustedSeries:
        return AdjustedSeries(view_of(self.network.forecaster, row), view_of(self.adjustment, row))
