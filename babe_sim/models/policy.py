"""A user's own rule for ordering, and what it is told each morning."""

import datetime
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from babe_sim.arrays import Floats
from babe_sim.data.history import Series
from babe_sim.models.babe import BaBe


class Shelf(NamedTuple):
    """One series on one morning, before that day's delivery. Arrays are by day, from today."""

    series: Series
    date: datetime.date
    forecast: Floats
    demand: Floats
    """Equally likely paths, with a row for each day."""
    stock: Floats
    """The units in hand, by the last day on which they can be sold."""
    arriving: Floats
    """The units that are on their way, by the day of their delivery."""
    margin: float
    waste: float
    shelf_life: int
    lead_time: int
    pack: float
    """0 where any amount can be ordered."""
    suggested: float
    """What the built-in ordering agent would order."""


@dataclass(frozen=True)
class Policy:
    """A model with its own rule for ordering, to be given under a name in `forecasters`."""

    order: Callable[[Shelf], float]
    """Gives the quantity to order. It must keep nothing from one call to the next."""
    forecaster: str | Callable[..., Any] | BaBe = "dynamic"
    """A built-in model's name, or whatever else `forecasters` takes."""
