"""The bank of Kalman filters: for each series, a Gaussian belief under each of several hypotheses."""

import numpy as np
from scipy.special import stdtr

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.models.dynamic import kalman
from babe_sim.models.dynamic.censoring import Censored, mean_above
from babe_sim.models.dynamic.kalman import Covariance
from babe_sim.models.dynamic.online import ewma_update, warming
from babe_sim.models.dynamic.priors import FilterConfig, Prior
from babe_sim.models.state import Stateful, declare

LEVEL = 0
"""The level's position among the components."""

FREEDOM, FIT_FREEDOM = 3.0, 5
"""Fewer degrees of freedom ignore an outlier more fully, and a real change for longer."""

RATE = 0.01
"""How fast the noise and each filter's record are forgotten."""

LARGEST_INNOVATION = 3.0
"""In standard deviations. A larger one counts as this when the noise is measured."""

PEAKED = 0.64
"""The share of the noise under which a sell-out is judged. Large errors are damped, and most are smaller than
a normal variable's, so with all of it the sell-outs would outweigh the other days."""

IMAGINED_DAYS = 2
"""How many days of measurements the noise that is expected beforehand is worth."""

WIDE = 2
"""The filter whose wide priors show how much the days have told of each component."""


class FilterBank(Stateful):
    """For each series and filter, a belief N(m, σ²P) about a state θ, with σ² its `noise`.

        root of sales = x·θ + noise,   with x the day's row of the design matrix
        θ ← decay × θ + drift,         from one day to the next

    All of a pool's series take each step together, as rows of the same arrays.
    """

    STATE = declare(
        prior_means="series component",
        **dict.fromkeys(("means", "marked", "widened"), "series filter component"),
        **dict.fromkeys(("noise", "measured", "losses", "fits"), "series filter"),
        **dict.fromkeys(("days", "age", "measurements", "covariance.waiting"), "series"),
        **{
            "covariance.settled": "series filter component component",
            "covariance.faded": "series component",
            "covariance.added": "series filter component",
            "covariance.taken": "series filter day component",
        },
    )

    def __init__(self, priors: list[Prior], filters: tuple[FilterConfig, ...], series: int) -> None:
        self._variances = np.array([[each.variance_of(prior) for prior in priors] for each in filters])
        self.drift = np.array([[each.drift_of(prior) for prior in priors] for each in filters])
        self.decay = np.array([prior.decay for prior in priors], dtype=np.float64)
        self._lasting = np.array([prior.is_lasting_effect for prior in priors])
        self._shares = np.array([prior.share for prior in priors], dtype=np.float64)
        self._prior = Covariance.of(self._variances, series=1)

        self.means, self.widened = np.zeros((2, series, *self._variances.shape))
        """The beliefs' means, and what has been added to their prior variances."""
        self.marked = np.zeros_like(self.means)
        """The means before the latest run of surprises or zeros, which may have to be unlearnt."""
        self.prior_means = np.zeros((series, len(priors)))
        self.covariance = Covariance.of(self._variances, series)
        self.noise = np.ones((series, len(filters)))
        self.measured, self.losses, self.fits = np.zeros((3, series, len(filters)))
        """Each filter's recent record: its noise, its absolute error in sales, and its log-likelihood."""
        self.days, self.age, self.measurements = np.zeros((3, series))
        """The days that a series has learnt, all the days since its first, and those of its present noise."""

    def start(self, rows: Flags, roots: Floats) -> None:
        """Give some series the prior beliefs, around these levels."""
        record = self.losses, self.fits, self.days, self.age, self.measurements
        for array in (self.widened, self.prior_means, *record):
            array[rows] = 0
        for name, array in self.covariance._asdict().items():
            array[rows] = getattr(self._prior, name)
        self.means[rows] = roots[rows, None, None] * self._shares
        self.marked[rows] = self.means[rows]

    def expected(self, inputs: Floats, marked: bool = False) -> Floats:
        """Of the next day's root, by series and filter."""
        return ((self.marked if marked else self.means) @ (inputs * self.decay)[:, :, None])[..., 0]

    def variances(self, rows: Ints, inputs: Floats, leads: Ints, wanted: Flags) -> Floats:
        """Of some series' roots, by series, coming day and filter, where the filter is `wanted`."""
        fading = self.decay ** leads[:, None]
        shares = kalman.predictive_variances(
            self.covariance, rows, inputs, fading, self.drifted(leads), wanted
        )
        return self.noise[rows, None] * (1 + shares)

    def drifted(self, leads: Ints) -> Floats:
        """The variance that drift adds by some coming days, by day, filter and component."""
        return (self.decay ** (2 * np.arange(leads[-1])[:, None])).cumsum(axis=0)[
            leads - 1, None
        ] * self.drift

    def evidence(self) -> Floats:
        """By series and component: the share of its prior variance that the days have taken away."""
        unseen = self._variances[WIDE] + self.widened[:, WIDE] + self.age[:, None] * self.drift[WIDE]
        left = self.covariance.diagonal(WIDE) / np.where(self._lasting, unseen, 1)
        # Rounding must not pass for evidence.
        return np.maximum(0.999 - left, 0) * self._lasting * (self.days > 0)[:, None]

    def step(
        self, inputs: Floats, roots: Floats, expected: Floats, offsets: Floats, censored: Censored | None
    ) -> None:
        """Move on a day, and take in the roots that are not NaN. `offsets` is what other effects explain."""
        observed, is_bound = censored.observed(roots) if censored else (roots, np.zeros(len(roots), bool))
        innovations, doubts = self._step(
            self.decay, self.drift, inputs, observed - offsets, is_bound, FREEDOM
        )
        tail = (FIT_FREEDOM + 1) * np.log1p(innovations**2 / FIT_FREEDOM)
        fits = -0.5 * (np.log(self.noise * (1 + doubts)) + tail)
        squares, misses = innovations**2, np.abs(expected**2 - roots[:, None] ** 2)
        if censored:
            # Each figure is what it would be on average, given that the root was at least its bound.
            bounds = innovations[is_bound]
            fits[is_bound] = np.log(stdtr(FIT_FREEDOM, -bounds))
            squares[is_bound] = 1 + bounds * mean_above(bounds)
            misses[is_bound] = np.abs(expected**2 - censored.possible[..., None] ** 2).mean(axis=0)[is_bound]
        # The first day only sets the level, and so says nothing of the noise or the filters.
        ewma_update(self.fits, fits / RATE, RATE * (self.days > 0)[:, None])
        squared = self.noise * np.minimum(squares, LARGEST_INNOVATION**2)
        ewma_update(self.measured, squared, warming(self.measurements, RATE)[:, None])
        ewma_update(self.losses, misses, RATE)
        self.days += (known := ~np.isnan(roots))
        self.measurements += known
        self.age += 1

    def step_at_zero(self, counts: Floats, inputs: Floats) -> None:
        """Take in so many days without sales for each series, undamped and while no time passes."""
        inputs, still = np.tile(inputs, (len(counts), 1)), np.ones_like(self.decay)
        for count in range(int(counts.max())):
            zeros = np.where(counts > count, 0, np.nan)
            self._step(still, 0 * self.drift, inputs, zeros, np.zeros(len(counts), bool), freedom=1e12)
        self.days += counts

    def settle_noise(self, expected: Floats, least: Floats) -> None:
        """Weigh the measured variance against that which is `expected` of each series."""
        counted = np.maximum(self.measurements - 1, 0)[:, None]
        imagined = IMAGINED_DAYS / (IMAGINED_DAYS + counted) * np.maximum(1 - RATE * counted, 0)
        self.noise[:] = np.maximum(
            (1 - imagined) * self.measured + imagined * expected[:, None], least[:, None]
        )

    def remeasure(self, rows: Flags) -> None:
        """Let the noise that has been measured count for no more than that which was expected."""
        self.measurements[rows] = np.minimum(self.measurements[rows], 1 + IMAGINED_DAYS)

    def widen(self, rows: Ints, components: Ints | int, variances: Floats) -> None:
        """Doubt one component of each of some series. The `variances` are by series and filter."""
        shares = np.minimum(variances / self.noise[rows], 1e4)
        self.covariance.added[rows, :, components] += shares
        self.widened[rows, :, components] += shares

    def centre(self, rows: Ints, prior_means: Floats) -> None:
        """Give some series the beliefs that they would hold had their effects' priors been centred there."""
        moves = (prior_means - self.prior_means[rows]) * self._lasting
        unseen = self._variances + self.widened[rows] + self.age[rows, None, None] * self.drift
        moved = kalman.moved_by_prior(self.covariance, rows, moves[:, None] / np.maximum(unseen, 1e-12))
        self.means[rows] += moved
        self.marked[rows] += moved
        self.prior_means[rows] = prior_means

    def _step(
        self, decay: Floats, drift: Floats, inputs: Floats, roots: Floats, censored: Flags, freedom: float
    ) -> Floats:
        found = np.full((2, *self.noise.shape), np.nan)
        noise = self.noise * np.where(censored, PEAKED, 1)[:, None] if censored.any() else self.noise
        kalman.kalman_step(
            self.means, self.covariance, decay, drift, inputs, roots, censored, noise, freedom, *found
        )
        kalman.flush_covariance(self.covariance)
        return found
