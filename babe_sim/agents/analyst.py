"""The analyst: it keeps accuracy and costs up to date, and ranks the drivers, while the replay advances."""

from functools import cached_property

import mesa
import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field

from babe_sim.agents.accounts import costs
from babe_sim.agents.scorecard import Scorecard
from babe_sim.arrays import Floats, Ints
from babe_sim.data.history import History
from babe_sim.environment.knowledge import MOST_LATE_DAYS
from babe_sim.mining.kernel import known_means, relative
from babe_sim.mining.ranking import CodedDrivers, Ranking, level_periods, measure_drivers, ranking
from babe_sim.models.state import Stateful, declare
from babe_sim.scoring.metrics import capped

TARGETS = {"sales": 3, "error": 2}
"""Each target's number of classes. With over two for errors, their mere spread would look like a cause."""


class AnalystSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    every: int = Field(default=7, ge=1)
    """Days from one ranking to the next."""
    window: int = Field(default=364, ge=14, le=3660)
    """The trailing days that a ranking looks at."""


class Analyst(mesa.Agent, Stateful):
    """`reviews` are the days on which it ranks the drivers."""

    # Mesa's DataCollector asks every agent, and newer releases refuse one that lacks an attribute.
    series = branch = product = estimate = forecast = sales = network = adjustment = ordered = in_hand = None

    STATE = declare(
        "scorecard",
        expected="slot series",
        recent_sales="slot series",
        targets="series target slot",
        figures="review series target figure driver",
    )

    def __init__(
        self, model: mesa.Model, history: History, scorecard: Scorecard, reviews: Ints, window: int, seed: int
    ) -> None:
        super().__init__(model)
        self._history, self.scorecard = history, scorecard
        self._reviews, self._window, self._seed = reviews.tolist(), window, seed
        series, drivers = len(history.series), len(history.drivers)
        # These three are rings: a day is kept at its position modulo their length.
        self.expected = np.full((MOST_LATE_DAYS + 1, series), np.nan)
        self.recent_sales = np.full((level_periods(history.frequency), series), np.nan)
        self.targets = np.full((series, len(TARGETS), window), np.nan)
        self.figures = np.full((len(reviews), series, len(TARGETS), len(Ranking._fields), drivers), np.nan)

    def __repr__(self) -> str:
        return f"<Analyst of {len(self._history.series)} series>"

    def expect(self, day: int, forecasts: Floats) -> None:
        """Keep the leading model's forecasts of a day until its sales are reported."""
        self.expected[day % len(self.expected)] = forecasts

    def watch(self, day: int, sales: Floats, stock: Floats | None = None) -> None:
        """Note how a day's sales stood against their level and their forecast, and rank if that is due."""
        sales, slot = np.array(sales), day % self._window
        self.targets[:, 0, slot] = relative(sales, known_means(self.recent_sales))
        self.targets[:, 1, slot] = relative(sales, capped(self.expected[day % len(self.expected)], stock))
        self.recent_sales[day % len(self.recent_sales)] = sales
        if day in self._reviews:
            self._rank(day)

    @property
    def metrics(self) -> pd.DataFrame:
        """Accuracy over the scored days so far."""
        return self.scorecard.table()

    @property
    def costs(self) -> pd.DataFrame | None:
        """With [ordering]: waste, lost sales and their cost, over the days so far."""
        if not (shop := self.model.shop):
            return None
        return costs(shop.stock.table(), self._history, shop.terms, shop.stock.names[:-1])

    @property
    def rankings(self) -> pd.DataFrame:
        """Every ranking so far, with the best driver of each first."""
        names = pd.Index([driver.name for driver in self._history.drivers])
        branches, products = map(pd.Index, zip(*self._history.series, strict=True))
        ranked = ~np.isnan(self.figures[..., -1, 0])
        review, row, target = np.repeat(np.nonzero(ranked), len(names), axis=1)
        figures = self.figures[ranked]
        order = figures[:, -1].argsort(axis=1)
        figures = np.take_along_axis(figures, order[:, None], axis=2)
        table = {
            "date": self._history.dates[self._reviews][review].astype("datetime64[ns]"),
            "branch": branches[row],
            "product": products[row],
            "target": pd.Index(list(TARGETS))[target],
            "attribute": names[order.ravel()],
            **{field: figures[:, i].ravel() for i, field in enumerate(Ranking._fields)},
        }
        return pd.DataFrame(table).astype({"rank": "int64"})

    def labels(self) -> dict[str, list[int]]:
        return {"review": self._reviews}

    @cached_property
    def _drivers(self) -> CodedDrivers:
        is_category = np.array([driver.is_category for driver in self._history.drivers])
        return CodedDrivers.of(self._history.values, is_category)

    def _rank(self, today: int) -> None:
        days = np.arange(max(today + 1 - self._window, 0), today + 1)
        drivers, windows = self._drivers.during(days[0], today + 1), self.targets.take(days % self._window, 2)
        measured = [
            measure_drivers(drivers, windows[:, target], classes, self._seed)
            for target, classes in enumerate(TARGETS.values())
        ]
        entropies = np.stack(measured, axis=1)
        ranked = ~np.isnan(entropies[..., 0, 0])
        self.figures[self._reviews.index(today), ranked] = np.stack(ranking(entropies[ranked]), axis=1)
