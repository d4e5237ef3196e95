"""What interventions do to a world: announced ones are in its history, and shocks strike later."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.history import GRIDS, History
from babe_sim.data.tables.table import column_name
from babe_sim.environment.interventions import Intervention
from babe_sim.environment.market import Truth
from babe_sim.environment.protocol import Environment
from babe_sim.errors import InputError, suggest
from babe_sim.models.protocol import PanelObservation


class Shock(NamedTuple):
    """Some series' sales, multiplied on some days."""

    rows: Flags
    days: slice
    factors: Floats
    """By those series and days."""
    whole: Flags
    """Likewise: where sales have been whole numbers so far, and so stay whole."""

    @classmethod
    def of(cls, history: History, rows: Flags, days: slice, factors: Floats | float) -> "Shock":
        whole = np.logical_and.accumulate(~(history.sales[rows] % 1 > 0), axis=1)[:, days]
        return cls(rows, days, np.broadcast_to(factors, whole.shape), whole)

    def scaled(self, sales: Floats, at: int | slice = slice(None)) -> Floats:
        """Its series' sales on all its days, or on the one `at` that position among them."""
        sales = sales * self.factors[:, at]
        return np.where(self.whole[:, at], np.rint(sales), sales)


class Shocked:
    """An environment whose sales are changed by the shocks that have struck so far."""

    def __init__(self, inner: Environment, planned: Sequence[Shock]) -> None:
        self._inner, self.drivers, self.planned = inner, inner.drivers, planned
        self.struck: list[Shock] = []

    def realise(self, day: int) -> PanelObservation:
        period = self._inner.realise(day)
        for shock in self.struck:
            if 0 <= (at := day - shock.days.start) < shock.whole.shape[1]:
                period.sales[shock.rows] = shock.scaled(period.sales[shock.rows], at)
        return period


class World:
    """A history with the announced interventions in it, and the shocks that await it, in order of time."""

    def __init__(self, history: History, truth: Truth | None, interventions: Sequence[Intervention]) -> None:
        self.history, self._truth = history, truth
        if announced := [each for each in interventions if each.is_announced]:
            own = {name: grid.copy() for name in GRIDS if (grid := getattr(history, name)) is not None}
            self.history = replace(history, **own)
        self._forced: list[Shock] = []
        self._changed_effects: dict[int, Floats] = {}
        for each in announced:
            self._announce(each)
        surprises = (each for each in interventions if not each.is_announced)
        self.shocks = [self._shock(each) for each in sorted(surprises, key=lambda each: each.start)]

    @cached_property
    def realised(self) -> History:
        """The history once every shock has struck. It is for reports, and never replayed."""
        if not self.shocks:
            return self.history
        sales = self.history.sales.copy()
        for shock in self.shocks:
            sales[shock.rows, shock.days] = shock.scaled(sales[shock.rows, shock.days])
        return replace(self.history, sales=sales)

    def realised_truth(self) -> Truth | None:
        """A synthetic market's truth, with the sales that it expects after every intervention."""
        if self._truth is None:
            return None
        history, expected, factors = self.history, self._truth.expected, np.ones_like(self.history.sales)
        for shock in (*self._forced, *self.shocks):
            factors[shock.rows, shock.days] *= shock.factors
        rows = history.rows_of(expected)
        median = expected["median"] * factors[rows, history.dates.searchsorted(expected.date.to_numpy())]
        return replace(self._truth, expected=expected.assign(median=median)[rows >= 0])

    def _announce(self, change: Intervention) -> None:
        history = self.history
        rows, days = change.rows(history), change.days(history)
        match change.kind:
            case "closure":
                history.open[rows, days], history.sales[rows, days] = False, np.nan
            case "launch" | "withdrawal":
                absent = slice(days.start) if change.kind == "launch" else days
                history.listed[rows, absent], history.sales[rows, absent] = False, np.nan
            case "driver":
                column, value = driver_setting(history, change.driver or "", change.value)
                departure = np.nan_to_num(value - history.values[rows, days, column])
                forced = Shock.of(history, rows, days, np.exp(self._effects(column)[rows, None] * departure))
                self._forced.append(forced)
                history.sales[rows, days] = forced.scaled(history.sales[rows, days])
                history.values[rows, days, column] = value
                if history.ahead is not None:
                    foreseen = history.ahead[rows, days, column]
                    history.ahead[rows, days, column] = np.where(np.isnan(foreseen), np.nan, value)

    def _shock(self, change: Intervention) -> Shock:
        history = self.history
        rows, days, factor = change.rows(history), change.days(history), change.factor or 0
        if change.kind == "shift":
            return Shock.of(history, rows, days, factor)
        if change.kind == "ramp":
            progress = np.arange(1, len(history.dates) - days.start + 1) / (days.stop - days.start)
            return Shock.of(
                history, rows, slice(days.start, None), 1 + (factor - 1) * np.minimum(progress, 1)
            )
        column, _ = driver_setting(history, change.driver or "", 0)
        values = history.values[rows, :, column]
        # A flag's effect counts from off, and a number's from its mean, so the level stays as it was.
        usual = 0 if np.isin(values, (0, 1)).all() else values.mean(axis=1, keepdims=True)
        effects = self._changed_effects.setdefault(
            column, self._effects(column)[:, None] + np.zeros(values.shape[1])
        )
        gain, effects[rows, days] = (change.effect or 0) - effects[rows, days], change.effect
        return Shock.of(history, rows, days, np.exp(gain * (values[:, days] - usual)))

    def _effects(self, column: int) -> Floats:
        """Each series' true effect of a driver. Real sales cannot answer to one, so theirs is 0."""
        if self._truth is None:
            return np.zeros(len(self.history.series))
        effects = self._truth.effects.set_index(["driver", "product"]).effect[
            self.history.drivers[column].name
        ]
        return effects[[each.product for each in self.history.series]].to_numpy()


def driver_setting(history: History, name: str, value: float | str | None) -> tuple[int, float]:
    """A driver's column, and a value as the history holds it."""
    columns = {driver.name: i for i, driver in enumerate(history.drivers) if driver not in CALENDAR}
    if (column := columns.get(column_name(name))) is None:
        raise InputError(f"there is no driver {name!r}. {suggest(name, columns)}")
    text = f"{value:g}" if isinstance(value, float) else str(value).strip().lower()
    if levels := history.drivers[column].levels:
        if text not in levels:
            raise InputError(f"{name} has no value {value!r}. {suggest(text, levels)}")
        return column, levels.index(text)
    words = {"on": 1, "yes": 1, "true": 1, "off": 0, "no": 0, "false": 0}
    number = words.get(text, pd.to_numeric(value, errors="coerce"))
    if not np.isfinite(number):
        raise InputError(f"{name} cannot be {value!r}. Give a number.")
    return column, float(number)


def check_intervention(change: Intervention, history: History, truth: Truth | None) -> None:
    """Raise `InputError` unless it can happen in this history."""
    if not change.rows(history).any():
        wanted = " at ".join(name for name in (change.product, change.branch) if name)
        names = sorted({*map(str, history.series), *(name for series in history.series for name in series)})
        raise InputError(f"no series matches {wanted!r}. {suggest(wanted, names)}")
    if not 0 <= change.first_day(history) < len(history.dates):
        raise InputError(
            f"it starts on {change.start}. Choose a day from {history.dates[0]} to {history.dates[-1]}."
        )
    if change.kind == "effect" and truth is None:
        raise InputError("only a synthetic market's effects can change. Use a shift or a ramp.")
    if change.driver:
        driver_setting(history, change.driver, 0 if change.value is None else change.value)
