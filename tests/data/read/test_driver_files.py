import numpy as np
import pandas as pd
import pytest

from babe_sim.data.read import read_history
from babe_sim.data.read.driver_files import add_drivers
from babe_sim.data.tables.dates import Spelling
from babe_sim.errors import InputError


@pytest.fixture
def join(tmp_path):
    """Join text to four days of sales at two branches."""
    days = pd.date_range("2024-01-01", periods=4)
    sales = pd.DataFrame({"date": [*days, *days], "branch": ["North"] * 4 + ["South"] * 4, "sales": 5})
    history = read_history(sales.assign(price=[1, 2] * 4))

    def join(text, name="extra.csv"):
        (tmp_path / name).write_text(text)
        return add_drivers(history, tmp_path / name, Spelling())

    return join


def cells(history, name):
    at, driver = next(pair for pair in enumerate(history.drivers) if pair[1].name == name)
    values = history.values[..., at].tolist()
    return [
        [None if np.isnan(v) else driver.levels[int(v)] if driver.levels else v for v in r] for r in values
    ]


def test_shuffled_weather_joins_by_date_and_its_missing_day_is_unknown(join):
    history = join("date,weather\n2024-01-04,fog\n2023-12-31,hail\n2024-01-01,sun\n2024-01-02,rain\n")
    assert cells(history, "weather") == [["sun", "rain", None, "fog"]] * 2
    assert [driver.name for driver in history.drivers][:3] == ["price", "weather", "weekday"]
    assert history.drivers[1].levels == ("sun", "rain", "fog")


def test_a_branch_in_another_spelling_matches_and_one_without_rows_is_noted(join):
    history = join("Datum;Store;Heat\n02.01.2024;SOUTH;2,5\n01.01.2024;south.;1\n19.01.2024;West;9\n")
    assert cells(history, "heat") == [[None] * 4, [1, 2.5, None, None]]
    assert "'North'" in history.notes[-1]


def test_weekly_and_repeated_rows_are_accepted(join):
    rows = "2023-12-20,1\n2023-12-27,2\n2024-01-03,3\n2024-01-03,3\n2024-01-01,4\n2024-01-10,5\n1900-01-01,0"
    assert cells(join(f"date,fuel\n{rows}"), "fuel")[0] == [4, None, 3, None]


def test_a_parquet_file_with_zoned_times_joins_by_the_local_day(tmp_path, daily):
    times = pd.date_range("2024-01-01 23:30", periods=2, tz="America/New_York")
    pd.DataFrame({"date": times, "heat": [3, 1]}).to_parquet(tmp_path / "heat.parquet")
    history = read_history(daily(sales=[1, 2]), driver_files=[tmp_path / "heat.parquet"])
    assert cells(history, "heat") == [[3, 1]]


def test_two_events_on_one_day_both_count_and_each_stays_in_its_driver(join):
    history = join("date,name\n2024-01-02,Match\n2024-01-02,Fair\n2024-01-04,Match\n", "events.csv")
    assert cells(history, "events")[0] == ["none", "fair", "none", "none"]
    assert cells(history, "events_2")[0] == ["none", "match", "none", "match"]


def test_an_event_at_one_branch_is_none_at_the_other(join):
    history = join("date,branch,event\n2024-01-01,South,Fair\n")
    assert cells(history, "event") == [["none"] * 4, ["fair", "none", "none", "none"]]


def test_a_file_of_dates_alone_is_one_event(join):
    assert cells(join("date\n2024-01-03\n", "strike.csv"), "strike")[0] == ["none", "none", "strike", "none"]


def test_a_joined_column_known_only_afterwards_is_left_out(join):
    assert "'customers' is left out" in join("date,customers\n2024-01-01,7\n2024-01-02,3\n").notes[-1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,heat\n2024-01-01,1\n2024-01-02,2\n2024-01-01,3\n", "rows 2 and 4 .* 'heat'. Remove one"),
        ("date,price\n2024-01-01,1\n2024-01-02,2\n", "already a driver called 'price'. Rename"),
        ("date,heat\n2023-01-01,1\n", "none of its dates"),
        ("date,branch,heat\n2024-01-01,Nort,1\n", "row 2: .* Did you mean 'North'"),
        ("date,product,heat\n2024-01-01,a,1\n2024-01-01,b,2\n", "the sales name no product"),
        ("date,heat\n2024-01-01,1\nsoon,2\n", "row 3: 'soon'"),
        ("from,to\n2024-01-03,2024-01-02\n", "row 2: it ends before it starts"),
        ("heat,wind\n1,2\n", "no column 'date'"),
    ],
)
def test_a_file_that_cannot_be_joined_is_refused_with_the_cause(join, text, message):
    with pytest.raises(InputError, match=message):
        join(text)


def test_choosing_a_list_of_events_keeps_its_second_driver_too(daily, tmp_path):
    events, prices = tmp_path / "events.csv", tmp_path / "prices.csv"
    events.write_text("date,name\n2024-01-03,fair\n2024-01-03,match\n")
    prices.write_text("date,price,price_2\n2024-01-01,5,7\n2024-01-02,6,9\n")
    history = read_history(daily(sales=[5] * 9), driver_files=[events, prices], drivers=["events", "price"])
    assert [driver.name for driver in history.drivers][:4] == ["events", "events_2", "price", "weekday"]


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("date,fair\n2024-01-02,1\n2024-01-03,1\n", "fair", [0, 1, 1, 0]),
        ("date,fair\n2024-01-02,yes\n", "fair", [0, 1, 0, 0]),
        ("date,fair,match\n2024-01-02,1,0\n2024-01-03,,1\n", "fair", [0, 1, 0, 0]),
        ("date,fair,heat\n2024-01-02,1,20\n2024-01-03,1,25\n", "fair", [0, 1, 1, 0]),
        ("date,fair,heat\n2024-01-02,1,20\n2024-01-03,1,25\n", "heat", [None, 20, 25, None]),
        ("date,stalls\n2024-01-02,40\n2024-01-03,40\n", "stalls", [0, 40, 40, 0]),
        ("date,discount\n2023-06-01,5\n2024-01-02,10\n2024-01-04,25\n", "discount", [0, 10, 0, 25]),
        ("date,season\n2024-01-02,high\n2024-01-03,high\n", "season", ["none", "high", "high", "none"]),
        ("date,fair\n2023-06-01,1\n2024-01-01,1\n2024-01-02,0\n2024-01-04,1\n", "fair", [1, 0, 0, 1]),
        ("start,end,fair\n2023-12-30,2024-01-01,1\n2024-01-04,,1\n", "fair", [1, 0, 0, 1]),
        (
            "date,until,event\n02/01/24,03/01/24,Sale\n20/01/24,21/01/24,Fair\n",
            "event",
            ["none", "sale", "sale", "none"],
        ),
        ("date,fair\n2024-01-01,0\n2024-01-02,1\n", "fair", [0, 1, None, None]),
    ],
)
def test_a_file_that_lists_only_special_days_means_no_on_the_others(join, text, name, expected):
    assert cells(join(text), name)[0] == expected
