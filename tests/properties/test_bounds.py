"""Scores lie in [0, 1], and reach those bounds only when they should.

The library clamps final scores at 1, so most claims here are ones that clamping cannot satisfy.
A `backend` evaluates the public function passed to it, by calling it or with the core alone.
"""

from math import inf

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

import semantic_f1_score as sf
from assertions import assert_allclose, assert_less_equal
from parametrization import parametrize_named
from properties.strategies import betas, countings, problems, problems_with_options
from public_metrics import F_SCORES, METRIC_PARAMETERS, METRICS
from scoring_backends import (
    SCORING_BACKENDS,
    assert_nan_only_if_undefined,
    make_similarity_backends,
    match_with_all_kernels,
    score_with_core,
)
from scoring_problem import UNDEFINED_SCORES_CASE, Problem, to_named_options
from semantic_f1_core import LabelSets, label_sums, partners, pooled_sums, row_counts


def assert_in_unit_interval(scores):
    """Assert that every score other than NaN is in [0, 1]."""
    scores = np.asarray(scores)
    defined_scores = scores[~np.isnan(scores)]
    assert np.all((defined_scores >= 0) & (defined_scores <= 1))


@parametrize_named("metric", METRICS)
@example(case=UNDEFINED_SCORES_CASE)
@given(case=problems_with_options(matrix_kind="any"))
def test_scores_are_in_unit_interval(metric, case):
    """Every metric is in [0, 1] wherever it is defined, and is NaN only where it is not."""
    problem, options = case
    y_true, y_pred, similarity = problem.arguments

    scores = metric(y_true, y_pred, similarity, **to_named_options(options))

    assert_nan_only_if_undefined(scores, problem, options, *METRIC_PARAMETERS[metric])
    assert_in_unit_interval(scores)
    assert_in_unit_interval(score_with_core(metric, *problem, **options))


@parametrize_named("backend", SCORING_BACKENDS)
@parametrize_named("metric", METRICS)
@given(case=problems_with_options(matrix_kind="unit_diagonal"))
def test_perfect_prediction_scores_exactly_one(backend, metric, case):
    """If `y_pred` equals `y_true`, every metric is 1 with no rounding error."""
    (y_true, _, matrix), options = case
    options = options | {"zero_division": 1}

    scores = backend(metric, y_true, y_true, matrix, **options)

    assert np.all(scores == 1)


@parametrize_named("backend", SCORING_BACKENDS)
@parametrize_named("metric", F_SCORES)
@given(
    case=problems_with_options(
        averages=["samples", "micro", "macro"], min_labels=2, min_set_size=1
    ),
    is_false_negative=st.booleans(),
)
def test_single_error_keeps_f_score_below_one(backend, metric, case, is_false_negative):
    """One false positive or false negative puts every F-score strictly between 0 and 1."""
    (samples, _, matrix), options = case
    options = options | {"labels": None, "sample_weight": None, "zero_division": 1}
    # Off-diagonal values are in [0.6, 0.9], so any excess credit would raise the score to 1.
    high_similarity = np.maximum(0.6 + 0.3 * matrix, np.eye(len(matrix)))
    first_sample, *other_samples = samples
    error_label = (first_sample[0] + 1) % len(matrix)
    y_true = [[label for label in first_sample if label != error_label], *other_samples]
    y_pred = [[*first_sample, error_label], *other_samples]
    if is_false_negative:
        y_true, y_pred = y_pred, y_true

    score = backend(metric, y_true, y_pred, high_similarity, **options)

    assert 0 < score < 1 - 1e-6


@parametrize_named("backend", SCORING_BACKENDS)
@parametrize_named("metric", METRICS)
@given(case=problems_with_options(matrix_kind="identity", min_labels=2))
def test_unrelated_labels_score_exactly_zero(backend, metric, case):
    """If no predicted label is similar to a true label of its sample, every metric is 0."""
    (y_true, y_pred, identity), options = case
    options = options | {"zero_division": 0}
    false_positives = []
    for true_labels, pred_labels in zip(y_true, y_pred, strict=True):
        false_positives.append([label for label in pred_labels if label not in true_labels])

    scores = backend(metric, y_true, false_positives, identity, **options)

    assert np.all(scores == 0)


@parametrize_named("backend", SCORING_BACKENDS)
@given(problem=problems(min_set_size=1, max_set_size=1), counting=countings)
def test_single_label_pair_scores_its_similarity(backend, problem, counting):
    """With one true and one predicted label, micro F1 equals their similarity."""
    true_label = problem.y_true[0][0]
    pred_label = problem.y_pred[0][0]
    options = {"average": "micro", "counting": counting}

    f1 = backend(sf.semantic_f1_score, [[true_label]], [[pred_label]], problem.matrix, **options)

    assert_allclose(f1, problem.matrix[true_label, pred_label])


@st.composite
def unaveraged_cases(draw):
    """Draw `(problem, options)` whose scores are not means: per label, micro, or of one sample.

    A mean of F-scores need not lie between the means of precision and recall.
    """
    problem, options = draw(problems_with_options(averages=[None, "micro", "samples"]))
    if options["average"] == "samples":
        problem = Problem(problem.y_true[:1], problem.y_pred[:1], problem.matrix)
        options = options | {"sample_weight": None}
    return problem, options | {"zero_division": np.nan}


