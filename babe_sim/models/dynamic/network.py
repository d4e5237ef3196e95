"""The dynamic agent's network: a dynamic linear model of each series, tracked by a bank of Kalman filters."""

from typing import NamedTuple

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.models.dynamic.design import DesignMatrix
from babe_sim.models.dynamic.imputer import FutureDriverImputer
from babe_sim.models.dynamic.kalman import Covariance, flush_covariance, kalman_step, project
from babe_sim.models.dynamic.online import ewma_update, warming
from babe_sim.models.dynamic.priors import FILTERS
from babe_sim.models.dynamic.transform import SqrtTransform
from babe_sim.models.protocol import NOTHING_HIDDEN, Days, Hidden, PanelObservation
from babe_sim.models.state import Stateful, declare

LEVEL = 0
"""The level's position among the components."""

FREEDOM = 3.0
"""Fewer degrees of freedom ignore an outlier more fully, and a real change for longer."""

RATE = 0.01
"""How fast the noise and each filter's loss are forgotten."""

LEVEL_RATE = 0.07
SHARPNESS = 32
"""More puts the trust in the best filter alone; less spreads it."""

EFFECT_SHARPNESS = 200
"""A blend forecasts best, but its poorer filters would make the effects' intervals too wide."""

SURPRISE = 3.0
"""In standard deviations. A larger one counts as this when the noise is measured."""

SHIFT_DAYS = 3
"""After this many surprises in a row, all one way, the level is doubted. Fewer would chase outliers."""


class NetworkEstimate(NamedTuple):
    """What the networks expect of the root of sales, by series and coming day."""

    origin: int
    """The last day learnt."""
    leads: Ints
    """How far each coming day lies after it."""
    parts: Floats
    """With a last axis for the parts of a receipt."""
    root: Floats
    """Their sum, but at least zero."""
    by_filter: Floats
    driver_sd: Floats | float
    """The standard deviation that unknown drivers add, beyond what past errors hold."""
    is_new: Flags
    """By series: whether it has sold nothing yet."""


