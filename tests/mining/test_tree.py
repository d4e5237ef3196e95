import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import entropy
from sklearn.metrics import mutual_info_score
from sklearn.metrics.cluster import contingency_matrix, expected_mutual_information

from babe_sim.errors import InputError
from babe_sim.mining.attributes import rank_attributes
from babe_sim.mining.trees.tree import tree

TENNIS = pd.DataFrame(
    {
        "outlook": [{"s": "sunny", "o": "overcast", "r": "rainy"}[day] for day in "ssorrrossrsoor"],
        "humidity": [{"h": "high", "n": "normal"}[day] for day in "hhhhnnnhnnnhnh"],
        "wind": [{"w": "weak", "s": "strong"}[day] for day in "wswwwsswwwssws"],
        "play": [{"y": "yes", "n": "no"}[day] for day in "nnyyynynyyyyyn"],
    }
)


def noise(rows, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "heat": rng.uniform(0, 40, rows),
            "sky": rng.choice(["sun", "rain"], rows),
            "town": rng.choice(list("abcdefghijklmnopqrst"), rows),
            "sold": rng.choice(["yes", "no"], rows),
        }
    )


@settings(max_examples=30, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 3)), min_size=7, max_size=60))
def test_any_table_has_the_entropy_and_gains_of_scikit_learn(pairs):
    values, labels = np.array(pairs).T
    row = rank_attributes(pd.DataFrame({"a": values}), pd.Series(labels)).iloc[0]
    gain = mutual_info_score(values, labels) / np.log(2)
    by_luck = expected_mutual_information(contingency_matrix(values, labels), len(pairs)) / np.log(2)
    left = entropy(np.bincount(labels), base=2) - gain
    assert [row.entropy, row.gain, row.gain_above_chance] == pytest.approx(
        [left, gain, gain - by_luck], abs=1e-9
    )


def test_tennis_gives_the_textbook_gains_and_tree():
    grown = tree(TENNIS, "play")
    assert round(grown.entropy, 3) == 0.940
    assert grown.ranking.gain.round(3).tolist() == [0.247, 0.152, 0.048]
    assert str(grown).splitlines() == [
        "all rows  [no: 5; yes: 9]",
        "|  outlook = sunny  [no: 3; yes: 2]",
        "|  |  humidity = high → no  [no: 3]",
        "|  |  humidity = normal → yes  [yes: 2]",
        "|  outlook = overcast → yes  [yes: 4]",
        "|  outlook = rainy  [no: 2; yes: 3]",
        "|  |  wind = weak → yes  [yes: 3]",
        "|  |  wind = strong → no  [no: 2]",
    ]
    assert grown.predict(TENNIS).tolist() == TENNIS.play.tolist()


def test_an_unseen_or_missing_value_takes_the_commonest_class_of_its_node():
    days = pd.DataFrame({"Outlook": ["hail", "sunny", None], "humidity": None, "wind": None}, index=[7, 8, 9])
    assert tree(TENNIS, "play").predict(days).to_dict() == {7: "yes", 8: "no", 9: "yes"}


@pytest.mark.parametrize("serial", [range(14), [f"D{day}" for day in range(14)]])
def test_an_identifier_comes_last_and_stays_out_of_the_tree(serial):
    grown = tree(TENNIS.sort_values("play").assign(day=serial), "play")
    assert grown.ranking.attribute.iloc[-1] == "day"
    assert "day" not in str(grown)


def test_large_tables_of_noise_seldom_split():
    assert sum(bool(tree(noise(400, seed), "sold").root.children) for seed in range(12)) <= 1


def test_a_planted_threshold_is_found_and_beats_the_majority_rule():
    days = noise(2000)
    grown = tree(days.assign(sold=days.heat > 25), "sold")
    assert float(grown.root.children[0].condition.removeprefix("heat ≤ ")) == pytest.approx(25, abs=1)
    assert grown.held_out.accuracy > 0.95
    assert grown.held_out.majority_accuracy == pytest.approx(25 / 40, abs=0.06)


def test_missing_numbers_that_tell_get_their_own_branch():
    days = noise(300)
    days["heat"] = days.heat.where(days.sold == "yes")
    assert "heat = (missing) → no" in str(tree(days, "sold"))


def test_a_numeric_target_falls_into_thirds_without_its_empty_rows():
    grown = tree(pd.DataFrame({"sales": [*range(1, 10), None], "sky": "sun"}), "sales")
    assert grown.classes == ("low (up to 3)", "middle (over 3, up to 6)", "high (over 6)")
    assert "target is empty: 1." in grown.notes[1]


def test_a_mistyped_target_is_refused_with_the_near_match():
    with pytest.raises(InputError, match="Did you mean 'play'"):
        tree(TENNIS, "plya")
