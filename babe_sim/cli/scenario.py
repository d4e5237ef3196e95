"""What the commands that work on a scenario share: the options that shape it, and loading it."""

import re
from dataclasses import replace
from datetime import date
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from typer import Context, Typer
from typer.core import TyperCommand
from typer.main import get_command

from babe_sim.cli import options
from babe_sim.cli.output import say
from babe_sim.errors import InputError

if TYPE_CHECKING:
    from babe_sim.data.records import Records
    from babe_sim.scenario.scenario import Scenario
    from babe_sim.storage.checkpoint import Checkpoint, Load

_FREE = ("quantiles", "date_order", "decimal", "encoding")
"""The options that still apply to a run folder. All but the first read the coming days' drivers."""

_FORECASTERS = "babe_sim.forecasters"


class ScenarioCommand(TyperCommand):
    """A command that takes `options.of_scenario` after its own options, which win where a name is in both.

    Its function does not receive them. They wait in `context.obj`, for `load_scenario`.
    """

    omitted: tuple[str, ...] = ()

    @classmethod
    def without(cls, *names: str) -> "type[ScenarioCommand]":
        """The class for a command to which these options mean nothing."""
        return type(cls.__name__, (cls,), {"omitted": names})

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        taken = {*self.omitted, *(own.name for own in self.params)}
        self.shared = [name for name in _shared_options() if name not in taken]
        self.params += [_shared_options()[name] for name in self.shared]

    def invoke(self, context: Any) -> Any:
        values = {name: context.params.pop(name) for name in self.shared}
        if plugins := values.pop("plugins"):
            from babe_sim.models.own import Plugin

            context.meta[_FORECASTERS] = Plugin(plugins)
        terms = {name: values.pop(name, None) for name in options.ORDERING}
        values["ordering"] = {name: _by_product(",".join(texts)) for name, texts in terms.items() if texts}
        context.obj = {name: value for name, value in values.items() if value not in (None, (), [], {})}
        if context.params.get("workers", 1) > 1 and not context.params["scheduler"]:
            from babe_sim.execution.workers import workers_waking

            context.with_resource(workers_waking(context.params["workers"]))
        return super().invoke(context)


def _by_product(text: str) -> object:
    """A number, or a table of them. What is neither stays text, for the scenario to refuse.

    >>> _by_product("2.5"), _by_product("pies=3, wors, dried=5"), _by_product("lots")
    (2.5, {'pies': 3, 'wors, dried': 5}, 'lots')
    """
    if re.fullmatch(r"([^=]+=[^=,]+,)*[^=]+=[^=,]+,?", text):
        return {name.strip(): _by_product(value) for name, value in re.findall(r"([^=]+)=([^,]+),?", text)}
    try:
        return int(number) if (number := float(text)).is_integer() else number
    except ValueError:
        return text


@cache
def _shared_options() -> dict[str, Any]:
    """Typer's reading of `options.of_scenario`, by name."""
    app = Typer(add_completion=False)
    app.command()(options.of_scenario)
    return {str(option.name): option for option in get_command(app).params}


def given_settings(context: Context) -> dict[str, Any]:
    """The options that the user gave, as keys of a scenario file. Those for reading are its table `data`."""
    from babe_sim.scenario.settings import Settings

    data = dict(context.obj)
    settings = {name: data.pop(name) for name in context.obj if name in Settings.model_fields}
    if "driver_files" in data:  # Typed paths start from here, and not from the scenario file.
        data["driver_files"] = [str(Path(path).expanduser().absolute()) for path in data["driver_files"]]
    return settings | {"data": data}


def load_scenario(
    context: Context, source: str, checkpoint: "Checkpoint | None" = None, **overrides: Any
) -> "Scenario":
    """Load SOURCE with the user's options, and say what was read. `overrides` beat the scenario's keys."""
    from babe_sim.scenario.scenario import Scenario

    keys = {**overrides, **given_settings(context)}
    return with_models(context, lambda earlier: Scenario.load(source, earlier, **keys), checkpoint)


def with_models(context: Context, load: "Load", checkpoint: "Checkpoint | None" = None) -> "Scenario":
    """Load a scenario with the plugins' models, after any history in the checkpoint. Say what was read."""
    from babe_sim.data.read.doubts import unfinished

    def loaded(earlier: "Records | None") -> "Scenario":
        scenario = load(earlier).with_forecasters(context.meta.get(_FORECASTERS))
        scenario.require_models()
        return scenario

    scenario = checkpoint.resumed(loaded) if checkpoint else loaded(None)
    say(*_reading(scenario), *unfinished(scenario.history, date.today()))
    return scenario


def load_with_checkpoint(
    context: Context, source: str, resume: Path | None
) -> tuple["Scenario", "Checkpoint | None"]:
    """A scenario, and the checkpoint that it fits: that of SOURCE if it is a run folder, or of --resume."""
    from babe_sim.storage.checkpoint import Checkpoint

    if not Path(source).expanduser().is_dir():
        checkpoint = Checkpoint(resume) if resume else None
        return load_scenario(context, source, checkpoint), checkpoint

    refused = [_shared_options()[name].opts[0] for name in context.obj if name not in _FREE]
    refused += ["--resume"] if resume else []
    if refused:
        raise InputError(f"A run folder has its own data and settings. Leave out {refused[0]}.")
    checkpoint = Checkpoint(Path(source).expanduser())
    scenario = checkpoint.scenario().with_forecasters(context.meta.get(_FORECASTERS))
    scenario = replace(scenario, settings=scenario.settings.changed(given_settings(context), source))
    say(f"Read the checkpoint in {source}, whose data ends on {scenario.history.dates[-1]}.", "")
    return scenario, checkpoint


def _reading(scenario: "Scenario") -> list[str]:
    from babe_sim.data.calendar import CALENDAR
    from babe_sim.data.check import unforeseen
    from babe_sim.environment.knowledge import weather_periods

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
    known = weather_periods(history.frequency)
    when = f"{history.frequency.count(known)} ahead" if known else "afterwards"
    limit = [f"A replay knows the weather only {when}: {weather}."] if weather else []
    return [f"Read {history.reading.source}.", *history.reading.lines, drivers, *limit, *history.notes, ""]
