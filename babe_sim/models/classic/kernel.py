"""The classic agent's daily arithmetic, compiled: on one day's few numbers, NumPy's overhead would be all
of the cost. Each function fills or updates its last argument. A negative state is unknown.
"""

import numpy as np

from babe_sim.arrays import Floats, Ints
from babe_sim.compiled import compiled

JOINT, PARENTS, OWN, TOTAL = range(4)
"""A node's four kinds of count: n(x, parents), n(parents), n(x) and n. The cell of one of them is
`offsets[node, kind] + Σ state × strides[node, kind]`.
"""


@compiled()
def find_bins(values: Floats, cuts: Floats, states: Ints) -> None:
    """The number of each column's cut points that lie below the value, or −1 for NaN."""
    for day in range(len(values)):
        for column in range(len(cuts)):
            value, state = values[day, column], 0
            for cut in cuts[column]:
                state += value > cut
            states[day, column] = -1 if np.isnan(value) else state


@compiled()
def count_days(states: Ints, offsets: Ints, strides: Ints, counts: Floats) -> None:
    """Add 1 to n(x, parents) and n(parents) if the whole family is known, and to n(x) and n if x is."""
    for day in range(len(states)):
        for node in range(len(offsets)):
            for kind in (JOINT, OWN):
                cell, given, known = offsets[node, kind], offsets[node, kind + 1], True
                for other in range(len(offsets)):
                    cell += states[day, other] * strides[node, kind, other]
                    given += states[day, other] * strides[node, kind + 1, other]
                    known &= states[day, other] >= 0 or strides[node, kind, other] == 0
                if known:
                    counts[cell] += 1
                    counts[given] += 1


@compiled(error_model="numpy")
def sales_posterior(
    states: Ints, offsets: Ints, strides: Ints, counts: Floats, imagined: Floats, posterior: Floats
) -> None:
    """The normalised product of the tables that mention sales, which is node 0:

        Π (n(x, parents) + m n(x) / n) / (n(parents) + m),   with m a node's `imagined` days

    A day is NaN if one of those tables needs a driver that is unknown, or has a state never seen.
    """
    days, bins = posterior.shape
    for day in range(days):
        for sales in range(bins):
            posterior[day, sales] = 1
        for node in range(len(offsets)):
            if strides[node, JOINT, 0] == 0:
                continue
            joint, parents, own, usable = (
                offsets[node, JOINT],
                offsets[node, PARENTS],
                offsets[node, OWN],
                True,
            )
            for driver in range(1, len(offsets)):
                if strides[node, JOINT, driver]:
                    state = states[day, driver]
                    usable &= state >= 0 and counts[offsets[driver, OWN] + state] > 0
                    joint += state * strides[node, JOINT, driver]
                    parents += state * strides[node, PARENTS, driver]
                    own += state * strides[node, OWN, driver]
            total = 0.0
            for sales in range(bins):
                if usable:
                    share = counts[own + sales * strides[node, OWN, 0]] / counts[offsets[node, TOTAL]]
                    above = counts[joint + sales * strides[node, JOINT, 0]] + imagined[node] * share
                    below = counts[parents + sales * strides[node, PARENTS, 0]] + imagined[node]
                    posterior[day, sales] *= above / below
                    total += posterior[day, sales]
            for sales in range(bins):
                posterior[day, sales] = posterior[day, sales] / total if usable else np.nan


@compiled()
def add_sales(bins: Ints, sales: Floats, summary: Floats) -> None:
    """Update each bin's count, mean, lowest and highest sales."""
    for day in range(len(bins)):
        cell = summary[bins[day]]
        cell[0] += 1
        cell[1] += (sales[day] - cell[1]) / cell[0]
        cell[2], cell[3] = min(cell[2], sales[day]), max(cell[3], sales[day])


@compiled()
def sales_quantiles(posterior: Floats, summary: Floats, levels: Floats, quantiles: Floats) -> None:
    """Each bin's probability is spread evenly from its lowest sales to its highest."""
    for day in range(len(posterior)):
        for position, level in enumerate(levels):
            sales, below = 0, 0.0
            while below + posterior[day, sales] < level and sales < len(summary) - 1:
                below += posterior[day, sales]
                sales += 1
            lowest, highest = summary[sales, 2], summary[sales, 3]
            quantiles[day, position] = lowest + (level - below) / posterior[day, sales] * (highest - lowest)


@compiled()
def add_errors(states: Ints, errors: Floats, offsets: Ints, forgetting: float, sums: Floats) -> None:
    """For each day in turn, let E and C fade, then add its error to E and 1 to C for each driver's state."""
    for cell in range(len(sums)):
        sums[cell, 0] *= forgetting ** len(errors)
        sums[cell, 1] *= forgetting ** len(errors)
    for day in range(len(errors)):
        weight = forgetting ** (len(errors) - 1 - day)
        for driver in range(len(offsets)):
            if states[day, driver] >= 0:
                sums[offsets[driver] + states[day, driver], 0] += weight * errors[day]
                sums[offsets[driver] + states[day, driver], 1] += weight
