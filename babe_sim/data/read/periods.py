"""Whether a table's rows are days, weeks or months, going by their dates."""

import numpy as np

from babe_sim.arrays import Dates, Floats
from babe_sim.data.calendar import day_of_month, weekday
from babe_sim.data.frequency import DAILY, DAY, Frequency
from babe_sim.data.tables.numbers import NumberReader
from babe_sim.data.tables.table import Column
from babe_sim.errors import InputError


def frequency_of(days: Dates, source: str) -> Frequency:
    dates = np.unique(days)
    gaps = np.diff(dates).astype(np.int64)
    if len(gaps) < 2 or (gaps >= 7).mean() <= 2 / 3:
        return DAILY
    if (day_of_month(dates + DAY) == 1).all():
        return Frequency("month", "end")
    if np.ptp(day_of_month(dates)) == 0 and day_of_month(dates)[0] <= 28:
        return Frequency("month", "start")
    if np.ptp(weekday(dates)) == 0:
        return Frequency("week", "end" if weekday(dates)[0] else "start")
    raise InputError(
        f"{source}: the dates are about {np.median(gaps):.0f} days apart. "
        "Export a row for each day, week or month."
    )


def read_days_open(column: Column, numbers: NumberReader, frequency: Frequency) -> Floats:
    """Each row's count of trading days."""
    days, most = numbers.numbers(column), 7 if frequency.unit == "week" else 31
    column.refuse(
        np.isin(np.arange(len(column.distinct)), column.codes[(days < 0) | (days > most)]),
        f"is no number of days in a {frequency.unit}. Write 0 to {most}, or rename the column.",
    )
    return days
