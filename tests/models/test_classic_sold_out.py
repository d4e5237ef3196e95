"""The classic agent learns demand from days on which it sees only that the stock ran out."""

import numpy as np
import pytest
from scipy import stats

from babe_sim.data.history import Driver
from babe_sim.models.classic.censoring import GRID, RISE, CensoredDemand
from babe_sim.models.classic.forecaster import Classic
from babe_sim.models.classic.settings import ClassicSettings
from babe_sim.models.protocol import Days, Observation, Setup

DRIVERS = (Driver("promotion"),)
LEVELS = np.array([0.1, 0.3, 0.7, 0.9, 0.5])
MEDIAN = 4


def agent(**settings):
    return Classic(Setup((), DRIVERS, 1, ClassicSettings(**settings), levels=LEVELS))


def day(promotion=0):
    dates = np.array(["2024-01-01"], dtype="datetime64[D]")
    return Days(0, dates, DRIVERS, np.array([[float(promotion)]]), np.array([True]))


def teach(classic, demand, stock=np.inf, promotion=0, frozen=()):
    classic.learn(Observation(day(promotion), float(min(demand, stock)), frozenset(frozen), demand >= stock))


def taught(demand, stock=np.inf, **settings):
    classic = agent(**settings)
    for wanted, stocked in np.broadcast(demand, stock):
        teach(classic, wanted, stocked)
    return classic


def mean(classic):
    return classic.forecast(day()).mean.item()


def noisy(days, level=100):
    return np.random.default_rng(0).gamma(25, level / 25, days).round()


def own_medians(classic, demand, promotions=0, sees="sell-outs"):
    """The stock of each day of a closed loop."""
    stocks = []
    for wanted, promotion in np.broadcast(demand, promotions):
        stock = max(round(classic.forecast(day(promotion)).quantiles[0, MEDIAN]), 1)
        seen = {"sell-outs": (wanted, stock), "demand": (wanted,), "sales": (min(wanted, stock),)}[sees]
        teach(classic, *seen, promotion=promotion)
        stocks.append(stock)
    return np.array(stocks)


def test_a_bound_truncates_the_forecast_and_above_all_of_it_starts_an_exponential_tail():
    censored = CensoredDemand()
    censored.days = 100
    forecast = stats.norm(100, 20).ppf(GRID)
    expected = stats.truncnorm(0, np.inf, 100, 20)
    demand = censored.learn_bound(100, forecast, is_whole=False)
    assert (demand.mean(), demand.std()) == pytest.approx((expected.mean(), expected.std()), rel=0.015)
    assert censored.chance == 0.5
    demand = censored.learn_bound(200, forecast, is_whole=False)
    assert demand == pytest.approx(stats.expon(200, RISE * 200).ppf(GRID))


def test_a_sell_out_is_learnt_as_worked_out_by_hand():
    """Demand is 10, 20, 30 or 40, all as likely. So if it was at least 30, it was 30 or 40."""
    classic = agent(discretiser="equal-frequency", forgetting=1)
    for demand in [10, 20, 30, 40] * 3:
        teach(classic, demand, frozen=["adjustment"])
    for _ in range(9):
        teach(classic, 25, frozen=["network"])
    teach(classic, 99, stock=30)
    forecast = classic.forecast(day())
    # The network's first level is 0.618, which is a 40. The adjustment's tenth error is 35 − 25.
    assert forecast.estimate == pytest.approx((300 + 40) / 13)
    assert forecast.mean - forecast.estimate == pytest.approx(10 / 10)


@pytest.mark.parametrize("discretiser", ["pkid", "root-range"])
def test_under_a_random_stock_the_networks_quantiles_are_kaplan_meiers(discretiser):
    rng = np.random.default_rng(0)
    demand, stock = rng.gamma(25, 4, 700), rng.uniform(60, 160, 700)
    sales = stats.CensoredData.right_censored(np.minimum(demand, stock), demand >= stock)
    curve = stats.ecdf(sales).cdf
    network = taught(demand, stock, discretiser=discretiser, structure="naive").network
    expected = curve.quantiles[curve.probabilities.searchsorted(LEVELS)]
    assert network.estimate(day()).quantiles[0] == pytest.approx(expected, rel=0.04)


def test_stocking_its_own_median_costs_little_more_than_with_the_demand_in_view():
    promotions = np.random.default_rng(1).binomial(1, 0.3, 400)
    demand = noisy(400) * (1 + promotions)
    costs = {}
    for sees in ("demand", "sell-outs", "sales"):
        classic = agent()
        own_medians(classic, demand[:60], promotions[:60], "demand")
        costs[sees] = np.abs(own_medians(classic, demand[60:], promotions[60:], sees) - demand[60:]).sum()
        assert classic.network.tables.parents == ((), (0,))
    assert costs["sell-outs"] < 1.05 * costs["demand"] < costs["sales"] / 1.2


@pytest.mark.parametrize("before", [noisy(200), np.full(200, 100), []], ids=["noisy", "constant", "no past"])
def test_stocking_its_own_median_it_climbs_above_all_that_it_ever_sold(before):
    classic = taught(before, structure="naive")
    own_medians(classic, noisy(150, level=200))
    assert mean(classic) == pytest.approx(200, rel=0.15)


@pytest.mark.parametrize(("stock", "lowest", "highest"), [(75, 85, 125), (30, 33, 60), (0.25, 0.27, 0.5)])
def test_a_fixed_stock_that_nearly_always_sells_out_gives_forecasts_that_settle(stock, lowest, highest):
    classic = taught(noisy(300), stock, structure="naive")
    assert lowest < mean(classic) < highest
    for demand in noisy(900):
        teach(classic, demand, stock)
    assert lowest < mean(classic) < highest


def test_a_long_shortage_leaves_the_forecast_and_its_spread_alone():
    classic = taught(noisy(200), structure="naive")
    before = classic.network.estimate(day()).quantiles
    for _ in range(200):
        teach(classic, 100, stock=5)
    assert classic.network.estimate(day()).quantiles == pytest.approx(before, rel=0.03)
    assert mean(classic) == pytest.approx(100, rel=0.1)


@pytest.mark.parametrize("is_sold_out", [False, True])
@pytest.mark.parametrize("typo_day", [0, 50])
def test_a_typo_is_not_handed_on_to_the_sold_out_days_after_it(typo_day, is_sold_out):
    demand, stock = noisy(60), np.full(60, 90.0)
    demand[typo_day], stock[typo_day] = 9000, 9000 if is_sold_out else np.inf
    assert mean(taught(demand, stock)) == pytest.approx(110, rel=0.2)


@pytest.mark.parametrize("frozen", ["network", "adjustment"])
def test_a_frozen_part_learns_nothing_from_sell_outs_and_the_other_climbs(frozen):
    classic = taught(noisy(30))
    before = classic.save()[frozen]
    for _ in range(30):
        teach(classic, 300, stock=200, frozen=[frozen])
    after = classic.save()[frozen]
    for state in (before, after):
        state.pop("table", None)  # It is counted again in the network's new bins.
    np.testing.assert_equal(after, before)
    assert mean(classic) > 160


def test_a_state_saved_in_a_run_of_sell_outs_carries_on_exactly():
    classic, loaded = taught(noisy(40), np.repeat([120, 80], [37, 3])), agent()
    loaded.load(classic.save())
    for each in (classic, loaded):
        own_medians(each, noisy(20, level=200))
    np.testing.assert_equal(loaded.save(), classic.save())
