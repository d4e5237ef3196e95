"""What is known on the morning of a forecast, and what only later."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from babe_sim.data.calendar import CALENDAR
from babe_sim.data.drivers.categories import recoded
from babe_sim.data.drivers.weather import observed_weather
from babe_sim.data.frequency import Frequency
from babe_sim.data.history import History
from babe_sim.data.tables.table import column_name
from babe_sim.errors import InputError, suggest

WEATHER_DAYS = 7
"""In a replay, observed weather stands in for a weather forecast this many days ahead, and no further."""

MOST_LATE_DAYS = 56


def weather_periods(frequency: Frequency) -> int:
    """The whole periods that a weather forecast covers. Nobody knows a month's weather beforehand."""
    return int(WEATHER_DAYS // frequency.days)


class Knowledge(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    late_days: int = Field(default=0, ge=0, le=MOST_LATE_DAYS)
    """Sales are reported this many days late."""
    afterwards: tuple[str, ...] = ()
    """Drivers that are known only with the day's sales."""
    forecasts: dict[str, str] = {}
    """For a driver, the column that stands in for it ahead of time."""

    @property
    def columns(self) -> list[str]:
        return [*self.afterwards, *self.forecasts, *self.forecasts.values()]

    @property
    def is_limited(self) -> bool:
        return bool(self.late_days or self.columns)

    def unstated_weather(self, history: History, known_ahead: Iterable[str]) -> tuple[str, ...]:
        """The drivers that look like observed weather, if nothing says how they are known."""
        stated = set(map(column_name, [*self.columns, *known_ahead]))
        weather = observed_weather([driver.name for driver in history.drivers])
        return tuple(name for name in weather if name not in stated)

    def applied_to(self, history: History) -> History:
        """The history with its drivers as they look `ahead`. Forecast columns cease to be drivers."""
        if not self.columns:
            return history
        columns = {driver.name: i for i, driver in enumerate(history.drivers) if driver not in CALENDAR}
        for name in self.columns:
            if column_name(name) not in columns:
                raise InputError(
                    f"[knowledge] names {name!r}, which is not a driver. {suggest(name, columns)}"
                )
        ahead = history.values.copy()
        ahead[..., [columns[column_name(name)] for name in self.afterwards]] = np.nan
        stand_ins = {
            columns[column_name(name)]: columns[column_name(by)] for name, by in self.forecasts.items()
        }
        for real, stand_in in stand_ins.items():
            driver, forecast = history.drivers[real], history.drivers[stand_in]
            if driver.is_category != forecast.is_category or stand_in in stand_ins:
                raise InputError(
                    f"[knowledge]: {forecast.name!r} cannot stand in for {driver.name!r}. "
                    "Give another column, with numbers for numbers and names for names."
                )
            ahead[..., real] = values = history.values[..., stand_in]
            if driver.levels and forecast.levels:
                ahead[..., real] = recoded(values, forecast.levels, driver.levels)
        kept = [i for i in range(len(history.drivers)) if i not in stand_ins.values()]
        return replace(history, ahead=ahead).with_drivers(kept)
