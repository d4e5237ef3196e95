import pandas as pd
from openpyxl import load_workbook

from babe_sim import Scenario
from babe_sim.storage.spreadsheet import write_csv, write_workbook


def test_a_csv_file_has_one_byte_order_mark_and_is_read_back(shop, tmp_path):
    for product in ("crème brûlée", "žemle"):
        write_csv(shop(products=[product]), path := tmp_path / "sales.csv")
    assert path.read_bytes().startswith(b"\xef\xbb\xbfdate,")
    assert path.read_bytes().count(b"\xef\xbb\xbf") == 1
    assert [series.product for series in Scenario.load(path).history.series] == ["crème brûlée", "žemle"]


def test_headings_that_look_like_formulas_or_repeat_stay_text_in_a_csv_file(tmp_path):
    table = pd.DataFrame([["a", "b", "=c", 1, 2]], columns=["=1+1", "@x", "@x", "-5", 2024])
    write_csv(table, path := tmp_path / "table.csv")
    assert path.read_text("utf-8-sig") == "'=1+1,'@x,'@x,-5,2024\na,b,'=c,1,2\n"


def test_a_heading_that_looks_like_a_formula_stays_text_in_a_workbook(tmp_path):
    write_workbook({"sheet": pd.DataFrame({"=1+1\x1b": [3]})}, path := tmp_path / "book.xlsx")
    heading, number = load_workbook(path)["sheet"]["A"]
    assert (heading.value, heading.data_type, number.value) == ("=1+1", "s", 3)


def test_a_table_that_was_joined_to_an_empty_one_is_written_as_it_is(tmp_path):
    table = pd.DataFrame({"product": ["pies"]})
    write_csv(pd.concat([table[:0], table]), tmp_path / "table.csv")
    assert (tmp_path / "table.csv").read_text(encoding="utf-8-sig") == "product\npies\n"
