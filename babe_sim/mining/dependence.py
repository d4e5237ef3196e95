"""Rows that move together, in groups or spells of days: finding them, and their design effect."""

from collections.abc import Collection, Hashable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats, Ints
from babe_sim.data.tables.dates import read_dates
from babe_sim.data.tables.headings import candidates, names_things
from babe_sim.data.tables.table import Table, column_name
from babe_sim.errors import InputError
from babe_sim.mining.entropy import contingency_table, information_gain

LOCAL_DATES = 14
"""Dates that are compared with each other once slow swings are set aside. More let slower swings in."""

FEWEST_GROUPS = 8
"""A column with fewer values, such as the weekday or the weather, describes rows rather than groups them."""


@dataclass(frozen=True, eq=False)
class Dependence:
    """The ways in which a table's rows may be related. With none, they are independent."""

    groups: Mapping[tuple[Hashable, ...], Ints] = field(default_factory=dict)
    """Each row's group, under the columns that name it."""
    time: Ints | None = None
    """The place of each row's date among the table's dates."""

    def __bool__(self) -> bool:
        return bool(self.groups) or self.time is not None

    def take(self, rows: Ints) -> "Dependence":
        groups = {names: group[rows] for names, group in self.groups.items()}
        return Dependence(groups, None if self.time is None else self.time[rows])

    def apart_from(self, name: Hashable, values: Ints) -> "Dependence":
        """Without the groups that an attribute itself tells apart: their differences are its effect."""
        groups = {
            names: group
            for names, group in self.groups.items()
            if name not in names and not determines(values, group)
        }
        return Dependence(groups, self.time)

    def design_effect(self, x: Floats, y: Floats) -> float:
        """How many rows are worth one independent row, as evidence that `x` and `y` go together.

        Rows prove less only as far as both `x` and `y` are alike in them. Ten copies of each row:

        >>> x, y = np.repeat([[1.0, -1] * 500, [1, 1, -1, -1] * 250], 10, axis=1)
        >>> round(Dependence({("customer",): np.arange(10_000) // 10}).design_effect(x, y), 1)
        10.0
        """
        return self._worst(x - x.mean(), y - y.mean())[0]

    def local_design_effect(self, x: Floats, y: Floats, finer: Floats | None = None) -> float:
        """The design effect, or less where `x` and `y` also go together inside the groups or spells.

        Two years hold few summers, but a warm day also sells more than the cool days around it. Where `x` was
        cut from a number, `finer` is that number, which varies inside more spells.
        """
        x, y = x - x.mean(), y - y.mean()
        effect, cells = self._worst(x, y)
        if cells is None:
            return 1.0
        versions = [x] if finer is None else [x, (finer - finer.mean()) * np.sign(finer @ x)]
        inside = max(self._agreement_inside(cells, each * np.sign(x @ y), y) for each in versions)
        return float(np.clip(_r_squared(x, y) / inside, 1, effect)) if inside else effect

    def _agreement_inside(self, cells: Ints, x: Floats, y: Floats) -> float:
        """The evidence that x and y rise together inside the cells, as an r² of independent rows."""
        sizes = np.bincount(cells)
        inner_x, inner_y = (
            each - (np.bincount(cells, each) / np.maximum(sizes, 1))[cells] for each in (x, y)
        )
        if inner_x @ inner_y <= 1e-9 * np.sqrt((x @ x) * (y @ y)):
            return 0.0
        free = 1 - np.count_nonzero(sizes) / len(x)
        return float(_r_squared(inner_x, inner_y) * free / self._worst(inner_x, inner_y)[0])

    def _worst(self, x: Floats, y: Floats) -> tuple[float, Ints | None]:
        """The largest design effect of any way in which rows are related, and the cells that hold it."""
        worst: tuple[float, Ints | None] = (1.0, None)
        if not (x @ x) * (y @ y):
            return worst
        whole = [] if self.time is None else [np.zeros(len(x), np.int64)]
        for group in (*whole, *self.groups.values()):
            if (effect := _design_effect(x, y, self._nested(group))) > worst[0]:
                cells = group if self.time is None else _crossed(group, self.time // LOCAL_DATES)
                worst = effect, cells
        return worst

    def _nested(self, group: Ints) -> Iterator[Ints]:
        """A group's rows on one date, on two, on four and so on, and then all of them."""
        if self.time is not None:
            for doubling in range(int(self.time.max()).bit_length()):
                yield _crossed(group, self.time >> doubling)
        yield group
        yield np.zeros_like(group)


def table_design_effect(
    values: Ints, classes: Ints, dependence: Dependence, finer: Ints | None = None
) -> float:
    """The number of rows that are worth one independent case, as evidence that values and classes agree.

    Both become numbers, by the scores that make them agree best (correspondence analysis). Where the
    values were cut from a number, `finer` has its narrower bins, with 0 for a missing one.
    """
    counts = contingency_table(values, classes)
    gain = float(information_gain(counts))
    if not dependence or gain < 1e-12:
        return 1.0
    by_value, by_class = (np.sqrt(np.maximum(counts.sum(axis=axis), 1)) for axis in (1, 0))
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(values)
    residuals = (counts - expected) / np.outer(by_value, by_class)
    left, _, right = np.linalg.svd(residuals, full_matrices=False)
    number = None if finer is None else np.where(finer > 0, finer, finer[finer > 0].mean())
    effect = dependence.local_design_effect(
        (left[:, 0] / by_value)[values], (right[0] / by_class)[classes], number
    )
    # The design effect is made for Pearson's statistic, which G overshoots where a small group is pure.
    overshoot = max(2 * np.log(2) * gain / np.square(residuals).sum(), 1)
    return float(1 + (effect - 1) * overshoot)


def find_dependence(cells: pd.DataFrame, named: Collection[str] = ()) -> Dependence:
    """The table's dates, and its groups: the `named` columns, branches, products and the like."""
    usual = {column_name(name): name for name in cells}
    date, branch, product = (
        [usual[name] for name in candidates(role, list(usual))][:1] for role in ("date", "branch", "product")
    )
    date = date or [name for name in cells if cells[name].dtype.kind == "M"][:1]
    time = _time(cells[date[0]]) if date else None
    columns = {name: codes(column) for name, column in cells.items() if time is None or name not in date}
    sure = {*named, "date", *branch, *product}
    groups: dict[tuple[Hashable, ...], Ints] = {
        (name,): group
        for name, group in columns.items()
        if 0 < group.max(initial=0) < len(group) - 1
        and (name in sure or _looks_like_groups(cells[name], group, columns))
    }
    if (*branch,) in groups and (*product,) in groups:
        groups[(*branch, *product)] = cells.groupby([*branch, *product], dropna=False).ngroup().to_numpy()
    return Dependence(groups, time)


def owner_of(values: Ints, owners: Mapping[str, Ints]) -> str | None:
    """Of the columns that own `values`, the one with the fewest groups: country rather than customer."""
    finer = [name for name, owner in owners.items() if owns(owner, values)]
    return min(finer, key=lambda name: owners[name].max(), default=None)


def owns(owner: Ints, values: Ints) -> bool:
    """Whether each group of `owner` has one of several `values`, and some groups share theirs."""
    # The first rows settle most pairs of a wide table.
    return (
        determines(owner[:500], values[:500])
        and bool(0 < values.max() < owner.max())
        and determines(owner, values)
    )


def determines(owner: Ints, values: Ints) -> bool:
    """Whether rows with the same `owner` always have the same value."""
    seen = np.zeros(owner.max(initial=0) + 1, values.dtype)
    seen[owner] = values
    return bool((seen[owner] == values).all())


def codes(column: pd.Series) -> Ints:
    """A number from 0 for each distinct value, and for a missing one."""
    return pd.factorize(column, use_na_sentinel=False)[0].astype(np.int64)


def _design_effect(x: Floats, y: Floats, nested: Iterator[Ints]) -> float:
    """1 + Σ m a b, over ever wider circles of m other rows, with which x correlates by a and y by b.

    For one level of groups this is Moulton's factor, and over spans of time it is Bartlett's formula.
    """
    sums = [(x @ x, y @ y, len(x))]
    for cells in nested:
        sums.append(tuple(np.square(np.bincount(cells, each)).sum() for each in (x, y, None)))
    of_x, of_y, pairs = np.diff(np.array(sums), axis=0).T
    return float(1 + (of_x * of_y / np.maximum(pairs, 1)).sum() * len(x) / (x @ x) / (y @ y))


def _crossed(first: Ints, second: Ints) -> Ints:
    both = first * (second.max() + 1) + second
    return both if both.max() < 4 * len(both) else pd.factorize(both)[0]


def _r_squared(x: Floats, y: Floats) -> float:
    return float((x @ y) ** 2 / (x @ x) / (y @ y))


def _looks_like_groups(column: pd.Series, group: Ints, columns: Mapping[str, Ints]) -> bool:
    """Whether many values repeat, and are names. A number is one if so headed, or if it owns a column."""
    if not FEWEST_GROUPS <= group.max() + 1 <= 0.8 * len(group):
        return False
    if column.dtype.kind not in "iuf" or names_things(str(column.name)):
        return True
    return not (column.dropna() % 1).any() and any(owns(group, other) for other in columns.values())


def _time(column: pd.Series) -> Ints | None:
    """Each row's place among the dates. None if they are no dates, though they may be groups."""
    if column.dtype.kind in "iuf" and column.nunique() <= 31:  # Days of the week or month, which come round.
        return None
    if column.dtype.kind in "iufM":
        return pd.factorize(column, sort=True, use_na_sentinel=False)[0].astype(np.int64)
    known = column.ffill().bfill().reset_index(drop=True).to_frame("date")
    with suppress(InputError):
        days = read_dates(Table("", known).column("date"), None)
        return np.unique(days, return_inverse=True)[1]
    return None
