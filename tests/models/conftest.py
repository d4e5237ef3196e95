import pytest

from babe_sim import Scenario, Simulation


@pytest.fixture
def whole_replay():
    """Runs a frame to its end, with rankings, receipts and effects."""
    return lambda frame, **settings: Simulation(Scenario.from_frame(frame, **settings)).run()


@pytest.fixture
def replay():
    """Here it keeps only the forecasts and their scores, which is faster."""
    return lambda frame, **keys: Simulation(Scenario.from_frame(frame, **keys), detail="scores").run()
