"""The rivals. Those whose extras are missing are skipped: `make test-rivals` has them all."""

import json
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy.stats import norm

from babe_sim import InputError, Scenario, check_forecaster, forecast
from babe_sim.data.history import Driver, Series
from babe_sim.models.protocol import FIELDS, LEVELS, DriverWindow, PanelObservation, Setup
from babe_sim.models.registry import MODELS
from babe_sim.models.rivals import chronos_weights
from babe_sim.models.rivals.features import Cases, Features
from babe_sim.models.rivals.past import Grid
from babe_sim.models.rivals.settings import ChronosSettings, LightGBMSettings

FIELDS = list(FIELDS)
RIVALS = [name for name, model in MODELS.items() if model.requires]
WEEK = np.array([20.0, 22, 24, 26, 40, 60, 10])


def needs(name):
    return pytest.mark.skipif(not find_spec(MODELS[name].requires), reason="`make test-rivals` runs this.")


def rivals(*names):
    return pytest.mark.parametrize("name", [pytest.param(n, marks=needs(n)) for n in names or RIVALS])


class Bench:
    """A rival that is taught and asked by hand, with one numeric driver."""

    def __init__(self, name, series=1, settings=None, **setup):
        everyone = tuple(Series("Bay", str(n)) for n in range(series))
        self.setup = Setup(everyone, (Driver("promotion"),), 7, settings, **setup)
        self.model, self.is_panel = MODELS[name].forecaster(self.setup), MODELS[name].is_panel

    def window(self, start, promotion):
        values = np.tile(np.array(promotion, float)[:, None], (len(self.setup.series), 1, 1))
        dates = np.datetime64("2024-01-01") + start + np.arange(len(promotion))
        return DriverWindow(start, dates, self.setup.drivers, values, np.ones(values.shape[:2], bool))

    def teach(self, sales, promotion=None):
        for day, sold in enumerate(np.atleast_2d(sales).T):
            window = self.window(day, [0 if promotion is None else promotion[day]])
            if not np.isnan(sold).all():
                period = PanelObservation(window, sold)
                self.model.learn(
                    period if self.is_panel else period._replace(day=window.of(0), sales=sold[0])
                )
        return self

    def ask(self, start, promotion):
        window = self.window(start, promotion)
        return self.model.forecast(window if self.is_panel else window.of(0))


def weekly_sales(days, series=1, sd=1.0):
    return np.resize(WEEK, days) + np.random.default_rng(0).normal(0, sd, (series, days))


@rivals()
def test_a_rival_keeps_the_contract(shop, name):
    quick = Scenario.from_frame(shop(days=50), lightgbm={"trees": 3})
    assert check_forecaster(name, quick) is None


@rivals()
def test_a_long_window_after_a_gap_keeps_to_the_weekdays(name):
    sales = weekly_sales(140)
    sales[:, 2::7] = np.nan  # Closed on Wednesdays.
    forecast = Bench(name).teach(sales).ask(143, np.zeros(18)).forecast.ravel()
    days = np.arange(143, 161) % 7
    assert forecast[days != 2] == pytest.approx(WEEK[days[days != 2]], rel=0.15, abs=3)


@rivals()
def test_further_levels_get_the_quantiles_of_the_noise(name):
    levels = np.array([*LEVELS, 0.05, 0.5, 0.95])
    month = norm.ppf((np.arange(30) + 0.5) / 30, 100, 10)  # So that any stretch has the same spread.
    sales = np.random.default_rng(0).permuted(np.tile(month, (10, 1)), axis=1).ravel()
    few_trees = LightGBMSettings(trees=10) if name == "lightgbm" else None  # There is only noise to fit.
    answer = Bench(name, 1, few_trees, levels=levels).teach(sales).ask(300, np.zeros(7))
    errors = (answer.quantiles - answer.forecast[..., None]).reshape(7, -1).mean(axis=0)
    assert errors == pytest.approx(norm.ppf(levels, scale=10), abs=4)
    assert answer.mean == pytest.approx(answer.forecast, abs=2)


