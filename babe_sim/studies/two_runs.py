"""Two finished runs, side by side on the series-days that both scored."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.errors import InputError
from babe_sim.models.registry import RULE_OF_THUMB, model, scored_names
from babe_sim.scenario.settings import Settings
from babe_sim.scoring.censoring import NO_VERDICT, censored, labelled, tally
from babe_sim.scoring.losses import QUANTILES, losses, scores
from babe_sim.scoring.metrics import Terms
from babe_sim.scoring.significance import FEWEST_DAYS
from babe_sim.storage.record import StoredRun, flattened
from babe_sim.studies.comparisons import LONG_RUN, EffectSize, significance_tests
from babe_sim.studies.references import add_unadjusted
from babe_sim.studies.two_costs import compare_costs

METRICS = ["days", "mae", "mape", "mse", "rmse", "wape", "bias", "pinball", "coverage"]

Outcomes = dict[str, Floats]
"""A ledger's `actual`, and any `sold_out` and `stock`, by series, day and horizon. NaN is unscored."""


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    a: StoredRun
    b: StoredRun
    settings: pd.DataFrame
    """`setting, a, b`, where they differ."""
    metrics: pd.DataFrame
    """`run, model, horizon` and the metrics."""
    tests: pd.DataFrame
    verdict: tuple[str, ...]
    """A sentence for each pair of models."""
    notes: tuple[str, ...]
    """What the verdict rests on."""
    costs: pd.DataFrame | None = None
    """If both runs ordered stock: each pair of models' costs, and what A saves against B."""
    cost_verdict: tuple[str, ...] = ()

    @property
    def censored(self) -> bool:
        """Whether sold-out days leave either run's scores unfit for a verdict."""
        return "censored" in self.metrics

    def __repr__(self) -> str:
        return f"<Comparison of {self.a.folder} with {self.b.folder}>"


@dataclass(frozen=True, eq=False)
class Extent:
    """The axes of what a run scored."""

    series: pd.Index
    dates: pd.Index
    horizons: pd.Index
    models: tuple[str, ...]

    @classmethod
    def of(cls, run: StoredRun) -> Self:
        series, dates, horizons, models = set(), set(), set(), []
        for rows in run.scored():
            series.update(rows[["branch", "product"]].drop_duplicates().itertuples(index=False, name=None))
            dates.update(rows.date.unique())
            horizons.update(rows.horizon.unique())
            models += list(rows.model.unique())
        if not series:
            raise InputError(
                f"{run.folder}: this run has scored no {run.frequency.unit} yet. Carry it on with --resume."
            )
        names = pd.MultiIndex.from_tuples(sorted(series))
        return cls(names, pd.Index(sorted(dates)), pd.Index(sorted(horizons)), tuple(dict.fromkeys(models)))

    def __str__(self) -> str:
        days = f"{self.dates[0]:%Y-%m-%d} to {self.dates[-1]:%Y-%m-%d}"
        return f"{len(self.series):,} series, such as {' / '.join(self.series[0])!r}, from {days}"

    def __and__(self, other: "Extent") -> "Extent":
        return Extent(
            self.series.intersection(other.series),
            self.dates.intersection(other.dates),
            self.horizons.intersection(other.horizons),
            tuple(name for name in self.models if name in other.models),
        )

    @property
    def shape(self) -> tuple[int, int, int]:
        return len(self.series), len(self.dates), len(self.horizons)

    def locate(self, rows: pd.DataFrame) -> tuple[pd.DataFrame, tuple[Ints, ...]]:
        """The rows that lie within it, and their positions on the three axes."""
        series = self.series.get_indexer(pd.MultiIndex.from_frame(rows[["branch", "product"]]))
        days, horizons = self.dates.get_indexer(pd.Index(rows.date)), pd.Index(rows.horizon)
        positions = np.stack([series, days, self.horizons.get_indexer(horizons)])
        inside = (positions >= 0).all(axis=0)
        return rows[inside], tuple(positions[:, inside])


