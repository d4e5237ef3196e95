import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from babe_sim.data import limits
from babe_sim.data.calendar import CALENDAR
from babe_sim.data.history import UNNAMED, Driver, Series
from babe_sim.data.read import read_history
from babe_sim.errors import InputError

SHOP = """date,branch,product,sales,weather,price
2024-02-27,south,tea,3,sun,2
2024-02-28,south,tea,,rain,2.5
2024-03-01,south,tea,-1,,2
2024-02-28,north,tea,7,hail,3
"""


@pytest.fixture
def shop():
    return pd.DataFrame(
        {
            "date": pd.to_datetime(["2024-02-27", "2024-02-28", "2024-03-01", "2024-02-28"]),
            "branch": ["south", "south", "south", "north"],
            "product": "tea",
            "sales": [3, nan, -1, 7],
            "weather": ["sun", "rain", None, "hail"],
            "price": [2, 2.5, 2, 3],
        }
    )


def test_a_long_table_becomes_a_full_grid_sorted_by_name(read):
    history = read(SHOP)
    assert history.series == (Series("north", "tea"), Series("south", "tea"))
    assert history.drivers == (Driver("price"), Driver("weather", ("sun", "hail", "rain")), *CALENDAR)
    assert_array_equal(history.dates, np.arange("2024-02-27", "2024-03-02", dtype="datetime64[D]"))
    assert_array_equal(history.sales, [[nan, 7, nan, nan], [3, nan, nan, -1]])
    assert_array_equal(history.values[1, :, :2], [[2, 0], [2.5, 2], [nan, nan], [2, nan]])
    assert_array_equal(history.listed, [[0, 1, 0, 0], [1, 1, 1, 1]])
    assert history.open.all()
    assert history.notes == ()


def test_an_absent_date_has_unknown_drivers_but_a_calendar(read):
    assert_array_equal(read(SHOP).values[1, 2], [nan, nan, 3, 4, 1])


@pytest.mark.parametrize(
    "recast",
    [
        lambda shop: shop,
        lambda shop: shop.iloc[::-1, ::-1],
        lambda shop: shop.convert_dtypes(),
        lambda shop: shop.convert_dtypes(dtype_backend="pyarrow"),
        lambda shop: shop.astype("category"),
        lambda shop: shop.astype(object),
        lambda shop: shop.set_axis([7, 7, 7, 7]),
        lambda shop: shop.set_index("date"),
        lambda shop: shop.set_index("date", drop=False),
        lambda shop: shop.set_index("date").rename_axis(None),
        lambda shop: shop.set_index(["branch", "date"]),
        lambda shop: shop.rename(columns={"branch": "Store"}).set_index(["date", "Store", "weather"]),
        lambda shop: shop.assign(date=shop.date.dt.date),
        lambda shop: shop.assign(date=shop.date.astype("date32[pyarrow]")),
        lambda shop: shop.assign(date=shop.date.dt.to_period("D")),
        lambda shop: shop.assign(date=shop.date.dt.strftime("%Y%m%d").astype(int)),
        lambda shop: shop.assign(date=shop.date.dt.tz_localize("Asia/Tokyo")),
        lambda shop: shop.assign(date=shop.date.dt.tz_localize("Asia/Tokyo").astype("category")),
        lambda shop: shop.assign(
            date=shop.date.dt.tz_localize("Asia/Tokyo").convert_dtypes(dtype_backend="pyarrow")
        ),
    ],
)
def test_a_frame_of_any_types_equals_the_file_and_is_not_changed(read, shop, assert_same, recast):
    frame = recast(shop)
    before = frame.copy()
    assert_same(read_history(frame), read(SHOP))
    pd.testing.assert_frame_equal(frame, before)


def test_parquet_equals_csv(read, shop, assert_same, tmp_path):
    shop.set_index("date").to_parquet(tmp_path / "shop.parquet")
    assert_same(read_history(tmp_path / "shop.parquet"), read(SHOP))


def test_absent_or_wholly_empty_branch_and_product_are_unnamed(read):
    assert read("date,branch,sales\n2024-01-01,,4").series == (Series(UNNAMED, UNNAMED),)


def test_one_empty_branch_is_refused_at_its_row(read):
    with pytest.raises(InputError, match="row 5: the empty cell in column 'branch' names no branch"):
        read(SHOP.replace("north", ""))


def test_names_that_look_like_numbers_or_markers_stay_text(read):
    history = read("date,branch,product,sales\n2024-01-01,NA,0042,1\n2024-01-01,NA,42,2")
    assert history.series == (Series("NA", "0042"), Series("NA", "42"))


def test_whole_floats_name_a_branch_as_integers_do(daily):
    assert [series.branch for series in read_history(daily(branch=[1.0, 20.0])).series] == ["1", "20"]


def test_a_name_in_another_case_is_the_same_series_with_a_note(daily):
    history = read_history(daily(product=["Tea", "TEA ", "tea.", "\uff34ea"]))
    assert history.series == (Series(UNNAMED, "Tea"),)
    assert "letter case" in history.notes[0]


@pytest.mark.parametrize("flags", [[1, 0, nan], ["Yes", "no", ""], ["open", "Closed", "open"]])
def test_a_closed_day_has_unknown_sales(daily, flags):
    history = read_history(daily(open=flags))
    assert_array_equal(history.open, [[True, False, True]])
    assert_array_equal(history.sales, [[5, nan, 5]])
    assert "marked as closed" in history.notes[0]


def test_an_unreadable_open_flag_is_refused_at_its_row(daily):
    with pytest.raises(InputError, match="row 2: 'maybe' in column 'open'"):
        read_history(daily(open=["yes", "no", "maybe"]))


def test_a_product_without_a_row_is_closed_with_its_branch(read):
    history = read("date,product,sales,open\n2024-01-01,a,1,1\n2024-01-01,b,1,1\n2024-01-02,a,0,0")
    assert_array_equal(history.open, [[True, False], [True, False]])


def test_duplicate_rows_are_both_named_with_the_option(read):
    with pytest.raises(InputError, match=r"rows 2 and 7 .* tea at south on 2024-02-27.*--sum-lines"):
        read(SHOP + "\n2024-02-27,south,tea,1,sun,2")


@pytest.mark.parametrize(
    ("limit", "most"),
    [
        ("TEXT_BYTES", 9),
        ("ROWS", 3),
        ("SERIES", 1),
        ("DRIVERS", 1),
        ("LEVELS", 2),
        ("DAYS", 3),
        ("GRID_CELLS", 39),
    ],
)
def test_data_past_a_limit_is_refused(read, monkeypatch, limit, most):
    monkeypatch.setattr(limits, limit, limits.Limit(most, "things", "Use fewer."))
    with pytest.raises(InputError, match=rf"sales\.csv.*limit of {most} things\. Use fewer"):
        read(SHOP)


def test_a_column_of_raw_bytes_stops_nothing(daily):
    assert read_history(daily(blob=[b"\xff\xfe", b"\x80"])).sales.tolist() == [[5, 5]]
