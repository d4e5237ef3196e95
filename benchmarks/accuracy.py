"""Every forecaster on every task."""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import peer, product
from benchmarks.scores import score
from benchmarks.task import Task, read_table

FORECASTERS = [*product.MODELS, *peer.PEERS]
SCORES = ["day", "week", "pinball", "coverage", "inside"]


def accuracy(files: list[Path], forecasters: list[str], scratch: Path) -> pd.DataFrame:
    """A row for each forecaster and task, and one for each forecaster over all tasks."""
    tables = {}
    for name in forecasters:
        if name in product.MODELS:
            product.warm_up(scratch, name)
        table = pd.DataFrame([_replay(name, file, scratch) for file in files], [file.stem for file in files])
        tables[name] = pd.concat([table, pd.DataFrame([overall(table)], ["all"])])
    return pd.concat(tables, names=["forecaster", "task"])


def overall(tasks: pd.DataFrame) -> dict[str, float]:
    return {
        **np.exp(np.log(tasks[["day", "week", "pinball"]]).mean(skipna=False)),
        **tasks[["coverage", "inside"]].mean(),
        "CPU s": tasks["CPU s"].sum(),
        "peak MB": tasks["peak MB"].max(),
    }


def _replay(name: str, file: Path, scratch: Path) -> dict[str, float]:
    task = Task.of(read_table(file))
    if name in product.MODELS:
        cost = product.run(file, scratch / "run", name)
        forecasts = product.read_forecasts(task, scratch / "run", name)
    else:
        forecasts, _, cost = peer.run(name, "replay", file, scratch)
    scores = dict.fromkeys(SCORES, np.nan) | score(task, forecasts)
    print(f"{name} on {file.stem}: day {scores['day']:.3f}, week {scores['week']:.3f}", file=sys.stderr)
    return scores | {"CPU s": cost.cpu_seconds, "peak MB": cost.peak_mb}