@rivals("lightgbm", "chronos-2")
def test_a_promotion_is_forecast_where_known_and_widens_the_interval_where_not(name):
    promotion = np.random.default_rng(1).binomial(1, 0.5, 200)
    bench = Bench(name).teach(weekly_sales(200) + 30 * promotion, promotion)
    off, on, unknown = (bench.ask(200, [value]) for value in (0, 1, np.nan))
    assert (off.forecast.item(), on.forecast.item()) == pytest.approx((40, 70), abs=6)
    assert np.ptp(unknown.quantiles) > 20 > np.ptp(on.quantiles)


@rivals("lightgbm", "chronos-2")
def test_a_series_that_has_not_begun_changes_nothing_for_the_others(name):
    sales, quick = weekly_sales(40, series=2), LightGBMSettings(trees=10) if name == "lightgbm" else None
    alone = Bench(name, 2, quick).teach(sales).ask(40, np.zeros(3))
    joined = Bench(name, 3, quick).teach(np.insert(sales, 0, np.nan, axis=0)).ask(40, np.zeros(3))
    np.testing.assert_array_equal(np.dstack(joined[:4])[1:], np.dstack(alone[:4]))


@rivals()
def test_grams_give_a_thousand_times_the_forecasts_of_kilograms(shop, replay, name):
    frame, settings = shop(days=40), {"models": name, "test_days": 2, "lightgbm": {"trees": 10}}
    grams = frame.assign(sales=1000 * frame.sales)
    small, large = (replay(each, **settings).forecasts[FIELDS] for each in (frame, grams))
    assert_frame_equal((1000 * small).assign(on_sale=small.on_sale), large, rtol=1e-4)


@rivals()
@pytest.mark.parametrize("sales", [0.0, 0.1])
def test_constant_sales_are_forecast_exactly(name, sales):
    answer = Bench(name).teach(np.full(30, sales)).ask(30, np.zeros(2))
    assert np.concatenate(answer[:4], axis=None) == pytest.approx(sales, abs=1e-6)


@pytest.mark.parametrize("lead", [1, 7, 8, 364, 365])
def test_sales_and_drivers_after_the_origin_change_no_feature(lead):
    rng, origin = np.random.default_rng(0), 380
    usual = Grid(0, rng.random((1, 800)), rng.random((1, 800, 1)))
    changed = Grid(0, usual.sales.copy(), usual.values.copy())
    changed.sales[:, origin + 1 :] = changed.values[:, origin + 1 :] = 99
    case = Cases.of(usual, *np.array([[0], [origin + lead], [lead]]))
    np.testing.assert_array_equal(*(Features(grid, np.array([False]))(case) for grid in (usual, changed)))


@needs("lightgbm")
def test_lightgbm_fits_nothing_until_it_is_asked_and_then_only_once(monkeypatch):
    import lightgbm

    fits, train = [], lightgbm.train
    monkeypatch.setattr(lightgbm, "train", lambda *given: fits.append(1) or train(*given))
    bench = Bench("lightgbm", settings=LightGBMSettings(trees=2)).teach(weekly_sales(420))
    assert not fits
    for day in (420, 421):
        bench.ask(day, np.zeros(7))
    assert len(fits) == 2  # The current fit, and an earlier one for the quantiles.


@needs("autoets")
def test_autoets_takes_in_the_first_zero_after_growth_by_factors():
    sales = weekly_sales(200) * np.linspace(1, 9, 200)
    sales[0, -2] = 0
    answer = Bench("autoets").teach(sales).ask(200, np.zeros(7))
    assert answer.forecast.sum() == pytest.approx(9 * WEEK.sum(), rel=0.35)
    assert (np.ptp(answer.quantiles, axis=1) > 0).all()


@pytest.fixture
def no_hub(monkeypatch):
    """Every download fails, and is noted."""
    asked = []

    def fail(*names):
        asked.append(names)
        raise OSError("No route to host")

    chronos_weights.pipeline.cache_clear()
    monkeypatch.setattr("huggingface_hub.hf_hub_download", fail)
    return asked


