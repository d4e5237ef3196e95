"""Names for a network's nodes and states that people can read and that XMLBIF allows."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count, pairwise

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data.history import Driver
from babe_sim.models.classic.binning import Binning

NEW = "not_yet_seen"


def safe_names(texts: Iterable[str]) -> list[str]:
    """Distinct names of ASCII letters, digits and underscores, each starting with a letter.

    >>> safe_names(["café & bar", "cafe bar", "2 for 1", "雨"])
    ['cafe_bar', 'cafe_bar_2', 'is_2_for_1', 'u96e8']
    """
    names: list[str] = []
    for text in texts:
        plain = "".join(
            each if each.isascii() or not each.isalnum() else f"u{ord(each):x}"
            for each in unicodedata.normalize("NFKD", text)
            if not unicodedata.combining(each)
        )
        stem = re.sub("[^A-Za-z0-9]+", "_", plain).strip("_") or "symbol"
        stem = stem if stem[0].isalpha() else f"is_{stem}"
        choices = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        names.append(next(name for name in choices if name not in names))
    return names


def state_table(binning: Binning, drivers: tuple[Driver, ...]) -> pd.DataFrame:
    """A row for each state of each node, in the network's order: a `level`, or `above` < value ≤ `up_to`."""
    variables, tables = (Driver("sales"), *drivers), []
    for node, name in enumerate(safe_names(each.name for each in variables)):
        cuts, levels = binning.cuts[node, : binning.sizes[node] - 1], variables[node].levels
        if levels is None:
            states = _ranges(cuts)
            meaning = {"above": [np.nan, *cuts], "up_to": [*cuts, np.nan]}
        else:
            states = [*levels[: len(cuts)], NEW]
            meaning = {"level": [*levels[: len(cuts)], None]}
        names = {"variable": variables[node].name, "node": name, "state": safe_names(states)}
        tables.append(pd.DataFrame(names | meaning))
    return pd.concat(tables, ignore_index=True).reindex(columns=[*names, "level", "above", "up_to"])


def _ranges(cuts: Floats) -> list[str]:
    """Names for the bins around these cuts, with five digits or as many as tell the cuts apart.

    >>> _ranges(np.array([-2.5, 10]))
    ['up_to_minus_2p5', 'over_minus_2p5_to_10', 'over_10']
    >>> _ranges(np.array([101325.25, 101326.75]))
    ['up_to_101325', 'over_101325_to_101327', 'over_101327']
    """
    if not len(cuts):
        return ["any"]
    for digits in range(5, 18):
        written = [np.format_float_positional(cut, digits, fractional=False, trim="-") for cut in cuts]
        if len(set(written)) == len(cuts):
            break
    edges = [text.replace("-", "minus_").replace(".", "p") for text in written]
    between = (f"over_{low}_to_{high}" for low, high in pairwise(edges))
    return [f"up_to_{edges[0]}", *between, f"over_{edges[-1]}"]
