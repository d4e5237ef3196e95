"""Synthetic rows that move together: luck is seldom called a finding, and real effects still are."""

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

from babe_sim import clusters, growth, sequence_clusters, tree
from babe_sim.mining.dependence import Dependence
from babe_sim.mining.rules.day_rules import day_rules

DATES = pd.date_range("2023-01-01", periods=364)


def times(finds, tries=10):
    return sum(bool(finds(np.random.default_rng(seed))) for seed in range(tries))


def slow(rng, memory=0.95, days=364):
    """An autoregression with a variance of 1."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=days + 200))[200:]


def thirds(values):
    return np.array(["low", "middle", "high"])[pd.qcut(values, 3, labels=False)]


def test_two_autoregressions_have_the_design_effect_of_bartletts_formula():
    rng, days = np.random.default_rng(0), 20_000
    effect = Dependence(time=np.arange(days)).design_effect(slow(rng, 0.8, days), slow(rng, 0.8, days))
    assert effect == pytest.approx((1 + 0.8**2) / (1 - 0.8**2), rel=0.2)


def grown(factors, **columns):
    """The growth of customers who each buy twelve products."""
    customer, product = np.divmod(np.arange(len(factors)), 12)
    units = pd.DataFrame({"customer": customer, "product": product, **columns})
    sales = pd.concat(
        [units.assign(date="2024-01-01", sales=1), units.assign(date="2024-03-01", sales=factors)]
    )
    return growth(sales, before="2024-01", after="2024-03", attributes="label", unit="customer,product")


def test_a_label_of_six_customers_is_judged_among_six():
    found = grown(np.repeat([2, 0.5], 36), label=np.repeat(["a", "b"], 36))
    # Of the twenty ways to label three customers, two part those who grew from the rest.
    assert found.ranking.p_value.item() == pytest.approx(2 / 20, abs=0.02)
    assert "the 6 values of customer, not the 72 units" in found.notes[0]


def test_a_label_of_eight_countries_is_judged_among_eight_though_country_was_not_named():
    country = np.arange(480) // 60
    found = grown(np.where(country < 4, 2, 0.5), label=country < 4, country=country)
    assert found.ranking.p_value.item() == pytest.approx(2 / 70, abs=0.01)
    assert "country" not in found.grid


@pytest.mark.parametrize("exceptions", [0, 0.05])
def test_a_label_of_customers_is_recommended_when_it_matters_and_seldom_otherwise(exceptions):
    def recommended(rng, effect):
        label = rng.permutation(40).repeat(12) % 2
        change = rng.normal(size=40).repeat(12) + 0.5 * rng.normal(size=480) + effect * (label - 0.5)
        return grown(np.exp(change), label=label ^ (rng.random(480) < exceptions)).recommended

    assert times(lambda rng: recommended(rng, 0)) <= 1
    assert times(lambda rng: recommended(rng, 2), 3) == 3


def of_customers(rng, effect):
    x = rng.permutation(40).repeat(20) % 2
    y = rng.normal(size=40).repeat(20) + rng.normal(size=800) + 2 * effect * x
    return pd.DataFrame({"customer": np.arange(800) // 20, "x": x, "y": y})


def of_slow_days(rng, effect):
    x = slow(rng)
    return pd.DataFrame({"Order Date": DATES.strftime("%d/%m/%Y"), "x": x, "y": slow(rng) + 2 * effect * x})


def of_copied_days(rng, effect):
    x = rng.normal(size=150)
    return pd.concat(
        [pd.DataFrame({"date": DATES[:150], "x": x, "y": rng.normal(size=150) + effect * x})] * 8
    )


@pytest.mark.parametrize("table", [of_customers, of_slow_days, of_copied_days])
def test_a_tree_of_related_rows_finds_a_real_effect_and_seldom_a_lucky_one(table):
    lucky = [tree(table(np.random.default_rng(seed), 0), "y", ["x"]) for seed in range(10)]
    assert sum(each.ranking.p_value.item() <= 0.05 for each in lucky) <= 2
    assert sum(bool(each.root.children) for each in lucky) <= 1
    real = tree(table(np.random.default_rng(0), 1), "y", ["x"], max_depth=1)
    assert real.root.children
    assert real.ranking.p_value.item() < 0.01


def test_a_weekend_is_no_less_sure_for_belonging_to_seven_weekdays():
    days = pd.DataFrame({"date": DATES, "weekday": DATES.day_name(), "weekend": DATES.day_of_week > 4})
    days["sales"] = np.random.default_rng(0).poisson(20 + 10 * days.weekend)
    assert tree(days, "sales", ["weekend"]).ranking.p_value.item() < 1e-6


def rules_of(sales, **drivers):
    days = {"date": DATES, "branch": "", "product": "", "sales": sales, "level": thirds(sales)}
    return [rule.conditions for rule in day_rules(pd.DataFrame(days | drivers))]


def test_a_month_gets_no_credit_for_one_good_spell():
    sales = np.random.default_rng(0).normal(size=364) + 4 * (DATES.month == 3)
    assert rules_of(sales, month=DATES.month_name()) == []


def test_a_slow_driver_gets_a_rule_when_it_matters_and_seldom_otherwise():
    assert times(lambda rng: rules_of(slow(rng), heat=slow(rng)), 20) <= 1
    heat = slow(np.random.default_rng(0))
    assert rules_of(heat + np.random.default_rng(1).normal(0, 0.3, 364), heat=heat)


def test_unrelated_slow_drivers_make_no_kinds_of_day_and_hide_no_weekend():
    def days(rng):
        return pd.DataFrame({name: slow(rng) for name in "abcd"}, DATES)

    assert times(lambda rng: len(clusters(days(rng)).clusters) > 1) <= 1
    rng, weekend = np.random.default_rng(0), DATES.day_of_week > 4
    found = clusters(days(rng).assign(weekend=weekend, sales=rng.normal(3 * weekend)))
    assert ((found.members.cluster == 2) == weekend).all()


@pytest.mark.parametrize("kinds", [1, 2])
def test_repeating_each_customers_row_adds_no_kinds(kinds):
    traits = np.random.default_rng(0).normal(size=(48, 3)) + 8 * (np.arange(48)[:, None] % kinds)
    customers = pd.DataFrame(traits, columns=list("abc")).assign(customer=[f"c{n}" for n in range(48)])
    assert len(clusters(pd.concat([customers] * 15)).clusters) == kinds


@pytest.mark.parametrize(("memories", "kinds"), [([0.97, 0.97], 1), ([0.97, 0], 2)])
def test_long_spells_alone_make_no_kinds_of_sequence(memories, kinds):
    rng = np.random.default_rng(0)
    sequences = [thirds(slow(rng, memory) + rng.normal(0, 0.7, 364)) for memory in memories * 20]
    assert len(sequence_clusters(sequences).clusters) == kinds
