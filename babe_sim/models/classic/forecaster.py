"""The classic forecaster: the network estimates, and the adjustment corrects."""

from dataclasses import asdict
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats, Ints
from babe_sim.data.history import Driver
from babe_sim.models.classic import structure
from babe_sim.models.classic.adjustment import Adjustment
from babe_sim.models.classic.binning import Binning, SalesBins
from babe_sim.models.classic.naming import state_table
from babe_sim.models.classic.network import SALES, Network
from babe_sim.models.classic.settings import ClassicSettings
from babe_sim.models.memory import Memory
from babe_sim.models.protocol import LEVELS, Days, Forecast, Observation, State, bracket

if TYPE_CHECKING:
    from pgmpy.models import DiscreteBayesianNetwork

REBIN_DAYS = 56
"""The longest that bins stand. Shorter follows the data more closely, and costs more time."""

SEARCH_DAYS = (64, 364)
"""The days learnt before the first search for a structure, and the most between two searches."""


class Classic:
    """Counts grow every day. Now and then the bins are cut again, and the structure searched for again."""

    def __init__(self, drivers: tuple[Driver, ...], settings: ClassicSettings) -> None:
        self.names = ["sales", *(driver.name for driver in drivers)]
        self._drivers, self._settings = drivers, settings
        self._days, self._errors = Memory(len(drivers)), Memory(len(drivers))
        self._learnt, self._rebin_at, self._search_at = 0, 1, SEARCH_DAYS[0]
        if settings.edges is None:
            self._parents = structure.naive(len(self.names))
        else:
            self._parents = structure.declared(settings.edges, self.names)
        self._start_over(Binning.fit(self._days.rows, drivers, settings))

    def forecast(self, days: Days) -> Forecast:
        if not self._learnt:
            return Forecast.around(np.zeros(len(days)), errors=np.zeros(len(LEVELS)))
        states = self.binning.states(np.nan, days.values)
        posterior = self.network.posterior(states, wanted=days.conditions.open[days.start : days.stop])
        estimate = self._estimate(posterior)
        forecast = np.maximum(estimate + self.adjustment.amount(states[:, 1:]), 0)
        quantiles = self._sales.quantiles(posterior, LEVELS) + (forecast - estimate)[:, None]
        return Forecast(estimate, forecast, forecast, bracket(forecast, quantiles))

    def learn(self, observation: Observation) -> None:
        states = self.binning.states(observation.sales, observation.day.values)
        if self._learnt and "adjustment" not in observation.frozen:
            # The network has not counted this day yet, so its error is out of sample.
            error = observation.sales - self._estimate(self.network.posterior(states))
            self._errors.add(observation._replace(sales=error[0]))
            self.adjustment.learn(states[:, 1:], error)
        if "network" not in observation.frozen:
            self._days.add(observation)
            self._learnt += 1
            if self._learnt >= self._rebin_at or (states == self.binning.spare).any():
                self._rebuild()
            else:
                self._count(states, np.array([observation.sales]))

    def save(self) -> State:
        return {
            "schedule": [self._learnt, self._rebin_at, self._search_at],
            "parents": [list(above) for above in self._parents],
            "binning": asdict(self.binning),
            "days": self._days.save(),
            "errors": self._errors.save(),
            "counts": self.network.counts.copy(),
            "sales": self._sales.summary.copy(),
            "adjustment": self.adjustment.sums.copy(),
        }

    def load(self, state: State) -> None:
        self._learnt, self._rebin_at, self._search_at = state["schedule"]
        self._parents = tuple(map(tuple, state["parents"]))
        self._days.load(state["days"])
        self._errors.load(state["errors"])
        self._start_over(Binning(**state["binning"]))
        self.network.counts[:] = state["counts"]
        self._sales.summary[:] = state["sales"]
        self.adjustment.sums[:] = state["adjustment"]

    def edges(self) -> list[tuple[str, str, float]]:
        """The network's edges: parent, child, and strength in bits."""
        return [
            (self.names[parent], self.names[child], self.network.strength(parent, child))
            for child, above in enumerate(self._parents)
            for parent in above
        ]

    def bins(self) -> pd.DataFrame:
        """What each state of each node stands for. The bins of sales come first, with their `mean`."""
        return state_table(self.binning, self._drivers).assign(mean=pd.Series(self._sales.summary[:, 1]))

    def to_pgmpy(self) -> "DiscreteBayesianNetwork":
        """The network as it stands, with the names in `bins`."""
        states = self.bins().groupby("node", sort=False).state.agg(list)
        return self.network.to_pgmpy(states.index.tolist(), states.tolist())

    def _estimate(self, posterior: Floats) -> Floats:
        return np.maximum(self._sales.mean(posterior), 0)

    def _count(self, states: Ints, sales: Floats) -> None:
        self.network.learn(states)
        self._sales.add(states[:, SALES], sales)

    def _start_over(self, binning: Binning) -> None:
        self.binning = binning
        self.network = Network(self._parents, binning.sizes, binning.overlapping)
        self.adjustment = Adjustment(binning.sizes[1:], self._settings.forgetting)
        self._sales = SalesBins(binning.sizes[SALES])

    def _rebuild(self) -> None:
        """Cut new bins from the remembered days, and count those days and their errors again."""
        days, errors = self._days.rows, self._errors.rows
        binning = Binning.fit(days, self._drivers, self._settings)
        states = binning.states(days[:, 0], days[:, 1:])
        searching = self._settings.structure == "search" and self._settings.edges is None
        if searching and self._learnt >= self._search_at:
            ordered = np.array([True, *(not driver.is_category for driver in self._drivers)])
            self._parents = structure.search(states, ordered)
            self._search_at = self._learnt + min(self._learnt, SEARCH_DAYS[1])
        self._start_over(binning)
        self._count(states, days[:, 0])
        self.adjustment.learn(binning.states(np.nan, errors[:, 1:])[:, 1:], errors[:, 0])
        self._rebin_at = self._learnt + min(1 + self._learnt // 4, REBIN_DAYS)
