"""The report and the run folder of a tree."""

from collections import Counter
from collections.abc import Mapping
from itertools import accumulate, cycle
from pathlib import Path
from typing import Any

from babe_sim.mining.trees.tree import Tree
from babe_sim.report.figures.theme import DOWN, UP
from babe_sim.report.page import render
from babe_sim.storage.folder import Content, write_folder

MOST_DRAWN = 60
"""Nodes in the picture. Deeper levels are left to the text."""

_COLOURS = ("#e69f00", "#0072b2", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#332288", "#999933")
_THIRDS = {"low": DOWN, "middle": "#c3cad2", "high": UP}


def write_tree(tree: Tree, folder: Path, source: str, record: Mapping[str, Any]) -> None:
    files: dict[str, Content] = {"ranking.csv": tree.ranking, "report.html": tree_page(tree, source)}
    held_out = tree.held_out._asdict() if tree.held_out else None
    write_folder(folder, files, {"command": "tree", **record, "held_out": held_out, "notes": tree.notes})


def tree_page(tree: Tree, source: str) -> str:
    return render(
        "tree.html",
        title=f"What explains {tree.target} in {source}?",
        synthetic=False,
        findings=findings(tree),
        **picture(tree),
    )


def findings(tree: Tree) -> list[str]:
    if tree.root.attribute:
        leaves = sum(not node.children for _, node in tree.root.walk())
        opening = (
            f"To tell {tree.target}, look first at {tree.root.attribute.name}. "
            f"The tree sorts {tree.root.counts.sum():,} rows into {leaves:,} groups."
        )
    elif len(tree.classes) == 1:
        opening = f"Every row has the same {tree.target}, so there is nothing to explain."
    else:
        opening = f"No attribute explains {tree.target} clearly better than chance, so the tree has no split."
    return [opening, accuracy(tree)]


def accuracy(tree: Tree) -> str:
    if not (held := tree.held_out):
        return "There are too few rows to hold some out and measure accuracy."
    return (
        f"On {held.rows:,} rows held out for a test, the tree is right {held.accuracy:.0%} of the time. "
        f"Always giving the commonest answer gets {held.majority_accuracy:.0%}."
    )


def picture(tree: Tree) -> dict[str, Any]:
    """What `tree_picture.html` needs."""
    levels = Counter(len(path) for path, _ in tree.root.walk())
    fitting = sum(nodes <= MOST_DRAWN for nodes in accumulate(levels.values()))
    thirds = [_THIRDS.get(name) for name in tree.short_classes]
    colours = thirds if all(thirds) else [c for c, _ in zip(cycle(_COLOURS), tree.classes, strict=False)]
    return {"tree": tree, "colours": colours, "levels": min(max(fitting - 1, 1), 4)}
