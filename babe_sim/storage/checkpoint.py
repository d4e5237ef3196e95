"""Checkpoints: a file for each pool, which holds its settings, its history and its agents' state."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count, repeat, takewhile
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
import pandas as pd

from babe_sim.data.calendar import DAY
from babe_sim.data.history import GRIDS, Driver, History, Series
from babe_sim.environment.market import meatpackers
from babe_sim.errors import InputError
from babe_sim.models.state import State
from babe_sim.scenario.scenario import Scenario
from babe_sim.scenario.settings import Settings
from babe_sim.simulation.simulation import Coming
from babe_sim.storage.archive import pack, unpack
from babe_sim.storage.differences import history_differences, settings_difference
from babe_sim.storage.record import StoredRun
from babe_sim.storage.swap import reading, recover

FORMAT_VERSION = 3
"""Of checkpoints. Agents learn again from an older one's history and settings, and ignore its state."""

FINISHED, UNFINISHED = "checkpoint", "checkpoint.unfinished"
"""Folders in a run folder. A run saves to the second until it ends, so it never harms an earlier one."""


def file_name(pool: int) -> str:
    return f"shard-{pool + 1:04}.npz"


def saved_shards(stage: Path) -> list[Path]:
    """The files of a finished or unfinished checkpoint, in order, with any that a kill left half written."""
    return sorted(
        path for path in stage.glob("shard-*") if re.fullmatch(r"shard-\d+\.(npz|writing)", path.name)
    )


def packed(part: Scenario, all_series: int, state: State) -> bytes:
    """The content of one pool's file. The part's `folder` starts from the run folder."""
    history = part.history
    return pack(
        {
            "format_version": FORMAT_VERSION,
            "name": part.name,
            "folder": part.folder.as_posix(),
            "settings": part.settings.model_dump(mode="json"),
            "first_scored": part.first_scored,
            "all_series": all_series,
            "first_date": str(history.dates[0]),
            "past": history.past,
            "series": history.series,
            "drivers": [(driver.name, driver.levels) for driver in history.drivers],
            "grids": {name: getattr(history, name) for name in GRIDS},
            "state": state,
        }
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
            for path in sorted((self.folder / FINISHED).glob("shard-*.npz")):
                saved = _read(path)
                parts.append(_scenario(saved))
        if not parts or sum(len(part.history.series) for part in parts) != saved["all_series"]:
            raise InputError(f"{self.folder}: its run did not finish. Finish it with --resume.")
        whole = replace(parts[0], history=History.joined([part.history for part in parts]))
        return replace(
            whole,
            truth=meatpackers(whole.settings.seed).truth if whole.settings.data.market else None,
            folder=self.folder / saved["folder"] if saved["folder"] else Path(),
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

    def _adopted(self, scenario: Scenario, stage: Path) -> Scenario:
        scenario = scenario.scored_from(_read(stage / file_name(0))["first_scored"])
        fits = []
        for path in takewhile(Path.is_file, (stage / file_name(pool) for pool in count())):
            fits.append(_fit(_read(path), scenario))
            if fits[-1].change:
                raise self._refusal(fits[-1].change)
        news = [*self._newcomers(fits, scenario.history), *(each for fit in fits for each in fit.news)]
        if fits[0].version < FORMAT_VERSION:
            news.append("an earlier release saved them. The forecasts that it issued stay as they are.")
        notes = [f"The agents relearn from the first day, because {each}" for each in news[:1]]
        history = replace(scenario.history, notes=(*scenario.history.notes, *notes))
        return replace(scenario, history=history, as_read=None)

    def state(self, scenario: Scenario, pool: int) -> State | None:
        """A pool's saved state. None if a stopped run had not reached it, or if it has to learn afresh."""
        history = scenario.history
        series = {history.series[row] for row in scenario.pools[pool]}
        for saved in map(_read, self._paths(pool)):
            fit, same_start = _fit(saved, scenario), saved["first_scored"] == scenario.first_scored
            if fit.version == FORMAT_VERSION and same_start and not fit.change and not fit.news:
                moved = [history.row_of[each] for each in series.symmetric_difference(fit.series)]
                if (history.first_days[moved] >= fit.open_from).all():
                    return saved["state"]
        return None

    def issued(self, scenario: Scenario, stop: int) -> Iterator[Coming | None]:
        """Pool by pool, what an earlier release's run forecast in its first `stop` days.

        It comes from the run's tables, so that no layout of an older state has to be known.
        """
        first, history = self.folder / FINISHED / file_name(0), scenario.history
        saved = _read(first) if first.is_file() else None
        if not saved or saved["format_version"] == FORMAT_VERSION or _fit(saved, scenario).change:
            return repeat(None)
        try:
            StoredRun.open(self.folder)
        except InputError:  # The tables there are another command's.
            return repeat(None)
        morning = history.dates[0] + min(stop, saved["past"]) * DAY
        paths = self.folder / "forecasts.parquet", self.folder / "receipts.parquet"
        pools = ([history.series[row] for row in rows] for rows in scenario.pools)
        return (Coming(*(_issued_before(morning, path, series) for path in paths)) for series in pools)

    def _newcomers(self, fits: "list[_Fit]", history: History) -> Iterator[str]:
        """A stopped run has not saved all its series, and then none can be told to be new."""
        known = {series for fit in fits for series in fit.series}
        renamed = not known <= history.row_of.keys()
        for row, series in enumerate(
            history.series if len(known) == fits[0].all_series and not renamed else ()
        ):
            if series not in known:
                if (history.sales[row, : fits[0].elapsed] > 0).any():
                    raise self._refusal(f"{series} is new, with sales on days that the agents have lived.")
                if history.first_days[row] < fits[0].open_from:
                    yield f"{series} is new, and begins before {history.dates[0] + fits[0].open_from * DAY}."

    def _refusal(self, change: str) -> InputError:
        return InputError(
            f"Cannot resume {self.folder}: {change} Undo that, or start afresh without --resume."
        )

    def _paths(self, pool: int) -> list[Path]:
        paths = (self.folder / stage / file_name(pool) for stage in self.stages)
        return [path for path in paths if path.is_file()]


def _read(path: Path) -> State:
    try:
        saved = unpack(path.read_bytes())
        version = saved["format_version"]
    except (BadZipFile, EOFError, KeyError, ValueError):
        raise InputError(f"{path} is damaged or cut short. Restore it, or start afresh without it.") from None
    if version > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}; this release reads {FORMAT_VERSION}. Upgrade babe-sim."
        )
    return _from_version_1(saved) if version == 1 else saved


