"""With `counting="two-sided"`, swapping `y_true` and `y_pred` swaps precision and recall.

The default, `counting="paper"`, is not symmetric.
A `backend` evaluates the public function passed to it, by calling it or with the core alone.
"""

from math import inf

import numpy as np
from hypothesis import example, given

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from properties.strategies import problems, problems_with_options
from scoring_backends import (
    SCORING_BACKENDS,
    assert_nan_only_if_undefined,
    make_similarity_backends,
    match_with_all_kernels,
)
from scoring_problem import UNDEFINED_SCORES_CASE, Problem, to_named_options
from semantic_f1_core import F1, PRECISION, RECALL, LabelSets, measure, partners, row_counts

# "weighted" is excluded: its weights are the supports in `y_true`, so it is asymmetric by design.
SYMMETRIC_AVERAGES = ["samples", "micro", "macro", None]
TWO_LABEL_MATRIX = np.array([[1, 0.7], [0.7, 1]])


@example(case=UNDEFINED_SCORES_CASE)
@given(case=problems_with_options(averages=SYMMETRIC_AVERAGES, matrix_kind="symmetric"))
def test_precision_recall_fscore_support_is_symmetric(case):
    """Swapping the inputs turns (precision, recall, F1) into (recall, precision, F1)."""
    problem, options = case
    options = options | {"counting": "two-sided"}
    y_true, y_pred, similarity = problem.arguments
    named_options = to_named_options(options)

    original = sf.semantic_precision_recall_fscore_support(
        y_true, y_pred, similarity, **named_options
    )
    swapped = sf.semantic_precision_recall_fscore_support(
        y_pred, y_true, similarity, **named_options
    )

    precision, recall, f1, _ = original
    assert_allclose(swapped[:3], (recall, precision, f1))
    swapped_problem = Problem(problem.y_pred, problem.y_true, problem.matrix)
    for index, beta in enumerate([0, inf, 1]):  # Precision, recall, F1.
        assert_nan_only_if_undefined(original[index], problem, options, beta)
        assert_nan_only_if_undefined(swapped[index], swapped_problem, options, beta)


@parametrize_named("backend", SCORING_BACKENDS)
@example(case=UNDEFINED_SCORES_CASE)
@given(case=problems_with_options(averages=SYMMETRIC_AVERAGES, matrix_kind="symmetric"))
def test_swapping_inputs_swaps_precision_and_recall(backend, case):
    """With a symmetric matrix, precision and recall swap, and F1 and F* are unchanged."""
    (y_true, y_pred, matrix), options = case
    options = options | {"counting": "two-sided"}

    for metric, counterpart in [
        (sf.semantic_precision_score, sf.semantic_recall_score),
        (sf.semantic_recall_score, sf.semantic_precision_score),
        (sf.semantic_f1_score, sf.semantic_f1_score),
        (sf.semantic_fstar_score, sf.semantic_fstar_score),
    ]:
        swapped = backend(metric, y_pred, y_true, matrix, **options)
        original = backend(counterpart, y_true, y_pred, matrix, **options)
        assert_allclose(swapped, original)


@parametrize_named("backend", SCORING_BACKENDS)
@example(case=UNDEFINED_SCORES_CASE)
@given(case=problems_with_options(averages=SYMMETRIC_AVERAGES, matrix_kind="any"))
def test_swapping_inputs_and_transposing_matrix_swaps_precision_and_recall(backend, case):
    """With an asymmetric matrix, the symmetry holds if the matrix is transposed as well."""
    (y_true, y_pred, matrix), options = case
    options = options | {"counting": "two-sided"}

    for metric, counterpart in [
        (sf.semantic_precision_score, sf.semantic_recall_score),
        (sf.semantic_f1_score, sf.semantic_f1_score),
    ]:
        swapped = backend(metric, y_pred, y_true, matrix.T, **options)
        original = backend(counterpart, y_true, y_pred, matrix, **options)
        assert_allclose(swapped, original)


