"""A daily history summed to weeks or months."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from babe_sim.arrays import Dates, Flags, Floats, Ints
from babe_sim.data.calendar import CALENDAR, calendar_drivers, calendar_values, weekday
from babe_sim.data.drivers.categories import ORDINARY
from babe_sim.data.drivers.choice import with_more_drivers
from babe_sim.data.extension import extend_history, in_branch
from babe_sim.data.frequency import DAY, Frequency
from babe_sim.data.history import DAYS_OPEN, Driver, History
from babe_sim.data.read.absent import Absent
from babe_sim.data.read.periods import Period, span
from babe_sim.data.tables.headings import names_a_count
from babe_sim.data.tables.table import option
from babe_sim.errors import InputError

SHORT_BREAK = 6
"""The days in a row without any figure that pass for a closure. Longer, and they may as well be lost."""
SPARED = 14
"""A period can spare the figure of one day in so many, which counts as closed: a week none, a month two."""
SOLD_OUT_SHARE = 1 / 3
"""Of a period's open days, above which its sum is only a lower bound on demand. With fewer, little was lost,
and a shop that sells out once a week would have nothing but lower bounds, so its forecasts would soar."""


@dataclass(frozen=True, eq=False)
class Periods:
    """Consecutive weeks or months. Methods take values by series and day, and give them by period."""

    dates: Dates
    frequency: Frequency

    @classmethod
    def over(cls, days: Dates, period: Period) -> Self:
        """Those that hold these days. Weeks run from Monday to Sunday, unless the user says otherwise."""
        frequency, first = period.frequency, days[0].astype("datetime64[M]").astype("datetime64[D]")
        if period.unit == "week":
            usual = 6 * (frequency.label == "end")
            first = days[0] + ((usual if period.weekday is None else period.weekday) - weekday(days)[0]) * DAY
        first_held, last_held = frequency.positions(first, days[[0, -1]])
        return cls(frequency.after(first, np.arange(first_held, last_held + 1)), frequency)

    @cached_property
    def days(self) -> Dates:
        starts, stops = self.frequency.spans(self.dates)
        return np.arange(starts[0], stops[-1])

    @cached_property
    def starts(self) -> Ints:
        return self.days.searchsorted(self.frequency.spans(self.dates)[0])

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.starts, append=len(self.days))

    def any(self, flags: Flags) -> Flags:
        return np.logical_or.reduceat(flags, self.starts, axis=1)

    def sum(self, values: Floats | Flags) -> Floats:
        """Of the known values, or NaN if there are none. It is rounded, so that 0.1 + 0.2 − 0.3 is 0."""
        sums = np.add.reduceat(np.nan_to_num(values * 1.0), self.starts, axis=1).round(9)
        return np.where(self.any(~np.isnan(values)), sums, np.nan)

    def mean(self, values: Floats) -> Floats:
        """Of the known values. That of equal ones is exactly theirs."""
        low, high = (each.reduceat(values, self.starts, axis=1) for each in (np.fmin, np.fmax))
        return np.clip(self.sum(values) / np.maximum(self.sum(~np.isnan(values)), 1), low, high)

    def last(self, values: Floats, among: Flags) -> Floats:
        """The value of the last marked day."""
        days = np.maximum.reduceat(np.where(among, np.arange(len(self.days)), -1), self.starts, axis=1)
        return np.where(days < 0, np.nan, np.take_along_axis(values, days, axis=1))

    def summary(self, driver: Driver, values: Floats, trading: Flags | bool = True) -> Floats:
        """Holidays are added up, a category gives its commonest level, and other numbers their mean.

        The name decides, and not the values, so that later days and plans are treated like earlier ones.
        """
        if driver.levels is None:
            if names_a_count(driver.name):
                return self.sum(values)
            # A closed day may well have a price of 0.
            mean = self.mean(np.where(trading, values, np.nan))
            return np.where(np.isnan(mean), self.mean(values), mean)
        commonest, most = np.full((len(values), len(self.dates)), np.nan), np.zeros(len(self.dates))
        for level, code in sorted((level, code) for code, level in enumerate(driver.levels)):
            # One day of an event says more than all the ordinary ones.
            days = self.sum(values == code) / (32 if level in (*ORDINARY, "no", "0") else 1)
            commonest, most = np.where(days > most, code, commonest), np.maximum(days, most)
        return commonest


def summed(daily: History, period: Period, said: Absent | None) -> History:
    """The history by period. One that is not whole has unknown sales, and at either end it is left out."""
    periods, frequency = Periods.over(daily.dates, period), period.frequency
    before = int(periods.days.searchsorted(daily.dates[0]))
    longer = extend_history(daily, len(periods.days) - before)

    def padded(grid: np.ndarray, outside: float = np.nan) -> np.ndarray:
        after = len(periods.days) - before - grid.shape[1]
        return np.pad(grid, ((0, 0), (before, after)), constant_values=outside)

    sales, is_open, listed = padded(daily.sales), padded(longer.open, True), padded(daily.listed, False)
    known, is_over = ~np.isnan(sales), np.arange(len(periods.days)) < before + daily.past
    absent = listed & ~known & (said != "unknown")
    shut = ~is_open | (is_over & (_days_off(known) | (absent & _short_breaks(daily, known))))
    missing = ~known & ~shut
    is_whole = ~periods.any(missing & ~(absent & is_over))
    is_whole &= periods.sum(missing) <= periods.lengths // SPARED
    shut |= missing & is_whole.repeat(periods.lengths, axis=1)
    totals = np.where(is_whole, periods.sum(sales), np.nan)
    if np.isnan(totals).all():
        raise InputError(
            f"{daily.reading.source}: no {frequency.unit} has sales for all its days. If the days without a "
            f"row had none, give {option('absent', 'zero')}. Or else leave out {option('period')}."
        )

    to_come = periods.any(padded(longer.listed, False) & is_open & ~is_over).any(axis=0)
    past = int(np.append(to_come | ~is_over[periods.starts], True).argmax())
    days_open = periods.sum(~shut)
    is_told = (days_open == 0) | is_whole | (np.arange(len(periods.dates)) >= past)
    first = int(np.isnan(totals[:, 0]).all())
    stop = len(periods.dates) if daily.past < len(daily.dates) else past
    kept, calendar = slice(first, stop), calendar_values(periods.dates, frequency).T
    closed = (days_open == 0) & periods.any(~is_open)
    drivers = {
        driver: periods.summary(driver, padded(daily.values[..., at]), ~shut)[:, kept]
        for at, driver in enumerate(daily.drivers)
        if driver not in CALENDAR and driver.name != DAYS_OPEN
    }
    drivers[Driver(DAYS_OPEN)] = np.where(is_told & ((days_open > 0) | closed), days_open, np.nan)[:, kept]

    assert daily.reading.rows is not None
    rows = padded(np.where(daily.reading.rows < 0, np.nan, daily.reading.rows))
    grids = {
        "sales": totals,
        "values": np.stack([np.broadcast_to(each, totals.shape) for each in calendar], axis=-1),
        "open": ~closed,
        "listed": periods.any(listed),
        "has_row": periods.any(padded(daily.has_row, False)),
    }
    if daily.sold_out is not None:
        is_short = periods.sum(padded(daily.sold_out, False)) > SOLD_OUT_SHARE * days_open
        grids["sold_out"] = is_short & ~np.isnan(totals)
    if daily.leftover is not None:
        grids["leftover"] = periods.last(padded(daily.leftover), ~shut)
    reading = replace(
        daily.reading,
        rows=np.nan_to_num(np.fmin.reduceat(rows, periods.starts, axis=1), nan=-1).astype(np.int64)[:, kept],
        named=daily.reading.named | {DAYS_OPEN},
        set_aside={},
        till_lines=None,
        daily=daily,
    )
    history = replace(
        daily,
        dates=periods.dates[kept],
        drivers=calendar_drivers(frequency),
        frequency=frequency,
        past=past - first,
        reading=reading,
        **{name: grid[:, kept] for name, grid in grids.items()},
    )
    unit, notes = frequency.unit, []
    if first:
        notes.append(f"The first {unit} is not whole, and is left out: {span(frequency, periods.dates[0])}.")
    if past < len(periods.dates) and periods.any(known)[:, past].any():
        last = span(frequency, periods.dates[past])
        notes.append(f"The last {unit} is not over, so it is forecast and not learnt: {last}.")
    if lost := (np.isnan(totals) & periods.any(known))[:, first:past].sum():
        advice = "If the shop was shut on those days, put 0 in a column called 'open'."
        notes.append(f"Sums that lack days count as unknown: {lost:,} in all. {advice}")
    line = f"Days are summed to {unit}s: {history.dates[0]} is {span(frequency, history.dates[0])}."
    if breaks := (shut & is_open & listed & is_over).any(axis=0).sum():
        line += f" Days off, and short breaks in the figures, count as closed: {breaks:,} in all."
    if daily.sold_out is not None:
        line += f" A {unit} is sold out if over a third of its open days were."
    return with_more_drivers(history, drivers, daily.reading.source, line, notes)


def _days_off(known: Flags) -> Flags:
    """The days without sales on a weekday that had none in the two weeks before, though the series traded."""
    days = pd.DataFrame(known.T)
    begun, traded = days.cummax(), days.rolling(7, min_periods=1).max() > 0
    once, twice = (days.shift(lag, fill_value=False) for lag in (7, 14))
    return (~days & ~once & ~twice & traded & begun.shift(7, fill_value=False)).to_numpy(bool).T


def _short_breaks(daily: History, known: Flags) -> Flags:
    """The days on which a branch has no sales though it had some lately, as on a holiday."""
    trading, days = in_branch(daily, known), np.arange(known.shape[1])
    since = days - np.maximum.accumulate(np.where(trading, days, -SHORT_BREAK - 1), axis=1)
    return (since > 0) & (since <= SHORT_BREAK)
