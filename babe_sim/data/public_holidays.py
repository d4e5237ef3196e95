"""A country's public holidays, as events."""

from collections import defaultdict
from typing import TYPE_CHECKING

import numpy as np

from babe_sim.data.added import with_more_drivers
from babe_sim.data.events import event_drivers
from babe_sim.data.history import History
from babe_sim.data.table import option
from babe_sim.errors import InputError, suggest

if TYPE_CHECKING:
    from holidays import HolidayBase

NAME = "public_holiday"
LANGUAGE = "en_US"
"""Left open, the names would follow the computer's locale."""


def add_holidays(history: History, country: str) -> History:
    """The history with the public holidays of a country, such as `DE`, or of a region, such as `DE-BW`."""
    code = country.strip().upper().replace("_", "-")
    calendar = _calendar(code)
    events = defaultdict(set)
    for at, day in enumerate(history.dates.tolist()):
        for holiday in calendar.get_list(day):
            events[holiday.lower()].add(at)
    events.pop("sunday", None)  # A holiday in Swedish law, which the weekday already covers.

    name = NAME
    while any(driver.name.startswith(name) for driver in history.drivers):
        name = f"official_{name}"
    drivers = {
        driver: np.broadcast_to(values, history.sales.shape)
        for driver, values in event_drivers(name, events, (1, len(history.dates))).items()
    }
    names = " and ".join(repr(driver.name) for driver in drivers)
    line = (
        f"The public holidays of {code} are events in {names}."
        if drivers
        else f"No public holiday of {code} falls within the dates."
    )
    return with_more_drivers(history, drivers, f"The public holidays of {code}", line)


def _calendar(code: str) -> "HolidayBase":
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
    return holidays.country_holidays(country, subdiv=regions.get(region), language=language)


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
