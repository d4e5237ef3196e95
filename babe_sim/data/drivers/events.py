"""Named events as drivers."""

import re
from collections import defaultdict
from itertools import count

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.data import limits
from babe_sim.data.history import Driver

NO_EVENT = "none"


def list_name(driver: Driver) -> str:
    """The name of the list of events that a driver holds part of, or else its own."""
    return re.sub(r"_[0-9]+$", "", driver.name) if NO_EVENT in (driver.levels or ())[:1] else driver.name


def event_drivers(
    name: str, events: dict[str, set[int]], shape: tuple[int, int], source: str = ""
) -> dict[Driver, Floats]:
    """Categories that hold these events, each of which is given with its cells of the flattened grid.

    Events share a driver, so that a new one starts from what the others taught. A category has one value a
    day, so an event that ever meets another lives in a further driver, on all its days.

    >>> drivers = event_drivers("event", {"fair": {0, 2}, "match": {1, 2}}, (1, 4))
    >>> {driver.name: values[0].tolist() for driver, values in drivers.items()}
    {'event': [1.0, 0.0, 1.0, 0.0], 'event_2': [0.0, 1.0, 1.0, 0.0]}
    """
    limits.LEVELS.check(len(events), source)
    taken: dict[int, set[int]] = defaultdict(set)
    members: dict[int, list[str]] = defaultdict(list)
    for event in sorted(events, key=lambda event: (min(cell % shape[1] for cell in events[event]), event)):
        free = next(at for at in count() if taken[at].isdisjoint(events[event]))
        taken[free] |= events[event]
        members[free].append(event)
    limits.GRID_CELLS.check(shape[0] * shape[1] * len(members), source)
    drivers = {}
    for at, names in members.items():
        values = np.zeros(shape)
        for code, event in enumerate(names, 1):
            values.flat[list(events[event])] = code
        drivers[Driver(f"{name}_{at + 1}" if at else name, (NO_EVENT, *names))] = values
    return drivers
