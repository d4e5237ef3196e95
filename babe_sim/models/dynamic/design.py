"""The hidden nodes of a shard's networks, and their inputs on any day."""

from collections.abc import Callable, Sequence
from functools import cache, cached_property, partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.calendar import CALENDAR, DAY
from babe_sim.models.dynamic.calendar_nodes import calendar_nodes
from babe_sim.models.dynamic.driver_nodes import Contrast, closure_nodes, form_of, pair_nodes, pairs
from babe_sim.models.dynamic.new_ranges import MOST_RANGES, NewRange, new_ranges
from babe_sim.models.dynamic.nodes import (
    CLOSURES,
    SEASON,
    SPECIAL_DATES,
    TIME_OF_MONTH,
    USUAL_LEVEL,
    WEEKDAY,
    LaggedDrivers,
    Nodes,
    StateComponent,
    driver_part,
)
from babe_sim.models.dynamic.priors import Prior
from babe_sim.models.protocol import SeriesDrivers

MOST_NODES = 400
"""A day's update costs the square of this. Past it, the finer nodes are left out."""

BLOCK_DAYS = 128
"""Inputs are worked out for this many days at a time. More is a little faster, and takes more memory."""

VECTOR = 16
IDLE = StateComponent(Prior("week", 0), 0, (USUAL_LEVEL,))
"""Fills the nodes up to a multiple of `VECTOR`, which nearly halves the time of the update's inner loop."""


def receipt_parts(conditions: SeriesDrivers) -> tuple[str, ...]:
    """The lines of a receipt, apart from the adjustment."""
    drivers = (driver_part(driver.name) for driver in conditions.drivers if driver not in CALENDAR)
    return (USUAL_LEVEL, WEEKDAY, SEASON, TIME_OF_MONTH, SPECIAL_DATES, CLOSURES, *drivers)


class NodeGroup(NamedTuple):
    """The nodes that read one driver, or one pair."""

    columns: tuple[int, int]
    """For one driver, its column twice."""
    positions: range
    """Among all nodes."""
    nodes: Callable[[LaggedDrivers], Nodes]


