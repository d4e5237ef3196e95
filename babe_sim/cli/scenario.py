"""What every command that works on a scenario shares: SOURCE, the options, and loading it."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial, wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, overload

from typer import Option

from babe_sim.cli import options
from babe_sim.cli.terminal import say
from babe_sim.errors import InputError

if TYPE_CHECKING:
    from babe_sim.scenario.scenario import Scenario
    from babe_sim.storage.checkpoint import Checkpoint

Command = Callable[..., None]

_Resume = Annotated[
    Path | None,
    Option("--resume", metavar="DIR", help="Start from this run's checkpoint. SOURCE may have new days."),
]
_SETTINGS = {
    "test_days": options.TestDays,
    "horizon": options.Horizon,
    "models": options.Models,
    "seed": options.Seed,
}
_DATA = {
    "sheet": options.Sheet,
    "date": options.Date,
    "branch": options.Branch,
    "product": options.Product,
    "sales": options.Sales,
    "open": options.Open,
    "drivers": options.Drivers,
    "categories": options.Categories,
    "known_ahead": options.KnownAhead,
    "driver_files": options.DriverFiles,
    "country": options.Country,
    "sum_lines": options.SumLines,
    "absent": options.Absent,
    "date_order": options.DateOrder,
    "decimal": options.Decimal,
    "encoding": options.Encoding,
}


@overload
def takes_scenario(command: Command) -> Command: ...
@overload
def takes_scenario(*, omit: Collection[str] = (), **overrides: Any) -> Callable[[Command], Command]: ...
def takes_scenario(command: Command | None = None, *, omit: Collection[str] = (), **overrides: Any) -> Any:
    """Put SOURCE in the place of a command's parameter `scenario`, and add the options that shape it.

    The command is called with the loaded scenario. `omit` names options that mean nothing to it, and
    `overrides` are settings that beat the scenario's own, though not an option that the user gives.
    An option in `omit` leaves its name free for one of the command's own.

    A command that declares `checkpoint` also takes a run folder as SOURCE, or --resume beside its data.
    It gets that `Checkpoint` or None, and a scenario that fits it.
    """
    if command is None:
        return partial(takes_scenario, omit=omit, **overrides)
    own = signature(command).parameters
    shared = {name: option for name, option in (_SETTINGS | _DATA).items() if name not in omit}

    @wraps(command)
    def call(**given: Any) -> None:
        if given.get("workers", 1) == 1 or given.get("scheduler"):
            return load_and_call(given)
        from babe_sim.execution.workers import workers_waking

        with workers_waking(given["workers"]):
            return load_and_call(given)

    def load_and_call(given: dict[str, Any]) -> None:
        chosen = {name: given[name] for name in shared if given[name] not in (None, [])}
        data = {name: chosen.pop(name) for name in _DATA if name in chosen}
        if "driver_files" in data:  # Typed paths start from here, and not from the scenario file.
            data["driver_files"] = [str(path.expanduser().absolute()) for path in data["driver_files"]]
        settings = overrides | chosen | {"data": data}
        if "checkpoint" in own and Path(given["source"]).expanduser().is_dir():
            spelling: dict[str, str] = {
                name: data.pop(name) for name in ("date_order", "decimal", "encoding") if name in data
            }
            if typed := [*chosen, *data, *(["resume"] if given["checkpoint"] else [])]:
                raise InputError(
                    f"A run folder has its own data and settings. Leave out --{typed[0].replace('_', '-')}."
                )
            scenario, given["checkpoint"] = _from_run(given["source"], spelling)
        else:
            scenario, given["checkpoint"] = _from_data(given["source"], settings, given.get("checkpoint"))
        command(scenario=scenario, **{name: value for name, value in given.items() if name in own})

    keyword = Parameter.KEYWORD_ONLY
    source = Parameter("source", keyword, annotation=options.Source)
    stand_ins = {
        "scenario": source,
        "checkpoint": Parameter("checkpoint", keyword, default=None, annotation=_Resume),
    }
    parameters = [
        *(stand_ins.get(name, own[name].replace(kind=keyword)) for name in own),
        *(Parameter(name, keyword, default=None, annotation=shared[name]) for name in shared),
    ]
    # Typer reads a command's options from these two.
    call.__signature__ = signature(command).replace(parameters=parameters)  # type: ignore[attr-defined]
    call.__annotations__ = {each.name: each.annotation for each in parameters}
    return call


def _from_run(folder: str, spelling: dict[str, str]) -> tuple["Scenario", "Checkpoint"]:
    """`spelling` is for reading the coming days' drivers."""
    from babe_sim.storage.checkpoint import Checkpoint

    checkpoint = Checkpoint(Path(folder).expanduser())
    scenario = checkpoint.scenario()
    scenario = replace(scenario, settings=scenario.settings.changed({"data": spelling}, folder))
    say(f"Read the checkpoint in {folder}, whose data ends on {scenario.history.dates[-1]}.", "")
    return scenario, checkpoint


def _from_data(
    source: str, settings: dict[str, Any], resume: Path | None
) -> tuple["Scenario", "Checkpoint | None"]:
    from babe_sim.scenario.scenario import Scenario
    from babe_sim.storage.checkpoint import Checkpoint

    checkpoint = Checkpoint(resume) if resume else None
    scenario = Scenario.load(source, **settings)
    scenario = checkpoint.adopt(scenario) if checkpoint else scenario
    say(*_reading(scenario))
    return scenario, checkpoint


def _reading(scenario: "Scenario") -> list[str]:
    from babe_sim.data.calendar import CALENDAR
    from babe_sim.data.check import unforeseen
    from babe_sim.environment.knowledge import WEATHER_DAYS

    history, settings = scenario.history, scenario.settings
    hidden = unforeseen(history)
    kinds = (
        f"{driver.name} ({f'category of {len(driver.levels)}' if driver.levels else 'number'})"
        for driver in history.drivers
        if driver not in CALENDAR and driver.name not in hidden
    )
    drivers = f"Drivers, assumed known ahead: {', '.join(kinds) or 'only the calendar'}."
    drivers += f" Known only afterwards: {', '.join(hidden)}." if hidden else ""
    weather = ", ".join(settings.knowledge.unstated_weather(history, settings.data.known_ahead))
    limit = [f"A replay knows the weather only {WEATHER_DAYS} days ahead: {weather}."] if weather else []
    return [f"Read {history.reading.source}.", *history.reading.lines, drivers, *limit, *history.notes, ""]
