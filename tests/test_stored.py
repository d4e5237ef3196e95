"""What earlier releases stored still opens. Never remake these files: add new ones beside them.

The sales are synthetic. To keep the run folder small, its checkpoint is compressed and its report left out.
"""

from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from babe_sim import InputError, Scenario
from babe_sim.cli.app import app
from babe_sim.simulation.model import Business
from babe_sim.storage.checkpoint import Checkpoint

STORED = Path(__file__).parent / "stored"


def run(*arguments):
    assert not app(list(map(str, arguments)), standalone_mode=False)


@pytest.fixture(params=["run-1", "run-2"])
def stored_run(request):
    """A run of `scenario-1.toml`, stopped after eight scored days, for each version of the checkpoint."""
    return STORED / request.param


def test_a_stored_scenario_resumes_from_its_checkpoint(stored_run, tmp_path, monkeypatch):
    scenario, adapt, days = STORED / "scenario-1.toml", Business.adapt, []
    run("run", scenario, "--out", tmp_path / "fresh")
    monkeypatch.setattr(
        Business, "adapt", lambda self, evening: (days.append(evening.day), adapt(self, evening))
    )
    run("run", scenario, "--resume", stored_run, "--out", tmp_path / "resumed")
    assert days == list(range(78, 90))
    stored = pd.read_parquet(stored_run / "forecasts.parquet").dropna(subset="actual")
    resumed, fresh = (pd.read_parquet(tmp_path / name / "forecasts.parquet") for name in ("resumed", "fresh"))
    assert_frame_equal(resumed.head(len(stored))[stored.columns], stored, check_dtype=False)
    # Agents that had lost their state would be far off. A later release's may differ a little.
    assert resumed.forecast.to_numpy() == pytest.approx(fresh.forecast.to_numpy(), rel=0.1)


def test_a_stored_run_folder_can_be_compared_and_forecast_from(stored_run, tmp_path):
    run("compare", stored_run, stored_run, "--out", tmp_path / "compared")
    assert set(pd.read_csv(tmp_path / "compared/metrics.csv").days) == {8}
    run("forecast", stored_run, "--out", tmp_path / "coming")
    assert pd.read_csv(tmp_path / "coming/forecast.csv").forecast.between(35, 85).tolist() == [True] * 7


def test_a_version_1_checkpoint_relearns_other_drivers_but_refuses_other_sales(tmp_path):
    sales, checkpoint = pd.read_csv(STORED / "sales.csv"), Checkpoint(STORED / "run-1")

    def adopted(frame):
        frame.to_csv(tmp_path / "sales.csv", index=False)
        return checkpoint.adopt(
            Scenario.load(STORED / "scenario-1.toml", data={"file": f"{tmp_path}/sales.csv"})
        )

    assert "reads differently" in adopted(sales.assign(promotion=1 - sales.promotion)).history.notes[-1]
    with pytest.raises(InputError, match="was 30, and is now 31"):
        adopted(sales.assign(sales=sales.sales + 1))
