"""Tomorrow's order, on synthetic sales."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from babe_sim import InputError, Policy, Scenario, Simulation, explain, forecast

pytestmark = pytest.mark.usefixtures("no_run_page")

COSTS = {"margin": 7, "waste": 3}
SINGLY = COSTS | {"pack": 1}
DATES = pd.date_range("2024-01-01", periods=21)


def steady(*leftovers, **settings):
    """Ten a day, which `naive` forecasts without any doubt. The leftovers are those of the last evenings."""
    frame = pd.DataFrame({"date": DATES, "sales": 10, "leftover": [1] * (21 - len(leftovers)) + [*leftovers]})
    return Scenario.from_frame(frame, models="naive", **settings)


@pytest.mark.parametrize(
    ("leftovers", "terms", "orders"),
    [
        ([4], {}, [10, 10, 10]),
        ([4], {"shelf_life": 2}, [6, 10, 10]),
        ([25], {"shelf_life": 2}, [0, 10, 10]),
        ([25], {"shelf_life": 4}, [0, 0, 5]),
        # Of the 25, 22 were there the evening before, and last one more day. The other 3 last two.
        ([32, 25], {"shelf_life": 3}, [0, 7, 10]),
        ([14, None], {"shelf_life": 3}, [6, 10, 10]),
        ([14], {"shelf_life": 3, "lead_time": 1}, [6, 10, 10]),
        ([4], {"shelf_life": 3, "pack": 12}, [12, 12, 12]),
    ],
)
def test_orders_allow_for_the_stock_in_hand_and_its_age(leftovers, terms, orders):
    assert forecast(steady(*leftovers), 3, ordering=SINGLY | terms).table.order.tolist() == orders


def test_units_on_their_way_lower_the_order():
    terms = SINGLY | {"shelf_life": 4, "lead_time": 1}
    coming = pd.DataFrame({"Date": ["2024-01-22", "2024-01-23", "2024-01-24"], "Arriving": [12, 3, 4]})
    told, untold = forecast(steady(1), 2, coming, ordering=terms), forecast(steady(1), 2, ordering=terms)
    assert (told.table.order.tolist(), told.notes) == ([4, 6], ())
    assert untold.table.order.tolist() == [10, 10] and "arriving" in untold.notes[0]
    with pytest.raises(InputError, match="'arriving' cannot be -1"):
        forecast(steady(1), 2, coming.assign(Arriving=-1), ordering=terms)


def test_a_shelf_that_always_ends_empty_gets_one_more_and_a_policy_has_its_way():
    empty = steady(*[0] * 10, ordering=SINGLY)
    assert forecast(empty, 2).table.order.tolist() == [11, 10]
    twice = {"twice": Policy(lambda shelf: 2 * shelf.suggested, "naive")}
    assert forecast(empty.changed(models="twice"), 2, forecasters=twice).table.order.tolist() == [22, 20]


def test_the_first_order_is_the_one_that_a_replay_places(shop):
    frame, settings = shop(36), {"models": "dynamic", "test_days": 8, "ordering": COSTS | {"shelf_life": 3}}
    placed = Simulation(Scenario.from_frame(frame, **settings), detail="scores").run("2024-01-29").orders
    planned = frame.assign(sales=frame.sales.where(frame.date < "2024-01-29"))
    table = forecast(Scenario.from_frame(planned, **settings), 1).table
    assert table.order.tolist() == placed.ordered[placed.model == "dynamic"].tolist()
    assert (table.order > table.q70).all()


def test_an_order_that_is_due_before_a_launch_has_a_row(shop):
    launch = pd.DataFrame({"date": [pd.Timestamp("2024-01-24")], "branch": "Harbour", "product": "tarts"})
    scenario = Scenario.from_frame(pd.concat([shop(21), launch]), models="dynamic")
    tarts = forecast(scenario, 3, ordering=COSTS | {"lead_time": 1}).table.query("product == 'tarts'")
    assert tarts.date.dt.day.tolist() == [23, 24] and tarts.open.tolist() == [False, True]
    assert tarts.forecast.iloc[0] == 0 < tarts.order.iloc[0]


def test_the_command_orders_a_days_quantile_from_a_file_or_any_run(command, shop):
    shop(35).to_csv("sales.csv", index=False)
    source, costs = (
        ("sales.csv", "--models", "dynamic"),
        ("--margin", "pies=7", "--margin", "Wors=27", "--waste", 3),
    )
    status, said, _ = command("forecast", *source, *costs, "--out", "fresh")
    table = pd.read_csv("fresh/forecast.csv")
    assert status == 0 and "To order on Mon 5 Feb 2024" in said
    assert table.order.tolist() == np.where(table["product"] == "pies", table.q70, table.q90).tolist()
    assert pd.read_csv("fresh/by_branch.csv").order.sum() == table.order.sum()
    assert "service level of 70% to 90%" in Path("fresh/report.html").read_text(encoding="utf-8")

    command("run", *source, "--out", "open")
    command("run", *source, *costs, "--out", "closed")
    for given in (["open", *costs], [*source, "--resume", "open", *costs], ["closed"]):
        _, said, _ = command("forecast", *given, "--out", "again")
        assert ("relearnt" in said) == (given == ["closed"])
        pd.testing.assert_frame_equal(pd.read_csv("again/forecast.csv"), table)
    closed = Scenario.load("sales.csv", models="dynamic", ordering=COSTS)
    assert explain(closed, "pies", "2024-02-05").issued["mean"] == pytest.approx(table["mean"][0], abs=1e-4)


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        (["--margin", 3], "waste is missing"),
        (["--margin", -3, "--waste", 1], "ordering.margin: it cannot be -3"),
        (["--margin", "1,20", "--waste", 1], "as in 1.25"),
        (["--margin", "pies=3", "--waste", 1], "no cost for 'wors'"),
        (["--margin", 3, "--waste", "pie=1,wors=1"], "no product 'pie'"),
    ],
)
def test_costs_that_will_not_do_are_named(command, shop, costs, message):
    shop(14).to_csv("sales.csv", index=False)
    status, _, error = command("forecast", "sales.csv", *costs)
    assert status == 2 and message in error


def test_a_checkpoint_forecasts_any_horizon_as_a_fresh_start_does(command, shop):
    shop(35).to_csv("sales.csv", index=False)
    command("run", "sales.csv", "--models", "dynamic", "--out", "run")
    assert "--horizon 91 spares that" in command("forecast", "run", "--days", 91, "--out", "far")[1]
    fresh = forecast(Scenario.load("sales.csv", models="dynamic"), 91).table
    np.testing.assert_allclose(pd.read_csv("far/forecast.csv")[["mean", "q90"]], fresh[["mean", "q90"]])


@pytest.mark.parametrize(("lead_time", "days"), [(0, ["Mon 29"]), (1, ["Sun 28", "Mon 29"])])
def test_the_evening_before_a_day_off_gives_the_orders_up_to_the_next_open_day(command, lead_time, days):
    dates = pd.bdate_range("2023-12-18", "2024-01-27", freq="C", weekmask="1111110")
    pd.DataFrame({"date": dates, "sales": 10, "leftover": [1] * 26 + [0] * 10}).to_csv(
        "sales.csv", index=False
    )
    terms = "--margin", 7, "--waste", 3, "--pack", 1, "--lead-time", lead_time
    _, said, _ = command("forecast", "sales.csv", "--models", "naive", *terms, "--out", "next")
    for text in (said, Path("next/report.html").read_text(encoding="utf-8")):
        assert re.findall(r"To order on (\w+ \d+)", text) == days
    assert pd.read_csv("next/forecast.csv").order[1 - lead_time] == 11  # With the trial that is due.


def test_a_delivery_is_not_counted_at_every_branch(shop):
    both = Scenario.from_frame(pd.concat([shop(21), shop(21).assign(branch="Mill")]), models="naive")
    coming = pd.DataFrame({"date": ["2024-01-22"], "product": "pies", "arriving": 500})
    with pytest.raises(InputError, match="its 'branch' and 'product'"):
        forecast(both, 1, coming, ordering=COSTS)
    table = forecast(both, 1, coming.assign(branch="Mill"), ordering=COSTS).table
    assert table.loc[table.order == 0, ["branch", "product"]].to_numpy().tolist() == [["Mill", "pies"]]


def test_a_batch_that_keeps_selling_out_is_not_taken_for_the_step_of_demand(shop):
    trays = pd.DataFrame(
        {"date": DATES[-5:], "branch": "Harbour", "product": "tarts", "sales": 20, "leftover": 0}
    )
    scenario = Scenario.from_frame(pd.concat([shop(21).assign(leftover=3), trays]), models="dynamic")
    tarts = forecast(scenario, 1, ordering=COSTS).table.query("product == 'tarts'")
    assert 20 < tarts.order.item() < 40 and tarts.order.item() % 1 == 0
