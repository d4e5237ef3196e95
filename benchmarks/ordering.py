"""What ordering from sales costs, beside ordering from the demand that a shelf hides."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from babe_sim import Scenario, Simulation
from babe_sim.models.registry import RULE_OF_THUMB, SALES_ONLY, TRUE_DEMAND

SERVICE_LEVELS = (0.5, 0.7, 0.9)


def relative_costs(files: Sequence[Path], model: str, test_days: int = 364) -> pd.DataFrame:
    """By task and service level: each shelf's cost over that of the model when it is shown the demand."""
    rows, shelves = {}, [model, model + SALES_ONLY, RULE_OF_THUMB]
    for file in files:
        scenario = Scenario.load(file, test_days=test_days, models=[*shelves[:2], model + TRUE_DEMAND])
        for level in SERVICE_LEVELS:
            stocked = scenario.changed(ordering={"margin": level, "waste": 1 - level})
            orders = Simulation(stocked, detail="scores").run().orders
            assert orders is not None
            cost = orders.groupby("model").cost.sum()
            rows[f"{file.stem} {level}"] = cost[shelves] / cost[model + TRUE_DEMAND]
    table = pd.DataFrame(rows).T
    table.loc["geometric mean"] = np.exp(np.log(table).mean())
    return table
