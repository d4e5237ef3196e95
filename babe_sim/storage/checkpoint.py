"""Checkpoints: a file for each pool, which holds its settings, its history and its agents' state."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count, repeat, takewhile
from pathlib import Path

import numpy as np
import pandas as pd

from babe_sim.data.check.finding import some
from babe_sim.data.frequency import Frequency
from babe_sim.data.history import History, Series
from babe_sim.environment.truth import Truth
from babe_sim.errors import InputError
from babe_sim.models.state import State
from babe_sim.scenario.loading import built_in_market
from babe_sim.scenario.scenario import Scenario
from babe_sim.scoring.losses import origins
from babe_sim.simulation.simulation import Coming
from babe_sim.storage.archive import FORMAT_VERSION, SavedPool
from babe_sim.storage.record import StoredRun
from babe_sim.storage.swap import reading, recover

FINISHED, UNFINISHED = "checkpoint", "checkpoint.unfinished"
"""Folders in a run folder. A run saves to the second until it ends, so it never harms an earlier one."""


def file_name(pool: int) -> str:
    return f"shard-{pool + 1:04}.npz"


def saved_pools(stage: Path) -> list[Path]:
    """The files of a finished or unfinished checkpoint, in order, with any that a kill left half written."""
    return sorted(
        path for path in stage.glob("shard-*") if re.fullmatch(r"shard-\d+\.(npz|writing)", path.name)
    )


def keep(folder: Path, pool: int, content: bytes) -> None:
    """Save a pool of a run that is under way. The file is replaced whole or not at all."""
    path = folder / UNFINISHED / file_name(pool)
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_suffix(".writing")
    aside.write_bytes(content)
    aside.replace(path)


class Checkpoint:
    """The checkpoint in a run folder."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.stages: tuple[str, ...] = (UNFINISHED, FINISHED)
        """Where states are looked for. The first is dropped once it is known to be another run's."""
        recover(self.folder)
        if not self._paths(0):
            raise InputError(f"{folder} holds no checkpoint. Give the folder that `babe-sim run` wrote.")

    def scenario(self) -> Scenario:
        """The scenario of the last finished run, with its history as it was then."""
        parts, self.stages = [], (FINISHED,)
        with reading(self.folder):
            for saved in self._pools(self.folder / FINISHED):
                parts.append(saved.scenario.history)
        if not parts or sum(len(part.series) for part in parts) != saved.all_series:
            raise InputError(f"{self.folder}: its run did not finish. Finish it with --resume.")
        settings = saved.scenario.settings
        return replace(
            saved.scenario,
            history=History.joined(parts),
            truth=Truth(settings.market, settings.seed) if settings.market else None,
            folder=self.folder / saved.folder if saved.folder else Path(),
        )

    def adopt(self, scenario: Scenario) -> Scenario:
        """The scenario with the checkpoint's first scored day, which new days must not move.

        A changed history or setting is refused here, before any work. Additions are noted.
        A stopped run is carried on if it fits, and otherwise the finished one.
        """
        with reading(self.folder):
            *stopped, last = (path.parent for path in self._paths(0))
            for stage in stopped:
                with suppress(InputError):
                    return self._adopted(scenario, stage)
                self.stages = (FINISHED,)
            return self._adopted(scenario, last)

    def state(self, scenario: Scenario, pool: int) -> State | None:
        """A pool's saved state. None if a stopped run had not reached it, or if it has to learn afresh."""
        history = scenario.history
        series = {history.series[row] for row in scenario.shards[pool]}
        for saved in map(SavedPool, self._paths(pool)):
            same_start = saved.scenario.first_scored == scenario.first_scored
            if saved.version == FORMAT_VERSION and same_start and not any(saved.differences(scenario)):
                moved = [history.row_of[each] for each in series ^ set(saved.scenario.history.series)]
                # Only our own states can be fitted to other series.
                is_rigid = any(model.spans_all for model in scenario.models.values())
                if not (moved and is_rigid) and (history.first_days[moved] >= saved.open_from).all():
                    return saved.state
        return None

    def issued(self, scenario: Scenario, stop: int) -> Iterator[Coming | None]:
        """Pool by pool, what an earlier release's run forecast in its first `stop` days.

        It comes from the run's tables, so that no layout of an older state has to be known.
        """
        saved, history = next(self._pools(self.folder / FINISHED), None), scenario.history
        if not saved or saved.version == FORMAT_VERSION or saved.differences(scenario).change:
            return repeat(None)
        try:
            StoredRun.open(self.folder)
        except InputError:  # The tables there are another command's.
            return repeat(None)
        morning = history.frequency.after(history.dates[0], [min(stop, saved.scenario.history.past)])[0]
        paths = self.folder / "forecasts.parquet", self.folder / "receipts.parquet"
        pools = ([history.series[row] for row in rows] for rows in scenario.shards)
        return (
            Coming(*(_issued_before(morning, path, series, history.frequency) for path in paths))
            for series in pools
        )

    def _adopted(self, scenario: Scenario, stage: Path) -> Scenario:
        known, news, lived, open_from = set[Series](), [], 0, 0
        scenario = self._with_stored_draws(scenario, stage)
        for saved in self._pools(stage):
            scenario = scenario if known else scenario.scored_from(saved.scenario.first_scored)
            differences = saved.differences(scenario)
            if differences.change:
                raise self._refusal(differences.change)
            known.update(saved.scenario.history.series)
            news += differences.news
            lived, open_from = max(lived, saved.state["elapsed"]), max(open_from, saved.open_from)

        history, notes = scenario.history, []
        # A stopped run has not saved all its series, and then none can be told to be new.
        if len(known) == saved.all_series and known <= history.row_of.keys():
            newcomers = sorted(history.row_of.keys() - known)
            notes = [f"New since the checkpoint: {some(list(map(str, newcomers)))}."] if newcomers else []
            for series in newcomers:
                if (history.sales[history.row_of[series], :lived] > 0).any():
                    when = history.frequency.worded("on days that the agents have lived")
                    raise self._refusal(f"{series} is new, with sales {when}.")
                if history.first_days[history.row_of[series]] < open_from:
                    (day,) = history.frequency.after(history.dates[0], [open_from])
                    news.append(f"{series} is new, and begins before {day}.")
        if saved.version < FORMAT_VERSION:
            reason = news[0] if news else "an earlier release saved them."
            news = [f"{reason} Stored forecasts stay as they were issued."]
        notes += [
            f"The agents relearn from the first {history.frequency.unit}, because {each}" for each in news[:1]
        ]
        return replace(scenario, history=replace(history, notes=(*history.notes, *notes)), as_read=None)

    def _with_stored_draws(self, scenario: Scenario, stage: Path) -> Scenario:
        """A market that an earlier release drew goes on with the sales that are stored, as recorded ones."""
        saved = next(self._pools(stage)).scenario
        if not (named := saved.settings.data.market) or scenario.settings.market != built_in_market(named):
            return scenario
        note = (
            f"This run goes on with the sales that an earlier release drew for {named}, without their truth."
        )
        history = replace(
            History.joined([each.scenario.history for each in self._pools(stage)]), notes=(note,)
        )
        settings = scenario.settings.model_copy(update={"market": None, "data": saved.settings.data})
        return replace(scenario, settings=settings, history=history, truth=None, as_read=None)

    def _pools(self, stage: Path) -> "Iterator[SavedPool]":
        return map(SavedPool, takewhile(Path.is_file, (stage / file_name(pool) for pool in count())))

    def _refusal(self, change: str) -> InputError:
        return InputError(
            f"Cannot resume {self.folder}: {change} Undo that, or start afresh without --resume."
        )

    def _paths(self, pool: int) -> list[Path]:
        paths = (self.folder / stage / file_name(pool) for stage in self.stages)
        return [path for path in paths if path.is_file()]


def _issued_before(
    morning: np.datetime64, path: Path, series: list[Series], frequency: Frequency
) -> pd.DataFrame:
    """The rows of a stored table that may be about these series. It is empty if the file has gone."""
    if not path.is_file():
        return pd.DataFrame()
    branches, products = map(set, zip(*series, strict=True))
    filters = [("branch", "in", branches), ("product", "in", products)]
    try:
        table = pd.read_parquet(path, filters=filters)
    except (OSError, ValueError):
        raise InputError(f"{path} is damaged. Restore it, or remove it to forecast its days again.") from None
    return table[origins(table, frequency) < morning]
