"""The drivers that come from the date."""

import numpy as np

from babe_sim.arrays import Dates, Floats, Ints
from babe_sim.data.frequency import DAILY, Frequency
from babe_sim.data.history import Driver

DAY = np.timedelta64(1, "D")
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
CALENDAR = (
    Driver("weekday", WEEKDAYS),
    Driver("week_of_month", ("1", "2", "3", "4", "5")),
    Driver("month", MONTHS),
)


def weekday(dates: Dates) -> Ints:
    """0 for Monday to 6 for Sunday."""
    return (dates.astype(np.int64) + 3) % 7  # NumPy's day 0, 1 January 1970, was a Thursday.


def day_of_month(dates: Dates) -> Ints:
    """1 to 31."""
    return (dates - dates.astype("datetime64[M]")).astype(np.int64) + 1


def month(dates: Dates) -> Ints:
    """0 for January to 11 for December."""
    return dates.astype("datetime64[M]").astype(np.int64) % 12


def calendar_drivers(frequency: Frequency) -> tuple[Driver, ...]:
    """Those that tell one such period from another."""
    return CALENDAR[{"day": 0, "week": 1, "month": 2}[frequency.unit] :]


def calendar_values(dates: Dates, frequency: Frequency = DAILY) -> Floats:
    """A row for each period, and a column for each of its `calendar_drivers`, as of its middle day.

    >>> calendar_values(np.array(["2024-02-29"], dtype="datetime64[D]"))
    array([[3., 4., 1.]])
    """
    starts, stops = frequency.spans(dates)
    days = starts + (stops - starts) // 2
    columns = [weekday(days), (day_of_month(days) - 1) // 7, month(days)]
    return np.column_stack(columns[-len(calendar_drivers(frequency)) :]).astype(np.float64)
