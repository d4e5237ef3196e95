"""Pages and studies go by what the registry says of a model, and not by its name."""

from dataclasses import replace

import pytest

from babe_sim import Scenario, study
from babe_sim.models.registry import MODELS
from babe_sim.report.pages.study import study_page
from babe_sim.report.run.page import run_page

# Each keeps its place in the alphabet, by which some tables are sorted.
NAMES = {"dynamic": "dynamo", "classic": "classy"}


@pytest.fixture(autouse=True)
def registered(monkeypatch):
    for old, new in NAMES.items():
        monkeypatch.setitem(MODELS, new, MODELS[old])


def renamed(table):
    return table.replace({"model": NAMES}, regex=True)


def words(page):
    return str(page).partition("</main>")[0].split()


def words_renamed(page):
    return [word.replace("dynamic", "dynamo").replace("classic", "classy") for word in words(page)]


def test_models_under_new_names_get_the_same_run_page(shop, replay):
    results = replay(shop(40, ["pies"]), models="classic,dynamic")
    tables = {"forecasts": renamed(results.forecasts), "without_weather": renamed(results.without_weather)}
    other = replace(results, models=("classy", "dynamo"), **tables)
    vars(other)["metrics"] = renamed(results.metrics)
    assert words(run_page(other)) == words_renamed(run_page(results))


def test_models_under_new_names_get_the_same_study_page(shop):
    found = study("folds", Scenario.from_frame(shop(40, ["pies"]), models="dynamic,regression"), folds=2)
    tables = {"forecasts": renamed(found.forecasts), "metrics": renamed(found.metrics)}
    other = replace(found, models=("dynamo", "regression"), **tables)
    assert words(study_page(other)) == words_renamed(study_page(found))
