"""The dynamic Bayesian networks of a shard: for each series, a Gaussian belief under each hypothesis."""

from typing import NamedTuple

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.models.dynamic.covariance import Covariance
from babe_sim.models.dynamic.design import DesignMatrix
from babe_sim.models.dynamic.foresight import FutureDriverImputer
from babe_sim.models.dynamic.kernel import kalman_step, project, settle
from babe_sim.models.dynamic.priors import FILTERS
from babe_sim.models.dynamic.running import follow, warming
from babe_sim.models.protocol import NOTHING_HIDDEN, Hidden, State

LEVEL = 0
"""The level's position among the nodes."""

FREEDOM = 3.0
"""Fewer degrees of freedom ignore an outlier more fully, and a real change for longer."""

RATE = 0.01
"""How fast the noise and each hypothesis' loss are forgotten."""

LEVEL_RATE = 0.07
SHARPNESS = 32
"""More puts the trust in the best hypothesis alone; less spreads it."""

EFFECT_SHARPNESS = 200
"""A blend forecasts best, but its poorer hypotheses would make the effects' intervals too wide."""

SURPRISE = 3.0
"""In standard deviations. A larger one counts as this when the noise is measured."""

SHIFT_DAYS = 3
"""After this many surprises in a row, all one way, the level is doubted. Fewer would chase outliers."""


class NetworkEstimate(NamedTuple):
    """What the networks expect of the root of sales, by series and coming day."""

    parts: Floats
    """With a last axis for the parts of a receipt."""
    estimate: Floats
    """Their sum, but at least zero."""
    by_hypothesis: Floats
    doubt: Floats | float
    """The standard deviation that unknown drivers add, beyond what past errors hold."""


