"""The ledger: every forecast of the scored days, beside the sales that followed."""

import json
from functools import cached_property
from math import prod
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.history import History
from babe_sim.environment.split import Split
from babe_sim.errors import InputError
from babe_sim.models.paths import percentile_weights
from babe_sim.models.protocol import ESTIMATE, FIELDS, FORECAST, LEVELS, ON_SALE, QUANTILE_FIELDS, QUANTILES
from babe_sim.models.quantiles import completed, further_levels, named_levels
from babe_sim.models.state import State, Stateful, declare

MOST_ROWS = 50_000_000


class Issued(NamedTuple):
    """One morning's forecasts."""

    forecasts: Floats
    """By series, model, horizon and field."""
    fallback: Flags
    """By series: whether it is too new for its models."""
    amounts: Floats
    """By series, horizon and part of a receipt."""
    further: Floats
    """By series, model, horizon and further quantile. NaN where there are only the usual four."""
    levels: dict[str, float]
    """Those of the further quantiles, by name."""

    def percentiles(self, days: int) -> Floats:
        """By series, model, day and percentile. A model that has no interval gives its forecast for all."""
        fields, further = self.forecasts[:, :, :days], np.array(list(self.levels.values()))
        forecast, usual = fields[..., FORECAST].ravel(), fields[..., QUANTILE_FIELDS].reshape(-1, len(LEVELS))
        given = self.further[:, :, :days].reshape(len(usual), -1)
        levels, knots = np.r_[LEVELS, further], np.hstack([usual, completed(forecast, usual, given, further)])
        knots = np.where(np.isnan(knots), forecast[:, None], knots)[:, levels.argsort()]
        return (knots @ percentile_weights(tuple(np.sort(levels)))).reshape(*fields.shape[:3], -1)


class Receipts(NamedTuple):
    """Whose forecasts are taken apart, and into what."""

    model: str
    parts: tuple[str, ...]


