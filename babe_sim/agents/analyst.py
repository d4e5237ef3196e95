"""The analyst: it keeps accuracy up to date, and ranks the drivers, while the replay advances."""

import mesa
import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from babe_sim.agents.growth import GrowthWatch
from babe_sim.agents.scorecard import Scorecard
from babe_sim.arrays import Floats
from babe_sim.environment.replay import Evening
from babe_sim.mining.ranking import LEVEL_DAYS, Ranking, measure_drivers, ranking, relative
from babe_sim.models.protocol import SeriesDrivers, State
from babe_sim.scoring.metrics import ratio

TARGETS = {"sales": 3, "error": 2}
"""Each target's number of classes. With over two for errors, their mere spread would look like a cause."""

FEWEST_DAYS = 5
"""A series with fewer known days in the window is not ranked."""


class AnalystSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    every: int = Field(default=7, ge=1)
    """Days from one ranking to the next."""
    window: int = Field(default=364, ge=14, le=3660)
    """The trailing days that a ranking looks at."""


class Analyst(mesa.Agent):
    def __init__(
        self,
        model: mesa.Model,
        conditions: list[SeriesDrivers],
        scorecard: Scorecard,
        growth: GrowthWatch,
        settings: AnalystSettings,
        seed: int,
    ) -> None:
        super().__init__(model)
        self._conditions, self.scorecard = conditions, scorecard
        self.growth, self._settings, self._seed = growth, settings, seed
        self._is_category = np.array([driver.is_category for driver in conditions[0].drivers])
        # Both are rings: a day is kept at its position modulo their length.
        self._recent_sales = np.full((LEVEL_DAYS, len(conditions)), np.nan)
        self._targets = np.full((len(conditions), len(TARGETS), settings.window), np.nan)
        self._scored_days = 0
        self._keys: list[tuple[int, int, int]] = []
        self._rankings: list[Floats] = []

    def __repr__(self) -> str:
        return f"<Analyst of {len(self._conditions)} series, after {self._scored_days} scored days>"

    def watch(self, evening: Evening, lead_forecasts: Floats) -> None:
        """Note how any day's sales stood against their level, and against the leading model's forecast."""
        level = ratio(np.nansum(self._recent_sales, axis=0), (~np.isnan(self._recent_sales)).sum(axis=0))
        references = np.column_stack([level, lead_forecasts])
        self._targets[:, :, evening.day % self._settings.window] = relative(
            evening.sales[:, None], references
        )
        self._recent_sales[evening.day % LEVEL_DAYS] = evening.sales
        self.growth.watch(evening.day, evening.sales)

    def score(self, evening: Evening, forecasts: Floats) -> None:
        self.scorecard.add(evening.sales, forecasts)
        self._scored_days += 1

    @property
    def ranks_today(self) -> bool:
        """Whether the day just scored is one on which the drivers are ranked."""
        return (self._scored_days - 1) % self._settings.every == 0

    @property
    def metrics(self) -> pd.DataFrame:
        """Accuracy over the scored days so far."""
        return self.scorecard.table()

    @property
    def rankings(self) -> pd.DataFrame:
        """Every ranking so far, with the best driver of each first."""
        names = pd.Index([driver.name for driver in self._conditions[0].drivers])
        branches, products = map(pd.Index, zip(*(each.series for each in self._conditions), strict=True))
        day, row, target = np.array(self._keys, dtype=np.int64).reshape(-1, 3).repeat(len(names), axis=0).T
        figures = np.array(self._rankings).reshape(-1, len(Ranking._fields), len(names))
        order = figures[:, -1].argsort(axis=1)
        figures = np.take_along_axis(figures, order[:, None], axis=2)
        table = {
            "date": self._conditions[0].dates[day].astype("datetime64[ns]"),
            "branch": branches[row],
            "product": products[row],
            "target": pd.Index(list(TARGETS))[target],
            "attribute": names[order.ravel()],
            **{field: figures[:, i].ravel() for i, field in enumerate(Ranking._fields)},
        }
        return pd.DataFrame(table).astype({"rank": "int64"})

    def save(self) -> State:
        """The watch on growth is left out, as it depends on the sales alone and is soon caught up."""
        return {
            "scorecard": self.scorecard.save(),
            "recent_sales": self._recent_sales.copy(),
            "targets": self._targets.copy(),
            "scored_days": self._scored_days,
            "keys": np.array(self._keys, dtype=np.int64),
            "rankings": np.array(self._rankings),
        }

    def load(self, state: State) -> None:
        self.scorecard.load(state["scorecard"])
        self._recent_sales, self._targets = state["recent_sales"].copy(), state["targets"].copy()
        self._scored_days = state["scored_days"]
        self._keys, self._rankings = list(map(tuple, state["keys"].tolist())), list(state["rankings"])

    def rank(self, today: int) -> None:
        self.growth.review(today)
        days = np.arange(max(today + 1 - self._settings.window, 0), today + 1)
        windows, measured = self._targets[:, :, days % self._settings.window], []
        for row, (conditions, targets) in enumerate(zip(self._conditions, windows, strict=True)):
            drivers = conditions.values[days[0] : today + 1].T
            for target, (values, classes) in enumerate(zip(targets, TARGETS.values(), strict=True)):
                if len(known := np.flatnonzero(values == values)) >= FEWEST_DAYS:
                    self._keys.append((today, row, target))
                    measured.append(
                        measure_drivers(
                            drivers.take(known, axis=1), self._is_category, values[known], classes, self._seed
                        )
                    )
        if measured:
            self._rankings.extend(np.stack(ranking(np.array(measured)), axis=1))
