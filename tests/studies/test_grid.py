from datetime import date

import numpy as np
import pandas as pd
import pytest

from babe_sim import InputError, Scenario, sweep
from babe_sim.studies.grid import Grid

VAN = {"kind": "shift", "start": "2024-03-01", "factor": 0.5}


@pytest.fixture
def scenario(shop):
    return Scenario.from_frame(shop(products=["101", "pies"]), models="naive", interventions=[VAN])


@pytest.mark.parametrize(
    ("key", "given", "values"),
    [
        ("classic.forgetting", "1, .9,1.0", [0.9, 1]),
        ("classic.bins", np.arange(2, 4), [2, 3]),
        ("interventions.0.end", "2024-03-05,none", [date(2024, 3, 5), None]),
        ("interventions.0.start", pd.date_range("2024-03-01", periods=1), [date(2024, 3, 1)]),
        ("interventions.0.product", "pies,101", ["pies", "101"]),
        ("interventions.0.label", "'a, b',O'Hare", ["a, b", "O'Hare"]),
        ("data.sum_lines", "True,false", [False, True]),
        ("models", "naive,[classic, naive]", ["naive", ["classic", "naive"]]),
        ("knowledge.afterwards", "[],heat", [[], ["heat"]]),
        ("knowledge", "{late_days=2, afterwards=[sky]}", [{"late_days": 2, "afterwards": ["sky"]}]),
        ("knowledge.forecasts.heat", "guess", ["guess"]),
    ],
)
def test_values_are_read_as_their_key_takes_them(scenario, key, given, values):
    assert Grid.of(scenario, {key: given}, 1).values == {key: values}


@pytest.mark.parametrize(
    ("vary", "count", "message"),
    [
        ({"classic.forgeting": [1]}, 1, "Did you mean 'classic.forgetting'"),
        ({"factor": [1]}, 1, "'interventions.0.factor'"),
        ({"interventions.1.factor": [1]}, 1, "has no entry 1. Count from 0 to 0"),
        ({"classic.forgetting": [1, 2]}, 1, "With classic.forgetting = 2: .*less than or equal to 1"),
        ({"interventions.0.start": "2024-03-01,2031-01-01"}, 1, "With interventions.0.start = 2031-01-01"),
        ({"test_days": [7, 69]}, 1, "too little history"),
        ({"models": "naive,clasic"}, 1, "Did you mean 'classic'"),
        ({"classic": [{}], "classic.bins": [3]}, 1, "classic.bins is a part of classic"),
        ({"market.noise": [0.1]}, 1, "has recorded sales"),
        ({"seed": [1, 2]}, 2, "Leave out one"),
        ({"seed": [-1]}, 1, "seed cannot be -1"),
        ({"horizon": ""}, 1, "has no values"),
        ({"horizon": 3}, 1, "as a list"),
        ({"models": "[naive"}, 1, "without its partner"),
        ({"horizon": range(1, 31), "test_days": range(1, 31)}, 1, "limit of 500 combinations"),
        ({"horizon": range(1, 10**12)}, 1, "limit of 500 combinations"),
        ({}, 10**12, "limit of 10,000 replays"),
    ],
)
def test_a_bad_grid_is_refused_before_any_replay(scenario, monkeypatch, vary, count, message):
    monkeypatch.setattr("babe_sim.studies.replays._replayed", lambda job: pytest.fail("It began."))
    with pytest.raises(InputError, match=message):
        sweep(scenario, vary, count)


def test_a_reading_key_can_be_unset_and_the_file_is_read_again(shop, tmp_path):
    shop().to_csv(tmp_path / "sales.csv", index=False)
    scenario = Scenario.load(tmp_path / "sales.csv", data={"drivers": ["heat"]})
    grid = Grid.of(scenario, {"data.drivers": "none,[]"}, 1)
    every, no = ({d.name for d in next(grid.scenarios(c, [0])).history.drivers} for c in grid.combinations)
    assert every - no == {"heat", "promotion", "sky"}
