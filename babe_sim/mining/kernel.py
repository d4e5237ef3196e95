"""The loops of binning and ranking, compiled."""

import numpy as np
from numpy.typing import NDArray

from babe_sim.arrays import Flags, Floats, Ints
from babe_sim.compiled import compiled

Codes = NDArray[np.uint32]
"""Unsigned, which spares every look-up its test for a negative index."""

DRIVER_BINS = 4


@compiled()
def relative(sales: Floats, references: Floats) -> Floats:
    """How far sales lie from a reference, from −1 to 1. It orders days as their ratio does, but allows 0."""
    shares = np.empty(len(sales))
    for at in range(len(sales)):
        share = (sales[at] - references[at]) / (abs(sales[at]) + abs(references[at]) or 1)
        shares[at] = np.rint(share * 1e9) / 1e9  # Or floating-point dust would make classes of equal days.
    return shares


@compiled()
def known_means(values: Floats) -> Floats:
    """The mean of each column, apart from its NaN. It is NaN where there is nothing else."""
    means = np.empty(values.shape[1])
    for column in range(len(means)):
        total, known = 0.0, 0
        for value in values[:, column]:
            total, known = total + (value if value == value else 0), known + (value == value)
        means[column] = total / known if known else np.nan
    return means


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
def bin_codes(codes: Codes) -> None:
    """Replace codes, which ascend with a number's values, by those of its bins. 0 is unknown, and stays.

    A number that rises from each case to the next gets one bin.
    """
    top, rising = 0, True
    for code in codes:
        top, rising = max(top, int(code)), rising and code > top
    counts, ordered, cuts = np.zeros(top + 1, np.int64), np.empty(len(codes)), np.empty(DRIVER_BINS)
    for code in codes:
        counts[code] += 1
    known = 0
    for code in range(1, top + 1):
        for _ in range(counts[code]):
            ordered[known] = code
            known += 1
    made = 0 if rising else equal_frequency_cuts(ordered[:known], DRIVER_BINS, cuts)
    for case, code in enumerate(codes):
        codes[case] = code > 0
        for cut in range(made):
            codes[case] += code > cuts[cut]


@compiled()
def split_entropies(codes: Codes, marks: Codes, n_log_n: Floats, entropies: Floats) -> None:
    """Σ |S_j|/|S| H(S_j), where S_j is the cases with code j, for the classes in each column of `marks`.

    A mark is 0, 1 or 2¹⁶ for the three classes, so one sum counts them all.
    """
    top = 0
    for code in codes:
        top = max(top, int(code))
    sizes, sums = np.zeros(top + 1, np.int64), np.zeros((top + 1, marks.shape[1]), np.uint32)
    for case, code in enumerate(codes):
        sizes[code] += 1
        for order in range(marks.shape[1]):
            sums[code, order] += marks[case, order]
    for order in range(len(entropies)):
        total = 0.0
        for code, size in enumerate(sizes):
            second, third = sums[code, order] & 0xFFFF, sums[code, order] >> 16
            total += n_log_n[size] - n_log_n[size - second - third] - n_log_n[second] - n_log_n[third]
        entropies[order] = total / len(codes)


@compiled()
def driver_entropies(
    rows: Ints,
    drivers: Codes,
    is_binned: Flags,
    targets: Floats,
    ordered: Floats,
    classes: int,
    orders: Codes,
    n_log_n: Floats,
    entropies: Floats,
) -> None:
    """`split_entropies` by each driver, and then by none, of the days on which a row's target is known.

    Each of `rows` has as many such days as `orders`, whose columns say whose class a day takes.
    """
    cases, width = len(orders), -(-orders.shape[1] // 32) * 32  # Whole vector instructions.
    days, own, codes = np.empty(cases, np.uint32), np.empty(cases, np.uint32), np.empty(cases, np.uint32)
    marks, cuts = np.zeros((cases, width), np.uint32), np.empty(classes)
    for row in rows:
        cuts[:] = np.inf
        equal_frequency_cuts(ordered[row], classes, cuts)
        case = 0
        for day, value in enumerate(targets[row]):
            if value == value:
                days[case], own[case] = day, (value > cuts[0]) + 0xFFFF * (value > cuts[1])
                case += 1
        for case in range(cases):
            for order in range(orders.shape[1]):
                marks[case, order] = own[orders[case, order]]
        for driver in range(drivers.shape[1]):
            for case in range(cases):
                codes[case] = drivers[row, driver, days[case]]
            if is_binned[row, driver]:
                bin_codes(codes)
            split_entropies(codes, marks, n_log_n, entropies[row, driver])
        codes[:] = 0
        split_entropies(codes, marks, n_log_n, entropies[row, -1])
