"""What a series borrows from its siblings: the others of its product, of its branch and of its pool."""

from collections.abc import Sequence

import numpy as np

from babe_sim.arrays import Flags, Floats
from babe_sim.data.history import Series
from babe_sim.models.dynamic.periods import Tuning
from babe_sim.models.dynamic.priors import Prior

KINSHIP = np.array([1, 0.3, 0.05])
"""What a sibling's noise and fit count for, by circle: product, branch and pool."""

UNLIKENESS = np.array([0.3, 0.6, 1])[:, None]
"""How far a series is expected to differ from each circle, until others have shown it."""

DOUBT = 0.05
"""The evidence that is imagined for no effect at all. More borrows less from siblings that know little."""

MATURITY = 8
"""A series lends half of its effects at this many days. Young siblings have all seen the same few days."""

NOISINESS = 10
"""How much less a sibling counts whose noise is large beside its level."""

LIKENESS = 8
"""How many effects of its own a series must know before they count as much as the pool's likeness."""

USUAL_DAYS = 30
"""What the noise of a series without siblings is worth, in siblings' days."""

BORROWED_DAYS = 30
"""How many of a series' own days its siblings' errors are worth, when the filters are judged."""

FIT_DAYS, OWN_FIT, SIBLINGS_FIT = 60, 0.6, 1
"""Until this age filters are judged partly by their likelihood, whose logarithms have these weights."""


class Siblings:
    """Empirical Bayes: a series' priors come from the others' beliefs. It keeps no state of its own."""

    def __init__(self, series: Sequence[Series], priors: list[Prior], tuning: Tuning) -> None:
        self._tuning = tuning
        branch, product = (np.equal.outer(names, names) for names in map(np.array, zip(*series, strict=True)))
        self._circles = (np.array([product, branch, branch | True]) & ~(branch & product)).astype(np.float64)
        """By circle, borrower and lender."""
        self._kinship = np.tensordot(KINSHIP, self._circles, axes=1)
        families = np.array([prior.family for prior in priors])
        self._families = np.equal.outer(families, np.unique(families)).astype(np.float64)

    def effects(self, effects: Floats, evidence: Floats, noise: Floats, days: Floats) -> Floats:
        """What each series' effects would be if it were like its siblings, by series and component.

        Effects and noise are shares of a series' level. A sibling counts by its evidence for each effect.
        """
        weights = evidence / (1 + NOISINESS * noise**2)[:, None]
        effects = effects * (days / (days + MATURITY))[:, None]
        # Siblings that are unlike the others lend less.
        lending = weights * (self._likeness(effects, self._consensus(effects, weights), weights) + 0.1) / 1.1
        means = self._consensus(effects, lending)
        return means * self._likeness(effects, means, weights)

    def mean(self, values: Floats, known: Flags) -> Floats:
        """Over the siblings that know each value."""
        return self._kinship @ (values * known) / (self._kinship @ known + 2 * DOUBT)

    def noise(self, shares: Floats, days: Floats) -> Floats:
        """The noise to expect of each series. `shares` is each one's own, which takes weeks to measure."""
        weights = np.clip(days - 28, 0, 100)
        total = self._kinship @ (weights * np.log(shares)) + USUAL_DAYS * np.log(self._tuning.noise)
        return np.exp(total / (self._kinship @ weights + USUAL_DAYS))

    def trust(self, losses: Floats, fits: Floats, days: Floats, sharpness: float) -> Floats:
        """The weight of each filter, by how far its recent absolute error is above the best one's.

        A few errors cannot tell that. The siblings' help, and so does the likelihood, which also holds
        vague priors against a filter.
        """
        excess = (losses + 1e-9) / (losses.min(axis=1, keepdims=True) + 1e-9) - 1
        own = np.minimum(days, 200)[:, None]
        share = BORROWED_DAYS / (self._kinship @ own + 20)
        excess = own * excess + share * (self._kinship @ (own * excess))
        excess /= own + share * (self._kinship @ own) + BORROWED_DAYS

        logs = -sharpness * excess
        if days.min() < FIT_DAYS:
            of_a_month = fits * (np.minimum(days, 30) / np.clip(days, 1, 100))[:, None]
            theirs = self._kinship @ of_a_month / (self._kinship @ (days > 0) + 1)[:, None]
            by_fit = (
                np.log([each.chance for each in self._tuning.filters])
                + OWN_FIT * fits
                + SIBLINGS_FIT * theirs
            )
            logs += np.maximum(1 - days / FIT_DAYS, 0)[:, None] * (by_fit - logs)
        weights = np.exp(logs - logs.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def _consensus(self, effects: Floats, weights: Floats) -> Floats:
        """A circle counts by how well it foretells an effect for the series that know it.

        That settles whether it is the product that has a week, or the branch.
        """
        total = self._circles @ weights
        means, informed = self._circles @ (weights * effects) / (total + DOUBT), total / (total + 1)
        checks = (weights * informed).sum(axis=1)
        misses = (weights * informed * (effects - means) ** 2).sum(axis=1)
        usual = misses[-1] / (checks[-1] + 1e-9) + 1e-6
        trust = informed * ((checks + 1) / (misses + UNLIKENESS * usual))[:, None] ** 2
        return (trust * means).sum(axis=0) / (trust.sum(axis=0) + 1e-12)

    def _likeness(self, effects: Floats, means: Floats, weights: Floats) -> Floats:
        """From 0 to 1: the slope of a series' own effects on its siblings', within each family."""
        agreement, size, count = (
            each @ self._families for each in (weights * effects * means, weights * means**2, weights)
        )
        unit = size.sum(axis=0) / (count.sum(axis=0) + 1e-9) + 1e-12
        usual = (np.clip(agreement, 0, 1.5 * size).sum(axis=0) + unit) / (size.sum(axis=0) + unit)
        slope = (agreement + LIKENESS * unit * usual) / (size + LIKENESS * unit)
        return np.clip(slope, 0, 1) @ self._families.T
