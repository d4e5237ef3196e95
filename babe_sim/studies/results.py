"""Everything that a study produced, as plain tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pandas as pd

from babe_sim.scenario.scenario import Scenario
from babe_sim.studies.answers import Answer, answers
from babe_sim.studies.comparisons import pairs, significance_tests
from babe_sim.studies.curve import error_curve
from babe_sim.studies.losses import daily_losses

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

    @cached_property
    def losses(self) -> pd.DataFrame:
        """Each day's errors, averaged over the series."""
        return daily_losses(self.forecasts, one_origin=self.kind == "history")

    @cached_property
    def tests(self) -> pd.DataFrame:
        """The significance tests of every split."""
        return significance_tests(
            self.losses, self.splits, pairs(self.models), one_origin=self.kind == "history"
        )

    @cached_property
    def curve(self) -> pd.DataFrame:
        """Error against training length. Only a `length` study has rows."""
        return error_curve(self.losses, self.splits, self.models, self.scenario.settings.seed)

    @cached_property
    def findings(self) -> tuple[Answer, ...]:
        """The `answers`, sentence by sentence."""
        return answers(self.losses, self.splits, self.models, "network" in self.scenario.settings.freeze)

    @property
    def answers(self) -> tuple[str, ...]:
        """Each of the three questions, with its answer in plain words."""
        return tuple(" ".join([each.question, *each.sentences, each.basis]).strip() for each in self.findings)
