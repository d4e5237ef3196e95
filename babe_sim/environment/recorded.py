"""The environment of a recorded history, real or synthetic. It keeps back what is not yet known."""

from dataclasses import replace

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.history import History
from babe_sim.environment.knowledge import weather_periods
from babe_sim.models.protocol import NOTHING_HIDDEN, DriverWindow, Hidden, PanelObservation


class RecordedSales:
    """`weather` names the drivers whose observed values stand in for a weather forecast."""

    def __init__(self, history: History, weather: tuple[str, ...]) -> None:
        self._history = history
        self._weather = tuple(i for i, each in enumerate(history.drivers) if each.name in weather)
        self._uncertain_categories = [
            i
            for i, each in enumerate(history.drivers)
            if each.is_category and each not in CALENDAR and (history.ahead is not None or i in self._weather)
        ]

    def drivers(self, start: int, stop: int, weather: bool = True) -> DriverWindow:
        weather_days = weather_periods(self._history.frequency) if weather else 0
        # Only days that are over have observed weather. That of later ones is a user's own forecast.
        hidden = Hidden(self._weather, start + weather_days, self._history.past)
        values = self._history.foreseen[:, start:stop].copy()
        if not hidden.columns or hidden.start >= hidden.stop:
            return self._window(start, values, NOTHING_HIDDEN)
        values[:, weather_days : hidden.stop - start, hidden.columns] = np.nan
        return self._window(start, values, hidden)

    def realise(self, day: int) -> PanelObservation:
        window = self._window(day, self._history.values[:, day : day + 1].copy(), NOTHING_HIDDEN)
        period, sold_out = (
            PanelObservation(window, self._history.sales[:, day].copy()),
            self._history.sold_out,
        )
        return period if sold_out is None else period._replace(sold_out=sold_out[:, day].copy())

    def _window(self, start: int, values: Floats, hidden: Hidden) -> DriverWindow:
        history, days = self._history, slice(start, start + values.shape[1])
        drivers = list(history.drivers)
        # A category's list of levels would tell what is still to come, so it names only those in view.
        for column in self._uncertain_categories:
            codes, levels = values[..., column], drivers[column].levels or ()
            seen = np.bincount(codes[~np.isnan(codes)].astype(np.int64))
            names = tuple(name if count else "" for name, count in zip(levels, seen, strict=False))
            drivers[column] = replace(drivers[column], levels=names)
        dates, is_open = history.dates[days].copy(), history.open[:, days].copy()
        return DriverWindow(start, dates, tuple(drivers), values, is_open, hidden, history.frequency)
