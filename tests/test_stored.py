"""What earlier releases stored still opens. Never remake these files: add new ones beside them.

The sales are synthetic. To keep the folders small, checkpoints are compressed and reports left out.
"""

import shutil
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from babe_sim import InputError, Scenario
from babe_sim.cli.app import app
from babe_sim.models.dynamic import features
from babe_sim.simulation.model import ForecastModel
from babe_sim.storage.archive import FORMAT_VERSION
from babe_sim.storage.checkpoint import Checkpoint

pytestmark = pytest.mark.usefixtures("no_run_page", "no_plotly_js")

STORED = Path(__file__).parent / "stored"
SCENARIO = STORED / "scenario-1.toml"


def run(*arguments):
    assert not app(list(map(str, arguments)), standalone_mode=False)


@pytest.fixture(params=["run-1", "run-2", "run-3", "run-4", "run-5", "run-6", "run-7"])
def stored_run(request):
    """A run of `scenario-1.toml`, stopped after eight scored days, for each version of the checkpoint."""
    return STORED / request.param


@pytest.fixture
def days_lived(monkeypatch):
    days, evening = [], ForecastModel.evening
    monkeypatch.setattr(
        ForecastModel, "evening", lambda self, report: (days.append(report.day.start), evening(self, report))
    )
    return days


@pytest.fixture(scope="module")
def fresh_run(tmp_path_factory):
    """With the changed rate of the test below."""
    folder = tmp_path_factory.mktemp("fresh")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(features, "LEVEL_RATE", 0.5)
        run("run", SCENARIO, "--out", folder)
    return folder


def test_stored_forecasts_stay_as_issued_and_only_an_older_format_is_relearnt(
    stored_run, fresh_run, days_lived, tmp_path, monkeypatch
):
    monkeypatch.setattr(features, "LEVEL_RATE", 0.5)
    run("run", SCENARIO, "--resume", stored_run, "--out", tmp_path / "resumed")
    assert days_lived == list(range(74 if stored_run.name == f"run-{FORMAT_VERSION}" else 0, 90))
    run("run", SCENARIO, "--resume", tmp_path / "resumed", "--out", tmp_path / "again")
    for name in ("receipts.parquet", "forecasts.parquet"):
        stored = pd.read_parquet(stored_run / name).drop(columns="actual", errors="ignore")
        fresh, *carried_on = (
            pd.read_parquet(each / name) for each in (fresh_run, tmp_path / "resumed", tmp_path / "again")
        )
        for table in carried_on:
            assert_frame_equal(
                stored[stored.columns[:5]].merge(table)[stored.columns], stored, check_dtype=False
            )
            # Agents that knew nothing would be far off.
            assert table.forecast.to_numpy() == pytest.approx(fresh.forecast.to_numpy(), rel=0.2)
        assert not fresh.forecast.head(len(stored)).equals(stored.forecast)


def test_forecasts_stored_without_a_chance_took_it_for_granted_that_the_product_was_on_sale(tmp_path):
    run("run", SCENARIO, "--resume", STORED / "run-3", "--out", tmp_path)
    stored = pd.read_parquet(STORED / "run-3/forecasts.parquet").iloc[:, :5]
    assert set(stored.merge(pd.read_parquet(tmp_path / "forecasts.parquet")).on_sale) == {1}


def test_a_stored_run_folder_can_be_compared_and_forecast_from(stored_run, tmp_path):
    run("compare", stored_run, stored_run, "--out", tmp_path / "compared")
    assert set(pd.read_csv(tmp_path / "compared/metrics.csv").days) == {8}
    run("forecast", stored_run, "--out", tmp_path / "coming")
    assert pd.read_csv(tmp_path / "coming/forecast.csv").forecast.between(35, 85).tolist() == [True] * 7


def test_a_version_1_checkpoint_relearns_other_drivers_but_refuses_other_sales(tmp_path):
    sales, checkpoint = pd.read_csv(STORED / "sales.csv"), Checkpoint(STORED / "run-1")

    def adopted(frame):
        frame.to_csv(tmp_path / "sales.csv", index=False)
        return checkpoint.adopt(Scenario.load(SCENARIO, data={"file": f"{tmp_path}/sales.csv"}))

    assert "relearn" in adopted(sales.assign(promotion=1 - sales.promotion)).history.notes[-1]
    with pytest.raises(InputError, match="was 30, and is now 31"):
        adopted(sales.assign(sales=sales.sales + 1))


def test_a_market_that_an_earlier_release_drew_is_resumed_on_its_own_sales(tmp_path):
    run("run", STORED / "market-1.toml", "--resume", STORED / "market-4", "--out", tmp_path)
    stored, resumed = (
        pd.read_parquet(each / "forecasts.parquet") for each in (STORED / "market-4", tmp_path)
    )
    assert (len(stored), len(stored.merge(resumed)), len(resumed)) == (18 * 2, 18 * 2, 18 * 5)
    # The rule repeats the day before, so the first new forecasts are the last stored sales.
    last, following = stored[stored.date == "2025-01-28"], resumed[resumed.date == "2025-01-29"]
    assert following.forecast.tolist() == last.actual.tolist()


def test_a_weekly_run_with_stock_is_resumed_compared_and_forecast_from(tmp_path):
    stored = STORED / "weeks-6"
    run("run", STORED / "weeks-1.toml", "--resume", stored, "--out", tmp_path / "resumed")
    before, after = (pd.read_parquet(each / "orders.parquet") for each in (stored, tmp_path / "resumed"))
    assert (len(before), len(before.merge(after)), len(after)) == (2 * 2, 2 * 2, 2 * 4)
    run("compare", stored, stored, "--out", tmp_path / "compared")
    run("forecast", stored, "--periods", 2, "--out", tmp_path / "coming")
    assert pd.read_csv(tmp_path / "coming/forecast.csv").forecast.between(200, 320).tolist() == [True] * 2


def test_a_stored_run_takes_an_export_of_the_last_days(stored_run, tmp_path):
    pd.read_csv(STORED / "sales.csv").tail(3).to_csv(tmp_path / "export.csv", index=False)
    load = partial(Scenario.load, SCENARIO, data={"file": f"{tmp_path}/export.csv"})
    assert Checkpoint(stored_run).resumed(load).input_hash() == Scenario.load(SCENARIO).input_hash()


def test_a_stored_mornings_folder_goes_on_with_its_history_and_its_issued_forecasts(tmp_path):
    shop, sales = shutil.copytree(STORED / "morning-7", tmp_path / "shop"), pd.read_csv(STORED / "sales.csv")
    sales[83:].to_csv(tmp_path / "export.csv", index=False)
    run("morning", tmp_path / "export.csv", shop)
    assert pd.read_parquet(shop / "history/latest.parquet").sales.tolist() == sales.sales.tolist()
    stored, issued = (
        pd.read_parquet(each / "forecast/issued.parquet") for each in (STORED / "morning-7", shop)
    )
    assert (len(stored), len(stored.merge(issued)), len(issued)) == (14, 14, 21)
    assert pd.read_csv(shop / "forecast/scores.csv").query("span == 'all'").forecasts.sum() == 14
