"""Which series share a pool."""

import numpy as np
import pytest

from babe_sim import Scenario
from babe_sim.data.history import History, Series
from babe_sim.scenario.pools import pools


def grouped(first_days, days=100):
    """The pools of series that are named by branch and product, such as "Ax", and begin on these days."""
    names = sorted(first_days)
    listed = np.arange(days) >= np.array([first_days[name] for name in names])[:, None]
    history = History(
        dates=np.datetime64("2024-01-01") + np.arange(days).astype("timedelta64[D]"),
        series=tuple(Series(*name) for name in names),
        drivers=(),
        sales=np.where(listed, 1.0, np.nan),
        values=np.empty((*listed.shape, 0)),
        open=listed,
        listed=listed,
        has_row=listed,
    )
    return [[names[row] for row in rows] for rows in pools(history)]


@pytest.fixture
def pairs(monkeypatch):
    monkeypatch.setattr("babe_sim.scenario.pools.POOL_SERIES", 2)
    monkeypatch.setattr("babe_sim.scenario.pools.GROWTH", 2)


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        pytest.param({"Bx": 14}, "Ax Ay Bx | By Bz", id="product before branch"),
        pytest.param({"Bw": 14}, "Ax Ay | Bw By Bz", id="branch before any"),
        pytest.param({"Cv": 14, "Dw": 14}, "Ax Ay Cv | By Bz Dw", id="any, and the emptiest"),
        pytest.param({"Cv": 14, "Cw": 14}, "Ax Ay Cv Cw | By Bz", id="a branch of new products"),
        pytest.param({"Cx": 14, "Cy": 14, "Cz": 14}, "Ax Ay Cx Cy | By Bz Cz", id="a branch of old products"),
        pytest.param({"Aw": 20, "Bw": 33}, "Aw Ax Ay | Bw By Bz", id="a young sibling is no kin"),
        pytest.param({"Aw": 20, "Bw": 34}, "Aw Ax Ay Bw | By Bz", id="a latecomer grows old"),
        pytest.param({"Bx": 13}, "Ax Ay | By Bz | Bx", id="too soon"),
        pytest.param(
            dict.fromkeys(["Cx", "Dx", "Ex", "Fx", "Gx", "Hx", "Ix"], 14) | {"Jx": 28},
            "Ax Ay Cx Dx | By Bz Ex Fx | Gx Hx | Ix Jx",
            id="full pools",
        ),
    ],
)
def test_a_latecomer_joins_its_nearest_older_kin(pairs, later, expected):
    founders = dict.fromkeys(["Ax", "Ay", "By", "Bz"], 0)
    assert " | ".join(map(" ".join, grouped(founders | later))) == expected


@pytest.mark.parametrize("days", [10, 40])
def test_a_planned_series_joins_its_kin_however_many_days_there_are(pairs, days):
    assert grouped({"Ax": 0, "Ay": 0, "Bx": days}, days) == [["Ax", "Ay", "Bx"]]


@pytest.mark.parametrize(("founders", "sizes"), [(2, [2]), (72, [72]), (73, [64, 9]), (130, [64, 66])])
def test_a_few_founders_too_many_stay_in_the_last_pool(founders, sizes):
    assert list(map(len, grouped({("A", str(product)): 0 for product in range(founders)}))) == sizes


def test_as_a_business_grows_nobody_moves_and_no_pool_is_too_large():
    rng = np.random.default_rng(0)
    opened, launched = (np.maximum(rng.integers(-50, 100, size), 0) for size in (30, 40))
    first_days = {(f"{b}", f"{p}"): max(opened[b], launched[p]) for b, p in np.ndindex(30, 40)}
    whole = grouped(first_days)
    assert max(map(len, whole)) == 256
    for days in range(1, 100, 7):
        begun = {name: day for name, day in first_days.items() if day < days}
        then = [[name for name in pool if name in begun] for pool in whole]
        assert grouped(begun, days) == list(filter(None, then))


def test_a_pool_stays_whole_when_it_is_replayed_without_the_others(shop, monkeypatch):
    monkeypatch.setattr("babe_sim.scenario.pools.POOL_SERIES", 1)
    scenario = Scenario.from_frame(shop())
    assert (len(scenario.pools), len(scenario.part(np.arange(2)).pools)) == (2, 1)
