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
