from dataclasses import replace

import numpy as np
import pytest

from babe_sim import InputError, Scenario
from babe_sim.cli.app import app
from babe_sim.scenario.template import write_scenario
from babe_sim.storage.checkpoint import Checkpoint

MARKET = "[market]\ndays = 40\nnoise = 0.3\n[market.drivers.offer]\nchance = 0.5\neffect = 0.4\n"


@pytest.fixture
def files(tmp_path):
    (tmp_path / "markets").mkdir()
    (tmp_path / "markets/base.toml").write_text(MARKET)
    mine = 'models = ["naive"]\n[data]\nmarket = "markets/base.toml"\n[market.drivers.offer]\neffect = 0.1\n'
    (tmp_path / "mine.toml").write_text(mine)
    return tmp_path / "mine.toml", tmp_path / "markets/base.toml"


def test_a_scenario_takes_the_market_of_another_and_changes_some_keys(files):
    same = {"days": 40, "noise": 0.3, "drivers": {"offer": {"chance": 0.5, "effect": 0.1}}}
    assert Scenario.load(files[0]).input_hash() == Scenario.from_market(same).input_hash()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[data]\nmarket = "../mine.toml"', "round in a circle"),
        ('[data]\nmarket = "yaz"', r"yaz has no \[market\]"),
        ('[data]\nmarket = "meatpacker"', "data.market: .*Did you mean 'meatpackers'"),
        ("[market]\nnoise = -1", "base.toml: market.noise"),
    ],
)
def test_a_named_market_that_cannot_be_had_is_refused(files, text, message):
    files[1].write_text(text)
    with pytest.raises(InputError, match=message):
        Scenario.load(files[0])


def test_reloading_draws_the_market_of_the_new_keys_without_its_files(files):
    keys = {"seed": 4, "market": {"drivers": {"offer": {"chance": 0.9}}}}
    expected = Scenario.load(files[0], **keys)
    scenario = Scenario.load(files[0]).with_forecasters({"mine": object})
    for file in files:
        file.unlink()
    again = scenario.reloaded(**keys)
    assert again.input_hash() == expected.input_hash() != scenario.input_hash()
    assert (again.name, again.folder, list(again.models)) == ("mine", files[0].parent, ["naive", "mine"])
    assert again.settings.market.drivers["offer"].effect == 0.1
    assert scenario.reloaded(horizon=2).history is scenario.history


def test_reloading_reads_a_file_again_and_refuses_to_for_a_frame(shop, tmp_path):
    shop().to_csv(tmp_path / "sales.csv", index=False)
    fewer = Scenario.load(tmp_path / "sales.csv").reloaded(data={"drivers": ["heat"]})
    assert [each.name for each in fewer.history.drivers[:-3]] == ["heat"]
    with pytest.raises(InputError, match="no file to read again"):
        Scenario.from_frame(shop()).reloaded(data={"drivers": ["heat"]})


def test_a_checkpoint_holds_its_market_and_resumes_with_more_days_only(files, tmp_path, no_run_page):
    scenario = Scenario.load(files[0], seed=5)
    app(["run", str(files[0]), "--seed", "5", "--out", str(tmp_path / "run")], standalone_mode=False)
    for file in files:
        file.unlink()
    checkpoint = Checkpoint(tmp_path / "run")
    assert checkpoint.scenario().truth.frame().sales.tolist() == scenario.history.sales[0].tolist()
    longer = checkpoint.adopt(scenario.reloaded(market={"days": 50}))
    assert checkpoint.state(longer, 0)["elapsed"] > 0
    with pytest.raises(InputError, match=r"market.drivers.offer.effect was 0.1, and is now 0.2"):
        checkpoint.adopt(scenario.reloaded(market={"drivers": {"offer": {"effect": 0.2}}}))


def test_sales_that_an_earlier_release_drew_answer_to_interventions():
    scenario = Scenario.load("tired-promotion")
    keys = scenario.settings.model_dump(exclude={"market"}) | {"data": {"market": "meatpackers"}}
    history = replace(scenario.history, sales=np.full_like(scenario.history.sales, 1000))
    stored = Scenario("old", scenario.settings.parse(keys, "run.json"), history)
    row, column = history.row_of["Claremont", "wors"], [d.name for d in history.drivers].index("promotion")
    is_tired = (history.values[row, :, column] == 1) & (history.dates >= np.datetime64("2024-08-01"))
    sold = stored.with_interventions_applied().history.sales[row]
    assert sold.tolist() == np.where(is_tired, round(1000 * np.exp(0.05 - 0.5)), 1000).tolist()
    assert stored.changed(interventions=[]).is_synthetic


def test_a_suggested_key_of_a_written_scenario_works_beside_interventions(tmp_path):
    path = tmp_path / "mine.toml"
    write_scenario(Scenario.load("competitor"), path)
    path.write_text(path.read_text().replace("# horizon = 1", "horizon = 3"))
    assert Scenario.load(path).settings == Scenario.load("competitor", horizon=3).settings


def test_quantiles_are_sorted_and_must_lie_between_0_and_1():
    assert Scenario.from_market({}, quantiles="0.95,0.05,0.95").settings.quantiles == (0.05, 0.95)
    with pytest.raises(InputError, match="quantiles: 5 is not between 0 and 1"):
        Scenario.from_market({}, quantiles=[5])
