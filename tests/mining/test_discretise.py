import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from babe_sim.mining.discretise import UNKNOWN, cut_points, to_bins

RULES = ["equal-width", "equal-frequency", "pkid", "non-disjoint", "root-range"]


def test_equal_width_divides_the_range_evenly():
    assert cut_points(np.array([0.0, 1, 2, 100]), "equal-width", 4).tolist() == [25, 50, 75]


def test_equal_frequency_gives_each_bin_as_many_values():
    values = np.arange(100.0) ** 2
    assert np.bincount(to_bins(values, cut_points(values, "equal-frequency", 4))).tolist() == [25] * 4


def test_pkid_of_one_to_ten_cuts_where_weka_does():
    assert cut_points(np.arange(1.0, 11), "pkid").tolist() == [3.5, 7.5]


def test_non_disjoint_bins_are_a_third_of_pkid_bins():
    values = np.arange(900.0)
    assert set(np.bincount(to_bins(values, cut_points(values, "non-disjoint")))) == {10}


@pytest.mark.parametrize(("top", "bins"), [(100, 10), (0.5, 1), (1e9, 100)])
def test_root_range_has_the_root_of_the_range_as_its_number_of_bins(top, bins):
    assert len(cut_points(np.array([0, top / 2, top]), "root-range")) + 1 == bins


@pytest.mark.parametrize(
    ("values", "cuts"), [([0] * 99 + [1], [0.5]), ([0] + [1] * 99, [0.5]), ([0, *[5] * 98, 9], [2.5, 7])]
)
def test_a_rare_value_keeps_its_own_bin(values, cuts):
    assert cut_points(np.array(values, dtype=float), "pkid").tolist() == cuts


def test_a_common_value_leaves_the_other_bins_to_the_rest():
    values = np.array([0.0] * 70 + list(range(1, 31)))
    assert np.bincount(to_bins(values, cut_points(values, "equal-frequency", 4))).tolist() == [70, 10, 10, 10]


@pytest.mark.parametrize("rule", RULES)
@given(numbers=st.lists(st.integers(-50, 50)))
def test_cuts_ascend_inside_the_range_and_a_gap_is_unknown(rule, numbers):
    values = np.array([*numbers, np.nan])
    cuts = cut_points(values, rule)
    assert (np.diff(cuts) > 0).all()
    assert all(min(numbers) < cut < max(numbers) for cut in cuts)
    assert to_bins(values, cuts)[-1] == UNKNOWN
