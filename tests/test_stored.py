"""What earlier releases stored still opens. Never remake these files: add new ones beside them.

The sales are synthetic. To keep the run folder small, its checkpoint is compressed and its report left out.
"""

from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from babe_sim.cli.app import app

STORED = Path(__file__).parent / "stored"


def run(*arguments):
    assert not app(list(map(str, arguments)), standalone_mode=False)


def test_a_version_1_scenario_resumes_from_its_checkpoint(tmp_path):
    scenario = STORED / "scenario-1.toml"
    run("run", scenario, "--resume", STORED / "run-1", "--out", tmp_path / "resumed")
    run("run", scenario, "--out", tmp_path / "fresh")
    stored = pd.read_parquet(STORED / "run-1/forecasts.parquet").dropna(subset="actual")
    resumed, fresh = (pd.read_parquet(tmp_path / name / "forecasts.parquet") for name in ("resumed", "fresh"))
    assert_frame_equal(resumed.head(len(stored))[stored.columns], stored, check_dtype=False)
    # Agents that had lost their state would be far off. A later release's may differ a little.
    assert resumed.forecast.to_numpy() == pytest.approx(fresh.forecast.to_numpy(), rel=0.1)


def test_a_version_1_run_folder_can_be_compared_and_forecast_from(tmp_path):
    run("compare", STORED / "run-1", STORED / "run-1", "--out", tmp_path / "compared")
    assert set(pd.read_csv(tmp_path / "compared/metrics.csv").days) == {8}
    run("forecast", STORED / "run-1", "--out", tmp_path / "coming")
    assert pd.read_csv(tmp_path / "coming/forecast.csv").forecast.between(35, 85).tolist() == [True] * 7
