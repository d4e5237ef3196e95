"""What the networks have learnt about each driver, as a percentage of sales with its uncertainty."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.models.dynamic.shard import DynamicShard

NINETY_PERCENT = 1.645


def contrasts(shard: DynamicShard) -> pd.DataFrame:
    """What each effect compares: `row, driver, level, before, after`, series by series."""
    rows = len(shard.units.first)
    table = [
        (row, driver, contrast.level, before, after)
        for driver, contrast, _ in shard.design.contrasts
        for row, before, after in np.broadcast(np.arange(rows), contrast.before, contrast.after)
    ]
    frame = pd.DataFrame(table, columns=["row", "driver", "level", "before", "after"])
    frame = frame.astype({"row": int, "before": float, "after": float})
    frame.loc[frame.level != "", ["before", "after"]] = np.nan
    return frame.sort_values("row", kind="stable", ignore_index=True)


def effects(shard: DynamicShard) -> Floats:
    """For each row of `contrasts`: the change in a typical day's sales, and its 90% interval, in percent.

    They are NaN for a series that has sold nothing yet.
    """
    shard.settle()
    if not shard.design.contrasts:
        return np.empty((0, 3))
    _, compared, changes = zip(*shard.design.contrasts, strict=True)
    mean, deviation = shard.networks.effects(np.stack(changes, axis=1))
    shifts = mean[..., None] + NINETY_PERCENT * deviation[..., None] * [0, -1, 1]
    typical = np.where(shard.networks.days > 0, shard.networks.typical, np.nan)[:, None, None]
    shares = np.array([contrast.share for contrast in compared])[:, None]
    before = np.maximum(typical - shares * shifts, 0.1 * typical)
    return 100 * (np.maximum(1 + shifts / before, 0) ** 2 - 1).reshape(-1, 3)
