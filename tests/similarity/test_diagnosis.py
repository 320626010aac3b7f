"""The summary statistics that `diagnose` computes for a similarity matrix."""

import semantic_f1_score as sf
from assertions import assert_allclose
from semantic_f1_score import similarity as sim
from toy_labels import ABC_SIMILARITY


def test_diagnose_reports_off_diagonal_statistics_and_closest_pairs():
    diagnosis = sim.diagnose(ABC_SIMILARITY, top=2)

    assert_allclose([diagnosis.low, diagnosis.mean, diagnosis.high], [0.1, 1 / 3, 0.7])
    assert diagnosis.closest == [("a", "b", 0.7), ("b", "c", 0.2)]
    assert diagnosis.indistinguishable == []


def test_diagnose_lists_both_directions_of_asymmetric_pair():
    similarity = sf.Similarity([[1, 0.8], [0.2, 1]], ["a", "b"], symmetric=False)
    assert sim.diagnose(similarity).closest == [("a", "b", 0.8), ("b", "a", 0.2)]


def test_diagnose_lists_no_pairs_for_single_label():
    assert sim.diagnose(sim.identity(["a"])).closest == []


def test_diagnose_reports_indistinguishable_labels_and_minimum_in_large_matrix():
    similarity = sim.groups({1: [5, 2400, 2900]}, range(3000), within=1, across=0.4)

    diagnosis = sim.diagnose(similarity)

    assert diagnosis.indistinguishable == [[5, 2400, 2900]]
    assert "at least 0.40" in repr(diagnosis)
