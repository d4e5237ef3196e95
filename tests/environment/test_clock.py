import numpy as np
import pytest

from babe_sim import Scenario
from babe_sim.environment.clock import Clock
from babe_sim.environment.recorded import RecordedSales
from babe_sim.environment.split import Split
from babe_sim.environment.world import Shocked

EVENTS = [
    (0.25, "forecast", 0),
    (1.25, "forecast", 1),
    (2.25, "forecast", 2),
    (2.75, "report", 0, 10),
    (3.25, "forecast", 3),
    (3.75, "report", 1, 10),
    (4.25, "forecast", 4),
    (4.75, "report", 2, 5),
]


@pytest.mark.parametrize("elapsed", [0, 3], ids=["from the start", "resumed"])
def test_a_report_arrives_after_its_delay_and_a_shock_strikes_before_its_days_sales(shop, elapsed):
    shift = {"kind": "shift", "start": "2024-01-03", "factor": 0.5}
    world = Scenario.from_frame(shop(30, ["wors"]).assign(sales=10), interventions=[shift]).world()
    events, days = [], np.arange(5)

    class Log:
        def morning(self, day):
            events.append((clock.now, "forecast", day))

        def evening(self, report):
            events.append((clock.now, "report", report.day.start, report.sales.item()))

    environment = Shocked(RecordedSales(world.history, weather=()), world.shocks)
    clock = Clock(environment, Split(days, days[1:], days[1:], 1), Log(), late_days=2, elapsed=elapsed)
    clock.run(until=5)
    assert events == [event for event in EVENTS if event[0] > elapsed]
    assert (world.history.sales == 10).all()
