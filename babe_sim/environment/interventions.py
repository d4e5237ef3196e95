"""Interventions: changes to the world of a replay, as a scenario declares them."""

from datetime import date
from typing import Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from babe_sim.arrays import Flags
from babe_sim.data.history import History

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

    def rows(self, history: History) -> Flags:
        """The series that it touches."""
        return np.array(
            [
                self.branch in (None, branch) and self.product in (None, product)
                for branch, product in history.series
            ]
        )

    def first_day(self, history: History) -> int:
        return int((np.datetime64(self.start) - history.dates[0]).astype(np.int64))

    def days(self, history: History) -> slice:
        first = self.first_day(history)
        return slice(first, first + (self.end - self.start).days + 1 if self.end else None)
