"""Orders cap the sales, and the sales teach the next forecast. The demand is synthetic."""

import mesa
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from babe_sim import InputError, Policy, Scenario, Simulation, forecast
from babe_sim.cli.app import app

DATES = pd.date_range("2024-01-01", periods=230)
DAY = np.arange(len(DATES))
WEEK = np.array([0.8, 0.9, 0.9, 1, 1.2, 1.5, 0.7])[DAY % 7]
MEANS = {
    **dict.fromkeys(("steady", "calm", "usual"), 50 * WEEK),
    "fivefold": 50 * WEEK * np.where(DAY >= 150, 5, 1),
    "back": 50 * WEEK * ((DAY < 120) | (DAY >= 170)),
    "never sold": 30 * WEEK * (DAY >= 150),
    "woken": np.where(DAY >= 150, 20, 0.1) * WEEK,
    "launched": np.where(DAY >= 150, 300, np.nan) * WEEK,
}
EVEN = {"margin": 1, "waste": 1}
TERMS = {"margin": {"Pies": 3, "wors": 1}, "waste": 1, "shelf_life": {"pies": 3}, "lead_time": 2, "pack": 2}


@pytest.fixture(scope="module")
def loop():
    rng = np.random.default_rng(0)
    frame = pd.concat(
        pd.DataFrame(
            {"date": DATES, "branch": name, "product": name, "sales": rng.poisson(np.nan_to_num(mean))}
        )[~np.isnan(mean)]
        for name, mean in MEANS.items()
    )
    models = "dynamic,dynamic+sales-only,dynamic+true-demand,regression+adjustment"
    scenario = Scenario.from_frame(frame, test_days=140, models=models, ordering=EVEN)
    return Simulation(scenario, detail="scores").run()


def lately(table, model, product):
    return table[
        (table.model == model) & table["product"].isin(np.ravel(product)) & (table.date >= DATES[-35])
    ]


def test_an_agent_that_sells_out_every_other_day_keeps_the_demand_and_its_spread(loop):
    steady = ["steady", "calm", "usual"]
    own, blind, shown = (
        lately(loop.forecasts, f"dynamic{view}", steady) for view in ("", "+sales-only", "+true-demand")
    )
    assert own.forecast.mean() == pytest.approx(50, rel=0.03)
    assert (own.q90 - own.q10).mean() == pytest.approx((shown.q90 - shown.q10).mean(), rel=0.3)
    assert blind.forecast.mean() < 45
    assert (own.actual.to_numpy() == shown.actual).all()
    cost = loop.orders[loop.orders["product"].isin(steady)].groupby("model").cost.sum()
    assert cost.dynamic < min(1.05 * cost["dynamic+true-demand"], cost["rule-of-thumb"])


def test_an_adjustment_learns_the_demand_that_its_network_takes_for_sales(loop):
    rows = lately(loop.forecasts, "regression+adjustment", ["steady", "calm", "usual"])
    assert rows.estimate.mean() < rows.forecast.mean() - 1
    assert rows.forecast.mean() == pytest.approx(50, rel=0.04)


def test_an_adjustment_keeps_up_with_a_network_that_sinks():
    rng, names = np.random.default_rng(0), ["steady", "calm", "usual"]
    frame = pd.concat(
        pd.DataFrame({"date": DATES, "branch": name, "product": name, "sales": rng.poisson(MEANS[name])})
        for name in names
    )
    terms = {"margin": 3, "waste": 7}
    scenario = Scenario.from_frame(frame, test_days=140, models="regression+adjustment", ordering=terms)
    rows = lately(Simulation(scenario, detail="scores").run().forecasts, "regression+adjustment", names)
    assert rows.estimate.mean() < 46
    assert rows.forecast.mean() == pytest.approx(50, rel=0.05)


def test_an_adjustment_does_not_run_away_from_a_batch_that_always_sells_out():
    frame = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=400), "sales": 20, "leftover": 0})
    frame.loc[:6, ["sales", "leftover"]] = 18, 2
    table = forecast(Scenario.from_frame(frame, models="regression+adjustment"), 1).table
    assert 20 < table.forecast.item() < 50


