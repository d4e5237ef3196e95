"""Growth analysis: which attribute best explains where sales grew from one period to another."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from babe_sim.arrays import Ints
from babe_sim.data.read.columns import guess_role
from babe_sim.data.read.pivots import total_rows, without_subtotals
from babe_sim.data.tables.dates import DateOrder, read_dates
from babe_sim.data.tables.headings import candidates
from babe_sim.data.tables.numbers import NumberReader
from babe_sim.data.tables.sources import open_table
from babe_sim.data.tables.table import Table, column_name, column_names
from babe_sim.errors import InputError, suggest
from babe_sim.mining.dependence import codes, determines
from babe_sim.mining.growth.grid import (
    NO_VALUE,
    advise,
    find_owners,
    grid_name,
    growth_grid,
    rank_growth,
    recommended,
)
from babe_sim.mining.growth.periods import Lengths, Period, comparable_sales, read_periods

_FILLED = (
    "Closed days and unknown quantities do not count as a fall in sales: "
    "the growth factors fill them in at that period's average. The quantities are as sold."
)


@dataclass(frozen=True, eq=False)
class Growth:
    """The result of `growth`: the units that grew or shrank, and the ranking of their attributes."""

    subject: str
    """The product or category."""
    before: Period
    after: Period
    lengths: Lengths
    unit: tuple[str, ...]
    """The columns that name a row of the grid."""
    ranking: pd.DataFrame
    grid: pd.DataFrame
    filled: pd.DataFrame
    """The grid with estimates for closed days and unknown quantities, which the growth factors compare."""
    scrubbed: dict[str, int]
    """How many rows or units were left out, by reason."""
    notes: tuple[str, ...]
    input_hash: str

    def __repr__(self) -> str:
        return f"<Growth of {self.subject}, {self.before.name} to {self.after.name}. {self.advice}>"

    @property
    def advice(self) -> str:
        return advise(self.ranking, self.grid)

    @property
    def recommended(self) -> str | None:
        """The attribute to review, if any beats chance."""
        return recommended(self.ranking)


def growth(
    frame: pd.DataFrame | str | Path,
    *,
    before: str | int,
    after: str | int,
    attributes: str | Sequence[str],
    product: str | None = None,
    category: str | None = None,
    unit: str | Sequence[str] | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    date: str | None = None,
    quantity: str | None = None,
    date_order: DateOrder | None = None,
    decimal: Literal[".", ","] | None = None,
    seed: int = 0,
) -> Growth:
    """Compare each unit's rate of sales in two periods, and rank the attributes that tell which grew.

    With neither `product` nor `category`, all rows count. `unit` is by default the most detailed attribute.
    `date` and `quantity` name columns that have no usual name.
    """
    table = open_table(frame, sheet, encoding)
    digest = hashlib.sha256(pd.util.hash_pandas_object(table.cells.astype(str)).to_numpy().tobytes())
    date = _named(table, date, "date", "Name the column of dates with --date.")
    quantity = _named(table, quantity, "sales", "Name the column of quantities with --quantity.")
    ranked = _columns(table, attributes, "--attributes")
    table = without_subtotals(table, date)
    detailed = max(ranked, key=lambda name: _text(table, name).nunique())
    keys = _columns(table, unit, "--unit") if unit else [detailed]
    branches, products, opens = (candidates(role, table.names) for role in ("branch", "product", "open"))
    dates = read_dates(table.column(date), date_order)
    earlier, later = read_periods(before, after, dates, table.source)
    numbers = NumberReader(table, decimal)
    quantities = numbers.numbers(table.column(quantity))
    place = next((name for name in (*branches, *keys) if name not in products), None)
    item = next(iter(products), None) if product is None else None  # A total may be asked for by name.
    totals, total_notes = total_rows(table.labels(place, item), dates, quantities)
    table, dates = replace(table, cells=table.cells[~totals]), dates[~totals]
    others = [name for name in table.names if name not in (date, quantity)]
    described = dict.fromkeys([*keys, *ranked, *others, *branches, *products])
    text = pd.DataFrame({name: _text(table, name) for name in described})
    sold, series = pd.Series(quantities[~totals]), _groups(text, [*branches, *products, *keys])

    labels = pd.DataFrame({grid_name(name): text[name] for name in (*keys, *ranked)})
    ranked, keys = [grid_name(name) for name in ranked], [grid_name(name) for name in keys]
    subject, chosen = _choose(table, product, category)
    compared = earlier.holds(dates) | later.holds(dates)
    faults = {"category": text.category.isna()} if "category" in text else {}
    unnamed = pd.DataFrame({**faults, **{key: labels[key].isna() for key in keys}}).any(axis=1)
    faults |= {"quantity": sold.isna(), **{key: labels[key].isna() for key in keys}}
    scrubbed, left = {}, chosen & compared
    for name, faulty in faults.items():
        scrubbed[f"rows with no {name}"] = int((left & faulty).sum())
        left = left & ~faulty
    chosen = chosen & ~unnamed
    if opens:
        sold = sold.where(numbers.is_open(table.column(opens[0])))
        scrubbed["rows marked as closed"] = int((left & sold.isna()).sum())

    series = np.where(chosen, series, -1)
    covered, amounts = comparable_sales((earlier, later), dates, sold, _groups(text, branches), series)
    if (unrated := chosen & amounts.isna().any(axis=1).groupby(series).transform("any")).any():
        reason = "rows of what was closed or unknown for a whole period"
        scrubbed[reason], chosen = int((unrated & compared).sum()), chosen & ~unrated
    units, unit_of, mixed = _units(labels[chosen], keys)
    previous, recent = amounts[chosen].groupby(unit_of).sum().round(9).to_numpy(np.float64).T
    others = [name for name in others if grid_name(name) not in labels]
    unlisted = _constant_within(unit_of, {grid_name(name): text[name][chosen] for name in others})
    if not (np.maximum(previous, recent) > 0).any():
        dropped = "".join(f" Left out {reason}: {count:,}." for reason, count in scrubbed.items() if count)
        raise InputError(
            f"{table.source}: there are no sales of {subject} in {earlier.name} or {later.name}.{dropped} "
            "Widen --before and --after."
        )
    grid = growth_grid(units.join(unlisted), previous, recent, covered.stretch)
    scrubbed["units with no sales in either period"] = len(units) - len(grid)
    owners = find_owners(grid, ranked, keys)
    as_sold = {
        name: np.bincount(unit_of, sold.where(period.holds(dates)).fillna(0)[chosen])
        for name, period in (("previous", earlier), ("recent", later))
    }
    totals_sold = grid[keys].merge(units[keys].assign(**as_sold), how="left")[list(as_sold)]
    is_filled = not np.allclose(totals_sold, grid[list(as_sold)])
    rate_notes = (*_length_notes(earlier, later, covered), *[_FILLED] * is_filled)
    notes = (*table.notes, *total_notes, *rate_notes, *_owner_notes(owners, grid), *mixed)
    ranking, grid = rank_growth(grid, ranked, seed, owners, keys), grid.drop(columns=unlisted.columns)
    grids = grid.assign(**totals_sold), grid
    return Growth(
        subject, earlier, later, covered, tuple(keys), ranking, *grids, scrubbed, notes, digest.hexdigest()
    )


def _named(table: Table, typed: str | None, role: str, remedy: str) -> str:
    """The column that the user named, or else the one with a usual name for the role."""
    usual = [] if typed or role in table.names else guess_role(table, role, table.names, remedy)
    table.require([name := column_name(typed or next(iter(usual), role))], remedy)
    return name


def _columns(table: Table, typed: str | Sequence[str], option: str) -> list[str]:
    if not (names := column_names(typed)):
        raise InputError(f"{table.source}: {option} names no column. {suggest('', table.names)}")
    table.require(names, f"Correct {option}.")
    return names


def _text(table: Table, name: str) -> pd.Series:
    """Each row's text, as first spelt. Only an empty cell is missing, since NA may be North America."""
    column = table.column(name)
    text = column.text.groupby(column.folded).transform("first")
    return text.mask(text == "").take(column.codes).reset_index(drop=True)


