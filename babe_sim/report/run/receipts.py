"""One series' receipts, rounded and shortened for `receipt.js` to show a day at a time."""

from typing import Any

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats, Ints
from babe_sim.models.dynamic.components import USUAL_LEVEL, driver_part
from babe_sim.report.figures.theme import numbers

MOST_LINES = 8
SMALLEST_SHARE = 0.01
"""Of all that is on a receipt. An effect below this joins the line `other`."""


def receipt_book(receipts: pd.DataFrame, ledger: pd.DataFrame) -> dict[str, Any] | None:
    """Each open day's sales and amounts, from the rows of one series, model and horizon. None if all closed.

    Amounts are whole numbers of the last decimal shown, so that they add up exactly in a browser.
    """
    days = ledger.set_index("date")
    rows = receipts[receipts.date.isin(days.index[days.open])].set_index("date")
    if rows.empty:
        return None
    parts = rows.loc[:, USUAL_LEVEL:"adjustment"]
    decimals = receipt_decimals(parts.abs().sum(axis=1).mean())
    amounts = shorten(parts.to_numpy() * 10**decimals).tolist()
    entries = zip(rows.index.strftime("%Y-%m-%d"), numbers(days.actual[rows.index]), amounts, strict=True)
    return {
        "lines": [*_line_names(list(parts.columns[:-1])), "other", "adjustment"],
        "decimals": decimals,
        "days": {date: [sold, *lines] for date, sold, lines in entries},
    }


def shorten(parts: Floats) -> Ints:
    """Round each day's usual level, effects and adjustment, keeping their rounded total.

    Small effects become 0. They, and what rounding leaves over, make a new line before the adjustment.

    >>> shorten(np.array([[100.4, 20.4, 0.9, 0.8, -3.2]])).tolist()
    [[100, 20, 0, 0, 2, -3]]
    """
    sizes = np.abs(parts[:, 1:-1])
    places = (-sizes).argsort(axis=1, kind="stable").argsort(axis=1)
    small = sizes < SMALLEST_SHARE * np.abs(parts).sum(axis=1, keepdims=True)
    shown = np.rint(parts)
    shown[:, 1:-1][small | (places >= MOST_LINES)] = 0
    other = np.rint(parts.sum(axis=1)) - shown.sum(axis=1)
    return np.insert(shown, -1, other, axis=1).astype(np.int64)


def receipt_decimals(typical: float) -> int:
    """Enough for three figures of a typical receipt."""
    return int(np.clip(2 - np.floor(np.log10(typical)), 0, 4)) if typical > 0 else 0


def _line_names(parts: list[str]) -> list[str]:
    """A driver goes by its own name, unless another line has that name."""
    taken = {*parts, "other", "adjustment", "forecast"}
    names = [part.removeprefix(driver_part("")) for part in parts]
    return [
        f"{name} (driver)" if name != part and name in taken else name
        for name, part in zip(names, parts, strict=True)
    ]
