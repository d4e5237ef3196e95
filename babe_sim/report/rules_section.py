"""A replay's association rules, with days as the baskets."""

import pandas as pd
from markupsafe import Markup

from babe_sim.mining.day_rules import day_rules
from babe_sim.report.columns import Column
from babe_sim.report.page import render
from babe_sim.simulation.results import Results

MOST_SERIES = 12
"""Only the best sellers are searched, so that the section costs the same for any number of series."""
MOST_RULES = 12

COLUMNS = {
    "rule": Column("Rule"),
    "count": Column("Came true on", str, "days"),
    "probability": Column("Probability", "{:.0%}".format, "on such days"),
    "usual": Column("Usually", "{:.0%}".format, "on any day"),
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
        where = f" at {branch}" if several_branches else ""
        found = day_rules(series.get_group((branch, product)), among=len(searched))
        for place, rule in enumerate(sorted(found, key=lambda rule: rule.p_value)):
            outcome = " ".join(filter(None, [rule.level, product, "sales"]))
            text = {
                "rule": f"{rule.conditions} → {outcome}{where}",
                "count": f"{rule.support} of {rule.days}",
            }
            rows.append({**rule._asdict(), **text, "place": place})
    table = pd.DataFrame(rows)
    if rows:  # Every series gets its surest rule in before any gets a second.
        table = table.nsmallest(MOST_RULES, ["place", "p_value"]).sort_index()
    return Markup(
        render(
            "rules_section.html",
            rules=table,
            columns=COLUMNS,
            days=days.date.nunique(),
            searched=len(searched),
            series=series.ngroups,
        )
    )
