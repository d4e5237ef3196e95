"""From a model's entry to a new panel forecaster, and the guards around those that users wrote."""

from dataclasses import replace
from typing import Any

from babe_sim.errors import InputError
from babe_sim.models.adjusted import Adjusted, AnyNetwork, EachAdjustment, ErrorAdjustment
from babe_sim.models.each_series import EachSeries, checked
from babe_sim.models.protocol import DriverWindow, Forecast, PanelForecaster, PanelObservation, Setup
from babe_sim.models.registry import Model
from babe_sim.models.state import Stateful, declare


class OwnPanel(Stateful):
    """A user's panel forecaster, of which the replay sees the protocol's four methods and no others."""

    STATE = declare("forecaster")

    def __init__(self, name: str, forecaster: PanelForecaster) -> None:
        self._name, self.forecaster = name, forecaster

    def of(self, row: int) -> PanelForecaster:
        return self.forecaster

    def forecast(self, window: DriverWindow) -> Forecast:
        return checked(self._name, self.forecaster.forecast(window), window.open.shape)

    def learn(self, period: PanelObservation) -> None:
        self.forecaster.learn(period)


def make(name: str, model: Model, setup: Setup) -> PanelForecaster:
    if model.network:
        network = AnyNetwork(make(name, model.network, setup))
        if not model.maker:
            return Adjusted(network, ErrorAdjustment(setup))
        adjustments = [_having(name, model.maker(), "correct") for _ in setup.series]
        return Adjusted(network, EachAdjustment(name, adjustments, setup))
    if not model.maker:
        if model.is_panel:
            return model.forecaster(setup)
        return EachSeries(name, (model.forecaster(replace(setup, series=(each,))) for each in setup.series))
    if not model.is_panel:
        return EachSeries(name, (_having(name, model.maker(), "forecast") for _ in setup.series))
    # The names of a category would tell what is still to come. Each window has those that are known.
    drivers = tuple(replace(each, levels=() if each.is_category else None) for each in setup.drivers)
    return OwnPanel(name, _having(name, model.maker(setup=replace(setup, drivers=drivers)), "forecast"))


def _having(name: str, made: Any, method: str) -> Any:
    for each in (method, "learn"):
        if not callable(getattr(made, each, None)):
            raise InputError(
                f"The model {name!r} made a {type(made).__name__}, which has no method {each}. "
                "Give a class that has, or BaBe(network, adjustment) itself."
            )
    return made
