"""Tests of `hungarian_score` and `extended_hungarian_match`, which take `y_pred` first."""

from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import oracle
import semantic_f1_score as sf
from assertions import assert_allclose
from chunking import patch_chunk_sizes
from properties.strategies import chunk_sizes, problems
from semantic_f1_score.hungarian import extended_hungarian_match, hungarian_score


@given(problem=problems(max_labels=6), sizes=chunk_sizes)
def test_hungarian_score_equals_brute_force(problem, sizes):
    y_true, y_pred, similarity = problem.arguments
    sample_scores = [
        oracle.compute_hungarian_score(true_labels, pred_labels, problem.matrix)
        for true_labels, pred_labels in zip(problem.y_true, problem.y_pred, strict=True)
    ]

    with patch_chunk_sizes(sizes):
        actual = hungarian_score(y_pred, y_true, similarity, zero_division=0)

    assert_allclose(actual, np.nan_to_num(sample_scores).mean())


@given(problem=problems(min_set_size=1), mean_type=st.sampled_from(["arithmetic", "harmonic"]))
def test_hungarian_match_is_invariant_to_label_order(problem, mean_type):
    y_true, y_pred, similarity = problem.arguments

    original = extended_hungarian_match(y_pred[0], y_true[0], similarity, mean_type)
    reordered = extended_hungarian_match(y_pred[0][::-1], set(y_true[0]), similarity, mean_type)

    assert reordered == original


@given(problem=problems(min_set_size=1), mean_type=st.sampled_from(["arithmetic", "harmonic"]))
def test_hungarian_match_pairs_cover_all_labels_and_average_to_score(problem, mean_type):
    y_true, y_pred, similarity = problem.arguments

    score, pairs = extended_hungarian_match(y_pred[0], y_true[0], similarity, mean_type)

    assert {pred_label for pred_label, _ in pairs} == set(y_pred[0])
    assert {true_label for _, true_label in pairs} == set(y_true[0])
    credits = np.array([similarity[true_label, pred_label] for pred_label, true_label in pairs])
    if mean_type == "arithmetic":
        expected = credits.mean()
    elif credits.all():
        expected = len(credits) / (1 / credits).sum()
    else:
        expected = 0
    assert_allclose(score, expected)


def test_hungarian_score_raises_on_too_many_label_pairs():
    samples = [list(range(6000))]
    with pytest.raises(ValueError, match="at most 25,000,000 pairs"):
        hungarian_score(samples, samples)


@pytest.mark.parametrize("column_order", list(permutations(range(3))), ids=str)
def test_hungarian_score_breaks_ties_by_unassigned_label_credit(column_order):
    """The assignments 0.6 + 0.5 and 0.8 + 0.3 tie, and the unassigned label adds its best credit.

    That credit is 0.3 or 0.6 respectively, so the best total is 1.7 over 3 pairs.
    """
    matrix = np.eye(5)
    matrix[3:, :3] = np.array([[0.6, 0.8, 0], [0, 0.5, 0.3]])[:, column_order]
    similarity = sf.Similarity(matrix, symmetric=False)
    assert_allclose(hungarian_score([{0, 1, 2}], [{3, 4}], similarity), 1.7 / 3)


@pytest.mark.parametrize("container", [list, np.array])
def test_matching_without_similarity_breaks_ties_alphabetically(container):
    pred_labels = container(["y", "x"])
    true_labels = container(["b", "a"])

    original = extended_hungarian_match(pred_labels, true_labels)
    reordered = extended_hungarian_match(pred_labels[::-1], true_labels[::-1])
    pointwise = sf.pointwise_semantic_f1_score(pred_labels, true_labels)

    assert original == reordered
    assert set(pointwise.forward_pairs) == {("x", "a"), ("y", "a")}
