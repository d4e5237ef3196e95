"""The length of a period: a day, a week or a month. Elsewhere in the code, a "day" is any one period."""

import re
from dataclasses import dataclass
from datetime import date as Date
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from babe_sim.arrays import Dates, Ints

Unit = Literal["day", "week", "month"]

DAY, MONTH = np.timedelta64(1, "D"), np.timedelta64(1, "M")


_WORDS = {
    r"\bsame weekday last week\b": "same {unit} last year",
    r"\bon(?= (each|every|one|any|that|such|the same|the last) (scored )?days?\b)": "in",
    r"(?:(?<=day )|(?<=days ))on which": "in which",
    r"(?<!test-)\b(day|morning|evening)(?=s?\b)": "{unit}",
    r"\bDay(?=s?\b)": "{Unit}",
    r"\bdaily\b": "{unit}ly",
    r"\btoday\b": "this {unit}",
    r"\bToday\b": "This {unit}",
}


@dataclass(frozen=True)
class Frequency:
    """A period's date is only its label, and is kept as the user wrote it.

    >>> months = Frequency("month", label="end")
    >>> months.after(np.datetime64("2024-01-31"), [1, 3]).astype(str).tolist()
    ['2024-02-29', '2024-04-30']
    >>> months.count(1), months.count(6), months.periods(364)
    ('1 month', '6 months', 12)
    """

    unit: Unit = "day"
    label: Literal["start", "end"] = "start"
    """Which end of a period its date marks. A month's `start` may be any day up to the 28th."""

    @property
    def is_daily(self) -> bool:
        return self.unit == "day"

    @property
    def days(self) -> float:
        """In an average period."""
        return {"day": 1, "week": 7, "month": 365.25 / 12}[self.unit]

    @property
    def year(self) -> int:
        """The periods back to the like one of last year."""
        return {"day": 364, "week": 52, "month": 12}[self.unit]

    @property
    def week(self) -> int:
        """The periods after which the weekday is the same again: 7, or 1 where there are no weekdays."""
        return 7 if self.is_daily else 1

    @property
    def season(self) -> int:
        """The lag of the seasonal naive forecast: a week of days, and otherwise a year."""
        return 7 if self.is_daily else self.year

    @property
    def outlook(self) -> int:
        """How far a forecast reaches by default. Agents always learn how wrong they are that far ahead."""
        return {"day": 7, "week": 13, "month": 6}[self.unit]

    def periods(self, days: float) -> int:
        """About so many days' worth, and at least one."""
        return max(round(days / self.days), 1)

    def count(self, periods: int) -> str:
        return f"{periods:,} {self.unit}{'' if periods == 1 else 's'}"

    def worded(self, text: str) -> str:
        """Words about days, said of these periods. Users' names must stay out of it, as one may hold "day".

        >>> Frequency("week").worded("Days scored: 3. The daily error on each day, one day ahead.")
        'Weeks scored: 3. The weekly error in each week, one week ahead.'
        """
        for pattern, words in () if self.is_daily else _WORDS.items():
            text = re.sub(pattern, words.format(unit=self.unit, Unit=self.unit.title()), text)
        return text

    def written(self, date: Date) -> str:
        """
        >>> Frequency("week").written(Date(2024, 3, 1)), Frequency("month").written(Date(2024, 3, 1))
        ('1 March 2024', 'March 2024')
        """
        return f"{date:%B %Y}" if self.unit == "month" else f"{date.day} {date:%B %Y}"

    @property
    def preposition(self) -> str:
        """What stands before a period's date, as in "in the week ending"."""
        return {"day": "on", "week": f"in the week {self.label}ing", "month": "in"}[self.unit]

    @property
    def brief(self) -> str:
        """The `strftime` pattern of a date in a list."""
        return {"day": "%a %d %b", "week": "%d %b %Y", "month": "%b %Y"}[self.unit]

    def after(self, date: np.datetime64 | Dates, periods: ArrayLike) -> Dates:
        """The dates of the periods that lie so many after this one, or after each of these."""
        steps = np.asarray(periods, dtype=np.int64)
        if self.unit != "month":
            return date + steps * int(self.days) * DAY
        month = date.astype("datetime64[M]")
        if self.label == "end":
            return (month + (steps + 1) * MONTH) - DAY
        return (month + steps * MONTH) + (date - month.astype("datetime64[D]"))

    def spans(self, dates: Dates) -> tuple[Dates, Dates]:
        """Each period's first day, and the day after its last."""
        if self.unit == "month":
            months = dates.astype("datetime64[M]")
            return months.astype("datetime64[D]"), (months + MONTH).astype("datetime64[D]")
        first = dates - (int(self.days) - 1) * (self.label == "end") * DAY
        return first, first + int(self.days) * DAY

    def positions(self, first: np.datetime64, days: ArrayLike) -> Ints:
        """How many periods after the one dated `first` is the one that holds each of these days."""
        days = np.asarray(days, dtype="datetime64[D]")
        if self.unit == "month":
            return (days.astype("datetime64[M]") - first.astype("datetime64[M]")).astype(np.int64)
        return (days - self.spans(np.array([first]))[0][0]).astype(np.int64) // int(self.days)

    def numbers(self, dates: Dates) -> Ints:
        """Periods since 1970, which are consecutive and stay the same wherever a history begins."""
        if self.unit == "month":
            return dates.astype("datetime64[M]").astype(np.int64)
        return dates.astype("datetime64[D]").astype(np.int64) // int(self.days)


DAILY = Frequency()
