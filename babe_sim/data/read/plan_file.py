"""A planner's file: launches, last days, and rows of drivers, each for some series or for all."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, get_args

import numpy as np
import pandas as pd

from babe_sim.arrays import Dates, Flags
from babe_sim.data.drivers.categories import MARKS
from babe_sim.data.frequency import Frequency
from babe_sim.data.history import DAYS_OPEN, UNNAMED, History, Series
from babe_sim.data.read.columns import guess_role
from babe_sim.data.read.driver_files import by_day, dated, folded_names
from babe_sim.data.read.pivots import with_joined_year
from babe_sim.data.tables.dates import DateOrder, Spelling, is_day, read_sparse_dates
from babe_sim.data.tables.headings import candidates
from babe_sim.data.tables.numbers import is_unknown
from babe_sim.data.tables.period_names import with_first_days
from babe_sim.data.tables.sources import NoRowsError, open_table
from babe_sim.data.tables.table import Column, Table
from babe_sim.errors import InputError

LIKE, LAST_DAY, ARRIVING = "like", "last_day", "arriving"
KEYS = list(Series._fields)

_YES, _NO = "|".join(MARKS) + "|1[.,]0+", "no?|false|nein|non|0([.,]0+)?"


class Change(NamedTuple):
    """A launch or a last day. An empty branch or product stands for all."""

    row: int
    branch: str
    product: str
    day: np.datetime64
    like: str = ""


@dataclass(frozen=True, eq=False)
class PlanFile:
    table: Table
    """The rows that give drivers: `KEYS`, which are empty for all, and the columns that say anything."""
    days: Dates
    frequency: Frequency
    """That of the rows, which may be the days of a history's weeks."""
    decimal: str | None = None
    launches: tuple[Change, ...] = ()
    last_days: tuple[Change, ...] = ()
    ignored: tuple[str, ...] = ()
    """The columns that a plan cannot give, such as `sales` or a comment."""

    @classmethod
    def open(
        cls,
        source: Path | pd.DataFrame,
        history: History,
        days: int,
        headings: Mapping[str, str],
        spelling: Spelling,
    ) -> "PlanFile":
        """For so many coming days. `headings` says what other columns of the sales stand for."""
        try:
            table = open_table(source, None, spelling.encoding)
        except NoRowsError:
            name = str(source) if isinstance(source, Path) else "The DataFrame"
            table = Table(name, pd.DataFrame(columns=KEYS), notes=("It has no rows.",))
            return cls(table, history.dates[:0], history.frequency)
        for old, new in {LAST_DAY.replace("_", ""): LAST_DAY, **headings}.items():
            if old != new and old in table.names and (new not in table.names or _is_empty(table, new)):
                table = _renamed(_without(table, [new]), {old: new})
        table = _with_keys(table, history)
        try:
            plans = _read(table, history, spelling.date_order)
        except InputError:
            if spelling.date_order or not (likely := _likelier_reading(table, history, days)):
                raise
            plans = likely
        return replace(plans, decimal=spelling.decimal)

    @property
    def columns(self) -> list[str]:
        return [name for name in self.table.names if name not in KEYS]

    def within(self, history: History, days: int) -> Flags:
        """The rows about the first so many of a history's coming days."""
        ahead = history.frequency.positions(history.dates[0], self.days) - history.past
        return (ahead >= 0) & (ahead < days)


def _likelier_reading(table: Table, history: History, days: int) -> PlanFile | None:
    """A few dates seldom settle whether day or month comes first, but the coming days do.

    They never settle a launch or a last day, which must mean the same on every morning.
    """
    readings = {}
    for order in get_args(DateOrder):
        with suppress(InputError):
            readings[order] = _read(table, history, order)
    if len(readings) < 2:
        return next(iter(readings.values()), None)
    (order, best), (_, other) = sorted(readings.items(), key=lambda it: -it[1].within(history, days).sum())
    if (best.launches, best.last_days) != (other.launches, other.last_days):
        return None
    ours, theirs = (each.days[each.within(history, days)] for each in (best, other))
    if len(ours) > len(theirs):
        return replace(best, table=_noted(best.table, f"Its dates are taken to be {order}."))
    rows, other_rows = (each.table.rows[each.within(history, days)] for each in (best, other))
    return best if (ours == theirs).all() and (rows == other_rows).all() else None


