"""What made a synthetic market's sales. No forecaster sees it."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data.history import Series
from babe_sim.environment.generator import Draw
from babe_sim.environment.interventions import Intervention
from babe_sim.environment.market import Market

SALES = "sales"

Graph = Mapping[str, Set[str]]
"""Each node's parents. A node without any may be left out."""


@dataclass(frozen=True, eq=False, repr=False)
class Truth:
    """A market, its seed and what has been done to it. All else is drawn from those when it is wanted."""

    market: Market
    seed: int
    interventions: tuple[Intervention, ...] = ()

    def __repr__(self) -> str:
        return f"<Truth of a synthetic market, seed {self.seed}>"

    def __reduce__(self) -> tuple[Any, ...]:
        """Without its arrays, since every job of a run is sent one."""
        return Truth, (self.market, self.seed, self.interventions)

    def after(self, interventions: Iterable[Intervention]) -> Self:
        added = tuple(interventions)
        return replace(self, interventions=self.interventions + added) if added else self

    @cached_property
    def whole(self) -> Draw:
        return Draw(self.market, self.seed, self.interventions, self.market.series)

    def draw(self, series: Sequence[Series]) -> Draw:
        """These series, with their substitutes."""
        group_of = {name: group for group in self.market.groups for name in group}
        groups = {(branch, group_of.get(product, (product,))) for branch, product in series}
        needed = sorted(Series(branch, product) for branch, group in groups for product in group)
        return Draw(self.market, self.seed, self.interventions, needed)

    def frame(self) -> pd.DataFrame:
        """`date, branch, product, sales`, then the drivers."""
        return self._table({SALES: self.whole.sales.astype(np.int64), **self.whole.values})

    @cached_property
    def expected(self) -> pd.DataFrame:
        """`date, branch, product, median, mean` of the sales. The median's error is the noise floor."""
        return self._table({"median": self.whole.quantile(0.5), "mean": self.whole.mean})

    @property
    def effects(self) -> pd.DataFrame:
        """`product, driver, effect`: the change in log sales per unit, before any drift or intervention."""
        products = self.market.product_names
        rows = [
            (product, name, effect)
            for name, driver in self.market.drivers.items()
            for product, effect in zip(products, np.broadcast_to(driver.effect, len(products)), strict=True)
        ]
        return pd.DataFrame(rows, columns=["product", "driver", "effect"])

    def slopes(self, series: Series) -> pd.DataFrame:
        """One series' effects as they were on each day, by date and driver."""
        row = self.whole.series.index(series)
        slopes = {name: effects[row] for name, effects in self.whole.effects.items()}
        return pd.DataFrame(slopes, index=pd.DatetimeIndex(self.whole.dates))

    @property
    def inert(self) -> tuple[str, ...]:
        """The drivers that have no effect, and are independent of everything that has one."""
        acting = [name for name, effects in self.whole.effects.items() if effects.any()]
        graph = self.graph(acting, acting if self.market.groups else ())
        return tuple(name for name in self.market.drivers if not are_dependent(graph, name, SALES))

    def graph(self, acting: Iterable[str], rivalling: Iterable[str] = ()) -> Graph:
        """The causal graph of a series whose sales these drivers move, and its substitutes' `rivalling` ones.

        A substitute's offer is a node too, named `other NAME`, though no model sees it.
        """
        drivers = self.market.drivers

        def theirs(name: str) -> str:
            return f"other {name}" if name in drivers and drivers[name].is_offer else name

        own = {
            name: driver.calendar_parents | {parent for parent, weight in driver.parents.items() if weight}
            for name, driver in drivers.items()
        }
        others = {theirs(name): set(map(theirs, own[name])) for name in own if drivers[name].is_offer}
        causes = {*acting, *self.market.calendar_parents, *(others.keys() & map(theirs, rivalling))}
        return own | others | {SALES: causes}

    def _table(self, columns: Mapping[str, Floats]) -> pd.DataFrame:
        series, dates = self.whole.series, self.whole.dates.astype("datetime64[ns]")
        branches, products = (np.array(names, dtype=object) for names in zip(*series, strict=True))
        keys = {
            "date": np.repeat(dates, len(series)),
            "branch": np.tile(branches, len(dates)),
            "product": np.tile(products, len(dates)),
        }
        return pd.DataFrame(keys | {name: values.T.ravel() for name, values in columns.items()})


def ancestors(graph: Graph, nodes: Iterable[str]) -> set[str]:
    """The nodes, and all that lead to them."""
    found, new = set[str](), set(nodes)
    while new:
        found |= new
        new = {parent for node in new for parent in graph.get(node, ())} - found
    return found


def are_dependent(graph: Graph, one: str, other: str, given: Set[str] = frozenset()) -> bool:
    """Whether two nodes are d-connected: joined in the moral graph of the ancestors, without the `given`.

    >>> causes = {"sales": {"heat", "price"}}
    >>> are_dependent(causes, "heat", "price"), are_dependent(causes, "heat", "price", {"sales"})
    (False, True)
    """
    families = [{node, *graph.get(node, ())} - given for node in ancestors(graph, {one, other, *given})]
    reached, new = set[str](), {one}
    while new:
        reached |= new
        new = {node for family in families if family & new for node in family} - reached
    return other in reached
