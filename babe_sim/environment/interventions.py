"""Interventions: changes to the world of a replay, as a scenario declares them."""

from datetime import date
from typing import Literal, Protocol, Self

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, model_validator

from babe_sim.arrays import Dates, Flags, Floats
from babe_sim.data.frequency import Frequency
from babe_sim.data.history import Series
from babe_sim.errors import InputError

Kind = Literal["shift", "ramp", "driver", "closure", "launch", "withdrawal", "effect"]

NEEDS: dict[Kind, set[str]] = {
    "shift": {"factor"},
    "ramp": {"factor", "end"},
    "driver": {"driver", "value"},
    "closure": set(),
    "launch": set(),
    "withdrawal": set(),
    "effect": {"driver", "effect"},
}


class Axes(Protocol):
    """The series and days of a history, or of a market."""

    @property
    def series(self) -> tuple[Series, ...]: ...

    @property
    def dates(self) -> Dates: ...

    @property
    def frequency(self) -> Frequency: ...


class Intervention(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    kind: Kind
    start: date
    end: date | None = None
    """The last day. Without one it lasts, and a ramp stays where it ends."""
    branch: str | None = None
    product: str | None = None
    label: str = ""
    factor: float | None = Field(default=None, ge=0, le=1000)
    driver: str | None = None
    value: float | str | None = None
    effect: float | None = Field(default=None, ge=-10, le=10)
    """The new change in log sales per unit of the driver."""

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        given = {
            key for key in ("end", "factor", "driver", "value", "effect") if getattr(self, key) is not None
        }
        allowed = NEEDS[self.kind] | (set() if self.kind in ("launch", "withdrawal") else {"end"})
        if missing := NEEDS[self.kind] - given:
            raise ValueError(f"kind {self.kind!r} needs {' and '.join(sorted(missing))}. Add that.")
        if surplus := given - allowed:
            raise ValueError(f"kind {self.kind!r} takes no {' or '.join(sorted(surplus))}. Remove that.")
        if self.end and self.end < self.start:
            raise ValueError(f"it ends on {self.end}, before its start. Swap the dates.")
        return self

    def __str__(self) -> str:
        where = " at ".join(name for name in (self.product, self.branch) if name)
        what = {
            "shift": f"sales × {self.factor}",
            "ramp": f"a ramp to sales × {self.factor}",
            "driver": f"{self.driver} forced to {self.value}",
            "effect": f"a new effect of {self.driver}",
        }.get(self.kind, self.kind)
        return self.label or (f"{what} ({where})" if where else what)

    @property
    def is_announced(self) -> bool:
        """Whether it is on the calendar beforehand, as drivers and opening days are, or a surprise."""
        return self.kind not in ("shift", "ramp", "effect")

    def rows(self, history: Axes) -> Flags:
        """The series that it touches."""
        return np.array(
            [
                self.branch in (None, branch) and self.product in (None, product)
                for branch, product in history.series
            ]
        )

    def first_day(self, history: Axes) -> int:
        return int(history.frequency.positions(history.dates[0], np.datetime64(self.start)))

    def days(self, history: Axes) -> slice:
        """Every period that it touches, whole."""
        stop = (
            history.frequency.positions(history.dates[0], np.datetime64(self.end)) + 1 if self.end else None
        )
        return slice(self.first_day(history), stop and int(stop))

    def days_off(self, history: Axes) -> slice:
        """The days without sales, for a closure, launch or withdrawal."""
        return slice(self.first_day(history)) if self.kind == "launch" else self.days(history)

    def factors(self, history: Axes) -> tuple[slice, Floats | float]:
        """The days that a shift or ramp touches, and what it multiplies their sales by."""
        days, factor = self.days(history), self.factor or 0
        if self.kind == "shift":
            return days, factor
        progress = np.arange(1, len(history.dates) - days.start + 1) / (days.stop - days.start)
        return slice(days.start, None), 1 + (factor - 1) * np.minimum(progress, 1)


def forced_number(name: str, value: float | str | None) -> float:
    """The number that a driver is set to, which may be a word such as `on`."""
    words = {"on": 1, "yes": 1, "true": 1, "off": 0, "no": 0, "false": 0}
    number = words.get(str(value).strip().lower(), pd.to_numeric(value, errors="coerce"))
    if not np.isfinite(number):
        raise InputError(f"{name} cannot be {value!r}. Give a number.")
    return float(number)
