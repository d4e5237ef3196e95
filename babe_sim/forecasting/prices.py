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

OFFER_DAYS = 28
"""More take a lasting cut for an offer for longer, and fewer take a long offer for the usual price."""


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
    """By series and day: as planned, or else the usual one. NaN if a series never had one.

    That is the latest, unless it is a cut that has not yet held for most of the `OFFER_DAYS`.
    """
    numbers = {each.name: at for at, each in enumerate(history.drivers) if not each.is_category}
    if not (name := price_name([*numbers, *history.constants])):
        return None
    if name in numbers:
        past, planned = history.values[:, :start], history.foreseen[:, start : start + days]
        prices = np.hstack([past[..., numbers[name]], planned[..., numbers[name]]])
    else:
        prices = np.full((len(history.series), start + days), history.constants[name])
    # A day without sales may well have a price of 0.
    given = pd.DataFrame(np.where(prices > 0, prices, np.nan).T)
    recent = given[:start].ffill().tail(max(history.frequency.periods(OFFER_DAYS), 3))
    usual = np.fmax(recent.iloc[-1], recent.quantile(0.5, interpolation="higher"))
    known = given[start:].fillna(usual.fillna(given[start:].max())).to_numpy().T
    return None if np.isnan(known).all() else known
