"""One day of exact inference in a linear-Gaussian dynamic Bayesian network, compiled."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from babe_sim.arrays import Floats


@njit(cache=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def kalman_step(
    means: Floats,
    covariances: NDArray[np.float32],
    decay: Floats,
    drift: Floats,
    inputs: Floats,
    observed: Floats,
    noise: Floats,
    freedom: float,
    surprises: Floats,
) -> None:
    """Move every series' and hypothesis' belief N(m, σ²P) on by a day, in place.

    With A = diag(decay), Q = diag(drift), inputs x, observation y and noise variance σ²:

        m ← A m                 P ← A P A + Q
        e = y − x·m             u = P x
        r = e / √(σ² (x·u + 1))
        w = min(1, (ν + 1) / (ν + r²))
        m ← m + u e / f         P ← P − u uᵀ / f,   where f = x·u + 1 / w

    The weight w damps a surprise as a Student-t with ν degrees of `freedom` would. `surprises` receives r.
    A series whose observation is NaN takes the first line only. P is in single precision, since the time
    goes into moving it through memory.
    """
    series, hypotheses, nodes = means.shape
    u = np.empty(nodes, dtype=np.float32)
    for s in range(series):
        x = inputs[s]
        for k in range(hypotheses):
            m, p = means[s, k], covariances[s, k]
            for i in range(nodes):
                if decay[i] != 1:
                    m[i] *= decay[i]
                    for j in range(nodes):
                        p[i, j] *= decay[i]
                        p[j, i] *= decay[i]
                p[i, i] += drift[k, i]
            if np.isnan(observed[s]):
                continue

            error, variance = observed[s], 0.0
            for j in range(nodes):
                u[j] = 0
            for i in range(nodes):
                if x[i] != 0:
                    error -= x[i] * m[i]
                    weight = np.float32(x[i])
                    for j in range(nodes):
                        u[j] += weight * p[i, j]
            for i in range(nodes):
                variance += x[i] * u[i]
            surprise = surprises[s, k] = error / np.sqrt(noise[s, k] * (variance + 1))
            total = variance + max(1.0, (freedom + surprise**2) / (freedom + 1))

            # Both factors carry half of the division, which keeps P exactly symmetric.
            for i in range(nodes):
                m[i] += u[i] * error / total
                u[i] /= np.sqrt(total)
            for i in range(nodes):
                weight = u[i]
                if weight != 0:
                    for j in range(nodes):
                        p[i, j] -= weight * u[j]
