"""Everything that a replay produced, as plain tables."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np
import pandas as pd

from babe_sim.agents import accounts
from babe_sim.agents.growth import RecentGrowth, recent_growth
from babe_sim.agents.scorecard import Scorecard
from babe_sim.data.frequency import Frequency
from babe_sim.mining.days import trailing_days
from babe_sim.scenario.scenario import Scenario
from babe_sim.scoring.losses import scored_rows
from babe_sim.scoring.nixtla import cross_validation_frame


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    scenario: Scenario
    """Its history is as the interventions left it, and it holds no user's code."""
    days_reported: int
    models: tuple[str, ...]
    """The models that ran. The first leads the report, and its errors are the ones ranked."""
    forecasts: pd.DataFrame
    """The ledger."""
    scorecard: Scorecard
    rankings: pd.DataFrame
    receipts: pd.DataFrame
    """The forecasts of the model that has receipts, taken apart into amounts that add up to them."""
    effects: pd.DataFrame
    """What the networks that have effects had learnt about each driver, on each day of a ranking."""
    edges: pd.DataFrame
    """The networks that have a graph: `branch, product, parent, child, strength`, with strength in bits."""
    edge_history: pd.DataFrame
    """The same, after a column `date`, as they stood on each day of a ranking."""

    hindsight: pd.DataFrame | None
    """If not all was known each morning: the ledger of a replay in which it was."""
    weather: tuple[str, ...]
    """The drivers that were taken for observed weather, as the scenario does not say how they are known."""
    without_weather: pd.DataFrame
    """The first model's forecasts one day ahead, when it was not told those drivers."""

    orders: pd.DataFrame | None
    """With [ordering]: what each model's shelf ordered, sold, wasted and lost, by day and series."""
    curve_sums: pd.DataFrame | None
    """With [ordering]: each pool's totals for shelves that were stocked at other service levels."""

    def __repr__(self) -> str:
        return f"<Results of {self.scenario.name}: {len(self.forecasts):,} forecasts>"

    @property
    def frequency(self) -> Frequency:
        return self.scenario.history.frequency

    @property
    def scored_models(self) -> tuple[str, ...]:
        """The models, each followed by its unadjusted self if it has one."""
        return self.scorecard.names

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self.scorecard.table()

    @cached_property
    def scored_forecasts(self) -> pd.DataFrame:
        """The leading model's forecasts one day ahead whose sales are known."""
        return scored_rows(self.forecasts, self.models[0])

    @cached_property
    def costs(self) -> pd.DataFrame | None:
        """With [ordering]: each model's waste, lost sales and their cost, overall and by series."""
        history, ordering = self.scenario.history, self.scenario.settings.ordering
        if self.orders is None or ordering is None:
            return None
        return accounts.costs(self.orders, history, ordering.of(history.series), self.models)

    @property
    def waste_curve(self) -> pd.DataFrame | None:
        """With [ordering]: waste against fill rate, had the same forecasts served other service levels."""
        return None if self.curve_sums is None else accounts.waste_curve(self.curve_sums)

    @property
    def growth(self) -> pd.DataFrame:
        """Each ranking of what the growing series have in common."""
        return self._growth.rankings

    @property
    def growth_grid(self) -> pd.DataFrame:
        return self._growth.grid

    def cross_validation(self) -> pd.DataFrame:
        """The ledger as Nixtla's frame: `unique_id, ds, cutoff, y`, and columns for each model."""
        return cross_validation_frame(
            self.forecasts, self.scenario.settings.knowledge.late_days, self.frequency
        )

    def one_day_ahead(self) -> "Results":
        """Without the rows of longer horizons, which are most of the memory. The metrics stay whole."""
        tables = {name: getattr(self, name) for name in ("forecasts", "receipts", "hindsight")}
        return replace(
            self, **{name: rows[rows.horizon == 1] for name, rows in tables.items() if rows is not None}
        )

    def recent_days(self) -> pd.DataFrame:
        """The analyst's trailing window of days, with their drivers and their level of sales."""
        return self._recent_days.copy(deep=False)

    @cached_property
    def _growth(self) -> RecentGrowth:
        """It compares the series of all pools, and needs only their sales, so it waits until it is wanted."""
        settings = self.scenario.settings
        reviews = np.arange(self.scenario.first_scored, self.days_reported, settings.analyst.every)
        return recent_growth(self.scenario.history, reviews, settings.attributes, settings.seed)

    @cached_property
    def _recent_days(self) -> pd.DataFrame:
        return trailing_days(self.scenario.history, self.days_reported, self.scenario.settings.analyst.window)


def merged(scenario: Scenario, parts: list[Results]) -> Results:
    """The results of a whole scenario, from those of its pools."""
    tables = {
        name: pd.concat([getattr(part, name) for part in parts], ignore_index=True)
        for name in (field.name for field in fields(Results))
        if isinstance(getattr(parts[0], name), pd.DataFrame)
    }
    scorecard = Scorecard.joined([part.scorecard for part in parts])
    return replace(parts[0], scenario=scenario, scorecard=scorecard, **tables)
