"""What may foretell a network's error: earlier errors, plain averages, and the neighbours' effects."""

from collections.abc import Sequence

import numpy as np

from babe_sim.arrays import Floats
from babe_sim.data.history import Series
from babe_sim.models.dynamic.network import NetworkEstimate
from babe_sim.models.dynamic.online import ewma_update, warming
from babe_sim.models.dynamic.pooled_residuals import OWN, POOL, PRODUCT, YEAR, PooledResiduals
from babe_sim.models.dynamic.priors import FILTERS
from babe_sim.models.state import Stateful, declare

FEATURES = 19 + len(FILTERS)

SCALE_RATE, LASTING_RATE, LEVEL_RATE, WEEKDAY_RATE = 0.015, 0.05, 0.07, 0.2
"""How fast the running means follow."""

LARGEST_ERROR, LARGEST_FEATURE = 4, 6
"""In units of a series' usual error. They keep one wild day from ruling the regression."""

WEEK_AROUND = np.arange(-3, 4)


class ErrorFeatures(Stateful):
    """They are on the root of sales, in units of each series' usual error, so that series can be pooled."""

    STATE = declare(
        "residuals",
        by_weekday="series day",
        **dict.fromkeys(("days", "scale", "lasting_error", "level"), "series"),
    )

    def __init__(self, series: Sequence[Series]) -> None:
        self.residuals = PooledResiduals(series)
        self.days = np.zeros(len(series))
        self.scale = np.full(len(series), 0.15)
        """The network's usual absolute error, a day ahead."""
        self.lasting_error = np.zeros(len(series))
        self.level = np.ones(len(series))
        self.by_weekday = np.full((len(series), 7), np.nan)

    def of(self, network: NetworkEstimate) -> Floats:
        """By series, coming day and feature."""
        residuals, today, leads, estimate = self.residuals, network.origin, network.leads, network.root
        days = today + leads
        scale, level = self.scale[:, None], self.level[:, None] + 0.01
        past_week = residuals.on(today - np.arange(7))
        year_ago = residuals.on(days - YEAR) * (leads <= YEAR)
        week_around = residuals.on(days[:, None] - YEAR + WEEK_AROUND, PRODUCT) * (leads <= YEAR - 3)[:, None]
        effects = network.parts[..., 1:]
        all_effects = np.einsum("sdp->sd", effects)
        neighbours = residuals.means((all_effects - effects[..., 0]) / level, self.days > 0)
        columns = [
            1,
            # Recent errors: the series' own, and its neighbours'.
            *past_week[..., :1],
            past_week[OWN, :, 1:2],
            past_week[POOL].sum(axis=1, keepdims=True) / 7,
            self.lasting_error[:, None],
            # Errors a year ago, which hold what the calendar's components miss: by weekday, date and week.
            *(year_ago[circle] for circle in (OWN, PRODUCT, POOL)),
            week_around[..., 2],
            week_around @ np.full(7, 1 / 7),
            # How far plain averages of recent sales lie from the estimate.
            (self.level[:, None] - estimate) / scale,
            (np.where(np.isnan(weekday := self.by_weekday[:, days % 7]), estimate, weekday) - estimate)
            / scale,
            # What the neighbours have learnt about such a day, beyond what this series has.
            *(neighbours[OWN + 1 :] - neighbours[OWN]) * (level / scale),
            # What effects would add if they multiplied each other.
            (all_effects**2 - np.einsum("sdp,sdp->sd", effects, effects)) / ((level + 0.1) * scale),
            # How the filters disagree, since the best for tomorrow need not be the best for next week.
            *(np.maximum(network.by_filter, 0).transpose(2, 0, 1) - estimate) / scale,
        ]
        features = np.empty((*estimate.shape, FEATURES))
        for position, column in zip(range(FEATURES), columns, strict=True):
            features[..., position] = column
        return features.clip(-LARGEST_FEATURE, LARGEST_FEATURE, out=features)

    def observe(self, day: int, roots: Floats, errors: Floats) -> None:
        """Note a day's roots of sales, and the networks' standardised errors a day ahead."""
        self.days += ~np.isnan(roots)
        errors = np.clip(errors, -LARGEST_ERROR, LARGEST_ERROR)
        self.residuals.post(day, errors)
        ewma_update(self.lasting_error, errors, LASTING_RATE)
        ewma_update(self.scale, np.abs(errors) * self.scale, warming(self.days + 2, SCALE_RATE))
        ewma_update(self.level, roots, warming(self.days, LEVEL_RATE))
        np.maximum(self.scale, 0.002 + 0.005 * self.level, out=self.scale)
        same_weekday = self.by_weekday[:, day % 7]
        np.copyto(same_weekday, roots, where=np.isnan(same_weekday))
        ewma_update(same_weekday, roots, WEEKDAY_RATE)
