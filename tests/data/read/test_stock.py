"""The columns `sold_out` and `leftover`: reading them, checking them, and changing them."""

import numpy as np
import pandas as pd
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from babe_sim import InputError, Scenario
from babe_sim.data.check import data_check
from babe_sim.data.read import read_history
from babe_sim.storage.differences import changed_cells, lost_column, other_layout, sentences


def names(history):
    return [driver.name for driver in history.drivers[:-3]]


@pytest.mark.parametrize(
    ("heading", "yes", "no"),
    [
        ("sold_out", 1, 0),
        ("Sold out?", "Yes", "no"),
        ("SoldOut", True, False),
        ("stockout", "x", ""),
        ("Out of stock", 1.0, nan),
        ("Ausverkauft", "ja", "nein"),
    ],
)
def test_a_flag_marks_sold_out_days_and_is_no_driver(daily, heading, yes, no):
    history = read_history(daily(**{heading: [no, yes, no]}))
    assert history.sold_out.tolist() == [[False, True, False]]
    assert (history.leftover, names(history), history.notes) == (None, [], ())
    assert f"sold out from {heading!r}" in history.reading.lines[0]
    assert "Sold out: 1 of the 3 daily figures" in history.reading.lines[-1]


@pytest.mark.parametrize("heading", ["leftover", "Left over", "Leftovers (kg)", "unsold", "Closing stock"])
def test_a_leftover_of_zero_is_a_sell_out_and_an_empty_one_is_unknown(daily, heading):
    history = read_history(daily(**{heading: [2, 0, None, 0.3 - 0.1 - 0.2]}))
    assert_array_equal(history.leftover, [[2, 0, nan, 0]])
    assert history.sold_out.tolist() == [[False, True, False, True]]
    assert names(history) == []


@pytest.mark.parametrize("heading", ["stock", "opening stock", "waste", "on hand", "remaining"])
def test_a_heading_that_may_mean_something_else_is_taken_only_if_named(daily, heading):
    frame = daily(**{heading: [2, 0]})
    assert read_history(frame).sold_out is None
    assert read_history(frame, leftover=heading).sold_out.tolist() == [[False, True]]


def test_stock_out_beside_stock_in_is_an_amount(daily):
    assert read_history(daily(stock_in=[9, 0], stock_out=[5, 5])).sold_out is None


def test_a_column_that_is_declined_is_no_driver_unless_it_is_named_as_one(daily):
    frame = daily(stockout=[0, 1], leftover=[3, 0])
    declined = read_history(frame, sold_out="", leftover="")
    assert (declined.sold_out, names(declined)) == (None, [])
    named = read_history(frame, drivers="stockout,leftover")
    assert (named.sold_out, names(named)) == (None, ["leftover", "stockout"])


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"sold_out": [0, 12]}, "row 1: '12' in column 'sold_out' is not a flag.*--sold-out \"\""),
        ({"leftover": [3, "some"]}, "row 1: 'some' in column 'leftover' is not a number.*--leftover \"\""),
        ({"leftover": [0] * 14}, "going by 'leftover', every day sold out.*--leftover \"\""),
        ({"oos": ["x"] * 14}, "going by 'oos', every day sold out.*--sold-out \"\""),
    ],
)
def test_stock_that_cannot_be_used_is_refused_with_a_remedy(daily, columns, message):
    with pytest.raises(InputError, match=message):
        read_history(daily(**columns))


def test_one_product_that_always_sells_out_is_named(daily):
    frame = pd.concat([daily(leftover=[0] * 14, product="buns"), daily(leftover=[1] * 14, product="tea")])
    assert read_history(frame).notes[0].startswith("Sold out on every day: 1 series, such as buns.")


def test_contradictions_are_sell_outs_and_a_negative_leftover_is_unknown(daily):
    history = read_history(daily(sold_out=[1, 0, 0, 0], leftover=[2, 0, -1, 3]))
    assert history.sold_out.tolist() == [[True, True, False, False]]
    assert_array_equal(history.leftover, [[2, 0, nan, 3]])
    assert [note.rpartition(" on 2024-01-")[2] for note in history.notes] == ["03.", "01.", "02."]


def test_closed_unknown_and_planned_days_are_not_sold_out(daily):
    history = read_history(daily(leftover=[0, 0, 0, 4, 9], open=[0, 1, 1, 1, 1], sales=[0, nan, 5, 5, nan]))
    assert history.sold_out.tolist() == [[False, False, True, False, False]]
    assert_array_equal(history.leftover, [[0, 0, 0, 4, nan]])


def test_a_day_without_a_row_after_a_sell_out_is_a_plain_zero_with_a_note(daily):
    history = read_history(daily(leftover=[0, 0, 2]).drop(index=1), absent="zero")
    assert (history.sales.tolist(), history.sold_out.tolist()) == ([[5, 0, 5]], [[True, False, False]])
    assert history.notes[0].startswith("No row after a sell-out")


