"""The Kalman filter of a dynamic linear model, compiled: its covariance, a day's update, and a forecast."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from babe_sim.arrays import Floats, Ints
from babe_sim.compiled import compiled

Singles = NDArray[np.float32]

WAITING_DAYS = 8
"""More rewrites the matrices less often, and makes each day's sums longer."""


class Covariance(NamedTuple):
    """P = F S F + D − Σ w wᵀ, for each series and filter, with F and D diagonal.

    The time of a Kalman step goes into moving its matrix through memory. So the matrix S is in single
    precision, and is rewritten only every few days. In between, the days' changes wait beside it.
    """

    settled: Singles
    """S."""
    faded: Singles
    """F, by series and component: the decay since then."""
    added: Singles
    """D: the drift since then."""
    taken: Singles
    """A vector w for each day since then: what its sales have taken off the uncertainty."""
    waiting: Ints
    """How many days that is, by series."""

    @classmethod
    def of(cls, variances: Floats, series: int) -> Self:
        """Independent components, with these variances by filter and component."""
        filters, components = variances.shape
        return cls(
            np.tile((variances[:, :, None] * np.eye(components)).astype(np.float32), (series, 1, 1, 1)),
            np.ones((series, components), dtype=np.float32),
            np.zeros((series, filters, components), dtype=np.float32),
            np.zeros((series, filters, WAITING_DAYS, components), dtype=np.float32),
            np.zeros(series, dtype=np.int64),
        )

    def of_sums(self, loadings: Floats, rows: slice = slice(None)) -> Floats:
        """L P Lᵀ, by series and filter, for loadings L by series, sum and component."""
        used = np.flatnonzero(loadings.any(axis=(0, 1)))
        components = slice(used[0], used[-1] + 1) if len(used) else slice(1)
        plain = loadings[:, None, :, components].astype(np.float32)
        faded = plain * self.faded[rows, None, None, components]
        taken = self.taken[rows, :, :, components] @ plain.mT
        settled = faded @ self.settled[rows, :, components, components] @ faded.mT
        return (
            settled + (plain * self.added[rows, :, None, components]) @ plain.mT - taken.mT @ taken
        ).astype(np.float64)


@compiled(fastmath={"contract"}, error_model="numpy")
def kalman_step(
    means: Floats,
    covariance: Covariance,
    decay: Floats,
    drift: Floats,
    inputs: Floats,
    observed: Floats,
    noise: Floats,
    freedom: float,
    innovations: Floats,
) -> None:
    """Move every series' and filter's belief N(m, σ²P) on by a day, in place.

    With A = diag(decay), Q = diag(drift), inputs x, observation y and noise variance σ²:

        m ← A m                 P ← A P A + Q
        e = y − x·m             u = P x
        r = e / √(σ² (x·u + 1))
        w = min(1, (ν + 1) / (ν + r²))
        m ← m + u e / f         P ← P − u uᵀ / f,   where f = x·u + 1 / w

    The weight w damps a surprise as a Student-t with ν degrees of `freedom` would. `innovations` receives r.
    A series whose observation is NaN takes the first line only. `flush_covariance` must follow.

    Most inputs are zero, so sums run over the others, in order. Components that appended days bring then
    change no rounding on earlier days.
    """
    settled, faded, added, taken, waiting = covariance
    series, filters, components = means.shape
    a, x, u = (
        np.empty(components, np.float32),
        np.empty(components, np.float32),
        np.empty(components, np.float32),
    )
    active, shares = np.zeros(components + 4, np.uint32), np.empty(components + 4, np.float32)
    for s in range(series):
        count = 0
        for i in range(components):
            a[i], x[i] = decay[i], inputs[s, i]
            faded[s, i] *= a[i]
            active[count], shares[count] = i, x[i] * faded[s, i]
            count += x[i] != 0
        for spare in range(count, count + 4):
            shares[spare] = 0
        for k in range(filters):
            m, p, w = means[s, k], settled[s, k], taken[s, k]
            for i in range(components):
                m[i] *= decay[i]
                added[s, k, i] = a[i] * a[i] * added[s, k, i] + drift[k, i]
                u[i] = 0
            for day in range(waiting[s]):
                for i in range(components):
                    w[day, i] *= a[i]
            if np.isnan(observed[s]):
                continue

            # Four rows at a time keep more of them on their way from memory.
            for at in range(0, count, 4):
                i0, i1, i2, i3 = active[at], active[at + 1], active[at + 2], active[at + 3]
                x0, x1, x2, x3 = shares[at], shares[at + 1], shares[at + 2], shares[at + 3]
                for j in range(components):
                    u[j] = u[j] + x0 * p[i0, j] + x1 * p[i1, j] + x2 * p[i2, j] + x3 * p[i3, j]
            for i in range(components):
                u[i] = faded[s, i] * u[i] + added[s, k, i] * x[i]
            for day in range(waiting[s]):
                overlap = np.float32(0)
                for i in active[:count]:
                    overlap += w[day, i] * x[i]
                for i in range(components):
                    u[i] -= overlap * w[day, i]

            error, variance = observed[s], 0.0
            for i in active[:count]:
                error -= inputs[s, i] * m[i]
                variance += inputs[s, i] * u[i]
            innovation = innovations[s, k] = error / np.sqrt(noise[s, k] * (variance + 1))
            share = 1 / (variance + max(1.0, (freedom + innovation**2) / (freedom + 1)))
            root, day = np.float32(np.sqrt(share)), waiting[s]
            for i in range(components):
                m[i] += u[i] * (error * share)
                w[day, i] = u[i] * root
        if not np.isnan(observed[s]):
            waiting[s] += 1


@compiled(fastmath={"contract"})
def flush_covariance(covariance: Covariance) -> None:
    """For each series with a full set of waiting days, S ← F S F + D − Σ w wᵀ, and nothing waits."""
    settled, faded, added, taken, waiting = covariance
    series, filters, components = added.shape
    for s in range(series):
        if waiting[s] < WAITING_DAYS:
            continue
        for k in range(filters):
            p, w, f = settled[s, k], taken[s, k], faded[s]
            for i in range(components):
                for j in range(components):
                    cell = f[i] * f[j] * p[i, j]
                    for day in range(WAITING_DAYS):
                        cell -= w[day, i] * w[day, j]
                    p[i, j] = cell
                p[i, i] += added[s, k, i]
                added[s, k, i] = 0
            for day in range(WAITING_DAYS):
                for i in range(components):
                    w[day, i] = 0
        for i in range(components):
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
    by_filter: Floats,
) -> None:
    """What the beliefs expect on some `days` of the inputs, added into the last two arguments.

    With g the `scaling` of a series' components, and Aˡ their `fading` by that day, filter k expects
    Σᵢ xᵢ gᵢ Aˡᵢ mₖᵢ. The weighted mean of those is split into `parts`: each component's `usual` input goes to
    part 0, and the rest in halves to its two `owners`. `runs` bounds the components that share both.
    """
    series, filters, components = means.shape
    mean, x, halves = np.empty(components), np.empty(components), np.empty(components)
    for s in range(series):
        for i in range(components):
            mean[i] = 0
        for k in range(filters):
            for i in range(components):
                mean[i] += weights[s, k] * means[s, k, i]
        for ahead in range(len(days)):
            today, level = inputs[s, days[ahead]], 0.0
            for i in range(components):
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
            for k in range(filters):
                total = 0.0
                for i in range(components):
                    total += x[i] * means[s, k, i]
                by_filter[s, ahead, k] += total
