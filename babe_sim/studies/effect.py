"""How much one model's error differs from another's, and how that is put in words."""

from typing import NamedTuple, Self

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.scoring.significance import (
    SIGNIFICANCE,
    holm,
    long_run_diebold_mariano,
    long_run_interval,
    loss_differences,
)


class Effect(NamedTuple):
    change: float
    """In percent of the rival's loss, so below 0 is better. Infinite if only the rival never misses."""
    low: float
    high: float
    """With `low`, the 95% interval."""
    p_value: float

    @classmethod
    def of(cls, own: Floats, rival: Floats) -> Self:
        """From two models' losses on the same days."""
        if not len(own):
            return cls(np.nan, np.nan, np.nan, np.nan)
        differences = loss_differences(own, rival)
        sizes = np.array([differences.mean(), *long_run_interval(differences)])
        with np.errstate(divide="ignore", invalid="ignore"):
            change, low, high = np.where(sizes == 0, 0, 100 * sizes / rival.mean()).clip(-100).tolist()
        return cls(change, low, high, long_run_diebold_mariano(differences).p_value)

    @property
    def is_clear(self) -> bool:
        return self.p_value < SIGNIFICANCE

    @property
    def caveat(self) -> str:
        """Why an effect is not clear although its own interval leaves out zero, if it does."""
        return ", which could be chance among several comparisons" if self.low * self.high > 0 else ""

    def against(self, rival: str) -> str:
        """
        >>> Effect(-12.34, -20, 0.52, 0.06).against("regression")
        '12.3% less error than regression (95% interval: 20.0% less to 0.5% more)'
        """
        if not self.change:
            return f"the same error as {rival}"
        if np.isinf(self.change):
            return f"more error than {rival}, which never misses"
        words = f"{_percent(self.change)} error than {rival}"
        if np.isnan(self.low):
            return words
        return f"{words} (95% interval: {_percent(self.low)} to {_percent(self.high)})"


def corrected(effects: list[Effect]) -> list[Effect]:
    """The same effects, with p-values that allow for how many there are."""
    p_values = holm(np.array([effect.p_value for effect in effects]))
    return [effect._replace(p_value=p) for effect, p in zip(effects, p_values.tolist(), strict=True)]


def _percent(change: float) -> str:
    size = f"{abs(change):,.1f}%" if abs(change) >= 0.05 else "under 0.1%"
    return f"{size} {'less' if change < 0 else 'more'}"
