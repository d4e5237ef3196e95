import pandas as pd
import pytest

from babe_sim.data.read import read_history


@pytest.mark.parametrize(
    ("role", "name"), [("product", "Total"), ("product", "Grand total"), ("branch", "All")]
)
def test_rows_that_total_the_others_are_left_out(shop, assert_same, role, name):
    frame = pd.concat([shop(), shop(seed=1).assign(branch="Hill")])[["date", "branch", "product", "sales"]]
    totals = frame.assign(**{role: name}).groupby(["date", "branch", "product"], as_index=False).sum()
    history = read_history(pd.concat([frame, totals]))
    assert_same(history, read_history(frame))
    assert history.notes == (f"The {role} {name!r} is left out: it is the others' total.",)


def test_a_product_that_is_only_called_total_stays(shop):
    assert len(read_history(shop(products=["Total Care", "wors"])).series) == 2


def test_a_pivot_tables_subtotals_and_grand_totals_are_left_out(shop, assert_same):
    frame = shop(products=["buns", "pies", "wors"])[["date", "product", "sales"]]
    pivot = frame.pivot(index="product", columns="date", values="sales").rename_axis("Row Labels")
    pivot.loc["Bakery Total"], pivot.loc["Grand Total"] = pivot.loc["buns":"pies"].sum(), pivot.sum()
    assert_same(read_history(pivot.assign(grand_total=pivot.sum(axis="columns"))), read_history(frame))


@pytest.mark.parametrize("word", ["Total", "Subtotal", "Totaal", "Sum", "Summe", "Gesamt"])
def test_a_word_for_total_is_known_as_a_date_as_a_product_and_in_the_last_row(read, word):
    rows = ["date,product,sales", "2024-01-01,buns,1", "2024-01-01,pies,2", f"2024-01-01,{word},3"]
    history = read("\n".join([*rows, f"{word} January,,3", "2024-01-02,buns,4", "2024-01-02,pies,5"]))
    assert history.sales.tolist() == [[1, 4], [2, 5]]
    assert read(f"product,date,sales\nbuns,2024-01-01,1\n{word},,1").sales.tolist() == [[1]]
