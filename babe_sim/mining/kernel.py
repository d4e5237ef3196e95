"""The loops of binning and ranking, compiled. Each function fills its last argument."""

import numpy as np
from numpy.typing import NDArray

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.compiled import compiled


@compiled()
def equal_frequency_cuts(ordered: Floats, bins: int, cuts: Floats) -> int:
    """Fill bins from the left, each with its share of the values that remain, and count the cuts.

    The values ascend, with any NaN last. Equal values are never split. With no more distinct values than
    bins, each gets its own, so a rare promotion is not swallowed by the ordinary days.
    """
    known, boundaries = 0, 0
    while known < len(ordered) and ordered[known] == ordered[known]:
        boundaries += known > 0 and ordered[known] > ordered[known - 1]
        known += 1
    every = boundaries < max(bins, 2)
    made, taken = 0, 0
    while made < (boundaries if every else bins - 1):
        wanted, nearest = taken if every else taken + (known - taken) / (bins - made), 0
        for below in range(taken + 1, known):
            if ordered[below] > ordered[below - 1]:
                # Of two boundaries that are equally near, Weka takes the upper.
                if nearest and abs(below - wanted) > abs(nearest - wanted):
                    break
                nearest = below
        if not nearest:
            break
        cuts[made] = (ordered[nearest - 1] + ordered[nearest]) / 2
        made, taken = made + 1, nearest
    return made


@compiled()
def attribute_codes(columns: Floats, ordered: Floats, is_category: Flags, bins: Ints, codes: Ints) -> None:
    """Code each row of `columns` from 1, with 0 for NaN. Numbers, given also in order, are binned.

    A number that rises from each case to the next gets one bin, unless it is the last row, the target.
    """
    cuts, number = np.empty(bins.max()), 0
    for row in range(len(columns)):
        made = 0
        if not is_category[row]:
            rising = 1
            while rising < columns.shape[1] and columns[row, rising] > columns[row, rising - 1]:
                rising += 1
            if rising < columns.shape[1] or row == len(columns) - 1:
                made = equal_frequency_cuts(ordered[number], bins[row], cuts)
            number += 1
        for case in range(columns.shape[1]):
            value = columns[row, case]
            code = int(value) + 1 if is_category[row] and value == value else int(value == value)
            for cut in range(made):
                code += value > cuts[cut]
            codes[row, case] = code


@compiled()
def attribute_entropies(
    attributes: Ints, labels: Ints, orders: NDArray[np.int16], n_log_n: Floats, entropies: Floats
) -> None:
    """Σ |S_j|/|S| H(S_j) for each row of `attributes`, with the labels taken in each column of `orders`.

    Codes start at 0. A case adds one vector, of its class in every order, to the counts of its value.
    """
    cases, shuffles = orders.shape
    classes = labels.max() + 1
    width = -(-classes * shuffles // 32) * 32  # Whole vector instructions.
    has_class = np.zeros((cases, width), dtype=np.int16)
    for case in range(cases):
        for order in range(shuffles):
            has_class[case, labels[orders[case, order]] * shuffles + order] = 1
    for row in range(len(attributes)):
        counts = np.zeros((attributes[row].max() + 1, width), dtype=np.int16)
        for case in range(cases):
            value = attributes[row, case]
            for cell in range(width):
                counts[value, cell] += has_class[case, cell]
        for order in range(shuffles):
            total = 0.0
            for value in range(len(counts)):
                size = 0
                for label in range(classes):
                    size += counts[value, label * shuffles + order]
                    total -= n_log_n[counts[value, label * shuffles + order]]
                total += n_log_n[size]
            entropies[row, order] = total / cases
