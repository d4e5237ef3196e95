"""One synthetic scenario, replayed in the markets of several seeds."""

from dataclasses import dataclass

import pandas as pd
from scipy import stats

from babe_sim.errors import InputError
from babe_sim.models.own import Makers
from babe_sim.scenario.scenario import Scenario
from babe_sim.simulation.model import Progress
from babe_sim.studies.grid import Grid
from babe_sim.studies.ranking import Ranking
from babe_sim.studies.replays import Replay, paired, paired_costs, replays
from babe_sim.studies.savings import SHARES, savings
from babe_sim.studies.sweep_costs import cost_cell, cost_verdict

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
    ranking: pd.DataFrame
    """The models, the best first, each with its paired difference from the best."""
    verdict: list[str]
    """Sentences: which model is best, and how sure that is."""
    savings: pd.DataFrame | None = None
    """With [ordering]: each model's mean cost, and what it saves against the rule of thumb."""

    def __repr__(self) -> str:
        return f"<{self.seeds.seed.nunique()} replications of {self.scenario.name}>"


def replicate(
    scenario: Scenario,
    count: int,
    workers: int = 1,
    progress: Progress | None = None,
    *,
    scheduler: str | None = None,
    forecasters: Makers | None = None,
) -> Replications:
    """Replay a synthetic scenario with its own seed and those that follow it, `count` in all."""
    if scenario.truth is None:
        raise InputError(
            f"{scenario.name} has only the one history that was recorded, so every seed would replay the "
            "same sales. Replicate a synthetic market, such as competitor, or use `babe-sim study folds`."
        )
    if count < 2 or workers < 1:
        raise InputError("An interval needs a count of 2 or more, and at least 1 worker. Ask for more.")
    grid = Grid.of(scenario.with_forecasters(forecasters), {}, count)
    (batch,) = replays(grid, workers, scheduler, progress)
    seeds, evidence = pd.concat(map(_measures, batch), ignore_index=True), paired(batch)
    ranking = Ranking.of_models(evidence.losses, evidence.unit, evidence.censored)
    verdict = [ranking.sentence()]
    if len(evidence.sales) < count:
        verdict.append("Some seeds drew the very same sales, which count once. Give the market some noise.")
    elif not ranking.is_clear:
        verdict.append(ranking.advice)
    saved = None
    if costs := paired_costs(batch):
        verdict = cost_verdict([cost_cell({}, costs)]) + verdict
        scores = [each.costs for each in batch if each.costs is not None]
        saved = savings(costs.losses, costs.unit, costs.censored, scores)
    return Replications(grid.scenario, seeds, summarised(seeds), ranking.by_model(), verdict, saved)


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
    table["high"] = table.high.mask(table.measure.isin(SHARES), table.high.clip(upper=1))
    is_excess = table.measure == EXCESS
    excess = table["mean"].where(is_excess).groupby([table.change, table.model]).transform("max")
    table = table.assign(low=table.low.where(is_excess, table.low.clip(lower=0)), excess=excess)
    return table.sort_values(["change", "measure", "excess"], ignore_index=True).drop(columns="excess")


def _measures(replay: Replay) -> pd.DataFrame:
    mae, floor = replay.scores.mae, replay.scores.noise_floor
    measures = {"mae": mae, "ratio_to_noise_floor": mae / floor.where(floor > 0)}
    if replay.costs is not None:
        measures |= {name: replay.costs[name] for name in ("cost", "wasted", *SHARES)}
    rows = [
        (measure, 0, "", model, value, "")
        for measure, values in measures.items()
        for model, value in values.items()
    ]
    for row in replay.recovery.to_dict("records"):
        keys = (row["change"], row["intervention"], row["model"])
        rows += [(DAYS, *keys, row["days"], row["outcome"]), (EXCESS, *keys, row["excess_error"], "")]
    table = pd.DataFrame(rows, columns=[*KEYS, "value", "outcome"])
    table.insert(0, "seed", replay.seed)
    return table
