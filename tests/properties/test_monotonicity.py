"""Increasing a similarity never decreases a score.

A `backend` evaluates the public function passed to it, by calling it or with the core alone.
"""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from assertions import assert_less_equal
from parametrization import parametrize_named
from properties.strategies import problems_with_options
from public_metrics import F_SCORES, METRICS
from scoring_backends import SCORING_BACKENDS


@parametrize_named("backend", SCORING_BACKENDS)
@parametrize_named("metric", METRICS)
@given(case=problems_with_options(matrix_kind="unit_diagonal"))
def test_semantic_score_is_at_least_hard_score(backend, metric, case):
    """No matrix with a unit diagonal gives a lower score than the identity matrix."""
    (y_true, y_pred, matrix), options = case
    # Partial credit can define a recall that was 0 / 0, which changes the labels that
    # `zero_division=nan` excludes from a mean.
    options = options | {"zero_division": 0}

    semantic_score = backend(metric, y_true, y_pred, matrix, **options)
    hard_score = backend(metric, y_true, y_pred, np.eye(len(matrix)), **options)

    assert np.all(semantic_score >= hard_score - 1e-12)


@parametrize_named("backend", SCORING_BACKENDS)
@parametrize_named("metric", F_SCORES)
@given(
    case=problems_with_options(matrix_kind="any"),
    fraction=st.sampled_from([0.5, 1]),
    data=st.data(),
)
def test_f_score_is_nondecreasing_in_each_matrix_entry(backend, metric, case, fraction, data):
    """Moving one matrix entry towards 1, by `fraction` of the distance, lowers no F-score."""
    (y_true, y_pred, matrix), options = case
    label_indices = st.integers(0, len(matrix) - 1)
    row = data.draw(label_indices, label="row")
    column = data.draw(label_indices, label="column")
    increased_matrix = matrix.copy()
    increased_matrix[row, column] += fraction * (1 - matrix[row, column])

    original_score = backend(metric, y_true, y_pred, matrix, **options)
    increased_score = backend(metric, y_true, y_pred, increased_matrix, **options)

    assert_less_equal(original_score, increased_score)


@parametrize_named("backend", SCORING_BACKENDS)
@parametrize_named("metric", METRICS)
def test_score_strictly_increases_with_similarity_of_error(backend, metric):
    """The more similar an incorrect prediction is to the true label, the higher it scores."""
    scores = []
    for similarity in (0, 0.3, 0.6, 0.9, 1):
        matrix = np.array([[1, similarity], [similarity, 1]])
        scores.append(backend(metric, [[0]], [[1]], matrix, average="micro"))

    assert np.all(np.diff(scores) > 0)
