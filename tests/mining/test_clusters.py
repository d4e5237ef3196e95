import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from babe_sim.errors import InputError
from babe_sim.mining.clusters.rows import clusters
from babe_sim.mining.clusters.sequences import sequence_clusters


def planted(rows):
    rng = np.random.default_rng(1)
    kind = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    frame = pd.DataFrame(rng.normal(np.array([[0, 0], [6, 0], [0, 6]])[kind]), columns=["spend", "visits"])
    frame["town"] = np.array(["Paarl", "Ceres", "Hermanus"])[kind]
    return frame.mask(rng.random(frame.shape) < 0.05), kind


def walks(chain, count, rng):
    states = [rng.integers(3, size=count)]
    for _ in range(40):
        states.append((rng.random((count, 1)) > chain[states[-1]].cumsum(axis=1)).sum(axis=1))
    return np.array(["low", "middle", "high"])[np.transpose(states)].tolist()


@pytest.mark.parametrize("rows", [300, 12_000])
def test_planted_clusters_with_gaps_are_recovered_and_described(rows):
    frame, kind = planted(rows)
    found = clusters(frame)
    assert adjusted_rand_score(kind, found.members.cluster) > 0.95
    assert len(found.clusters) == 3
    assert found.score > 0.7
    assert "higher spend" in found.clusters.description[1]
    assert "town is Ceres" in found.clusters.description[1]


def test_two_humps_in_a_single_column_are_two_clusters():
    frame = pd.DataFrame({"spend": np.random.default_rng(0).normal([0] * 150 + [8] * 50)})
    assert clusters(frame).clusters["size"].tolist() == [150, 50]


@pytest.mark.parametrize("shape", ["normal", "lognormal", "uniform", "exponential", "poisson"])
def test_independent_columns_of_any_shape_are_one_cluster(shape):
    frame = pd.DataFrame(getattr(np.random.default_rng(0), shape)(size=(600, 4)))
    assert len(clusters(frame).clusters) == 1
    assert clusters(frame, 3).score == pytest.approx(0.5, abs=0.03)


def test_two_equal_columns_of_two_values_score_two_thirds():
    # Each row has probability 1/2 under the mixture and 1/4 without it, so z is 2.
    frame = pd.DataFrame({"a": ["x", "y"] * 500, "b": ["x", "y"] * 500})
    assert clusters(frame).score == pytest.approx(2 / 3, abs=0.005)


def test_the_same_seed_gives_the_same_members():
    frame, _ = planted(200)
    pd.testing.assert_frame_equal(clusters(frame, 5, seed=3).members, clusters(frame, 5, seed=3).members)


def test_a_table_of_labels_and_constants_is_one_cluster_with_a_note():
    found = clusters(pd.DataFrame({"invoice": range(9), "name": list("abcdefghi"), "tax": 15, "gap": np.nan}))
    assert (found.score, len(found.clusters)) == (0.5, 1)
    assert "invoice (a running number)" in found.notes[0]


def test_a_mistyped_column_or_impossible_count_is_refused_with_a_remedy():
    frame, _ = planted(10)
    with pytest.raises(InputError, match="Did you mean 'spend'"):
        clusters(frame, columns=["spent"])
    with pytest.raises(InputError, match="Did you mean 'town'"):
        sequence_clusters(frame, sequence="towns")
    with pytest.raises(InputError, match="1 to 10"):
        clusters(frame, 11)


def test_planted_chains_are_recovered_from_a_list_and_from_shuffled_rows():
    rng, sticky = np.random.default_rng(0), 0.1 + 0.7 * np.eye(3)
    sequences = [walk for turn in range(3) for walk in walks(np.roll(sticky, turn, axis=1), 40, rng)]
    rows = [(who, when, what) for who, walk in enumerate(sequences) for when, what in enumerate(walk)]
    frame = pd.DataFrame(rows, columns=["sequence", "when", "item"]).sample(frac=1, random_state=0)
    for found in sequence_clusters(sequences), sequence_clusters(frame, order="when"):
        assert adjusted_rand_score(np.arange(120) // 40, found.members.cluster) == 1
        assert found.clusters.description.str.contains("low is followed by low").sum() == 1


def test_walks_of_one_chain_are_one_cluster():
    found = sequence_clusters(walks(0.1 + 0.7 * np.eye(3), 200, np.random.default_rng(0)))
    assert (found.score, len(found.clusters)) == (0.5, 1)