@parametrize_named("backend", SCORING_BACKENDS)
def test_symmetry_holds_when_precision_differs_from_recall(backend):
    """The symmetry is not vacuous: here precision 1 and recall 0.85 swap."""
    metrics = [sf.semantic_precision_score, sf.semantic_recall_score, sf.semantic_f1_score]
    y_true = [[0, 1]]
    y_pred = [[0]]
    options = {"average": "micro", "counting": "two-sided"}

    original = [backend(metric, y_true, y_pred, TWO_LABEL_MATRIX, **options) for metric in metrics]
    swapped = [backend(metric, y_pred, y_true, TWO_LABEL_MATRIX, **options) for metric in metrics]

    assert_allclose(original, [1, 0.85, 34 / 37])
    assert_allclose(swapped, [0.85, 1, 34 / 37])


@parametrize_named("backend", SCORING_BACKENDS)
def test_paper_counting_is_asymmetric(backend):
    """With `counting="paper"`, swapping the inputs changes micro F1."""
    y_true = [[0, 1]]
    y_pred = [[0]]
    options = {"average": "micro", "counting": "paper"}

    original = backend(sf.semantic_f1_score, y_true, y_pred, TWO_LABEL_MATRIX, **options)
    swapped = backend(sf.semantic_f1_score, y_pred, y_true, TWO_LABEL_MATRIX, **options)

    assert_allclose(original, 0.869565, atol=1e-6)
    assert_allclose(swapped, 0.918919, atol=1e-6)


def test_default_counting_is_paper():
    """Without `counting`, the scores are those of `counting="paper"`."""
    similarity = sf.Similarity([[1, 0.7], [0.7, 1]], ["a", "b"])

    original = sf.semantic_f1_score([["a", "b"]], [["a"]], similarity, average="micro")
    swapped = sf.semantic_f1_score([["a"]], [["a", "b"]], similarity, average="micro")

    assert_allclose(original, 0.869565, atol=1e-6)
    assert_allclose(swapped, 0.918919, atol=1e-6)


@given(problem=problems(matrix_kind="any"))
def test_core_credits_and_sample_scores_are_symmetric(problem):
    """Swapping the inputs and transposing the matrix swaps the credits and per-sample scores."""
    y_true, y_pred, matrix = problem
    has_true = np.array([len(sample) > 0 for sample in y_true])
    has_pred = np.array([len(sample) > 0 for sample in y_pred])

    original_credits = match_with_all_kernels(y_true, y_pred, matrix)
    swapped_credits = match_with_all_kernels(y_pred, y_true, matrix.T)

    for original, swapped in zip(original_credits, swapped_credits, strict=True):
        assert original.true_entry_credit.tolist() == swapped.pred_entry_credit.tolist()
        assert original.pred_entry_credit.tolist() == swapped.true_entry_credit.tolist()
        for metric, counterpart, is_defined in [
            (PRECISION, RECALL, has_pred),
            (RECALL, PRECISION, has_true),
            (F1, F1, has_true | has_pred),
        ]:
            scores = measure(row_counts(original), metric)
            assert np.isfinite(scores).tolist() == is_defined.tolist()
            assert_allclose(measure(row_counts(swapped), counterpart), scores)


@given(problem=problems(matrix_kind="symmetric"))
def test_core_best_matches_are_symmetric(problem):
    """Each label has the same best match and credit whichever input it is passed in."""
    true_sets = LabelSets.from_rows(problem.y_true)
    pred_sets = LabelSets.from_rows(problem.y_pred)

    for similarity in make_similarity_backends(problem.matrix):
        original_matches = partners(true_sets, pred_sets, similarity)
        swapped_matches = partners(pred_sets, true_sets, similarity)
        for original, swapped in zip(original_matches, swapped_matches[::-1], strict=True):
            assert np.isfinite(original.credit).all()
            assert original.partner.tolist() == swapped.partner.tolist()
            assert original.credit.tolist() == swapped.credit.tolist()
