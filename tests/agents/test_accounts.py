"""The accounts of a synthetic shop, against figures worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from babe_sim import Policy, Scenario, Simulation
from babe_sim.agents.accounts import waste_curve
from babe_sim.studies.savings import Saving


def tens(**columns):
    """Ten pies come each morning, and keep for two days.

    demand   4   3   closed  25  unknown  2
    stock   10  16   20      20  0        10
    wasted   0   3   10      0   0        0
    """
    sales = [10] * 28 + [4, 3, 0, 25, np.nan, 2]
    days = {"date": pd.date_range("2024-01-01", periods=34), "sales": sales, "open": np.arange(34) != 30}
    ordering = {"margin": 3, "waste": 0.5, "shelf_life": 2}
    scenario = Scenario.from_frame(
        pd.DataFrame(days | columns), test_days=6, models="tens", ordering=ordering
    )
    return Simulation(scenario, {"tens": Policy(lambda shelf: 10, "naive")})


def test_costs_with_expiry_a_closed_day_and_an_unknown_one_match_those_worked_out_by_hand():
    costs = tens().run().costs.query("branch == ''").set_index("model")
    units = {"days": 4, "demand": 34, "delivered": 50, "sold": 29, "wasted": 13, "lost": 5}
    money = {"waste_cost": 6.5, "lost_cost": 15, "cost": 21.5, "saving": costs.cost["rule-of-thumb"] - 21.5}
    shares = {"fill_rate": 29 / 34, "availability": 3 / 4, "waste_share": 13 / 50}
    expected = units | money | shares
    assert costs.loc["tens", list(expected)].to_dict() == pytest.approx(expected)
    assert "censored" not in costs


def test_the_analyst_has_the_costs_so_far_at_any_day():
    simulation = tens()
    assert simulation.analyst.costs.cost.tolist() == [0, 0, 0, 0]
    simulation.step()
    simulation.step()
    assert simulation.analyst.costs.loc[0, ["delivered", "sold", "cost"]].tolist() == [20, 7, 1.5]


@pytest.mark.parametrize(("day", "is_censored"), [(5, False), (31, True)])
def test_only_a_sold_out_day_among_the_scored_ones_censors_the_costs(day, is_censored):
    assert ("censored" in tens(sold_out=np.arange(34) == day).run().costs) == is_censored


def test_the_fill_rate_of_two_pools_is_that_of_their_sums():
    pools = {"model": "a", "service_level": 0.5, "demand": [10, 90], "sold": [10, 45], "wasted": [1, 2]}
    assert waste_curve(pd.DataFrame(pools)).loc[0, ["wasted", "fill_rate"]].tolist() == [3, 0.55]


def test_a_saving_over_seeds_has_the_interval_of_the_paired_t_test():
    own, rule = np.array([10.0, 14, 9, 12]), np.array([13.0, 15, 14, 14])
    saving = Saving.of(own, rule, "seed")
    assert (saving.low, saving.high) == pytest.approx(stats.ttest_rel(rule, own).confidence_interval())
    assert saving.outcome == "saved 2.75 (20%) against the rule of thumb"


@pytest.mark.parametrize(
    ("daily", "days", "words"),
    [
        (2, 30, "saving lies between 60 and 60"),
        (-2, 30, "extra cost lies between 60 and 60"),
        (0, 30, "no difference"),
        (2, 6, "at least 7 days"),
    ],
)
def test_a_steady_daily_saving_is_sure_for_the_whole_replay_once_there_are_days_enough(daily, days, words):
    assert words in Saving.of(np.full(days, 5.0 - daily), np.full(days, 5.0)).certainty("day")
