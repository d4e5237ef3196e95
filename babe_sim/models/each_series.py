"""The adapter that makes a panel forecaster of one forecaster for each series."""

from collections.abc import Iterable
from math import isnan

import numpy as np

from babe_sim.errors import InputError
from babe_sim.models.protocol import DriverWindow, Forecast, Forecaster, PanelObservation
from babe_sim.models.state import Stateful, declare


class EachSeries(Stateful):
    STATE = declare(forecasters="series")

    def __init__(self, name: str, forecasters: Iterable[Forecaster]) -> None:
        self._name, self.forecasters = name, list(forecasters)

    def of(self, row: int) -> Forecaster:
        return self.forecasters[row]

    def forecast(self, window: DriverWindow) -> Forecast:
        answers = [
            checked(self._name, each.forecast(window.of(row)), (len(window),))
            for row, each in enumerate(self.forecasters)
        ]
        amounts = map(np.array, zip(*(each[:4] for each in answers), strict=True))
        if all(each.on_sale is None for each in answers):
            return Forecast(*amounts)
        return Forecast(*amounts)._replace(on_sale=np.array([each.chance_on_sale() for each in answers]))

    def learn(self, period: PanelObservation) -> None:
        for row, sales in enumerate(period.sales.tolist()):
            if not isnan(sales):
                self.forecasters[row].learn(period.of(row))


def checked(name: str, answer: object, shape: tuple[int, ...]) -> Forecast:
    """A model's answer, if it is a `Forecast` of this shape."""
    if isinstance(answer, Forecast) and np.shape(answer.forecast) == shape:
        return answer
    each = f"{shape[0]} series and " * (len(shape) > 1) + f"{shape[-1]} days"
    raise InputError(
        f"The model {name!r} must return a Forecast with a number for each of the {each}. "
        "Use Forecast.around(numbers)."
    )
