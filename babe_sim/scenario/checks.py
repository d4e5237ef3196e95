"""Whether a scenario's settings fit its history."""

import numpy as np

from babe_sim.data.history import History
from babe_sim.environment.market import LARGEST
from babe_sim.environment.truth import Truth
from babe_sim.environment.world import check_intervention
from babe_sim.errors import InputError, suggest
from babe_sim.scenario.settings import Settings

FEWEST_TRAINING_DAYS = 7


def check_length(history: History, test_days: int, horizon: int, place: str) -> None:
    """Refuse a history that leaves too few days to learn from."""
    days = len(history.dates)
    with_sales = np.flatnonzero(~np.isnan(history.sales).all(axis=0))
    earliest = days
    if len(with_sales) >= FEWEST_TRAINING_DAYS:
        earliest = max(with_sales[FEWEST_TRAINING_DAYS - 1] + 1, horizon)
    if days - test_days >= earliest:
        return
    before = int((with_sales < days - test_days).sum())
    remedy = f"Use --test-days {days - earliest} or fewer" if earliest < days else "Add more days"
    if before >= FEWEST_TRAINING_DAYS:
        need = f"a horizon of {horizon} needs as many days before them. {remedy}, or a shorter --horizon"
    else:
        need = f"that leaves {before} with sales to learn from; {FEWEST_TRAINING_DAYS} are needed. {remedy}"
    problem = f"Of its {days} days, {test_days} {'is' if test_days == 1 else 'are'} scored, and {need}."
    raise InputError(f"{place}: too little history. {history.frequency.worded(problem)}")


def check_attributes(history: History, settings: Settings, place: str) -> None:
    names = sorted({name for series in history.series for name in series})
    for attribute, values in settings.attributes.items():
        if attribute.lower() in ("branch", "product"):
            raise InputError(f"{place}: attributes.{attribute} is always ranked. Give yours another name.")
        for name in sorted(values.keys() - set(names)):
            raise InputError(
                f"{place}: attributes.{attribute}: no branch or product is called {name!r}. "
                f"{suggest(name, names)}"
            )


def check_ordering(settings: Settings, history: History, place: str) -> None:
    try:
        if settings.ordering:
            settings.ordering.check(history.series)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def check_interventions(settings: Settings, history: History, truth: Truth | None, place: str) -> None:
    for number, intervention in enumerate(settings.interventions, start=1):
        try:
            check_intervention(intervention, history, truth)
        except InputError as error:
            raise InputError(f"{place}, intervention {number}: {error}") from None
    if truth and settings.interventions:
        try:
            _ = truth.after(settings.interventions).whole.level
        except InputError:
            raise InputError(
                f"{place}: the interventions would take sales or drivers past {LARGEST:,.0f}. "
                "Give them a smaller factor, value or effect."
            ) from None
