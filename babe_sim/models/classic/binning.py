"""Sales and drivers as the states of a discrete network."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.data.history import Driver
from babe_sim.mining.discretise import UNKNOWN, cut_points
from babe_sim.models.classic.settings import ClassicSettings


@dataclass(frozen=True, eq=False)
class Binning:
    """Cut points for sales (node 0) and for each driver."""

    cuts: Floats
    """A row for each node, padded with infinity."""
    spare: Ints
    """For each node, a last bin that catches values of a kind not yet seen, or -2 if it has none."""
    overlapping: Flags
    """The nodes that have non-disjoint bins."""

    @classmethod
    def fit(cls, rows: Floats, drivers: tuple[Driver, ...], settings: ClassicSettings) -> Self:
        """Learn the bins from rows of sales and driver values."""
        # A forecast needs one bin for each day's sales, so only drivers can overlap.
        for_sales = "pkid" if settings.discretiser == "non-disjoint" else settings.discretiser
        cuts = [cut_points(rows[:, 0], for_sales, settings.bins)]
        spare, overlapping = [-2], [False]
        for driver, values in zip(drivers, rows[:, 1:].T, strict=True):
            seen = np.unique(values[~np.isnan(values)])
            if driver.is_category:
                cuts.append(np.arange(seen.max(initial=0) + 1))
            elif len(seen) <= 2:
                cuts.append(seen[:1] if len(seen) < 2 else seen.mean(keepdims=True))
            else:
                cuts.append(cut_points(values, settings.discretiser, settings.bins))
            spare.append(len(cuts[-1]) if driver.is_category or len(seen) < 2 else -2)
            overlapping.append(settings.discretiser == "non-disjoint" and not driver.is_category)
        padded = np.full((len(cuts), max(map(len, cuts))), np.inf)
        for row, points in zip(padded, cuts, strict=True):
            row[: len(points)] = points
        return cls(padded, np.array(spare), np.array(overlapping))

    @cached_property
    def sizes(self) -> Ints:
        """Each node's number of bins."""
        return np.isfinite(self.cuts).sum(axis=1) + 1

    def states(self, sales: Floats | float, values: Floats) -> Ints:
        """The bin of every node on each day. NaN is `UNKNOWN`."""
        rows = np.empty((len(values), len(self.cuts)))
        rows[:, 0], rows[:, 1:] = sales, values
        states = (rows[:, :, None] > self.cuts).sum(axis=2)
        states[np.isnan(rows)] = UNKNOWN
        return states


class SalesBins:
    """The sales that fell into each bin, which turn a posterior over bins back into units."""

    def __init__(self, bins: int) -> None:
        self.summary = np.tile([[0.0], [0.0], [np.inf], [-np.inf]], bins)
        """Rows of count, total, lowest and highest."""

    def add(self, bins: Ints, sales: Floats) -> None:
        count, total, lowest, highest = self.summary
        np.add.at(count, bins, 1)
        np.add.at(total, bins, sales)
        np.minimum.at(lowest, bins, sales)
        np.maximum.at(highest, bins, sales)

    def mean(self, posterior: Floats) -> Floats:
        count, total = self.summary[:2]
        return (posterior * (total / np.maximum(count, 1))).sum(axis=1)

    def quantiles(self, posterior: Floats, levels: Floats) -> Floats:
        """Spread each bin's probability evenly from its lowest sales to its highest."""
        cumulative = posterior.cumsum(axis=1)
        bins = (cumulative[:, None, :] < levels[:, None]).sum(axis=2)
        days = np.arange(len(posterior))[:, None]
        short_of_top = (cumulative[days, bins] - levels) / posterior[days, bins]
        lowest, highest = self.summary[2:, bins]
        return highest - short_of_top * (highest - lowest)
