"""Exact inference in a linear-Gaussian dynamic Bayesian network, compiled: a day's update, and a forecast."""

import numpy as np
from numba import njit

from babe_sim.arrays import Floats, Ints
from babe_sim.models.dynamic.covariance import WAITING_DAYS, Covariance


@njit(cache=True, fastmath={"contract"}, error_model="numpy")
def kalman_step(
    means: Floats,
    covariance: Covariance,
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
    active, overlaps = np.empty(nodes, np.uint32), np.empty(WAITING_DAYS, np.float32)
    for s in range(series):
        count = 0
        for i in range(nodes):
            a[i], x[i], active[count] = decay[i], inputs[s, i], i
            faded[s, i] *= a[i]
            count += x[i] != 0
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

            for day in range(WAITING_DAYS):
                overlaps[day] = 0
            for i in active[:count]:
                weight = x[i] * faded[s, i]
                for j in range(nodes):
                    u[j] += weight * p[i, j]
                for day in range(WAITING_DAYS):
                    overlaps[day] += w[day, i] * x[i]
            for i in range(nodes):
                u[i] = faded[s, i] * u[i] + added[s, k, i] * x[i]
            for day in range(waiting[s]):
                overlap = overlaps[day]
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


@njit(cache=True, fastmath={"contract"})
def settle(covariance: Covariance) -> None:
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
    mean, x, halves, ends_run = np.empty(nodes), np.empty(nodes), np.empty(nodes), np.empty(nodes, np.bool_)
    for i in range(nodes):
        ends_run[i] = i == nodes - 1 or owners[i, 0] != owners[i + 1, 0] or owners[i, 1] != owners[i + 1, 1]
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
            # Nodes with the same owners lie together, so each run of them is summed first.
            half = 0.0
            for i in range(nodes):
                half += halves[i]
                if ends_run[i]:
                    parts[s, ahead, owners[i, 0]] += half
                    parts[s, ahead, owners[i, 1]] += half
                    half = 0.0
            for k in range(hypotheses):
                total = 0.0
                for i in range(nodes):
                    total += x[i] * means[s, k, i]
                by_hypothesis[s, ahead, k] += total
