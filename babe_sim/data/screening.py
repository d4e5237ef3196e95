"""Why a column is no driver, unless the user names it as one. Nothing here sees the sales."""

import re

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data.headings import candidates
from babe_sim.data.history import Driver

NEARLY_ALL = 0.9
ENOUGH_VALUES = 10
"""With fewer, a real driver may well rise every day, or never repeat."""

_IDENTIFIER = re.compile(
    r"(.*_)?(invoice|receipt|uuid|guid)(_?(id|no|nr|number))?|id|index|row|unnamed_\d+"
    r"|(.*_)?(order|transaction|ticket|line|row|record|customer|sale|document|serial)_?(id|no|nr|num|number)"
)
_AFTER_SALES = re.compile(
    r"(.*_)?(customers|guests|visitors|footfall|transactions|orders|receipts|baskets|revenues?|turnover"
    r"|takings|profit|sold|sales|refunds|returns|waste|(customer|guest|transaction|order)_?count)(_.*)?"
    r"|(line_|net_|gross_|total_)?(total|subtotal|amount|quantity|qty|units|margin)"
)
_KNOWN_AHEAD = re.compile(
    r"(.*_)?(last|previous|prev|prior|lag\d*|yesterday|expected|planned|forecast|booked|budget|target"
    r"|price|promo|promotion|event|campaign|channel|region)(_.*)?"
)
"""Words that overrule `_AFTER_SALES`, as in 'booked_guests' or 'sales_price'."""


def objection_to_name(name: str) -> str | None:
    """
    >>> objection_to_name("revenue_(eur)"), objection_to_name("customers_last_week")
    ('it is known only after the sales', None)
    """
    words = "_".join(re.findall(r"[^\W_]+", name))
    if re.fullmatch(r"unnamed_\d+", words):
        return "it has no name"
    if _IDENTIFIER.fullmatch(words):
        return "it is an identifier"
    is_outcome = _AFTER_SALES.fullmatch(words) or candidates("sales", [name])
    if is_outcome and not _KNOWN_AHEAD.fullmatch(words):
        return "it is known only after the sales"
    return None


def objection_to_values(driver: Driver, values: Floats) -> str | None:
    """What speaks against a driver with these values, by series and day."""
    known = ~np.isnan(values)
    if not known.any():
        return "it is empty"
    if np.nanmin(values) == np.nanmax(values):
        if not known.all() and (driver.is_category or values[known][0] == 1):
            return "it never changes (an empty cell is unknown, rather than 'no')"
        return "it never changes"
    if driver.levels is None:
        return "it only counts upward, like an identifier" if _counts_upward(values) else None
    if len(driver.levels) >= ENOUGH_VALUES and _hardly_repeats(values):
        return "nearly all its values differ, like an identifier's"
    return None


def _counts_upward(values: Floats) -> bool:
    steps = pd.DataFrame(values.T).ffill().diff().to_numpy().T
    steps = steps[~np.isnan(steps) & ~np.isnan(values)]
    return bool(len(steps) >= ENOUGH_VALUES and steps.min() >= 0 and (steps > 0).mean() > NEARLY_ALL)


def _hardly_repeats(values: Floats) -> bool:
    """Judged within each series, because all the series of a day may share a value."""
    steps = np.diff(np.sort(values, axis=1), axis=1)
    steps = steps[~np.isnan(steps)]
    return bool(len(steps) and (steps > 0).mean() > NEARLY_ALL)
