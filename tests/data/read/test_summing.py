import numpy as np
import pandas as pd
import pytest
from typer import BadParameter

from babe_sim import Scenario
from babe_sim.cli.app import app
from babe_sim.data.drivers.leaks import without_leaks
from babe_sim.data.read import read_history
from babe_sim.errors import InputError

NAN = np.nan


def days(first="2024-01-01", last="2024-01-28", **columns):
    """1 January 2024 was a Monday."""
    return pd.DataFrame({"date": pd.date_range(first, last), "sales": 100.0} | columns)


def driver(history, name):
    at = [each.name for each in history.drivers].index(name)
    levels, values = history.drivers[at].levels, history.values[0, :, at]
    return [levels[int(each)] for each in values] if levels else values.tolist()


@pytest.mark.parametrize(
    ("period", "rule", "label"),
    [
        ("week", "W-MON", "left"),
        ("week-ending", "W-SUN", "right"),
        ("Week ending Sat", "W-SAT", "right"),
        ("week-starting-sunday", "W-SUN", "left"),
        ("month", "MS", "left"),
    ],
)
def test_whole_periods_are_summed_as_pandas_does_and_the_ends_are_left_out(period, rule, label):
    frame = days("2024-01-10", "2024-04-17", sales=np.arange(99) - 9.5)
    expected = frame.resample(rule, on="date", label=label, closed=label).sales.sum().iloc[1:-1]
    history = Scenario.from_frame(frame, data={"period": period}).history
    assert history.dates.tolist() == expected.index.date.tolist()
    assert (history.sales[0].tolist(), history.past) == (expected.tolist(), len(expected))
    assert [note.split()[1] for note in history.notes] == ["first", "last"]


def test_till_lines_are_summed_too():
    history = read_history(pd.concat([days(), days()]), sum_lines=True, period="week")
    assert history.sales.tolist() == [[1400] * 4]


def test_a_series_that_begins_or_ends_within_a_week_has_no_sum_for_it():
    frame = pd.concat([days(product="a"), days("2024-01-03", "2024-01-24", product="b")])
    np.testing.assert_array_equal(read_history(frame, period="week").sales, [[700] * 4, [NAN, 700, 700, NAN]])


@pytest.mark.parametrize("sundays", ["without rows", "closed", "empty"])
def test_days_off_and_holidays_lower_the_days_open_of_whole_weeks(sundays):
    frame = days(last="2024-02-03")
    off = frame.date.dt.day_of_week == 6
    frame = {
        "without rows": frame[~off],
        "closed": frame.assign(open=~off),
        "empty": frame.assign(sales=frame.sales.mask(off)),
    }[sundays]
    history = read_history(frame[frame.date != "2024-01-17"], period="week")
    assert history.sales[0, -4:].tolist() == [600, 500, 600, 600]
    assert driver(history, "days_open")[-4:] == [6, 5, 6, 6]


def test_one_products_empty_cell_or_lost_row_or_a_long_gap_makes_a_week_unknown():
    frames = [
        days(branch="a", product="a"),
        days(branch="a", product="b").drop(9),
        days(branch="a", product="c", sales=[100] * 9 + [None] + [100] * 18),
        days(branch="c", product="a").drop(range(7, 14)),
    ]
    history = read_history(pd.concat(frames), period="week")
    np.testing.assert_array_equal(history.sales[1:], [[700, NAN, 700, 700]] * 3)
    assert history.open.all()


@pytest.mark.parametrize(("period", "at", "days_open"), [("week", 5, 5), ("month", 1, 27)])
def test_a_branchs_empty_cells_count_as_closed_days_unless_they_are_said_to_be_unknown(period, at, days_open):
    frame = days(last="2024-02-29", sales=[100] * 37 + [None] * 2 + [100] * 21)
    history = read_history(frame, period=period)
    assert (history.sales[0, at], driver(history, "days_open")[at]) == (100 * days_open, days_open)
    assert np.isnan(read_history(frame, period=period, absent="unknown").sales[0, at])


def test_the_days_that_a_month_spares_are_not_among_its_open_ones():
    lacking = days(last="2024-01-31", product="a", sales=[100] * 9 + [None] + [100] * 21).drop(20)
    history = read_history(pd.concat([lacking, days(last="2024-01-31", product="b")]), period="month")
    assert (history.sales[0].tolist(), driver(history, "days_open")) == ([2900], [29])


