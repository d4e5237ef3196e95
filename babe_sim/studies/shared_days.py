"""The series-days that two runs both scored, and each run's errors on them."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.errors import InputError
from babe_sim.models.registry import NETWORKS, unadjusted
from babe_sim.scoring.metrics import Terms, terms
from babe_sim.storage.stored_run import StoredRun
from babe_sim.studies.unadjusted import unadjusted_forecasts

QUANTILES = ["q10", "q30", "q70", "q90"]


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
            raise InputError(f"{run.folder}: this run has scored no day yet. Carry it on with --resume.")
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
            tuple(model for model in self.models if model in other.models),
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


def actuals(run: StoredRun, extent: Extent) -> Floats:
    """By series, day and horizon. NaN where the run scored nothing."""
    sales = np.full(extent.shape, np.nan)
    for rows, cells in map(extent.locate, run.scored()):
        sales[cells] = rows.actual
    return sales


def daily_terms(run: StoredRun, extent: Extent, shared: Flags) -> pd.DataFrame:
    """The `Terms` of the shared cells, summed over the series, by `model, horizon, date`."""
    sums = pd.DataFrame()
    for inside, cells in map(extent.locate, run.scored("estimate", "forecast", *QUANTILES)):
        rows = inside[shared[cells]]
        networks = rows[rows.model.isin(NETWORKS)]
        alone = networks.assign(
            model=networks.model.cat.rename_categories({name: unadjusted(name) for name in NETWORKS}),
            forecast=unadjusted_forecasts(networks),
            **dict.fromkeys(QUANTILES, np.nan),
        )
        parts = [part for part in (sums, _summed(rows), _summed(alone)) if len(part)]
        if parts:
            sums = pd.concat(parts).groupby(["model", "horizon", "date"], as_index=False).sum()
    return sums


def _summed(rows: pd.DataFrame) -> pd.DataFrame:
    unknown = np.array(np.nan)
    each = terms(
        rows.actual.to_numpy(), rows.forecast.to_numpy(), rows[QUANTILES].to_numpy(), unknown, unknown
    )
    table = pd.DataFrame(each.T, rows.index, list(Terms._fields))
    sums = table.groupby([rows.model, rows.horizon, rows.date], observed=True).sum()
    return sums.reset_index().astype({"model": str})
