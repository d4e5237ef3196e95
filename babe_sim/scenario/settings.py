"""The keys of a scenario file, and the messages for getting one wrong."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from babe_sim.agents.analyst import AnalystSettings
from babe_sim.data.frequency import Frequency
from babe_sim.data.read.absent import Absent
from babe_sim.data.tables.dates import Spelling
from babe_sim.environment.interventions import Intervention
from babe_sim.environment.knowledge import Knowledge
from babe_sim.environment.market import KeyProblem, Market, MarketDriver
from babe_sim.environment.terms import Ordering
from babe_sim.errors import InputError, suggest
from babe_sim.models.classic.settings import ClassicSettings
from babe_sim.models.protocol import Part
from babe_sim.models.registry import DEFAULT_MODELS
from babe_sim.models.rivals.settings import ChronosSettings, LightGBMSettings

FORMAT_VERSION = 1
"""Of scenario files."""

LONGEST_HORIZON = 366
MOST_QUANTILES = 99

PERIOD_DEFAULTS = {
    "week": {"analyst": {"every": 1, "window": 156}, "lightgbm": {"refit_days": 4}},
    "month": {"analyst": {"every": 1, "window": 60}, "lightgbm": {"refit_days": 3}},
}
"""In place of the defaults that were chosen for days. A ranking needs several years of such periods."""

_OPTIONAL_KEYS = [
    f"{name}.{key}"
    for name, table in (("interventions", Intervention), ("ordering", Ordering))
    for key in table.model_fields
]


def _listed(names: object) -> object:
    """Lets a list of names be written as `a,b`."""
    return [name.strip() for name in names.split(",") if name.strip()] if isinstance(names, str) else names


def _paths(paths: object) -> object:
    """Lets one path stand for a list of them, and a `Path` for its text."""
    paths = [paths] if isinstance(paths, str | Path) else paths
    if isinstance(paths, list | tuple):
        return [str(path) if isinstance(path, Path) else path for path in paths]
    return paths


def _levels(levels: tuple[float, ...]) -> tuple[float, ...]:
    """Quantiles' levels, in order and without repeats."""
    distinct = tuple(sorted(set(levels)))
    for level in levels:
        if not 0 < level < 1:
            raise ValueError(f"{level:g} is not between 0 and 1. Write 5% as 0.05.")
    if len(distinct) > MOST_QUANTILES:
        raise ValueError(f"there are {len(distinct)}. Give {MOST_QUANTILES} at most.")
    return distinct


