"""An export of recent days, put together with the records that were kept of the days before."""

from dataclasses import replace

import numpy as np
import pandas as pd

from babe_sim.data.drivers.categories import with_blanks_as_no
from babe_sim.data.drivers.screening import exclusion_by_name
from babe_sim.data.history import UNNAMED, Series
from babe_sim.data.read.driver_files import folded_names
from babe_sim.data.read.frames import as_text
from babe_sim.data.records import FIGURES, KEYS, Records
from babe_sim.data.tables.headings import names_a_driver
from babe_sim.data.tables.table import Table, option
from babe_sim.errors import InputError

OPENING_DAYS = 28
"""A new branch may come in an export of its own if it is this young. An older one is another business."""

SAME_ROWS = 20
"""It takes so many equal figures to tell that two branches are one."""


def spliced(kept: Records, export: Records, named: frozenset[str], source: str) -> tuple[Records, list[str]]:
    """The kept rows, but for those in the export's window, and then the export's. Also notes for the user.

    It is the export itself if no kept row is left. Drivers that the user has `named` may be new.
    """
    if export.spliced or not (window := export.window):
        return export, []
    dates, new = kept.plain("date"), _spelt_as(kept.rows, export.frame())
    last_sales, reaches_back = kept.last_sales, window.first <= dates.min()
    # One or two dates pass for days, whatever they stand for.
    if export.frequency.unit != kept.frequency.unit and (new.date.nunique() > 2 or kept.frequency.is_daily):
        if reaches_back:
            return export, []
        raise InputError(
            f"{source}: its rows are {export.frequency.unit}s, and those kept in the run are "
            f"{kept.frequency.unit}s. Export those, or give the whole history."
        )
    # A file that holds the plans speaks for all of them, so that one can be called off.
    has_plans = reaches_back or window.last > export.last_sales
    within = (dates >= window.first) & ((dates <= window.last) | (has_plans & (dates > last_sales)))
    is_named = kept.rows.branch.isin(new.branch)
    for name, was in _renamed(kept.frame()[within & ~is_named], new[~new.branch.isin(kept.rows.branch)]):
        if not reaches_back:
            raise InputError(f"{source}: {name!r} has the sales that are kept for {was!r}. Call it that.")
        is_named |= kept.rows.branch == was
    if (within & is_named).all():
        return export, []
    _require_same_business(kept, new, source)

    old = kept.frame()[~(within & is_named)]
    # Whether a column gives the sales away shows only on the training days, which a new one lacks.
    added = [name for name in new if name not in (*old, *FIGURES, *named)]
    unproven = [name for name in added if not (names_a_driver(name) or exclusion_by_name(name))]
    old, new = old[[name for name in old if name in (*new, "open")]], new.drop(columns=unproven)
    for name in old.columns.intersection(new.columns).drop(KEYS):
        old[name], new[name] = _of_one_kind(old[name], new[name])
    rows = pd.concat([old.set_axis(np.zeros(len(old), np.int64)), new])
    notes = [
        f"Column {name!r} is left out: the kept history lacks it. "
        f"To use it, name it in {option('known_ahead')}."
        for name in unproven
    ]
    if absent := sorted(set(kept.rows.branch[dates == last_sales]) - set(new.branch)):
        notes.append(
            f"Branches that the export lacks stay as they were: {len(absent):,}, such as {absent[0]!r}."
        )
    window = window._replace(branches=frozenset(new.branch))
    till = kept.till or export.till
    return replace(export, rows=rows, frequency=kept.frequency, till=till, spliced=True, window=window), notes


def _spelt_as(kept: pd.DataFrame, new: pd.DataFrame) -> pd.DataFrame:
    """With the names that differ from kept ones only as a typist's would."""
    for role in Series._fields:
        ours, theirs = (each[[role]].drop_duplicates().astype(str) for each in (kept, new))
        spelling = dict(zip(folded_names(ours), ours[role], strict=True))
        pairs = zip(theirs[role], folded_names(theirs), strict=True)
        new[role] = new[role].map({name: spelling.get(folded, name) for name, folded in pairs})
    return new


def _renamed(absent: pd.DataFrame, unknown: pd.DataFrame) -> list[tuple[str, str]]:
    """The branches of the `unknown` rows that mostly repeat one of the `absent`, which would count twice."""
    figures = [*KEYS, "sales"]
    absent, unknown = (each.loc[each.sales > 0, figures].drop_duplicates() for each in (absent, unknown))
    same = unknown.merge(absent, on=["date", "product", "sales"], suffixes=("", "_kept"))
    counts, kept = same.astype(str).value_counts(["branch", "branch_kept"]), absent.branch.value_counts()
    return [pair for pair, n in counts.items() if n >= max(SAME_ROWS, 0.9 * kept[pair[1]])]


def _require_same_business(kept: Records, new: pd.DataFrame, source: str) -> None:
    ours, theirs = (
        list(map(Series._make, each[list(Series._fields)].drop_duplicates().to_numpy()))
        for each in (kept.rows, new)
    )
    if set(ours) & set(theirs):
        return
    is_young = new.date.min() > kept.last_sales - np.timedelta64(OPENING_DAYS, "D")
    has_branches = UNNAMED not in {each.branch for each in (*ours, *theirs)}
    if not (is_young and has_branches and new["product"].isin(kept.rows["product"]).mean() > 1 / 2):
        raise InputError(
            f"{source} looks like another business, as it has none of the run's series. It has {theirs[0]}, "
            f"and the run has {ours[0]}. "
            "Give this business's export, or the other a folder of its own."
        )


def _of_one_kind(old: pd.Series, new: pd.Series) -> tuple[pd.Series, pd.Series]:
    """Both as numbers, or else both as text. Beside 0 and 1, a column of crosses says the same."""
    if (old.dtype.kind == "f") == (new.dtype.kind == "f"):
        return old, new
    columns = [Table("", each.to_frame()).column(each.name) for each in (old, new)]
    if all(column.distinct.notna().any() for column in columns):
        columns = [each if each.distinct.dtype.kind == "f" else with_blanks_as_no(each) for each in columns]
    first, second = (as_text(column).array for column in columns)
    return pd.Series(first, old.index), pd.Series(second, new.index)
