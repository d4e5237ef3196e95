"""The one table of forecasts that every metric, test and chart is computed from."""

from typing import Any

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.history import History
from babe_sim.environment.replay import Evening, Morning
from babe_sim.environment.split import Split
from babe_sim.errors import InputError
from babe_sim.models.protocol import ESTIMATE, FIELDS, FORECAST, State

MOST_ROWS = 50_000_000


class Ledger:
    """Holds the forecasts for scored days, by day, series, model, horizon and field."""

    def __init__(
        self, history: History, models: tuple[str, ...], parts: tuple[str, ...], split: Split
    ) -> None:
        self._history, self._models, self._days = history, models, split.scored
        self._positions = {day: position for position, day in enumerate(split.scored.tolist())}
        days, series, horizon = len(split.scored), len(history.series), split.horizon
        if (rows := days * series * len(models) * horizon) > MOST_ROWS:
            raise InputError(
                f"This replay would make {rows:,} forecasts, and the limit is {MOST_ROWS:,}. "
                "Lower --test-days or --horizon, or choose fewer --models."
            )
        self._forecasts = np.full((days, series, len(models), horizon, len(FIELDS)), np.nan)
        self._parts, self._receipts = parts, np.zeros((days, series, horizon, len(parts)))
        self._fallback = np.zeros((days, series, horizon), dtype=bool)
        self._actual = np.full((days, series), np.nan)
        self._without_weather = np.full((days, series), np.nan)

    def scores(self, day: int) -> bool:
        return day in self._positions

    def record(self, morning: Morning, forecasts: Floats, fallback: Flags, receipts: Floats | None) -> None:
        """Enter one morning's forecasts, given by series, model, horizon and field."""
        for ahead, day in enumerate(range(morning.day, morning.stop)):
            if (position := self._positions.get(day)) is not None:
                self._forecasts[position, :, :, ahead] = forecasts[:, :, ahead]
                self._fallback[position, :, ahead] = fallback
                if self._parts and receipts is not None:
                    self._receipts[position, :, ahead] = receipts[:, ahead]

    def record_without_weather(self, day: int, forecasts: Floats) -> None:
        """Enter what the first model forecast that morning, by series, when it was not told the weather."""
        self._without_weather[self._positions[day]] = forecasts

    def settle(self, evening: Evening) -> Floats:
        """Enter a scored day's sales, and return all that was forecast for it."""
        self._actual[self._positions[evening.day]] = evening.sales
        return self._forecasts[self._positions[evening.day]]

    def save(self) -> State:
        """The days for which anything has been issued."""
        days = (
            np.flatnonzero(~np.isnan(self._forecasts[:, 0, 0, :, FORECAST]).all(axis=1)).max(initial=-1) + 1
        )
        return {name: array[:days].copy() for name, array in self._arrays().items()}

    def load(self, state: State) -> None:
        for name, array in self._arrays().items():
            array[: len(state[name])] = state[name]

    def table(self) -> pd.DataFrame:
        """The forecasts issued so far, for the days on which each series was listed."""
        issued = np.flatnonzero(self._issued())
        day, series, model, ahead = np.unravel_index(issued, self._forecasts.shape[:-1])
        fields = self._forecasts.reshape(-1, len(FIELDS)).take(issued, axis=0)
        table = {
            **self._keys(day, series),
            "model": pd.Index(self._models).take(model),
            "horizon": ahead + 1,
            "estimate": fields[:, ESTIMATE],
            "adjustment": fields[:, FORECAST] - fields[:, ESTIMATE],
            **{name: fields[:, i] for i, name in enumerate(FIELDS) if i != ESTIMATE},
            "actual": self._actual[day, series],
            "open": self._history.open[series, self._days[day]],
            "fallback": self._fallback[day, series, ahead],
        }
        return pd.DataFrame(table, copy=False)

    def receipts(self) -> pd.DataFrame:
        """The dynamic model's forecasts, each with the amounts that add up to it."""
        if not self._parts:
            return pd.DataFrame(columns=["date", "branch", "product", "horizon", "adjustment", "forecast"])
        model = self._models.index("dynamic")
        day, series, ahead = np.nonzero(self._issued()[:, :, model])
        estimate, forecast = (self._forecasts[day, series, model, ahead, i] for i in (ESTIMATE, FORECAST))
        amounts = self._receipts[day, series, ahead] * self._history.open[series, self._days[day], None]
        # A new series' borrowed forecast has no parts of its own, so it all counts as the usual level.
        amounts[:, 0] = estimate - amounts[:, 1:].sum(axis=1)
        table = {
            **self._keys(day, series),
            "horizon": ahead + 1,
            **dict(zip(self._parts, amounts.T, strict=True)),
            "adjustment": forecast - estimate,
            "forecast": forecast,
        }
        return pd.DataFrame(table, copy=False)

    def without_weather(self) -> pd.DataFrame:
        """The first model's forecasts one day ahead, when it was not told the weather."""
        day, series = np.nonzero(np.isfinite(self._without_weather) & self._history.listed[:, self._days].T)
        table = {
            **self._keys(day, series),
            "model": self._models[0],
            "horizon": 1,
            "forecast": self._without_weather[day, series],
            "actual": self._actual[day, series],
        }
        return pd.DataFrame(table)

    def _arrays(self) -> State:
        return {
            "forecasts": self._forecasts,
            "receipts": self._receipts,
            "fallback": self._fallback,
            "actual": self._actual,
            "without_weather": self._without_weather,
        }

    def _issued(self) -> Flags:
        listed = self._history.listed[:, self._days].T
        return ~np.isnan(self._forecasts[..., FORECAST]) & listed[:, :, None, None]

    def _keys(self, day: Ints, series: Ints) -> dict[str, Any]:
        branches, products = zip(*self._history.series, strict=True)
        return {
            "date": self._history.dates[self._days].astype("datetime64[ns]")[day],
            "branch": pd.Index(branches).take(series),
            "product": pd.Index(products).take(series),
        }
