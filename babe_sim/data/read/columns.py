"""The roles of a table's columns: date, branch, product, sales, open, sold out and leftover."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from babe_sim.data.drivers.screening import is_identifier
from babe_sim.data.tables.headings import STOCK_ROLES, WHOLE_DATE, candidates, names_a_driver, period_columns
from babe_sim.data.tables.period_names import with_first_days
from babe_sim.data.tables.table import Table, column_name, option
from babe_sim.errors import InputError, suggest


@dataclass(frozen=True)
class Columns:
    """The columns that are not drivers."""

    date: str
    branch: str | None
    product: str | None
    sales: tuple[str, ...]
    """None, if each line is one unit."""
    open: str | None
    sold_out: tuple[str | None, ...] = ()
    """Empty, or one for each column of sales, with None for a product that lacks it. So is `leftover`."""
    leftover: tuple[str | None, ...] = ()

    @property
    def names(self) -> list[str]:
        names = (self.date, self.branch, self.product, *self.sales, self.open, *self.sold_out, *self.leftover)
        return [name for name in names if name]

    @property
    def per_product(self) -> bool:
        """Whether the headings of the sales columns are the names of products."""
        return not self.product and len(self.sales) > bool(candidates("sales", self.sales))

    def describe(self, table: Table) -> str:
        roles: dict[str, list[str | None]] = {
            "date": [self.date],
            "branch": [self.branch],
            "product": [self.product],
            "sales of each product" if self.per_product else "sales": list(self.sales),
            "open": [self.open],
            "sold out": list(self.sold_out),
            "leftover": list(self.leftover),
        }
        parts = (f"{role} from {_quoted(table, names)}" for role, names in roles.items() if any(names))
        return f"Columns: {'; '.join(parts)}.{'' if self.sales else ' Each line counts as one unit.'}"


def find_columns(
    table: Table,
    asked: Mapping[str, str | None],
    sales: list[str] | None,
    drivers: frozenset[str],
    sum_lines: bool,
) -> Columns:
    """The columns that the user named, and the usual ones for the other roles. '' asks for none."""
    stated = {role: [column_name(name)] if name else [] for role, name in asked.items() if name is not None}
    if sales is not None:
        stated["sales"] = sales
    for role, names in stated.items():
        table.require(names, f"Correct {option(role)}.")
    taken = [name for names in stated.values() for name in names]
    if twice := [name for name in taken if taken.count(name) > 1]:
        raise InputError(
            f"{table.source}: column {twice[0]!r} is given two roles. Name it in one option only."
        )

    def find(role: str) -> list[str]:
        free = [name for name in table.names if name not in taken and (name == role or name not in drivers)]
        return stated[role] if role in stated else guess_role(table, role, free)

    date, branch, product, sold, is_open = map(find, ("date", "branch", "product", "sales", "open"))
    if not date:
        raise table.lacks("date", f"Name the column of dates with {option('date', 'COLUMN')}.")
    free = [name for name in table.names if name not in (*taken, *date, *sold, *drivers)]
    flags, counts = (_stock_columns(table, role, stated.get(role), free, sold) for role in STOCK_ROLES)
    if not sold and sales is None:
        others = [name for name in free if name not in (*branch, *product, *is_open, *flags, *counts)]
        _require_till_lines(table, others, sum_lines or bool(product and any(map(is_identifier, others))))
    if sum_lines and (identifier := next(filter(is_identifier, sold), None)):
        raise InputError(
            f"{table.source}: column {identifier!r} is an identifier, and no amount sold. "
            f'Correct {option("sales")}. To count each line as one unit, give it as "".'
        )
    if len(sold) > 1 and product:
        raise InputError(
            f"{table.source}: column {product[0]!r} names the products, so the sales need one column. "
            f"Give one in {option('sales')}, or read that column as the branch with --branch."
        )
    return Columns(date[0], _only(branch), _only(product), tuple(sold), _only(is_open), flags, counts)


def _stock_columns(
    table: Table, role: str, stated: list[str] | None, free: list[str], sales: list[str]
) -> tuple[str | None, ...]:
    """The columns of `sold_out` or of `leftover`. Where each product has a column, it needs its own."""
    if "stock_in" in table.names:  # Then 'stock out' is what was issued.
        free = [name for name in free if name != "stock_out"]
    if stated and len(sales) > 1:
        raise InputError(
            f"{table.source}: column {stated[0]!r} cannot speak for several products. Give each its own, "
            f"such as '{sales[0]}_{role}', and leave out {option(role)}."
        )
    if stated is not None:
        return tuple(stated)
    own = []
    for product in sales:
        rests = {name.removeprefix(f"{product}_").removesuffix(f"_{product}"): name for name in free}
        found = candidates(role, (rest for rest, name in rests.items() if rest != name))
        own.append(rests[found[0]] if found else None)
    if any(own):
        return tuple(own)
    return () if len(sales) > 1 else tuple(guess_role(table, role, free))


def _require_till_lines(table: Table, others: list[str], has_lines: bool) -> None:
    """Raise unless a table without sales is one of till lines, and none of the `others` may be a quantity."""
    amounts = [
        name
        for name in others
        if not is_identifier(name) and table.column(name).text.str.fullmatch(r"[^A-Za-z:]*").mean() > 0.5
    ]
    if has_lines and all(map(names_a_driver, amounts)):
        return
    offer = f" {suggest('sales', amounts)}" if amounts else ""
    raise InputError(
        f"{table.source}: there is no column 'sales'.{offer} Name it with {option('sales', 'COLUMN')}. "
        "If each product has a column, name them all: --sales A,B,C. "
        'If each line is one unit, give --sales "".'
    )


def guess_role(table: Table, role: str, free: list[str], remedy: str = "") -> list[str]:
    """The free column, if any, that has a usual name for the role. A `remedy` is for when several do."""
    found = candidates(role, free)
    if role == "date" and not found:
        found = [name for name in free if WHOLE_DATE.match(str(table.cells[name].iloc[0]))]
        found = found or period_columns(free) or [name for name in free if _names_periods(table, name)]
    if len(found) < 2:
        return found
    found = [name for name in found if (table.column(name).text != "").any()] or found
    if role == "sales":
        # 'units' may hold kg and litres.
        found = [name for name in found if table.column(name).text.str.contains(r"\d").any()] or found
    elif role != "date" and _group_alike(table, found):
        found = [max(found, key=lambda name: table.column(name).text.str.count("[^0-9]").mean())]
    if len(found) > 1:
        raise InputError(
            f"{table.source}: any of the columns {_quoted(table, found)} could be the {role}. "
            + (remedy or f"Say which with {option(role, 'COLUMN')}.")
        )
    return found


def _names_periods(table: Table, name: str) -> bool:
    """Whether a column holds names such as `2024-W05`. A bare number may be anything."""
    column = table.column(name)
    if column.text.str.fullmatch("[0-9.]*").any():
        return False
    return bool((with_first_days(column)[1] != "").mean() > 1 / 2)


def _group_alike(table: Table, names: list[str]) -> bool:
    """Whether the columns say the same, as a code and a name do. Then the wordier makes the better label."""
    codes = pd.DataFrame({name: table.column(name).codes for name in names})
    return bool(codes.eq(codes[names[0]], axis="index").all(axis=None))


def _only(names: list[str]) -> str | None:
    return names[0] if names else None


def _quoted(table: Table, names: Sequence[str | None]) -> str:
    return ", ".join(repr(table.heading(name)) for name in names if name)
