"""The record of the networks' edges, as the replay went on."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from babe_sim.arrays import Dates, Floats, Ints
from babe_sim.data.history import History, Series
from babe_sim.models.protocol import HasGraph
from babe_sim.models.state import Stateful, declare

NAMES = ["branch", "product", "parent", "child"]


class EdgeLog(Stateful):
    """It follows the first model that has a graph, on the days on which the analyst ranks the drivers."""

    STATE = declare("edges", "days", "numbers", "strengths")

    def __init__(self, history: History, graphs: Mapping[Series, HasGraph], reviews: Ints) -> None:
        self._history, self._graphs, self._reviews = history, graphs, set(reviews.tolist())
        self.edges: dict[tuple[str, ...], int] = {}
        """A number for the `NAMES` of each edge that has been seen. Names outlast a change of the pool."""
        self.days: list[int] = []
        self.numbers: list[Ints] = []
        """For each of those days, the edges that stood."""
        self.strengths: list[Floats] = []

    def note(self, day: int) -> None:
        if self._graphs and day in self._reviews:
            listed = self._history.listed[:, day]
            edges = self._standing(each for each in self._graphs if listed[self._history.row_of[each]])
            self.days.append(day)
            numbers = [self.edges.setdefault(names, len(self.edges)) for names in edges]
            self.numbers.append(np.array(numbers, dtype=np.int64))
            self.strengths.append(np.array(list(edges.values())))

    def latest(self) -> pd.DataFrame:
        """The edges as they stand now."""
        rows = [(*names, strength) for names, strength in self._standing(self._graphs).items()]
        return pd.DataFrame(rows, columns=[*NAMES, "strength"])

    def table(self) -> pd.DataFrame:
        dates: Dates = self._history.dates[self.days].astype("datetime64[ns]")
        numbers = np.concatenate([np.empty(0, dtype=np.int64), *self.numbers])
        table = pd.DataFrame(list(self.edges), columns=NAMES).take(numbers).reset_index(drop=True)
        table.insert(0, "date", dates.repeat(list(map(len, self.numbers))))
        return table.assign(strength=np.concatenate([np.empty(0), *self.strengths]))

    def _standing(self, series: Iterable[Series]) -> dict[tuple[str, ...], float]:
        return {
            (*each, parent, child): strength
            for each in series
            for parent, child, strength in self._graphs[each].edges()
        }
