from datetime import date, datetime

import pytest
from openpyxl import Workbook

from babe_sim.data.read import read_history
from babe_sim.errors import InputError

SALES = [
    [],
    [None, "Sales in February"],
    [None, "Date", "Item", "Qty", "Rain"],
    [None, date(2024, 2, 4), 42, 1.234, "n/a"],
    [],
    [None, datetime(2024, 2, 5, 23, 30), "0042", 7, 1.234],
    [None, "2024-02-06", 42, None, "2"],
]
CLEAN = "date,product,sales,rain\n2024-02-04,42,1.234,\n2024-02-05,0042,7,1.234\n2024-02-06,42,,2"


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "shop.xlsx")
        return tmp_path / "shop.xlsx"

    return save


def test_a_sheet_with_a_title_and_blank_rows_equals_the_clean_file(workbook, read, assert_same):
    assert_same(read_history(workbook(Notes=[["Made by", "Ann"]], Sales=SALES)), read(CLEAN))


def test_two_sheets_of_sales_are_asked_about(workbook, read, assert_same):
    path = workbook(North=SALES[:4], South=SALES)
    with pytest.raises(InputError, match=r"'North', 'South'.*--sheet"):
        read_history(path)
    with pytest.raises(InputError, match="Did you mean 'South'"):
        read_history(path, sheet="Suoth")
    assert_same(read_history(path, sheet="south"), read(CLEAN))


def test_a_bad_cell_is_refused_with_its_sheet_and_row(workbook):
    with pytest.raises(InputError, match="sheet 'Sales', row 8: 'Total'"):
        read_history(workbook(Sales=[*SALES, [None, "Total", None, 8]]))


@pytest.mark.parametrize("rows", [[], SALES[:3]])
def test_a_workbook_without_data_is_refused(workbook, rows):
    with pytest.raises(InputError, match="no rows of data"):
        read_history(workbook(Sales=rows))
