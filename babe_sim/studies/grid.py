"""The grid of a sweep: scenario keys with dots, their values as users type them, and every combination."""

import tomllib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from itertools import permutations, product
from math import prod
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from babe_sim.data.limits import Limit
from babe_sim.errors import InputError, suggest
from babe_sim.scenario.scenario import Scenario
from babe_sim.scenario.settings import Settings

COMBINATIONS = Limit(500, "combinations", "Vary fewer keys, or give each fewer values.")
REPLAYS = Limit(10_000, "replays (combinations × seeds)", "Lower the count, or give fewer values.")

Vary = Mapping[str, Any]
"""For each key, its values: a sequence, or text as on the command line."""

Place = tuple[str | int, ...]
"""The way to a key through tables and lists."""

Combination = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Grid:
    scenario: Scenario
    values: dict[str, list[Any]]
    """Of each key but `seed`."""
    seeds: Sequence[int]

    @classmethod
    def of(cls, scenario: Scenario, vary: Vary, count: int) -> Self:
        """Refuses unknown keys, and a grid that is too large. It reads no data."""
        if not isinstance(vary, Mapping):
            raise InputError('Give the values by key, as in vary={"classic.forgetting": [0.99, 1]}.')
        if count < 1:
            raise InputError(f"A count of {count} replays nothing. Ask for 1 or more.")
        keys = scenario.settings.model_dump(mode="json")
        places = {key: _place(key, keys) for key in vary}
        for outer, inner in permutations(places, 2):
            if places[inner][: len(places[outer])] == places[outer]:
                raise InputError(f"{inner} is a part of {outer}. Vary only one of the two.")
        values = {key: _values(key, given, places[key], keys) for key, given in vary.items()}
        if "seed" in values and count > 1:
            raise InputError("Both the count and the values of seed say which seeds to use. Leave out one.")
        first = scenario.settings.seed
        seeds = [scenario.settings.changed({"seed": each}, "sweep").seed for each in values.pop("seed", ())]
        size = prod(map(len, values.values()))
        COMBINATIONS.check(size, " × ".join(f"{len(each):,} of {key}" for key, each in values.items()))
        REPLAYS.check(size * (len(seeds) or count), f"{size:,} × {len(seeds) or count:,}")
        return cls(scenario, values, list(dict.fromkeys(seeds)) or range(first, first + count))

    @property
    def combinations(self) -> list[Combination]:
        return [dict(zip(self.values, each, strict=True)) for each in product(*self.values.values())]

    def scenarios(self, combination: Combination, seeds: Iterable[int]) -> Iterator[Scenario]:
        """One for each seed, made when it is wanted, and known to be fit for a replay."""
        for seed in seeds:
            try:
                scenario = self._scenario(combination, seed)
                scenario.require_models()
                scenario.split()
            except InputError as error:
                if not combination:
                    raise
                raise InputError(f"With {described(combination)}: {error}") from None
            yield scenario

    def _scenario(self, combination: Combination, seed: int) -> Scenario:
        scenario, values = self.scenario, dict(combination)
        if market := values.pop("data.market", None):  # The other keys apply to the market that it names.
            scenario = scenario.reloaded(data={"market": market}, seed=seed)
        keys = scenario.settings.model_dump(mode="json")
        for key, value in values.items():
            keys = _with(keys, _place(key, keys), value)
        settings = Settings.parse(keys, scenario.name)
        # Whole tables, since a plain one changes only the keys that have a value.
        tables = {name: getattr(settings, name) for name in (key.partition(".")[0] for key in values)}
        scenario = scenario.reloaded(**tables, seed=seed)
        if any(getattr(scenario.settings, name) != tables[name] for name in tables):
            raise InputError(
                "A sweep cannot unset what the scenario sets there. Leave it out of the scenario."
            )
        return scenario.with_forecasters(None)


def label(value: Any) -> Any:
    """A value as a table's cell: a number, a flag, or text that could be typed again.

    >>> label(0.5), label(None), label(["dynamic", "naive"]), label({"heat": 1})
    (0.5, 'none', '[dynamic, naive]', '{heat = 1}')
    """
    if isinstance(value, list):
        return f"[{', '.join(map(written, value))}]"
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{key} = {written(each)}' for key, each in value.items())}}}"
    return value if isinstance(value, int | float) else "none" if value is None else str(value)


def written(value: Any) -> str:
    """
    >>> written(1.0), written(True), written(0.1 + 0.2)
    ('1', 'true', '0.3')
    """
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(label(value))


def described(combination: Mapping[str, Any]) -> str:
    return ", ".join(f"{key} = {written(value)}" for key, value in combination.items())


