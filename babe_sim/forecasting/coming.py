"""A scenario carried on beyond its last sales, and agents that are ready to forecast it."""

from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data.extension import extend_history, first_coming_day
from babe_sim.data.frequency import Frequency
from babe_sim.data.read.coming_drivers import arrivals, with_coming_file, with_driver_file, with_holidays
from babe_sim.data.tables.table import column_name
from babe_sim.errors import InputError
from babe_sim.scenario.scenario import Scenario
from babe_sim.scenario.settings import LONGEST_HORIZON
from babe_sim.storage.checkpoint import Checkpoint

Plans: TypeAlias = str | Path | pd.DataFrame | None
"""A file or table of the coming days' drivers."""

EVE_DAYS = 2
"""The last day forecast may be an eve, so the holidays and plans of these further days are read too."""


def resumed(scenario: Scenario, run: Checkpoint | str | Path | None) -> tuple[Scenario, Checkpoint | None]:
    """The scenario, fitted to the checkpoint in a run folder if there is one."""
    checkpoint = Checkpoint(run) if isinstance(run, str | Path) else run
    return checkpoint.adopt(scenario) if checkpoint and scenario.pinned is None else scenario, checkpoint


def periods_ahead(frequency: Frequency, days: int | None, periods: int | None) -> int:
    """How many periods to forecast: as asked, or else a week of days, a quarter of weeks or half a year."""
    if days is not None and not frequency.is_daily:
        raise InputError(
            f"The sales are by {frequency.unit}, so single days cannot be forecast. "
            f"Give the number of {frequency.unit}s with --periods (periods= in Python)."
        )
    if days is not None and periods is not None:
        raise InputError("--days and --periods both say how far to forecast. Give one of them.")
    return next(each for each in (days, periods, frequency.outlook) if each is not None)


def learnt_horizon(scenario: Scenario) -> int:
    """How far ahead the agents of its run learn to forecast."""
    return max(scenario.settings.horizon, scenario.history.frequency.outlook)


def configure_for_horizon(
    scenario: Scenario, model: str, days: int, checkpoint: Checkpoint | None
) -> tuple[Scenario, Checkpoint | None]:
    """With only that model, learning that far ahead; or as it is, if a checkpoint has learnt as much."""
    if not 1 <= days <= LONGEST_HORIZON:
        count = scenario.history.frequency.count(LONGEST_HORIZON)
        raise InputError(f"A forecast reaches 1 to {count} beyond the last sales, not {days}.")
    is_learnt = days <= learnt_horizon(scenario)
    if checkpoint and is_learnt:
        return scenario, checkpoint
    scenario.split()  # Refuses a history that is too short to learn from.
    return scenario.changed(models=[model], horizon=None if is_learnt else days), None


def open_loop(scenario: Scenario, checkpoint: Checkpoint | None) -> tuple[Scenario, Checkpoint | None]:
    """For the coming days. Agents that stocked shelves of their own have not seen all the recorded sales."""
    return (scenario.without_ordering(), None) if scenario.settings.ordering else (scenario, checkpoint)


def with_coming_days(scenario: Scenario, days: int, coming: Plans) -> Scenario:
    """With at least that many days after the last sales, and all that is known about them."""
    data, start, end = scenario.settings.data, first_coming_day(scenario.history), len(scenario.history.dates)
    history = replace(extend_history(scenario.history, start + days + EVE_DAYS), notes=())
    if len(history.dates) > end:
        for file in data.driver_files:
            path = scenario.folder / Path(file).expanduser()
            history = with_driver_file(history, end, path, data.spelling)
        if data.country:
            history = with_holidays(history, end, data.country)
    if coming is not None:
        stand_ins = {**scenario.settings.knowledge.forecasts, "open": data.open or "open"}
        headings = {column_name(heading): column_name(name) for name, heading in stand_ins.items()}
        history = with_coming_file(history, start, _source(coming), headings, data.spelling)
    return replace(scenario, history=history, as_read=None, pinned=scenario.first_scored)


def on_its_way(scenario: Scenario, coming: Plans) -> Floats | None:
    """The units that are `arriving`, by series and coming day, if the plans tell."""
    if coming is None:
        return None
    history = scenario.history
    return arrivals(history, first_coming_day(history), _source(coming), scenario.settings.data.spelling)


def _source(coming: str | Path | pd.DataFrame) -> Path | pd.DataFrame:
    return coming if isinstance(coming, pd.DataFrame) else Path(coming).expanduser()
