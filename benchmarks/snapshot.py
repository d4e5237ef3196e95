"""A net for changes that should alter no result: `python -m benchmarks.snapshot FOLDER`.

The first call records every model's tables on a few scenarios. Later calls compare with that record.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer
from pandas.testing import assert_frame_equal

from babe_sim import Scenario, Simulation, explain, forecast, study

TABLES = ("forecasts", "metrics", "rankings", "receipts", "effects", "edges", "growth", "without_weather")

INTERVENTIONS = [
    {"kind": "ramp", "start": "2024-05-01", "end": "2024-05-20", "factor": 1.5, "branch": "Hill"},
    {"kind": "shift", "start": "2024-05-10", "end": "2024-06-10", "factor": 0.7},
    {"kind": "closure", "start": "2024-06-03", "end": "2024-06-05"},
    {"kind": "driver", "start": "2024-06-12", "driver": "promotion", "value": 1, "product": "pies"},
]
VARIANTS: dict[str, dict[str, Any]] = {
    "far": {"horizon": 16},
    "frozen-network": {"horizon": 3, "freeze": "network"},
    "frozen-adjustment": {"horizon": 3, "freeze": "adjustment"},
    "late": {"horizon": 3, "knowledge": {"late_days": 2, "afterwards": ["sky", "temperature"]}},
    "interventions": {"horizon": 2, "interventions": INTERVENTIONS},
}


def main(folder: Path) -> None:
    """Record the tables that the folder lacks, and compare the others."""
    folder.mkdir(parents=True, exist_ok=True)
    differing = 0
    for name, table in _tables():
        if not (path := folder / f"{name}.parquet").exists():
            table.to_parquet(path)
            continue
        try:
            assert_frame_equal(table, pd.read_parquet(path), rtol=1e-7, atol=1e-7, check_dtype=False)
        except AssertionError as difference:
            differing += 1
            print(f"{name}: {str(difference)[:300]}\n")
    print(f"{differing} tables differ.")
    raise typer.Exit(differing > 0)


def _tables() -> Iterator[tuple[str, pd.DataFrame]]:
    shop = Scenario.from_frame(_synthetic_shop(), test_days=90)
    scenarios = {name: shop.changed(**settings) for name, settings in VARIANTS.items()}
    scenarios |= {name: Scenario.load(name, test_days=190) for name in ("yaz-morning", "tired-promotion")}
    for name, scenario in scenarios.items():
        simulation = Simulation(scenario)
        simulation.step()
        results = simulation.fork().run()
        yield from ((f"{name}-{table}", getattr(results, table)) for table in TABLES)
    yield "study", study("folds", shop).metrics
    yield "forecast", forecast(shop, days=10).table
    for model in ("dynamic", "classic"):
        yield f"receipt-{model}", explain(shop, "pies at Hill", model=model).receipt.to_frame("amount")


def _synthetic_shop(days: int = 200) -> pd.DataFrame:
    """With days off, empty cells, a late launch, a new value of a category and a number that leaps."""
    rng, day = np.random.default_rng(0), np.arange(days)
    dates = pd.date_range("2024-01-01", periods=days)
    drivers = {
        "promotion": rng.binomial(1, 0.3, days),
        "temperature": np.where(day % 23 == 5, np.nan, rng.normal(12, 4, days).round(1)),
        "sky": np.where((day > 140) & (day % 9 == 0), "hail", rng.choice(["sun", "rain"], days)),
        "flyers": rng.normal(100, 5, days).round() + 400 * (day > 150),
        "open": (dates.day_of_week != 4) & (day != 110),
    }
    usual = (20 + 15 * (dates.day_of_week == 5) + 12 * drivers["promotion"]) * drivers["open"]
    tables = [
        pd.DataFrame({"date": dates, "branch": branch, "product": product, **drivers})
        .assign(sales=rng.poisson(usual * size))
        .iloc[first:]
        for branch in ("Harbour", "Hill")
        for product, size, first in (("pies", 1, 0), ("tarts", 0.05, 0), ("buns", 3, 130))
    ]
    return pd.concat(tables, ignore_index=True)


if __name__ == "__main__":
    typer.run(main)
