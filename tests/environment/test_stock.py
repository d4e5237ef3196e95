import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from babe_sim import Policy, Scenario, Simulation
from babe_sim.environment.stock import Shelves

FIGURES = ["ordered", "stock", "demand", "sold", "wasted", "lost", "cost"]


def books(demand, orders, is_open=1, **terms):
    """The shelf of a policy that places these orders, from the first morning of its books."""
    dates = pd.date_range("2024-01-01", periods=14 + len(demand))
    frame = pd.DataFrame({"date": dates, "sales": [7, 3] * 7 + demand})
    frame["open"] = np.r_[[1] * 14, np.broadcast_to(is_open, len(demand))]
    plan = dict(zip(dates[14 - terms.get("lead_time", 0) :].date, orders, strict=False))
    ordering = {"margin": 3, "waste": 2, **terms}
    scenario = Scenario.from_frame(frame, test_days=len(demand), models="mine", ordering=ordering)
    table = Simulation(scenario, {"mine": Policy(lambda shelf: plan[shelf.date], "naive")}).run().orders
    return table[table.model == "mine"][FIGURES].fillna(-1).to_numpy().tolist()


def test_a_shelf_with_lead_time_and_expiry_matches_the_figures_worked_out_by_hand():
    assert books([4, 3, 12, 0, 1], [10, 5, 0, 6, 2], shelf_life=2, lead_time=1) == [
        # ordered, stock, demand, sold, wasted, lost, cost
        [10, 0, -1, 0, 0, 0, 0],  # The evening before the shelf opens.
        [5, 10, 4, 4, 0, 0, 0],  # 6 of the first 10 are left.
        [0, 11, 3, 3, 3, 0, 6],  # The oldest sell, and their last 3 expire.
        [6, 5, 12, 5, 0, 7, 21],
        [2, 6, 0, 0, 0, 0, 0],
        [0, 8, 1, 1, 5, 0, 10],  # Nothing is ordered for after the last day.
    ]


def test_stock_ages_on_a_closed_day_and_a_day_of_unknown_demand_has_no_delivery():
    assert books([2, 0, np.nan, 1], [5, 4, 9, 1], is_open=[1, 0, 1, 1], shelf_life=2) == [
        [5, 5, 2, 2, 0, 0, 0],
        [4, 7, 0, 0, 3, 0, 6],
        [0, 4, -1, 0, 4, 0, 8],
        [1, 1, 1, 1, 0, 0, 0],
    ]


def test_returns_are_no_demand_and_a_policy_gets_whole_packs():
    assert books([-2, 7], [1, 6.5], pack=6) == [[6, 6, 0, 0, 6, 0, 12], [12, 12, 7, 7, 5, 0, 10]]


@given(
    life=st.lists(st.integers(1, 5), min_size=2, max_size=2),
    lead=st.lists(st.integers(0, 3), min_size=2, max_size=2),
    days=st.lists(st.tuples(st.integers(0, 12), st.integers(0, 12)), max_size=25),
    unit=st.sampled_from([1, 0.1, 1000]),
)
def test_units_are_conserved_and_go_as_they_would_one_by_one(life, lead, days, unit):
    shelves, totals, units = Shelves(np.array(life), np.array(lead), (2,)), np.zeros((2, 2)), ([], [])
    for day, (order, demand) in enumerate(days):
        shelves.order(np.full(2, order * unit))
        shelves.deliver()
        totals += (went := np.array([shelves.sell(np.full(2, demand * unit)), shelves.expire()]))
        delivered = [sum(each for each, _ in days[: max(day + 1 - wait, 0)]) * unit for wait in lead]
        assert totals.sum(axis=0) + shelves.in_hand == pytest.approx(delivered)
        for row, last_days in enumerate(units):
            last_days += [day + life[row] - 1] * (days[day - lead[row]][0] if day >= lead[row] else 0)
            sold, left = len(last_days[:demand]), last_days[demand:]
            last_days[:] = [each for each in left if each > day]
            assert went[:, row] == pytest.approx([sold * unit, left.count(day) * unit])
