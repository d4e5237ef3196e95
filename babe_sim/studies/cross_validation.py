"""Nixtla's cross-validation frame of any ledger: a replay's, a study's, or a stored one."""

import json
from pathlib import Path

import pandas as pd

from babe_sim.data.frequency import Frequency
from babe_sim.errors import InputError, suggest
from babe_sim.scoring.nixtla import cross_validation_frame
from babe_sim.simulation.results import Results
from babe_sim.storage.record import LEDGER, recorded_frequency
from babe_sim.storage.swap import RECORD
from babe_sim.studies.runner import Study


def cross_validation(source: Results | Study | str | Path, split: str | None = None) -> pd.DataFrame:
    """The forecasts as `unique_id, ds, cutoff, y` and columns for each model, for `utilsforecast`.

    A path is a folder that a run or a study wrote, or its ledger. Of a study's several splits, name one.
    """
    if isinstance(source, str | Path):
        ledger, late_days, frequency = _stored(Path(source).expanduser())
    else:
        ledger, late_days = source.forecasts, source.scenario.settings.knowledge.late_days
        frequency = source.frequency
    if "split" in ledger:
        ledger = _one_split(ledger, split)
    elif split is not None:
        raise InputError("Only a study has splits, and this is a run. Leave out `split`.")
    return cross_validation_frame(ledger, late_days, frequency)


def _stored(path: Path) -> tuple[pd.DataFrame, int, Frequency]:
    """A ledger, the periods by which its sales came in late, and their length."""
    path = path / LEDGER if path.is_dir() else path
    try:
        ledger = pd.read_parquet(path)
    except (OSError, ValueError):
        ledger = pd.DataFrame()
    if not {"date", "branch", "product", "model", "horizon", "forecast", "actual"} <= set(ledger):
        raise InputError(f"{path} is missing, or is no ledger. Give a folder that a run or a study wrote.")
    try:
        record = json.loads(path.with_name(RECORD).read_bytes())
        return ledger, record["scenario"]["knowledge"]["late_days"], recorded_frequency(record)
    except (OSError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{path}: the cutoffs depend on how late the sales came in. Put its {RECORD} beside it."
        ) from None


def _one_split(ledger: pd.DataFrame, split: str | None) -> pd.DataFrame:
    """Splits overlap, so together they would give one series, day and cutoff several rows."""
    forward = list(ledger.split[~ledger.trained_on_later_days].unique())
    if not forward or (split not in forward and (ledger.split == split).any()):
        remedy = f"Choose one such as {forward[0]!r}" if forward else "Use a holdout that is not random"
        raise InputError(f"A split that was trained on later days has no cutoff. {remedy}.")
    if split is None and len(forward) > 1:
        raise InputError(f"The study has several splits. Name one of {', '.join(map(repr, forward))}.")
    if split is not None and split not in forward:
        raise InputError(f"There is no split {split!r}. {suggest(split, forward)}")
    return ledger[ledger.split == (split or forward[0])]