def compare(run_a: str | Path, run_b: str | Path) -> Comparison:
    """Compare two run folders on the series-days that both scored, or raise `InputError`."""
    a, b = StoredRun.open(run_a), StoredRun.open(run_b)
    if (unit := a.frequency.unit) != b.frequency.unit:
        raise InputError(
            f"{a.folder} forecasts {unit}s, and {b.folder} {b.frequency.unit}s. Compare runs of one period."
        )
    of_a, of_b = Extent.of(a), Extent.of(b)
    both = of_a & of_b
    known_a, known_b = _outcomes(a, both), _outcomes(b, both)
    sold_a, sold_b = known_a["actual"], known_b["actual"]
    shared = ~np.isnan(sold_a) & ~np.isnan(sold_b)
    if not shared.any():
        raise InputError(
            f"The runs share no scored {unit}s. {a.folder} has {of_a}, and {b.folder} has {of_b}. "
            f"Compare runs of the same series whose test {unit}s overlap."
        )
    notes = [
        f"Both runs scored {shared.any(axis=2).sum():,} series-{unit}s, of {shared.any(axis=(1, 2)).sum():,} "
        f"series from {both.dates[0]:%Y-%m-%d} to {both.dates[-1]:%Y-%m-%d}. Only those count."
    ]
    if differing := (shared & (sold_a != sold_b)).any(axis=2).sum():
        notes.append(
            f"The actual sales differ on {differing:,} of them, as after an intervention. Each run is scored "
            "against its own, so less error may mean easier sales rather than a better model."
        )
    known = {"A": _completed(known_a, known_b), "B": _completed(known_b, known_a)}
    unfit = {name: _is_censored(each, shared) for name, each in known.items()}
    pairs = [(name, name) for name in both.models]
    if (leading := (_leading(a, of_a), _leading(b, of_b))) not in pairs:
        pairs.insert(0, leading)
        notes.append("The runs are led by different models, so those are compared first.")
    days = pd.concat(
        [
            _daily_losses(run, both, shared, known[name].get("stock")).assign(run=name)
            for name, run in (("A", a), ("B", b))
        ],
        ignore_index=True,
    )
    tests = _tests(days, pairs, any(unfit.values()))
    table = _metrics(days, list(dict.fromkeys(_scored(a, of_a) + _scored(b, of_b))))
    table = labelled(table, table.run.map(unfit).to_numpy(bool))
    nearest = tests[tests.horizon == tests.horizon.min()]
    deciding = nearest[(nearest.test == LONG_RUN) & (nearest.metric == "absolute")]
    verdict = tuple(_sentence(test, unit) for test in deciding.to_dict("records"))
    verdict = (a.frequency.worded(NO_VERDICT),) if any(unfit.values()) else verdict
    if a.has_orders != b.has_orders:
        notes.append(
            f"Only {'A' if a.has_orders else 'B'} orders stock, so no costs are compared. "
            "Its models learnt from their own shelves, and are scored against the demand."
        )
    found = Comparison(a, b, _differences(a, b), table, tests, verdict, tuple(notes))
    if not (a.has_orders and b.has_orders):
        return found
    sold_out = any((each["sold_out"][shared] == 1).any() for each in known.values() if "sold_out" in each)
    shelves = list(dict.fromkeys([leading, *pairs, (RULE_OF_THUMB, RULE_OF_THUMB)]))
    costs, sentences = compare_costs(a, b, both.series, both.dates, shelves, sold_out)
    return replace(found, costs=costs, cost_verdict=sentences)


def _scored(run: StoredRun, extent: Extent) -> tuple[str, ...]:
    """The names under which its models were scored. Older records leave that to the registry."""
    return tuple(
        run.record.get("scored_models") or scored_names({name: model(name) for name in extent.models})
    )


def _outcomes(run: StoredRun, extent: Extent) -> Outcomes:
    found = {"actual": np.full(extent.shape, np.nan)}
    for rows, cells in map(extent.locate, run.scored()):
        for name in rows.columns.intersection(["actual", "sold_out", "stock"]):
            if name not in found:
                found[name] = np.full(extent.shape, np.nan)
            found[name][cells] = rows[name]
    return found


def _completed(own: Outcomes, other: Outcomes) -> Outcomes:
    """What only the other run knows of the stock holds for this one too, wherever they sold the same."""
    same = own["actual"] == other["actual"]
    return own | {name: np.where(same, other[name], np.nan) for name in other.keys() - own.keys()}


def _is_censored(known: Outcomes, shared: Flags) -> bool:
    if "sold_out" not in known:
        return False
    counts = tally(np.where(shared, known["actual"], np.nan), known["sold_out"] == 1, known.get("stock"))
    return bool(censored(counts.sum(axis=(2, 3)))[0])