class DesignMatrix:
    """It is made from the drivers alone, and takes their forms from the training days."""

    def __init__(self, shard: Sequence[SeriesDrivers], training: Ints) -> None:
        self._shard = shard
        self.forms = []
        ranges: list[NewRange] = []
        lived = np.concatenate([training, np.arange(training[-1] + 1, len(shard[0].dates))])
        for column, driver in enumerate(shard[0].drivers):
            if driver not in CALENDAR:
                values = np.array([each.values[:, column] for each in shard])
                first_known = values[np.arange(len(shard)), np.isnan(values).argmin(axis=1)]
                self.forms.append(form := form_of(driver, column, values[:, training], first_known))
                found = new_ranges(form, shard[0].dates[lived], values[:, lived], len(training))
                ranges += islice(found, MOST_RANGES)

        # New ranges come from later days, so they must not decide the detail of earlier ones.
        self._ranges: list[NewRange] = []
        self._detail, one_day = 2, self._stretch(np.arange(1))
        while len(self._lay_out(one_day)) > MOST_NODES and self._detail:
            self._detail -= 1
        self._ranges = sorted(ranges, key=lambda each: each.start)[:MOST_RANGES]
        nodes = self._lay_out(one_day)
        self.priors = [node.prior for node in nodes]
        # A label outlives a change of detail, which the names in appended days can bring about.
        owned = [f"{'+'.join(node.parts)} {node.prior.detail}" for node in nodes]
        self.labels = [f"{parts} {owned[:i].count(parts)}" for i, parts in enumerate(owned)]
        self.usual = np.array([node.usual for node in nodes])
        self.parts = receipt_parts(shard[0])
        self.owners = np.array([[self.parts.index(node.parts[i]) for i in (0, -1)] for node in nodes])
        """Each node's two parts of a receipt. For most they are the same one."""
        self.runs = np.flatnonzero(np.diff(self.owners, axis=0, prepend=-1, append=-1).any(axis=1))
        """Where each run of nodes with the same owners starts, and where the last ends."""
        self._first, self._block = 0, np.empty((len(shard), 0, len(nodes)))

    def inputs(self, days: Ints) -> tuple[Floats, Ints]:
        """Inputs by series, day and node, and where in them these days are.

        The days ascend, and may run past the end of the data. These are the inputs to learn from: a
        forecast may use them only where `FutureDriverImputer` is not needed.
        """
        if days[0] < self._first or days[-1] >= self._first + self._block.shape[1]:
            self._first = days[0]
            self._block = self._inputs(self._stretch(np.arange(days[0], days[-1] + BLOCK_DAYS)))
        return self._block, days - self._first

    @cached_property
    def contrasts(self) -> list[tuple[str, Contrast, Floats]]:
        """Each driver's contrasts, with the change that they make to an average day's inputs."""
        latest = {form.column: form for form in (*self.forms, *(each.number for each in self._ranges))}
        return [
            (
                form.driver.name,
                contrast,
                self._held(form.column, contrast.after) - self._held(form.column, contrast.before),
            )
            for form in latest.values()
            for contrast in form.contrasts()
        ]

    def _held(self, column: int, value: Floats | float) -> Floats:
        """The mean inputs of a week with one driver held at a value, and the others unknown."""
        values = np.full((len(self._shard), 7, len(self._shard[0].drivers)), np.nan)
        values[..., column] = np.reshape(value, (-1, 1))
        dates = self._shard[0].dates[-1] + np.arange(7) * DAY
        return self._inputs(LaggedDrivers(dates, lambda at, _: values[..., at], lambda _: np.zeros(7))).mean(
            axis=1
        )

    def _lay_out(self, stretch: LaggedDrivers) -> list[StateComponent]:
        """Settle the `groups` for the present detail and ranges, and return all the nodes."""
        readers: list[tuple[tuple[int, int], Callable[[LaggedDrivers], Nodes]]] = [
            *(((a.column, b.column), partial(pair_nodes, a, b)) for a, b in pairs(self.forms)),
            *(((form.column, form.column), form.nodes) for form in self.forms),
            *(((each.number.column, each.number.column), each.nodes) for each in self._ranges),
        ]
        self.groups: list[NodeGroup] = []
        stop = len(list(self._kept(calendar_nodes(stretch.dates), closure_nodes(stretch))))
        for columns, reader in readers:
            nodes = partial(self._kept_of, reader)
            start, stop = stop, stop + len(list(nodes(stretch)))
            self.groups += [NodeGroup(columns, range(start, stop), nodes)] * (stop > start)
        return self._nodes(stretch)

    def _nodes(self, stretch: LaggedDrivers) -> list[StateComponent]:
        nodes = list(self._kept(calendar_nodes(stretch.dates), closure_nodes(stretch)))
        nodes += [node for group in self.groups for node in group.nodes(stretch)]
        return nodes + [IDLE] * (-len(nodes) % VECTOR)

    def _kept_of(self, reader: Callable[[LaggedDrivers], Nodes], stretch: LaggedDrivers) -> Nodes:
        return self._kept(reader(stretch))

    def _kept(self, *groups: Nodes) -> Nodes:
        return (node for node in chain(*groups) if node.prior.detail <= self._detail)

    def _inputs(self, stretch: LaggedDrivers) -> Floats:
        inputs = np.empty((len(self._shard), len(stretch.dates), len(self.priors)))
        nodes = self._nodes(stretch)
        # Writing a column at a time is slow, so those that all series share go in together.
        for position, node in enumerate(nodes):
            inputs[0, :, position] = node.input if np.ndim(node.input) < 2 else 0
        inputs[1:] = inputs[0]
        for position, node in enumerate(nodes):
            if np.ndim(node.input) == 2:
                inputs[..., position] = node.input
        return inputs

    def _stretch(self, days: Ints) -> LaggedDrivers:
        """When a day is learnt, the days after it are known only as they look ahead."""
        values, ahead = [each.values for each in self._shard], [each.ahead for each in self._shard]
        opening = [each.open for each in self._shard]
        drivers = cache(lambda later: _read(ahead if later > 0 else values, days + later, np.nan))
        return LaggedDrivers(
            self._shard[0].dates[0] + days * DAY,
            lambda column, later: drivers(later)[..., column],
            cache(lambda later: 1 - _read(opening, days + later, 1)),
        )


def _read(tables: Sequence[Floats | Flags], days: Ints, outside: float) -> Floats:
    """Some days of each series' table, which may lie `outside` the data."""
    inside = np.clip(days, 0, len(tables[0]) - 1)
    cells = np.array([table[inside] for table in tables], dtype=np.float64)
    cells[:, inside != days] = outside
    return cells
