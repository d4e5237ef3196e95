import json
from pathlib import Path

import pytest

from babe_sim import Scenario, Simulation, explain


@pytest.mark.parametrize("model", ["dynamic", "classic"])
def test_a_receipt_adds_up_to_the_ledger_and_a_change_to_that_of_changed_data(shop, model):
    frame = shop(42)
    day = frame.date == frame.date.max()

    def scenario(promotion):
        changed = frame.promotion.mask(day & (frame["product"] == "pies"), promotion)
        return Scenario.from_frame(frame.assign(promotion=changed), models=model, test_days=2)

    on, off = (
        Simulation(scenario(each)).run().forecasts.query("product == 'pies'").iloc[-1] for each in (1, 0)
    )
    found = explain(scenario(1), "PIES", changes={"promotion": 0})
    assert found.receipt.sum() == pytest.approx(on.forecast)
    assert found.receipt.filter(like="promotion").item() > 0
    assert found.otherwise.forecast == pytest.approx(off.forecast)
    assert found.otherwise["mean"] == pytest.approx(off["mean"], rel=0.01)


def test_classic_lines_stay_the_same_when_the_drivers_come_in_another_order(shop):
    first, second = (
        explain(Scenario.from_frame(shop(42, ["pies"]).rename(columns={"heat": name})), model="classic")
        for name in ("heat", "warmth")
    )
    assert second.receipt.rename({"warmth": "heat"}).to_dict() == pytest.approx(first.receipt.to_dict())


def test_without_a_date_the_first_day_without_sales_is_explained(command, shop):
    frame = shop(42, ["pies"])
    frame.assign(sales=frame.sales.where(frame.date < "2024-02-09")).to_csv("sales.csv", index=False)
    status, output, _ = command("explain", "sales.csv", "--set", "promotion=0", "--out", "why")
    assert status == 0
    assert all(words in output for words in ("usual Friday", "Model's estimate", "need not equal"))
    assert json.loads(Path("why/run.json").read_text())["date"] == "2024-02-09"


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("", "--series"),
        ("--series pie", "'pies'"),
        ("--series pies --set promo=0", "'promotion'"),
        ("--series pies --set promotion", "promotion=0"),
        ("--series pies --date 2023-01-01", "after 2024-01-01"),
        ("--series pies --model dynamo", "dynamic"),
    ],
)
def test_a_slip_is_refused_with_its_remedy(command, shop, arguments, remedy):
    shop(42).to_csv("sales.csv", index=False)
    status, _, error = command("explain", "sales.csv", *arguments.split())
    assert status == 2
    assert remedy in error


@pytest.mark.parametrize("model", ["dynamic", "classic"])
def test_a_change_overrules_an_intervention_that_forces_the_same_driver(shop, model):
    def forced(value):
        last_day = {"kind": "driver", "start": "2024-02-11", "driver": "promotion", "value": value}
        return Scenario.from_frame(shop(42, ["pies"]), models=model, test_days=2, interventions=[last_day])

    found = explain(forced(1), changes={"promotion": 0})
    assert found.otherwise.forecast == pytest.approx(Simulation(forced(0)).run().forecasts.forecast.iloc[-1])
    assert found.otherwise.forecast < found.forecast - 3
