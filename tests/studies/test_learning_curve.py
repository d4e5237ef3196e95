"""The learning curve: what each forecast has seen, and what is said of curves whose shape is known."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from babe_sim import Forecast, InputError, Scenario, Simulation, study
from babe_sim.environment.split import Split
from babe_sim.studies.learning_curve import Resamples, enough_history
from babe_sim.studies.windows import Windows


class Mean:
    """Forecasts the mean of all that it has learnt."""

    def __init__(self):
        self.sales = []

    def learn(self, observation):
        self.sales.append(observation.sales)

    def forecast(self, days):
        return Forecast.around(np.full(len(days), np.mean(self.sales or [0])))


def curve_rows(found):
    rows = found.forecasts[found.forecasts.split.isin(found.splits.query("family == 'learning curve'").split)]
    return rows.assign(origin=rows.date - pd.to_timedelta(rows.horizon - 1, "D"))


def of_mean(frame, lengths=None, frozen=False, **settings):
    scenario = Scenario.from_frame(frame, models="mean", **settings)
    return study("length", scenario, lengths=lengths, frozen=frozen, forecasters={"mean": Mean})


def daily(sales):
    return pd.DataFrame({"date": pd.date_range("2020-01-01", periods=len(sales)), "sales": sales})


@pytest.mark.parametrize(
    ("days", "origins", "step", "lengths"),
    [
        (50, 3, 7, (14,)),
        (365, 26, 7, (14, 28, 56, 112)),
        (730, 26, 14, (14, 28, 56, 112)),
        (1900, 26, 14, (14, 28, 56, 112, 224, 364, 728)),
    ],
)
def test_origins_reach_the_last_week_and_longer_files_get_longer_lengths(days, origins, step, lengths):
    windows = Windows.of(Scenario.from_frame(daily(np.arange(days) % 9)))
    assert windows.origins.tolist() == [days - 7 - step * back for back in range(origins)][::-1]
    assert windows.lengths == lengths


def test_each_forecast_has_learnt_just_its_window_of_reported_days_at_the_same_origins():
    late = {"late_days": 3}
    found = of_mean(daily(np.arange(500.0)), [14, 28], frozen=True, knowledge=late, origin_every=5)
    rows = curve_rows(found)
    last_known = (rows.origin - pd.Timestamp("2020-01-01")).dt.days - 4
    days = rows.split.map({"14 training days": 14, "28 training days": 28}).fillna(last_known + 1)
    # Each day sold its own number, so a window's mean is its middle.
    assert rows.forecast.tolist() == pytest.approx((last_known - (days - 1) / 2).tolist())
    assert rows.groupby(["split", rows.date.dt.day_of_week]).actual.count().tolist() == [26] * 21
    assert rows.groupby("origin").size().tolist() == [21] * 26
    assert (rows.origin.max() - rows.origin.min()).days == 350


def test_a_shared_replay_equals_one_of_its_own_whatever_was_sold_outside_the_window(shop):
    frame = shop(days=63)
    settings = {"models": "dynamic,classic,regression+adjustment", "test_days": 21}
    found = study("length", Scenario.from_frame(frame, **settings), lengths=[14, 28])
    # The replay that begins on day 28 forecasts on day 42, after 14 days, and then on day 56.
    day, days = np.tile(np.arange(63), 2), np.arange(63)
    other = frame.assign(sales=frame.sales.where((day >= 28) & (day < 56), 999))
    split = Split(days[28:], days[56:], days[56:57], 7, common_training=days[:42])
    alone = Simulation(Scenario.from_frame(other, **settings), split=split, detail="scores").run().forecasts
    shared = curve_rows(found).query("split == '28 training days' and origin >= '2024-02-26'")
    columns = alone.columns.drop("actual")
    assert_frame_equal(shared[columns].reset_index(drop=True), alone[columns], check_exact=True)


def test_a_test_of_the_last_months_has_the_ledger_and_metrics_of_a_holdout(shop):
    scenario = Scenario.from_frame(shop(days=182), models="seasonal-naive", horizon=2)
    found, alone = study("length", scenario, lengths=[14]), study("holdout", scenario.changed(test_days=91))
    for table, expected in (found.forecasts, alone.forecasts), (found.metrics, alone.metrics):
        rows = table[table.split == "last 3 months"].reset_index(drop=True)
        assert_frame_equal(rows.drop(columns="split"), expected.drop(columns="split"))


def test_a_series_is_scored_only_once_it_has_the_longest_length_and_a_shift_reaches_its_actuals(shop):
    changes = [
        {"kind": "launch", "product": "wors", "start": "2024-01-29"},
        {"kind": "shift", "factor": 2, "start": "2024-03-04"},
    ]
    found = of_mean(shop().assign(sales=10.0), [14, 28], test_days=28, interventions=changes)
    rows = curve_rows(found)
    assert set(rows[rows["product"] == "wors"].groupby("split").origin.min()) == {pd.Timestamp("2024-02-26")}
    assert rows.actual.tolist() == np.where(rows.date >= "2024-03-04", 20, 10).tolist()
    assert "1 of 2 series began late" in found.skipped[-1]


def test_an_origin_with_a_closed_window_or_week_is_left_out_for_all_lengths(shop):
    closure = {"kind": "closure", "start": "2024-02-12", "end": "2024-02-25"}
    rows = curve_rows(of_mean(shop(), test_days=35, interventions=[closure]))
    assert {tuple(each.dt.strftime("%m-%d").unique()) for _, each in rows.groupby("split").origin} == {
        ("02-05", "03-04")
    }


def test_a_longer_horizon_is_forecast_in_whole_weeks(shop):
    assert set(curve_rows(of_mean(shop(), horizon=10)).horizon) == set(range(1, 15))


def test_lengths_that_cannot_be_tried_get_a_reason(shop):
    assert "“364 training days” was skipped: the first origin has 35" in of_mean(shop(), [364]).skipped[-1]
    assert "needs 21 days of history, and then 7" in of_mean(shop(days=20)).skipped[-1]
    with pytest.raises(InputError, match="14 days or more"):
        of_mean(shop(), [0])


def test_where_sales_change_their_level_more_history_hurts_a_mean():
    noise = np.random.default_rng(0).normal(0, 3, 400)
    answer = of_mean(daily(100 + 50 * (np.arange(400) // 130 % 2) + noise), [14, 56]).answers[2]
    assert "For mean, more history clearly hurts. The best length is 14 days" in answer


@pytest.mark.parametrize(
    ("factors", "phrases"),
    [
        ((1.5, 1.2, 1.01, 1), ["clearly helps.", "best length is 112 days", "best, 56 days are enough."]),
        ((1.5, 1, 1.1, 1.3), ["clearly helps up to 28 days, and then clearly hurts", "No shorter length"]),
        ((1, 1.1, 1.2, 1.3), ["history clearly hurts.", "wins 100%", "With 112 days it has 30.0% more"]),
        ((1.02, 1.01, 1.01, 1), ["helps a little.", "14 days are enough"]),
        ((1, 1, 1, 1), ["the curve is level", "best length is 14 days, and wins 25%"]),
        ((1.001, 1.5, 1.5, 1), ["within 3%: with 56 days it has 50.0% more error"]),
    ],
)
def test_a_curve_of_known_shape_is_described_as_such(factors, phrases):
    errors = pd.DataFrame(np.outer(np.random.default_rng(0).uniform(4, 6, 26), factors))
    words = enough_history("it", errors, {at: f"{14 * 2**at} days" for at in errors}, seed=0)
    assert [phrase for phrase in phrases if phrase not in words] == []


def test_a_length_that_is_merely_not_shown_to_be_worse_is_not_called_enough():
    errors = pd.DataFrame({"a": 5.05 + np.repeat([2, -2, -2, 2], 7), "b": 5.0})
    words = enough_history("it", errors, {"a": "14 days", "b": "28 days"}, seed=0)
    assert "looks level" in words
    assert "14 days may be enough, but that is not shown" in words


def test_between_equally_good_lengths_about_one_interval_in_twenty_leaves_out_zero():
    origins, errors = Resamples(26, seed=0), np.random.default_rng(0).gamma(20, size=(400, 2, 26))
    assert 0.02 < np.mean([origins.effect(*pair).is_clear for pair in errors]) < 0.08
