"""Everything that a study produced, as plain tables."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pandas as pd

from babe_sim.scenario.scenario import Scenario
from babe_sim.scoring.losses import losses
from babe_sim.studies.answers import Answer, answers
from babe_sim.studies.comparisons import pairs, significance_tests
from babe_sim.studies.learning_curve import error_curve
from babe_sim.studies.references import add_unadjusted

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
        """The `losses` summed over the series, by `split, horizon, date, model`, with the unadjusted models.

        A historical model's days each have a horizon of their own, so they are filed under the longest.
        """
        parts = []
        for _, rows in self.forecasts.groupby(["split", "model"], sort=False):
            if self.kind == "history":
                rows = rows.assign(horizon=rows.horizon.max())
            parts.append(losses(add_unadjusted(rows), ["split", "horizon", "date", "model"]))
        return pd.concat(parts).query("days > 0").reset_index()

    @cached_property
    def nearest_losses(self) -> pd.DataFrame:
        """The `losses` at each split's shortest horizon."""
        return self.losses[self.losses.horizon == self.losses.groupby("split").horizon.transform("min")]

    @cached_property
    def tests(self) -> pd.DataFrame:
        """The significance tests of every split."""
        return significance_tests(
            self.losses, self.splits, pairs(self.models), one_origin=self.kind == "history"
        )

    @cached_property
    def curve(self) -> pd.DataFrame:
        """Error against training length. Only a `length` study has rows."""
        return error_curve(self.nearest_losses, self.splits, self.models, self.scenario.settings.seed)

    @cached_property
    def findings(self) -> tuple[Answer, ...]:
        """The `answers`, sentence by sentence."""
        frozen = "network" in self.scenario.settings.freeze
        return answers(self.nearest_losses, self.splits, self.models, frozen)

    @property
    def answers(self) -> tuple[str, ...]:
        """Each of the three questions, with its answer in plain words."""
        return tuple(" ".join([each.question, *each.sentences, each.basis]).strip() for each in self.findings)
