import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from babe_sim.errors import InputError

LINES = """date,product,sales,price,rain,payment
2024-01-01 09:00,bun,0.1,1,0.1,cash
2024-01-01 10:00,bun,0.2,2,0.1,card
2024-01-01 11:00,bun,0.3,3,0.1,card
2024-01-01 09:00,tea,1,5,0.1,cash
2024-01-02 09:00,tea,2,6,7,cash
2024-01-04 09:00,bun,4,2,0,cash
2024-01-05 09:00,bun,1,2,0,cash
2024-01-05 10:00,bun,,2,0,cash
"""


def test_lines_are_added_up_and_a_trading_day_without_one_is_zero_also_after_the_last(read):
    sales = read(LINES, sum_lines=True).sales.round(9)
    assert_array_equal(sales, [[0.6, 0, nan, 4, nan], [1, 2, nan, 0, nan]])


def test_a_day_without_a_line_has_drivers_so_that_they_do_not_betray_the_zero(read):
    assert_array_equal(read(LINES, sum_lines=True).values[0, :3, :2], [[2, 0.1], [2, 7], [nan, nan]])


def test_another_branchs_trade_makes_no_zero(read):
    history = read("date,branch,sales\n2024-01-01,a,1\n2024-01-02,b,1\n2024-01-03,a,1", sum_lines=True)
    assert_array_equal(history.sales[0], [1, nan, 1])


def test_a_category_that_differs_within_a_day_is_left_out(read):
    assert "'payment' is left out: it differs" in read(LINES, sum_lines=True).notes[0]


def test_the_order_of_the_lines_changes_nothing(read, assert_same):
    header, *lines = LINES.splitlines()
    options = {"sum_lines": True, "drivers": ["price", "payment"]}
    assert_same(read("\n".join([header, *reversed(lines)]), **options), read(LINES, **options))


RECEIPTS = "date,receipt,item\n2024-01-01,1,tea\n2024-01-01,1,tea\n2024-01-01,2,bun\n2024-01-02,3,tea\n"


@pytest.mark.parametrize("options", [{}, {"sum_lines": True}, {"sales": ""}])
def test_without_a_quantity_a_line_is_one_unit(read, options):
    assert_array_equal(read(RECEIPTS, **options).sales, [[1, 0], [2, 1]])


def test_a_receipts_number_is_no_amount_sold(read):
    with pytest.raises(InputError, match="'receipt' is an identifier"):
        read(RECEIPTS, sales="receipt", sum_lines=True)


def test_lines_are_not_counted_beside_a_number_that_may_be_the_quantity(read):
    with pytest.raises(InputError, match=r"Choose from 'pcs'\. Name it"):
        read(RECEIPTS.replace("item", "item,pcs").replace("tea", "tea,2").replace("bun", "bun,5"))


def test_a_slow_sellers_price_is_not_taken_from_another_product(read):
    history = read("date,item,qty,price\n2024-01-01,bun,1,2\n2024-01-02,tea,1,5\n")
    assert history.values[0, :, 0].tolist() == [2, 2]


@pytest.mark.parametrize("codes", [["1234567", "7654321"], [str(536000 + 7 * n % 40) for n in range(40)]])
def test_a_column_of_codes_and_words_stops_nothing(read, codes):
    sources = [*codes * 10, "web", "web", "web"]
    lines = [f"2024-01-0{1 + n % 2},1,{source}" for n, source in enumerate(sources)]
    history = read("\n".join(["date,qty,source", *lines]), sum_lines=True)
    assert history.sales.sum() == len(sources)
    assert "'source' is left out" in history.notes[0]


def test_planned_rows_that_were_left_in_give_way_to_the_days_lines(read):
    plans = "".join(f"2024-01-0{day},tea,\n" for day in (2, 3, 4))
    history = read(
        f"date,item,qty\n2024-01-01,tea,4\n{plans}2024-01-02,tea,2\n2024-01-02,tea,3", sum_lines=True
    )
    assert_array_equal(history.sales, [[4, 5, nan, nan]])


def test_an_empty_cell_in_an_order_book_adds_nothing(read):
    book = "date,roses,tulips\n2024-01-01,3,\n2024-01-01,,2\n2024-01-01,1,5"
    assert read(book, sales="roses,tulips", sum_lines=True).sales.tolist() == [[4], [7]]
