"""The networks' covariances, in a form that is cheap to update every day."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from babe_sim.arrays import Floats, Ints
from babe_sim.models.dynamic.kernel import WAITING_DAYS

Singles = NDArray[np.float32]


class Covariance(NamedTuple):
    """P = F S F + D − Σ w wᵀ, for each series and hypothesis, with F and D diagonal.

    The time of a Kalman step goes into moving its matrix through memory. So the matrix S is in single
    precision, and is rewritten only every few days. In between, the days' changes wait beside it.
    """

    settled: Singles
    """S."""
    faded: Singles
    """F, by series and node: the decay since then."""
    added: Singles
    """D: the drift since then."""
    taken: Singles
    """A vector w for each day since then: what its sales have taken off the uncertainty."""
    waiting: Ints
    """How many days that is, by series."""

    @classmethod
    def of(cls, variances: Floats, series: int) -> Self:
        """Independent nodes, with these variances by hypothesis and node."""
        hypotheses, nodes = variances.shape
        return cls(
            np.tile((variances[:, :, None] * np.eye(nodes)).astype(np.float32), (series, 1, 1, 1)),
            np.ones((series, nodes), dtype=np.float32),
            np.zeros((series, hypotheses, nodes), dtype=np.float32),
            np.zeros((series, hypotheses, WAITING_DAYS, nodes), dtype=np.float32),
            np.zeros(series, dtype=np.int64),
        )

    def of_sums(self, loadings: Floats, rows: slice = slice(None)) -> Floats:
        """L P Lᵀ, by series and hypothesis, for loadings L by series, sum and node."""
        used = np.flatnonzero(loadings.any(axis=(0, 1)))
        nodes = slice(used[0], used[-1] + 1) if len(used) else slice(1)
        plain = loadings[:, None, :, nodes].astype(np.float32)
        faded = plain * self.faded[rows, None, None, nodes]
        taken = self.taken[rows, :, :, nodes] @ plain.mT
        settled = faded @ self.settled[rows, :, nodes, nodes] @ faded.mT
        return (settled + (plain * self.added[rows, :, None, nodes]) @ plain.mT - taken.mT @ taken).astype(
            np.float64
        )
