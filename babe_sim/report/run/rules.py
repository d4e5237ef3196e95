"""A replay's association rules, with days as the baskets."""

import pandas as pd
from markupsafe import Markup

from babe_sim.mining.rules.day_rules import day_rules
from babe_sim.report.columns import Column
from babe_sim.report.page import render
from babe_sim.simulation.results import Results

MOST_SERIES = 12
"""Only the best sellers are searched, so that the section costs the same for any number of series."""
MOST_RULES = 10
MOST_NAMED = 2

COLUMNS = {
    "rule": Column("Rule"),
    "count": Column("Came true on", str, "days"),
    "probability": Column("Probability", "{:.0%}".format, "on such days"),
    "usual": Column("Usually", "{:.0%}".format, "on any day"),
    "others": Column("Also holds for"),
}


def rules_section(results: Results) -> Markup:
    """A whole `<section>`, or nothing when no day has been seen."""
    days = results.recent_days()
    if days.empty:
        return Markup()
    series = days.groupby(["branch", "product"])
    searched = series.sales.sum().nlargest(MOST_SERIES).index
    several_branches = days.branch.nunique() > 1
    rows = []
    for branch, product in searched:
        where = f"at {branch}" if several_branches else ""
        for rule in day_rules(series.get_group((branch, product)), among=len(searched)):
            text = _words(rule.conditions, "→", rule.level, product, "sales", where)
            rows.append({**rule._asdict(), "rule": text, "series": _words(product, where)})
    table = _once_each(pd.DataFrame(rows)) if rows else pd.DataFrame()
    return render(
        "rules_section.html",
        rules=table,
        columns={name: column for name, column in COLUMNS.items() if name in table},
        days=days.date.nunique(),
        searched=len(searched),
        series=series.ngroups,
    )


def _words(*words: str) -> str:
    return " ".join(filter(None, words))


def _once_each(rules: pd.DataFrame) -> pd.DataFrame:
    """A rule that several series share is shown for the one where it is surest, and names the others."""
    alike = rules.sort_values("p_value", kind="stable").groupby(["conditions", "level"], sort=False)
    table = alike.first().assign(others=alike.series.agg(lambda names: _some(list(names)[1:])))
    table["count"] = table.support.astype(str) + " of " + table.days.astype(str)
    table = table.head(MOST_RULES)
    return table if (table.others != "").any() else table.drop(columns="others")


def _some(names: list[str]) -> str:
    more = len(names) - MOST_NAMED
    return ", ".join(names[:MOST_NAMED]) + (f" and {more} more" if more > 0 else "")
