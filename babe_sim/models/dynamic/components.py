"""The components of the state vector, and the drivers that their inputs are read from."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from numpy.typing import ArrayLike

from babe_sim.arrays import Dates, Floats, Ints
from babe_sim.models.dynamic.priors import Prior

USUAL_LEVEL, WEEKDAY, SEASON = "usual level", "weekday", "season"
TIME_OF_MONTH, SPECIAL_DATES, CLOSURES = "time of month", "special dates", "closures"


def driver_part(name: str) -> str:
    """A driver's line on a receipt. The prefix keeps a driver called `season` apart from the season."""
    return f"driver:{name}"


class StateComponent(NamedTuple):
    """One hidden node of the network. It adds its value, times its input, to the root of a day's sales."""

    prior: Prior
    input: ArrayLike
    """By series and day, or anything that broadcasts to that."""
    parts: tuple[str, ...]
    """The lines of a receipt that share it equally."""
    usual: float = 0
    """The input that counts as part of the usual level."""


Components = Iterator[StateComponent]


class LaggedDrivers(NamedTuple):
    """Some days of a pool. Each function gives their drivers that many days later; NaN is unknown."""

    dates: Dates
    values: Callable[[int, int], Floats]
    """One driver's, by series and day. It takes the driver's column first."""
    closed: Callable[[int], Floats]
    """1 or 0, by series and day."""
    series: Ints | slice = slice(None)
    """Which of the pool's series it holds."""
