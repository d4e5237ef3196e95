"""One pool's file in a checkpoint: JSON and plain arrays in an `.npz` archive, and never a pickle."""

import json
from dataclasses import asdict
from io import BytesIO
from math import prod
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

import numpy as np
from numpy.lib.format import header_data_from_array_1_0, write_array_header_1_0
from numpy.typing import NDArray

from babe_sim.arrays import Floats
from babe_sim.data.frequency import Frequency
from babe_sim.data.history import GRIDS, Driver, History, Series
from babe_sim.errors import InputError
from babe_sim.models.state import State
from babe_sim.scenario.scenario import Scenario
from babe_sim.scenario.settings import Settings

FORMAT_VERSION = 7
"""Of checkpoints. Agents learn again from an older one's history and settings, and ignore its state."""

ARRAY, DATE, TUPLE, ITEMS = "$array", "$date", "$tuple", "$items"
"""The marks of what JSON lacks. `ITEMS` is a dictionary with keys that are not text."""


def packed(part: Scenario, all_series: int, state: State) -> bytes:
    """The content of one pool's file. The part's `folder` starts from the run folder."""
    history = part.history
    return pack(
        {
            "format_version": FORMAT_VERSION,
            "name": part.name,
            "folder": part.folder.as_posix(),
            "settings": part.settings.model_dump(mode="json"),
            "code": part.code,
            "first_scored": part.first_scored,
            "all_series": all_series,
            "first_date": str(history.dates[0]),
            "frequency": asdict(history.frequency),
            "past": history.past,
            "series": list(map(list, history.series)),
            "drivers": [[driver.name, driver.levels] for driver in history.drivers],
            "constants": history.constants,
            "grids": {name: getattr(history, name) for name in GRIDS},
            "lent": part.lent and part.lent.sales,
            "state": state,
        }
    )


class SavedPool:
    """What `packed` wrote, in this release or an earlier one."""

    def __init__(self, path: Path) -> None:
        try:
            saved = unpack(path.read_bytes())
            self.version: int = saved["format_version"]
        except (BadZipFile, EOFError, KeyError, ValueError):
            raise InputError(
                f"{path} is damaged or cut short. Restore it, or start afresh without it."
            ) from None
        if self.version > FORMAT_VERSION:
            problem = f"has format version {self.version}; this release reads {FORMAT_VERSION}"
            raise InputError(f"{path} {problem}. Upgrade babe-sim.")
        grids, past = saved["grids"], saved["past"]
        days = np.arange(grids["sales"].shape[1])
        if self.version == 1:  # It did not tell an empty cell from a day without a row.
            grids["has_row"] = grids["listed"] & (~np.isnan(grids["sales"]) | ~grids["open"] | (days >= past))
        series = tuple(Series(*names) for names in saved["series"])
        drivers = tuple(
            Driver(name, None if levels is None else tuple(levels)) for name, levels in saved["drivers"]
        )
        frequency, constants = Frequency(**saved.get("frequency", {})), saved.get("constants", {})
        dates = frequency.after(np.datetime64(saved["first_date"]), days)
        history = History(
            dates, series, drivers, frequency=frequency, past=past, constants=constants, **grids
        )
        settings = Settings.parse(saved["settings"], "The checkpoint")
        self.scenario = Scenario(saved["name"], settings, history, pinned=saved["first_scored"])
        self.state, self.all_series, self.folder = saved["state"], saved["all_series"], saved.get("folder")
        self.code: dict[str, str] = saved.get("code", {})
        self.lent: Floats | None = saved.get("lent")

    def is_reread(self, later: Scenario) -> bool:
        """Whether the same file may now give other names and drivers."""
        return self.version == 1 or self.scenario.settings.data.encoding != later.settings.data.encoding


def pack(state: State) -> bytes:
    """Thousands of small arrays would be slow to write, so all those of one type are joined."""
    joined: dict[str, list[NDArray[Any]]] = {}
    sizes: dict[str, int] = {}

    def place(value: object) -> object:
        if value is None or type(value) in (int, float, str, bool):
            return value
        if type(value) is dict:
            if all(type(key) is str and not key.startswith("$") for key in value):
                return {key: place(each) for key, each in value.items()}
            return {ITEMS: [[place(key), place(each)] for key, each in value.items()]}
        if type(value) is list or type(value) is tuple:
            return list(map(place, value)) if isinstance(value, list) else {TUPLE: list(map(place, value))}
        if isinstance(value, np.datetime64):
            return {DATE: str(value)}
        if isinstance(value, np.number | np.bool | np.str_):
            return value.item()
        # A subclass, such as a defaultdict, would come back without its habits.
        if type(value) is not np.ndarray or value.dtype.hasobject:
            held = "NumPy array of objects" if type(value) is np.ndarray else type(value).__name__
            raise InputError(
                f"its state holds a {held}, where there may be numbers, text, np.datetime64, NumPy arrays, "
                "and plain lists, tuples and dictionaries of them."
            )
        kind, start = value.dtype.name, sizes.get(value.dtype.name, 0)
        joined.setdefault(kind, []).append(value.ravel())
        sizes[kind] = start + value.size
        return {ARRAY: [kind, start, value.shape]}

    text = np.frombuffer(json.dumps(place(state)).encode(), dtype=np.uint8)
    content = BytesIO()
    # This is `np.savez`, without the two copies that joining the arrays first would make.
    with ZipFile(content, "w") as archive:
        for name, arrays in {"json": [text], **joined}.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                shape = {"shape": (sum(map(len, arrays)),)}
                write_array_header_1_0(entry, header_data_from_array_1_0(arrays[0]) | shape)
                entry.writelines(array.view(np.uint8).data for array in arrays)
    return content.getvalue()


def unpack(content: bytes) -> State:
    with np.load(BytesIO(content), allow_pickle=False) as archive:
        joined = dict(archive)

    def fetch(entry: dict[str, Any]) -> object:
        for mark, kind_of in ((DATE, np.datetime64), (TUPLE, tuple), (ITEMS, dict)):
            if mark in entry:
                return kind_of(entry[mark])
        if ARRAY not in entry:
            return entry
        kind, start, shape = entry[ARRAY]
        return joined[kind][start : start + prod(shape)].reshape(shape)

    return json.loads(joined["json"].tobytes(), object_hook=fetch)
