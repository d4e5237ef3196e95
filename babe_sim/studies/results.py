"""Everything that a study produced, as plain tables."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from babe_sim.simulation.scenario import Scenario

Kind = Literal["holdout", "folds", "length", "history"]


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    kind: Kind
    scenario: Scenario
    models: tuple[str, ...]
    splits: pd.DataFrame
    """`split, family, trained_on_later_days, training_days, first_test_date, last_test_date`."""
    skipped: tuple[str, ...]
    """A sentence for each split that did not fit the data."""
    forecasts: pd.DataFrame
    """The ledger, with `split` and `trained_on_later_days`."""
    metrics: pd.DataFrame
    """The metrics, with `split` and `trained_on_later_days`."""

    def __repr__(self) -> str:
        return f"<Study of {self.scenario.name}: {self.kind}, {len(self.splits)} splits>"
