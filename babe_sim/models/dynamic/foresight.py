"""The inputs of coming days, from what is known about their drivers beforehand."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.ndimage import maximum_filter1d

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.calendar import DAY
from babe_sim.models.dynamic.analogues import PAST, WEEKS, Analogues
from babe_sim.models.dynamic.design import Design, read
from babe_sim.models.dynamic.driver_nodes import Flag, Number
from babe_sim.models.dynamic.nodes import Stretch, driver_part
from babe_sim.models.dynamic.priors import AROUND_EVENT
from babe_sim.models.protocol import Conditions

RATE = 0.015
"""How fast the usual error forgets, and with it the days on which a driver was unknown."""


class Foresight:
    """It learns nothing, as it works from the drivers of the days that have been reported."""

    def __init__(self, shard: Sequence[Conditions], design: Design) -> None:
        self._shard, self._design = shard, design
        self.is_limited = any(each.ahead is not each.values for each in shard)
        """Whether some drivers look different beforehand."""
        self._columns = [form.column for form in design.forms]
        self._is_number = np.array([isinstance(form, Number) for form in design.forms])
        self._first_seen = {
            form.column: np.array([_first_seen(form, each.values[:, form.column]) for each in shard])
            for form in design.forms
            if isinstance(form, Flag) and form.new_values
        }
        known_from = self._known_from(np.array([each.ahead for each in shard]))[..., self._columns]
        self._unknown_until = np.where([each.open for each in shard], known_from.max(axis=2, initial=-1), -1)
        # A series that has had no rows for a week offers nothing recent to infer from.
        has_row = np.isfinite(known_from).any(axis=2) | ~np.array([each.open for each in shard])
        self._is_reporting = maximum_filter1d(has_row, size=7, axis=1, origin=3, mode="nearest")

    def is_needed(self, today: int, leads: Ints) -> bool:
        """False if the design's own inputs are right for these days."""
        if self.is_limited:
            return bool(self._columns)
        return bool(self._unknown(today, today + leads).any())

    def inputs(self, today: int, leads: Ints, effects: Floats) -> tuple[Floats, Floats]:
        """The expected inputs by series, day and node, and the doubt that unknown drivers add to the root.

        `effects` is each node's, by series. The doubt is a standard deviation.
        """
        design, days = self._design, today + leads
        block, positions = design.inputs(days)
        inputs = block[:, positions]
        unknown = self._unknown(today, days)
        weeks = min(max((today + 1) // 7, 1), WEEKS) if unknown.any() else 1
        replaced = self.is_limited | unknown

        effects = effects * self._novelty(today)
        outcomes = np.zeros((len(inputs), weeks, len(days)))
        for position, node in design.driver_nodes(self._stretch(today, leads, weeks)):
            possible = np.reshape(node.input, outcomes.shape)
            np.copyto(inputs[..., position], possible.mean(axis=1), where=replaced)
            outcomes += possible * effects[:, position, None, None]
        return inputs, outcomes.std(axis=1) * replaced

    def _unknown(self, today: int, days: Ints) -> Flags:
        """By series and coming day, whether there is a driver to infer."""
        reporting = self.is_limited | self._is_reporting[:, max(today, 0), None]
        return reporting & (self._unknown_until.take(days, axis=1, mode="clip") > today)

    def _stretch(self, today: int, leads: Ints, weeks: int) -> Stretch:
        """The coming days, once over for each past week."""
        lived = today + np.arange(1 - PAST, 1)
        coming = today + np.arange(1, leads[-1] + 1 - min(AROUND_EVENT))
        values, ahead = [each.values for each in self._shard], [each.ahead for each in self._shard]
        known = np.concatenate([read(values, lived, np.nan), read(ahead, coming, np.nan)], axis=1)
        known[self._known_from(known) > today] = np.nan
        analogues = Analogues(known[..., self._columns], self._is_number, weeks)

        @cache
        def possible(later: int) -> Floats:
            days = PAST - 1 + leads + later
            cells = np.repeat(known[:, None, days], weeks, axis=1)
            if later <= 0 and weeks > 1:
                cells[..., self._columns] = analogues.on(days)
            return cells.reshape(len(known), weeks * len(leads), -1)

        dates = np.tile(self._shard[0].dates[0] + (today + leads) * DAY, weeks)
        return Stretch(dates, possible, lambda _: np.zeros(len(dates)))

    def _known_from(self, values: Floats) -> Floats:
        """The day from which each cell says something: never if empty, and a new value once it is seen."""
        days = np.where(np.isnan(values), np.inf, -1)
        for column, first_seen in self._first_seen.items():
            codes = np.nan_to_num(values[..., column], nan=-1).astype(np.int64)
            days[..., column] = np.take_along_axis(first_seen, codes, axis=1)
        return days

    def _novelty(self, today: int) -> Floats:
        """By series and node, the root of the share of recent days on which its driver was known ahead.

        On the other days its doubt was part of the errors, so the learnt spread holds it already.
        """
        design, days = self._design, np.arange(max(today + 1 - PAST, 0), today + 1)
        weights = read([each.open for each in self._shard], days, 0) * (1 - RATE) ** (today - days)
        weights /= weights.sum(axis=1, keepdims=True) + 1e-12
        known = ~np.isnan(read([each.ahead for each in self._shard], days, np.nan)[..., self._columns])
        shares = np.ones((len(self._shard), len(design.parts)))
        parts = [design.parts.index(driver_part(form.driver.name)) for form in design.forms]
        shares[:, parts] = np.einsum("sd,sdc->sc", weights, known)
        return np.sqrt(shares[:, design.owners].min(axis=2))


def _first_seen(form: Flag, values: Floats) -> Floats:
    """For each of a category's values, and last for an empty cell. The usual values count as always seen."""
    days = np.append(np.full(len(form.driver.levels or ()), -1), np.inf)
    for code in form.new_values:
        days[code] = np.append(np.flatnonzero(values == code), np.inf)[0]
    return days
