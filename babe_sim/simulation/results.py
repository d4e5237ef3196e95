"""Everything that a replay produced, as plain tables."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from babe_sim.mining.days import trailing_days
from babe_sim.simulation.scenario import Scenario


@dataclass(frozen=True, eq=False)
class Results:
    scenario: Scenario
    days_replayed: int
    models: tuple[str, ...]
    """The models that ran. The first leads the report, and its errors are the ones ranked."""
    forecasts: pd.DataFrame
    """The ledger."""
    metrics: pd.DataFrame
    rankings: pd.DataFrame
    growth: pd.DataFrame
    """Each ranking of what the growing series have in common."""
    growth_grid: pd.DataFrame
    """The series as they stood at the last of those."""
    receipts: pd.DataFrame
    """The dynamic model's forecasts, taken apart into amounts that add up to them."""
    effects: pd.DataFrame
    """What the dynamic networks had learnt about each driver, on each day of a ranking."""
    edges: pd.DataFrame
    """The classic networks: `branch, product, parent, child, strength`, with strength in bits."""

    def recent_days(self) -> pd.DataFrame:
        """The analyst's trailing window of days, with their drivers and their level of sales."""
        return self._recent_days.copy(deep=False)

    @cached_property
    def _recent_days(self) -> pd.DataFrame:
        return trailing_days(self.scenario.history, self.days_replayed, self.scenario.settings.analyst.window)
