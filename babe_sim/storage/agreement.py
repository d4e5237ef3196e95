"""Whether a repeated run's forecasts are those in the stored ledger, checked a pool at a time."""

from collections.abc import Iterable, Iterator

import numpy as np
import pandas as pd
from pyarrow.parquet import read_metadata

from babe_sim.data.check.finding import counted
from babe_sim.scoring.losses import origins
from babe_sim.simulation.results import Results
from babe_sim.storage.record import LABELS, LEDGER, StoredRun

KEYS = ["date", *LABELS, "horizon"]

ROUNDING = 1e-9
"""A smaller difference, relative or absolute, is put down to another processor's arithmetic."""


class LedgerAgreement:
    def __init__(self, run: StoredRun) -> None:
        self._path, self._problem, self._stored = run.folder / LEDGER, "", 0
        self._frequency = run.frequency
        try:
            self._stored = read_metadata(self._path).num_rows
        except (OSError, ValueError):
            self._problem = "is missing or damaged"
        if not self._problem and run.has_changed(LEDGER, self._path):
            self._problem = "is not the ledger that the run wrote"
        self._made, self._shared, self._is_exact = 0, 0, True
        self._differing: list[pd.DataFrame] = []

    def last_morning(self) -> str | None:
        """The day on which the stored ledger's last forecast was issued."""
        if self._problem or not self._stored:
            return None
        rows = pd.read_parquet(self._path, columns=["date", "horizon"])
        return f"{origins(rows, self._frequency).max():%F}"

    def watching(self, parts: Iterable[Results]) -> Iterator[Results]:
        """The same parts. Each is compared as it passes, before the stored ledger can be replaced."""
        for part in parts:
            self._made += len(part.forecasts)
            if not self._problem and len(part.forecasts):
                self._compare(part.forecasts)
            yield part

    def verdict(self) -> str:
        if self._problem:
            return f"The forecasts were not compared, as {self._path} {self._problem}."
        if not self._shared:
            return f"No forecast is for the same day, series and model as one in {self._path}."
        alone = {"new ledger": self._made - self._shared, "stored ledger": self._stored - self._shared}
        rest = "".join(f" Only in the {where}: {count:,}." for where, count in alone.items() if count)
        shared = counted(self._shared, "forecast")
        if not self._differing:
            how = "exactly" if self._is_exact else "apart from rounding"
            return f"The same as in {self._path}, {how}: {shared}.{rest}"
        found = pd.concat(self._differing)
        return (
            f"Not the same as in {self._path}: {found['size'].sum():,} of {shared} differ, by up to "
            f"{found['max'].max():.4g}, from {found['first'].min():%F} on. They are by "
            f"{', '.join(found.index.unique())}.{rest}"
        )

    def _compare(self, made: pd.DataFrame) -> None:
        filters = [(label, "in", set(made[label].unique())) for label in ("branch", "product")]
        stored = pd.read_parquet(self._path, filters=filters)
        amounts = [
            name for name in made.select_dtypes(float) if name in stored and name not in ("actual", "stock")
        ]
        both = made[KEYS + amounts].merge(stored[KEYS + amounts], on=KEYS, suffixes=("", " stored"))
        new, old = both[amounts].to_numpy(), both[[f"{name} stored" for name in amounts]].to_numpy()
        self._shared += len(both)
        self._is_exact &= np.array_equal(new, old, equal_nan=True)
        differs = ~np.isclose(new, old, ROUNDING, ROUNDING, equal_nan=True).all(axis=1)
        if differs.any():
            rows = both.assign(gap=np.nan_to_num(np.abs(new - old)).max(axis=1))[differs]
            by_model = rows.groupby("model", sort=False)
            self._differing.append(by_model.gap.agg(["size", "max"]).assign(first=by_model.date.min()))