def _from_version_1(saved: State) -> State:
    """It did not tell an empty cell from a day without a row."""
    saved["folder"] = None
    grids = saved["grids"]
    planned = np.arange(grids["sales"].shape[1]) >= saved["past"]
    grids["has_row"] = grids["listed"] & (~np.isnan(grids["sales"]) | ~grids["open"] | planned)
    return saved


def _issued_before(morning: np.datetime64, path: Path, series: list[Series]) -> pd.DataFrame:
    """The rows of a stored table that may be about these series. It is empty if the file has gone."""
    if not path.is_file():
        return pd.DataFrame()
    filters = [
        (key, "in", set(names)) for key, names in zip(Series._fields, zip(*series, strict=True), strict=True)
    ]
    try:
        table = pd.read_parquet(path, filters=filters)
    except (OSError, ValueError):
        raise InputError(f"{path} is damaged. Restore it, or remove it to forecast its days again.") from None
    return table[table.date - pd.to_timedelta(table.horizon - 1, unit="D") < morning]


class _Fit(NamedTuple):
    """How a saved pool stands to a scenario."""

    version: int
    series: tuple[Series, ...]
    all_series: int
    elapsed: int
    open_from: int
    """A series that begins on this day or later can join the pool, and change nothing that was learnt."""
    change: str
    """The first thing that differs, though it may not."""
    news: list[str]
    """Why the saved agents no longer fit."""


def _fit(saved: State, scenario: Scenario) -> _Fit:
    earlier, elapsed = _scenario(saved), saved["state"]["elapsed"]
    was, now = earlier.settings.data, scenario.settings.data
    reread = saved["format_version"] == 1 or was.encoding != now.encoding
    change, news = history_differences(
        earlier.history, earlier.first_scored, elapsed, scenario.history, reread, bool(was.country)
    )
    change = settings_difference(earlier.settings, scenario.settings) or change
    open_from = max(elapsed, earlier.first_scored)
    return _Fit(
        saved["format_version"], earlier.history.series, saved["all_series"], elapsed, open_from, change, news
    )


def _scenario(saved: State) -> Scenario:
    history = History(
        dates=np.datetime64(saved["first_date"]) + np.arange(saved["grids"]["sales"].shape[1]) * DAY,
        series=tuple(Series(*names) for names in saved["series"]),
        drivers=tuple(
            Driver(name, levels if levels is None else tuple(levels)) for name, levels in saved["drivers"]
        ),
        past=saved["past"],
        **saved["grids"],
    )
    settings = Settings.parse(saved["settings"], "The checkpoint")
    return Scenario(saved["name"], settings, history, pinned=saved["first_scored"])