class Networks:
    """They see √(sales / a series' first sales), so every series starts at 1, whatever its unit."""

    def __init__(self, design: DesignMatrix, series: int) -> None:
        self._design = design
        variances = np.array([[each.variance_of(prior) for prior in design.priors] for each in FILTERS])
        self._drift = np.array([[each.drift_of(prior) for prior in design.priors] for each in FILTERS])
        self._decay = np.array([prior.decay for prior in design.priors], dtype=np.float64)
        self._unscaled = np.flatnonzero(design.usual == 1)
        self._prior = Covariance.of(variances, series=1)

        self.means = np.zeros((series, *variances.shape))
        self.covariance = Covariance.of(variances, series)
        self.noise = np.full(self.means.shape[:2], 0.2**2)
        self.losses = np.zeros_like(self.noise)
        self.streaks = np.zeros_like(self.noise)
        self.days = np.zeros(series)
        self.recent, self.typical = np.ones(series), np.ones(series)
        """Means of the root of sales: over the last few weeks, and over all days."""

    def arrays(self) -> State:
        names = ("means", "noise", "losses", "streaks", "days", "recent", "typical")
        return {name: getattr(self, name) for name in names} | self.covariance._asdict()

    def weights(self, sharpness: float = SHARPNESS) -> Floats:
        """The trust in each hypothesis, by how far its recent absolute error is above the best one's."""
        excess = (self.losses + 1e-9) / (self.losses.min(axis=1, keepdims=True) + 1e-9) - 1
        weights = np.exp(-sharpness * excess)
        return weights / weights.sum(axis=1, keepdims=True)

    def outlook(
        self, today: int, leads: Ints, foresight: FutureDriverImputer | None, hidden: Hidden = NOTHING_HIDDEN
    ) -> NetworkEstimate:
        """The days that lie `leads` after `today`, the last day learnt."""
        design, (series, hypotheses, _) = self._design, self.means.shape
        parts = np.zeros((series, len(leads), len(design.parts)))
        by_hypothesis = np.zeros((series, len(leads), hypotheses))
        fading = self._decay ** leads[:, None]
        inputs, days, doubt = self._inputs(today, leads, foresight, hidden)
        beliefs = self.means, self.weights(), self._scaling()
        sharing = design.usual, design.owners, design.runs
        project(*beliefs, fading, inputs, days, *sharing, parts, by_hypothesis)
        return NetworkEstimate(parts, np.maximum(parts.sum(axis=2), 0), by_hypothesis, doubt)

    def learn(self, day: int, roots: Floats) -> None:
        """Move on to `day`, and take in the root of its sales where that is not NaN."""
        known = ~np.isnan(roots)
        if (starting := known & (self.days == 0)).any():
            self.means[starting, :, LEVEL] = roots[starting, None]
            for name, array in self.covariance._asdict().items():
                array[starting] = getattr(self._prior, name)
        block, (today,) = self._design.inputs(np.array([day]))
        inputs = block[:, today] * self._scaling()
        expected = np.maximum(self.means @ (inputs * self._decay)[:, :, None], 0)[..., 0]
        surprises = np.full_like(self.noise, np.nan)
        beliefs = self.means, self.covariance
        kalman_step(*beliefs, self._decay, self._drift, inputs, roots, self.noise, FREEDOM, surprises)
        settle(self.covariance)

        self.days += known
        self._doubt_the_level(surprises)
        follow(self.losses, np.abs(expected**2 - roots[:, None] ** 2), RATE)
        squared = self.noise * np.minimum(surprises**2, SURPRISE**2)
        follow(self.noise, squared, warming(self.days + 2, RATE)[:, None])
        np.maximum(self.noise, (0.01 * self.typical[:, None]) ** 2, out=self.noise)
        follow(self.recent, roots, warming(self.days, LEVEL_RATE))
        follow(self.typical, roots, 1 / np.maximum(self.days, 1))

    def effects(self, changes: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of what changes in the inputs do to a typical day's root.

        `changes` is by series, change and node. The hypotheses' disagreement adds to the deviation.
        """
        means = self.means @ changes.mT
        variances = self.noise[..., None] * self.covariance.of_sums(changes).diagonal(axis1=2, axis2=3)
        weights = self.weights(EFFECT_SHARPNESS)[..., None]
        mean = (weights * means).sum(axis=1)
        variance = (weights * (variances + (means - mean[:, None]) ** 2)).sum(axis=1)
        return mean, np.sqrt(np.maximum(variance, 0))

    def belief(
        self, row: int, today: int, lead: int, foresight: FutureDriverImputer
    ) -> tuple[Floats, Floats, float]:
        """One series' parts of the root on a coming day: their mean and covariance, and the noise's variance.

        The hypotheses are merged into the Gaussian that has their mixture's moments.
        """
        design, weights, noise = self._design, self.weights()[row], self.noise[row]
        inputs, (day,), doubt = self._inputs(today, np.array([lead]), foresight, NOTHING_HIDDEN)
        owners = np.eye(len(design.parts))[design.owners].mean(axis=1).T
        loadings = owners * (inputs[row, day] - design.usual)
        loadings[0] += design.usual
        loadings *= self._scaling()[row]
        faded = loadings * self._decay**lead
        drifted = self._drift * (self._decay ** (2 * np.arange(lead)[:, None])).sum(axis=0)
        within = (
            self.covariance.of_sums(faded[None], slice(row, row + 1))[0]
            + (loadings * drifted[:, None]) @ loadings.T
        )
        means = self.means[row] @ faded.T
        apart = means - weights @ means
        covariance = np.tensordot(weights * noise, within, axes=1) + (weights * apart.T) @ apart
        unknown = np.broadcast_to(doubt, (len(self.means), 1))[row, 0]
        return weights @ means, covariance, weights @ noise + unknown**2

    def _inputs(
        self, today: int, leads: Ints, foresight: FutureDriverImputer | None, hidden: Hidden
    ) -> tuple[Floats, Ints, Floats | float]:
        """The inputs, where in them the coming days are, and the doubt about them."""
        if foresight is None or not foresight.is_needed(today, leads, hidden):
            return *self._design.inputs(today + leads), 0.0
        effects = np.einsum("sk,skn->sn", self.weights(), self.means) * self._scaling()
        inputs, doubt = foresight.inputs(today, leads, hidden, effects)
        return inputs, np.arange(len(leads)), doubt

    def _scaling(self) -> Floats:
        """Effects grow with the recent level, half way between adding to sales and multiplying them."""
        scaling = np.sqrt((self.recent / self.typical + 0.1) / 1.1)[:, None].repeat(len(self._decay), axis=1)
        scaling[:, self._unscaled] = 1
        return scaling

    def _doubt_the_level(self, surprises: Floats) -> None:
        """Damping would hide a lasting shift for weeks, so a run of surprises widens the level's variance."""
        sign = np.sign(surprises) * (np.abs(surprises) > SURPRISE)
        follow(self.streaks, np.where(sign * self.streaks > 0, self.streaks + sign, sign), 1)
        rows, hypotheses = np.nonzero((np.abs(self.streaks) >= SHIFT_DAYS) & ~np.isnan(surprises))
        self.covariance.added[rows, hypotheses, LEVEL] += np.minimum(surprises[rows, hypotheses] ** 2, 1e4)
