import pandas as pd
import pytest


@pytest.mark.parametrize(
    "line",
    [
        "growth shop.xlsx --before 2024-01 --after 2024-02 --attributes product",
        "tree shop.xlsx --target sky --attributes promotion",
        "rules shop.xlsx --basket date --item product",
        "clusters shop.xlsx --columns heat,sales --clusters 2",
        "clusters shop.xlsx --of days --clusters 2",
    ],
)
def test_a_workbook_of_several_sheets_is_read_once_one_is_named(command, shop, line):
    with pd.ExcelWriter("shop.xlsx") as book:
        shop(days=2).to_excel(book, sheet_name="Old", index=False)
        shop(days=40).to_excel(book, sheet_name="New", index=False)
    assert "--sheet" in command(*line.split())[2]
    assert command(*line.split(), "--sheet", "New")[0] == 0
