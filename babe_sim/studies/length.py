"""The replays of a length study. Many of its splits are cut from one replay's ledger, and scored from it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from babe_sim.arrays import Ints
from babe_sim.data.history import History
from babe_sim.environment.split import Split
from babe_sim.execution.workers import run_jobs
from babe_sim.models.registry import scored_names
from babe_sim.scenario.scenario import Scenario
from babe_sim.scoring.censoring import censored, labelled, tally
from babe_sim.scoring.losses import QUANTILES, stock_of
from babe_sim.scoring.metrics import COUNTS, Terms, metrics, ratio, terms
from babe_sim.simulation.simulation import Simulation
from babe_sim.studies.plans import CURVE, Plan
from babe_sim.studies.references import add_unadjusted
from babe_sim.studies.windows import Windows


class Replay(NamedTuple):
    changes: dict[str, object]
    """To the scenario's settings."""
    split: Split
    origins: dict[str, Ints]
    """For each plan that it serves, the mornings whose forecasts are that plan's."""


def replay_lengths(
    scenario: Scenario,
    plans: Sequence[Plan],
    windows: Windows,
    workers: int,
    scheduler: str | None,
    progress: Callable[[float], object],
) -> Iterator[tuple[Plan, pd.DataFrame, pd.DataFrame]]:
    """Each plan with its ledger and metrics. A job is one replay of one shard."""
    history, shards = scenario.world().realised, scenario.shards
    replays = [*_last_months(scenario, plans), *_curve(scenario, windows)]
    jobs = (
        (part.changed(**each.changes), each.split) for part in map(scenario.part, shards) for each in replays
    )
    ledgers = run_jobs(_ledger, jobs, min(workers, len(shards) * len(replays)), scheduler)
    work = np.cumsum([len(each.split.days) for each in replays] * len(shards))
    by_name = {plan.name: plan for plan in plans}
    parts: defaultdict[str, list[pd.DataFrame]] = defaultdict(list)
    for replay, ledger, done in zip(replays * len(shards), ledgers, work / work[-1], strict=True):
        row, day = _cells(ledger, history)
        origin = day - ledger.horizon.to_numpy() + 1
        # A replay of the curve ends with its last origin, before the days that were forecast.
        ledger = ledger.assign(actual=history.sales[row, day], **history.stock_at(row, day))
        for name, origins in replay.origins.items():
            kept = np.isin(origin, origins) & np.isin(day, by_name[name].scored)
            if by_name[name].family == CURVE:
                kept &= origin >= windows.first_origins[row]
            parts[name].append(ledger[kept])
        progress(float(done))
    for plan in plans:
        ledger = pd.concat(parts.pop(plan.name))
        ledger = ledger.sort_values(["date", "branch", "product"], kind="stable", ignore_index=True)
        yield plan, ledger, _metrics(ledger, history, plan, scored_names(scenario.models))


def _last_months(scenario: Scenario, plans: Sequence[Plan]) -> Iterator[Replay]:
    """Models that go on learning live through the same days in each test, so the longest holds the others."""
    tests = [plan for plan in plans if plan.family != CURVE]
    for group in [[plan] for plan in tests] if scenario.settings.freeze else [tests] * bool(tests):
        split = max(group, key=lambda plan: len(plan.scored)).split()
        yield Replay({}, split, {plan.name: split.origins for plan in group})


def _curve(scenario: Scenario, windows: Windows) -> Iterator[Replay]:
    # Rehearsals keep to `origin_every` as nearly as they can without passing over an origin.
    every = max(days for days in range(1, scenario.settings.origin_every + 1) if windows.step % days == 0)
    # No forecast follows a test day of its own, and one window's test days are another's training.
    changes: dict[str, object] = {"origin_every": every, "freeze": []}
    for split, origins in windows.replays(any(each.network for each in scenario.models.values())):
        yield Replay(changes, split, origins)


def _ledger(scenario: Scenario, split: Split) -> pd.DataFrame:
    simulation = Simulation(scenario, split=split, detail="scores")
    simulation.model.advance_to(len(split.days))
    return simulation.forecasts


def _cells(ledger: pd.DataFrame, history: History) -> tuple[Ints, Ints]:
    """Each forecast's series and day, as positions in the history."""
    return history.rows_of(ledger), pd.DatetimeIndex(history.dates).get_indexer(ledger.date)


def _metrics(ledger: pd.DataFrame, history: History, plan: Plan, scored: Sequence[str]) -> pd.DataFrame:
    """The table of a run's scorecard. MASE has one scale for all lengths: the days before the first test."""
    first = plan.scored[0]
    errors = np.abs(history.sales - history.seasonal_naive())[:, :first]
    scale = ratio(np.nansum(errors, axis=1), (~np.isnan(errors)).sum(axis=1))
    previous = pd.DataFrame(history.sales[:, first:].T).ffill().shift().to_numpy().T
    sums = np.zeros((len(scored), 1 + len(history.series), plan.horizon, len(Terms._fields)))
    for _, own in ledger.groupby("model"):
        for name, rows in add_unadjusted(own, scored).groupby("model"):
            row, day = _cells(rows, history)
            actual, forecast, quantiles = (rows[key].to_numpy() for key in ("actual", "forecast", QUANTILES))
            each = terms(actual, forecast, quantiles, previous[row, day - first], scale[row], stock_of(rows))
            np.add.at(sums[scored.index(name)], (1 + row, rows.horizon.to_numpy() - 1), each.T)
    sums[:, 0] = sums.sum(axis=1)
    model, series, ahead = np.indices(sums.shape[:-1]).reshape(3, -1)
    branches, products = np.array([("", ""), *history.series], dtype=object).T
    keys = {"model": np.array(scored)[model], "branch": branches[series], "product": products[series]}
    table = pd.DataFrame({**keys, "horizon": ahead + 1, **metrics(sums.reshape(-1, sums.shape[-1]).T)})
    tallies = tally(history.sales[:, plan.scored], **history.stock_at(slice(None), plan.scored)).sum(axis=2)
    return labelled(table.astype(dict.fromkeys(COUNTS, "int64")), censored(tallies)[series])
