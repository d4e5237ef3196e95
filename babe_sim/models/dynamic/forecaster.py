"""One series' dynamic forecaster: its row of the shard's model."""

from datetime import date
from typing import TYPE_CHECKING

import numpy as np

from babe_sim.data.calendar import DAY
from babe_sim.errors import InputError
from babe_sim.models.dynamic.export import day_network
from babe_sim.models.dynamic.shard import DynamicShard
from babe_sim.models.protocol import Days, Forecast, Observation, State

if TYPE_CHECKING:
    from pgmpy.models import LinearGaussianBayesianNetwork

NODE_AXES = {"means": 1, "settled": 2, "faded": 1, "added": 1, "taken": 1}
"""The arrays whose last axes are nodes."""


class Dynamic:
    def __init__(self, shard: DynamicShard, row: int) -> None:
        self.shard, self.row = shard, row

    def forecast(self, days: Days) -> Forecast:
        return self.shard.forecast(days.start, days.stop, days.hidden).row(self.row)

    def learn(self, observation: Observation) -> None:
        self.shard.report(self.row, observation)

    def to_pgmpy(self, day: date | str | None = None) -> "LinearGaussianBayesianNetwork":
        """A coming day's network, by default the first's. Its last node's mean is the estimate's root."""
        self.shard.settle()
        if (today := self.shard.today) is None or not self.shard.networks.days[self.row]:
            raise InputError("The agent has seen no sales yet. Step the simulation first.")
        learnt = self.shard.first_date + today * DAY
        lead = 1 if day is None else int((np.datetime64(day, "D") - learnt).astype(np.int64))
        if lead < 1:
            raise InputError(f"The agent has learnt the days up to {learnt}. Choose a later one.")
        return day_network(self.shard, self.row, today, lead)

    def save(self) -> State:
        own, shared = self.shard.arrays()
        return {
            "today": self.shard.today,
            "nodes": self.shard.design.labels,
            "own": {part: {key: rows[self.row].copy() for key, rows in own[part].items()} for part in own},
            "shared": {part: {key: array.copy() for key, array in shared[part].items()} for part in shared},
        }

    def load(self, state: State) -> None:
        own, shared = self.shard.arrays()
        self.shard.today = state["today"]
        # Appended days may have brought a category new values. Their nodes keep their priors.
        _, here, there = np.intersect1d(self.shard.design.labels, state["nodes"], return_indices=True)
        for part, arrays in own.items():
            for key, rows in arrays.items():
                saved = state["own"][part][key]
                if key in NODE_AXES and state["nodes"] != self.shard.design.labels:
                    new, old = (
                        [slice(None)] * (saved.ndim - NODE_AXES[key]) + [*np.ix_(*[nodes] * NODE_AXES[key])]
                        for nodes in (here, there)
                    )
                    rows[self.row][tuple(new)] = saved[tuple(old)]
                else:
                    rows[self.row] = saved
        for part, arrays in shared.items():
            for key, array in arrays.items():
                array[...] = state["shared"][part][key]
