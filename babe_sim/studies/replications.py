"""One synthetic scenario, replayed in the markets of several seeds."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import stats

from babe_sim.errors import InputError
from babe_sim.execution.workers import run_jobs
from babe_sim.scenario.scenario import Scenario
from babe_sim.simulation.model import Progress
from babe_sim.simulation.simulation import Simulation
from babe_sim.studies.recovery import recovery
from babe_sim.studies.references import NOISE_FLOOR, summary

CONFIDENCE = 0.95
KEYS = ["measure", "change", "intervention", "model"]
DAYS, EXCESS = "days_to_recover", "excess_error"
OTHER_OUTCOMES = ("not disturbed", "not by the end", "cannot tell")


@dataclass(frozen=True, eq=False, repr=False)
class Replications:
    scenario: Scenario
    seeds: pd.DataFrame
    """`seed, measure, change, intervention, model, value, outcome`: what each market gave."""
    summary: pd.DataFrame
    """Each measure's `count, mean, low, high`, and how often a model had no days to recover, by reason."""

    def __repr__(self) -> str:
        return f"<{self.seeds.seed.nunique()} replications of {self.scenario.name}>"


def replicate(
    scenario: Scenario,
    count: int,
    workers: int = 1,
    progress: Progress | None = None,
    *,
    scheduler: str | None = None,
) -> Replications:
    """Replay a synthetic scenario with its own seed and those that follow it, `count` in all."""
    if scenario.truth is None:
        raise InputError(
            f"{scenario.name} has only the one history that was recorded, so every seed would replay the "
            "same sales. Replicate a synthetic market, such as competitor, or use `babe-sim study folds`."
        )
    if count < 2 or workers < 1:
        raise InputError("An interval needs a count of 2 or more, and at least 1 worker. Ask for more.")
    keys: dict[str, Any] = scenario.settings.model_dump() | {"test_days": scenario.test_days}
    # A market is loaded by its built-in name, so relative paths would start from the wrong folder.
    keys["data"]["driver_files"] = [
        str((scenario.folder / Path(file).expanduser()).absolute())
        for file in scenario.settings.data.driver_files
    ]
    # Only loading makes a new market. It may read driver files, which a worker may not have.
    markets = (keys | {"seed": keys["seed"] + step} for step in range(count))
    jobs = ((Scenario.load(keys["data"]["market"], **market),) for market in markets)
    parts = []
    for part in run_jobs(_measured, jobs, workers, scheduler):
        parts.append(part)
        if progress:
            progress(len(parts) / count)
    seeds = pd.concat(parts, ignore_index=True)
    return Replications(scenario, seeds, summarised(seeds))


def summarised(seeds: pd.DataFrame) -> pd.DataFrame:
    """Means over the seeds that have a value, with Student's interval.

    A change's models are ranked by their mean excess error, the one measure that can be below zero.
    """
    reasons = {name.replace(" ", "_"): seeds.outcome == name for name in OTHER_OUTCOMES}
    groups = seeds.assign(**reasons).groupby(KEYS, sort=False, dropna=False)
    table = groups.value.agg(["count", "mean"])
    reach = groups.value.sem() * stats.t.ppf((1 + CONFIDENCE) / 2, table["count"] - 1)
    table = table.assign(low=table["mean"] - reach, high=table["mean"] + reach)
    table = table.join(groups[list(reasons)].sum()).reset_index()
    is_excess = table.measure == EXCESS
    excess = table["mean"].where(is_excess).groupby([table.change, table.model]).transform("max")
    table = table.assign(low=table.low.where(is_excess, table.low.clip(lower=0)), excess=excess)
    return table.sort_values(["change", "measure", "excess"], ignore_index=True).drop(columns="excess")


def _measured(scenario: Scenario) -> pd.DataFrame:
    results = Simulation(scenario, detail="scores").run()
    mae = summary(results).set_index("model").mae
    rows = [
        (measure, 0, "", model, values[model], "")
        for measure, values in {"mae": mae, "ratio_to_noise_floor": mae / mae[NOISE_FLOOR]}.items()
        for model in results.models
    ]
    for row in recovery(results).to_dict("records"):
        keys = (row["change"], row["intervention"], row["model"])
        rows += [(DAYS, *keys, row["days"], row["outcome"]), (EXCESS, *keys, row["excess_error"], "")]
    table = pd.DataFrame(rows, columns=[*KEYS, "value", "outcome"])
    table.insert(0, "seed", scenario.settings.seed)
    return table
