"""The record of what the dynamic networks believed about each driver, as the replay went on."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data.history import History
from babe_sim.models.dynamic.effects import contrasts, effects
from babe_sim.models.dynamic.shard import DynamicShard
from babe_sim.models.protocol import State

KEY = ["row", "driver", "level", "after"]
COLUMNS = ["date", "branch", "product", "driver", "level", "before", "after", "effect", "low", "high"]


class EffectLog:
    def __init__(self, history: History, shards: list[DynamicShard]) -> None:
        self._history, self._shards = history, shards
        self._entries: dict[int, Floats] = {}

    def note(self, day: int) -> None:
        if self._shards:
            self._entries[day] = np.vstack([effects(shard) for shard in self._shards])

    def save(self) -> State:
        entries = [[day, figures.copy()] for day, figures in self._entries.items()]
        return {"entries": entries, "compared": self._keys() if entries else []}

    def load(self, state: State) -> None:
        """Appended days may have brought a driver new values or a new range, with no earlier entries."""
        if state["entries"]:
            saved = {tuple(key): position for position, key in enumerate(state["compared"])}
            rows = [saved.get(key, -1) for key in map(tuple, self._keys())]
            self._entries = {
                day: np.vstack([figures, [np.nan] * 3])[rows] for day, figures in state["entries"]
            }

    def table(self) -> pd.DataFrame:
        if not self._entries:
            return pd.DataFrame(columns=COLUMNS)
        compared = self._compared()
        compared[["branch", "product"]] = np.array(self._history.series)[compared.row]
        table = pd.concat([compared] * len(self._entries), ignore_index=True)
        table["date"] = (
            self._history.dates[list(self._entries)].repeat(len(compared)).astype("datetime64[ns]")
        )
        table[["effect", "low", "high"]] = np.vstack(list(self._entries.values()))
        return table.dropna(subset="effect", ignore_index=True)[COLUMNS]

    def _keys(self) -> list[list[object]]:
        return self._compared()[KEY].fillna({"after": 0}).to_numpy().tolist()

    def _compared(self) -> pd.DataFrame:
        first_rows = np.cumsum([0, *(len(shard.units.first) for shard in self._shards)])
        tables = zip(map(contrasts, self._shards), first_rows, strict=False)
        return pd.concat(table.assign(row=table.row + first) for table, first in tables)
