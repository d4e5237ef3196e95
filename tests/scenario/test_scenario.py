import pandas as pd
import pytest

from babe_sim import InputError, Scenario, Simulation
from babe_sim.scenario.loading import built_in_names


@pytest.fixture
def scenario_file(tmp_path, shop):
    def write(text):
        shop().to_csv(tmp_path / "sales.csv", index=False)
        (tmp_path / "shop.toml").write_text(f'{text}\n[data]\nfile = "sales.csv"\n')
        return tmp_path / "shop.toml"

    return write


@pytest.mark.parametrize("name", built_in_names())
def test_every_built_in_scenario_runs(name):
    results = Simulation(
        Scenario.load(name, models="regression,seasonal-naive", test_days=60), detail="scores"
    ).run()
    mae = results.metrics.query("branch == ''").set_index("model").mae
    assert mae["regression"] < mae["seasonal-naive"]


def test_keywords_override_a_file_key_by_key(scenario_file):
    path = scenario_file("horizon = 3\ntest_days = 9\n[classic]\nbins = 4")
    settings = Scenario.load(path, horizon=2, classic={"discretiser": "equal-width"}).settings
    assert (settings.horizon, settings.test_days) == (2, 9)
    assert (settings.classic.bins, settings.classic.discretiser) == (4, "equal-width")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("horizn = 3", "shop.toml: unknown key 'horizn'. Did you mean 'horizon'"),
        ("[analyst]\nevry = 3", "unknown key 'analyst.evry'. Did you mean 'analyst.every'"),
        ("[classic]\nhorizon = 3", "unknown key 'classic.horizon'. It belongs above the first"),
        ("window = 30", r"unknown key 'window'. It belongs under \[analyst\]"),
        ("[attributes.kind]\nwros = 'meat'", "attributes.kind: .* 'wros'. Did you mean 'wors'"),
        ("horizon = 0", "horizon cannot be 0. .* greater than or equal to 1"),
        ("models = ['clasic']", "no model 'clasic'. Did you mean 'classic'"),
        ("freeze = ['all']", "freeze cannot be 'all'. .*'network' or 'adjustment'"),
        ("horizon = ", "not valid TOML: .*line 1"),
        ("test_days = 66", "too little history.* Use --test-days 63 or fewer"),
        ("test_days = 500", "too little history.* Use --test-days 63 or fewer"),
        ("horizon = 60", "too little history.* shorter --horizon"),
    ],
)
def test_a_wrong_scenario_names_the_place_and_the_remedy(scenario_file, text, message):
    with pytest.raises(InputError, match=message):
        Simulation(Scenario.load(scenario_file(text)))


def test_an_unknown_source_offers_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'meatpackers'"):
        Scenario.load("meatpacker")


def test_the_input_hash_follows_the_sales_and_not_the_row_order(shop):
    frame = shop()
    usual, backwards, other = (
        Scenario.from_frame(f).input_hash() for f in (frame, frame[::-1], frame.assign(sales=frame.sales + 1))
    )
    assert usual == backwards != other


@pytest.mark.parametrize("change", [{"data": {"drivers": ["price"]}}, {"seed": 99}])
def test_a_change_that_would_need_other_data_is_refused(change):
    with pytest.raises(InputError, match="when the scenario is loaded"):
        Scenario.load("meatpackers").changed(**change)


@pytest.mark.parametrize(("planned", "first_scored"), [(7, 60), (30, 40)])
def test_many_planned_days_do_not_crowd_out_the_scored_ones(shop, planned, first_scored):
    frame = shop(days=90, products=["wors"])
    frame.loc[90 - planned :, "sales"] = None
    assert Scenario.from_frame(frame).first_scored == first_scored


@pytest.mark.parametrize(
    "pool_size", [1, 2, 64], ids=["beside one series", "beside one branch", "beside all"]
)
def test_a_new_branch_starts_from_its_products_middle_sales_whatever_its_pool(
    shop, replay, monkeypatch, pool_size
):
    monkeypatch.setattr("babe_sim.scenario.pools.POOL_SERIES", pool_size)
    usual = shop().assign(sales=lambda rows: rows["product"].map({"pies": 10.0, "wors": 200.0}))
    old = [
        usual.assign(branch=name, sales=usual.sales * size) for name, size in (("A", 0.5), ("B", 1), ("C", 3))
    ]
    new = usual[usual.date >= "2024-03-01"].assign(branch="Bay", sales=7)
    ledger = replay(pd.concat([*old, new]), models="naive").forecasts
    assert ledger.query("branch == 'Bay'").forecast.head(2).tolist() == [10, 200]
