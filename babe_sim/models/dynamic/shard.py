"""The dynamic model of one shard. All its series take each step together, as rows of the same arrays."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.models.dynamic import adjustment, distribution
from babe_sim.models.dynamic.adjustment import Adjustment
from babe_sim.models.dynamic.design import DesignMatrix
from babe_sim.models.dynamic.distribution import Distribution
from babe_sim.models.dynamic.foresight import FutureDriverImputer
from babe_sim.models.dynamic.network import NetworkEstimate, Networks
from babe_sim.models.dynamic.receipt import shapley_contributions
from babe_sim.models.dynamic.units import Units
from babe_sim.models.protocol import Forecast, Hidden, Observation, Part, SeriesDrivers, State

LEADS = np.array([1, 2, 4, 7, 14, 28, 56, 112, 224, 364])
"""The days ahead at which the adjustment and the spread are learnt. Other days use the nearest."""

FEWEST_LEADS = 4
"""A week is always learnt, so that any checkpoint can forecast one."""

MEAN_DEVIATION = np.sqrt(2 / np.pi)
"""Of a standard normal variable."""

_MIDPOINTS = np.sqrt(LEADS[:-1] * LEADS[1:])


class Prediction(NamedTuple):
    """Of the root of sales, by series and coming day, with all that is needed to learn from it later."""

    estimate: Floats
    centre: Floats
    spread: Floats
    scale: Floats
    signals: Floats
    spread_signals: Floats


class DynamicShard:
    """Agents report one by one. Their day is learnt as a whole, as soon as anyone asks about a later one."""

    def __init__(self, shard: Sequence[SeriesDrivers], training: Ints, horizon: int) -> None:
        self._leads = LEADS[: max(_MIDPOINTS.searchsorted(horizon) + 1, FEWEST_LEADS)]
        self.first_date = shard[0].dates[0]
        self.design = DesignMatrix(shard, training)
        self.foresight = FutureDriverImputer(shard, self.design)
        self.units = Units(len(shard))
        self.networks = Networks(self.design, len(shard))
        self.adjustment = Adjustment([each.series for each in shard], len(self._leads))
        self.distribution = Distribution(len(shard), len(self._leads))

        self.today: int | None = None
        """The last day reported."""
        self._reports: Floats | None = None
        self._frozen: frozenset[Part] = frozenset()
        self._latest: tuple[tuple[int, int, Hidden], Forecast] | None = None
        # Predictions wait for their day's sales, at that day's position modulo the longest lead.
        ring = (len(shard), self._leads[-1], len(self._leads))
        shapes = [ring] * 4 + [(*ring, adjustment.SIGNALS), (*ring, distribution.SIGNALS)]
        self._waiting = Prediction(*(np.full(shape, np.nan) for shape in shapes))

    def report(self, row: int, observation: Observation) -> None:
        day = observation.day.start
        if day != self.today or self._reports is None:
            self._begin(day, observation.frozen)
        assert self._reports is not None
        self._reports[row] = observation.sales

    def forecast(self, start: int, stop: int, hidden: Hidden) -> Forecast:
        """For all the series at once: each field has a first axis for them."""
        self.settle()
        if self._latest is None or self._latest[0] != (start, stop, hidden):
            self._latest = (start, stop, hidden), self._forecast(start, stop, hidden)
        return self._latest[1]

    def settle(self) -> None:
        """Learn the day that has been reported, if that is still to do."""
        if self.today is not None and self._reports is not None:
            self._learn(self.today, self._reports)
            self._reports = None

    def arrays(self) -> tuple[dict[str, State], dict[str, State]]:
        """All that has been learnt, not copied: what has a row for each series, and what is shared."""
        self.settle()
        self._latest = None
        own = {
            "units": self.units.arrays(),
            "network": self.networks.arrays(),
            "adjustment": self.adjustment.arrays(),
            "distribution": self.distribution.arrays(),
            "waiting": self._waiting._asdict(),
        }
        shared = {
            "adjustment": self.adjustment.regression.arrays(),
            "distribution": {
                "histogram": self.distribution.histogram,
                **self.distribution.regression.arrays(),
            },
        }
        return own, shared

    def _begin(self, day: int, frozen: frozenset[Part]) -> None:
        self.settle()
        unknown = np.full(len(self.units.first), np.nan)
        if self.today is not None:
            if day <= self.today:
                raise ValueError("The dynamic model learns its days in order.")
            for empty in range(self.today + 1, day):
                self._learn(empty, unknown)
        self.today, self._reports, self._frozen = day, unknown, frozen

    def _learn(self, day: int, sales: Floats) -> None:
        """Network first, then adjustment. Last, predict the days from which they will learn later."""
        unknown = np.full_like(sales, np.nan)
        if not self._frozen:
            self.units.learn(sales)
        roots = self.units.roots(sales)
        self.networks.learn(day, unknown if "network" in self._frozen else roots)

        due = Prediction(*(ring[:, day % self._leads[-1]] for ring in self._waiting))
        if "adjustment" in self._frozen:
            self.adjustment.observe(day, unknown, unknown)
        else:
            errors, remaining = ((roots[:, None] - each) / due.scale for each in (due.estimate, due.centre))
            self.adjustment.learn(day, due.signals, errors, remaining)
            self.adjustment.observe(day, roots, errors[:, 0])
            self.distribution.learn(day, roots, due.spread_signals, due.centre, due.spread, due.scale)

        # Stray empty cells would teach the adjustment too little to be worth the time of inferring them.
        foresight = self.foresight if self.foresight.is_limited else None
        prediction = self._predict(day, self._leads, self.networks.outlook(day, self._leads, foresight))
        prediction.scale[self.networks.days == 0] = np.nan
        slots = (slice(None), (day + self._leads) % self._leads[-1], np.arange(len(self._leads)))
        for ring, values in zip(self._waiting, prediction, strict=True):
            ring[slots] = values
        self._latest = None

    def _predict(self, today: int, leads: Ints, outlook: NetworkEstimate) -> Prediction:
        regressions = np.minimum(_MIDPOINTS.searchsorted(leads), len(self._leads) - 1)
        scale = np.repeat(self.adjustment.scale[:, None], len(leads), axis=1)
        signals = self.adjustment.signals(today, leads, outlook)
        centre = outlook.estimate + scale * self.adjustment.regression.predict(signals, regressions)
        spread_signals = self.distribution.signals(today + leads, outlook, scale)
        spread = self.distribution.spread(spread_signals, regressions, scale)
        spread = np.hypot(spread, MEAN_DEVIATION * outlook.doubt)
        return Prediction(outlook.estimate, np.maximum(centre, 0), spread, scale, signals, spread_signals)

    def _forecast(self, start: int, stop: int, hidden: Hidden) -> Forecast:
        today = start - 1 if self.today is None else self.today
        leads = np.arange(start, stop) - today
        outlook = self.networks.outlook(today, leads, self.foresight, hidden)
        _, centre, spread, *_ = self._predict(today, leads, outlook)
        first = self.units.first[:, None]
        return Forecast(
            estimate=first * outlook.estimate**2,
            forecast=self.units.whole(centre[..., None] ** 2)[..., 0],
            mean=first * self.distribution.mean(centre, spread),
            quantiles=self.units.whole(self.distribution.quantiles(centre, spread)),
            receipt=first[..., None] * shapley_contributions(outlook.parts),
        )
