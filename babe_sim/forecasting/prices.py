"""The price of a unit on the coming days, which turns sales into revenue."""

import re

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data.history import History
from babe_sim.data.tables.headings import words

_PRICE = re.compile(
    r"(unit|sell|selling|sales?|retail|verkaufs|stue?ck|einzel|verkoop|stuk)?"
    r"(price|preis|prix|precio|prijs|prezzo|preco)"
)
_PLAIN = re.compile(
    r"unit|sell|selling|sales?|retail|shelf|item|product|menu|current|actual|avg|average|mean"
    r"|per|each|piece|kg|lb|in|de|vente|venta|unitaire|unitario|vk"
    r"|eur|euros?|usd|gbp|chf|zar|rand|r|aud|cad|nzd|inr|sek|nok|dkk|pln|jpy"
)
_USUAL = re.compile(r"list|regular|base|normal|net|gross|netto|brutto|incl?|excl?|vat|tax")
"""These words leave a price the seller's own, but another column may be nearer to what is paid."""


def price_name(names: list[str]) -> str | None:
    """The name that is most plainly a unit's selling price. Any word that is not known rules a name out.

    >>> price_name(["competitor_price", "list_price", "price_index", "unit_price_(eur)"])
    'unit_price_(eur)'
    >>> price_name(["cost_price", "price_cut", "oil_price", "total_price", "discount"])
    """
    fits = {}
    for name in names:
        others = [word for word in words(name) if not _PLAIN.fullmatch(word)]
        unclear = [word for word in others if not _USUAL.fullmatch(word)]
        if len(unclear) == 1 and _PRICE.fullmatch(unclear[0]):
            fits[name] = len(others), len(name), name
    return min(fits, key=fits.__getitem__, default=None)


def coming_prices(history: History, start: int, days: int) -> Floats | None:
    """By series and day: as planned, or else the latest. NaN if a series never had one."""
    numbers = {each.name: at for at, each in enumerate(history.drivers) if not each.is_category}
    if not (name := price_name([*numbers, *history.constants])):
        return None
    if name in numbers:
        past, planned = history.values[:, :start], history.foreseen[:, start : start + days]
        prices = np.hstack([past[..., numbers[name]], planned[..., numbers[name]]])
    else:
        prices = np.full((len(history.series), start + days), history.constants[name])
    # A day without sales may well have a price of 0.
    known = pd.DataFrame(np.where(prices > 0, prices, np.nan).T).ffill().iloc[start:].bfill().to_numpy().T
    return None if np.isnan(known).all() else known