@pytest.mark.parametrize("product", ["fivefold", "back", "never sold", "woken", "launched"])
def test_demand_that_the_shelf_hides_is_found(loop, product):
    stock = lately(loop.orders, "dynamic", product).stock
    assert stock.mean() == pytest.approx(MEANS[product][-35:].mean(), rel=0.12)


def test_a_break_wastes_one_unit_a_day_and_its_end_loses_one_day(loop):
    rows = loop.orders.query("model == 'dynamic' and product == 'back'").set_index("date")
    assert (rows.stock[DATES[130] : DATES[170]] == 1).all()
    assert rows.stock[DATES[171]] > 30


def test_an_order_for_one_day_is_the_quantile_at_the_service_level(shop):
    scenario = Scenario.from_frame(shop(), test_days=9, models="dynamic", ordering={"margin": 7, "waste": 3})
    results = Simulation(scenario, detail="scores").run()
    assert results.orders.query("model == 'dynamic'").ordered.tolist() == results.forecasts.q70.tolist()
    assert "q95" not in results.forecasts


def test_the_rule_orders_a_quantile_of_eight_such_weekdays_and_a_tenth_more_after_a_sell_out():
    mondays = np.repeat([99, 10, 80, 20, 70, 30, 60, 40, 50, 90, 90], 7)
    frame = pd.DataFrame({"date": DATES[:77], "sales": np.where(DAY[:77] % 7, 7, mondays)})
    scenario = Scenario.from_frame(frame, test_days=14, models="naive", ordering={"margin": 9, "waste": 1})
    orders = Simulation(scenario).run().orders
    assert orders.query("model == 'rule-of-thumb'").ordered.tolist()[::7] == [80, 88]


def test_an_empty_shelf_changes_no_belief_about_being_on_sale(shop):
    scenario = Scenario.from_frame(shop(), test_days=21, models="none", ordering=EVEN)
    forecasts = Simulation(scenario, {"none": Policy(lambda shelf: 0)}, detail="scores").run().forecasts
    assert forecasts.on_sale.min() > 0.98
    assert forecasts.forecast.mean() == pytest.approx(forecasts.actual.mean(), rel=0.15)


def test_demand_above_the_stock_reaches_no_model_and_no_order(shop):
    frame = shop(products=("pies", "wors", "new")).query("product != 'new' or date > '2024-03-01'")
    policies = {name: Policy(lambda shelf: 5, name[:-1]) for name in ("dynamic5", "classic5", "naive5")}
    runs = []
    for factor in (1, 3):
        more = frame.assign(sales=frame.sales * np.where(frame.date > "2024-02-25", factor, 1))
        scenario = Scenario.from_frame(more, test_days=14, models=list(policies), ordering=EVEN)
        runs.append(Simulation(scenario, policies, detail="scores").run().forecasts.drop(columns="actual"))
    assert_frame_equal(*runs)


def test_a_fork_keeps_the_shelves_and_late_reports_and_a_closure_sells_nothing(shop):
    keys = {"models": "dynamic,naive", "knowledge": {"late_days": 2}, "ordering": TERMS}
    simulation = Simulation(Scenario.from_frame(shop(), test_days=20, **keys), detail="scores")
    simulation.run(until="2024-02-27")
    same, shut = simulation.fork(), simulation.fork([{"kind": "closure", "start": "2024-03-08"}])
    orders = simulation.run().orders
    assert_frame_equal(same.run().orders, orders)
    assert not (orders.ordered % 2).any()
    for _, rows in orders.groupby(["model", "product"]):
        carried = (rows.stock - rows.sold - rows.wasted).shift(1, fill_value=0)
        assert (rows.stock == carried + rows.ordered.shift(2, fill_value=0)).all()
    closed = shut.run().orders.set_index("date")
    assert closed.sold["2024-03-08"].sum() == closed.lost["2024-03-08"].sum() == 0


