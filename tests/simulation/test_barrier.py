"""Nothing that a forecaster is handed may lead to what is not yet known."""

import gc
from types import FunctionType, ModuleType

import numpy as np
import pytest

from babe_sim import Forecast, Scenario, Simulation
from babe_sim.models.registry import MODELS, Model
from babe_sim.models.state import Stateful

SECRET_DAY = 60
SECRETS = {"sales": 987.0, "heat": 41.25, "sky": "hail"}


def reachable(root):
    """Every number and text that following references leads to, also in the arrays behind views."""
    found, seen, waiting = set(), {}, [root]
    while waiting:
        if id(each := waiting.pop()) in seen or isinstance(each, type | ModuleType | FunctionType):
            continue
        seen[id(each)] = each
        if isinstance(each, np.ndarray):
            waiting += [each.base, *each.ravel().tolist()]
        elif isinstance(each, float | str):
            found.add(each)
        else:
            waiting += gc.get_referents(each)
    return found


class Snoop(Stateful):
    """Keeps all that it is handed, and notes the first morning on which that holds each secret."""

    def __init__(self, setup=None):
        self.handed, self.found = [], {}

    def forecast(self, days):
        self.handed.append(days)
        # What it was handed long ago could be a view that has since been filled in.
        in_reach = reachable([self.handed[0], self.handed[-4:]])
        self.found = {name: days.start for name, secret in SECRETS.items() if secret in in_reach} | self.found
        return Forecast.around(np.zeros(days.open.shape))

    def learn(self, observation):
        self.handed.append(observation)


@pytest.mark.parametrize("is_panel", [False, True], ids=["a user's", "a panel"])
@pytest.mark.parametrize(
    ("knowledge", "mornings"),
    [
        ({"afterwards": ["heat", "sky"]}, {"sales": 1, "heat": 1, "sky": 1}),
        ({"afterwards": ["heat", "sky"], "late_days": 3}, {"sales": 4, "heat": 4, "sky": 4}),
        ({}, {"sales": 1, "heat": -6, "sky": -6}),
    ],
    ids=["afterwards", "late", "weather"],
)
def test_a_value_is_out_of_reach_until_the_morning_on_which_it_is_known(
    shop, monkeypatch, is_panel, knowledge, mornings
):
    frame = shop(products=["wors"])
    frame.loc[SECRET_DAY, list(SECRETS)] = list(SECRETS.values())
    monkeypatch.setitem(MODELS, "panel", Model(Snoop, is_panel=True))
    scenario = Scenario.from_frame(frame, models=["panel"] * is_panel, horizon=10, knowledge=knowledge)
    simulation = Simulation(scenario, {} if is_panel else {"own": Snoop}, detail="scores")
    simulation.run()
    (snoop,) = simulation.agent("Harbour", "wors").forecasters.values()
    assert {name: day - SECRET_DAY for name, day in snoop.found.items()} == mornings


def test_a_forecaster_that_changes_what_it_is_handed_disturbs_no_other(shop):
    class Vandal(Snoop):
        def forecast(self, days):
            days["heat"][:] = 0
            days.values[:] = 0
            return Forecast.around(np.zeros(len(days)))

        def learn(self, observation):
            self.forecast(observation.day)

    scenario = Scenario.from_frame(shop(), models="regression")
    alone, beside = (Simulation(scenario, own).run().forecasts for own in ({}, {"vandal": Vandal}))
    assert beside.query("model == 'regression'").forecast.tolist() == alone.forecast.tolist()
