import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from babe_sim import Scenario
from babe_sim.data.history import Driver, Series
from babe_sim.data.read import read_history
from babe_sim.errors import InputError

ROWS = "\n19/02/2024,North,tea,3\n20/02/2024,North,tea,4"
WIDE = """Date;Roses;Tulips;Sun cream;mean_temp;market
2024-02-01;1,5;2;7;3,5;yes
2024-02-02;3;4;9;4;no
"""


def names(history):
    return [driver.name for driver in history.drivers[:-3]]


@pytest.mark.parametrize(
    "header",
    [
        "Date, Store ,Item,Qty",
        "Day,Shop,SKU,Units Sold",
        "ds,store_id,unique_id,y",
        "Datum,Filiale,Artikel,Menge",
        "Jour,Magasin,Produit,Quantité",
        "Fecha,Tienda,Artículo,Ventas",
        "Dag,Winkel,Product,Aantal",
        "A title, with, more, commas, than the header\nOrder Date,Outlet,Item Name,Sales (kg)",
    ],
)
def test_usual_headings_read_as_the_plain_ones(read, assert_same, header):
    assert_same(read(header + ROWS), read("date,branch,product,sales" + ROWS))


def test_the_reading_says_which_column_is_what_and_where_each_day_came_from(read):
    reading = read("Date,Store,Item,Qty" + ROWS).reading
    assert reading.lines == (
        "Columns: date from 'Date'; branch from 'Store'; product from 'Item'; sales from 'Qty'.",
        "Dates are day-first: '19/02/2024' is 19 February 2024.",
    )
    assert_array_equal(reading.rows, [[2, 3]])


@pytest.mark.parametrize(
    ("text", "key", "answer"),
    [
        ("date,Qty,Sales\n2024-01-01,2,9.8", "sales", ["Qty"]),
        ("Order date,Ship date,qty\n2024-01-01,2024-01-03,2", "date", "Order date"),
        ("date,item,sku,qty\n2024-01-01,tea,1,2\n2024-01-01,tea,2,2", "product", "sku"),
    ],
)
def test_two_likely_columns_are_asked_about_and_the_option_settles_it(read, text, key, answer):
    with pytest.raises(InputError, match=f"could be the {key}. Say which with --{key}"):
        read(text)
    history = read(text, **{key: answer})
    assert (str(history.dates[0]), history.sales[0, 0]) == ("2024-01-01", 2)


def test_a_code_beside_its_name_and_revenue_beside_quantity_need_no_question(read):
    history = read("Datum,SKU,Artikel,Menge,Umsatz\n2024-01-01,7,tea,2,5\n2024-01-02,7,tea,3,8")
    assert (history.series, names(history)) == ((Series("all", "tea"),), [])
    assert_array_equal(history.reading.set_aside["umsatz"], [[5, 8]])


def test_a_column_per_product_asks_for_their_names(read):
    with pytest.raises(InputError, match="--sales A,B,C"):
        read(WIDE)


def test_a_column_per_product_gives_a_series_each(read):
    history = read(WIDE, sales=["tulips", "roses"])
    assert [series.product for series in history.series] == ["Roses", "Tulips"]
    assert_array_equal(history.sales, [[1.5, 3], [2, 4]])
    assert_array_equal(history.values[..., 1], [[3.5, 4], [3.5, 4]])


@pytest.mark.parametrize("chosen", [["Roses"], ["Roses", "Tulips"]])
def test_a_product_that_was_not_chosen_is_no_driver_unless_known_ahead(read, chosen):
    assert names(read(WIDE, sales=chosen)) == ["market", "mean_temp"]
    assert names(read(WIDE, sales=chosen, known_ahead=["Sun cream"])) == ["market", "mean_temp", "sun_cream"]


def test_numbers_named_as_codes_are_a_category(daily):
    history = read_history(daily(weather=[3, 1, 3]), categories=["Weather"])
    assert history.drivers[0] == Driver("weather", ("3", "1"))


@pytest.mark.parametrize("key", ["sales", "categories", "known_ahead"])
def test_a_mistyped_column_is_refused_with_the_option(daily, key):
    with pytest.raises(InputError, match=f"Did you mean 'rain'.*{key} under"):
        read_history(daily(rain=[1, 2]), **{key: ["rian"]})


def test_identical_till_lines_are_both_added_and_recorded(read):
    history = read("date,qty\n2024-01-01,2\n2024-01-01,3\n2024-01-01,2", sum_lines=True)
    assert (history.sales[0, 0], history.reading.rows[0, 0], history.reading.repeats) == (7, 2, ((2, 4),))


def test_a_scenarios_driver_file_is_found_beside_it_and_its_columns_can_be_chosen(daily, tmp_path):
    daily(sales=[4, 6, 5] * 10).to_csv(tmp_path / "sales.csv", index=False)
    weather = daily(sky=[2, 7] * 15, wind=[1, 2] * 15).drop(columns="sales")
    weather.to_csv(tmp_path / "weather.csv", index=False)
    (tmp_path / "shop.toml").write_text('[data]\nfile = "sales.csv"\ndriver_files = ["weather.csv"]')
    data = {"drivers": "sky", "categories": "sky", "country": "DE"}
    history = Scenario.load(tmp_path / "shop.toml", data=data).history
    assert names(history) == ["public_holiday", "sky"]
    assert history.drivers[1].levels == ("2", "7")


def test_changing_the_test_days_judges_leaks_on_the_new_training_days(daily):
    sales = pd.Series([7 * day % 31 for day in range(120)])
    frame = daily(sales=sales, heat=sales.where(sales.index < 40, sales[::-1].to_numpy()))
    early = Scenario.from_frame(frame, test_days=80)
    assert (names(early.history), names(early.changed(test_days=5).history)) == ([], ["heat"])
