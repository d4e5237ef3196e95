"""An export after the kept records reads as one file of the whole history would."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from babe_sim import InputError
from babe_sim.data.history import GRIDS
from babe_sim.data.read import read_history
from babe_sim.data.records import Records

CUT = "2024-02-20"


@pytest.fixture
def kept(tmp_path):
    """The records of a table, as a run folder gives them back."""

    def stored(table, **keys):
        (path := tmp_path / "kept.parquet").write_bytes(read_history(table, **keys).reading.records.content())
        return Records.stored(path)

    return stored


def assert_same(first, second):
    facts = "series", "drivers", "frequency", "past", "constants"
    assert [getattr(first, name) for name in facts] == [getattr(second, name) for name in facts]
    for name in ("dates", *GRIDS):
        assert_array_equal(getattr(first, name), getattr(second, name), name)


def till_lines(frame):
    slow = frame.assign(sales=frame.sales % 3, customer="someone")
    lines = slow.loc[slow.index.repeat(slow.sales)].assign(sales=250)
    return lines.assign(customer=[f"guest {number}" for number in range(len(lines))])


def wide(frame):
    table = frame.assign(sales=(frame.sales % 3).replace(0, np.nan))
    return table.pivot(index=["date", "promotion"], columns="product", values="sales").reset_index()


@pytest.mark.parametrize(
    ("typed", "keys"),
    [
        (lambda f: f.assign(promotion=np.where(f.date.dt.day % 9, "", "x"), price=2.5, open=f.index % 7), {}),
        (lambda f: f.assign(leftover=f.index % 4, size=(f.date > CUT) + 1), {"country": "DE"}),
        (lambda f: f.assign(leftover=f.index % 4), {"leftover": "", "known_ahead": "leftover"}),
        (till_lines, {"sum_lines": True}),
        (wide, {"sales": "pies,wors"}),
        (lambda f: f, {"period": "week"}),
        (lambda f: f[f.date.dt.day_of_week == 2], {"period": "week-starting"}),
    ],
    ids=["crosses", "stock", "no stock", "till", "wide", "summed", "weekly"],
)
def test_an_export_of_the_last_day_or_weeks_gives_the_history_of_one_file(shop, kept, typed, keys):
    whole = typed(shop(days=59))
    expected = read_history(whole, **keys)
    for first, stop in ((whole.date.max(),) * 2, ("2024-02-07", CUT)):
        earlier = kept(whole[whole.date < stop], **keys)
        assert_same(read_history(whole[whole.date >= first], earlier=earlier, **keys), expected)


def test_an_export_may_be_spelt_otherwise_and_its_dates_are_read_as_those_nearby(shop, kept, tmp_path):
    whole = shop(days=35)
    export = whole[whole.date > "2024-02-01"]
    export = export.assign(date=export.date.dt.strftime("%d/%m/%Y"), branch="HARBOUR")
    export = export.assign(promotion=export.promotion.map({0: "no", 1: "yes"})).rename(columns=str.title)
    export.to_csv(tmp_path / "export.csv", sep=";", decimal=",", index=False)
    earlier = kept(whole[whole.date < "2024-02-04"])
    assert_same(read_history(tmp_path / "export.csv", earlier=earlier), read_history(whole))


def test_within_its_window_an_export_is_the_truth_for_its_branches_alone(shop, kept):
    both = pd.concat([shop(days=30), shop(days=30, seed=1).assign(branch="Hill")], ignore_index=True)
    export = both.loc[[20, 21, 23, 50, 53]].assign(sales=1.0)
    now = read_history(export, earlier=kept(both))
    expected = both.sales.to_numpy().reshape(4, 30).copy()
    expected[:2, 20:24] = [[1, 1, np.nan, 1], [1, np.nan, np.nan, 1]]
    assert_array_equal(now.sales, expected)
    assert "no rows for the branch 'Hill'" in now.notes[-1]


def test_plans_stay_until_an_export_has_plans_of_its_own(shop, kept):
    whole = shop(days=30, products=["pies"])
    earlier = kept(whole.assign(sales=whole.sales[:20]))
    assert len(read_history(whole[18:21], earlier=earlier).dates) == 30
    closed = whole[18:22].assign(sales=whole.sales[:21], open=[1, 1, 1, 0])
    assert len(read_history(closed, earlier=earlier).dates) == 30
    assert len(read_history(whole[18:23].assign(sales=whole.sales[:21]), earlier=earlier).dates) == 23


def test_a_new_column_that_may_give_the_sales_away_is_left_out_until_it_is_named(shop, kept):
    whole = shop(days=30)
    export, earlier = whole[whole.date > "2024-01-20"], kept(whole)
    export = export.assign(bags=export.sales * 2, discount=export.promotion)
    names = [
        {each.name for each in read_history(export, earlier=earlier, known_ahead=named).drivers}
        for named in ("", "bags")
    ]
    assert ("discount" in names[0], names[1] - names[0]) == (True, {"bags"})


def test_columns_that_can_be_no_driver_are_not_kept(shop, kept):
    lines = till_lines(shop(days=20)).assign(customer_id=7)
    assert not {"customer", "customer_id"} & set(kept(lines, sum_lines=True).rows)


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (
            lambda f: f[f.branch == "Hill"].assign(branch="Dock"),
            "'Dock' seems to be 'Hill'",
        ),
        (lambda f: f[f.branch == "Hill"].assign(branch="Dock", sales=3), "looks like another business"),
        (lambda f: f.tail(1).assign(branch="Hill Road", sales=3), "'Hill Road' seems to be 'Hill'"),
        (lambda f: f.tail(1).drop(columns="branch"), "names no branch"),
        (lambda f: f[(f.date > "2024-02-15") | (f.index == 40)], "row 0: its date, 2024-02-10, stands apart"),
        (lambda f: pd.concat([f, f[:1].assign(date=pd.Timestamp("2024-03-19"))]), "2024-03-19, stands apart"),
        (lambda f: f.tail(1).assign(product="tyres"), "looks like another business"),
        (lambda f: f[f.date.dt.day_of_week == 0], "its rows are weeks, and those kept in the run are days"),
    ],
)
def test_an_export_that_is_not_this_businesss_is_refused(shop, kept, other, message):
    both = pd.concat([shop(days=50), shop(days=50, seed=1).assign(branch="Hill")])
    with pytest.raises(InputError, match=message):
        read_history(other(both[both.date > "2024-01-09"]), earlier=kept(both))


def test_a_branch_that_has_just_opened_may_come_in_an_export_of_its_own(shop, kept):
    now = read_history(shop(days=30).tail(2).assign(branch="Hill"), earlier=kept(shop(days=30)))
    assert list(map(str, now.series)) == ["pies at Harbour", "wors at Harbour", "wors at Hill"]


def test_a_fixed_price_outlives_an_export_without_it(shop, kept):
    whole = shop(days=30, products=["pies"])
    assert read_history(whole[-2:], earlier=kept(whole.assign(price=2.5))).constants == {"price": 2.5}


def test_the_whole_history_may_rename_a_branch(shop, kept):
    now = read_history(shop(days=30).assign(branch="Dock"), earlier=kept(shop(days=30)))
    assert {each.branch for each in now.series} == {"Dock"}
