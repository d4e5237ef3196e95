import numpy as np
import pytest

from benchmarks.peers.features import features
from benchmarks.synthetic import shops
from benchmarks.task import Task

ORIGIN = 380


@pytest.mark.parametrize("horizon", range(1, 8))
def test_sales_after_the_origin_change_no_feature_until_they_are_in_sight(horizon):
    table = shops(series=2, days=400)
    table["open"] = (np.arange(len(table)) % 11 > 0).astype(int)
    later = table.date > table.date.unique()[ORIGIN]
    changed = table.assign(sales=table.sales.mask(later, 9999))
    unseen = ORIGIN + horizon + 1
    for before, after in zip(*(features(Task.of(each), horizon) for each in (table, changed)), strict=True):
        np.testing.assert_array_equal(before[:unseen], after[:unseen])
        assert not np.array_equal(before[unseen], after[unseen], equal_nan=True)
