"""A split: which days a replay lives through, in what order, and which of them are scored."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from babe_sim.arrays import Ints


@dataclass(frozen=True, eq=False)
class Split:
    """Days are positions in the history."""

    days: Ints
    """In the order in which they are replayed."""
    scored: Ints
    """Ascending."""
    origins: Ints
    """The mornings on which agents forecast."""
    horizon: int
    common_training: Ints | None = None
    """Stands for `training` in replays that are to differ in nothing but the sales that they learn."""

    @classmethod
    def of(cls, training: Ints, scored: Ints, horizon: int) -> Self:
        """Learn the training days, then live through the scored ones, each forecast at every horizon.

        Training days after the last scored one come first, so that what an agent saw last lies just before.
        """
        later = training > scored[-1]
        origins = np.unique(scored[:, None] - np.arange(horizon))
        return cls(np.concatenate([training[later], training[~later], scored]), scored, origins, horizon)

    @property
    def training(self) -> Ints:
        """The days that set the scales of drivers and errors: those replayed before the first scored one."""
        if self.common_training is not None:
            return self.common_training
        return self.days[: np.argmax(self.days == self.scored[0])]

    @property
    def is_forward(self) -> bool:
        """Whether time runs forward, so that no forecast has seen a later day."""
        return bool((np.diff(self.days) > 0).all())

    def in_order(self) -> Self:
        """The same scored days, in a replay that runs forward through all the days up to them."""
        days = np.sort(self.days)
        return type(self)(days[days <= self.scored[-1]], self.scored, self.origins, self.horizon)
