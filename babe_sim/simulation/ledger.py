"""The one table of forecasts that every metric, test and chart is computed from."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats
from babe_sim.data.history import History
from babe_sim.environment.replay import Evening, Morning
from babe_sim.errors import InputError
from babe_sim.models.protocol import ESTIMATE, FIELDS, FORECAST

MOST_ROWS = 50_000_000


class Ledger:
    """Holds the forecasts for scored days, by day, series, model, horizon and field."""

    def __init__(self, history: History, models: tuple[str, ...], first_scored: int, horizon: int) -> None:
        self._history, self._models, self._first = history, models, first_scored
        days, series = len(history.dates) - first_scored, len(history.series)
        if (rows := days * series * len(models) * horizon) > MOST_ROWS:
            raise InputError(
                f"This replay would make {rows:,} forecasts, and the limit is {MOST_ROWS:,}. "
                "Lower --test-days or --horizon, or choose fewer --models."
            )
        self._forecasts = np.full((days, series, len(models), horizon, len(FIELDS)), np.nan)
        self._fallback = np.zeros((days, series, horizon), dtype=bool)
        self._actual = np.full((days, series), np.nan)

    def record(self, morning: Morning, forecasts: Floats, fallback: Flags) -> None:
        """Enter one morning's forecasts, given by series, model, horizon and field."""
        for day in range(max(morning.day, self._first), morning.stop):
            ahead = day - morning.day
            self._forecasts[day - self._first, :, :, ahead] = forecasts[:, :, ahead]
            self._fallback[day - self._first, :, ahead] = fallback

    def settle(self, evening: Evening) -> Floats:
        """Enter a scored day's sales, and return all that was forecast for it."""
        self._actual[evening.day - self._first] = evening.sales
        return self._forecasts[evening.day - self._first]

    def table(self) -> pd.DataFrame:
        """The forecasts issued so far, for the days on which each series was listed."""
        listed = self._history.listed[:, self._first :].T
        issued = ~np.isnan(self._forecasts[..., FORECAST]) & listed[:, :, None, None]
        day, series, model, ahead = np.nonzero(issued)
        fields = self._forecasts[issued]
        branches, products = zip(*self._history.series, strict=True)
        table = {
            "date": self._history.dates[self._first :].astype("datetime64[ns]")[day],
            "branch": pd.Index(branches).take(series),
            "product": pd.Index(products).take(series),
            "model": pd.Index(self._models).take(model),
            "horizon": ahead + 1,
            "estimate": fields[:, ESTIMATE],
            "adjustment": fields[:, FORECAST] - fields[:, ESTIMATE],
            **{name: fields[:, i] for i, name in enumerate(FIELDS) if i != ESTIMATE},
            "actual": self._actual[day, series],
            "open": self._history.open[series, day + self._first],
            "fallback": self._fallback[day, series, ahead],
        }
        return pd.DataFrame(table, copy=False)
