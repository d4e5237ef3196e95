"""The names of weeks, months and quarters, such as `2024-W05` and `Jan 2007`."""

import re
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pandas as pd

from babe_sim.data.tables.headings import candidates
from babe_sim.data.tables.table import TEXT, Column
from babe_sim.errors import InputError

MONTH_NAME = r"jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
MONTH_NAME += r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?"

_GAP = "[-/.,_' ]*"
_YEAR, _NUMBER = "(?P<year>(?:19|20)[0-9]{2})", "(?P<number>[0-9]{1,2})"
_KINDS = {"week": "w|wk|week|cw|kw|woche|s|semaine|semana", "month": "m|month", "quarter": "q|quarter"}
_MARKED = f"(?P<mark>{'|'.join(_KINDS.values())}){_GAP}{_NUMBER}"
_FORMS = [
    re.compile(form)
    for form in (
        f"{_YEAR}{_GAP}{_MARKED}(?:-1)?",
        f"{_MARKED}{_GAP}(?:of )?{_YEAR}",
        f"{_YEAR}{_GAP}(?P<month>{MONTH_NAME})",
        f"(?P<month>{MONTH_NAME}){_GAP}{_YEAR}",
        f"(?P<month>{MONTH_NAME}){_GAP}(?P<short>[0-9]{{2}})",
        # A spreadsheet shortens 2024.10 to 2024.1, so one digit will not do after a point.
        f"{_YEAR}(?:[-/_ ]|\\.?(?=[0-9]{{2}})){_NUMBER}",
        f"{_NUMBER}[-/._ ]{_YEAR}",
        r"(?P<first>[0-9]{4}-[0-9]{2}-[0-9]{2})(?:/| [-–] | to )(?P<last>[0-9]{4}-[0-9]{2}-[0-9]{2})",
    )
]
_ANY_FORM = "|".join(re.sub(r"\?P<\w+>|\?=.*?\}(?=\))", "?:", form.pattern) for form in _FORMS)


def with_first_days(column: Column) -> tuple[Column, pd.Series]:
    """The column with each name replaced by its period's first day, and each distinct cell's kind, or ''.

    >>> cells = ["2024-W06", "2024-02", "Feb 2024", "2024-Q2", "2024-02-09"]
    >>> column, kinds = with_first_days(Column("", "date", np.arange(5), np.arange(5), pd.Series(cells)))
    >>> column.text.tolist(), kinds.tolist()[::3]
    (['2024-02-05', '2024-02-01', '2024-02-01', '2024-04-01', '2024-02-09'], ['week', 'quarter'])
    """
    kinds = pd.Series("", range(len(column.distinct)))
    if column.distinct.dtype.kind == "M" or not (names := _names(column.lower)):
        return column, kinds
    bare = [int(name["number"]) for name in names.values() if "number" in name and "mark" not in name]
    unmarked = "week" if _are_weeks(column.name, np.array(bare)) else "month"
    short = [name for name in names.values() if "short" in name]
    has_years = _are_years(short, bool(candidates("month", [column.name])))
    text, lacking = column.text.to_numpy(object, copy=True), np.zeros(len(kinds), bool)
    for at, name in names.items():
        kind = _kind(name, unmarked)
        if (day := _first_day(name, kind)) and (has_years or "short" not in name):
            text[at], kinds.iloc[at] = str(day), kind
        lacking[at] = kind == "week" and not day and "number" in name
    column.refuse(lacking, "is no ISO week of that year. Write every week as its first or its last day.")
    return replace(column, distinct=pd.Series(text, dtype=TEXT)), kinds


def typed_day(typed: date | str, unit: str, example: np.datetime64) -> np.datetime64:
    """A date as the user typed it, or the first day of the week or month that it names."""
    for name in _names(pd.Series([str(typed).lower()], dtype=TEXT)).values():
        # Unmarked, 2024-05 is a month to anyone who types it.
        if _kind(name, "month") == unit and (day := _first_day(name, unit)):
            return np.datetime64(day)
    try:
        return np.datetime64(date.fromisoformat(str(typed)[:10]))
    except ValueError:
        raise InputError(f"{typed!r} is not a date. Write it as {example}.") from None


def _kind(name: dict[str, str], unmarked: str) -> str:
    mark = (kind for kind, marks in _KINDS.items() if name.get("mark") in marks.split("|"))
    return "month" if "month" in name else "week" if "first" in name else next(mark, unmarked)


def _names(text: pd.Series) -> dict[int, dict[str, str]]:
    """The parts of each cell that has the form of a name. Timestamps are too many to be tried one by one."""
    matches = {
        int(at): next(filter(None, (form.fullmatch(text.iloc[at]) for form in _FORMS)), None)
        for at in np.flatnonzero(text.str.fullmatch(f"(?:{_ANY_FORM})").to_numpy(bool))
    }
    return {at: match.groupdict() for at, match in matches.items() if match}


def _are_weeks(heading: str, numbers: np.ndarray) -> bool:
    """Whether `202405` is a week. One mistyped month must not make weeks of the others."""
    if said := [kind for kind in ("week", "month") if candidates(kind, [heading])]:
        return said[0] == "week"
    return bool((numbers > 31).any() and (numbers > 12).mean() > 1 / 3)


def _are_years(names: list[dict[str, str]], is_headed_month: bool) -> bool:
    """Whether `Jan-07` is a month, as Excel saves one, and not a day without its year."""
    months, numbers = (len({name[part] for name in names}) for part in ("month", "short"))
    return is_headed_month or months > numbers or (months >= 12 and numbers < 28)


def _first_day(name: dict[str, str], kind: str) -> date | None:
    with suppress(ValueError):
        if "first" in name:
            first, last = date.fromisoformat(name["first"]), date.fromisoformat(name["last"])
            return first if (last - first).days == 6 else None
        year = int(name["year"]) if "year" in name else datetime.strptime(name["short"], "%y").year
        number = int(name["number"]) if "number" in name else datetime.strptime(name["month"][:3], "%b").month
        if kind == "week":
            return date.fromisocalendar(year, number, 1)
        return date(year, 3 * number - 2 if kind == "quarter" else number, 1)
    return None