def _daily_losses(run: StoredRun, extent: Extent, shared: Flags, stock: Floats | None) -> pd.DataFrame:
    """The losses of the shared cells, summed over the series, by `model, horizon, date`."""
    keys, sums = ["model", "horizon", "date"], pd.DataFrame()
    for inside, cells in map(extent.locate, run.scored("estimate", "forecast", *QUANTILES)):
        inside = inside if stock is None else inside.assign(stock=stock[cells])
        if len(rows := inside[shared[cells]]):
            sums = (
                pd.concat([sums, losses(add_unadjusted(rows, run.record.get("scored_models", ())), keys)])
                .groupby(level=[0, 1, 2])
                .sum()
            )
    return sums.reset_index(names=keys).astype({"model": str})


def _leading(run: StoredRun, extent: Extent) -> str:
    """The first model that the user named, with the baselines last. The ledger has another order.

    It is not the most accurate, since choosing by the errors that are then tested would bias the test.
    """
    named = [name for name in run.settings.get("models", ()) if name in extent.models]
    return min([*named, *extent.models], key=lambda name: model(name).is_baseline)


def _differences(a: StoredRun, b: StoredRun) -> pd.DataFrame:
    # An older record lacks the keys that came later, and ran as their defaults do.
    defaults = dict(flattened(Settings().model_dump(mode="json")))
    first, second = defaults | a.settings, defaults | b.settings
    if not all(run.record["scenario"].get("market") for run in (a, b)):
        first, second = map(_market_folded, (first, second))
    names = [name for name in first | second if first.get(name) != second.get(name)]
    rows = [(name, _written(first.get(name)), _written(second.get(name))) for name in names]
    return pd.DataFrame(rows, columns=["setting", "a", "b"])


def _market_folded(settings: dict[str, Any]) -> dict[str, Any]:
    """With one entry in place of a market's many keys."""
    kept = {name: value for name, value in settings.items() if not name.startswith("market.")}
    return kept | ({"market": "declared"} if len(kept) < len(settings) else {})


def _written(value: object) -> str:
    """
    >>> _written(["sky", "heat"]), _written([{"kind": "closure", "days": 3}]), _written(None)
    ('sky, heat', '(kind closure, days 3)', 'not set')
    """
    if isinstance(value, dict):
        given = (f"{name} {_written(each)}" for name, each in value.items() if each is not None)
        return f"({', '.join(given)})"
    if isinstance(value, list):
        return ", ".join(map(_written, value)) or "none"
    return "not set" if value is None else str(value)


def _metrics(days: pd.DataFrame, models: list[str]) -> pd.DataFrame:
    sums = days.groupby(["run", "model", "horizon"])[list(Terms._fields)].sum()
    table = scores(sums)[METRICS].astype({"days": int}).reset_index()
    table["place"] = table.model.map(models.index)
    return table.sort_values(["horizon", "place", "run"], ignore_index=True).drop(columns="place")


def _tests(days: pd.DataFrame, pairs: list[tuple[str, str]], unfit: bool) -> pd.DataFrame:
    """Each horizon stands as a split of its own, so a longer one does not weaken the verdict."""
    days = days.assign(split=days.horizon, model=days.run + days.model)
    horizons = days.horizon.unique()
    splits = pd.DataFrame({"split": horizons, "family": horizons, "trained_on_later_days": False})
    tests = significance_tests(
        days, splits, [(f"A{a}", f"B{b}") for a, b in pairs], one_origin=False, censored=unfit
    )
    tests = tests.assign(model_a=tests.model_a.str[1:], model_b=tests.model_b.str[1:])
    return tests.drop(columns=["split", "trained_on_later_days"])


def _sentence(test: dict[Any, Any], unit: str) -> str:
    effect = EffectSize(test["effect"], test["effect_low"], test["effect_high"], test["p_holm"])
    model_a, model_b = test["model_a"], test["model_b"]
    size = f"{model_a} in A has {effect.against('in B' if model_a == model_b else f'{model_b} in B')}"
    if effect.is_clear:
        return f"{'A' if effect.change < 0 else 'B'} is better: {size}."
    if not effect.change:
        return f"No difference: {size}."
    if np.isnan(effect.p_value):
        return f"Too little to tell, since a test needs {FEWEST_DAYS} {unit}s: {size}."
    return f"The data cannot tell: {size}{effect.caveat}."
