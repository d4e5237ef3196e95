import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mutual_info_score

from babe_sim.errors import InputError
from babe_sim.mining.growth.analysis import growth
from babe_sim.mining.growth.grid import recommended
from babe_sim.report.pages.growth import growth_page

ASKED = {"product": "tea", "before": "2024-01", "after": "2024-03", "attributes": "town,region"}


def orders(previous, recent, **attributes):
    towns = {"town": [f"town {n}" for n in range(len(previous))], "region": "north", **attributes}
    days = {"2024-01-01": previous, "2024-01-02": 0, "2024-03-31": recent}
    tables = [pd.DataFrame({"date": day, "sales": sales, **towns}) for day, sales in days.items()]
    return pd.concat(tables, ignore_index=True).assign(product="tea", category="drinks")


def test_a_region_that_grew_is_recommended_and_the_unique_attribute_comes_last():
    recent, region = [9] * 10 + [2] * 10, ["north"] * 9 + ["south"] * 11
    found = growth(orders([5] * 20, recent, region=region), **ASKED)
    assert found.ranking.attribute.tolist() == ["region", "town"]
    assert found.ranking.gain[0] == pytest.approx(mutual_info_score(region, recent) / np.log(2))
    assert found.advice.endswith("9 of 9 for north, against 1 of 11 for south.")
    assert found.notes == ()


def test_the_grid_runs_from_new_to_lapsed_without_the_units_that_never_sold():
    found = growth(orders([4, 0, 2, 0, 3, 8], [0, 5, 6, 0, 3, 4]), **ASKED)
    assert found.grid.change.tolist() == ["new", "up", "same", "down", "lapsed"]
    assert found.grid.growth_factor.tolist() == [np.inf, 3, 1, 0.5, 0]
    assert found.scrubbed["units with no sales in either period"] == 1


def test_rows_with_an_empty_cell_are_left_out_and_counted_once():
    frame = orders([1, 1, 1, 1], [2, 2, 2, 2])
    frame.loc[[0, 1], "category"] = frame.loc[[1, 2], "sales"] = frame.loc[3, "town"] = None
    found = growth(frame, **ASKED | {"product": None, "category": "Drinks"})
    assert list(found.scrubbed.values()) == [2, 1, 1, 0]


def test_a_lucky_attribute_is_recommended_alone_but_not_as_one_of_ten():
    ranking = pd.DataFrame({"attribute": list("abcdefghij"), "p_value": [0.02] + [0.5] * 9})
    ranking = ranking.assign(assessable=True, gain_above_chance=0.1)
    assert (recommended(ranking.head(1)), recommended(ranking)) == ("a", None)


def test_a_period_that_the_data_covers_in_part_is_compared_per_day():
    found = growth(orders([31, 62], [92, 46]), **ASKED | {"after": "2024-02-15..2025"})
    assert found.grid.growth_factor.tolist() == [2, 0.5]
    assert "31 days of 2024-01 and 46 of" in found.notes[0]


def test_an_attribute_that_varies_within_a_unit_gets_a_note_unless_it_is_part_of_the_unit():
    frame = orders([1, 2, 3], [2, 1, 3])
    frame.loc[0, "region"] = "south"
    assert "--unit town,region" in growth(frame, **ASKED).notes[0]
    assert len(growth(frame, **ASKED, unit=["town", "region"]).grid) == 4


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"product": "tee"}, "Did you mean 'tea'"),
        ({"attributes": ["regoin"]}, "Did you mean 'region'"),
        ({"quantity": "sale"}, "Did you mean 'sales'"),
        ({"before": 2023}, "Did you mean '2024"),
        ({"before": "2024-13-01"}, "is not a period"),
        ({"before": "2024-03..2024-01"}, "ends before it starts"),
        ({"before": "2024-q1"}, "do not overlap"),
        ({"category": "drinks"}, "Choose one"),
    ],
)
def test_a_mistaken_request_is_refused_with_a_remedy(change, message):
    with pytest.raises(InputError, match=message):
        growth(orders([1, 2], [2, 1]), **ASKED | change)


def test_a_product_whose_rows_are_all_scrubbed_is_refused_with_the_reason():
    with pytest.raises(InputError, match="rows with no category: 6"):
        growth(orders([1, 2], [2, 1]).assign(category=None), **ASKED)


def test_markup_in_a_name_stays_text_on_the_page():
    frame = orders([1, 2, 3], [2, 1, 4], change=["<img src=x>", "b", "b"])
    page = growth_page(growth(frame, **ASKED | {"attributes": "town,change"}))
    assert "&lt;img src=x&gt;" in page
    assert "<img src=x>" not in page


def test_columns_are_found_by_their_usual_names():
    days = ["2023-06-01", "2024-06-01"] * 2
    orders = pd.DataFrame(
        {"Order Date": days, "Product Name": "Chai", "Qty": [1, 2, 3, 1], "land": list("aabb")}
    )
    found = growth(orders, product="Chai", before=2023, after=2024, attributes="land")
    assert found.grid.recent.tolist() == [2, 1]
