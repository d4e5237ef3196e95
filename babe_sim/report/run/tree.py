"""A replay's answer to "When do we sell a lot?"."""

import re

import pandas as pd
from markupsafe import Markup

from babe_sim.mining.trees.splitting import FEWEST_TESTED_ROWS
from babe_sim.mining.trees.tree import Tree, tree
from babe_sim.report.page import render
from babe_sim.report.pages.tree import accuracy, picture
from babe_sim.simulation.results import Results

MOST_ROWS = 20_000
"""A larger window is sampled. Series move together, so further rows add time and little evidence."""

MOST_NAMES = 30
"""With more branches or products than this, a split on them is a list that nobody reads."""

BLOCK_DAYS = 10
"""Days that are held out together. Longer blocks are a harder test, but a noisier one."""
_BLOCK = "block_of_days"

DEPTH = 3


def tree_section(results: Results) -> Markup:
    """The whole section, or nothing while there are too few days."""
    days = results.recent_days()
    if not (grown := sales_tree(days, results.scenario.settings.seed)):
        return Markup()
    return render(
        "tree_section.html",
        answer=_answer(grown),
        accuracy=accuracy(grown),
        days=days.date.nunique(),
        last=days.date.max(),
        sampled=len(days) > MOST_ROWS,
        **picture(grown),
    )


def sales_tree(days: pd.DataFrame, seed: int) -> Tree | None:
    """The tree of `level`, with its accuracy measured on whole blocks of days."""
    if days.date.nunique() < FEWEST_TESTED_ROWS:
        return None
    daily = days.groupby("date").mean(numeric_only=True)
    counters = [name for name in daily if daily[name].is_monotonic_increasing and daily[name].nunique() > 2]
    crowded = [name for name in ("branch", "product") if days[name].nunique() > MOST_NAMES]
    rows = days.sample(MOST_ROWS, random_state=seed) if len(days) > MOST_ROWS else days
    attributes = list(days.columns.drop(["date", "sales", *counters, *crowded]))
    rows = rows.drop(columns=["sales", *counters]).assign(
        **{_BLOCK: (rows.date - days.date.min()).dt.days // BLOCK_DAYS}
    )
    return tree(rows, "level", attributes, max_depth=DEPTH, together=_BLOCK, seed=seed)


def _answer(grown: Tree) -> str:
    if not grown.root.children or "high" not in grown.classes:
        return "No driver sets the high days apart clearly better than chance."
    high = grown.classes.index("high")
    shares = {path: node.counts[high] / node.counts.sum() for path, node in grown.root.walk()}
    best = max((path for path in shares if path), key=shares.__getitem__)
    # A later condition on a driver's values, or on the same side of a number, makes an earlier one needless.
    conditions = {re.split("(?<= [=≤>]) ", condition)[0]: condition for condition in best}.values()
    return (
        f"Most often when {' and '.join(conditions)}: sales are then high {shares[best]:.0%} of the time, "
        f"against {shares[()]:.0%} overall."
    )
