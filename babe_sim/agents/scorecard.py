"""The analyst's running accuracy figures."""

from collections.abc import Sequence
from copy import copy

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data.history import Series
from babe_sim.models.dynamic.units import Units
from babe_sim.models.protocol import ESTIMATE, FORECAST, QUANTILE_FIELDS, State
from babe_sim.models.registry import NETWORKS, unadjusted
from babe_sim.scoring.metrics import COUNTS, Terms, metrics, terms


class Scorecard:
    """Sums of error terms by series, model and horizon. A network on its own counts as one more model.

    `units` are those of the dynamic model's shards, in order. They round its estimate as they do its
    forecast, or the rounding would be credited to the adjustment.
    """

    def __init__(
        self,
        series: tuple[Series, ...],
        models: tuple[str, ...],
        horizon: int,
        scale: Floats,
        units: Sequence[Units],
    ):
        self._series, self._scale, self._units = series, scale, units
        lines = []
        for position, name in enumerate(models):
            lines.append((name, position, FORECAST))
            if name in NETWORKS:
                lines.append((unadjusted(name), position, ESTIMATE))
        self._names, self._positions, self._fields = (np.array(part) for part in zip(*lines, strict=True))
        self._sums = np.zeros((len(Terms._fields), len(series), len(lines), horizon))
        self._previous = np.full(len(series), np.nan)

    def add(self, sales: Floats, forecasts: Floats) -> None:
        """Score one day's forecasts, given by series, model, horizon and field."""
        chosen = forecasts[:, self._positions]
        if self._units:
            line = self._names.tolist().index(unadjusted("dynamic"))
            chosen[:, line, :, ESTIMATE] = self._rounded(chosen[:, line])
        adjusted = (self._fields == FORECAST)[:, None]
        self._sums += terms(
            actual=sales[:, None, None],
            forecast=np.where(adjusted, chosen[..., FORECAST], chosen[..., ESTIMATE]),
            quantiles=np.where(adjusted[..., None], chosen[..., QUANTILE_FIELDS], np.nan),
            previous=self._previous[:, None, None],
            scale=self._scale[:, None, None],
        )
        self._previous = np.where(np.isnan(sales), self._previous, sales)

    def save(self) -> State:
        return {"sums": self._sums.copy(), "previous": self._previous.copy()}

    def load(self, state: State) -> None:
        self._sums, self._previous = state["sums"].copy(), state["previous"].copy()

    @classmethod
    def joined(cls, parts: "list[Scorecard]") -> "Scorecard":
        """One scorecard for the series of several, whose overall figures are then exact."""
        whole = copy(parts[0])
        whole._series = tuple(series for part in parts for series in part._series)
        whole._sums = np.concatenate([part._sums for part in parts], axis=1)
        return whole

    def table(self) -> pd.DataFrame:
        """For each model, the overall rows, which have no branch or product, and then each series'."""
        sums = np.concatenate([self._sums.sum(axis=1, keepdims=True), self._sums], axis=1).swapaxes(1, 2)
        model, series, horizon = np.indices(sums.shape[1:]).reshape(3, -1)
        branches, products = np.array([("", ""), *self._series], dtype=object).T
        keys = {"model": self._names[model], "branch": branches[series], "product": products[series]}
        table = pd.DataFrame({**keys, "horizon": horizon + 1, **metrics(sums.reshape(len(sums), -1))})
        return table.astype(dict.fromkeys(COUNTS, "int64"))

    def _rounded(self, forecasts: Floats) -> Floats:
        """The estimates, by series and horizon. One that equals its forecast may be borrowed, and stays."""
        units, estimates = Units(len(forecasts)), forecasts[..., ESTIMATE]
        units.first = np.concatenate([each.first for each in self._units])
        units.steps = np.concatenate([each.steps for each in self._units])
        multiples = estimates / np.where(units.first > 0, units.first, 1)[:, None]
        return np.where(
            estimates == forecasts[..., FORECAST], estimates, units.whole(multiples[..., None])[..., 0]
        )
