"""Saved state as bytes: JSON and plain arrays in an `.npz` archive, and never a pickle."""

import json
from io import BytesIO
from math import prod
from typing import Any
from zipfile import ZipFile

import numpy as np
from numpy.lib.format import header_data_from_array_1_0, write_array_header_1_0
from numpy.typing import NDArray

from babe_sim.models.state import State

ARRAY = "$array"


def pack(state: State) -> bytes:
    """Thousands of small arrays would be slow to write, so all those of one type are joined."""
    joined: dict[str, list[NDArray[Any]]] = {}
    sizes: dict[str, int] = {}

    def place(value: object) -> object:
        if isinstance(value, np.generic):
            return value.item()
        if not isinstance(value, np.ndarray):
            raise TypeError(
                f"A state holds numbers, text, lists, dictionaries and arrays, not {type(value)}."
            )
        kind, start = value.dtype.name, sizes.get(value.dtype.name, 0)
        joined.setdefault(kind, []).append(value.ravel())
        sizes[kind] = start + value.size
        return {ARRAY: [kind, start, value.shape]}

    text = np.frombuffer(json.dumps(state, default=place).encode(), dtype=np.uint8)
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
        if ARRAY not in entry:
            return entry
        kind, start, shape = entry[ARRAY]
        return joined[kind][start : start + prod(shape)].reshape(shape)

    return json.loads(joined["json"].tobytes(), object_hook=fetch)
