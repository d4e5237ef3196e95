from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from babe_sim.data.check import data_check
from babe_sim.data.read import read_history


def history(**products):
    """The first day is Monday 1 January 2024."""
    tables = [
        pd.DataFrame(
            {"date": pd.date_range("2024-01-01", periods=len(sales)), "product": name, "sales": sales}
        )
        for name, sales in products.items()
    ]
    return read_history(pd.concat(tables, ignore_index=True))


def findings(history):
    return {finding.kind: finding for finding in data_check(history).findings}


def test_a_clean_file_has_its_span_and_drivers_and_nothing_to_look_at(shop):
    check = data_check(read_history(shop()))
    assert check.span == "70 days, from 1 Jan 2024 to 10 Mar 2024; 2 series: 2 products at 1 branch."
    assert [each.headline for each in check.findings] == [
        "Drivers assumed known ahead: heat, promotion, sky."
    ]
    assert check.table().empty


def test_each_odd_day_is_listed_with_its_line_of_the_file(tmp_path):
    path = tmp_path / "sales.csv"
    days = ["01,5,1", "03,,1", "04,0,0", "05,-2,1", "06,0,1", "07,4,1"]
    path.write_text("date,sales,open\n" + "".join(f"2024-01-{day}\n" for day in days))
    read = read_history(path)
    rows = data_check(read).table().set_index("finding").row.fillna(-1)
    assert rows.to_dict() == {"missing": -1, "empty": 3, "closed": 4, "returns": 5, "zero": 6}
    assert findings(read)["returns"].examples == ("5 Jan 2024 (row 5)",)


def test_a_steady_sellers_gap_is_one_stock_out_across_its_day_off():
    sales = np.tile([10, 10, 10, 10, 10, 10, 0], 12)
    sales[39:44] = 0
    read = history(bread=sales)
    [run] = data_check(read).stock_outs.to_numpy().tolist()
    assert run == ["all", "bread", pd.Timestamp("2024-02-09"), pd.Timestamp("2024-02-13"), 4, 10, True]
    assert "Sundays" in findings(read)["day off"].headline


@pytest.mark.parametrize("rate", [0.02, 0.2, 0.7, 2])
def test_two_years_of_a_slow_seller_hold_no_stock_out(rate):
    assert data_check(history(caviar=np.random.default_rng(0).poisson(rate, 730))).stock_outs.empty


def test_zeros_before_a_launch_are_no_stock_out_but_those_at_the_end_are():
    table = data_check(history(ends=[9] * 40 + [0] * 20, starts=[0] * 20 + [9] * 40)).stock_outs
    assert table[["product", "days", "resumed"]].to_numpy().tolist() == [["ends", 20, False]]


def test_a_week_when_every_product_is_zero_is_an_idle_branch_and_no_stock_out():
    sales = [9] * 50 + [0] * 7 + [9] * 50
    assert set(findings(history(a=sales, b=sales, c=sales))) == {"idle", "drivers"}


def test_a_series_that_ends_early_is_not_missing_days():
    found = findings(history(long=[1] * 9, short=[1] * 5))
    assert set(found) == {"early end", "drivers"}
    assert found["early end"].examples[0].startswith("short, 5 Jan 2024")


def test_many_repeated_till_lines_show_three_and_are_all_in_the_table():
    read = history(tea=[1, 2])
    read = replace(read, reading=replace(read.reading, repeats=tuple((2, row) for row in range(3, 9))))
    assert findings(read)["duplicate"].examples == tuple(f"row {row} repeats row 2" for row in (3, 4, 5))
    assert data_check(read).table().row.tolist() == [3, 4, 5, 6, 7, 8]


def test_constant_and_identifier_columns_are_named_as_left_out(shop):
    found = findings(read_history(shop().assign(vat=15, invoice=range(140))))
    assert found["left out"].headline == "2 columns left out: invoice, vat."


def test_a_day_of_over_ten_times_a_busy_one_is_a_spike():
    found = findings(history(bread=[100, 120] * 15 + [9999, 1100]))
    assert found["spike"].examples == ("31 Jan 2024 (row 30)",)
