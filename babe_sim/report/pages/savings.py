"""Costs and savings, as tables for a page or the terminal."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from babe_sim.report.columns import Column, fixed
from babe_sim.studies.savings import money

COST_COLUMNS = {
    "model": Column("Ordering by"),
    "cost": Column("Cost", money, "", "Waste and lost sales together, in the money of margin and waste."),
    "saved": Column(
        "Saving", str, "(95% interval)", "The rule of thumb’s cost minus this one. Below 0 is a loss."
    ),
    "fill_rate": Column(
        "Demand met", fixed(".1%"), "", "The fill rate: the share of the demand that was sold."
    ),
    "availability": Column(
        "Never short", fixed(".0%"), "of days", "Availability: how often a product met a whole day’s demand."
    ),
    "waste_share": Column("Wasted", fixed(".1%"), "of deliveries"),
}


def with_saved(savings: pd.DataFrame) -> pd.DataFrame:
    """With `saved`: the saving and its interval, as text."""
    rows = savings[["saving", "saving_low", "saving_high"]].to_numpy()
    return savings.assign(saved=[_saved(*row) for row in rows])


def printed(savings: pd.DataFrame) -> Mapping[str, list[str]]:
    """For `print_table`, which has no room for intervals."""
    shown = {"cost": money, "saving": money, "fill_rate": fixed(".1%"), "waste_share": fixed(".1%")}
    headings = {"fill_rate": "demand met", "waste_share": "wasted"}
    figures = {headings.get(name, name): list(map(write, savings[name])) for name, write in shown.items()}
    return {"ordering by": savings.model.tolist(), **figures}


def _saved(saving: float, low: float, high: float) -> str:
    """
    >>> _saved(1036, -12, 2084), _saved(5, np.nan, np.nan), _saved(0, 0, 0)
    ('1,036 (−12 to 2,084)', '5', '–')
    """
    if not np.nan_to_num([saving, low, high]).any():
        return "–"
    return money(saving) + ("" if np.isnan(low) else f" ({money(low)} to {money(high)})")