def test_a_day_without_a_row_is_what_the_user_says():
    sums = (
        read_history(days().drop(9), period="week", absent=said).sales[0, 1] for said in ("zero", "unknown")
    )
    np.testing.assert_array_equal(list(sums), [600, NAN])


def test_a_week_of_closed_days_is_closed():
    history = read_history(days(open=[1] * 7 + [0] * 7 + [1] * 14), period="week")
    assert (history.open[0].tolist(), driver(history, "days_open")) == (
        [True, False, True, True],
        [7, 0, 7, 7],
    )


def test_holidays_are_counted_and_other_drivers_are_those_of_the_usual_open_day():
    frame = days(
        last="2024-01-14",
        open=[1, 1, 0, 1, 1, 1, 1] + [1] * 7,
        holiday=[0, 0, 1, 1] + [0] * 10,
        price=[2, 2, 0, 2, 5, 5, 5] + [0.1] * 7,
        promo=[1, 1, 0, 1] + [0] * 10,
        sky=["rain"] * 3 + ["sun"] * 5 + ["rain"] * 6,
        event=[None] * 9 + ["fair"] + [None] * 4,
    )
    history = read_history(frame, period="week")
    assert [driver(history, name) for name in ("holiday", "price", "promo", "sky", "event")] == [
        [2, 0],
        [3.5, 0.1],
        [0.5, 0],
        ["sun", "rain"],
        ["none", "fair"],
    ]


def test_planned_days_give_the_drivers_of_the_running_week_and_the_next():
    frame = days(
        last="2024-02-04", sales=[100] * 24 + [None] * 11, price=[2] * 28 + [3] * 7, open=[1] * 34 + [0]
    )
    history = read_history(frame, period="week")
    assert (history.past, np.isnan(history.sales[0, 3:]).all()) == (3, True)
    assert (driver(history, "price")[3:], driver(history, "days_open")[3:]) == ([2, 3], [7, 6])


def test_a_week_sold_out_if_over_a_third_of_its_days_did_and_has_its_last_days_leftover():
    leftover = [4, 0, 0, 0, 4, 4, 3, 0, 0, 2, 2, 2, 2, 2]
    history = read_history(days(last="2024-01-14", leftover=leftover), period="week")
    assert (history.sold_out.tolist(), history.leftover.tolist()) == ([[True, False]], [[3, 2]])
    with pytest.raises(InputError, match="every week sold out"):
        read_history(days(last="2024-04-28", sold_out=[1, 1, 1, 0, 0, 0, 0] * 17), period="week")


def test_columns_that_give_single_days_away_are_left_out_of_their_sums():
    sales, price = np.random.default_rng(0).integers(1, 50, (2, 28))
    history = read_history(days(sales=sales, price=price, till=sales * price), period="week")
    assert [each.name for each in without_leaks(history, 3).drivers][:-2] == ["days_open", "price"]


def test_later_days_change_no_earlier_sum():
    rng = np.random.default_rng(0)
    shops = [days(last="2024-03-31", branch=mean, sales=rng.poisson(mean, 91)) for mean in (1, 90)]
    frame = pd.concat(shops).assign(heat=rng.random(182)).query("sales > 0").sample(frac=0.95, random_state=0)
    last = pd.concat(shops).query("date == '2024-02-25'")
    frame = pd.concat([frame[frame.date != "2024-02-25"], last])
    early, whole = (read_history(each, period="week") for each in (frame[frame.date <= "2024-02-25"], frame))
    np.testing.assert_array_equal(early.sales, whole.sales[:, : early.past])
    np.testing.assert_array_equal(early.values, whole.values[:, : early.past])


def test_a_file_without_a_whole_period_is_refused():
    with pytest.raises(InputError, match="no month has sales for all its days"):
        read_history(days(), period="month")


def test_a_synthetic_market_cannot_be_summed():
    with pytest.raises(InputError, match="daily sales only"):
        Scenario.load("meatpackers", data={"period": "week"})


def test_a_length_given_to_periods_is_pointed_to_period():
    with pytest.raises(BadParameter, match="give --period week"):
        app(["forecast", "yaz", "--periods", "week"], standalone_mode=False)
