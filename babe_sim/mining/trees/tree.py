"""An ID3 tree of any table, with its gain table and its accuracy on rows that it has not seen."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from babe_sim.arrays import Ints
from babe_sim.data.read.frames import read_frame
from babe_sim.data.tables.sources import open_table
from babe_sim.data.tables.table import Table, column_name
from babe_sim.errors import InputError
from babe_sim.mining.attributes import rank_attributes
from babe_sim.mining.dependence import Dependence, codes, find_dependence
from babe_sim.mining.entropy import entropy
from babe_sim.mining.kernel import DRIVER_BINS
from babe_sim.mining.trees.coding import classes_of, fit_attribute, is_identifier
from babe_sim.mining.trees.splitting import FEWEST_TESTED_ROWS, Node, grow

CUTTING_BINS = 32
"""More bins place a number's cut more exactly, but every place tried asks for stronger evidence."""

FEWEST_ROWS_TO_HOLD_OUT = 100


class HeldOut(NamedTuple):
    """How a tree grown on three quarters of the rows does on the rest."""

    rows: int
    accuracy: float
    majority_accuracy: float
    """Of always naming the commonest class of the three quarters."""


@dataclass(frozen=True, eq=False, repr=False)
class Tree:
    """A fitted ID3 decision tree."""

    target: str
    classes: tuple[str, ...]
    root: Node
    ranking: pd.DataFrame
    """The gain table, in which numbers are binned into quarters."""
    held_out: HeldOut | None
    notes: tuple[str, ...]

    @property
    def entropy(self) -> float:
        """Of the target, in bits."""
        return float(entropy(self.root.counts))

    @property
    def short_classes(self) -> list[str]:
        """The classes without the ranges that a numeric target's have."""
        return [re.sub(r"^(low|middle|high) \((?:up to|over) .*\)$", r"\1", name) for name in self.classes]

    def predict(self, frame: pd.DataFrame) -> pd.Series:
        """Each row's class. A row that fits no branch takes the commonest class of the node it reached."""
        names = [column_name(name) for name in frame.columns]
        table = Table("The DataFrame", frame.set_axis(names, axis="columns").reset_index(drop=True))
        return pd.Series(np.take(self.classes, _predict(self.root, table)), frame.index, name=self.target)

    def __repr__(self) -> str:
        lines = []
        for path, node in self.root.walk():
            names = self.short_classes if path else self.classes
            counts = zip(names, node.counts, strict=True)
            tally = "; ".join(f"{name}: {count:,}" for name, count in counts if count)
            answer = "" if node.children else f" → {names[node.counts.argmax()]}"
            lines.append(f"{'|  ' * len(path)}{node.condition}{answer}  [{tally}]")
        return "\n".join(lines)


def tree(
    frame: pd.DataFrame | str | Path,
    target: str,
    attributes: Sequence[str] | None = None,
    *,
    max_depth: int | None = None,
    together: str | None = None,
    seed: int = 0,
    decimal: str | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Tree:
    """Grow the tree that explains `target` from `attributes`, by default all other columns.

    Rows of one group or spell of dates count for less as far as they move together. Groups are found from
    the table, and the column `together` names further ones, which are also held out whole.
    """
    opened = open_table(frame, sheet, encoding)
    whole = Table(opened.source, read_frame(opened, decimal))
    target, together = column_name(target), column_name(together) if together else None
    whole.require([target], "Name the column to explain.")
    whole.require([together] if together else [], "Name the column whose rows move together.")
    names = list(dict.fromkeys(map(column_name, attributes or whole.names)))
    whole.require(names, "Name the columns that may explain the target.")
    names = [name for name in names if name not in (target, together)]
    table = Table(whole.source, whole.cells.dropna(subset=target))
    if table.cells.empty:
        raise InputError(f"{table.source}: column {target!r} is empty. Choose another target.")
    if not names:
        raise InputError(f"{table.source}: there is nothing to explain {target!r} by. Give another column.")

    classes, labels = classes_of(table, target)
    identifiers = [name for name in names if is_identifier(table.cells[name])]
    usable = [name for name in names if name not in identifiers]
    dependence = find_dependence(table.cells.drop(columns=target), [together] if together else [])
    column = table.cells.get(together or "date")
    blocks = np.arange(len(labels)) if column is None else codes(column)

    def grown(rows: Ints) -> Node:
        part = Table(table.source, table.cells.iloc[rows])
        learnt = [fit_attribute(part, name, CUTTING_BINS) for name in usable]
        columns = [(attribute, attribute.codes(part)) for attribute in learnt]
        return grow(columns, labels[rows], len(classes), dependence.take(rows), max_depth)

    held_out = None
    train, test = _hold_out(blocks, seed)
    if len(labels) >= FEWEST_ROWS_TO_HOLD_OUT and len(test) and len(train) >= FEWEST_TESTED_ROWS:
        trial = grown(train)
        right = _predict(trial, Table(table.source, table.cells.iloc[test])) == labels[test]
        commonest = labels[test] == trial.counts.argmax()
        held_out = HeldOut(len(test), float(right.mean()), float(commonest.mean()))
    ranking = _gain_table(table, names, identifiers, labels, dependence, seed)
    notes = opened.notes + _notes(len(labels), len(whole.cells) - len(labels), identifiers)
    return Tree(target, classes, grown(np.arange(len(labels))), ranking, held_out, notes)


def _hold_out(blocks: Ints, seed: int) -> tuple[Ints, Ints]:
    """The rows of three quarters of the blocks, and those of a random quarter."""
    held = np.random.default_rng(seed).permutation(blocks.max() + 1)[blocks] < (blocks.max() + 1) // 4
    return np.flatnonzero(~held), np.flatnonzero(held)


def _predict(root: Node, table: Table) -> Ints:
    asked = dict.fromkeys(node.attribute for _, node in root.walk() if node.attribute)
    table.require([attribute.name for attribute in asked], "The tree splits on it.")
    coded = {attribute: attribute.codes(table) for attribute in asked}
    answers = np.empty(len(table.cells), np.int64)
    waiting = [(root, np.arange(len(answers)))]
    while waiting:
        node, rows = waiting.pop()
        answers[rows] = node.counts.argmax()
        if node.attribute:
            own = coded[node.attribute][rows]
            waiting += [(child, rows[np.isin(own, child.codes)]) for child in node.children]
    return answers


def _gain_table(
    table: Table, names: list[str], identifiers: list[str], labels: Ints, dependence: Dependence, seed: int
) -> pd.DataFrame:
    columns = {
        name: table.column(name).codes
        if name in identifiers
        else fit_attribute(table, name, DRIVER_BINS).codes(table)
        for name in names
    }
    ranking = rank_attributes(pd.DataFrame(columns), pd.Series(labels), seed, dependence=dependence)
    ranking["assessable"] &= ~ranking.attribute.isin(identifiers)
    return ranking.sort_values("assessable", ascending=False, kind="stable", ignore_index=True)


def _notes(rows: int, dropped: int, identifiers: list[str]) -> tuple[str, ...]:
    notes = []
    if rows < FEWEST_TESTED_ROWS:
        notes.append("With so few rows the tree is grown in full, untested, so any branch may be luck.")
    if dropped:
        notes.append(f"Rows left out because the target is empty: {dropped:,}.")
    if identifiers:
        notes.append(f"Left out of the tree as dates or identifiers: {', '.join(identifiers)}.")
    return tuple(notes)
