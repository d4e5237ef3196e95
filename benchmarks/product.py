"""babe-sim as a user runs it: the command, and the ledger that it writes."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from babe_sim.models import registry
from benchmarks.measure import Cost, measure
from benchmarks.scores import WEEKLY_HORIZONS, Forecasts
from benchmarks.synthetic import shops
from benchmarks.task import HORIZON, SERIES, TEST_DAYS, Floats, Task

QUANTILES = ["q10", "q30", "forecast", "q70", "q90"]


def command(*arguments: object) -> Cost:
    return measure(Path(sys.executable).with_name("babe-sim"), *arguments)


def run(
    file: Path,
    out: Path,
    model: str = "dynamic",
    workers: int = 1,
    test_days: int = TEST_DAYS,
    every: int = 1,
    scheduler: str | None = None,
) -> Cost:
    # The first model is also scored without the weather, which would double a rival's fits or passes.
    models = f"naive,{model}" if registry.model(model.removesuffix(registry.ADJUSTED)).requires else model
    options = ["--test-days", test_days, "--horizon", HORIZON, "--origin-every", every]
    options += ["--scheduler", scheduler] if scheduler else ["--workers", workers]
    return command("run", file, *options, "--models", models, "--out", out)


def warm_up(folder: Path, model: str = "dynamic") -> None:
    """Compile the kernels, which happens once after installing and so is no part of a run's cost."""
    shops(series=2, days=120).to_parquet(file := folder / "warm-up.parquet")
    run(file, folder / "warm-up", model, test_days=28, every=7)
    if model == "dynamic":  # Only a forecast has to infer its drivers.
        command("forecast", file, "--days", 14, "--out", folder / "warm-up-forecast")


def read_forecasts(task: Task, out: Path, model: str, weekly: bool) -> Forecasts:
    ledger = pd.read_parquet(out / "forecasts.parquet", filters=[("model", "==", model)])
    ledger = ledger.astype(dict.fromkeys(SERIES, str)).assign(date=pd.to_datetime(ledger.date))
    dates = task.sales.index[task.start :]

    def by_day(rows: pd.DataFrame, column: str) -> Floats:
        table = rows.pivot(index="date", columns=SERIES, values=column)
        return table.reindex(index=dates, columns=task.sales.columns).to_numpy(float)

    day = ledger[ledger.horizon == 1]
    week = ledger[ledger.horizon == ledger.date.map(pd.Series(WEEKLY_HORIZONS, dates))]
    quantiles = np.stack([by_day(week, column) for column in QUANTILES], axis=-1)
    return Forecasts(None if weekly else by_day(day, "forecast"), by_day(week, "forecast"), quantiles)
