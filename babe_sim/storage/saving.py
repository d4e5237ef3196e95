"""Saving a pool, also where a user's model cannot be saved whole. Its agents then have to relearn."""

import numpy as np

from babe_sim.simulation.simulation import Simulation
from babe_sim.storage.archive import PoolContent, packed
from babe_sim.storage.packing import pack, unpack


def pool_content(simulation: Simulation, all_series: int, is_tried: bool) -> PoolContent:
    """With `is_tried`, users' models are loaded again, and must then forecast the same."""
    if flaw := _flaw(simulation, is_tried):
        return packed(simulation.scenario, all_series, {"elapsed": simulation.elapsed, "flaw": flaw})
    state = simulation.model.save()
    untabled = simulation.model.ledger.untabled(state["ledger"])
    return packed(simulation.scenario, all_series, state | {"ledger": untabled}, state["ledger"])


def _flaw(simulation: Simulation, is_tried: bool) -> str:
    forecasters = simulation.model.forecasters
    own = [at for at, panel in enumerate(forecasters.panels) if forecasters.models[panel.name].is_own]
    copies = Simulation(simulation.scenario, detail="scores").model.forecasters.panels if own else []
    window = simulation.model.environment.drivers(
        simulation.elapsed, simulation.elapsed + simulation.scenario.history.frequency.outlook
    )
    for panel, copy in ((forecasters.panels[at], copies[at]) for at in own):
        try:
            copy.load(unpack(pack(panel.save())))
            if is_tried and len(window):
                ours, theirs = (each.forecaster.forecast(window.part(panel.rows)) for each in (panel, copy))
                np.testing.assert_equal(ours, theirs)
        except AssertionError:
            return f"{panel.name!r} forecasts otherwise after its save() and load()."
        except Exception as error:
            return f"{panel.name!r} could not be saved and loaded: {error}"
    return ""
