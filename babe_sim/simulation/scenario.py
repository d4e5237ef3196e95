"""A scenario: a sales history, and the settings of its replay."""

import hashlib
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from babe_sim.data.history import History
from babe_sim.data.leaks import without_leaks
from babe_sim.data.read import read_history
from babe_sim.environment.market import Truth, meatpackers
from babe_sim.environment.split import Split
from babe_sim.errors import InputError, suggest
from babe_sim.simulation.settings import Settings

FEWEST_TRAINING_DAYS = 7

REHEARSAL_DAYS = 28
"""Agents start to forecast this long before the first scored day, so that its ranking has errors to use."""

_PACKAGE = Path(__file__).parents[1]
BUILT_IN = _PACKAGE / "scenarios" if (_PACKAGE / "scenarios").is_dir() else _PACKAGE.parent / "scenarios"
"""A wheel holds the scenarios inside the package, and a checkout beside it."""


@dataclass(frozen=True, eq=False, repr=False)
class Scenario:
    name: str
    settings: Settings
    history: History
    truth: Truth | None = None
    """What is known about a synthetic market. Real data has none."""
    as_read: History | None = None
    """The history with the drivers that give the sales away. Which those are depends on the training days."""

    @classmethod
    def load(cls, source: str | Path, **settings: Any) -> Self:
        """Load a built-in scenario by name, a scenario file or a data file. Keywords override its keys."""
        path = _locate(source)
        if path.suffix.lower() == ".toml":
            stated = Settings.parse(_read_toml(path), str(path))
        else:
            stated = Settings.parse({"data": {"file": path.name}}, str(path))
        resolved = stated.changed(settings, str(source))
        if resolved.data.market and not resolved.data.file:
            market = meatpackers(resolved.seed)
            return cls._read(path.stem, str(source), resolved, path.parent, market.frame, market.truth)
        if resolved.data.file and not resolved.data.market:
            return cls._read(path.stem, str(source), resolved, path.parent, path.parent / resolved.data.file)
        raise InputError(f'{source}: [data] needs either file = "sales.csv" or market = "meatpackers".')

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, **settings: Any) -> Self:
        """A scenario over a long table of sales. Keywords are the keys of a scenario file."""
        return cls._read(
            "sales", "DataFrame", Settings().changed(settings, "Scenario.from_frame"), Path(), frame
        )

    def __repr__(self) -> str:
        dates = self.history.dates
        series = len(self.history.series)
        return f"<Scenario {self.name}: {series} series, scored {dates[self.first_scored]} to {dates[-1]}>"

    @property
    def title(self) -> str:
        return self.settings.title or self.name

    @property
    def first_scored(self) -> int:
        """The position in the history of the first scored day."""
        return len(self.history.dates) - self.test_days

    @property
    def test_days(self) -> int:
        return self.settings.test_days or max(len(self.history.dates) // 3, 1)

    def split(self) -> Split:
        """Every day in order, with the last `test_days` scored."""
        days, horizon = np.arange(len(self.history.dates)), self.settings.horizon
        first_origin = max(self.first_scored - max(horizon - 1, REHEARSAL_DAYS), 0)
        return Split(days, days[self.first_scored :], days[first_origin:], horizon)

    def changed(self, **settings: Any) -> Self:
        """The same history under other settings."""
        changed = replace(self, settings=self.settings.changed(settings, self.name))
        return changed if changed.first_scored == self.first_scored else changed._without_leaks()

    def input_hash(self) -> str:
        """A SHA-256 of the history as it was read, so the same however the file was saved."""
        history = self.history
        digest = hashlib.sha256(repr((str(history.dates[0]), history.series, history.drivers)).encode())
        for grid in (history.sales, history.values, history.open, history.listed):
            digest.update(np.nan_to_num(grid, nan=np.inf).tobytes())
        return digest.hexdigest()

    @classmethod
    def _read(
        cls,
        name: str,
        place: str,
        settings: Settings,
        folder: Path,
        table: Path | pd.DataFrame,
        truth: Truth | None = None,
    ) -> Self:
        keys = settings.data.model_dump(exclude={"file", "market", "unit"})
        keys["driver_files"] = [folder / Path(file).expanduser() for file in settings.data.driver_files]
        history = read_history(table, **keys)
        scenario = cls(name, settings, history, truth, as_read=history)
        _check_length(history, scenario.test_days, settings.horizon, place)
        _check_attributes(history, settings, place)
        return scenario._without_leaks()

    def _without_leaks(self) -> Self:
        return replace(self, history=without_leaks(self.as_read or self.history, self.first_scored))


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


def _check_length(history: History, test_days: int, horizon: int, place: str) -> None:
    """Refuse a history that leaves too few days to learn from."""
    days = len(history.dates)
    with_sales = np.flatnonzero(~np.isnan(history.sales).all(axis=0))
    earliest = days
    if len(with_sales) >= FEWEST_TRAINING_DAYS:
        earliest = max(with_sales[FEWEST_TRAINING_DAYS - 1] + 1, horizon)
    if days - test_days >= earliest:
        return
    before = int((with_sales < days - test_days).sum())
    remedy = f"Use --test-days {days - earliest} or fewer" if earliest < days else "Add more days"
    if before >= FEWEST_TRAINING_DAYS:
        need = f"a horizon of {horizon} needs as many days before them. {remedy}, or a shorter --horizon"
    else:
        need = f"that leaves {before} with sales to learn from; {FEWEST_TRAINING_DAYS} are needed. {remedy}"
    raise InputError(f"{place}: too little history. Of its {days} days, {test_days} are scored, and {need}.")


def _check_attributes(history: History, settings: Settings, place: str) -> None:
    names = sorted({name for series in history.series for name in series})
    for attribute, values in settings.attributes.items():
        if attribute.lower() in ("branch", "product"):
            raise InputError(f"{place}: attributes.{attribute} is always ranked. Give yours another name.")
        for name in sorted(values.keys() - set(names)):
            raise InputError(
                f"{place}: attributes.{attribute}: no branch or product is called {name!r}. "
                f"{suggest(name, names)}"
            )
