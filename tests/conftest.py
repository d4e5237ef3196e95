import gc

import numpy as np
import pandas as pd
import pytest
from hypothesis import settings

from babe_sim import Scenario, Simulation

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Imports make millions of objects and next to no garbage."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True, scope="module")
def survivors_frozen():
    """A run collects garbage before each pool, and would walk all that earlier tests loaded or compiled."""
    gc.collect()
    gc.freeze()


@pytest.fixture(autouse=True)
def no_trial_of_sharing(monkeypatch):
    """Each would start a process. The tests of that trial undo this."""
    monkeypatch.setattr("babe_sim.execution.sharing.run_apart", lambda work, job: [])


@pytest.fixture
def no_run_page(monkeypatch):
    """A run's page takes longer than the small runs of tests that never read it."""
    monkeypatch.setattr("babe_sim.report.run.folder.run_page", lambda results: "No page.")


@pytest.fixture
def shop():
    """Makes the synthetic sales of a shop that sells more on Saturdays, on promotion and in the heat."""

    def make(days=70, products=("pies", "wors"), seed=0):
        rng = np.random.default_rng(seed)
        dates = pd.date_range("2024-01-01", periods=days)
        drivers = {
            "promotion": rng.binomial(1, 0.3, days),
            "heat": rng.normal(20, 5, days).round(1),
            "sky": rng.choice(["sun", "rain"], days),
        }
        usual = 20 + 15 * (dates.day_of_week == 5) + 12 * drivers["promotion"] + 0.5 * drivers["heat"]
        tables = [
            pd.DataFrame(
                {"date": dates, "branch": "Harbour", "product": name, "sales": rng.poisson(usual), **drivers}
            )
            for name in products
        ]
        return pd.concat(tables, ignore_index=True).astype({"sales": float})

    return make


@pytest.fixture
def replay():
    """Runs a frame to its end."""
    return lambda frame, **settings: Simulation(Scenario.from_frame(frame, **settings)).run()
