"""One series' dynamic forecaster: its row of the shard's model."""

from babe_sim.models.dynamic.shard import DynamicShard
from babe_sim.models.protocol import Days, Forecast, Observation, State


class Dynamic:
    def __init__(self, shard: DynamicShard, row: int) -> None:
        self.shard, self.row = shard, row

    def forecast(self, days: Days) -> Forecast:
        return self.shard.forecast(days.start, days.stop).row(self.row)

    def learn(self, observation: Observation) -> None:
        self.shard.report(self.row, observation)

    def save(self) -> State:
        own, shared = self.shard.arrays()
        return {
            "today": self.shard.today,
            "own": {part: {key: rows[self.row].copy() for key, rows in own[part].items()} for part in own},
            "shared": {part: {key: array.copy() for key, array in shared[part].items()} for part in shared},
        }

    def load(self, state: State) -> None:
        own, shared = self.shard.arrays()
        self.shard.today = state["today"]
        for part, arrays in own.items():
            for key, rows in arrays.items():
                rows[self.row] = state["own"][part][key]
        for part, arrays in shared.items():
            for key, array in arrays.items():
                array[...] = state["shared"][part][key]
