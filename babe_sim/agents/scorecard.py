"""The analyst's running accuracy figures."""

from collections.abc import Mapping
from copy import copy

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats
from babe_sim.data.history import History
from babe_sim.environment.split import Split
from babe_sim.models.protocol import ESTIMATE, FORECAST, QUANTILE_FIELDS
from babe_sim.models.registry import Model, scored_names
from babe_sim.models.state import Stateful, declare
from babe_sim.scoring.censoring import censored, labelled, tally
from babe_sim.scoring.metrics import COUNTS, Terms, metrics, ratio, terms


class Scorecard(Stateful):
    """Sums of error terms by series, model and horizon. A network on its own counts as one more model."""

    STATE = declare(sums="term series line horizon", previous="series", tallies="count series")

    def __init__(self, history: History, models: Mapping[str, Model], split: Split) -> None:
        self._series = history.series
        # MASE's scale: the mean error of "same weekday last week", on the days before scoring starts.
        errors = np.abs(history.sales - history.seasonal_naive())[:, split.training]
        self._scale = ratio(np.nansum(errors, axis=1), (~np.isnan(errors)).sum(axis=1))
        lines = [
            (name, position, field)
            for position, model in enumerate(models)
            for name, field in zip(scored_names({model: models[model]}), (FORECAST, ESTIMATE), strict=False)
        ]
        self._names, self._positions, self._fields = (np.array(part) for part in zip(*lines, strict=True))
        self.names = scored_names(models)
        self.sums = np.zeros((len(Terms._fields), len(history.series), len(lines), split.horizon))
        self.previous = np.full(len(history.series), np.nan)
        self.tallies = np.zeros((3, len(history.series)))

    def add(
        self, sales: Floats, forecasts: Floats, sold_out: Flags | None = None, stock: Floats | None = None
    ) -> None:
        """Score one day's forecasts, given by series, model, horizon and field."""
        if sold_out is not None:
            self.tallies += tally(sales, sold_out, stock)
        quantiles = forecasts[:, self._positions, :, QUANTILE_FIELDS]
        quantiles[:, self._fields != FORECAST] = np.nan
        points = forecasts[:, self._positions, :, self._fields].swapaxes(0, 1)
        self.sums += terms(sales, points, quantiles, self.previous, self._scale, stock)
        self.previous = np.where(np.isnan(sales), self.previous, sales)

    @classmethod
    def joined(cls, parts: "list[Scorecard]") -> "Scorecard":
        """One scorecard for the series of several, whose overall figures are then exact."""
        whole = copy(parts[0])
        series = [series for part in parts for series in part._series]
        order = sorted(range(len(series)), key=series.__getitem__)
        whole._series = tuple(sorted(series))
        whole.sums = np.concatenate([part.sums for part in parts], axis=1)[:, order]
        whole.tallies = np.concatenate([part.tallies for part in parts], axis=1)[:, order]
        return whole

    @property
    def censored(self) -> Flags:
        """Whether the overall scores are censored, and then each series'."""
        return censored(self.tallies)

    def table(self) -> pd.DataFrame:
        """For each model, the overall rows, which have no branch or product, and then each series'."""
        sums = np.concatenate([self.sums.sum(axis=1, keepdims=True), self.sums], axis=1).swapaxes(1, 2)
        model, series, horizon = np.indices(sums.shape[1:]).reshape(3, -1)
        branches, products = np.array([("", ""), *self._series], dtype=object).T
        keys = {"model": self._names[model], "branch": branches[series], "product": products[series]}
        table = pd.DataFrame({**keys, "horizon": horizon + 1, **metrics(sums.reshape(len(sums), -1))})
        return labelled(table.astype(dict.fromkeys(COUNTS, "int64")), self.censored[series])
