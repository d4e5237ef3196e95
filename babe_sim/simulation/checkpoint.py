"""Checkpoints: a file for each shard, which holds its settings, its history and its agents' state."""

from dataclasses import replace
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from babe_sim.data.calendar import DAY
from babe_sim.data.history import GRIDS, Driver, History, Series
from babe_sim.environment.market import meatpackers
from babe_sim.errors import InputError
from babe_sim.models.protocol import State
from babe_sim.simulation.archive import pack, unpack
from babe_sim.simulation.differences import history_difference, settings_difference
from babe_sim.simulation.scenario import Scenario
from babe_sim.simulation.settings import Settings
from babe_sim.simulation.shards import shards

FORMAT_VERSION = 1
"""Of checkpoints."""

FINISHED, UNFINISHED = "checkpoint", "checkpoint.unfinished"
"""Folders in a run folder. A run saves to the second until it ends, so it never harms an earlier one."""


def file_name(shard: int) -> str:
    return f"shard-{shard + 1:04}.npz"


def packed(part: Scenario, all_series: int, state: State) -> bytes:
    """The content of one shard's file."""
    history = part.history
    return pack(
        {
            "format_version": FORMAT_VERSION,
            "name": part.name,
            "settings": part.settings.model_dump(mode="json"),
            "first_scored": part.first_scored,
            "all_series": all_series,
            "first_date": str(history.dates[0]),
            "series": history.series,
            "drivers": [(driver.name, driver.levels) for driver in history.drivers],
            "grids": {name: getattr(history, name) for name in GRIDS},
            "state": state,
        }
    )


def keep(folder: Path, shard: int, content: bytes) -> None:
    """Save a shard of a run that is under way. The file is replaced whole or not at all."""
    path = folder / UNFINISHED / file_name(shard)
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_suffix(".writing")
    aside.write_bytes(content)
    aside.replace(path)


class Checkpoint:
    """The checkpoint in a run folder."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        if not self._paths(0):
            raise InputError(f"{folder} holds no checkpoint. Give the folder that `babe-sim run` wrote.")

    def scenario(self) -> Scenario:
        """The scenario of the last finished run, with its history as it was then."""
        parts = []
        for path in sorted((self.folder / FINISHED).glob("shard-*.npz")):
            saved = _read(path)
            parts.append(_scenario(saved))
        if not parts or sum(len(part.history.series) for part in parts) != saved["all_series"]:
            raise InputError(f"{self.folder}: its run did not finish. Finish it with --resume.")
        whole = replace(parts[0], history=History.joined([part.history for part in parts]))
        return replace(
            whole, truth=meatpackers(whole.settings.seed).truth if whole.settings.data.market else None
        )

    def adopt(self, scenario: Scenario) -> Scenario:
        """The scenario with the checkpoint's first scored day and drivers, which new days must not change."""
        earlier = [_scenario(_read(path)) for path in self._paths(0)]
        saved = next(
            (each for each in earlier if not settings_difference(each.settings, scenario.settings)),
            earlier[0],
        )
        scenario = scenario.scored_from(saved.first_scored)
        history, names = scenario.history, {driver.name for driver in saved.history.drivers}
        notes = [
            f"Column {driver.name!r} is left out: the checkpoint's agents do not know it."
            for driver in history.drivers
            if driver.name not in names
        ]
        history = history.with_drivers(
            [i for i, driver in enumerate(history.drivers) if driver.name in names]
        )
        history = replace(history, notes=(*history.notes, *notes))
        adopted = replace(scenario, history=history, as_read=None)
        # A refusal should come before the work, not in the middle of it.
        for shard in range(len(shards(len(history.series)))):
            self.state(adopted, shard)
        return adopted

    def state(self, scenario: Scenario, shard: int) -> State | None:
        """A shard's saved state, or None if a stopped run had not reached it. It must fit the scenario."""
        part, problems = scenario.part(shards(len(scenario.history.series))[shard]), []
        for path in self._paths(shard):
            saved = _read(path)
            earlier = _scenario(saved)
            if problem := settings_difference(earlier.settings, part.settings) or history_difference(
                earlier.history,
                saved["all_series"],
                saved["state"]["elapsed"],
                part.history,
                scenario.history,
            ):
                problems.append(problem)
            elif earlier.first_scored == part.first_scored:
                return saved["state"]
        if problems:
            raise InputError(
                f"Cannot resume {self.folder}: {problems[-1]} Undo that, or start afresh without --resume."
            )
        return None

    def _paths(self, shard: int) -> list[Path]:
        paths = (self.folder / stage / file_name(shard) for stage in (UNFINISHED, FINISHED))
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
    return saved


def _scenario(saved: State) -> Scenario:
    history = History(
        dates=np.datetime64(saved["first_date"]) + np.arange(saved["grids"]["sales"].shape[1]) * DAY,
        series=tuple(Series(*names) for names in saved["series"]),
        drivers=tuple(
            Driver(name, levels if levels is None else tuple(levels)) for name, levels in saved["drivers"]
        ),
        **saved["grids"],
    )
    settings = Settings.parse(saved["settings"], "The checkpoint")
    return Scenario(saved["name"], settings, history, pinned=saved["first_scored"])
