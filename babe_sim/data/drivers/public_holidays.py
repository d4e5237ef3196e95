"""A country's public holidays, as events or, in weeks and months, as counts."""

import re
from collections import Counter, defaultdict
from datetime import date, timedelta

import numpy as np

from babe_sim.arrays import Dates
from babe_sim.data.drivers.categories import event_drivers
from babe_sim.data.drivers.choice import with_more_drivers
from babe_sim.data.history import Driver, History
from babe_sim.data.tables.table import option
from babe_sim.errors import InputError, suggest

NAME = "public_holiday"
LANGUAGE = "en_US"
"""Left open, the names would follow the computer's locale."""

MOST_FEASTS = 24
"""More than nearly any country has. Each costs the dynamic model time."""

_ESTIMATED = re.compile(r" \(estimated\)|, estimated(?=\))", re.IGNORECASE)
"""The package marks a lunar feast so until its date is confirmed. It is the same feast."""


def add_holidays(history: History, country: str) -> History:
    """The history with the public holidays of a country, such as `DE`, or of a region, such as `DE-BW`."""
    code = _code(country)
    starts, stops = history.frequency.spans(history.dates)
    first, stop = starts[0].item(), stops[-1].item()
    events = defaultdict(set)
    for day, holiday in _holidays(code, range(first.year, (stop - timedelta(1)).year + 1)):
        if first <= day < stop:
            events[holiday].add((day - first).days)

    name = NAME
    while any(driver.name.startswith(name) for driver in history.drivers):
        name = f"official_{name}"
    source = f"The public holidays of {code}"
    if not history.frequency.is_daily:
        days = starts[0] + np.array([*set().union(*events.values())], "timedelta64[D]")
        counts = np.bincount(history.frequency.positions(history.dates[0], days), minlength=len(starts))
        line = f"{source} are counted in {name!r}."
        counted = {Driver(name): np.broadcast_to(1.0 * counts, history.sales.shape)}
        return with_more_drivers(history, counted, source, line)
    drivers = {
        driver: np.broadcast_to(values, history.sales.shape)
        for driver, values in event_drivers(name, events, (1, len(history.dates))).items()
    }
    names = " and ".join(repr(driver.name) for driver in drivers)
    line = (
        f"{source} are events in {names}."
        if drivers
        else f"No public holiday of {code} falls within the dates."
    )
    return with_more_drivers(history, drivers, source, line)


def feast_days(country: str, dates: Dates) -> tuple[Dates, ...]:
    """The first days of each of a country's feasts, from the first year of the dates to two past their last.

    The longest come first. The first three years decide the list, so that appended days change nothing.
    """
    first, last = (day.year for day in dates[[0, -1]].tolist())
    named = defaultdict(set)
    for day, holiday in _holidays(_code(country), range(first, last + 3)):
        if "observed" not in holiday:
            named[holiday].add(day)
    early = {name: [day.year for day in days if day.year < first + 3] for name, days in sorted(named.items())}
    yearly = sorted((name for name in early if len(set(early[name])) > 1), key=lambda name: -len(early[name]))
    return tuple(
        np.array(sorted(day for day in days if day - timedelta(1) not in days), dtype="datetime64[D]")
        for days in map(named.__getitem__, yearly[:MOST_FEASTS])
    )


def is_holiday_driver(name: str) -> bool:
    """Whether a driver has a name that `add_holidays` gives."""
    return bool(re.fullmatch(rf"(official_)*{NAME}(_[0-9]+)?", name))


def _code(country: str) -> str:
    return country.strip().upper().replace("_", "-")


def _holidays(code: str, years: range) -> list[tuple[date, str]]:
    """The days and names. A country also has those of most of its regions, as Britain has Easter Monday."""
    import holidays

    country, _, region = code.partition("-")
    try:
        # The package looks a code up among all its attributes, of which only some are countries.
        national = holidays.country_holidays(country) if country.isalpha() and len(country) <= 3 else None
    except NotImplementedError:
        national = None
    if national is None:
        raise _unknown(code, _offer_countries(country))
    regions = {known.upper(): known for known in national.subdivisions}
    if region and region not in regions:
        raise _unknown(code, suggest(code, [country, *(f"{country}-{known}" for known in regions)]))
    language = LANGUAGE if LANGUAGE in national.supported_languages else national.default_language

    def of(region: str | None) -> list[tuple[date, str]]:
        days = holidays.country_holidays(country, subdiv=region, years=years, language=language)
        return [(day, _ESTIMATED.sub("", name).lower()) for day in days for name in days.get_list(day)]

    own = of(regions.get(region))
    shared = Counter(each for known in regions.values() if not region for each in of(known))
    taken = {day for day, _ in own}
    found = own + [each for each, n in shared.items() if 2 * n > len(regions) and each[0] not in taken]
    # Sunday is a holiday in Swedish law, which the weekday already covers.
    return [(day, name) for day, name in found if name != "sunday"]


def _offer_countries(typed: str) -> str:
    from holidays.registry import COUNTRIES

    codes = {name.replace("_", " ").upper(): entry[1] for name, entry in COUNTRIES.items()}
    if typed in codes:
        return f"Did you mean {codes[typed]!r}?"
    return suggest(
        typed, codes.values() if len(typed) <= 3 else (f"{n.title()} ({c})" for n, c in codes.items())
    )


def _unknown(code: str, offer: str) -> InputError:
    return InputError(
        f"No public holidays are known for {code!r}. {offer} "
        f"Give {option('country')} a code such as DE, or DE-BW for a region."
    )
