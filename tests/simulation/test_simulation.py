import gc
import weakref
from datetime import date

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from babe_sim import Forecast, InputError, Scenario, Simulation


class Diary:
    """A user's forecaster that writes down all that it is shown."""

    def __init__(self):
        self.entries = []

    def forecast(self, days):
        self.entries.append(("forecast", [str(day)[-2:] for day in days.dates]))
        return Forecast.around(10 + np.nan_to_num(days["promotion"]) + 100 * (days["sky"] == "rain"))

    def learn(self, observation):
        self.entries.append(("learn", str(observation.day.dates[0])[-2:], observation.sales))


def test_each_step_advances_one_day_from_the_first_scored(shop):
    simulation = Simulation(Scenario.from_frame(shop(days=31), test_days=2))
    assert simulation.date is None
    assert simulation.forecasts.empty
    assert simulation.analyst.rankings.empty
    simulation.step()
    assert simulation.date == date(2024, 1, 30)
    assert set(simulation.analyst.metrics.query("branch != ''").days) == {1}
    simulation.step()
    assert (simulation.date, simulation.finished) == (date(2024, 1, 31), True)
    with pytest.raises(InputError, match="ended on 2024-01-31"):
        simulation.step()


def test_stepping_by_hand_equals_run(shop):
    scenario = Scenario.from_frame(shop(days=42), horizon=3)
    stepped, whole = Simulation(scenario), Simulation(scenario).run()
    while not stepped.finished:
        stepped.step()
    for table in ("forecasts", "metrics", "rankings"):
        assert_frame_equal(getattr(stepped.results(), table), getattr(whole, table), check_exact=True)


def test_an_actual_is_empty_until_it_is_revealed(shop):
    simulation = Simulation(Scenario.from_frame(shop(31, ["wors"]), test_days=5, horizon=2, models="naive"))
    simulation.step()
    ledger = simulation.forecasts
    rows = list(zip(ledger.date.dt.day, ledger.horizon, ledger.actual.notna(), strict=True))
    assert rows == [(27, 1, True), (27, 2, True), (28, 2, False)]


def test_a_day_forecasts_before_it_learns_and_skips_closed_and_unknown_days(shop):
    frame = shop(12, ["wors"]).assign(sales=np.arange(1.0, 13), open=1)
    frame.loc[9, "open"], frame.loc[10, "sales"] = 0, np.nan
    simulation = Simulation(Scenario.from_frame(frame, test_days=4, horizon=2), {"diary": Diary})
    results = simulation.run()
    assert simulation.agent("Harbour", "wors").forecasters["diary"].entries[-6:] == [
        ("forecast", ["09", "10"]),
        ("learn", "09", 9),
        ("forecast", ["10", "11"]),
        ("forecast", ["11", "12"]),
        ("forecast", ["12"]),
        ("learn", "12", 12),
    ]
    closed = results.forecasts[results.forecasts.date == "2024-01-10"]
    assert (closed[["estimate", "adjustment", "forecast", "mean", "q10", "q90"]] == 0).all(axis=None)
    assert set(results.metrics.days) == {2}


def test_a_users_forecaster_is_scored_like_any_other(shop):
    frame = shop(products=["wors"])
    results = Simulation(Scenario.from_frame(frame, test_days=10, models=[]), {"mine": Diary}).run()
    expected = (10 + frame.promotion + 100 * (frame.sky == "rain") - frame.sales).tail(10).abs().mean()
    assert results.metrics.mae.tolist() == pytest.approx([expected] * 2)


@pytest.mark.parametrize("number", [np.nan, np.inf])
def test_a_users_forecast_that_is_no_number_is_refused(shop, number):
    class Broken(Diary):
        def forecast(self, days):
            return Forecast.around([number])

    with pytest.raises(InputError, match=r"'broken' forecast .* for pies at Harbour on 2024"):
        Simulation(Scenario.from_frame(shop(), models=[]), {"broken": Broken}).run()


def test_a_users_forecaster_cannot_take_a_built_in_name(shop):
    with pytest.raises(InputError, match="built-in"):
        Simulation(Scenario.from_frame(shop()), {"classic": Diary})


def test_the_ledger_has_the_promised_columns_and_adds_up(shop, replay):
    ledger = replay(shop()).forecasts
    promised = "date branch product model horizon estimate adjustment forecast mean q10 q30 q70 q90 actual"
    assert ledger.columns[:14].tolist() == promised.split()
    assert (ledger.estimate + ledger.adjustment).to_numpy() == pytest.approx(ledger.forecast.to_numpy())
    assert ledger.date.min() == pd.Timestamp("2024-02-17")


def test_fifty_replays_leave_nothing_behind(shop):
    scenario = Scenario.from_frame(shop(days=10), models="naive")
    analysts = []
    for _ in range(50):
        simulation = Simulation(scenario)
        simulation.step()
        analysts.append(weakref.ref(simulation.analyst))
    del simulation
    # The first pass only closes each replay's generator.
    gc.collect(), gc.collect()
    assert not any(analyst() for analyst in analysts)


def test_an_instance_for_a_class_or_a_list_for_a_forecast_is_refused(shop):
    class Plain(Diary):
        def forecast(self, days):
            return [1.0]

    class Long(Diary):
        def forecast(self, days):
            return Forecast.around([1.0, 2.0])

    for maker, remedy in (
        (Diary(), "Give the class"),
        (Plain, "Forecast.around"),
        (Long, "each of the 1 days"),
    ):
        with pytest.raises(InputError, match=remedy):
            Simulation(Scenario.from_frame(shop(), models=[]), {"mine": maker}).step()


def test_a_replay_that_broke_off_in_the_middle_of_a_day_does_not_go_on_without_it(shop):
    class Fickle(Diary):
        def learn(self, observation):
            if observation.day.start == 60:
                raise RuntimeError

    simulation = Simulation(Scenario.from_frame(shop(), models=[]), {"fickle": Fickle})
    with pytest.raises(RuntimeError):
        simulation.run()
    for attempt in (simulation.step, simulation.run):
        with pytest.raises(InputError, match="broke off"):
            attempt()