def _with_keys(table: Table, history: History) -> Table:
    """The table with a `branch` and a `product` as text, spelt as in the sales. They are empty for all."""
    free = [name for name in table.names if name not in {driver.name for driver in history.drivers}]
    for role in KEYS:
        known = pd.DataFrame(history.series)[[role]].drop_duplicates()
        if not (found := guess_role(table, role, free, f"Call the one that is meant {role!r}.")):
            table = replace(table, cells=table.cells.assign(**{role: ""}))
            continue
        column = table.column(found[0])
        column.refuse_errors()
        spelt = dict(zip(folded_names(known).get_level_values(0), known[role], strict=True))
        names = [
            spelt.setdefault(folded, "" if folded in (UNNAMED, "*") or is_blank else text)
            for folded, text, is_blank in zip(column.folded, column.text, is_unknown(column), strict=True)
        ]
        if (known[role] == UNNAMED).all():
            if len(given := set(names) - {"", UNNAMED}) > 1:
                raise InputError(
                    f"{table.source}: it tells one {role} from another, but the sales name no {role}. "
                    f"Keep the rows of one {role} only, or add that column to the sales."
                )
            note = f"Column {column.name!r} is ignored, as the sales name no {role}."
            table, names = _noted(table, note) if given else table, [""] * len(names)
        cells = table.cells.drop(columns=found)
        table = replace(table, cells=cells.assign(**{role: np.array(names, object)[column.codes]}))
    return table


def _read(table: Table, history: History, order: DateOrder | None) -> PlanFile:
    said = _without(table, [name for name in table.names if name not in (*KEYS, LIKE, LAST_DAY)])
    own = {driver.name for driver in history.drivers}  # A driver of that name stays one.
    said = _without(said, own)
    table = _without(table, set(said.names) - set(KEYS))
    usable = {*own, *history.constants, "open", DAYS_OPEN, ARRIVING}
    may_be_spells = LAST_DAY in said.names and LIKE not in said.names and usable.intersection(table.names)
    if may_be_spells and _ends_spells(table, said.column(LAST_DAY)):
        table = replace(table, cells=table.cells.assign(until=said.cells[LAST_DAY]))
        said = _without(said, [LAST_DAY])
    table = with_joined_year(_without(table, [name for name in _others(table) if _is_empty(table, name)]))
    start, end = _date_columns(table)
    ignored = tuple(_others(table, start, end, *usable))
    table, has_drivers = _without(table, ignored), np.zeros(len(table.cells), bool)
    for name in _others(table, start, end):
        has_drivers |= _is_given(table.column(name))

    def days_of(name: str | None, rows: Flags, source: Table = table) -> Dates:
        if name is None and rows.any():
            raise table.lacks("date", "Call the column of dates 'date'.")
        if name is None or not rows.any():
            return history.dates[:0]
        column, kinds = with_first_days(_rows(source, rows).column(name))
        is_other = ~kinds.isin(["", history.frequency.unit]).to_numpy(bool)
        column.refuse(is_other, f"begins a period that is no {history.frequency.unit}. Write the very day.")
        return read_sparse_dates(column, order)

    def changes(rows: Flags, days: Dates, *more: list[str]) -> list[Change]:
        part = _rows(said, rows)
        return list(map(Change, part.rows.tolist(), *(part.cells[key] for key in KEYS), days, *more))

    launches, last_days, is_change = [], [], np.zeros_like(has_drivers)
    if LIKE in said.names:
        like = said.column(LIKE)
        like.refuse_errors()
        is_change |= (rows := _is_given(like))
        launches = changes(rows, days_of(start, rows), like.text.take(like.codes[rows]).tolist())
    if LAST_DAY in said.names:
        flagged, written = _flags_and_dates(said.column(LAST_DAY))
        ends = flagged & _is_given(table.column(end)) if end else np.zeros_like(flagged)
        last_days = changes(written, days_of(LAST_DAY, written, said))
        if not end and (doubtful := has_drivers & written & ~is_change).any():
            _refuse_spells(table.source, changes(doubtful, days_of(start, doubtful)), last_days)
        last_days += changes(flagged & ~ends, days_of(start, flagged & ~ends))
        last_days += changes(ends, days_of(end, ends))
        is_change |= flagged | written

    if start is None and (has_drivers.any() or not is_change.any()):
        raise table.lacks("date", "Call the column of dates 'date'.")
    days, frequency = history.dates[:0], history.frequency
    if start and has_drivers.any():
        # A blank row of a planner's grid says that there is no offer, unless it is there for a change.
        table = _rows(table, has_drivers | (~is_change & _is_given(table.column(start))))
        if end and not _is_empty(table, end):
            table, start = by_day(_renamed(table, {start: "first_day", end: "until"}), order), "date"
        table, days, frequency = dated(table, start, order, history)
    else:
        table = _rows(table, has_drivers)
        table = table if is_change.any() or ignored else _noted(table, "It says nothing but dates and names.")
    return PlanFile(
        _without(table, [start, end]), days, frequency, None, (*launches,), (*last_days,), ignored
    )


