"""The costs of two finished runs that both ordered stock, on the series and days that they share."""

import pandas as pd

from babe_sim.scoring.losses import every_period
from babe_sim.storage.record import StoredRun
from babe_sim.studies.savings import Saving, understated

PRICES = ("ordering.margin", "ordering.waste")


def compare_costs(
    a: StoredRun,
    b: StoredRun,
    series: pd.Index,
    dates: pd.Index,
    pairs: list[tuple[str, str]],
    censored: bool,
) -> tuple[pd.DataFrame, tuple[str, ...]]:
    """A row for each pair of models, and sentences on the first pair. A `saving` is A's against B."""
    # Stock also expires on closed days, which are never scored.
    days, unit = every_period(pd.Series(0, dates), a.frequency).index, a.frequency.unit
    in_a, in_b = (_daily_costs(run, series).reindex(days).fillna(0) for run in (a, b))
    found = [Saving.of(in_a[x].to_numpy(), in_b[y].to_numpy(), unit, censored) for x, y in pairs]
    columns = ["model_a", "model_b", "cost_a", "cost_b", "saving", "saving_low", "saving_high"]
    table = pd.DataFrame([(*pair, *each) for pair, each in zip(pairs, found, strict=True)], columns=columns)
    (model_a, model_b), first = pairs[0], found[0]
    gap = f"{first.size} {'less' if first.amount > 0 else 'more'} than" if first.amount else "the same as"
    rival = "in B" if model_a == model_b else f"by {model_b} in B"
    sentences = [f"Ordering by {model_a} in A costs {gap} {rival}."]
    sentences.append(understated(unit) if censored else first.certainty(unit))
    if _prices(a) != _prices(b):
        sentences.append("The runs price waste or lost sales differently, so cheaper need not mean better.")
    return table, tuple(sentences)


def _daily_costs(run: StoredRun, series: pd.Index) -> pd.DataFrame:
    parts = []
    for rows in run.orders():
        shared = rows[pd.MultiIndex.from_frame(rows[["branch", "product"]]).isin(series)]
        parts.append(shared.astype({"model": str}).groupby(["date", "model"]).cost.sum())
    return pd.concat(parts).groupby(level=[0, 1]).sum().unstack()


def _prices(run: StoredRun) -> dict[str, object]:
    return {key: value for key, value in run.settings.items() if key.startswith(PRICES)}
