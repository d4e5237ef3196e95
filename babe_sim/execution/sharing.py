"""Whether a user's model keeps what it learns to itself, which is what keeps replays apart."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.environment.split import Split
from babe_sim.errors import InputError
from babe_sim.execution.workers import run_apart
from babe_sim.scenario.scenario import Scenario
from babe_sim.simulation.simulation import Simulation

SERIES, DAYS = 3, 240
"""Of the trial. More would reach models that wait longer for a first fit, and delay every study."""


def require_unshared(scenario: Scenario) -> None:
    """Refuse a model whose instances share state: that of one split or pool would have seen later sales.

    The trial runs in a process of its own, so that it leaves no trace in the user's objects.
    """
    if not (names := [name for name, model in scenario.models.items() if model.is_own]):
        return
    trial, sharing = scenario.without_ordering().fullest(SERIES), []
    with suppress(Exception):  # A model that cannot be sent there is not a fault.
        sharing = run_apart(_sharing, (trial, names))
    for name in sharing:
        raise InputError(
            f"One {name!r} knows what another has learnt, so it could see later sales. Keep all state in the "
            "instance, and make any estimator anew there. To learn across series, take `setup`."
        )


def _sharing(scenario: Scenario, names: list[str]) -> list[str]:
    found = []
    for name in names:
        with suppress(Exception):  # The replay itself will show a model's own errors.
            found += [name] * _shares(scenario.changed(models=[name], origin_every=28, freeze=[]))
    return found


def _shares(scenario: Scenario) -> bool:
    """Whether a model's forecasts move when another of its kind learns other sales, and later ones."""
    history = scenario.history
    days = np.arange(history.past)[-DAYS:]
    split = Split.of(days[:-7], days[-7:], horizon=7)
    first = Simulation(scenario, split=split, detail="scores").model
    first.issues = False
    first.advance_to(len(split.training))

    def asked() -> Floats:
        # Two questions in turn, since a model may remember its latest answer.
        windows = (first.environment.drivers(days[-7], days[-7] + ahead) for ahead in (1, 7))
        return np.concatenate([first.forecasters.ask(each).forecasts for each in windows], axis=2)

    before, again = asked(), asked()
    other = replace(scenario, history=replace(history, sales=3 * history.sales + 5))
    Simulation(other, split=split, detail="scores").model.advance_to(len(days))
    after = asked()
    # Forecasts that differ each time anyway show nothing.
    return np.array_equal(before, again, equal_nan=True) and not np.array_equal(before, after, equal_nan=True)
