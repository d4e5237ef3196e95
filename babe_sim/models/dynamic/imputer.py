"""The inputs of coming days, from what is known about their drivers beforehand."""

from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.ndimage import maximum_filter1d

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.drivers.weather import observed_weather
from babe_sim.models.dynamic.analogues import PAST, WEEKS, average_samples, fill_analogues, weeks_by
from babe_sim.models.dynamic.components import LaggedDrivers
from babe_sim.models.dynamic.design import DesignMatrix
from babe_sim.models.dynamic.driver_components import AFTERMATH, EVENT_REACH, RARE, Flag, Number
from babe_sim.models.protocol import Hidden, SeriesDrivers

RATE = 0.015
"""How fast the usual error forgets, and with it the days on which a driver was unknown."""

BLOCK_ORIGINS, BLOCK_SAMPLES = 64, 500_000
"""The most in a block of several origins. More is a little faster, and takes more memory."""

BLOCK_LEADS = 64
"""A longer forecast is sampled in stretches, since a year's samples of a pool take gigabytes."""

KEPT_BLOCKS = 6
"""Learning, forecasts and those without the weather each have their own, as do the days after a closure."""


class Block(NamedTuple):
    """The possible inputs of the components that read an uncertain driver, for a run of origins."""

    first: int
    samples: Floats
    """By origin, row, lead and sample."""
    components: Ints
    rows: Ints
    """By series and component. Series whose drivers are the same share a row."""
    columns: Ints
    """Each component's two drivers. For most they are the same one."""


