"""Loading: from a built-in name, a file or a DataFrame to settings and the data as it was read."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from babe_sim.data.history import History
from babe_sim.data.read import read_history
from babe_sim.environment.market import Truth, meatpackers
from babe_sim.errors import InputError, suggest
from babe_sim.scenario.settings import Settings

_PACKAGE = Path(__file__).parents[1]
BUILT_IN = _PACKAGE / "scenarios" if (_PACKAGE / "scenarios").is_dir() else _PACKAGE.parent / "scenarios"
"""A wheel holds the scenarios inside the package, and a checkout beside it."""


class Loaded(NamedTuple):
    """The history still has the drivers that give the sales away, and hides nothing."""

    name: str
    settings: Settings
    history: History
    truth: Truth | None
    folder: Path


def load(source: str | Path, overrides: Mapping[str, Any]) -> Loaded:
    path = _locate(source)
    keys = _read_toml(path) if path.suffix.lower() == ".toml" else {"data": {"file": path.name}}
    settings = Settings.parse(keys, str(path)).changed(overrides, str(source))
    return from_settings(path.stem, settings, path.parent, str(source))


def from_settings(name: str, settings: Settings, folder: Path, place: str) -> Loaded:
    """Draw the market, or read the file, that the settings give."""
    if settings.data.market and not settings.data.file:
        market = meatpackers(settings.seed)
        return read(market.frame, name, settings, folder)._replace(truth=market.truth)
    if settings.data.file and not settings.data.market:
        return read(folder / settings.data.file, name, settings, folder)
    raise InputError(f'{place}: [data] needs either file = "sales.csv" or market = "meatpackers".')


def read(table: Path | pd.DataFrame, name: str, settings: Settings, folder: Path) -> Loaded:
    keys = settings.data.model_dump(exclude={"file", "market", "unit"})
    keys["driver_files"] = [folder / Path(file).expanduser() for file in settings.data.driver_files]
    return Loaded(name, settings, read_history(table, **keys), None, folder)


def built_in_names() -> list[str]:
    return sorted(path.stem for path in BUILT_IN.glob("*.toml"))


def _locate(source: str | Path) -> Path:
    path = Path(source).expanduser()
    if path.is_file():
        return path
    if (name := str(source).lower()) in built_in_names():
        return BUILT_IN / f"{name}.toml"
    nearby = [str(path.parent / other.name) for other in path.parent.glob(f"*{path.suffix or '.toml'}")]
    choices = suggest(str(source), [*built_in_names(), *sorted(nearby)])
    raise InputError(f"{source} is neither a file nor a built-in scenario. {choices}")


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from None