class DynamicLinearModel(Stateful):
    """For each series and filter, a Gaussian belief about a state θ: its level, and every effect.

        root of sales = x·θ + noise,   with x the day's row of the design matrix
        θ ← decay × θ + drift,         from one day to the next

    All of a pool's series take each step together, as rows of the same arrays.
    """

    STATE = declare(
        "today",
        "transform",
        means="series filter component",
        **dict.fromkeys(("noise", "losses", "streaks"), "series filter"),
        **dict.fromkeys(("days", "recent", "typical", "covariance.waiting"), "series"),
        **{
            "covariance.settled": "series filter component component",
            "covariance.faded": "series component",
            "covariance.added": "series filter component",
            "covariance.taken": "series filter day component",
        },
    )

    def __init__(self, design: DesignMatrix, imputer: FutureDriverImputer, series: int, leads: Ints) -> None:
        self.design, self._imputer, self._leads = design, imputer, leads
        variances = np.array([[each.variance_of(prior) for prior in design.priors] for each in FILTERS])
        self._drift = np.array([[each.drift_of(prior) for prior in design.priors] for each in FILTERS])
        self._decay = np.array([prior.decay for prior in design.priors], dtype=np.float64)
        self._unscaled = np.flatnonzero(design.usual == 1)
        self._prior = Covariance.of(variances, series=1)

        self.today: int | None = None
        """The last day that it has moved on to."""
        self.transform = SqrtTransform(series)
        self.means = np.zeros((series, *variances.shape))
        self.covariance = Covariance.of(variances, series)
        self.noise = np.full(self.means.shape[:2], 0.2**2)
        self.losses = np.zeros_like(self.noise)
        self.streaks = np.zeros_like(self.noise)
        self.days = np.zeros(series)
        self.recent, self.typical = np.ones(series), np.ones(series)
        """Means of the root of sales: over the last few weeks, and over all days."""

    def labels(self) -> dict[str, list[str]]:
        return {"component": self.design.labels}

    def estimate(self, days: Days) -> NetworkEstimate:
        origin = days.start - 1 if self.today is None else self.today
        return self._project(origin, days.start - origin + np.arange(len(days)), days.hidden, impute=True)

    def hindcast(self, day: Days) -> NetworkEstimate | None:
        """At each of the leads that the adjustment learns, of which the first is this day."""
        if self.today is None:
            return None
        # Stray empty cells would teach the adjustment too little to be worth the time of inferring them.
        return self._project(self.today, self._leads, NOTHING_HIDDEN, impute=self._imputer.is_limited)

    def learn(self, period: PanelObservation) -> None:
        # The adjustment shares the transform. If that is frozen, the scale that it has learnt on must stay.
        if not period.frozen:
            self.transform.learn(period.sales)
        self._filter(period.day.start, self.transform.transform(period.sales))

    def skip(self, period: PanelObservation) -> None:
        self._filter(period.day.start, np.full_like(period.sales, np.nan))

    def weights(self, sharpness: float = SHARPNESS) -> Floats:
        """The trust in each filter, by how far its recent absolute error is above the best one's."""
        excess = (self.losses + 1e-9) / (self.losses.min(axis=1, keepdims=True) + 1e-9) - 1
        weights = np.exp(-sharpness * excess)
        return weights / weights.sum(axis=1, keepdims=True)

    def effects(self, changes: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of what changes in the inputs do to a typical day's root.

        `changes` is by series, change and component. The filters' disagreement adds to the deviation.
        """
        means = self.means @ changes.mT
        variances = self.noise[..., None] * self.covariance.of_sums(changes).diagonal(axis1=2, axis2=3)
        weights = self.weights(EFFECT_SHARPNESS)[..., None]
        mean = (weights * means).sum(axis=1)
        variance = (weights * (variances + (means - mean[:, None]) ** 2)).sum(axis=1)
        return mean, np.sqrt(np.maximum(variance, 0))

    def belief(self, row: int, today: int, lead: int) -> tuple[Floats, Floats, float]:
        """One series' parts of the root on a coming day: their mean and covariance, and the noise's variance.

        The filters are merged into the Gaussian that has their mixture's moments.
        """
        design, weights, noise = self.design, self.weights()[row], self.noise[row]
        inputs, (day,), driver_sd = self._inputs(today, np.array([lead]), NOTHING_HIDDEN, impute=True)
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
        unknown = np.broadcast_to(driver_sd, (len(self.means), 1))[row, 0]
        return weights @ means, covariance, weights @ noise + unknown**2

    def _filter(self, day: int, roots: Floats) -> None:
        """Move on to `day`, and take in the root of its sales where that is not NaN."""
        self.today, known = day, ~np.isnan(roots)
        if (starting := known & (self.days == 0)).any():
            self.means[starting, :, LEVEL] = roots[starting, None]
            for name, array in self.covariance._asdict().items():
                array[starting] = getattr(self._prior, name)
        block, (today,) = self.design.inputs(np.array([day]))
        inputs = block[:, today] * self._scaling()
        expected = np.maximum(self.means @ (inputs * self._decay)[:, :, None], 0)[..., 0]
        innovations = np.full_like(self.noise, np.nan)
        beliefs = self.means, self.covariance
        kalman_step(*beliefs, self._decay, self._drift, inputs, roots, self.noise, FREEDOM, innovations)
        flush_covariance(self.covariance)

        self.days += known
        self._doubt_the_level(innovations)
        ewma_update(self.losses, np.abs(expected**2 - roots[:, None] ** 2), RATE)
        squared = self.noise * np.minimum(innovations**2, SURPRISE**2)
        ewma_update(self.noise, squared, warming(self.days + 2, RATE)[:, None])
        np.maximum(self.noise, (0.01 * self.typical[:, None]) ** 2, out=self.noise)
        ewma_update(self.recent, roots, warming(self.days, LEVEL_RATE))
        ewma_update(self.typical, roots, 1 / np.maximum(self.days, 1))

    def _project(self, origin: int, leads: Ints, hidden: Hidden, impute: bool) -> NetworkEstimate:
        design, (series, filters, _) = self.design, self.means.shape
        parts = np.zeros((series, len(leads), len(design.parts)))
        by_filter = np.zeros((series, len(leads), filters))
        fading = self._decay ** leads[:, None]
        inputs, days, driver_sd = self._inputs(origin, leads, hidden, impute)
        beliefs = self.means, self.weights(), self._scaling()
        sharing = design.usual, design.owners, design.runs
        project(*beliefs, fading, inputs, days, *sharing, parts, by_filter)
        root = np.maximum(parts.sum(axis=2), 0)
        return NetworkEstimate(origin, leads, parts, root, by_filter, driver_sd, is_new=self.days == 0)

    def _inputs(
        self, today: int, leads: Ints, hidden: Hidden, impute: bool
    ) -> tuple[Floats, Ints, Floats | float]:
        """The inputs, where in them the coming days are, and the doubt about them."""
        if not impute or not self._imputer.is_needed(today, leads, hidden):
            return *self.design.inputs(today + leads), 0.0
        effects = np.einsum("sk,skn->sn", self.weights(), self.means) * self._scaling()
        inputs, driver_sd = self._imputer.inputs(today, leads, hidden, effects)
        return inputs, np.arange(len(leads)), driver_sd

    def _scaling(self) -> Floats:
        """Effects grow with the recent level, half way between adding to sales and multiplying them."""
        scaling = np.sqrt((self.recent / self.typical + 0.1) / 1.1)[:, None].repeat(len(self._decay), axis=1)
        scaling[:, self._unscaled] = 1
        return scaling

    def _doubt_the_level(self, innovations: Floats) -> None:
        """Damping would hide a lasting shift for weeks, so a run of surprises widens the level's variance."""
        sign = np.sign(innovations) * (np.abs(innovations) > SURPRISE)
        ewma_update(self.streaks, np.where(sign * self.streaks > 0, self.streaks + sign, sign), 1)
        rows, filters = np.nonzero((np.abs(self.streaks) >= SHIFT_DAYS) & ~np.isnan(innovations))
        self.covariance.added[rows, filters, LEVEL] += np.minimum(innovations[rows, filters] ** 2, 1e4)
