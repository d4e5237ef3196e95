"""The levels of a category, and the codes that stand for them."""

import numpy as np
import pandas as pd

from babe_sim.arrays import Floats
from babe_sim.data.history import Driver
from babe_sim.data.numbers import is_unknown
from babe_sim.data.table import Column


def read_levels(column: Column) -> tuple[tuple[str, ...], Floats]:
    """A category's levels in alphabetical order, and each row's position among them, or NaN."""
    column.refuse_errors()
    codes, levels = pd.factorize(column.folded().mask(is_unknown(column)), sort=True)
    return tuple(levels), np.where(codes < 0, np.nan, codes)[column.codes]


def as_category(driver: Driver, values: Floats) -> tuple[Driver, Floats]:
    """A category of just the values that occur, by series and day. A number's levels are its digits.

    Levels are in order of first appearance, so that days added to a history change no earlier code.

    >>> as_category(Driver("aisle"), np.array([[7, 2.5], [np.nan, 7]]))[0].levels
    ('7', '2.5')
    """
    codes, used = pd.factorize(values.T.ravel())
    levels = tuple(f"{each:.15g}" if driver.levels is None else driver.levels[int(each)] for each in used)
    return Driver(driver.name, levels), np.where(codes < 0, np.nan, codes).reshape(values.T.shape).T
