import json

import pandas as pd
import pytest

from babe_sim import Scenario, study, write_study
from babe_sim.report.figures.theme import model_lines
from babe_sim.report.pages.study import _by_horizon, overview, study_page

CONTRACT = ["split", "horizon", "model_a", "model_b", "metric", "test", "statistic", "p_value"]


def test_a_length_study_writes_its_files_opens_with_the_answers_and_names_what_it_skipped(shop, tmp_path):
    write_study(study("length", Scenario.from_frame(shop(50), models="classic,regression")), tmp_path)
    files = json.loads((tmp_path / "run.json").read_text(encoding="utf-8"))["files"]
    assert files == ["curve.csv", "forecasts.parquet", "metrics.csv", "report.html", "tests.csv"]
    assert list(pd.read_csv(tmp_path / "tests.csv"))[:8] == CONTRACT
    opening = (tmp_path / "report.html").read_text(encoding="utf-8").partition("</header>")[0]
    assert "How much history do I need?" in opening
    assert "“last 12 months” was skipped" in opening


def test_only_folds_that_saw_later_days_are_marked_and_the_overview_agrees_with_the_metrics(shop):
    found = study("folds", Scenario.from_frame(shop(40), models="regression,naive", horizon=2), folds=2)
    table = overview(found)
    assert list(table.index) == ["fold 1 (trained on later days)", "fold 2", "forward 2"]
    overall = found.metrics.query("branch == '' and horizon == 1 and model == 'regression'")
    assert table.regression.tolist() == pytest.approx(overall.mae.tolist())
    assert "fold 1 (trained on later days)" in study_page(found)


def test_hard_last_days_do_not_make_the_error_rise_with_the_horizon(shop):
    frame = shop(50, ["pies"]).assign(sales=[10.0] * 45 + [30.0] * 5)
    found = study("history", Scenario.from_frame(frame, models="naive"), count=3, gap=5)
    figure = _by_horizon(found, model_lines(found.models))
    assert list(figure["data"][0]["y"]) == overview(found).naive.tolist() == [20, 20, 20]
    assert figure["layout"]["xaxis"]["ticktext"] == ["1–5", "6–10", "11–15"]


def test_a_horizon_that_reaches_back_beyond_the_first_day_leaves_its_days_out_for_all(shop):
    frame = shop(30, ["pies"]).assign(sales=[10.0] * 14 + [30.0] + [10.0] * 15)
    found = study("holdout", Scenario.from_frame(frame, models="seasonal-naive", test_days=16, horizon=16))
    line = _by_horizon(found, model_lines(found.models))["data"][0]
    # Without the 15th day, the only miss one day ahead is that of 20 a week later.
    assert line["y"][0] == pytest.approx(20 / 15, abs=0.01)


def test_historical_models_keep_names_as_text_and_say_when_series_are_left_out(shop, monkeypatch):
    monkeypatch.setattr("babe_sim.report.pages.study.MOST_SERIES", 1)
    frame = shop(40, products=("<img src=x>", "<img src=y>"))
    page = study_page(study("history", Scenario.from_frame(frame, models="regression,naive"), count=2, gap=5))
    assert "<img src=x>" not in page
    assert "&lt;img src=" in page
    assert "1 of 2 series" in page


@pytest.mark.parametrize("kind", ["holdout", "folds", "length", "history"])
def test_one_model_of_a_shop_that_sells_nothing_still_gets_a_report(kind, shop):
    scenario = Scenario.from_frame(shop(40).assign(sales=0.0), models="naive", test_days=3)
    assert "nothing to be tested against" in study_page(study(kind, scenario, folds=2))
