"""The adaptive agent: it forecasts one series, observes its sales, and adapts."""

from math import isnan

import mesa

from babe_sim.environment.replay import Evening, Morning
from babe_sim.models.protocol import Days, Forecast, Forecaster, Hidden, Observation, SeriesDrivers


class AdaptiveAgent(mesa.Agent):
    """Holds one forecaster for each model in the scenario, and shows them all the same days."""

    def __init__(
        self, model: mesa.Model, row: int, conditions: SeriesDrivers, forecasters: dict[str, Forecaster]
    ) -> None:
        super().__init__(model)
        self.row, self.conditions, self.forecasters = row, conditions, forecasters
        self._foreseen = conditions.foreseen()

    def __repr__(self) -> str:
        return f"<AdaptiveAgent for {self.conditions.series}>"

    def forecast(self, morning: Morning, hidden: Hidden, models: tuple[str, ...]) -> list[Forecast]:
        days = Days(self._foreseen, morning.day, morning.stop, hidden)
        return [self.forecasters[name].forecast(days) for name in models]

    def observe(self, evening: Evening) -> Observation | None:
        sales = float(evening.sales[self.row])
        if isnan(sales):
            return None
        return Observation(Days(self.conditions, evening.day, evening.day + 1), sales, evening.frozen)

    def adapt(self, evening: Evening) -> None:
        if observation := self.observe(evening):
            for forecaster in self.forecasters.values():
                forecaster.learn(observation)
