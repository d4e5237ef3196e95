"""The chance that a product is on sale, on its way from a model to the tables, notes and pages."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from babe_sim import Forecast, Scenario, Simulation, explain, forecast
from babe_sim.data.calendar import weekday
from babe_sim.models.dynamic.forecaster import Dynamic
from babe_sim.report.pages.explain import receipt_lines


@pytest.fixture
def sales(shop, monkeypatch):
    """Six weeks up to a Saturday. The model doubts the pies on every day, and the wors on Sundays."""
    original = Dynamic.forecast

    def doubting(self, window):
        chances = [np.full(len(window), 1 / 3), np.where(weekday(window.dates) == 6, 0.002, 0.95)]
        return original(self, window)._replace(on_sale=np.array(chances))

    monkeypatch.setattr(Dynamic, "forecast", doubting)
    frame = shop(41)
    frame.loc[(frame["product"] == "pies") & (frame.date > "2024-02-05"), "sales"] = 0
    frame.loc[frame.date.dt.day_of_week == 6, "sales"] = 0
    return frame


def test_the_ledger_has_a_models_chance_or_else_one_and_zero_on_closed_days(shop):
    class Doubter:
        def forecast(self, days):
            return Forecast.around(np.ones(len(days)))._replace(on_sale=np.full(len(days), 0.7))

        def learn(self, observation):
            pass

    frame = shop(30).assign(open=lambda rows: rows.date.dt.day_of_week < 6)
    ledger = Simulation(Scenario.from_frame(frame, models="naive"), {"mine": Doubter}).run().forecasts
    found = set(zip(ledger.model, ledger.open, ledger.on_sale, strict=True))
    assert found == {("mine", True, 0.7), ("mine", False, 0), ("naive", True, 1), ("naive", False, 0)}


@pytest.mark.parametrize("days", [1, 9])
def test_a_note_names_what_is_mostly_not_on_sale_and_no_day_off(sales, days):
    notes = forecast(Scenario.from_frame(sales, models="dynamic"), days).notes
    assert [note.split(".")[0] for note in notes if "Harbour" in note] == [
        "Probably not on sale: pies at Harbour"
    ]


def test_files_hold_every_chance_and_pages_only_the_doubtful_ones(sales, command):
    sales.to_csv("sales.csv", index=False)
    command("forecast", "sales.csv", "--days", 2, "--out", "week")
    assert pd.read_csv("week/forecast.csv").on_sale.tolist() == [0.3333, 0.3333, 0.002, 0.95]
    section = Path("week/report.html").read_text().split('id="on-sale"')[1].split("</section>")[0]
    assert [section.count(text) for text in ("33%", "under 1%", "95%")] == [2, 1, 0]
    assert "on sale that day is 33%" in command("explain", "sales.csv", "--series", "pies")[1]
    assert "on sale that day" not in command("explain", "sales.csv", "--series", "wors")[1]


def test_a_receipt_takes_back_what_is_not_on_sale_only_after_the_drivers(shop):
    frame = shop(70)
    frame.loc[(frame["product"] == "pies") & (frame.date > "2024-02-28"), "sales"] = 0
    plan = pd.DataFrame({"date": ["2024-03-11"], "promotion": [1]})
    lines = receipt_lines(explain(Scenario.from_frame(frame, models="dynamic"), "pies", coming=plan))
    assert lines.line.tolist()[-3:] == ["not on sale", "adjustment", "forecast"]
    assert "promotion (1)" in lines.line.tolist()
    assert lines.amount[:-1].cumsum().min() > -1e-9
