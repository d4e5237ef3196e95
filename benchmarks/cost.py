"""The reference job's cost beside the cheap peers', and how it grows."""

from pathlib import Path

import pandas as pd

from benchmarks import peer, product
from benchmarks.synthetic import shops
from benchmarks.task import SERIES, TEST_DAYS, read_table

SAMPLE = 20
ROUNDS = 5
PEER_JOBS = {
    "AutoETS, weekly forecasts": ("AutoETS", "weekly"),
    "SNARIMAX, daily forecasts": ("SNARIMAX", "replay"),
    "SNARIMAX, weekly forecasts": ("SNARIMAX", "weekly"),
}
# The synthetic job that is made ten times larger. A smaller one would mostly measure starting up.
BASE_SERIES, BASE_DAYS = 100, 2 * TEST_DAYS


def beside_peers(file: Path, scratch: Path) -> pd.DataFrame:
    """babe-sim's whole process, and each peer's models alone on a sample of the series, scaled up."""
    table = read_table(file)
    number = table.groupby(SERIES).ngroup()
    series = number.nunique()
    sampled = min(SAMPLE, series)
    table[number.isin([n * series // sampled for n in range(sampled)])].to_parquet(scratch / "sample.parquet")

    product.warm_up(scratch)
    ours = product.run(file, scratch / "run")
    rows = {"babe-sim": (series, ours.cpu_seconds, ours.peak_mb)}
    for label, (name, job) in PEER_JOBS.items():
        _, seconds, cost = peer.run(name, job, scratch / "sample.parquet", scratch)
        rows[label] = (sampled, seconds * series / sampled, cost.peak_mb)
    costs = pd.DataFrame(rows.values(), list(rows), ["series run", "CPU s", "peak MB"])
    costs["CPU ms a series"] = 1000 * costs["CPU s"] / series
    costs["babe-sim / this"] = ours.cpu_seconds / costs["CPU s"]
    return costs


def by_workers(file: Path, scratch: Path) -> pd.DataFrame:
    """The medians of runs that take turns, as a shared machine's speed drifts."""
    rounds = [
        {n: product.run(file, scratch / "run", workers=n).wall_seconds for n in (1, 2)} for _ in range(ROUNDS)
    ]
    seconds = pd.DataFrame(rounds).median()
    return pd.DataFrame({"wall s": seconds, "speed-up": seconds[1] / seconds}).rename_axis("workers")


def by_size(scratch: Path) -> pd.DataFrame:
    """Half of the days are scored, so ten times the days is also ten times the forecasts."""
    rows = {}
    for series, days in (
        (BASE_SERIES, BASE_DAYS),
        (10 * BASE_SERIES, BASE_DAYS),
        (BASE_SERIES, 10 * BASE_DAYS),
    ):
        shops(series, days).to_parquet(scratch / "shops.parquet")
        cost = product.run(scratch / "shops.parquet", scratch / "run", test_days=days // 2)
        rows[f"{series} series, {days} days"] = (cost.cpu_seconds, cost.peak_mb)
    costs = pd.DataFrame(rows.values(), list(rows), ["CPU s", "peak MB"])
    return costs.join((costs / costs.iloc[0]).set_axis(["CPU ratio", "memory ratio"], axis=1))
