"""The world of a replay: a history that interventions can change."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.history import GRIDS, History
from babe_sim.data.tables.table import column_name
from babe_sim.environment.interventions import Intervention
from babe_sim.environment.market import Truth
from babe_sim.errors import InputError, suggest


class World:
    """Announced interventions are in its history from the start. A replay applies the surprises in time."""

    def __init__(self, history: History, truth: Truth | None, interventions: Sequence[Intervention]) -> None:
        self.history, self._truth, self._changed = history, truth, bool(interventions)
        surprises = [(each.first_day(history), each) for each in interventions if not each.is_announced]
        self.surprises = sorted(surprises, key=lambda entry: entry[0])
        if interventions:
            own = {name: grid.copy() for name in GRIDS if (grid := getattr(history, name)) is not None}
            self.history = replace(history, **own)
            self._changed_effects: dict[int, Floats] = {}
            self._factors = np.ones_like(history.sales)
        for each in interventions:
            if each.is_announced:
                self.apply(each)

    def at_the_end(self) -> tuple[History, Truth | None]:
        """A new world's history and truth once every intervention has happened."""
        for _, intervention in self.surprises:
            self.apply(intervention)
        if not self._changed or self._truth is None:
            return self.history, self._truth
        expected, history = self._truth.expected, self.history
        rows = pd.MultiIndex.from_tuples(history.series).get_indexer(
            expected.set_index(["branch", "product"]).index
        )
        factors = self._factors[rows, history.dates.searchsorted(expected.date.to_numpy())]
        return history, replace(
            self._truth, expected=expected.assign(median=expected["median"] * factors)[rows >= 0]
        )

    def apply(self, change: Intervention) -> None:
        history = self.history
        rows, days, first = change.rows(history), change.days(history), change.first_day(history)
        match change.kind:
            case "shift":
                self._scale(rows, days, change.factor or 0)
            case "ramp":
                progress = (np.arange(first, len(history.dates)) - first + 1) / (days.stop - first)
                self._scale(
                    rows, slice(first, None), 1 + ((change.factor or 0) - 1) * np.minimum(progress, 1)
                )
            case "closure":
                history.open[rows, days], history.sales[rows, days] = False, np.nan
            case "launch" | "withdrawal":
                absent = slice(first) if change.kind == "launch" else days
                history.listed[rows, absent], history.sales[rows, absent] = False, np.nan
            case "driver":
                column, value = driver_setting(history, change.driver or "", change.value)
                departure = np.nan_to_num(value - history.values[rows, days, column])
                self._scale(rows, days, np.exp(self._effects(column)[rows, None] * departure))
                history.values[rows, days, column] = value
                if history.ahead is not None:
                    foreseen = history.ahead[rows, days, column]
                    history.ahead[rows, days, column] = np.where(np.isnan(foreseen), np.nan, value)
            case "effect":
                column, _ = driver_setting(history, change.driver or "", 0)
                values = history.values[rows, :, column]
                # A flag's effect counts from off, and a number's from its mean, so the level stays as it was.
                usual = 0 if np.isin(values, (0, 1)).all() else values.mean(axis=1, keepdims=True)
                effects = self._changed_effects.setdefault(
                    column, self._effects(column)[:, None] + np.zeros(values.shape[1])
                )
                gain, effects[rows, days] = (change.effect or 0) - effects[rows, days], change.effect
                self._scale(rows, days, np.exp(gain * (values[:, days] - usual)))

    def _effects(self, column: int) -> Floats:
        """Each series' true effect of a driver. Real sales cannot answer to one, so theirs is 0."""
        if self._truth is None:
            return np.zeros(len(self.history.series))
        effects = self._truth.effects.set_index(["driver", "product"]).effect[
            self.history.drivers[column].name
        ]
        return effects[[each.product for each in self.history.series]].to_numpy()

    def _scale(self, rows: Flags, days: slice, factors: Floats | float) -> None:
        """Whole sales stay whole."""
        sales = self.history.sales[rows, days]
        self._factors[rows, days] *= factors
        whole = np.logical_and.accumulate(~(self.history.sales[rows] % 1 > 0), axis=1)[:, days]
        self.history.sales[rows, days] = np.where(whole, np.rint(sales * factors), sales * factors)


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