@pytest.fixture
def tiny_chronos(tmp_path):
    """A folder with a small untrained model."""
    from chronos.chronos2 import Chronos2CoreConfig, Chronos2Model

    patches = dict.fromkeys(["input_patch_size", "input_patch_stride", "output_patch_size"], 16)
    forecasting = {
        "context_length": 2048,
        "use_reg_token": True,
        "quantiles": np.round(np.arange(1, 10) / 10, 1).tolist(),
        **patches,
    }
    sizes = {"d_model": 16, "d_kv": 8, "d_ff": 16, "num_layers": 1, "num_heads": 2}
    Chronos2Model(Chronos2CoreConfig(chronos_config=forecasting, **sizes)).save_pretrained(tmp_path)
    return tmp_path


def chronos_from(folder):
    settings = ChronosSettings(folder=folder and str(folder))
    return Bench("chronos-2", settings=settings).teach(weekly_sales(20)).ask(20, [0])


@needs("chronos-2")
def test_a_folders_code_and_adapters_are_ignored(tiny_chronos, no_hub):
    usual, config = chronos_from(tiny_chronos), tiny_chronos / "config.json"
    (tiny_chronos / "own.py").write_text("raise SystemExit('The folder ran code.')")
    (tiny_chronos / "adapter_config.json").write_text("{}")
    code = {"auto_map": {"AutoConfig": "own.Config"}, "attn_implementation": "own"}
    config.write_text(json.dumps(json.loads(config.read_text()) | code))
    chronos_weights.pipeline.cache_clear()
    np.testing.assert_equal(chronos_from(tiny_chronos), usual)
    assert not no_hub


@needs("chronos-2")
@pytest.mark.parametrize("file", chronos_weights.FILES)
def test_a_damaged_file_is_refused(tiny_chronos, file):
    (tiny_chronos / file).write_text("damaged")
    with pytest.raises(InputError, match="does not hold a Chronos-2 model"):
        chronos_from(tiny_chronos)


@needs("chronos-2")
def test_pickled_weights_are_refused(tiny_chronos):
    (tiny_chronos / "model.safetensors").rename(tiny_chronos / "pytorch_model.bin")
    with pytest.raises(InputError, match=r"has no model\.safetensors"):
        chronos_from(tiny_chronos)


@needs("chronos-2")
def test_a_folder_that_is_not_there_is_not_downloaded(no_hub):
    with pytest.raises(InputError, match=r"\[chronos\] folder: .* has no config\.json"):
        chronos_from("amazon/chronos-2")
    assert not no_hub


@needs("chronos-2")
def test_a_failed_download_names_the_remedy(no_hub):
    with pytest.raises(
        InputError, match=r"Could not download .*No route to host.*`folder` under \[chronos\]"
    ):
        chronos_from(None)


def test_a_typo_does_not_lift_lightgbm_and_a_slow_sellers_mean_is_its_rate(shop):
    frame = shop(days=200, products=["pies", "slow"])
    frame.loc[200:, "sales"] = np.random.default_rng(0).poisson(0.3, 200)
    typo = frame.assign(sales=frame.sales.mask(frame.index == 188, 6000))
    clean, spoilt = (
        forecast(Scenario.from_frame(each, models="lightgbm")).table.groupby("product")["mean"].mean()
        for each in (frame, typo)
    )
    assert spoilt.pies == pytest.approx(clean.pies, rel=0.15)
    assert clean.slow == pytest.approx(frame.sales[200:].mean(), rel=0.3)


@rivals()
def test_a_rival_learns_the_season_of_monthly_sales(name, replay):
    dates = pd.date_range("2018-01-01", periods=72, freq="MS")
    usual = np.where(dates.month == 12, 200, 100)
    sales = pd.DataFrame({"date": dates, "sales": usual + np.random.default_rng(0).normal(0, 3, 72)})
    last = replay(sales, models=name, test_days=2, horizon=2, origin_every=2).forecasts
    np.testing.assert_allclose(last.forecast, [100, 200], rtol=0.2)
