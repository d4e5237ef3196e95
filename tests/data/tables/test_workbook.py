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
    def save(merged=(), **sheets):
        book = Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
            for cells in merged:
                sheet.merge_cells(cells)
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
    with pytest.raises(InputError, match="sheet 'Sales', row 8: 'soon'"):
        read_history(workbook(Sales=[*SALES, [None, "soon", None, 8]]))


@pytest.mark.parametrize("rows", [[], SALES[:3]])
def test_a_workbook_without_data_is_refused(workbook, rows):
    with pytest.raises(InputError, match="no rows of data"):
        read_history(workbook(Sales=rows))


def days(*columns):
    return [[date(2024, 1, day), *cells] for day, cells in enumerate(zip(*columns, strict=True), 1)]


def test_a_merged_value_holds_for_its_whole_range_and_a_merged_title_is_a_title(workbook):
    rows = days(["tea", None, None, None, None], [4, 5, 6, 7, 8], [None, "x", None, None, None])
    path = workbook(["A1:D1", "B3:B7", "D4:D6"], Sales=[["Sales"], ["date", "item", "qty", "promo"], *rows])
    history = read_history(path)
    assert (history.sales.tolist(), history.values[0, :, 0].tolist()) == ([[4, 5, 6, 7, 8]], [0, 1, 1, 1, 0])


@pytest.mark.parametrize("name", ["sales", "open", "sky", "product"])
@pytest.mark.parametrize(("cell", "problem"), [("#REF!", "error"), ("=1+1", "formula without a saved value")])
def test_a_cell_that_was_not_worked_out_is_named(workbook, name, cell, problem):
    columns = {"product": ["tea"] * 3, "sales": [4, 5, 6], "open": [1, 1, 1], "sky": ["sun", "fog", "sun"]}
    columns[name][1] = cell
    with pytest.raises(InputError, match=f"row 3: .* in column '{name}' is a.* {problem}"):
        read_history(workbook(Sales=[["date", *columns], *days(*columns.values())]))


def test_a_lookup_that_found_nothing_is_unknown_and_an_unsaved_total_is_left_out(workbook):
    history = read_history(workbook(Sales=[["date", "qty"], *days([4, "#N/A", 6]), ["Total", "=SUM(B2:B4)"]]))
    assert str(history.sales.tolist()) == "[[4.0, nan, 6.0]]"
    assert history.notes == ("Row 5 is left out: it is the total.",)


def test_real_dates_across_the_top_are_a_column_for_each_day(workbook):
    header = ["Name", *(datetime(2024, 1, day) for day in (1, 2, 3))]
    history = read_history(workbook(Sales=[header, ["tea", 4, 5, 6.5], ["bun", 1, 2, 3]]))
    assert [series.product for series in history.series] == ["bun", "tea"]
    assert history.sales.tolist() == [[1, 2, 3], [4, 5, 6.5]]
