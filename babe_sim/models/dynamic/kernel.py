"""Exact inference in a linear-Gaussian dynamic Bayesian network, compiled: a day's update, and a forecast."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from babe_sim.arrays import Flags, Floats, Ints


@njit(cache=True, fastmath={"contract", "reassoc"}, error_model="numpy")
def kalman_step(
    means: Floats,
    covariances: NDArray[np.float32],
    awake: Flags,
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
    A series whose observation is NaN takes the first line only.

    The time goes into moving P through memory. So it is in single precision, and the row of a node that is
    not yet `awake`, because its input has always been zero, is skipped: off the diagonal it is all zeros.
    """
    series, hypotheses, nodes = means.shape
    fading, u = np.flatnonzero(decay != 1), np.empty(nodes, dtype=np.float32)
    for s in range(series):
        x = inputs[s]
        for i in range(nodes):
            awake[s, i] |= x[i] != 0 and not np.isnan(observed[s])
        for k in range(hypotheses):
            m, p, q = means[s, k], covariances[s, k], drift[k]
            for i in range(nodes):
                m[i] *= decay[i]
                u[i] = 0

            if not np.isnan(observed[s]):
                # Most inputs are zero, so u comes from a few rows of P, which then needs only one pass.
                error, variance = observed[s], 0.0
                for i in range(nodes):
                    if x[i] != 0:
                        weight = np.float32(x[i] * decay[i])
                        for j in range(nodes):
                            u[j] += weight * p[i, j]
                for i in range(nodes):
                    u[i] = decay[i] * u[i] + q[i] * x[i]
                    error -= x[i] * m[i]
                    variance += x[i] * u[i]
                surprise = surprises[s, k] = error / np.sqrt(noise[s, k] * (variance + 1))
                root_f = np.sqrt(variance + max(1.0, (freedom + surprise**2) / (freedom + 1)))
                for i in range(nodes):
                    u[i] /= root_f  # Half of the division on each side keeps P symmetric.
                    m[i] += u[i] * (error / root_f)

            for i in range(nodes):
                if awake[s, i]:
                    if decay[i] != 1:
                        for j in range(nodes):
                            p[i, j] *= decay[i]
                    for column in fading:
                        p[i, column] *= decay[column]
                    u_i = u[i]
                    for j in range(nodes):
                        p[i, j] -= u_i * u[j]
                else:
                    p[i, i] *= decay[i] ** 2
                p[i, i] += q[i]


@njit(cache=True, fastmath={"contract", "reassoc"})
def project(
    means: Floats,
    weights: Floats,
    scaling: Floats,
    fading: Floats,
    inputs: Floats,
    days: Ints,
    usual: Floats,
    owners: Ints,
    parts: Floats,
    by_hypothesis: Floats,
) -> None:
    """What the beliefs expect on some `days` of the inputs, added into the last two arguments.

    With g the `scaling` of a series' nodes, and Aˡ their `fading` by that day, hypothesis k expects
    Σᵢ xᵢ gᵢ Aˡᵢ mₖᵢ. The weighted mean of those is split into `parts`: each node's `usual` input goes to
    part 0, and the rest in halves to the node's two `owners`.
    """
    series, hypotheses, nodes = means.shape
    mean, x = np.empty(nodes), np.empty(nodes)
    for s in range(series):
        for i in range(nodes):
            mean[i] = 0
        for k in range(hypotheses):
            for i in range(nodes):
                mean[i] += weights[s, k] * means[s, k, i]
        for ahead in range(len(days)):
            today, level = inputs[s, days[ahead]], 0.0
            for i in range(nodes):
                factor = scaling[s, i] * fading[ahead, i]
                x[i] = today[i] * factor
                level += usual[i] * factor * mean[i]
            parts[s, ahead, 0] += level
            for i in range(nodes):
                if today[i] != usual[i]:
                    half = 0.5 * (today[i] - usual[i]) * scaling[s, i] * fading[ahead, i] * mean[i]
                    parts[s, ahead, owners[i, 0]] += half
                    parts[s, ahead, owners[i, 1]] += half
            for k in range(hypotheses):
                total = 0.0
                for i in range(nodes):
                    total += x[i] * means[s, k, i]
                by_hypothesis[s, ahead, k] += total
