import numpy as np
import pytest
from numpy.testing import assert_array_equal

from babe_sim.data.read import read_history
from babe_sim.errors import InputError


@pytest.mark.parametrize(
    ("cell", "number"),
    [
        ("1,234", 1234),
        ("1.234", 1.234),
        ("0,125", 0.125),
        ("1.234,5", 1234.5),
        ("1\u00a0234,5", 1234.5),
        ("1'234.50", 1234.5),
        ("12,34,567", 1234567),
        ("$1,234.50", 1234.5),
        ("−3", -3),
        ("(3)", -3),
        ("3-", -3),
        ("+.5", 0.5),
        ("1.5E+03", 1500),
        ("25 %", 0.25),
        (" N/A", np.nan),
    ],
)
def test_a_number_as_people_write_it_has_its_value(daily, cell, number):
    assert_array_equal(read_history(daily(sales=["1", cell])).sales, [[1, number]])


def test_a_mark_that_nothing_settles_needs_the_option(read):
    text = "date;sales\n2024-01-01;1.234"
    with pytest.raises(InputError, match=r"row 2: '1\.234'.*--decimal"):
        read(text)
    assert read(text, decimal=",").sales == 1234
    assert read(text, decimal=".").sales == 1.234


def test_another_column_settles_the_mark(read):
    assert read("date;sales;rain\n2024-01-01;1.234;0,5").sales == 1234


@pytest.mark.parametrize("column", ["sales", "rain"])
@pytest.mark.parametrize("cell", ["1O", "1,5", "1.2.3", "inf", "1e999", np.inf])
def test_one_bad_cell_among_numbers_is_refused_at_its_row(daily, column, cell):
    with pytest.raises(InputError, match=f"row 2: .* in column '{column}'"):
        read_history(daily(**{column: [0.5, 2.5, cell, 4]}))
