"""What may foretell a network's error: earlier errors, plain averages, and the neighbours' effects."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.frequency import Frequency
from babe_sim.data.history import Series
from babe_sim.models.dynamic.censoring import average
from babe_sim.models.dynamic.online import ewma_update, warming
from babe_sim.models.dynamic.periods import TUNINGS
from babe_sim.models.dynamic.priors import FILTERS
from babe_sim.models.dynamic.projection import NetworkEstimate
from babe_sim.models.state import Stateful, declare

OWN, BRANCH, PRODUCT, POOL = range(4)
"""The circles of neighbours. Each includes the series itself."""

KEPT_DAYS = 371
"""A year and a week."""

FEATURES = 20 + len(FILTERS)

LASTING_RATE, LEVEL_RATE, WEEKDAY_RATE = 0.05, 0.07, 0.2
"""How fast the running means follow."""

LARGEST_ERROR, LARGEST_FEATURE = 4, 6
"""In units of a series' usual error. They keep one wild day from ruling the regression."""

UNMET_WEIGHT = 3
"""A larger feature is penalised less. More is noisier, and makes up sooner for what a network misses."""

MOST_DENSE = 256
"""Up to so many series, a full table of who is in which group is faster than a sparse one."""

WEEK_AROUND = np.arange(-3, 4)


class PooledResiduals(Stateful):
    """The one channel through which a pool's agents share experience: their errors' means over circles."""

    STATE = declare(errors="group slot")

    def __init__(self, series: Sequence[Series]) -> None:
        groups: dict[tuple[str | None, str | None], int] = {}
        circles = [((b, p), (b, None), (None, p), (None, None)) for b, p in series]
        self._group = np.array([[groups.setdefault(key, len(groups)) for key in own] for own in circles]).T
        """By circle and series: the group of neighbours."""
        cells = self._group.ravel(), np.tile(np.arange(len(series)), len(self._group))
        self._names, members = list(groups), csr_array((np.ones(self._group.size), cells))
        self._members = members.toarray() if len(series) <= MOST_DENSE else members
        self.errors = np.zeros((len(groups), KEPT_DAYS))
        """Each group's mean error, 0 if unknown, with a day at its position modulo `KEPT_DAYS`."""

    def labels(self) -> dict[str, Sequence[object]]:
        return {"group": self._names}

    def post(self, day: int, errors: Floats) -> None:
        self.errors[:, day % KEPT_DAYS] = self._group_means(errors[:, None], ~np.isnan(errors))[:, 0]

    def on(self, days: Ints, circles: int | slice = slice(None)) -> Floats:
        """By circle, series and day."""
        return self.errors.take(days % KEPT_DAYS, axis=1)[self._group[circles]]

    def means(self, values: Floats, counted: Flags) -> Floats:
        """The mean of the counted series' rows of values, by circle, series and column."""
        return self._group_means(values, counted)[self._group]

    def _group_means(self, values: Floats, counted: Flags) -> Floats:
        sums = self._members @ np.column_stack([np.where(counted[:, None], values, 0), counted])
        return sums[:, :-1] / np.maximum(sums[:, -1:], 1)


class ErrorFeatures(Stateful):
    """They are on the root of sales, in units of each series' usual error, so that series can be pooled."""

    STATE = declare(
        "residuals",
        by_weekday="series day",
        **dict.fromkeys(("days", "scale", "lasting_error", "level", "unmet"), "series"),
    )

    def __init__(self, series: Sequence[Series], frequency: Frequency) -> None:
        self._week, self._year, self._scale_rate = (
            frequency.week,
            frequency.year,
            TUNINGS[frequency.unit].scale_rate,
        )
        self._around = WEEK_AROUND if frequency.is_daily else WEEK_AROUND.clip(-1, 1)
        self.residuals = PooledResiduals(series)
        self.days = np.zeros(len(series))
        self.scale = np.full(len(series), 0.15)
        """The network's usual absolute error, a day ahead."""
        self.lasting_error = np.zeros(len(series))
        self.level = np.ones(len(series))
        self.unmet = np.zeros(len(series))
        """How far the root of demand has lately been above that of sales."""
        self.by_weekday = np.full((len(series), 7), np.nan)

    def of(self, network: NetworkEstimate, scale: Floats) -> Floats:
        """By series, coming day and feature."""
        residuals, today, leads, estimate = self.residuals, network.origin, network.leads, network.root
        days, year = today + leads, self._year
        level = self.level[:, None] + 0.01
        past_week = residuals.on(today - np.arange(7))
        year_ago = residuals.on(days - year) * (leads <= year)
        week_around = residuals.on(days[:, None] - year + self._around, PRODUCT)
        week_around *= (leads <= year - self._around[-1])[:, None]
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
            (
                np.where(np.isnan(weekday := self.by_weekday[:, days % self._week]), estimate, weekday)
                - estimate
            )
            / scale,
            # The demand that a network misses if it learns plain sales.
            UNMET_WEIGHT * self.unmet[:, None] / scale,
            # What the neighbours have learnt about such a day, beyond what this series has.
            *(neighbours[OWN + 1 :] - neighbours[OWN]) * (level / scale),
            # What effects would add if they multiplied each other.
            (all_effects**2 - np.einsum("sdp,sdp->sd", effects, effects)) / ((level + 0.1) * scale),
            # How the filters disagree, since the best for tomorrow need not be the best for next week.
            *(np.maximum(network.by_filter, 0).transpose(2, 0, 1) - estimate) / scale,
        ]
        features = np.empty((FEATURES, *estimate.shape))
        for position, column in zip(range(FEATURES), columns, strict=True):
            features[position] = column
        return features.clip(-LARGEST_FEATURE, LARGEST_FEATURE, out=features).transpose(1, 2, 0)

    def observe(self, day: int, roots: Floats, errors: Floats, scale: Floats, sold: Floats) -> None:
        """Note a day's roots of demand, and the networks' standardised errors a day ahead.

        Both have a first axis of equally likely values. `sold` has the roots of the sales.
        """
        errors = np.clip(errors, -LARGEST_ERROR, LARGEST_ERROR)
        roots, errors, sizes = average(roots), average(errors), average(np.abs(errors))
        self.days += ~np.isnan(roots)
        self.residuals.post(day, errors)
        ewma_update(self.lasting_error, errors, LASTING_RATE)
        ewma_update(self.scale, sizes * scale, warming(self.days - 6, self._scale_rate))
        ewma_update(self.level, roots, warming(self.days, LEVEL_RATE))
        ewma_update(self.unmet, np.maximum(roots - sold, 0), LEVEL_RATE)
        np.maximum(self.scale, 0.002 + 0.005 * self.level, out=self.scale)
        same_weekday = self.by_weekday[:, day % self._week]
        np.copyto(same_weekday, roots, where=np.isnan(same_weekday))
        ewma_update(same_weekday, roots, WEEKDAY_RATE)
