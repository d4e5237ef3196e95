from functools import cache

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from babe_sim import Forecast, Scenario, Simulation, forecast
from babe_sim.simulation.results import merged
from babe_sim.studies.references import flattery, weather_flattery

AMOUNTS = ["estimate", "forecast", "mean", "q10", "q90"]
MODELS = "dynamic,classic,regression"


class Thermometer:
    """A user's forecaster that repeats the heat, or 99 if it is not told."""

    def forecast(self, days):
        return Forecast.around(np.nan_to_num(days["heat"], nan=99))

    def learn(self, observation):
        assert np.isfinite(observation.day["heat"]).all()


def told(frame, **settings):
    scenario = Scenario.from_frame(frame, models=[], horizon=9, test_days=20, **settings)
    return Simulation(scenario, {"mine": Thermometer}).run()


def kiosk(days, seed=0):
    """Sales are 100 + 4 × heat, and noise of 5. The heat has seasons, and noise of 3."""
    rng = np.random.default_rng(seed)
    heat = 15 + 10 * np.sin(np.arange(days) * 2 * np.pi / 365) + rng.normal(0, 3, days)
    dates = pd.date_range("2022-01-01", periods=days)
    return pd.DataFrame({"date": dates, "heat": heat, "sales": rng.normal(100 + 4 * heat, 5)})


def heated(frame, **settings):
    return Scenario.from_frame(frame, data={"drivers": ["heat"]}, **settings)


@cache
def beyond_a_week(model, days, horizon):
    scenario = heated(kiosk(days), models=model, horizon=horizon, test_days=days // 3)
    return Simulation(scenario, detail="scores").run().forecasts.query("horizon > 7")


@pytest.mark.parametrize("settings", [{}, {"data": {"drivers": ["heat"]}}, {"knowledge": {"late_days": 2}}])
def test_a_replay_tells_a_users_forecaster_the_weather_of_seven_days_only(shop, settings):
    frame = shop(products=["wors"])
    ledger = told(frame, **settings).forecasts.merge(frame[["date", "heat"]])
    assert ledger.forecast.tolist() == ledger.heat.where(ledger.horizon <= 7, 99).tolist()


def test_weather_that_is_said_to_be_known_ahead_or_has_a_forecast_column_is_never_hidden(shop):
    frame = shop(products=["wors"]).drop(columns="sky")
    declared = told(frame, data={"known_ahead": "Heat"})
    stood_in = told(frame.assign(guess=frame.heat + 1), knowledge={"forecasts": {"heat": "guess"}})
    for results in (declared, stood_in):
        assert results.weather == () and weather_flattery(results).empty
        assert results.forecasts.forecast.max() < 99


def test_a_replay_with_hindsight_knows_the_weather_at_every_horizon(shop):
    assert told(shop(products=["wors"]), knowledge={"late_days": 1}).hindsight.forecast.max() < 99


def test_no_forecast_depends_on_weather_more_than_seven_days_after_its_morning(shop, replay):
    frame = shop(100, ["wors"]).assign(snow=lambda rows: (rows.index % 13 == 0) * 1)
    later = frame.index >= 90
    other = frame.assign(
        heat=frame.heat.mask(later, 40 - frame.heat),
        sky=frame.sky.mask(later, "rain"),
        snow=frame.snow.mask(later, 1 - frame.snow),
    )
    usual, changed = (replay(f, models=MODELS, horizon=12, test_days=20).forecasts for f in (frame, other))
    mornings = usual.date - pd.to_timedelta(usual.horizon - 1, "D")
    differs = (usual[AMOUNTS] != changed[AMOUNTS]).any(axis=1)
    assert mornings[differs].groupby(usual.model).min().tolist() == [frame.date[90 - 6]] * 3


def test_the_first_week_is_forecast_as_if_all_weather_were_known(shop, replay):
    default, known = (
        replay(shop(days=45), models=MODELS, horizon=9, data={"known_ahead": names}).forecasts.query(
            "horizon <= 7"
        )
        for names in ([], ["heat", "sky"])
    )
    assert_frame_equal(default, known, rtol=1e-12, atol=1e-12)


def test_weather_that_a_user_gives_for_coming_days_is_used_at_any_horizon():
    frame = kiosk(134)
    frame.loc[120:, "sales"], frame.loc[120:, "heat"] = np.nan, [18, 28] * 7
    planned = forecast(heated(frame, models="regression"), days=14)
    plans = frame[120:][["date", "heat"]]
    given = forecast(heated(frame[:120], models="dynamic"), days=14, coming=plans)
    for prospect in (planned, given):
        assert prospect.table.forecast.to_numpy() == pytest.approx([172, 212] * 7, abs=12)


def test_a_replay_uses_the_weather_of_planned_days_as_given(shop):
    frame = shop(products=["wors"])
    frame.loc[60:, "sales"] = np.nan
    far = told(frame).forecasts.query("horizon == 9")
    assert (far.forecast == 99).tolist() == [True] * 10 + [False] * 10


@pytest.mark.parametrize(
    ("model", "days", "horizon"), [("dynamic", 300, 21), ("dynamic", 620, 28), ("regression", 620, 21)]
)
def test_intervals_keep_their_coverage_where_the_weather_is_hidden(model, days, horizon):
    far = beyond_a_week(model, days, horizon).query("horizon <= 21")
    assert far.actual.between(far.q10, far.q90).mean() == pytest.approx(0.8, abs=0.1)


def test_hidden_weather_follows_last_years_season():
    far = beyond_a_week("dynamic", 620, 28).query("horizon == 28")
    # Knowing the season exactly would leave noise of √(12² + 5²), which misses by 10.4.
    assert (far.forecast - far.actual).abs().mean() < 1.35 * 10.4


def test_the_error_without_the_weather_is_that_of_the_first_model_when_it_is_not_told(shop):
    frame = shop(products=["wors"])
    results, scored = told(frame), frame.tail(20)
    expected = ["mine", (99 - scored.sales).abs().mean(), (scored.heat - scored.sales).abs().mean()]
    assert results.weather == ("heat", "sky") and flattery(results).empty
    assert weather_flattery(results).iloc[0, :3].tolist() == pytest.approx(expected)


def test_the_forecast_without_the_weather_is_what_a_user_gets_who_gives_none():
    frame = kiosk(90)
    blind = Simulation(heated(frame, models="dynamic", test_days=11)).run().without_weather
    untold = forecast(heated(frame[:-1], models="dynamic", test_days=10), days=1).table
    assert blind.forecast.iloc[-1] == pytest.approx(untold.forecast.item(), abs=1e-4)


def test_forecasts_without_the_weather_survive_a_fork_and_a_merge(shop):
    scenario = Scenario.from_frame(shop(), models="regression,naive")
    expected, parent = Simulation(scenario).run().without_weather, Simulation(scenario)
    parent.run(until="2024-03-01")
    assert_frame_equal(parent.fork().run().one_day_ahead().without_weather, expected)
    parts = [Simulation(scenario.part([row])).run() for row in (0, 1)]
    together = merged(scenario, parts).without_weather.sort_values(["date", "product"], ignore_index=True)
    assert_frame_equal(together, expected)


@pytest.mark.parametrize("number", [float, int], ids=["returns NaN", "raises"])
def test_a_users_model_that_needs_the_weather_still_replays_a_day_ahead(shop, number):
    class Needy(Thermometer):
        def forecast(self, days):
            return Forecast.around([number(days["heat"][0])])

    results = Simulation(Scenario.from_frame(shop(), models=[]), {"needy": Needy}).run()
    assert len(results.metrics) and weather_flattery(results).empty
