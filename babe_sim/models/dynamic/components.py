"""What a component of the state vector is, and those that every series has: its level and calendar."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from dateutil.easter import easter
from numpy.typing import ArrayLike

from babe_sim.arrays import Dates, Flags, Floats, Ints
from babe_sim.data.calendar import day_of_month, month, weekday
from babe_sim.models.dynamic import priors
from babe_sim.models.dynamic.priors import Prior

USUAL_LEVEL, WEEKDAY, SEASON = "usual level", "weekday", "season"
TIME_OF_MONTH, SPECIAL_DATES, CLOSURES = "time of month", "special dates", "closures"
NOT_ON_SALE = "not on sale"
COMMON_PARTS = (USUAL_LEVEL, WEEKDAY, SEASON, TIME_OF_MONTH, SPECIAL_DATES, CLOSURES, NOT_ON_SALE)
"""The lines that every receipt has. No component belongs to the last, which takes back the others."""

MONDAY, THURSDAY, FRIDAY, SATURDAY, SUNDAY = 0, 3, 4, 5, 6

YEARLY_WAVES, MONTHLY_WAVES = 16, 2
"""More draw a finer pattern, at a cost in time. The k-th yearly wave has 1/k² of the prior variance."""

# These dates are Western ones. Where they mean nothing, their effects are learnt to be near zero.
FIXED_DATES = (101, 214, 1224, 1225, 1226, 1231)
"""As 100 × month + day."""
FESTIVE_SPANS = ((102, 106), (1217, 1223), (1227, 1230))
DAYS_FROM_EASTER = ((-48, -47), (-6, -3), (-2, -2), (-1, -1), (0, 0), (1, 1), (2, 6), (49, 49))
"""From Carnival to Whit Sunday."""
MOVING_DAYS = ((507, SATURDAY), (508, SUNDAY), (1122, THURSDAY), (1123, FRIDAY))
"""The first such weekday from a date on: Mother's Day and its eve, Thanksgiving and Black Friday."""

RUN_UP_DAYS = 14
"""How long before one of a country's feasts its run-up may begin."""


def driver_part(name: str) -> str:
    """A driver's line on a receipt. The prefix keeps a driver called `season` apart from the season."""
    return f"driver:{name}"


class StateComponent(NamedTuple):
    """One hidden node of the network. It adds its value, times its input, to the root of a day's sales."""

    prior: Prior
    input: ArrayLike
    """By series and day, or anything that broadcasts to that."""
    parts: tuple[str, ...]
    """The lines of a receipt that share it equally."""
    usual: float = 0
    """The input that counts as part of the usual level."""


Components = Iterator[StateComponent]


class LaggedDrivers(NamedTuple):
    """Some days of a pool. Each function gives their drivers that many days later; NaN is unknown."""

    dates: Dates
    values: Callable[[int, int], Floats]
    """One driver's, by series and day. It takes the driver's column first."""
    closed: Callable[[int], Floats]
    """1 or 0, by series and day."""
    series: Ints | slice = slice(None)
    """Which of the pool's series it holds."""
    is_daily: bool = True


def calendar_components(dates: Dates, feasts: Sequence[Dates]) -> Components:
    """The level comes first."""
    yield StateComponent(priors.LEVEL, 1, (USUAL_LEVEL,), usual=1)
    yield StateComponent(priors.DISTURBANCE, 1, (USUAL_LEVEL,), usual=1)
    yield StateComponent(priors.SPELL, 1, (USUAL_LEVEL,), usual=1)
    week = [priors.WEEKDAY] * 4 + [priors.FRIDAY, priors.SATURDAY, priors.SUNDAY]
    for on_weekday, prior in zip(weekdays(dates), week, strict=True):
        yield StateComponent(prior, on_weekday, (WEEKDAY,), usual=1 / 7)
    yield StateComponent(priors.WEEKEND_SWING, weekend(dates), (WEEKDAY,))
    yield from _season(dates)
    yield from _time_of_month(dates)
    yield from _special_dates(dates)
    for feast in feasts:
        left = days_until(feast, dates)
        yield StateComponent(
            priors.RUN_UP, np.maximum(1 - left / RUN_UP_DAYS, 0) * (left > 0), (SPECIAL_DATES,)
        )


def weekdays(dates: Dates) -> Flags:
    """A row for each weekday, from Monday."""
    return weekday(dates) == np.arange(7)[:, None]


def weekend(dates: Dates) -> Floats:
    """Higher by 1 at weekends, and 0 on average."""
    return np.where(weekday(dates) >= SATURDAY, 5 / 7, -2 / 7)


def _season(dates: Dates) -> Components:
    angle = 2 * np.pi * dates.astype(np.int64) / 365.25
    for wave in (np.sin, np.cos):
        for k in range(1, YEARLY_WAVES + 1):
            yield StateComponent(priors.YEARLY_WAVE, wave(k * angle) / k, (SEASON,))
        for on_weekday in weekdays(dates)[SATURDAY:]:
            yield StateComponent(priors.YEARLY_WAVE_AT_WEEKENDS, wave(angle) * on_weekday, (SEASON,))
        yield StateComponent(priors.YEARLY_WAVE_AT_WEEKENDS, wave(2 * angle) * weekend(dates), (SEASON,))


def _time_of_month(dates: Dates) -> Components:
    day, on = day_of_month(dates), weekday(dates)
    left = (dates.astype("datetime64[M]") + np.timedelta64(1, "M") - dates).astype(np.int64) - 1
    angle = 2 * np.pi * (day - 1) / (day + left)
    for wave in (np.sin, np.cos):
        for k in range(1, MONTHLY_WAVES + 1):
            yield StateComponent(priors.MONTHLY_WAVE, wave(k * angle), (TIME_OF_MONTH,))
    first_working_day = (on < SATURDAY) & (day <= np.where(on == MONDAY, 3, 1))
    last_working_day = (on < SATURDAY) & (left <= np.where(on == FRIDAY, 2, 0))
    for payday in (first_working_day, last_working_day, left == 0):
        yield StateComponent(priors.TURN_OF_MONTH, payday, (TIME_OF_MONTH,))


def _special_dates(dates: Dates) -> Components:
    date = 100 * (month(dates) + 1) + day_of_month(dates)
    for fixed in FIXED_DATES:
        yield StateComponent(priors.FIXED_DATE, date == fixed, (SPECIAL_DATES,))
    years, year = np.unique(dates.astype("datetime64[Y]"), return_inverse=True)
    easters = np.array([easter(first.year) for first in years.tolist()], dtype="datetime64[D]")
    from_easter = (dates - easters[year]).astype(np.int64)
    run_ups = [np.clip((date - start) / (1223 - start), 0, None) * (date <= 1223) for start in (1200, 1219)]
    for festive in (
        *((first <= date) & (date <= last) for first, last in FESTIVE_SPANS),
        *((first <= from_easter) & (from_easter <= last) for first, last in DAYS_FROM_EASTER),
        *((first <= date) & (date < first + 7) & (weekday(dates) == on) for first, on in MOVING_DAYS),
    ):
        yield StateComponent(priors.FESTIVE_DAYS, festive, (SPECIAL_DATES,))
    for festive in (*run_ups, ((date >= 1224) | (date <= 102)) * weekend(dates)):
        yield StateComponent(priors.FESTIVE_RAMP, festive, (SPECIAL_DATES,))


def days_until(feast: Dates, dates: Dates) -> Ints:
    """From each date to the feast's next day, which may be that date."""
    coming = np.append(feast, np.datetime64("9999-12-31"))[feast.searchsorted(dates)]
    return (coming - dates).astype(np.int64)
