"""Frequent itemsets, and a quick estimate of how many there are."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

Itemset = tuple[int, ...]

PROBES = 400
"""Itemsets of each size that the estimate extends: more is closer, and slower."""


def frequent_itemsets(holds: csr_array, least: int, max_items: int) -> Iterator[tuple[Itemset, int]]:
    """Every itemset in at least `least` baskets, as sorted column numbers, with its count.

    mlxtend's Apriori wants a dense table, which for all baskets and items could fill the memory.
    So it gets one item's baskets at a time, with just the commoner items that are frequent in them.
    """
    with warnings.catch_warnings():  # Importing mlxtend changes the warning filters.
        from mlxtend.frequent_patterns import apriori

    items, holds = _rarest_first(holds, least)
    by_item = holds.tocsc()
    for at, item in enumerate(items):
        rows = by_item.indices[by_item.indptr[at] : by_item.indptr[at + 1]]
        yield (item,), len(rows)
        own = holds[rows]
        partners = np.flatnonzero(np.bincount(own.indices, minlength=len(items)) >= least)
        partners = partners[partners > at]
        if max_items == 1 or not len(partners):
            continue
        table = pd.DataFrame(own[:, partners].astype(bool).toarray(), columns=[items[p] for p in partners])
        # Half a basket below the count, so that rounding cannot lose an itemset at the threshold.
        share = (least - 0.5) / len(rows)
        found = apriori(table, share, use_colnames=True, max_len=max_items - 1, low_memory=True)
        for others, support in zip(found.itemsets, found.support, strict=True):
            yield tuple(sorted(map(int, (item, *others)))), round(support * len(rows))


def likely_more_than(most: int, holds: csr_array, least: int, max_items: int) -> bool:
    """Whether there seem to be more than `most` frequent itemsets, without listing them.

    A sample of the itemsets of one size is extended by an item, and the mean number of frequent
    extensions says how many times more there are of the next size.
    """
    _, holds = _rarest_first(holds, least)
    by_item = holds.T.tocsr()
    random = np.random.default_rng(0)
    holders = csr_array(np.ones((1, holds.shape[0]), dtype=np.int32))  # The empty itemset's baskets.
    last = np.array([-1])
    of_size, total = 1.0, 0.0
    for size in range(max_items):
        counts = (holders @ holds).tocoo()
        frequent = np.flatnonzero((counts.data >= least) & (counts.col > last[counts.row]))
        of_size *= len(frequent) / len(last)
        total += of_size
        if total > most or not len(frequent):
            break
        probes = random.permutation(frequent)[:PROBES]
        last = counts.col[probes]
        holders = holders[counts.row[probes]].multiply(by_item[last]) if size else by_item[last]
    return total > most


def _rarest_first(holds: csr_array, least: int) -> tuple[list[int], csr_array]:
    """The frequent items and their columns."""
    counts = holds.sum(axis=0)
    order = np.argsort(counts, kind="stable")
    items = order[counts[order] >= least]
    return items.tolist(), holds[:, items]
