import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from babe_sim import InputError, Scenario, Simulation
from babe_sim.models.protocol import FIELDS

FIELDS = list(FIELDS)
START = "2024-03-04"


@pytest.fixture
def last_week(shop, replay):
    """The last eight days' ledger of wors, which sells 100 a day but for an intervention on the second."""

    def run(**intervention):
        interventions = [{"start": START, "product": "wors", **intervention}]
        ledger = replay(
            shop().assign(sales=100), test_days=8, models="naive", interventions=interventions
        ).forecasts
        assert ledger.query("product == 'pies'").actual.tolist() == [100] * 8
        return ledger.query("product == 'wors'")

    return run


@pytest.mark.parametrize(
    ("intervention", "actuals"),
    [
        ({"kind": "shift", "factor": 0.7}, [100] + [70] * 7),
        ({"kind": "shift", "factor": 1.333, "end": "2024-03-05"}, [100, 133, 133] + [100] * 5),
        ({"kind": "ramp", "factor": 2, "end": "2024-03-07"}, [100, 125, 150, 175] + [200] * 4),
        ({"kind": "closure", "end": "2024-03-05"}, [100, np.nan, np.nan] + [100] * 5),
        ({"kind": "withdrawal"}, [100]),
        ({"kind": "launch"}, [100] * 7),
    ],
)
def test_an_intervention_changes_only_its_own_series_and_days(last_week, intervention, actuals):
    np.testing.assert_equal(last_week(**intervention).actual.tolist(), actuals)


def test_a_closure_is_forecast_and_a_shift_comes_as_a_surprise(last_week):
    assert last_week(kind="closure", end=START).forecast.tolist()[:3] == [100, 0, 100]
    assert last_week(kind="shift", factor=2).forecast.tolist()[:3] == [100, 100, 200]


def test_a_forced_driver_moves_the_forecasts_but_not_real_sales(shop, replay):
    on, off = (
        replay(
            shop(),
            test_days=7,
            models="regression",
            interventions=[{"kind": "driver", "start": START, "driver": "Promotion", "value": value}],
        ).forecasts
        for value in ("on", 0)
    )
    assert on.actual.equals(off.actual)
    assert (on.forecast - off.forecast).mean() == pytest.approx(12, abs=4)


@pytest.mark.parametrize(
    ("intervention", "factors"),
    [
        ({"kind": "driver", "value": 1}, [np.exp(0.5), 1]),
        ({"kind": "effect", "effect": 0}, [1, np.exp(-0.5)]),
    ],
)
def test_the_synthetic_market_answers_to_its_drivers(intervention, factors):
    usual = Scenario.load("meatpackers")
    change = {"start": "2024-01-01", "product": "wors", "driver": "promotion", **intervention}
    changed = usual.changed(interventions=[change]).with_interventions_applied()
    row = usual.history.series.index(("Claremont", "wors"))
    ratios = (changed.history.sales / usual.history.sales)[row]
    promoted = usual.history.values[row, :, [each.name for each in usual.history.drivers].index("promotion")]
    assert (ratios[:365] == 1).all()
    assert pd.Series(ratios[365:]).groupby(promoted[365:]).mean().tolist() == pytest.approx(factors, rel=0.01)
    growth = changed.truth.expected["median"].sum() / usual.truth.expected["median"].sum()
    assert growth == pytest.approx(changed.history.sales.sum() / usual.history.sales.sum(), rel=0.005)


@pytest.mark.parametrize(
    ("intervention", "message"),
    [
        ({"kind": "shift"}, "needs factor"),
        ({"kind": "closure", "factor": 2}, "takes no factor"),
        ({"kind": "shift", "factr": 2}, "Did you mean 'interventions.factor'"),
        ({"kind": "closure", "product": "wros"}, "intervention 1: no series.* Did you mean 'wors'"),
        ({"kind": "closure", "start": "2031-01-01"}, "Choose a day from 2024-01-01 to 2024-03-10"),
        ({"kind": "driver", "driver": "sky", "value": "snow"}, "no value 'snow'"),
        ({"kind": "effect", "driver": "heat", "effect": 0}, "only a synthetic"),
    ],
)
def test_an_impossible_intervention_is_refused(shop, intervention, message):
    with pytest.raises(InputError, match=message):
        Scenario.from_frame(shop(), interventions=[{"start": START, **intervention}])


def test_with_sales_three_days_late_no_forecast_changes_before_they_arrive(shop, replay):
    frame = shop()
    changed = frame.assign(sales=frame.sales.mask(frame.date == "2024-02-25", 9000))
    usual, other = (replay(f, horizon=2, knowledge={"late_days": 3}).forecasts for f in (frame, changed))
    issued = usual.date - pd.to_timedelta(usual.horizon - 1, unit="D")
    differs = (usual[FIELDS] != other[FIELDS]).any(axis=1)
    assert issued[differs].min() == pd.Timestamp("2024-02-29")
    assert usual.date[usual.actual.isna()].min() == pd.Timestamp("2024-03-08")


def test_a_driver_known_afterwards_is_learnt_from_but_never_seen_ahead(shop, replay):
    frame = shop(products=["wors"])
    flipped = frame.assign(promotion=frame.promotion.mask(frame.index == 60, 1 - frame.promotion))
    usual, other = (replay(f, knowledge={"afterwards": ["promotion"]}).forecasts for f in (frame, flipped))
    assert usual.date[(usual[FIELDS] != other[FIELDS]).any(axis=1)].min() > frame.date[60]


def test_a_forecast_column_stands_in_for_its_driver(shop, replay):
    frame = shop(products=["wors"])
    knowledge = {"forecasts": {"promotion": "planned"}}
    right, wrong = (
        replay(frame.assign(planned=planned), models="regression", knowledge=knowledge)
        for planned in (frame.promotion, 1 - frame.promotion)
    )
    plain = replay(frame, models="regression").forecasts
    assert_frame_equal(right.forecasts, plain)
    assert_frame_equal(wrong.hindsight, plain)
    assert wrong.metrics.mae[0] > 1.5 * right.metrics.mae[0]


def test_a_fork_carries_on_alike_and_never_affects_its_parent(shop):
    scenario = Scenario.from_frame(shop(), horizon=2, knowledge={"late_days": 1})
    expected, parent = Simulation(scenario).run(), Simulation(scenario)
    parent.run(until="2024-03-01")
    same, shocked = parent.fork(), parent.fork([{"kind": "shift", "start": START, "factor": 3}])
    assert shocked.run().forecasts.actual.max() > 2 * expected.forecasts.actual.max()
    for results in (same.run(), parent.run()):
        for table in ("forecasts", "metrics", "rankings", "growth", "receipts", "effects", "hindsight"):
            assert_frame_equal(getattr(results, table), getattr(expected, table), check_exact=True)
    with pytest.raises(InputError, match="would change the past"):
        parent.fork([{"kind": "closure", "start": START}])


def test_a_look_at_the_coming_days_gives_the_next_steps_forecasts(shop):
    simulation = Simulation(Scenario.from_frame(shop(), horizon=3))
    simulation.run(until="2024-03-01")
    coming = simulation.coming(3).forecasts
    issued = simulation.run().forecasts.merge(coming[["date", "horizon"]].drop_duplicates())
    assert_frame_equal(coming.drop(columns="actual"), issued.drop(columns="actual"))
