"""Declared state: a class lists what it has learnt, and this one codec saves and loads it."""

import json
from collections.abc import Iterable, Mapping
from copy import deepcopy
from operator import attrgetter
from typing import Any, ClassVar

import numpy as np

State = dict[str, Any]
"""Plain data: numbers, text, lists, NumPy arrays and further such dictionaries."""

_Places = Mapping[str, tuple[list[int], list[int]]]
"""For each axis whose labels have changed: where those that remain are now, and where they were."""


def declare(*whole: str, **by_axes: str) -> dict[str, list[str]]:
    """The attributes that make up a state. Those with axes keep their size, and the others are replaced."""
    return {name: [] for name in whole} | {name: axes.split() for name, axes in by_axes.items()}


class Stateful:
    """Something whose `STATE` is saved and loaded: arrays, plain values, and parts that have a state.

    Along an axis that has `labels`, here or in a part's owner, entries are matched by label. So a state
    still fits after a series, a day or a component has been added, and the newcomer keeps its start.

    >>> class Totals(Stateful):
    ...     STATE = declare("days", sold="series")
    ...     def __init__(self, *series):
    ...         self.series, self.days, self.sold = series, 0, np.zeros(len(series))
    ...     def labels(self):
    ...         return {"series": self.series}
    >>> earlier, later = Totals("pies", "wors"), Totals("buns", "pies", "wors")
    >>> earlier.days, earlier.sold[:] = 1, [4, 7]
    >>> later.load(earlier.save())
    >>> later.days, later.sold
    (1, array([0., 4., 7.]))
    """

    STATE: ClassVar[Mapping[str, list[str]]] = {}

    def labels(self) -> Mapping[str, Iterable[object]]:
        """For some axes, what each position stands for."""
        return {}

    def restored(self) -> None:
        """Work out again whatever follows from the state, which has just been loaded."""

    def save(self) -> State:
        labels = {f"{axis} labels": list(map(json.dumps, each)) for axis, each in self.labels().items()}
        return labels | {name: _saved(attrgetter(name)(self)) for name in self.STATE}

    def load(self, state: State, inherited: _Places | None = None) -> None:
        places = dict(inherited or {})
        for axis, each in self.labels().items():
            places.pop(axis, None)
            if (now := list(map(json.dumps, each))) != (before := state[f"{axis} labels"]):
                _, here, there = np.intersect1d(now, before, return_indices=True)
                places[axis] = here.tolist(), there.tolist()
        for name, axes in self.STATE.items():
            own, saved = attrgetter(name)(self), state[name]
            if axes and isinstance(own, np.ndarray):
                _fill(own, saved, axes, places)
            elif axes:
                for here, there in zip(*places.get(axes[0], [range(len(own))] * 2), strict=True):
                    _load_part(own[here], saved[there], places)
            elif hasattr(own, "load"):
                _load_part(own, saved, places)
            else:
                setattr(self, name, deepcopy(saved))
        self.restored()


def _saved(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_saved, value))
    return value.save() if hasattr(value, "save") else value.copy() if hasattr(value, "copy") else value


def _load_part(part: Any, state: State, places: _Places) -> None:
    """A user's forecaster has a `load` of its own, and may keep what it is given."""
    if isinstance(part, Stateful):
        part.load(state, places)
    else:
        part.load(deepcopy(state))


def _fill(array: Any, saved: Any, axes: list[str], places: _Places) -> None:
    if not places.keys() & axes:
        array[...] = saved
        return
    pairs = [places.get(axis, [range(size)] * 2) for axis, size in zip(axes, array.shape, strict=True)]
    here, there = (np.ix_(*side) for side in zip(*pairs, strict=True))
    array[here] = saved[there]