@parametrize_named("backend", SCORING_BACKENDS)
@given(case=unaveraged_cases())
def test_f1_is_between_precision_and_recall(backend, case):
    """min(precision, recall) <= F1 <= max(precision, recall)."""
    (y_true, y_pred, matrix), options = case

    precision = backend(sf.semantic_precision_score, y_true, y_pred, matrix, **options)
    recall = backend(sf.semantic_recall_score, y_true, y_pred, matrix, **options)
    f1 = backend(sf.semantic_f1_score, y_true, y_pred, matrix, **options)

    assert_less_equal(np.minimum(precision, recall), f1)
    assert_less_equal(f1, np.maximum(precision, recall))


@given(case=unaveraged_cases(), beta=betas)
def test_fbeta_is_between_precision_and_recall(case, beta):
    """For every `beta`, F-beta lies between the precision and recall of the same call."""
    problem, options = case
    y_true, y_pred, similarity = problem.arguments

    precision, recall, f_score, _ = sf.semantic_precision_recall_fscore_support(
        y_true, y_pred, similarity, beta=beta, **to_named_options(options)
    )

    assert_nan_only_if_undefined(precision, problem, options, beta=0)
    assert_nan_only_if_undefined(recall, problem, options, beta=inf)
    assert_nan_only_if_undefined(f_score, problem, options, beta=beta)
    assert_less_equal(np.minimum(precision, recall), f_score)
    assert_less_equal(f_score, np.maximum(precision, recall))


def compute_similarity_ranges(problem):
    """Return each sample's minimum and maximum pair similarity, or zeros if it has no pairs."""
    ranges = np.zeros((len(problem.y_true), 2))
    for index, true_labels in enumerate(problem.y_true):
        similarities = problem.matrix[np.ix_(true_labels, problem.y_pred[index])]
        if similarities.size:
            ranges[index] = [similarities.min(), similarities.max()]
    return ranges


def assert_within_similarity_ranges(credits, samples, problem):
    """Assert one credit per distinct label of each sample, within that sample's range."""
    set_sizes = [len(set(sample)) for sample in samples]
    minimum, maximum = compute_similarity_ranges(problem).repeat(set_sizes, axis=0).T
    assert credits.shape == minimum.shape
    assert np.all((credits >= 0) & (credits <= 1))
    assert np.all((minimum <= credits) & (credits <= maximum))


@parametrize_named("backend", SCORING_BACKENDS)
@given(problem=problems(min_set_size=1, max_set_size=3))
def test_sample_score_is_within_similarity_range(backend, problem):
    """A sample's scores lie between the lowest and highest similarity of its label pairs."""
    for index, (minimum, maximum) in enumerate(compute_similarity_ranges(problem)):
        y_true = [problem.y_true[index]]
        y_pred = [problem.y_pred[index]]
        for metric in (sf.semantic_precision_score, sf.semantic_recall_score, sf.semantic_f1_score):
            score = backend(metric, y_true, y_pred, problem.matrix, average="samples")
            assert minimum - 1e-12 <= score <= maximum + 1e-12


@given(problem=problems(matrix_kind="any"))
def test_core_credits_are_within_similarity_range(problem):
    """Each label's credit lies between the lowest and highest similarity in its sample."""
    for credits in match_with_all_kernels(*problem):
        assert_within_similarity_ranges(credits.true_entry_credit, problem.y_true, problem)
        assert_within_similarity_ranges(credits.pred_entry_credit, problem.y_pred, problem)


@given(problem=problems(matrix_kind="any"))
def test_core_match_credits_are_within_similarity_range(problem):
    """The credits returned with the indices of the best matches are within the same range."""
    true_sets = LabelSets.from_rows(problem.y_true)
    pred_sets = LabelSets.from_rows(problem.y_pred)
    for similarity in make_similarity_backends(problem.matrix):
        pred_matches, true_matches = partners(true_sets, pred_sets, similarity)
        assert_within_similarity_ranges(true_matches.credit, problem.y_true, problem)
        assert_within_similarity_ranges(pred_matches.credit, problem.y_pred, problem)


@example(case=UNDEFINED_SCORES_CASE)
@given(case=problems_with_options(matrix_kind="any"))
def test_core_credit_sums_do_not_exceed_label_counts(case):
    """Per sample, per label and pooled, 0 <= sum of credits <= count of labels."""
    problem, options = case
    label_count = len(problem.matrix)
    weights = options["sample_weight"]
    if weights is not None:
        weights = np.array(weights, float)

    for credits in match_with_all_kernels(*problem):
        per_sample = row_counts(credits)
        per_label = label_sums(credits, label_count, weights).to_dense(1, label_count)
        pooled = pooled_sums(credits, weights).to_dense(1, 1)
        for pred_count, pred_credit, true_count, true_credit in (per_sample, per_label, pooled):
            assert np.all((pred_credit >= 0) & (pred_credit <= pred_count + 1e-12))
            assert np.all((true_credit >= 0) & (true_credit <= true_count + 1e-12))
