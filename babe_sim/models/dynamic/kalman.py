"""The Kalman filter of a dynamic linear model, compiled: its covariance, a day's update, and a forecast."""

from math import erfc
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from babe_sim.arrays import Flags, Floats, Ints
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

    def diagonal(self, of_filter: int) -> Floats:
        """One filter's variances, by series and component."""
        settled = self.settled[:, of_filter].diagonal(axis1=1, axis2=2) * self.faded**2
        waiting = self.added[:, of_filter] - (self.taken[:, of_filter] ** 2).sum(axis=1)
        return (settled + waiting).astype(np.float64)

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


@compiled(error_model="numpy")
def inverse_mills(bound: float) -> float:
    """E[z | z ≥ bound] for a standard normal z. Far out, where the ratio would be 0 / 0, it is a series."""
    if bound > 30:
        return bound + 1 / bound - 2 / bound**3
    return np.sqrt(2 / np.pi) * np.exp(-(bound**2) / 2) / erfc(bound / np.sqrt(2))


@compiled(fastmath={"contract"}, error_model="numpy")
def kalman_step(
    means: Floats,
    covariance: Covariance,
    decay: Floats,
    drift: Floats,
    inputs: Floats,
    observed: Floats,
    censored: Flags,
    noise: Floats,
    freedom: float,
    innovations: Floats,
    doubts: Floats,
) -> None:
    """Move every series' and filter's belief N(m, σ²P) on by a day, in place.

    With A = diag(decay), Q = diag(drift), inputs x, observation y and noise variance σ²:

        m ← A m                 P ← A P A + Q
        e = y − x·m             u = P x
        r = e / √(σ² (x·u + 1))
        w = min(1, (ν + 1) / (ν + r²))
        m ← m + u e / f         P ← P − u uᵀ / f,   where f = x·u + 1 / w

    The weight w damps a surprise as a Student-t with ν degrees of `freedom` would. `innovations` receives r,
    and `doubts` x·u.

    A `censored` observation says only that the root was at least y (a Tobit step). With λ = E[z | z ≥ r], the
    belief takes the exact mean and covariance that follow: e becomes λ √(σ² (x·u + 1)), P loses the share
    λ (λ − r) of what it would, and only a bound above the forecast is damped.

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
            doubts[s, k] = variance
            told = 1.0
            if censored[s]:
                mills = inverse_mills(innovation)
                error, told = mills * np.sqrt(noise[s, k] * (variance + 1)), mills * (mills - innovation)
                innovation = max(innovation, 0)
            share = 1 / (variance + max(1.0, (freedom + innovation**2) / (freedom + 1)))
            root, day = np.float32(np.sqrt(share * told)), waiting[s]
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


@compiled(fastmath={"contract"})
def multiply(covariance: Covariance, s: int, k: int, vector: Singles, product: Singles) -> None:
    """P v for one series and filter. Its sums run in order over the entries of v that are not zero."""
    settled, faded, added, taken, waiting = covariance
    size = len(vector)
    for j in range(size):
        product[j] = 0
    for i in range(size):
        share = vector[i] * faded[s, i]
        if share != 0:
            for j in range(size):
                product[j] += share * settled[s, k, i, j]
    for i in range(size):
        product[i] = faded[s, i] * product[i] + added[s, k, i] * vector[i]
    for day in range(waiting[s]):
        overlap = np.float32(0)
        for i in range(size):
            overlap += taken[s, k, day, i] * vector[i]
        for i in range(size):
            product[i] -= overlap * taken[s, k, day, i]


@compiled()
def moved_by_prior(covariance: Covariance, rows: Ints, moves: Floats) -> Floats:
    """How far some series' means move if their priors' means move by Δ: P P₀⁻¹ Δ, where `moves` is P₀⁻¹ Δ.

    So a component moves all the way while nothing is known of it, and hardly at all once it is. For those
    that do not drift, the result is what filtering from the moved prior would have given.
    """
    moved, (_, filters, components) = np.empty(moves.shape), moves.shape
    vector, product = np.empty(components, np.float32), np.empty(components, np.float32)
    for at, s in enumerate(rows):
        for k in range(filters):
            for i in range(components):
                vector[i] = moves[at, k, i]
            multiply(covariance, s, k, vector, product)
            for i in range(components):
                moved[at, k, i] = product[i]
    return moved


@compiled()
def predictive_variances(
    covariance: Covariance, rows: Ints, inputs: Floats, fading: Floats, drifted: Floats, wanted: Flags
) -> Floats:
    """xᵀ (Aˡ P Aˡ + Qₗ) x by series, day and filter, with Aˡ the `fading` and Qₗ what has `drifted`."""
    days, filters, components = drifted.shape
    vector, product = np.empty(components, np.float32), np.empty(components, np.float32)
    variances = np.zeros((len(rows), days, filters))
    for at, s in enumerate(rows):
        for k in range(filters):
            for day in range(days * wanted[at, k]):
                for i in range(components):
                    vector[i] = inputs[at, day, i] * fading[day, i]
                multiply(covariance, s, k, vector, product)
                total = 0.0
                for i in range(components):
                    total += vector[i] * product[i] + inputs[at, day, i] ** 2 * drifted[day, k, i]
                variances[at, day, k] = max(total, 0.0)
    return variances
