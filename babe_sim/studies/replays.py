"""Every combination and seed of a grid, replayed as one job each, and reduced to its scores."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pandas as pd

from babe_sim.agents.accounts import daily_costs
from babe_sim.errors import InputError
from babe_sim.execution.sharing import require_unshared
from babe_sim.execution.workers import run_jobs
from babe_sim.scenario.scenario import Scenario
from babe_sim.scoring.censoring import is_censored
from babe_sim.scoring.losses import loss_series, losses, scored_rows
from babe_sim.simulation.model import Progress
from babe_sim.simulation.simulation import Simulation
from babe_sim.studies.grid import Grid
from babe_sim.studies.ranking import Unit
from babe_sim.studies.recovery import recovery
from babe_sim.studies.references import KEYS, NOISE_FLOOR, add_unadjusted, summary
from babe_sim.studies.savings import SHARES

METRICS = ["mae", "rmse", "wape", "mase", "bias", "pinball", "coverage", "days"]
COSTS = ["cost", "waste_cost", "lost_cost", "saving", "wasted", "lost", *SHARES]


class Replay(NamedTuple):
    """What is kept of one. It is small, and holds no user's code."""

    seed: int
    scores: pd.DataFrame
    """By model, one day ahead: the `METRICS`, `mae_all_horizons` and, in a market, its `noise_floor`."""
    daily: pd.DataFrame
    """The absolute error, by day and model."""
    recovery: pd.DataFrame
    sales: int
    """A fingerprint of the sales that were scored."""
    is_synthetic: bool
    unit: Unit
    costs: pd.DataFrame | None = None
    """With [ordering], by model and for the rule of thumb: the `COSTS`, and `cost_censored` if they are."""
    daily_costs: pd.DataFrame | None = None


class Paired(NamedTuple):
    """The evidence from one combination."""

    losses: pd.DataFrame
    """A column for each model, and a row for each `unit`."""
    unit: Unit
    sales: tuple[int, ...]
    censored: bool = False
    period: Unit = "day"
    """That of the data, also where seeds are paired."""


def replays(
    grid: Grid, workers: int, scheduler: str | None, progress: Progress | None
) -> Iterator[list[Replay]]:
    """Each combination's replays, by seed. None begins until every combination is known to be valid."""
    combinations = grid.combinations
    for combination in combinations[1:]:
        next(grid.scenarios(combination, grid.seeds))
    # Any combination may name any of the user's models.
    require_unshared(grid.scenario.changed(models=[*grid.scenario.settings.models, *grid.scenario.own]))
    # They are made here, as that may read files which a worker does not have.
    jobs = ((scenario,) for each in combinations for scenario in grid.scenarios(each, grid.seeds))
    batch = []
    for done, replay in enumerate(run_jobs(_replayed, jobs, workers, scheduler), start=1):
        batch.append(replay)
        if progress:
            progress(done / len(combinations) / len(grid.seeds))
        if len(batch) == len(grid.seeds):
            yield batch
            batch = []


def paired(batch: Sequence[Replay]) -> Paired:
    """Over seeds, as far as they drew different sales.

    Repeats of one history are no new evidence, so they are averaged, and paired over its days.
    """
    distinct = {replay.sales: replay for replay in batch}
    censored = any("censored" in replay.scores for replay in batch)
    if len(distinct) > 1:
        by_seed = {replay.seed: replay.scores.mae for replay in distinct.values()}
        return Paired(pd.DataFrame(by_seed).T, "seed", tuple(distinct), censored, batch[0].unit)
    return Paired(
        pd.concat(each.daily for each in batch).groupby(level=0).mean(),
        batch[0].unit,
        tuple(distinct),
        censored,
        batch[0].unit,
    )


def paired_costs(batch: Sequence[Replay]) -> Paired | None:
    """As `paired`, of each seed's whole cost or of each day's. None without [ordering]."""
    as_errors = [
        each._replace(scores=each.costs.assign(mae=each.costs.cost), daily=each.daily_costs)
        for each in batch
        if each.costs is not None and each.daily_costs is not None
    ]
    if not as_errors:
        return None
    return paired(as_errors)._replace(censored=any("cost_censored" in each.scores for each in as_errors))


def _replayed(scenario: Scenario) -> Replay:
    results = Simulation(scenario, detail="scores").run()
    models, sold = list(results.scored_models), results.scored_forecasts
    if sold.empty:
        raise InputError(f"{scenario.name}: {scenario.why_unscored()}")
    overall = summary(results).set_index("model")
    scores = overall.loc[models, METRICS]
    horizons = results.metrics.query("branch == ''")
    totals = horizons.assign(missed=horizons.mae * horizons.days).groupby("model")[["missed", "days"]].sum()
    scores["mae_all_horizons"] = totals.missed / totals.days
    if scenario.truth:
        scores["noise_floor"] = overall.mae[NOISE_FLOOR]
    if is_censored(results.metrics):
        scores["censored"] = True
    daily = loss_series(losses(scored_rows(add_unadjusted(results.forecasts, models)), ["date", "model"]))
    sales = int(pd.util.hash_pandas_object(sold.filter([*KEYS, "actual", "stock"]), index=False).sum())
    seed = scenario.settings.seed
    replay = Replay(
        seed, scores, daily[models], recovery(results), sales, scenario.is_synthetic, results.frequency.unit
    )
    if results.orders is None or results.costs is None:
        return replay
    costs = results.costs.query("branch == ''").set_index("model").filter([*COSTS, "censored"])
    costs = costs.rename(columns={"censored": "cost_censored"})
    return replay._replace(costs=costs, daily_costs=daily_costs(results.orders))
