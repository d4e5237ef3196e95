from numpy import nan
from numpy.testing import assert_array_equal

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


def test_no_line_is_zero_only_on_a_trading_day_within_the_products_life(read):
    assert_array_equal(
        read(LINES, sum_lines=True).sales.round(9), [[0.6, 0, nan, 4, nan], [1, 2, nan, nan, nan]]
    )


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
