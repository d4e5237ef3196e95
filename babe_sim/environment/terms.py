"""The terms on which stock is ordered: a scenario's [ordering] table, and its values for each series."""

from collections.abc import Callable, Mapping, Sequence
from math import ceil, isfinite
from numbers import Real
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from babe_sim.arrays import Floats, Ints
from babe_sim.data.check.finding import some
from babe_sim.data.history import Series
from babe_sim.errors import InputError, suggest

LONGEST_LIFE, LONGEST_LEAD = 1096, 182

FORESEEN_LIFE = 7
"""The days of a unit's life that are forecast. Later ones repeat their mean, as more would cost time."""

SHAPE_LEVELS = (0.01, 0.05, 0.2, 0.5, 0.8, 0.95, 0.99)
"""With the usual four, these quantiles give a forecast's shape closely enough to order from."""


def _by_product(is_valid: Callable[[float], bool], wanted: str) -> BeforeValidator:
    def checked(given: Any) -> Any:
        for product, value in given.items() if isinstance(given, Mapping) else [("", given)]:
            is_number = isinstance(value, Real) and not isinstance(value, bool) and isfinite(value)
            if not (is_number and is_valid(value)):
                place = f" for {product}" if product else ""
                how = " Write one plain number for each, as in 1.25." if isinstance(value, str) else ""
                raise ValueError(
                    f"it cannot be {value!r}{place}. Give {wanted}, or a table of such by product.{how}"
                )
        return {str(name): value for name, value in given.items()} if isinstance(given, Mapping) else given

    return BeforeValidator(checked)


def _days(fewest: int, most: int) -> BeforeValidator:
    return _by_product(lambda n: fewest <= n <= most and not n % 1, f"a whole number from {fewest} to {most}")


Cost = Annotated[float | dict[str, float], _by_product(lambda n: n >= 0, "a cost of 0 or more")]
Pack = Annotated[float | dict[str, float], _by_product(lambda n: n > 0, "a size above 0")]


class Terms(NamedTuple):
    """The keys of [ordering], by series."""

    margin: Floats
    waste: Floats
    shelf_life: Ints
    lead_time: Ints
    pack: Floats
    """0 where the series' own step serves."""

    @property
    def service_level(self) -> Floats:
        """The newsvendor's critical ratio: the chance of meeting a day's demand that costs least."""
        return self.margin / (self.margin + self.waste)


class Ordering(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    margin: Cost
    """What is lost on a unit of unmet demand."""
    waste: Cost
    """What is lost on a unit that is thrown away."""
    shelf_life: Annotated[int | dict[str, int], _days(1, LONGEST_LIFE)] = 1
    """The days on which a unit can be sold, that of its delivery included."""
    lead_time: Annotated[int | dict[str, int], _days(0, LONGEST_LEAD)] = 0
    """The days from an order to its delivery."""
    pack: Pack | None = None

    @model_validator(mode="before")
    @classmethod
    def _has_costs(cls, keys: Any) -> Any:
        for key, unit in (("margin", "of demand that is not met"), ("waste", "that is thrown away")):
            if isinstance(keys, Mapping) and key not in keys and keys.keys() <= cls.model_fields.keys():
                raise ValueError(f"{key} is missing. Give what is lost on a unit {unit}.")
        return keys

    @property
    def days(self) -> int:
        """How many days, from its own, an order needs forecasts of."""
        return max(_values(self.lead_time), default=0) + min(
            max(_values(self.shelf_life), default=1), FORESEEN_LIFE
        )

    @property
    def levels(self) -> set[float]:
        """The quantiles that orders are made from. They include each service level, to a whole percent."""
        margins, wastes = _folded(self.margin), _folded(self.waste)
        levels = set(SHAPE_LEVELS)
        for name in margins | wastes:
            margin, waste = (each.get(name, each.get(None, 0)) for each in (margins, wastes))
            if margin and waste:
                levels.add(max(ceil(99 * margin / (margin + waste)), 1) / 100)
        return levels

    def of(self, series: Sequence[Series]) -> Terms:
        """A product that a table does not name has that key's default. The costs have none."""
        products = [each.product for each in series]

        def column(key: str, default: float | None) -> Any:
            table = _folded(getattr(self, key) or {} if key == "pack" else getattr(self, key))
            values = [table.get(name.casefold(), table.get(None, default)) for name in products]
            if missing := sorted(
                {repr(name) for name, value in zip(products, values, strict=True) if value is None}
            ):
                raise InputError(f"ordering.{key} has no cost for {some(missing)}. Give every product one.")
            return np.array(values, dtype=np.int64 if key in ("shelf_life", "lead_time") else np.float64)

        terms = Terms(*map(column, Terms._fields, (None, None, 1, 0, 0)))
        for row in np.flatnonzero(terms.margin + terms.waste == 0).tolist():
            raise InputError(
                f"ordering: margin and waste are both 0 for {series[row]}, so no order is better than "
                "another. Give at least one of them a cost."
            )
        return terms

    def check(self, series: Sequence[Series]) -> None:
        """Raise unless its tables fit these series, which are all that there are."""
        products = {each.product.casefold(): each.product for each in series}
        for key, table in self:
            for name in table if isinstance(table, dict) else ():
                if name.strip().casefold() not in products:
                    choices = suggest(name, sorted(products.values()))
                    raise InputError(f"ordering.{key}: there is no product {name!r}. {choices}")
        self.of(series)


def _folded(given: float | Mapping[str, float]) -> dict[str | None, float]:
    """By product in any letter case, or under None for all."""
    if isinstance(given, Mapping):
        return {name.strip().casefold(): value for name, value in given.items()}
    return {None: given}


def _values(given: int | dict[str, int]) -> list[int]:
    return list(given.values()) if isinstance(given, dict) else [given]
