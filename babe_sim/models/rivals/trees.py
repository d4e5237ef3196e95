"""One fit of LightGBM: trees that give the median of sales, at any series and lead."""

from typing import NamedTuple

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.models.rivals.features import Cases, Features
from babe_sim.models.rivals.past import Grid

PARAMETERS = {
    # So narrow a Huber loss is nearly the absolute loss, and takes half its time.
    "objective": "huber",
    "alpha": 0.1,
    "learning_rate": 0.2,
    "feature_fraction": 0.6,
    "max_bin": 63,
    "max_cat_to_onehot": 64,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}

MOST_SALES = 200_000
"""A fit learns from a sample of this many sales, if there are more. That bounds its time and memory."""

BLANKED = 0.01
"""The share of drivers' values hidden from a fit. Trees that have met no gap would read one as zero."""


class Recipe(NamedTuple):
    """What all of a forecaster's fits share."""

    is_category: Flags
    leads: Ints
    trees: int
    seed: int


class Trees:
    """Fitted to a grid's sales, and to those of its drivers that are `used`."""

    def __init__(self, grid: Grid, used: Flags, recipe: Recipe) -> None:
        import lightgbm

        self._used, self._booster = used, None
        rng, features = np.random.default_rng(recipe.seed), Features(grid, recipe.is_category)
        cases = _examples(grid, recipe.leads, rng)
        cases = cases.where(features.level(cases) > 0)
        if len(cases.rows) < 2:
            return
        shown = used & (rng.random(cases.values.shape) >= BLANKED)
        rows, level = cases.rows, features.level(cases)
        examples = lightgbm.Dataset(
            features(cases._replace(values=np.where(shown, cases.values, np.nan))),
            np.maximum(grid.sales[rows, cases.days], 0) / level,
            # This turns relative errors back into errors on each series' own scale.
            weight=level * np.bincount(rows)[rows] / np.bincount(rows, level)[rows],
            categorical_feature=np.flatnonzero(recipe.is_category).tolist(),
        )
        # LightGBM's usual leaf of 20 would let a short history split on next to nothing.
        own = {
            "min_data_in_leaf": int(np.clip(len(rows) // 30, 4, 20)),
            "seed": int(rng.integers(2**31)),
        }
        self._booster = lightgbm.train(PARAMETERS | own, examples, recipe.trees)

    def predict(self, features: Features, cases: Cases) -> Floats:
        """With nothing to learn from, each series' level."""
        level = features.level(cases)
        if self._booster is None or not len(level):
            return level
        inputs = features(cases._replace(values=np.where(self._used, cases.values, np.nan)))
        return level * np.maximum(self._booster.predict(inputs, num_threads=1), 0)


def _examples(grid: Grid, leads: Ints, rng: np.random.Generator) -> Cases:
    """Each sale at the shortest lead and at one other. All of them would only repeat it."""
    rows, days = sample(grid.sales, MOST_SALES, rng)
    chosen = np.concatenate([np.full(len(days), leads[0]), rng.choice(leads[1:], len(days))])
    return Cases.of(grid, np.tile(rows, 2), np.tile(days, 2), chosen)


def sample(sales: Floats, most: int, rng: np.random.Generator) -> Ints:
    """The series and the days of known sales, as two rows."""
    known = np.argwhere(~np.isnan(sales))
    return (known if len(known) <= most else rng.choice(known, most, replace=False)).T
