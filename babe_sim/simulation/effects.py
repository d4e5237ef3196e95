"""The record of what the networks believed about each driver, as the replay went on."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Ints
from babe_sim.data.history import History
from babe_sim.models.protocol import HasEffects
from babe_sim.models.state import Stateful, declare
from babe_sim.simulation.forecasters import Forecasters

COLUMNS = ["date", "branch", "product", "driver", "level", "before", "after", "effect", "low", "high"]


class EffectLog(Stateful):
    """It follows the first model that has effects, on the days on which the analyst ranks the drivers."""

    STATE = declare(figures="review contrast figure")

    def __init__(self, history: History, forecasters: Forecasters, reviews: Ints) -> None:
        self._dates, self._reviews = history.dates[reviews], reviews.tolist()
        panels = [each for each in forecasters.panels if forecasters.models[each.name].has_effects]
        able = [(each, each.forecaster) for each in panels if isinstance(each.forecaster, HasEffects)]
        self._panels = [
            (each, model) for each, model in able if each.name == able[0][0].name and self._reviews
        ]
        tables = [
            model.contrasts().join(pd.DataFrame(panel.series, columns=["branch", "product"]), on="row")
            for panel, model in self._panels
        ]
        self._contrasts = pd.concat(tables) if tables else pd.DataFrame(columns=COLUMNS[1:-3])
        self.figures = np.full((len(reviews), len(self._contrasts), 3), np.nan)

    def note(self, day: int) -> None:
        if self._panels and day in self._reviews:
            self.figures[self._reviews.index(day)] = np.vstack([model.effects() for _, model in self._panels])

    def labels(self) -> dict[str, list[object]]:
        keys = self._contrasts[["branch", "product", "driver", "level", "after"]].fillna({"after": 0})
        # The last digits of a driver's mean depend on how many series it is summed beside.
        keys = keys.astype({"after": np.float32})
        return {"review": self._reviews, "contrast": keys.to_numpy().tolist()}

    def table(self) -> pd.DataFrame:
        review, contrast = np.nonzero(~np.isnan(self.figures[..., 0]))
        table = self._contrasts.iloc[contrast].assign(date=self._dates[review].astype("datetime64[ns]"))
        table[["effect", "low", "high"]] = self.figures[review, contrast]
        return table[COLUMNS].reset_index(drop=True)
