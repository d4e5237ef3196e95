"""The adaptive agent: one series' network and adjustment, with the forecasters that they compete with."""

from typing import Any

import mesa

from babe_sim.data.history import Series
from babe_sim.models.protocol import ESTIMATE, FORECAST


class AdaptiveAgent(mesa.Agent):
    """Each morning its network estimates and its adjustment corrects, and each evening both learn.

    That loop is `models/babe.py`. The Mesa model runs it for all series at once; this is one series' view.
    """

    ordered = in_hand = None  # For Mesa's DataCollector, as in the analyst.

    def __init__(
        self, model: mesa.Model, series: Series, row: int, forecasters: dict[str, Any], babe: str | None
    ) -> None:
        super().__init__(model)
        self.series, self.row, self.forecasters = series, row, forecasters
        self.branch, self.product = series
        self.network = self.adjustment = None
        if babe:
            self.network, self.adjustment = forecasters[babe].network, forecasters[babe].adjustment
        """Those of the first model that has them."""

    def __repr__(self) -> str:
        return f"<AdaptiveAgent for {self.series}>"

    @property
    def estimate(self) -> float:
        """The leading model's for the latest day, before its adjustment."""
        return self.model.leading.item(self.row, ESTIMATE)

    @property
    def forecast(self) -> float:
        return self.model.leading.item(self.row, FORECAST)

    @property
    def sales(self) -> float:
        """The latest that were reported."""
        return self.model.sales.item(self.row)
