"""Exact inference in a linear-Gaussian dynamic Bayesian network, compiled: a day's update, and a forecast."""

from typing import TYPE_CHECKING

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.compiled import compiled

if TYPE_CHECKING:
    from babe_sim.models.dynamic.covariance import Covariance

WAITING_DAYS = 8
"""More rewrites the matrices less often, and makes each day's sums longer."""


@compiled(fastmath={"contract"}, error_model="numpy")
def kalman_step(
    means: Floats,
    covariance: "Covariance",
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
    A series whose observation is NaN takes the first line only. `settle` must follow.

    Most inputs are zero, so sums run over the others, in order. Nodes that appended days bring then change
    no rounding on earlier days.
    """
    settled, faded, added, taken, waiting = covariance
    series, hypotheses, nodes = means.shape
    a, x, u = np.empty(nodes, np.float32), np.empty(nodes, np.float32), np.empty(nodes, np.float32)
    active, shares = np.zeros(nodes + 4, np.uint32), np.empty(nodes + 4, np.float32)
    for s in range(series):
        count = 0
        for i in range(nodes):
            a[i], x[i] = decay[i], inputs[s, i]
            faded[s, i] *= a[i]
            active[count], shares[count] = i, x[i] * faded[s, i]
            count += x[i] != 0
        for spare in range(count, count + 4):
            shares[spare] = 0
        for k in range(hypotheses):
            m, p, w = means[s, k], settled[s, k], taken[s, k]
            for i in range(nodes):
                m[i] *= decay[i]
                added[s, k, i] = a[i] * a[i] * added[s, k, i] + drift[k, i]
                u[i] = 0
            for day in range(waiting[s]):
                for i in range(nodes):
                    w[day, i] *= a[i]
            if np.isnan(observed[s]):
                continue

            # Four rows at a time keep more of them on their way from memory.
            for at in range(0, count, 4):
                i0, i1, i2, i3 = active[at], active[at + 1], active[at + 2], active[at + 3]
                x0, x1, x2, x3 = shares[at], shares[at + 1], shares[at + 2], shares[at + 3]
                for j in range(nodes):
                    u[j] = u[j] + x0 * p[i0, j] + x1 * p[i1, j] + x2 * p[i2, j] + x3 * p[i3, j]
            for i in range(nodes):
                u[i] = faded[s, i] * u[i] + added[s, k, i] * x[i]
            for day in range(waiting[s]):
                overlap = np.float32(0)
                for i in active[:count]:
                    overlap += w[day, i] * x[i]
                for i in range(nodes):
                    u[i] -= overlap * w[day, i]

            error, variance = observed[s], 0.0
            for i in active[:count]:
                error -= inputs[s, i] * m[i]
                variance += inputs[s, i] * u[i]
            surprise = surprises[s, k] = error / np.sqrt(noise[s, k] * (variance + 1))
            share = 1 / (variance + max(1.0, (freedom + surprise**2) / (freedom + 1)))
            root, day = np.float32(np.sqrt(share)), waiting[s]
            for i in range(nodes):
                m[i] += u[i] * (error * share)
                w[day, i] = u[i] * root
        if not np.isnan(observed[s]):
            waiting[s] += 1


@compiled(fastmath={"contract"})
def settle(covariance: "Covariance") -> None:
    """For each series with a full set of waiting days, S ← F S F + D − Σ w wᵀ, and nothing waits."""
    settled, faded, added, taken, waiting = covariance
    series, hypotheses, nodes = added.shape
    for s in range(series):
        if waiting[s] < WAITING_DAYS:
            continue
        for k in range(hypotheses):
            p, w, f = settled[s, k], taken[s, k], faded[s]
            for i in range(nodes):
                for j in range(nodes):
                    cell = f[i] * f[j] * p[i, j]
                    for day in range(WAITING_DAYS):
                        cell -= w[day, i] * w[day, j]
                    p[i, j] = cell
                p[i, i] += added[s, k, i]
                added[s, k, i] = 0
            for day in range(WAITING_DAYS):
                for i in range(nodes):
                    w[day, i] = 0
        for i in range(nodes):
            faded[s, i] = 1
        waiting[s] = 0


@compiled(fastmath={"contract", "reassoc"})
def project(
    means: Floats,
    weights: Floats,
    scaling: Floats,
    fading: Floats,
    inputs: Floats,
    days: Ints,
    usual: Floats,
    owners: Ints,
    runs: Ints,
    parts: Floats,
    by_hypothesis: Floats,
) -> None:
    """What the beliefs expect on some `days` of the inputs, added into the last two arguments.

    With g the `scaling` of a series' nodes, and Aˡ their `fading` by that day, hypothesis k expects
    Σᵢ xᵢ gᵢ Aˡᵢ mₖᵢ. The weighted mean of those is split into `parts`: each node's `usual` input goes to
    part 0, and the rest in halves to the node's two `owners`. `runs` bounds the nodes that share both.
    """
    series, hypotheses, nodes = means.shape
    mean, x, halves = np.empty(nodes), np.empty(nodes), np.empty(nodes)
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
                halves[i] = 0.5 * (today[i] - usual[i]) * factor * mean[i]
            parts[s, ahead, 0] += level
            for run in range(len(runs) - 1):
                half = 0.0
                for i in range(np.uint64(runs[run]), np.uint64(runs[run + 1])):
                    half += halves[i]
                parts[s, ahead, owners[runs[run], 0]] += half
                parts[s, ahead, owners[runs[run], 1]] += half
            for k in range(hypotheses):
                total = 0.0
                for i in range(nodes):
                    total += x[i] * means[s, k, i]
                by_hypothesis[s, ahead, k] += total
