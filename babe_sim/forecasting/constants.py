"""Columns that never changed, which become drivers once a plan or a what-if changes them."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.history import Driver
from babe_sim.data.read.plan_file import PlanFile
from babe_sim.data.tables.table import column_name
from babe_sim.forecasting.coming import with_coming_days
from babe_sim.scenario.scenario import Scenario
from babe_sim.storage.checkpoint import Checkpoint


def with_changed_constants(
    scenario: Scenario,
    checkpoint: Checkpoint | None,
    days: int,
    plans: PlanFile | None,
    changes: Mapping[str, object],
) -> tuple[Scenario, Checkpoint | None]:
    """With those columns as drivers, and then without the checkpoint, whose agents lack them."""
    constants = scenario.history.constants
    unused = constants.keys() - {driver.name for driver in scenario.history.drivers}
    changed = unused.intersection(map(column_name, changes))
    if unused and plans:
        planned = with_coming_days(_with_drivers(scenario, unused), days, plans).scenario.history
        changed |= {
            driver.name
            for at, driver in enumerate(planned.drivers)
            if driver.name in unused and np.nanmax(abs(planned.values[..., at] - constants[driver.name])) > 0
        }
    return (_with_drivers(scenario, changed), None) if changed else (scenario, checkpoint)


def _with_drivers(scenario: Scenario, names: Collection[str]) -> Scenario:
    history = scenario.history
    drivers = (*history.drivers, *map(Driver, names))
    order = sorted(
        range(len(drivers)), key=lambda at: (1, "") if drivers[at] in CALENDAR else (0, drivers[at].name)
    )
    added = np.broadcast_to([history.constants[name] for name in names], (*history.sales.shape, len(names)))

    def wider(values: Floats) -> Floats:
        return np.concatenate([values, added], axis=-1).take(order, axis=-1)

    history = replace(
        history,
        drivers=tuple(drivers[at] for at in order),
        values=wider(history.values),
        ahead=None if history.ahead is None else wider(history.ahead),
    )
    return replace(scenario, history=history, as_read=None)