@pytest.mark.usefixtures("no_run_page")
def test_a_run_resumed_with_more_days_and_a_new_product_orders_as_one_long_run(shop, tmp_path):
    frame = shop(days=90, products=("pies", "wors", "new")).query("product != 'new' or date > '2024-03-21'")
    keys = 'models = "dynamic"\n[data]\nfile = "sales.csv"\n[ordering]\nmargin = 2\nwaste = 1\n'
    (path := tmp_path / "shop.toml").write_text(f"{keys}shelf_life = 2\nlead_time = 1\n")
    for last, days, out, more in [
        (80, 30, "a", []),
        (90, 40, "a", ["--resume", tmp_path / "a"]),
        (90, 40, "b", []),
    ]:
        frame[frame.date < DATES[last]].to_csv(tmp_path / "sales.csv", index=False)
        arguments = ["run", path, "--test-days", 30 if more else days, "--out", tmp_path / out, *more]
        assert not app(list(map(str, arguments)), standalone_mode=False)
    assert_frame_equal(*(pd.read_parquet(tmp_path / out / "orders.parquet") for out in "ab"))


def test_mesa_collects_what_each_ordering_agent_ordered(shop):
    simulation = Simulation(Scenario.from_frame(shop(days=30), test_days=5, models="naive", ordering=TERMS))
    collector = mesa.DataCollector(agent_reporters={name: name for name in ("product", "ordered", "in_hand")})
    simulation.step()
    collector.collect(simulation.model)
    seen, books = collector.get_agent_vars_dataframe().dropna(), simulation.results().orders
    today = books.query("model == 'naive'").tail(2)
    assert seen.ordered.tolist() == today.ordered.tolist()
    assert seen.in_hand.tolist() == (today.stock - today.sold - today.wasted).tolist()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"margin": 1}, "waste is missing. Give what is lost on a unit that is thrown away"),
        (EVEN | {"margin": -1}, "ordering.margin: it cannot be -1. Give a cost of 0 or more"),
        (EVEN | {"waste": {"pies": float("nan")}}, "ordering.waste: it cannot be nan for pies"),
        (EVEN | {"waste": {"pies": 1}}, "ordering.waste has no cost for 'wors'"),
        (EVEN | {"pack": {"peis": 6}}, "no product 'peis'. Did you mean 'pies'"),
        ({"margin": 0, "waste": 0}, "both 0 for pies at Harbour"),
        (EVEN | {"shelf_life": 0}, "ordering.shelf_life: it cannot be 0. Give a whole number from 1"),
        (EVEN | {"lead_time": 1.5}, "ordering.lead_time: it cannot be 1.5"),
        (EVEN | {"shelflife": 2}, "Did you mean 'ordering.shelf_life'"),
    ],
)
def test_terms_that_cannot_be_used_are_named(shop, keys, message):
    with pytest.raises(InputError, match=message):
        Scenario.from_frame(shop(days=20), ordering=keys)


def test_a_policy_that_orders_no_number_is_named(shop):
    scenario = Scenario.from_frame(shop(days=20), models="mine", ordering=EVEN)
    with pytest.raises(InputError, match="'mine' ordered None for pies at Harbour on 2024-01-15"):
        Simulation(scenario, {"mine": Policy(lambda shelf: None, "naive")}).run()


def test_days_off_without_rows_are_stocked_like_those_marked_closed():
    marked = pd.DataFrame(
        {"date": DATES[:55], "sales": 10 + DAY[:55] % 5, "open": DATES[:55].day_of_week != 6}
    )
    terms = {"margin": 1, "waste": 3, "shelf_life": 2}
    frames = marked.assign(sales=marked.sales * marked.open), marked[marked.open].drop(columns="open")
    closed, absent = (
        Simulation(Scenario.from_frame(frame, test_days=13, models="naive", ordering=terms)).run().orders
        for frame in frames
    )
    assert absent.ordered.tolist() == closed.ordered.tolist()


def test_a_new_product_is_ordered_in_whole_units_until_it_sells_a_fraction(shop):
    old = shop(30)[["date", "branch", "product", "sales"]]
    new = [
        pd.DataFrame({"date": DATES[22:30], "branch": "Harbour", "product": name, "sales": sales})
        for name, sales in (("tarts", np.arange(90, 98)), ("fudge", np.arange(8) / 100 + 2.31))
    ]
    scenario = Scenario.from_frame(pd.concat([old, *new]), test_days=10, models="dynamic", ordering=EVEN)
    orders = Simulation(scenario, detail="scores").run().orders
    assert (orders.ordered % 1 > 0).groupby(orders["product"]).any().loc[
        lambda each: each
    ].index.tolist() == ["fudge"]