class FutureDriverImputer:
    """Imputes the drivers of coming days. It reads no sales, so it can sample many origins at once."""

    def __init__(self, record: SeriesDrivers, design: DesignMatrix) -> None:
        self._record, self._design = record, design
        self.is_limited = record.ahead is not record.values
        """Whether some drivers look different beforehand."""
        self._forms = {form.column: form for form in design.forms}
        self._weather = observed_weather([form.driver.name for form in design.forms])
        self._open = record.open
        known_from = np.empty((*self._open.shape, len(self._forms)))
        for at, form in enumerate(design.forms):
            known_from[..., at] = _known_from(form, record)
        self._unknown_until = np.where(self._open, known_from.max(axis=2, initial=-1), -1)
        # A series that has had no rows for a week offers nothing recent to infer from.
        has_row = np.isfinite(known_from).any(axis=2) | ~self._open
        self._is_reporting = maximum_filter1d(has_row, size=7, axis=1, origin=3, mode="nearest")
        self._blocks: dict[object, Block] = {}

    def is_needed(self, today: int, leads: Ints, hidden: Hidden) -> bool:
        """False if the design's own inputs are right for these days."""
        return bool(self._forms) and bool(self._replaced(today, today + leads, hidden)[0].any())

    def inputs(self, today: int, leads: Ints, hidden: Hidden, effects: Floats) -> tuple[Floats, Floats]:
        """The expected inputs by day, component and series, and the deviation that unknown drivers add.

        That is by series and day, and `effects` by series and component.
        """
        if len(leads) > BLOCK_LEADS:
            stretches = np.split(leads, range(BLOCK_LEADS, len(leads), BLOCK_LEADS))
            each, deviations = zip(
                *(self.inputs(today, some, hidden, effects) for some in stretches), strict=True
            )
            return np.concatenate(each), np.hstack(deviations)
        own, positions = self._design.inputs(today + leads)
        inputs, driver_sd = own[positions], np.zeros((len(effects), len(leads)))
        replaced, unknown = self._replaced(today, today + leads, hidden)
        first, samples, components, rows, columns = self._block(today, leads, hidden)
        effects = effects.take(components, axis=1) * self._novelty[today + 1].take(columns, axis=1).min(
            axis=2
        )
        weeks = min(weeks_by(today, self._design.frequency.week), samples.shape[3] - 1)
        average_samples(
            samples[today - first], rows, components, effects, weeks, replaced, unknown, inputs, driver_sd
        )
        return inputs, driver_sd

    def _replaced(self, today: int, days: Ints, hidden: Hidden) -> tuple[Flags, Flags]:
        """By series and coming day: where the design's inputs will not do, and where drivers are unknown."""
        unknown = self._unknown_until.take(days, axis=1, mode="clip") > today
        if not self.is_limited:
            unknown &= self._is_reporting[:, max(today, 0), None]
        if not hidden.columns:
            return unknown | self.is_limited, unknown
        # Even a known day is near enough to a hidden one to read it, if that is the eve of an event.
        forms = [self._forms[column] for column in hidden.columns]
        reach = EVENT_REACH * any(isinstance(form, Flag) and form.share < RARE for form in forms)
        near = hidden._replace(start=hidden.start - reach, stop=hidden.stop + AFTERMATH[-1])
        unknown |= hidden.covers(days)
        return unknown | self.is_limited | near.covers(days), unknown

    def _block(self, today: int, leads: Ints, hidden: Hidden) -> Block:
        """A question that is asked day after day is answered for many days at once."""
        key = leads.tobytes(), hidden.columns and hidden._replace(start=hidden.start - today)
        block, origins = self._blocks.pop(key, None), 1
        if block is None or not 0 <= today - block.first < len(block.samples):
            if block and 0 <= today - block.first - len(block.samples) <= 2:
                origins = min(BLOCK_ORIGINS, BLOCK_SAMPLES // max(block.samples[0].size, 1)) or 1
            block = self._sampled(np.arange(today, today + origins), leads, hidden)
        large = block.samples.size > BLOCK_SAMPLES
        self._blocks = dict([*self._blocks.items()][1 - KEPT_BLOCKS :]) | ({} if large else {key: block})
        return block

    def _sampled(self, origins: Ints, leads: Ints, hidden: Hidden) -> Block:
        """`hidden` is as on the first origin, and moves on with the others."""
        days = np.arange(origins[0] + leads[0] - AFTERMATH[-1], origins[-1] + leads[-1] + EVENT_REACH + 1)
        uncertain, unknown = set(hidden.columns), bool(hidden.columns)
        for column, table in self._tables.items():
            values, ahead, known_from = (each.take(days, axis=1, mode="clip") for each in table[1:])
            gaps = (known_from > origins[0]).any()
            if gaps or (values != ahead).any():
                uncertain.add(column)
            unknown |= gaps
        shape, frequency = (len(origins), len(leads), 1 + WEEKS * unknown), self._design.frequency

        @cache
        def known(column: int) -> Floats:
            return self._tables[column].known(origins, leads[-1] + EVENT_REACH, hidden, column)

        @cache
        def possible(column: int, later: int) -> Floats:
            cells = np.empty((len(known(column)), *shape))
            if later > 0:
                cells[:] = known(column)[:, :, PAST - 1 + leads + later, None]
            else:
                form = self._forms[column]
                kind = isinstance(form, Number), form.driver.name in self._weather
                fill_analogues(
                    known(column), origins[0], leads + later, *kind, frequency.week, frequency.year, cells
                )
            return cells.reshape(len(cells), -1)

        dates = frequency.after(self._record.dates[0], origins[:, None] + leads).repeat(shape[2])

        def lagged(series: Ints) -> LaggedDrivers:
            values = cache(lambda column, later: possible(column, later)[self._tables[column].rows[series]])
            return LaggedDrivers(dates, values, lambda _: np.zeros(len(dates)), series, frequency.is_daily)

        groups = [group for group in self._design.groups if uncertain.intersection(group.columns)]
        alike = [_distinct(self._tables[a].rows, self._tables[b].rows) for (a, b), *_ in groups]
        count = sum(
            len(group.positions) * len(series) for group, (series, _) in zip(groups, alike, strict=True)
        )
        samples, filled = np.empty((shape[0], count, *shape[1:])), 0
        components, rows, columns = [], [], []
        for group, (series, row) in zip(groups, alike, strict=True):
            for position, component in zip(group.positions, group.components(lagged(series)), strict=True):
                samples[:, filled : filled + len(series)] = np.reshape(
                    component.input, (-1, *shape)
                ).swapaxes(0, 1)
                components.append(position)
                rows.append(filled + row)
                columns.append(group.columns)
                filled += len(series)
        by_series = np.array(rows, np.int64).reshape(-1, len(self._open)).T.copy()
        pairs = np.array(columns, np.int64).reshape(-1, 2)
        return Block(origins[0], samples, np.array(components, np.int64), by_series, pairs)

    @cached_property
    def _tables(self) -> "dict[int, _DriverTable]":
        return {column: _DriverTable.of(form, self._record) for column, form in self._forms.items()}

    @cached_property
    def _novelty(self) -> Floats:
        """By days lived, series and driver: the root of the share of recent days on which it was known ahead.

        On the other days its doubt was part of the errors, so the learnt spread holds it already.
        """
        known = np.dstack([~np.isnan(self._record.ahead), self._open])
        sums = np.zeros((known.shape[1] + 1, len(known), known.shape[2]))
        for day, cells in enumerate((known & self._open[..., None]).swapaxes(0, 1)):
            sums[day + 1] = (1 - RATE) * sums[day] + cells
        return np.sqrt(sums[..., :-1] / (sums[..., -1:] + 1e-12))


class _DriverTable(NamedTuple):
    """One driver, by row and day. Series that have the same values, as a branch's weather, share a row."""

    rows: Ints
    values: Floats
    ahead: Floats
    known_from: Floats

    @classmethod
    def of(cls, form: Flag | Number, record: SeriesDrivers) -> "_DriverTable":
        own = record.values[..., form.column], record.ahead[..., form.column], _known_from(form, record)
        cells = np.stack(own, axis=1)
        rows, _ = pd.factorize(pd.Series([each.tobytes() for each in cells]))
        return cls(rows, *cells[np.unique(rows, return_index=True)[1]].swapaxes(0, 1).copy())

    def known(self, origins: Ints, reach: int, hidden: Hidden, column: int) -> Floats:
        """By row, origin and day: the `PAST` days as they were, and `reach` more as they look ahead."""
        days = origins[:, None] + np.arange(1 - PAST, reach + 1)
        known, coming = self.values.take(days, axis=1, mode="clip"), days[:, PAST:]
        unknown = self.known_from.take(coming, axis=1, mode="clip") > origins[:, None]
        if column in hidden.columns:
            unknown |= (coming[0] >= hidden.start) & (coming < hidden.stop)
        known[..., PAST:] = np.where(unknown, np.nan, self.ahead.take(coming, axis=1, mode="clip"))
        known[:, (days < 0) | (days >= self.values.shape[1])] = np.nan
        return known


def _distinct(first: Ints, second: Ints) -> tuple[Ints, Ints]:
    """One series for each pair of rows that occurs, and which of those stands for each series."""
    _, series, row = np.unique(first * len(first) + second, return_index=True, return_inverse=True)
    return series, row


def _known_from(form: Flag | Number, record: SeriesDrivers) -> Floats:
    """The day from which each cell ahead says something: never if empty, and a new value once it is seen."""
    values, ahead = record.values[..., form.column], record.ahead[..., form.column]
    days = np.where(np.isnan(ahead), np.inf, -1)
    for code in form.new_values if isinstance(form, Flag) else ():
        first_seen = np.where(values == code, np.arange(values.shape[1]), np.inf).min(axis=1, keepdims=True)
        np.copyto(days, first_seen, where=ahead == code)
    return days
