"""The regression baseline: Weka's linear regression on every driver, fitted again each week."""

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.history import Driver
from babe_sim.models.baselines.least_squares import enough_days, fit_line
from babe_sim.models.baselines.spread import error_quantiles
from babe_sim.models.memory import CAPACITY, Memory
from babe_sim.models.outliers import outliers
from babe_sim.models.protocol import LEVELS, Days, Forecast, Observation, Setup
from babe_sim.models.state import Stateful, declare

REFIT_DAYS = 7
FIRST_DAYS = 28
"""Up to this many days, each new one is worth a refit of its own. More would cost time for little gain."""


class Encoding:
    """Turns drivers into numbers with no gaps, in a way learnt from past days.

    A number is one input, held within the range seen. A category's levels are ranked by mean sales, and
    each step up the ranking is one input: 1 for the levels above the step, and 0 for those below.
    A gap gets the input's mean, and a level not yet seen is a gap.
    """

    def __init__(self, drivers: tuple[Driver, ...], values: Floats, sales: Floats) -> None:
        self._categories = np.flatnonzero([driver.is_category for driver in drivers])
        # The place after the last level is never ranked, so it can stand for an empty cell.
        self._gap = max((len(driver.levels or ()) for driver in drivers), default=0)
        self._ranks = np.full((len(drivers), self._gap + 1), np.nan)

        inputs: list[tuple[float, ...]] = []
        for column, driver in enumerate(drivers):
            known = ~np.isnan(values[:, column])
            seen = values[:, column][known]
            if not len(seen):
                continue
            if driver.is_category:
                levels, days = _ranked_levels(seen.astype(np.int64), sales[known])
                self._ranks[column, levels] = np.arange(len(levels))
                shares_above = 1 - days.cumsum()[:-1] / len(seen)
                inputs += [(column, step, 0, 1, share) for step, share in enumerate(shares_above)]
            elif (low := seen.min()) < (high := seen.max()):
                inputs.append((column, 0, low, high, seen.mean()))
        columns, self._steps, self._lows, self._highs, self._means = np.reshape(inputs, (-1, 5)).T.copy()
        self.columns: Ints = columns.astype(np.int64)
        """The driver behind each input."""

    def inputs(self, values: Floats) -> Floats:
        """From values by day and driver, to inputs by day and input."""
        ranked = values.copy()
        levels = np.fmin(values[:, self._categories], self._gap).astype(np.int64)
        ranked[:, self._categories] = self._ranks[self._categories, levels]
        inputs = ranked[:, self.columns]
        inputs -= self._steps
        np.maximum(inputs, self._lows, out=inputs)
        np.minimum(inputs, self._highs, out=inputs)
        np.copyto(inputs, self._means, where=np.isnan(inputs))
        return inputs


def _ranked_levels(levels: Ints, sales: Floats) -> tuple[Ints, Ints]:
    """The levels that occur, from the lowest mean sales to the highest, and the days that each has."""
    days = np.bincount(levels)
    seen = np.flatnonzero(days)
    means = np.bincount(levels, weights=sales)[seen] / days[seen]
    # Rounded so that equal means stay equal, and in the same order, in any unit of sales.
    ranked = seen[np.argsort(np.round(means / (np.abs(means).max() or 1), 10), kind="stable")]
    return ranked, days[ranked]


class Fit:
    """All that a forecast needs, as a pure function of the days learnt."""

    def __init__(
        self, drivers: tuple[Driver, ...], values: Floats, sales: Floats, levels: Floats = LEVELS
    ) -> None:
        self._values, self._sales, self._levels = values, sales, levels
        self.encoding = Encoding(drivers, values, sales)
        inputs = self.encoding.inputs(values)
        self.line = fit_line(inputs, sales)
        self._parameters = inputs.shape[1] + 1 if enough_days(inputs) else None
        self._errors = {np.zeros(len(drivers), dtype=bool).tobytes(): self._quantiles(inputs)}

    def errors(self, unknown: Flags) -> Floats:
        """The quantiles of the errors to expect on a day when these drivers are unknown."""
        if (key := unknown.tobytes()) not in self._errors:
            self._errors[key] = self._quantiles(self.encoding.inputs(np.where(unknown, np.nan, self._values)))
        return self._errors[key]

    def _quantiles(self, inputs: Floats) -> Floats:
        sales, parameters = self._sales, self._parameters
        if parameters:
            # Residuals flatter a fit. Akaike's final prediction error says by how much.
            days = len(sales)
            errors = (sales - self.line.at(inputs)) * np.sqrt((days + parameters) / (days - parameters))
        else:
            # So few days can be fitted closely by chance, so claim to do no better than their mean.
            errors = sales - sales.mean()
        return error_quantiles(errors, sales.mean(), self._levels)


class Regression(Stateful):
    """Forecasts from the days that it held at its latest refit.

    A refit only marks those days. The fit itself waits for a forecast, so warming up costs next to nothing.
    """

    STATE = declare("memory", "refit_day", "waiting")

    def __init__(self, setup: Setup) -> None:
        self._drivers, self._levels = setup.drivers, setup.levels
        self.memory = Memory(len(setup.drivers))
        self.refit_day = 0
        self.waiting = 0  # The days learnt since the latest refit.
        self._fit: Fit | None = None

    def forecast(self, days: Days) -> Forecast:
        if not len(self.memory):
            return Forecast.around(np.zeros(len(days)), np.zeros(len(self._levels)), self._levels)
        if self._fit is None:
            # Room is left for the waiting days, so that a full memory does not lose fitted days to them.
            rows = self.memory.rows[: len(self.memory) - self.waiting][REFIT_DAYS - CAPACITY :]
            rows = rows[~outliers(self._drivers, rows)]
            self._fit = Fit(self._drivers, values=rows[:, 1:], sales=rows[:, 0], levels=self._levels)
        fit, values = self._fit, days.values
        errors = [fit.errors(unknown) for unknown in np.isnan(values)]
        return Forecast.around(fit.line.at(fit.encoding.inputs(values)), errors, self._levels)

    def learn(self, observation: Observation) -> None:
        day = observation.day.dates.astype(np.int64).item()
        if "network" in observation.frozen:
            # No later refit will come for the days that are waiting.
            if self.waiting:
                self._refit(day)
            return
        self.memory.add(observation)
        self.waiting += 1
        week_is_over = abs(day - self.refit_day) >= REFIT_DAYS or self.waiting >= REFIT_DAYS
        if week_is_over or len(self.memory) <= FIRST_DAYS:
            self._refit(day)

    def restored(self) -> None:
        self._fit = None

    def _refit(self, day: int) -> None:
        self.refit_day, self.waiting, self._fit = day, 0, None
