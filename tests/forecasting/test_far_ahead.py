import gc
import tracemalloc

import pytest

from babe_sim import InputError, Scenario, Simulation, forecast
from babe_sim.simulation.model import ForecastModel


def test_the_memory_of_a_forecast_grows_no_faster_than_its_days(shop):
    scenario = Scenario.from_frame(shop(), models=["naive"], test_days=7)
    forecast(scenario)  # Whatever is imported or cached on first use does not count.
    peaks = []
    for days in (61, 366):
        tracemalloc.start()
        table = forecast(scenario, days).table
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert table.horizon.tolist() == 2 * list(range(1, days + 1))
    assert peaks[1] < 6 * peaks[0]


def test_the_limit_on_a_replays_forecasts_does_not_stop_a_forecast_that_keeps_none_of_them(shop, monkeypatch):
    monkeypatch.setattr("babe_sim.simulation.ledger.MOST_ROWS", 100)
    scenario = Scenario.from_frame(shop(), models=["naive"], test_days=7, horizon=30)
    assert len(forecast(scenario, 30).table) == 60
    with pytest.raises(InputError, match="would make 420 forecasts"):
        Simulation(scenario).run()


def test_a_forecast_holds_one_pool_at_a_time(shop, monkeypatch):
    def models():
        return sum(type(each) is ForecastModel for each in gc.get_objects())

    monkeypatch.setattr("babe_sim.scenario.pools.POOL_SERIES", 1)
    scenario = Scenario.from_frame(shop(21, products="abc"), models=["naive"], test_days=7)
    gc.collect()
    before, held = models(), []
    forecast(scenario, progress=lambda share: held.append(models() - before))
    assert held == [1, 1, 1]
