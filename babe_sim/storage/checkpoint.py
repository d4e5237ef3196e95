"""Checkpoints: a file for each pool, which holds its settings, its history and its agents' state."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import count, takewhile
from pathlib import Path

import numpy as np

from babe_sim.data.history import History
from babe_sim.data.records import Records
from babe_sim.environment.truth import Truth
from babe_sim.errors import InputError
from babe_sim.models.registry import model
from babe_sim.models.state import State
from babe_sim.scenario.loading import built_in_market
from babe_sim.scenario.scenario import Scenario
from babe_sim.simulation.simulation import Coming
from babe_sim.storage.archive import FORMAT_VERSION, LEDGER, PoolContent, SavedPool
from babe_sim.storage.differences import lost_column, settings_difference
from babe_sim.storage.history import LATEST, kept_records, with_kept_drivers
from babe_sim.storage.record import StoredRun, recorded_outputs
from babe_sim.storage.relearning import reason_to_relearn
from babe_sim.storage.revision import Revision
from babe_sim.storage.swap import RECORD, reading, recover
from babe_sim.storage.tables import StoredTable

FINISHED, UNFINISHED = "checkpoint", "checkpoint.unfinished"
"""Folders in a run folder. A run saves to the second until it ends, so it never harms an earlier one."""

TABLES = "forecasts.parquet", "receipts.parquet"

Load = Callable[[Records | None], Scenario]
"""Reads the data, after any records that a run has kept."""


def file_name(pool: int) -> str:
    return f"shard-{pool + 1:04}.npz"


def saved_pools(stage: Path) -> list[Path]:
    """The files of a finished or unfinished checkpoint, in order, with any that a kill left half written."""
    return sorted(
        path for path in stage.glob("shard-*") if re.fullmatch(r"shard-\d+\.(npz|ledger|writing)", path.name)
    )


def keep(folder: Path, pool: int, content: PoolContent) -> None:
    """Save a pool of a run that is under way. Each file is replaced whole or not at all."""
    path = folder / UNFINISHED / file_name(pool)
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_suffix(".writing")
    for target, data in ((path.with_suffix(LEDGER), content.ledger), (path, content.main)):
        aside.write_bytes(data)
        aside.replace(target)


class Checkpoint:
    """The checkpoint in a run folder."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        self.stages: tuple[str, ...] = (UNFINISHED, FINISHED)
        """Where states are looked for. The first is dropped once it is known to be another run's."""
        self.kept: Records | None = None
        self.revision: Revision | None = None
        """Once the finished run is resumed: the records that it kept, and what the data does to its past."""
        self._tables = [StoredTable(self.folder / name) for name in TABLES]
        self._older_days: int | None = None
        """If an earlier release made that run: the days that it had."""
        if not self.is_in(self.folder):
            raise InputError(f"{folder} holds no checkpoint. Give the folder that `babe-sim run` wrote.")

    @staticmethod
    def is_in(folder: Path) -> bool:
        recover(folder)
        return any((folder / stage / file_name(0)).is_file() for stage in (UNFINISHED, FINISHED))

    def first_pool(self) -> Scenario:
        """It has the settings of the last finished run, or else of the stopped one."""
        return self._at_home(SavedPool(self._paths(0)[-1]))

    def scenario(self) -> Scenario:
        """The scenario of the last finished run, with its history as it was then."""
        self.stages = (FINISHED,)
        with reading(self.folder):
            return self._saved(FINISHED)[1]

    def adopt(self, scenario: Scenario) -> Scenario:
        return self.resumed(scenario.after)

    def resumed(self, load: Load) -> Scenario:
        """What `load` makes of the kept history and an export, scored from the checkpoint's first scored day.

        What cannot be a sequel is refused here, before any work. Changes and additions are noted.
        A stopped run is carried on if it fits, and otherwise the finished one.
        """
        with reading(self.folder):
            stages = [path.parent.name for path in self._paths(0)]
            if len(stages) == 1:
                return self._adopted(load, stages[0])
            stopped, finished = (SavedPool(path).scenario for path in self._paths(0))
            is_sequel = _scored_from(stopped) == _scored_from(finished)
            # One that was itself resuming the finished run needs the history that this has kept.
            if is_sequel and not settings_difference(stopped.settings, finished.settings):
                stages.insert(0, FINISHED)
            for stage in stages[:-1]:
                with suppress(InputError):
                    return self._adopted(load, stage)
            self.stages = (FINISHED,)
            return self._adopted(load, FINISHED)

    def state(self, scenario: Scenario, pool: int) -> State | None:
        """A pool's saved agents. None if a stopped run had not reached it, or if it has to learn afresh."""
        return next((saved.state for saved in self._fitting(scenario, pool)), None)

    def progress(self, scenario: Scenario, pool: int, stop: int) -> tuple[State | None, Coming | None]:
        """What a replay of `stop` days goes on from: a pool's state, and the forecasts that this lacks.

        Those come from the run's tables. So do an earlier release's, whose state is not used.
        """
        for saved in self._fitting(scenario, pool):
            if saved.path.parent.name == UNFINISHED and (ledger := saved.ledger()):
                return saved.state | {"ledger": ledger}, None
            if saved.path.parent.name == FINISHED and self._has_tables:
                days = max(saved.elapsed, saved.state["ledger"]["entered"])
                return saved.state, self._issued(scenario, pool, days)
        if self._older_days is None:
            return None, None
        try:
            StoredRun.open(self.folder)
        except InputError:  # The tables there are another command's.
            return None, None
        return None, self._issued(scenario, pool, min(stop, self._older_days))

    @property
    def lacks_tables(self) -> bool:
        """Whether a resumed run cannot go on from its agents, for want of the forecasts that they made."""
        return bool(self.kept) and self._older_days is None and not self._has_tables

    @cached_property
    def _has_tables(self) -> bool:
        """Whether the finished run's forecasts are there as it wrote them."""
        recorded = recorded_outputs(self.folder)
        names = TABLES[: 1 + any(model(name).has_receipts for name in self.first_pool().settings.models)]
        return all(
            name in recorded
            and recorded[name].command == "run"
            and recorded[name].is_intact(self.folder / name)
            for name in names
        )

    def _fitting(self, scenario: Scenario, pool: int) -> Iterator[SavedPool]:
        for saved in map(SavedPool, self._paths(pool)):
            earlier = saved.scenario
            if (
                earlier.first_scored == scenario.first_scored
                and earlier.history.frequency.unit == scenario.history.frequency.unit
                and not settings_difference(earlier.settings, scenario.settings)
                and not reason_to_relearn(saved, scenario, scenario.shards[pool])
            ):
                yield saved

    def _issued(self, scenario: Scenario, pool: int, days: int) -> Coming:
        history, frequency = scenario.history, scenario.history.frequency
        morning = frequency.after(history.dates[0], [days])[0]
        series = [history.series[row] for row in scenario.shards[pool]]
        return Coming(*(table.issued_before(morning, series, frequency) for table in self._tables))

    def _saved(self, stage: str) -> tuple[SavedPool, Scenario]:
        """The last pool that was saved, and the scenario of all those that were."""
        parts = []
        for saved in self._pools(self.folder / stage):
            # A copy, so that the pool's state can be freed.
            parts.append(saved.scenario.history.part(np.arange(len(saved.scenario.history.series))))
        if not parts or (stage == FINISHED and sum(len(part.series) for part in parts) != saved.all_series):
            raise InputError(f"{self.folder}: its run did not finish. Finish it with --resume.")
        settings = saved.scenario.settings
        truth = Truth(settings.market, settings.seed) if settings.market else None
        return saved, replace(self._at_home(saved), history=History.joined(parts), truth=truth)

    def _at_home(self, saved: SavedPool) -> Scenario:
        return replace(saved.scenario, folder=self.folder / saved.folder if saved.folder else Path())

    def _adopted(self, load: Load, stage: str) -> Scenario:
        last, saved = self._saved(stage)
        kept = kept_records(self.folder, saved, last.version) if stage == FINISHED else None
        scenario = with_kept_drivers(_with_stored_draws(load(kept), saved), saved)
        if change := settings_difference(saved.settings, scenario.settings):
            raise InputError(
                f"Cannot resume {self.folder}: {change} Undo that. To relearn with the new setting, give it "
                f"to `babe-sim run {self.folder / RECORD}`, or start afresh without --resume."
            )
        was, now, reread = saved.history, scenario.history, last.is_reread(scenario)
        first_scored = int(now.frequency.positions(now.dates[0], _scored_from(saved)))
        if not 0 < first_scored < len(now.dates) or (not kept and now.dates[0] > was.dates[0]):
            spans = (f"{each.dates[0]} to {each.dates[-1]}" for each in (was, now))
            raise self._refusal("the data ran from {}, and now runs from {}.".format(*spans))
        scenario = scenario.scored_from(first_scored)
        source = (scenario.folder / (scenario.settings.data.file or "")).resolve()
        is_undo = source.parent == (self.folder / LATEST).resolve().parent and was.frequency == now.frequency
        if not is_undo and (lost := lost_column(was, scenario.history, reread)):
            raise self._refusal(lost)
        revision = Revision.of(was, scenario.history, reread, may_rename=bool(kept))
        if not is_undo and (excess := revision.excess()):
            raise self._refusal(excess)

        # A stopped run has not saved all its series, and then none can be told to be new.
        notes = revision.notes() if len(was.series) == last.all_series else []
        self.kept, self.revision = (kept, revision) if kept else (None, None)
        self._older_days = was.past if kept and last.version < FORMAT_VERSION else None
        history = scenario.history
        history = replace(history, notes=(*history.notes, *notes, *self._relearning(scenario, stage)))
        return replace(scenario, history=history, as_read=None)

    def _relearning(self, scenario: Scenario, stage: str) -> list[str]:
        """A note on the pools that have to learn afresh, if any have."""
        reasons, series, history = [], 0, scenario.history
        for saved, rows in zip(self._pools(self.folder / stage), scenario.shards, strict=False):
            if reason := reason_to_relearn(saved, scenario, rows):
                issued = " Stored forecasts stay as they were issued." * (saved.version < FORMAT_VERSION)
                reasons.append(reason + issued)
                series += len(rows)
        which = f" of {series:,} of the {len(history.series):,} series" * (series < len(history.series))
        start = f"The agents{which} relearn from the first {history.frequency.unit}"
        return [f"{start}, because {reason}" for reason in reasons[:1]]

    def _pools(self, stage: Path) -> "Iterator[SavedPool]":
        return map(SavedPool, takewhile(Path.is_file, (stage / file_name(pool) for pool in count())))

    def _refusal(self, change: str) -> InputError:
        return InputError(
            f"Cannot resume {self.folder}: {change} Correct the data, or give it a folder of its own."
        )

    def _paths(self, pool: int) -> list[Path]:
        paths = (self.folder / stage / file_name(pool) for stage in self.stages)
        return [path for path in paths if path.is_file()]


def _scored_from(scenario: Scenario) -> np.datetime64:
    return scenario.history.dates[scenario.first_scored]


def _with_stored_draws(scenario: Scenario, saved: Scenario) -> Scenario:
    """A market that an earlier release drew goes on with the sales that are stored, as recorded ones."""
    if not (named := saved.settings.data.market) or scenario.settings.market != built_in_market(named):
        return scenario
    note = f"This run goes on with the sales that an earlier release drew for {named}, without their truth."
    history = replace(saved.history, notes=(note,))
    settings = scenario.settings.model_copy(update={"market": None, "data": saved.settings.data})
    return replace(scenario, settings=settings, history=history, truth=None, as_read=None)
