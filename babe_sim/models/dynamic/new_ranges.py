"""Further components for a number that outgrows its form, such as snow after a mild autumn."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from babe_sim.arrays import Dates, Flags, Floats
from babe_sim.models.dynamic import priors
from babe_sim.models.dynamic.components import Components, LaggedDrivers, StateComponent, driver_part
from babe_sim.models.dynamic.driver_components import Flag, Number, bumps

OUTSIDE_DAYS, WITHIN_DAYS = 3, 91
"""A series' driver has left its range after so many days outside it, within so many. Fewer would be typos."""

MOST_RANGES = 12
"""In a pool. Each adds six components, and so costs time."""


@dataclass(frozen=True, eq=False)
class NewRange:
    """A number standardised afresh, from its values up to `start`. Until then its inputs are zero."""

    start: np.datetime64
    number: Number

    def components(self, lagged: LaggedDrivers) -> Components:
        parts = (driver_part(self.number.driver.name),)
        today = self.number.standardised(lagged) * (lagged.dates >= self.start)
        yield StateComponent(priors.NEW_SLOPE, today, parts)
        yield from bumps(today, parts)


def new_ranges(form: Flag | Number, dates: Dates, values: Floats, fitted: int) -> Iterator[NewRange]:
    """In order of time. `values` is by series and day, and the form is that of the first `fitted` days."""
    while (day := _day_of_leaving(form.is_outside(values[:, fitted:]))) is not None:
        fitted += day + 1
        so_far = values[:, :fitted]
        form = Number.fit(
            form.driver, form.column, so_far, first_known=np.full(len(values), np.nanmean(so_far))
        )
        farthest = np.nan_to_num(np.abs(form.distances(so_far))).max(axis=1)
        form = replace(form, scale=form.scale * np.maximum(farthest / 2, 1))
        yield NewRange(dates[fitted - 1], form)


def _day_of_leaving(outside: Flags) -> int | None:
    counts = outside.cumsum(axis=1)
    counts[:, WITHIN_DAYS:] = counts[:, WITHIN_DAYS:] - counts[:, :-WITHIN_DAYS]
    return next(iter(np.flatnonzero((counts >= OUTSIDE_DAYS).any(axis=0)).tolist()), None)
