"""Scores do not depend on order, duplicates or label names, and a weight is a repeat count.

A `backend` evaluates the public function passed to it, by calling it or with the core alone.
"""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from assertions import assert_allclose
from parametrization import parametrize_named
from properties.strategies import MAX_SAMPLES, problems_with_options
from public_metrics import METRICS
from scoring_backends import SCORING_BACKENDS
from scoring_problem import AVERAGES


def permute_samples(samples, sample_order, label_mapping, random):
    """Reorder `samples`, and rename, duplicate and shuffle the labels of each."""
    permuted_samples = []
    for index in sample_order:
        labels = [label_mapping[label] for label in samples[index]] * 2
        permuted_samples.append(random.sample(labels, len(labels)))
    return permuted_samples


@parametrize_named("backend", SCORING_BACKENDS)
@parametrize_named("metric", METRICS)
@given(case=problems_with_options(averages=AVERAGES), random=st.randoms(use_true_random=False))
def test_scores_are_invariant_to_order_duplicates_and_relabeling(backend, metric, case, random):
    """Permuting samples, and renaming, duplicating and shuffling labels, changes no score."""
    (y_true, y_pred, matrix), options = case
    sample_order = random.sample(range(len(y_true)), len(y_true))
    label_mapping = random.sample(range(len(matrix)), len(matrix))
    inverse_mapping = np.argsort(label_mapping)
    permuted_true = permute_samples(y_true, sample_order, label_mapping, random)
    permuted_pred = permute_samples(y_pred, sample_order, label_mapping, random)
    permuted_matrix = matrix[np.ix_(inverse_mapping, inverse_mapping)]
    permuted_options = dict(options)
    if options["labels"] is not None:
        permuted_options["labels"] = [label_mapping[label] for label in options["labels"]]
    if options["sample_weight"] is not None:
        weights = options["sample_weight"]
        permuted_options["sample_weight"] = [weights[index] for index in sample_order]

    actual = backend(metric, permuted_true, permuted_pred, permuted_matrix, **permuted_options)
    expected = backend(metric, y_true, y_pred, matrix, **options)

    assert_allclose(actual, expected)


@parametrize_named("backend", SCORING_BACKENDS)
@parametrize_named("metric", METRICS)
@given(
    case=problems_with_options(matrix_kind="any"),
    repeat_counts=st.lists(st.integers(1, 3), min_size=MAX_SAMPLES, max_size=MAX_SAMPLES),
)
def test_integer_sample_weight_equals_repeating_sample(backend, metric, case, repeat_counts):
    """A sample with weight n scores like n unweighted copies of it."""
    (y_true, y_pred, matrix), options = case
    repeat_counts = repeat_counts[: len(y_true)]
    indices = np.repeat(range(len(y_true)), repeat_counts)
    repeated_true = [y_true[index] for index in indices]
    repeated_pred = [y_pred[index] for index in indices]
    weighted_options = options | {"sample_weight": repeat_counts}
    unweighted_options = options | {"sample_weight": None}

    actual = backend(metric, y_true, y_pred, matrix, **weighted_options)
    expected = backend(metric, repeated_true, repeated_pred, matrix, **unweighted_options)

    assert_allclose(actual, expected)
