"""The effects of single days: of the month, of the year, and of the run-up to a moving feast."""

import numpy as np
from numpy.typing import NDArray

from babe_sim.arrays import Dates, Flags, Floats, Ints
from babe_sim.compiled import compiled
from babe_sim.data.calendar import day_of_month, month
from babe_sim.models.dynamic.components import RUN_UP_DAYS, days_until
from babe_sim.models.dynamic.design import DesignMatrix
from babe_sim.models.dynamic.periods import slots_of_year
from babe_sim.models.state import Stateful, declare

KEPT = 12
"""The latest errors that are kept of each day."""

WITNESSES = np.array([4, 2])
"""The fewest errors that can bear out an effect of a day of the month, and of the year."""

OF_MONTH, OF_YEAR, OF_RUN_UP = 4.5, 6.0, 3.5
"""The standard errors from which an effect is believed. Fewer find smaller ones, and more coincidences."""


class DateEffects(Stateful):
    """Each is the median of the errors on its day, if that stands out from the noise, and else nothing.

    Nearly all of these 400 effects are zero and a few are large, which no Gaussian prior can say.
    """

    STATE = declare(errors="series slot time", **dict.fromkeys(("own", "borrowed", "counts"), "series slot"))

    def __init__(self, design: DesignMatrix, series: int) -> None:
        # The run-up to a feast that keeps to one date is a matter of dates.
        self._moving = [feast for feast in design.feasts if np.ptp(_date(feast[:3]))]
        self._frequency = design.frequency
        self._first_date, self._calendar = design.first_date, np.empty((0, 2), dtype=np.int64)
        self._bars = np.repeat([OF_MONTH, OF_YEAR, OF_RUN_UP], [31, 12 * 31, RUN_UP_DAYS * len(self._moving)])
        self._bars[:31] = OF_MONTH if self._frequency.is_daily else np.inf
        self.own, self.borrowed, self.counts = np.zeros((3, series, len(self._bars)))
        """`counts` is how often each day has been seen, as a share of its `WITNESSES`."""
        self.errors = np.full((*self.own.shape, KEPT), np.nan, dtype=np.float32)
        """Without the day's own effect, and the latest first."""
        self.restored()

    def restored(self) -> None:
        self._effects = _larger(self.own, self.borrowed)

    def labels(self) -> dict[str, range]:
        """Another release of the holidays may know more feasts."""
        return {"slot": range(len(self._bars))}

    def on(self, days: Ints | int) -> Floats:
        """By series and any days: the effect of the day of the month, and that of the day of the year."""
        return self._effects.take(self._slots(days), axis=1)

    def borrow(self, rows: Ints, effects: Floats) -> None:
        """Take the siblings' effects, less of each the more often a series has seen that day itself."""
        self.borrowed[rows] = effects * np.maximum(1 - self.counts[rows], 0)
        self._effects[rows] = _larger(self.own[rows], self.borrowed[rows])

    def forget(self, rows: Flags) -> None:
        self.own[rows], self.counts[rows], self.errors[rows] = 0, 0, np.nan
        self.restored()

    def learn(self, day: int, errors: Floats, noise: Floats) -> None:
        """Take in the errors on one day that are not NaN, by series and effect, and the series' noise."""
        beliefs = self.errors, self.counts, self.own, self.borrowed, self._effects
        _learn(self._slots(day), errors, noise, self._bars, *beliefs, *np.empty((2, KEPT)))

    def _slots(self, days: Ints | int) -> Ints:
        if (last := days[-1] if isinstance(days, np.ndarray) else days) >= len(self._calendar):
            dates = self._frequency.after(self._first_date, np.arange(2 * last + 366))
            self._calendar = self._slots_of(dates)
        return self._calendar[days]

    def _slots_of(self, dates: Dates) -> Ints:
        """In the run-up to a moving feast, the days left stand in for the date. The first feast wins."""
        if not self._frequency.is_daily:
            starts, stops = self._frequency.spans(dates)
            yearly = 31 + slots_of_year(starts + (stops - starts) // 2, self._frequency)
            return np.column_stack([0 * yearly, yearly])
        yearly = 31 + _date(dates)
        for number, feast in reversed(list(enumerate(self._moving))):
            left = days_until(feast, dates)
            before = (left > 0) & (left <= RUN_UP_DAYS)
            yearly[before] = 13 * 31 + RUN_UP_DAYS * number + left[before] - 1
        return np.column_stack([day_of_month(dates) - 1, yearly])


def _larger(own: Floats, borrowed: Floats) -> Floats:
    return np.where(np.abs(own) > np.abs(borrowed), own, borrowed)


def _date(dates: Dates) -> Ints:
    return 31 * month(dates) + day_of_month(dates) - 1


@compiled(error_model="numpy")
def _learn(
    slots: Ints,
    latest: Floats,
    noise: Floats,
    bars: Floats,
    errors: NDArray[np.float32],
    counts: Floats,
    own: Floats,
    borrowed: Floats,
    effects: Floats,
    ordered: Floats,
    distances: Floats,
) -> None:
    """An effect is m × logistic(3 (z − bar)), where m is the largest that most of its n errors bear out,

        z = |m| √n / √(noise² + median(|error − m|)²)

    The last two arguments are room to sort in.
    """
    for s in range(len(noise)):
        for which in range(0 if np.isnan(latest[s, 0]) else 2):
            slot, count, median = slots[which], 0, 0.0
            error = latest[s, which] + effects[s, slot]
            while count < KEPT and not np.isnan(error):
                _insert(ordered, count, error)
                errors[s, slot, count], error = error, errors[s, slot, count]
                count += 1
            if count >= WITNESSES[which]:
                most = max(count // 2 + 1, WITNESSES[which])
                median = min(max(ordered[count - most], 0.0), ordered[most - 1])
            for at in range(count):
                _insert(distances, at, abs(ordered[at] - median))
            score = abs(median) * np.sqrt(count / (noise[s] ** 2 + distances[(count - 1) // 2] ** 2))
            counts[s, slot] = count / WITNESSES[which]
            own[s, slot] = effect = median / (1 + np.exp(3 * (bars[slot] - score)))
            effects[s, slot] = effect if abs(effect) > abs(borrowed[s, slot]) else borrowed[s, slot]


@compiled(inline="always")
def _insert(ordered: Floats, count: int, value: float) -> None:
    """Put a value among the first `count`, which ascend."""
    for at in range(count):
        ordered[at], value = min(ordered[at], value), max(ordered[at], value)
    ordered[count] = value
