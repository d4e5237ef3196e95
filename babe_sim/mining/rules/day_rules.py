"""Rules in which days are the baskets: the conditions under which a series sells much, or little."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import bdtrc, betainc

from babe_sim.arrays import Flags, Floats
from babe_sim.mining.days import NOT_DRIVERS
from babe_sim.mining.dependence import Dependence

OUTCOMES = ("high", "low")
LEAST_DAYS = 8
LEAST_SPELLS = 3
"""A condition that came only once or twice, as a month does, cannot be told from whatever else happened."""
LEAST_PROBABILITY = 0.5
MOST_CONDITIONS = 600
"""Every pair is counted, so the work grows as the square. The ones most related to sales are kept."""
FALSE_ALARMS = 0.05
"""The accepted chance of any rule at all among unrelated days."""
SECOND_CONDITION = 0.01
"""The p-value at which a pair of conditions counts as better than each alone."""
RULES_PER_OUTCOME = 2


class DayRule(NamedTuple):
    conditions: str
    level: str
    support: int
    days: int
    """On which the conditions held."""
    probability: float
    usual: float
    """The level's share of all days."""
    p_value: float


def day_rules(days: pd.DataFrame, among: int = 1) -> list[DayRule]:
    """A few rules of one or two conditions, for one series' rows of `trailing_days`, in order of date.

    `among` is the number of series that are searched, which share the allowance for false alarms.
    """
    conditions, numbers = {}, {}
    for driver, column in days.drop(columns=NOT_DRIVERS).items():
        for name, held in _conditions(str(driver), column):
            if held.sum() >= LEAST_DAYS and held[0] + (held[1:] > held[:-1]).sum() >= LEAST_SPELLS:
                conditions[name] = held
                if pd.api.types.is_numeric_dtype(column):
                    numbers[name] = column.rank(pct=True).fillna(0.5).to_numpy()
    if not conditions:
        return []
    table = pd.DataFrame(conditions)
    allowance = FALSE_ALARMS / among / len(OUTCOMES)
    return [
        rule
        for level in OUTCOMES
        for rule in _best(table, numbers, level, (days.level == level).to_numpy(), allowance)
    ]


def _conditions(driver: str, column: pd.Series) -> Iterator[tuple[str, Flags]]:
    name = driver.replace("_", " ")
    codes, values = pd.factorize(column, sort=True)
    if list(values) in ([0, 1], ["0", "1"], ["no", "yes"]):
        yield from ((f"no {name}", codes == 0), (name, codes == 1))
    elif pd.api.types.is_numeric_dtype(column) and len(values) > 3:
        numbers = column.to_numpy()
        low, high = (float(f"{cut:.4g}") for cut in np.nanquantile(numbers, [1 / 3, 2 / 3], method="nearest"))
        yield from ((f"{name} ≤ {low:g}", numbers <= low), (f"{name} > {high:g}", numbers > high))
    else:
        for code, value in enumerate(values):
            text = f"{value:g}" if isinstance(value, float) else str(value)
            yield text if driver == "weekday" and text.isalpha() else f"{name} = {text}", codes == code


def _best(
    conditions: pd.DataFrame, numbers: dict[str, Floats], level: str, outcome: Flags, allowance: float
) -> Iterator[DayRule]:
    """The surest rules that beat chance, each mostly about days that the earlier ones do not cover.

    `numbers` has the driver behind each condition that was cut from a number.
    """
    usual, tried = outcome.mean(), conditions.shape[1]
    held = conditions.to_numpy(np.float64)
    related = np.argsort(-((outcome - usual) @ held) / np.sqrt(held.sum(axis=0)), kind="stable")
    kept = np.sort(related[:MOST_CONDITIONS])
    names, held = conditions.columns[kept], held[:, kept]

    # A condition paired with itself stands for that condition alone.
    days, hits = (held.T @ held).astype(int), (held[outcome].T @ held[outcome]).astype(int)
    alone = hits.diagonal() / days.diagonal()
    first, second = np.nonzero(np.triu((hits >= LEAST_DAYS) & (hits >= LEAST_PROBABILITY * days)))
    days, hits, single = days[first, second], hits[first, second], first == second
    p_values = bdtrc(hits - 1, days, usual)
    # Bonferroni's correction, with half the allowance for single conditions and half for pairs.
    limits = allowance / 2 / np.where(single, tried, max(tried * (tried - 1) / 2, 1))
    better = bdtrc(hits - 1, days, np.maximum(alone[first], alone[second])) < SECOND_CONDITION
    candidates = np.flatnonzero((p_values < limits) & (single | better))

    spells, covered, shown = Dependence(time=np.arange(len(outcome))), np.zeros(len(outcome), bool), 0
    for at in candidates[np.argsort(p_values[candidates], kind="stable")]:
        holds = held[:, first[at]] * held[:, second[at]] > 0
        fresh = holds & ~covered
        if fresh.sum() < days[at] / 2 or outcome[fresh].mean() < LEAST_PROBABILITY:
            continue
        # So far days were taken as independent, which flatters a rule that rests on a few long spells.
        finer = numbers.get(names[first[at]]) if single[at] else None
        design_effect = spells.local_design_effect(
            holds.astype(np.float64), outcome.astype(np.float64), finer
        )
        p_value = betainc(hits[at] / design_effect, (days[at] - hits[at]) / design_effect + 1, usual)
        if p_value >= limits[at]:
            continue
        text = " & ".join(sorted({names[first[at]], names[second[at]]}, key=str.casefold))
        yield DayRule(text, level, int(hits[at]), int(days[at]), hits[at] / days[at], usual, p_value)
        covered, shown = covered | holds, shown + 1
        if shown == RULES_PER_OUTCOME:
            return
