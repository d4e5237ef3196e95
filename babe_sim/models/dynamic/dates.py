"""The effects of single days: of the month, of the year, and of the run-up to a moving feast."""

import numpy as np
from scipy.special import expit

from babe_sim.arrays import Dates, Flags, Floats, Ints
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

    def labels(self) -> dict[str, range]:
        """Another release of the holidays may know more feasts."""
        return {"slot": range(len(self._bars))}

    def on(self, days: Ints) -> Floats:
        """By series and day: the effect of the day of the month, and that of the day of the year."""
        slots = self._slots(days)
        own, borrowed = self.own[:, slots], self.borrowed[:, slots]
        return np.where(np.abs(own) > np.abs(borrowed), own, borrowed)

    def borrow(self, rows: Ints, effects: Floats) -> None:
        """Take the siblings' effects, less of each the more often a series has seen that day itself."""
        self.borrowed[rows] = effects * np.maximum(1 - self.counts[rows], 0)

    def forget(self, rows: Flags) -> None:
        self.own[rows], self.counts[rows], self.errors[rows] = 0, 0, np.nan

    def learn(self, day: Ints, rows: Ints, errors: Floats, noise: Floats) -> None:
        """Take in some series' errors on one day, for each of its two effects, and their noise."""
        cells = rows[:, None], (slots := self._slots(day))
        latest = errors[rows] + self.on(day)[rows, 0]
        self.errors[cells] = past = np.dstack([latest, self.errors[cells][..., :-1]])
        count, each = (~np.isnan(past)).sum(axis=2), (np.arange(len(rows))[:, None], np.arange(2))

        # The largest effect that most of the errors bear out.
        ordered, most = np.sort(past), np.minimum(np.maximum(count // 2 + 1, WITNESSES), count)
        median = np.clip(0, ordered[*each, count - most], ordered[*each, most - 1]) * (count >= WITNESSES)
        scatter = np.sort(np.abs(past - median[..., None]))[*each, (count - 1) // 2]
        score = np.abs(median) * np.sqrt(count) / np.hypot(noise[rows, None], scatter)
        self.counts[cells] = count / WITNESSES
        self.own[cells] = median * expit(3 * (score - self._bars[slots]))

    def _slots(self, days: Ints) -> Ints:
        if days[-1] >= len(self._calendar):
            self._calendar = self._slots_of(
                self._frequency.after(self._first_date, np.arange(2 * days[-1] + 366))
            )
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


def _date(dates: Dates) -> Ints:
    return 31 * month(dates) + day_of_month(dates) - 1