def _groups(text: pd.DataFrame, names: list[str]) -> Ints:
    """A number for each row, shared by those that agree in these columns."""
    return text.groupby(names or np.zeros(len(text)), dropna=False).ngroup().to_numpy(np.int64)


def _choose(table: Table, product: str | None, category: str | None) -> tuple[str, pd.Series]:
    """The subject's name, and the rows that are, or with no category might be, its own."""
    if product is not None and category is not None:
        raise InputError("Both a product and a category are given. Choose one.")
    if product is None and category is None:
        return "all products", pd.Series(True, range(len(table.cells)))
    role, asked = ("product", product) if category is None else ("category", category)
    name, remedy = str(asked).strip(), f"--{role} needs one column of that name, so rename one."
    text = _text(table, _named(table, None, role, remedy))
    known = text.dropna().unique().tolist()
    alike = [each for each in known if each.casefold() == name.casefold()]
    if name not in known and len(alike) != 1:
        raise InputError(f"{table.source}: there is no {role} {name!r}. {suggest(name, sorted(known))}")
    name = name if name in known else alike[0]
    return name, (text == name).fillna(role == "category").astype(bool)


def _units(labels: pd.DataFrame, keys: list[str]) -> tuple[pd.DataFrame, pd.Series, list[str]]:
    """A row for each unit with its commonest attributes, each row's unit, and notes on mixed attributes."""
    unit_of = labels.groupby(keys).ngroup()
    units, notes = pd.DataFrame(index=range(unit_of.nunique())), []
    for name in labels:
        counts = pd.DataFrame({"unit": unit_of, "value": labels[name]}).value_counts().reset_index()
        units[name] = counts.drop_duplicates("unit").set_index("unit").value
        if mixed := counts.unit[counts.unit.duplicated()].nunique():
            notes.append(
                f"{mixed:,} of {len(units):,} units have more than one {name}, and count under their "
                f"commonest. To split them, give --unit {','.join([*keys, str(name)])}."
            )
    return units.fillna(NO_VALUE), unit_of, notes


def _constant_within(unit_of: pd.Series, columns: dict[str, pd.Series]) -> pd.DataFrame:
    """A row for each unit, of the columns that never vary within one. They may own an attribute."""
    units = unit_of.to_numpy(np.int64)
    kept = {name: column for name, column in columns.items() if determines(units, codes(column))}
    return pd.DataFrame(kept, unit_of.index).groupby(units).first()


def _length_notes(before: Period, after: Period, covered: Lengths) -> list[str]:
    if covered.stretch == 1:
        return []
    return [
        f"The periods differ in length: the data covers {covered.before:,} {covered.step}"
        f"{'s' * (covered.before != 1)} of {before.name} and {covered.after:,} of {after.name}. "
        f"So growth compares sales per {covered.step}, leaving out any that are closed or missing."
    ]


def _owner_notes(owners: dict[str, str], grid: pd.DataFrame) -> list[str]:
    return [
        f"Each {owner} has one {attribute}, so the evidence on {attribute} is the "
        f"{grid[owner].nunique(dropna=False):,} values of {owner}, not the {len(grid):,} units."
        for attribute, owner in owners.items()
    ]