def _declared(market: object) -> object:
    if isinstance(market, str):
        raise ValueError(f'it is a table. To name another scenario\'s, put market = "{market}" under [data].')
    return market


Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class DataSettings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    file: str | None = None
    """Relative to the scenario file."""
    market: str | None = None
    """The scenario whose [market] this one starts from. Loading copies that in, and leaves None here.

    So only a run that an earlier release stored still names one, and its sales were drawn in another way.
    """
    unit: str = "units"
    sheet: str | None = None
    date: str | None = None
    branch: str | None = None
    product: str | None = None
    sales: Names | None = None
    """One column, or one for each product."""
    open: str | None = None
    sold_out: str | None = None
    leftover: str | None = None
    drivers: Names | None = None
    categories: Names = ()
    known_ahead: Names = ()
    driver_files: Annotated[tuple[str, ...], BeforeValidator(_paths)] = ()
    """Relative to the scenario file."""
    country: str | None = None
    sum_lines: bool = False
    period: str | None = None
    """Sums days to weeks or months, or says which end of a week a date marks."""
    absent: Absent | None = None
    """What a day without a row means. By default, each is judged."""
    date_order: Literal["day-first", "month-first"] | None = None
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None

    @property
    def spelling(self) -> Spelling:
        return Spelling(self.date_order, self.decimal, self.encoding)


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format_version: int = Field(default=FORMAT_VERSION, ge=1, le=FORMAT_VERSION)
    title: str = ""
    description: str = ""
    credit: str = ""
    seed: int = Field(default=0, ge=0)
    test_days: int | None = Field(default=None, ge=1)
    horizon: int = Field(default=1, ge=1, le=LONGEST_HORIZON)
    origin_every: int = Field(default=1, ge=1, le=LONGEST_HORIZON)
    """Days from one morning of forecasts to the next."""
    quantiles: Annotated[tuple[float, ...], BeforeValidator(_listed), AfterValidator(_levels)] = ()
    """Levels to forecast besides the 80% interval's."""
    models: Names = DEFAULT_MODELS
    """They may name users' own, so only `Scenario.models` can tell whether they exist."""
    freeze: Annotated[tuple[Part, ...], BeforeValidator(_listed)] = ()
    attributes: dict[str, dict[str, str]] = {}
    """For growth analysis: each gives values to the names of branches, or to those of products."""
    interventions: tuple[Intervention, ...] = ()
    knowledge: Knowledge = Knowledge()
    ordering: Ordering | None = None
    data: DataSettings = DataSettings()
    market: Annotated[Market | None, BeforeValidator(_declared)] = None
    classic: ClassicSettings = ClassicSettings()
    lightgbm: LightGBMSettings = LightGBMSettings()
    chronos: ChronosSettings = ChronosSettings()
    analyst: AnalystSettings = AnalystSettings()

    @property
    def reach(self) -> int:
        """How many days each morning's forecasts cover: the horizon, or those that an order needs."""
        return max(self.horizon, self.ordering.days if self.ordering else 1)

    @classmethod
    def parse(cls, keys: Mapping[str, Any], place: str) -> Self:
        """Validate keys, or raise an `InputError` about the first that is wrong."""
        try:
            return cls.model_validate(keys)
        except ValidationError as error:
            problem = error.errors()[0]
        path = [part for part in problem["loc"] if isinstance(part, str)]
        key = ".".join(path)
        if problem["type"] == "extra_forbidden":
            raise InputError(f"{place}: unknown key {key!r}. {_advice(key, _known_keys(path))}")
        if problem["type"] == "missing":
            raise InputError(f"{place}: {key} is missing. Add it.")
        if problem["type"] == "value_error":
            cause = problem["ctx"]["error"]
            key = f"{key}.{cause.key}" if isinstance(cause, KeyProblem) else key
            raise InputError(f"{place}: {key}: {cause}")
        raise InputError(f"{place}: {key} cannot be {problem['input']!r}. {problem['msg']}.")

    def changed(self, changes: Mapping[str, Any], place: str) -> Self:
        """These settings with some replaced. None changes nothing, and a table changes only its own keys."""
        keys = self.model_dump() | {name: self._stated(name) for name in PERIOD_DEFAULTS["week"]}
        for key, value in changes.items():
            if key == "market":
                keys[key] = overlaid(keys[key], value)
            elif isinstance(value, Mapping) and isinstance(keys.get(key), dict):
                keys[key] |= {inner: new for inner, new in value.items() if new is not None}
            elif value is not None:
                keys[key] = value
        return self.parse(keys, place)

    def at(self, frequency: Frequency) -> Self:
        """With that period's defaults for the keys that nobody stated."""
        defaults = PERIOD_DEFAULTS.get(frequency.unit, {})
        return self.changed({name: keys | self._stated(name) for name, keys in defaults.items()}, "")

    def _stated(self, table: str) -> dict[str, Any]:
        return getattr(self, table).model_dump(exclude_unset=True)


def overlaid(table: Any, changes: Any) -> Any:
    """A table with some of its keys changed, at any depth. None changes nothing.

    >>> overlaid({"heat": {"mean": 20, "effect": 1}}, {"heat": {"mean": None, "effect": 2}})
    {'heat': {'mean': 20, 'effect': 2}}
    """
    if not (isinstance(table, Mapping) and isinstance(changes, Mapping)):
        return table if changes is None else changes
    given = {key: value for key, value in changes.items() if value is not None}
    return {**table, **{key: overlaid(table.get(key), value) for key, value in given.items()}}


def _known_keys(path: list[str]) -> list[str]:
    """Every key. A name that two tables have comes first under the one nearer to this path."""
    driver = path[2] if path[:2] == ["market", "drivers"] else "NAME"
    market = [f"market.{key}" for key in Market.model_fields]
    market += [f"market.drivers.{driver}.{key}" for key in MarketDriver.model_fields]
    others = [key for key in _keys(Settings) if key != "market"] + _OPTIONAL_KEYS + ["market"]
    return market + others if path[0] == "market" else others + market


def _advice(key: str, known: list[str]) -> str:
    """Where a misplaced key belongs, or else what a mistyped one may mean."""
    for table, _, name in (each.rpartition(".") for each in known):
        if name == key.rpartition(".")[2]:
            return f"It belongs under [{table}]." if table else "It belongs above the first [table]."
    table = key.rpartition(".")[0]
    return suggest(key, [each for each in known if each.rpartition(".")[0] == table])


def _keys(table: type[BaseModel]) -> list[str]:
    """Every key, with those of inner tables written as `table.key`."""
    keys = []
    for name, field in table.model_fields.items():
        keys.append(name)
        if isinstance(field.default, BaseModel):
            keys += [f"{name}.{key}" for key in _keys(type(field.default))]
    return keys
