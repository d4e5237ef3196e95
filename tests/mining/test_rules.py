from collections import Counter
from itertools import combinations
from math import log10

import numpy as np
import pandas as pd
import pytest

from babe_sim.errors import InputError
from babe_sim.mining.rules.association import rules
from babe_sim.mining.rules.day_rules import day_rules


@pytest.mark.parametrize("max_items", [1, 2, 4])
def test_random_baskets_give_the_itemsets_that_counting_does(max_items):
    random = np.random.default_rng(0)
    baskets = [["a", *(item for item in "bcdefg" if random.random() < 0.4)] for _ in range(100)]
    counts = Counter(" & ".join(c) for b in baskets for n in range(max_items) for c in combinations(b, n + 1))
    found = rules(baskets, min_support=0.07, max_items=max_items).itemsets
    assert dict(found[["itemset", "support"]].values) == {k: n for k, n in counts.items() if n >= 7}


def test_seven_of_a_hundred_baskets_are_kept_at_seven_percent_with_their_measures():
    found = rules([["a", "b"]] * 7 + [["a"]] * 3 + [["b"]] * 13 + [["c"]] * 77, min_support=0.07)
    expected = ["a", "b", 7, 0.7, log10((8 / 12) / (14 / 92)), 3.5]
    assert found.rules.values.tolist() == [pytest.approx(expected)]


def test_a_long_table_counts_an_item_once_a_basket_and_leaves_out_nameless_rows():
    till = pd.DataFrame({"Till No": [1, 1, 1, 2, None], "item": ["a", " A", "b", "a", "b"]})
    found = rules(till, basket="Till No")
    assert dict(found.itemsets[["itemset", "support"]].values) == {"a": 2, "a & b": 1, "b": 1}
    with pytest.raises(InputError, match="Did you mean 'till_no'"):
        rules(till, basket="til no")


@pytest.mark.parametrize(
    "threshold", [{"min_support": 0.9}, {"min_support": 0.5}, {"min_probability": 0.9}, {"max_items": 1}]
)
def test_an_empty_result_names_the_threshold_to_loosen(threshold):
    found = rules([["a", "b"], ["a"], ["b"]], **threshold)
    assert found.rules.empty
    assert next(iter(threshold)).replace("_", "-") in found.advice


def test_millions_of_itemsets_are_refused_before_the_search(monkeypatch):
    monkeypatch.delattr("babe_sim.mining.rules.association._frequent_itemsets")
    with pytest.raises(InputError, match="Raise --min-support"):
        rules([range(40)] * 10, max_items=10)


def days(seed, planted):
    random = np.random.default_rng(seed)
    table = pd.DataFrame({f"noise_{n}": random.normal(size=364) for n in range(10)})
    table["weekday"] = ["Saturday", "Sunday", "Monday", "Tuesday"] * 91
    table["rugby"] = (random.random(364) < 0.4).astype(float)
    table["level"] = random.choice(["low", "middle", "high"], 364)
    table.loc[planted & (table.weekday == "Saturday") & (table.rugby == 1), "level"] = "high"
    return table.assign(date=0, branch="", product="", sales=1)


def test_a_planted_pair_of_conditions_is_the_only_day_rule():
    assert [rule[:2] for rule in day_rules(days(0, True))] == [("rugby & Saturday", "high")]


def test_unrelated_days_give_no_rules():
    assert not any(day_rules(days(seed, False)) for seed in range(10))