def _date_columns(table: Table) -> tuple[str | None, str | None]:
    """The columns of each row's day and, if the rows are spells, of the day on which each ends."""
    names = _others(table)
    ends = [name for name in candidates("last day", names) if is_day(table.column(name).text.max())][:1]
    free = [name for name in names if name not in ends]
    firsts = candidates("first day", free)
    starts = (
        (ends and firsts) or guess_role(table, "date", free, "Call the one that is meant 'date'.") or firsts
    )
    return next(iter(starts), None), next(iter(ends), None)


def _ends_spells(table: Table, column: Column) -> bool:
    """Whether `last_day` goes with a `first_day`, and says how long the drivers of its row hold."""
    names = _others(table)
    has_start = candidates("first day", names) and not candidates("last day", names)
    return bool(has_start) and is_day(column.text.max())


def _refuse_spells(source: str, rows: list[Change], last_days: list[Change]) -> None:
    """One row with drivers, a date and a later `last_day` may as well mean an offer that ends then."""
    by_row = {each.row: each for each in last_days}
    counts = pd.Series([each[1:] for each in last_days]).value_counts().to_dict()
    for row in rows:
        if (last := by_row[row.row]).day > row.day and counts[last[1:]] == 1:
            raise InputError(
                f"{source}, row {row.row}: {LAST_DAY!r} may end the sales, or only what this row says. "
                "For the first, give it a row of its own. For the second, call the column 'until'."
            )


def _flags_and_dates(column: Column) -> tuple[Flags, Flags]:
    """The rows in which `last_day` is ticked, and those in which it is a date."""
    column.refuse_errors()
    yes, no = (column.folded.str.fullmatch(f"(?:{words})").to_numpy(bool) for words in (_YES, _NO))
    written = ~(yes | no | is_unknown(column))
    is_date = with_first_days(column)[0].text.map(lambda text: is_day(text) or text[:5].isdigit())
    column.refuse(
        written & ~is_date.to_numpy(bool),
        "is neither a flag nor a date. Write 1 in the row of the last day, or a day such as 2024-01-31.",
    )
    return yes[column.codes], written[column.codes]


def _is_given(column: Column) -> Flags:
    return ~is_unknown(column)[column.codes]


def _is_empty(table: Table, name: str) -> bool:
    return not _is_given(table.column(name)).any()


def _others(table: Table, *taken: str | None) -> list[str]:
    return [name for name in table.names if name not in (*KEYS, *taken)]


def _rows(table: Table, rows: Flags) -> Table:
    return replace(table, cells=table.cells[rows])


def _without(table: Table, names: Collection[str | None]) -> Table:
    return replace(table, cells=table.cells[[name for name in table.names if name not in names]])


def _renamed(table: Table, names: Mapping[str, str]) -> Table:
    return replace(table, cells=table.cells.rename(columns=names))


def _noted(table: Table, note: str) -> Table:
    return replace(table, notes=(*table.notes, note))
