"""The BaBe loop, and the only place where a network meets its adjustment."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from babe_sim.models.protocol import Days, Forecast, Observation, PanelObservation
from babe_sim.models.state import Stateful, declare

Estimate = TypeVar("Estimate")
"""Whatever a network tells its adjustment about some days."""
Period = TypeVar("Period", Observation, PanelObservation)
"""A day of one series, or of many at once."""


class BaBeLoop(Stateful, Generic[Estimate, Period]):
    """A Bayesian network that estimates sales, and an adjustment that learns from the network's errors."""

    STATE = declare("network", "adjustment")

    def __init__(self, network: "Network[Estimate, Period]", adjustment: "Adjustment[Estimate, Period]"):
        self.network: Network[Estimate, Period] = network
        self.adjustment: Adjustment[Estimate, Period] = adjustment

    def forecast(self, days: Days) -> Forecast:
        return self.adjustment.correct(self.network.estimate(days))

    def learn(self, period: Period) -> None:
        # Asked before the network sees the sales, so that its error is out of sample.
        hindcast = self.network.hindcast(period.day)
        if "network" in period.frozen:
            self.network.skip(period)
        else:
            self.network.learn(period)
        if "adjustment" in period.frozen:
            self.adjustment.skip(period)
        else:
            self.adjustment.learn(period, hindcast)


@dataclass(frozen=True)
class BaBe:
    """A user's choice of the loop's two parts, to be given under a name in `forecasters`."""

    network: str | Callable[..., Any]
    """A built-in model's name, or whatever makes a forecaster."""
    adjustment: Callable[[], Any] | None = None
    """Makes one series' adjustment. By default, it is that of `NAME+adjustment`."""


_Out = TypeVar("_Out", covariant=True)
_In = TypeVar("_In", contravariant=True)
_Period = TypeVar("_Period", contravariant=True)


class Network(Protocol[_Out, _Period]):
    def estimate(self, days: Days) -> _Out:
        """What it expects of the coming days."""

    def hindcast(self, day: Days) -> _Out | None:
        """What it expects of a day, and perhaps of later ones, before it learns that day. None at first."""

    def learn(self, period: _Period) -> None:
        """Update its beliefs with a day's sales."""

    def skip(self, period: _Period) -> None:
        """Let a day pass while it is frozen."""


class Adjustment(Protocol[_In, _Period]):
    def correct(self, estimate: _In) -> Forecast:
        """The estimate moved by what past errors foretell. The result's `estimate` is the unmoved one."""

    def learn(self, period: _Period, hindcast: _In | None) -> None:
        """Learn from the gap between a day's sales and what the network had expected."""

    def skip(self, period: _Period) -> None:
        """Let a day pass while it is frozen."""