def test_till_lines_take_any_flag_and_the_lowest_leftover(read):
    lines = ["2024-01-01,2,,3", "2024-01-01,1,,2", "2024-01-02,4,x,", "2024-01-02,1,,"]
    history = read("\n".join(["date,qty,sold out,leftover", *lines]), sum_lines=True)
    assert history.sold_out.tolist() == [[False, True]]
    assert_array_equal(history.leftover, [[2, nan]])


def test_where_each_product_has_a_column_it_needs_its_own_for_stock(read):
    text = (
        "date,Tulips,Roses,Roses sold out,Leftover tulips,unsold\n2024-01-01,1,2,x,3,0\n2024-01-02,4,5,,0,0"
    )
    history = read(text, sales="Tulips,Roses")
    assert history.sold_out.tolist() == [[True, False], [False, True]]
    assert_array_equal(history.leftover, [[nan, nan], [3, 0]])
    assert names(history) == []
    with pytest.raises(InputError, match="cannot speak for several products"):
        read(text, sales="Tulips,Roses", leftover="unsold")


def test_beside_a_column_for_each_day_a_leftover_has_no_date(read):
    text = "product,2024-01-01,2024-01-02,2024-01-03,leftover\nbuns,1,2,3,0\ntea,4,5,6,2"
    assert read(text).sold_out is None
    with pytest.raises(InputError, match="which day"):
        read(text, leftover="leftover")


def test_a_driver_file_gives_neither_stock_nor_a_driver_of_it(daily, tmp_path):
    (tmp_path / "more.csv").write_text("date,stockout\n2024-01-02,x\n")
    history = read_history(daily(sales=[1, 2, 3]), driver_files=tmp_path / "more.csv")
    assert (history.sold_out, names(history)) == (None, [])
    assert "read only from the file of sales" in history.notes[0]


def test_what_was_baked_still_gives_the_sales_away_beside_the_leftover(shop):
    frame = shop().assign(leftover=np.random.default_rng(1).integers(0, 40, 140))
    scenario = Scenario.from_frame(frame.assign(baked=frame.sales + frame.leftover))
    assert names(scenario.history) == ["heat", "promotion", "sky"]


@pytest.mark.parametrize(("left", "kinds"), [(nan, {"stock-out"}), (0, {"sold out"}), (9, {"zero"})])
def test_a_run_of_zeros_is_suspect_only_where_the_stock_is_unknown(daily, left, kinds):
    frame = daily(sales=[20] * 30 + [0] * 5 + [20] * 30, leftover=[3] * 30 + [left] * 5 + [3] * 30)
    found = data_check(read_history(frame)).findings
    assert {finding.kind for finding in found} == {"drivers", *kinds}


def test_interventions_keep_the_same_days_sold_out_unless_they_are_closed(daily):
    frame = daily(sales=[10] * 44, leftover=[1] * 40 + [0, 0, 1, 10])
    interventions = [
        {"kind": "shift", "factor": 0.2, "start": "2024-02-10"},
        {"kind": "closure", "start": "2024-02-10", "end": "2024-02-10"},
    ]
    scenario = Scenario.from_frame(frame, interventions=interventions)
    history = scenario.with_interventions_applied().history
    assert_array_equal(history.leftover[0, -4:], [nan, 0, 1, 2])
    assert history.sold_out[0, -4:].tolist() == [False, True, False, False]
    assert scenario.history.leftover[0, -4:].tolist() == [0, 0, 1, 10]


@pytest.mark.parametrize(
    ("later", "change"),
    [
        ({"leftover": [2, 0, 0, 5]}, ""),
        ({"leftover": [0, 0, 0]}, "leftover for all sales on 2024-01-01 was 2, and is now 0."),
        (
            {"sold_out": [1, 1, 1], "leftover": [2, 0, 0]},
            "sold_out for all sales on 2024-01-01 was 0, and is",
        ),
        ({"sold_out": [0, 1, 1]}, "the column 'leftover' is missing."),
    ],
)
def test_on_resuming_a_changed_cell_of_stock_is_named(daily, later, change):
    saved = read_history(daily(sales=[5, 5, nan], leftover=[2, 0, nan]))
    now = read_history(daily(**later))
    found = lost_column(saved, now, reread=False) or "".join(sentences(changed_cells(saved, now, 2)[:1]))
    assert found[: len(change) or None] == change


def test_a_run_that_took_the_column_for_a_driver_resumes_by_relearning(daily):
    frame = daily(stockout=[0, 1, 0])
    saved, now = read_history(frame, known_ahead="stockout"), read_history(frame)
    assert lost_column(saved, now, reread=False) == ""
    assert next(other_layout(saved, now)) == "the data now gives 'sold_out'."


def test_the_hash_of_the_input_follows_the_leftover(daily):
    assert len({Scenario.from_frame(daily(leftover=[1, left])).input_hash() for left in (2, 3, nan)}) == 3