class Ledger(Stateful):
    """Holds the forecasts for scored days. Once entered, a forecast stays as it was issued."""

    STATE = declare(
        "entered",
        forecasts="scored row model horizon field",
        further="scored row model horizon quantile",
        amounts="scored row horizon part",
        fallback="scored row horizon",
        actual="scored series",
        weatherless="scored series",
    )

    def __init__(
        self,
        history: History,
        models: tuple[str, ...],
        receipts: Receipts | None,
        split: Split,
        quantiles: tuple[float, ...],
    ) -> None:
        self._levels, self._quantile_names = further_levels(quantiles), list(named_levels(quantiles))
        self._history, self._models, self._days = history, models, split.scored
        self._positions = {day: position for position, day in enumerate(split.scored.tolist())}
        self._nearest = np.ones(len(split.scored), dtype=np.int64)
        """By day: the first of the horizons that it has room for."""
        days, series, horizon = len(split.scored), len(history.series), split.horizon
        self._shape = days, series, len(models), horizon
        self._explained, self._parts = receipts or Receipts("", ())
        self.entered = 0
        """The days whose mornings' forecasts came from tables. A replay of those leaves them as they are."""
        self.actual = np.full((days, series), np.nan)
        self.weatherless = np.full((days, series), np.nan)

    @classmethod
    def of_morning(
        cls,
        history: History,
        models: tuple[str, ...],
        receipts: Receipts | None,
        days: Ints,
        quantiles: tuple[float, ...],
        issued: Issued | None,
    ) -> Self:
        """The forecasts issued on the first of some days. Each day has room for its own horizon alone."""
        ledger = cls(history, models, receipts, Split(days, days, days, 1), quantiles)
        ledger._nearest += np.arange(len(days))
        if issued:
            forecasts, fallback, amounts, further, levels = issued
            for ahead, day in enumerate(days.tolist()):
                own = slice(ahead, ahead + 1)
                ledger.record(
                    day, Issued(forecasts[:, :, own], fallback, amounts[:, own], further[:, :, own], levels)
                )
        return ledger

    def require_room(self) -> None:
        limit = MOST_ROWS * len(FIELDS) // (len(FIELDS) + len(self._levels))
        if (rows := prod(self._shape)) > limit:
            raise InputError(
                f"This replay would make {rows:,} forecasts, and the limit is {limit:,}. "
                "Lower --test-days or --horizon, or choose fewer --models or --quantiles."
            )

    @cached_property
    def forecasts(self) -> Floats:
        """Made on first use, like the next three. A replay that only learns needs none of them."""
        self.require_room()
        return np.full((*self._shape, len(FIELDS)), np.nan)

    @cached_property
    def further(self) -> Floats:
        return np.full((*self.forecasts.shape[:-1], len(self._levels)), np.nan)

    @cached_property
    def amounts(self) -> Floats:
        return np.zeros((*self.fallback.shape, len(self._parts)))

    @cached_property
    def fallback(self) -> Flags:
        return np.zeros(self.forecasts[:, :, 0].shape[:-1], dtype=bool)

    def scores(self, day: int) -> bool:
        return day in self._positions

    def labels(self) -> dict[str, list[Any]]:
        return {"scored": self._days.tolist(), "quantile": list(self._levels), "row": [*self._history.series]}

    def untabled(self, state: State) -> State:
        """Its state without the series whose every forecast is in its tables, and can be `enter`ed again."""
        rows = np.flatnonzero(~self._history.listed[:, self._days].all(axis=1))
        cells = {name: state[name][:, rows] for name, axes in self.STATE.items() if "row" in axes}
        return state | cells | {"row labels": [state["row labels"][row] for row in rows]}

    @staticmethod
    def lacking(state: State, quantiles: tuple[float, ...]) -> list[str]:
        """The columns of those of the quantiles that a saved ledger does not hold."""
        return [
            name for name in further_levels(quantiles) if json.dumps(name) not in state["quantile labels"]
        ]

    def record(self, origin: int, issued: Issued) -> None:
        wanted = [list(issued.levels).index(name) for name in self._levels]
        for ahead in range(min(issued.forecasts.shape[2], self.forecasts.shape[3])):
            if (position := self._positions.get(origin + ahead)) is not None:
                empty = np.isnan(self.forecasts[position, :, 0, ahead, FORECAST])
                free = slice(None) if empty.all() else empty
                self.forecasts[position, free, :, ahead] = issued.forecasts[free, :, ahead]
                if self._levels:
                    self.further[position, free, :, ahead] = issued.further[free, :, ahead][..., wanted]
                self.fallback[position, free, ahead] = issued.fallback[free]
                self.amounts[position, free, ahead] = issued.amounts[free, ahead, : len(self._parts)]

    def enter(self, forecasts: pd.DataFrame, receipts: pd.DataFrame) -> None:
        """Take up what was issued earlier, from tables in the form of `table` and `receipts`."""
        if len(forecasts):
            (day, series, ahead), rows = self._cells(forecasts)
            model = pd.Index(self._models).get_indexer(rows.model)
            # The models of the releases that had no such column took it for granted.
            rows = rows if "on_sale" in rows else rows.assign(on_sale=rows.open.astype(float))
            self.forecasts[day, series, model, ahead] = rows[list(FIELDS)]
            self.further[day, series, model, ahead] = rows.reindex(columns=list(self._levels))
            self.fallback[day, series, ahead] = rows.fallback
            self.entered = int((self._days[day] - ahead).max(initial=-1)) + 1
        if len(receipts):
            cells, rows = self._cells(receipts)
            self.amounts[cells] = rows.reindex(columns=self._parts, fill_value=0)

    def record_without_weather(self, day: int, forecasts: Floats) -> None:
        """Enter what the first model forecast that morning, by series, when it was not told the weather."""
        self.weatherless[self._positions[day]] = forecasts

    def record_actuals(self, day: int, sales: Floats) -> Floats:
        """Enter a scored day's sales, and return all that was forecast for it."""
        self.actual[self._positions[day]] = sales
        return self.forecasts[self._positions[day]]

    def table(self) -> pd.DataFrame:
        """The forecasts issued so far, for the days on which each series was listed."""
        issued = np.flatnonzero(self._issued())
        day, series, model, ahead = np.unravel_index(issued, self.forecasts.shape[:-1])
        fields = self.forecasts.reshape(-1, len(FIELDS)).take(issued, axis=0)
        quantiles = dict(zip(QUANTILES, fields[:, QUANTILE_FIELDS].T, strict=True))
        if self._levels:
            given, levels = self.further[day, series, model, ahead], np.array(list(self._levels.values()))
            further = completed(fields[:, FORECAST], fields[:, QUANTILE_FIELDS], given, levels)
            quantiles |= zip(self._levels, further.T, strict=True)
        table = {
            **self._keys(day, series),
            "model": pd.Index(self._models).take(model),
            "horizon": self._nearest[day] + ahead,
            "estimate": fields[:, ESTIMATE],
            "adjustment": fields[:, FORECAST] - fields[:, ESTIMATE],
            **{name: fields[:, FIELDS.index(name)] for name in ("forecast", "mean")},
            **{name: quantiles[name] for name in self._quantile_names},
            "actual": self.actual[day, series],
            "open": self._history.open[series, self._days[day]],
            "fallback": self.fallback[day, series, ahead],
            "on_sale": fields[:, ON_SALE],
            **self._stock(day, series),
        }
        return pd.DataFrame(table, copy=False)

    def receipts(self) -> pd.DataFrame:
        """One model's forecasts, each with the amounts that add up to it."""
        if not self._parts:
            return pd.DataFrame(columns=["date", "branch", "product", "horizon", "adjustment", "forecast"])
        model = self._models.index(self._explained)
        day, series, ahead = np.nonzero(self._issued()[:, :, model])
        estimate, forecast = (self.forecasts[day, series, model, ahead, i] for i in (ESTIMATE, FORECAST))
        amounts = self.amounts[day, series, ahead] * self._history.open[series, self._days[day], None]
        # A new series' borrowed forecast has no parts of its own, so it all counts as the usual level.
        amounts[:, 0] = estimate - amounts[:, 1:].sum(axis=1)
        table = {
            **self._keys(day, series),
            "horizon": self._nearest[day] + ahead,
            **dict(zip(self._parts, amounts.T, strict=True)),
            "adjustment": forecast - estimate,
            "forecast": forecast,
        }
        return pd.DataFrame(table, copy=False)

    def without_weather(self) -> pd.DataFrame:
        """The first model's forecasts one day ahead, when it was not told the weather."""
        day, series = np.nonzero(np.isfinite(self.weatherless) & self._history.listed[:, self._days].T)
        table = {
            **self._keys(day, series),
            "model": self._models[0],
            "horizon": 1,
            "forecast": self.weatherless[day, series],
            "actual": self.actual[day, series],
        }
        return pd.DataFrame(table)

    def _stock(self, day: Ints, series: Ints) -> dict[str, Any]:
        """The columns `sold_out` and `stock`, if the history has them. They come in with the sales."""
        nothing = {"sold_out": False, "stock": np.nan}
        return {
            name: np.where(np.isnan(self.actual[day, series]), nothing[name], cells)
            for name, cells in self._history.stock_at(series, self._days[day]).items()
        }

    def _issued(self) -> Flags:
        listed = self._history.listed[:, self._days].T
        return ~np.isnan(self.forecasts[..., FORECAST]) & listed[:, :, None, None]

    def _cells(self, table: pd.DataFrame) -> tuple[tuple[Ints, Ints, Ints], pd.DataFrame]:
        """The rows of a table that have a place here, and their days, series and horizons."""
        day = pd.DatetimeIndex(self._history.dates[self._days]).get_indexer(table.date)
        series = self._history.rows_of(table)
        kept = (day >= 0) & (series >= 0)
        return (day[kept], series[kept], table.horizon.to_numpy()[kept] - 1), table[kept]

    def _keys(self, day: Ints, series: Ints) -> dict[str, Any]:
        branches, products = zip(*self._history.series, strict=True)
        return {
            "date": self._history.dates[self._days].astype("datetime64[ns]")[day],
            "branch": pd.Index(branches).take(series),
            "product": pd.Index(products).take(series),
        }