def _place(key: str, keys: dict[str, Any]) -> Place:
    """A key may be new to a table whose names are the user's own, such as `knowledge.forecasts`."""
    known = {".".join(map(str, place)): (place, value) for place, value in _entries(keys)}
    if key in known:
        return known[key][0]
    table, _, name = str(key).rpartition(".")
    if table in known and isinstance(known[table][1], dict):
        place = (*known[table][0], name)
        if "extra_forbidden" not in _faults(_with(keys, place, "")):
            return place
    if (outer := str(key).partition(".")[0]) == "market" and keys[outer] is None:
        raise InputError(f"Cannot vary {key}: the scenario has recorded sales. Give one with a [market].")
    if outer == "ordering" and keys[outer] is None:
        raise InputError(f"Cannot vary {key}: the scenario orders no stock. Give it a margin and a waste.")
    for each, (_, value) in known.items():
        number = str(key).removeprefix(f"{each}.").partition(".")[0]
        if isinstance(value, list) and number.isdecimal() and f"{each}.{number}" not in known:
            remedy = f"Count from 0 to {len(value) - 1}" if value else "Add one to the scenario file"
            raise InputError(f"Cannot vary {key}: {each} has no entry {number}. {remedy}.")
    alike = [each for each in known if each.rpartition(".")[2] == name]
    raise InputError(f"Cannot vary {key!r}: a scenario has no such key. {suggest(str(key), alike or known)}")


def _entries(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for name, each in inner:
        yield (*place, name), each
        yield from _entries(each, (*place, name))


def _with(keys: Any, place: Place, value: Any) -> Any:
    """A copy of some nested tables and lists, with one value replaced."""
    copy, (name, *rest) = keys.copy(), place
    copy[name] = _with(keys[name], tuple(rest), value) if rest else value
    return copy


def _faults(keys: dict[str, Any]) -> set[str]:
    try:
        Settings.model_validate(keys)
    except ValidationError as error:
        return {each["type"] for each in error.errors()}
    return set()


def _values(key: str, given: Any, place: Place, keys: dict[str, Any]) -> list[Any]:
    """Each value once, in the first of its readings that the key takes. Numbers and dates are sorted."""
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise InputError(f"Give the values of {key} as a list, such as [{given!r}].")
    found: dict[str, Any] = {}
    for number, each in enumerate(_items(given) if isinstance(given, str) else given, start=1):
        (REPLAYS if key == "seed" else COMBINATIONS).check(number, key)
        readings = [_read(each), _read(each, as_text=True)] if isinstance(given, str) else [_plain(each)]
        value = readings[0]
        # Only where text or a list is wanted: a count of 0 products must not become one product, "0".
        if _faults(_with(keys, place, value)) & {"string_type", "tuple_type"}:
            others = [*readings[1:], *([reading] for reading in readings)]
            value = next((one for one in others if not _faults(_with(keys, place, one))), value)
        found.setdefault(written(value), value)
    if not found:
        raise InputError(f"{key} has no values. Give some, as in --vary {key}=a,b.")
    values = list(found.values())
    is_ordered = any(all(isinstance(each, kind) for each in values) for kind in (int | float, date))
    return sorted(values) if is_ordered else values


def _plain(value: Any) -> Any:
    """NumPy's, pandas' and pathlib's values as those of a scenario file."""
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, date | np.datetime64):
        return date.fromisoformat(str(value)[:10])
    return value.item() if isinstance(value, np.generic) else str(value) if isinstance(value, Path) else value


def _items(text: str) -> list[str]:
    """Text split at the commas that are outside brackets and quotes.

    >>> _items("a, [b, c], 'd, e', O'Hare,")
    ['a', '[b, c]', "'d, e'", "O'Hare"]
    """
    items, depth, quote = [""], 0, ""
    for letter in text:
        if quote:
            quote = "" if letter == quote else quote
        elif letter in "\"'" and items[-1].rstrip()[-1:] in "[{,=":
            quote = letter
        elif letter == "," and not depth:
            items.append("")
            continue
        else:
            depth += (letter in "[{") - (letter in "]}")
        items[-1] += letter
    if depth or quote:
        raise InputError(f"The values {text!r} have a bracket or a quote without its partner. Add that.")
    return [item.strip() for item in items if item.strip()]


def _read(text: str, as_text: bool = False) -> Any:
    """A value as TOML has it, except that text needs no quotes, and that `none` is no value.

    >>> _read("[.5, true, none, pies, {late_days = 2}]"), _read("[007, '1']", as_text=True)
    ([0.5, True, None, 'pies', {'late_days': 2}], ['007', '1'])
    """
    if text[:1] + text[-1:] == "[]":
        return [_read(item, as_text) for item in _items(text[1:-1])]
    if text[:1] + text[-1:] == "{}":
        pairs = (item.partition("=") for item in _items(text[1:-1]))
        return {_read(key.strip(), True): _read(value.strip(), as_text) for key, _, value in pairs}
    if text[:1] + text[-1:] in ('""', "''"):
        return text[1:-1]
    if not as_text and "#" not in text:
        with suppress(tomllib.TOMLDecodeError):
            return tomllib.loads(f"value = {text.lower()}")["value"]
        with suppress(ValueError):
            return None if text.lower() == "none" else float(text)
    return text
