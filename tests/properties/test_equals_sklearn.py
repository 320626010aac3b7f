"""Without partial credit (the identity matrix, or no matrix), every score equals scikit-learn's."""

from functools import partial
from math import isnan

import numpy as np
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn import metrics as sklearn_metrics

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from properties.strategies import betas, countings, problems, problems_with_options
from public_metrics import METRIC_PARAMETERS, METRICS, compute_f_half_score, semantic_f2_score
from scoring_backends import assert_nan_only_if_undefined, match_with_all_kernels, score_with_core
from scoring_problem import to_label_names, to_named_options, to_onehot
from semantic_f1_core import F1, FSTAR, PRECISION, RECALL, label_sums, measure

SKLEARN_EQUIVALENTS = {
    sf.semantic_precision_score: sklearn_metrics.precision_score,
    sf.semantic_recall_score: sklearn_metrics.recall_score,
    sf.semantic_f1_score: sklearn_metrics.f1_score,
    sf.semantic_fstar_score: sklearn_metrics.jaccard_score,
    semantic_f2_score: partial(sklearn_metrics.fbeta_score, beta=2),
    compute_f_half_score: partial(sklearn_metrics.fbeta_score, beta=0.5),
}


def to_sklearn_options(options):
    """Drop `counting`, which scikit-learn lacks and which has no effect without partial credit."""
    return {name: value for name, value in options.items() if name != "counting"}


def is_supported_by_sklearn(metric, options):
    """Return False for F* with `zero_division=nan`, which `jaccard_score` rejects."""
    return not (metric is sf.semantic_fstar_score and isnan(options["zero_division"]))


def to_onehot_pair(problem):
    """Return `y_true` and `y_pred` as one-hot arrays."""
    label_count = len(problem.matrix)
    return to_onehot(problem.y_true, label_count), to_onehot(problem.y_pred, label_count)


@parametrize_named("metric", METRICS)
@given(
    case=problems_with_options(matrix_kind="identity", min_labels=2),
    has_matrix=st.booleans(),
    matching=st.sampled_from(["best", "one-to-one"]),
)
def test_multilabel_scores_equal_sklearn(metric, case, has_matrix, matching):
    """On one-hot input, every metric equals scikit-learn's for all options and both matchings."""
    problem, options = case
    assume(is_supported_by_sklearn(metric, options))
    y_true, y_pred = to_onehot_pair(problem)
    similarity = problem.matrix if has_matrix else None

    actual = metric(y_true, y_pred, similarity, matching=matching, **options)
    expected = SKLEARN_EQUIVALENTS[metric](y_true, y_pred, **to_sklearn_options(options))

    assert_nan_only_if_undefined(actual, problem, options, *METRIC_PARAMETERS[metric])
    assert_allclose(actual, expected)


@parametrize_named("metric", METRICS)
@given(
    case=problems_with_options(
        averages=["micro", "macro", "weighted", None],
        matrix_kind="identity",
        min_set_size=1,
        max_set_size=1,
    ),
    use_names=st.booleans(),
)
def test_multiclass_scores_equal_sklearn(metric, case, use_names):
    """On multiclass targets, integers or strings, every metric equals scikit-learn's."""
    (true_samples, pred_samples, _), options = case
    assume(is_supported_by_sklearn(metric, options))
    if use_names:
        true_samples = to_label_names(true_samples)
        pred_samples = to_label_names(pred_samples)
        options = to_named_options(options)
    y_true = [sample[0] for sample in true_samples]
    y_pred = [sample[0] for sample in pred_samples]

    actual = metric(y_true, y_pred, **options)
    expected = SKLEARN_EQUIVALENTS[metric](y_true, y_pred, **to_sklearn_options(options))

    assert_allclose(actual, expected)


@parametrize_named("metric", METRICS)
@given(
    label_pairs=st.lists(st.tuples(st.integers(0, 1), st.integers(0, 1)), min_size=1, max_size=9),
    pos_label=st.sampled_from([0, 1]),
)
def test_binary_scores_equal_sklearn(metric, label_pairs, pos_label):
    """With `average="binary"`, every metric equals scikit-learn's for either `pos_label`."""
    y_true = np.array([true_label for true_label, _ in label_pairs])
    y_pred = np.array([pred_label for _, pred_label in label_pairs])
    options = {"average": "binary", "pos_label": pos_label, "zero_division": 1}

    actual = metric(y_true, y_pred, **options)
    expected = SKLEARN_EQUIVALENTS[metric](y_true, y_pred, **options)

    assert np.isfinite(actual)
    assert_allclose(actual, expected)


@given(
    case=problems_with_options(averages=[None], matrix_kind="identity", min_labels=2), beta=betas
)
def test_precision_recall_fscore_support_equals_sklearn(case, beta):
    """Per-label precision, recall, F-beta and support all equal scikit-learn's."""
    problem, options = case
    y_true, y_pred = to_onehot_pair(problem)

    actual = sf.semantic_precision_recall_fscore_support(y_true, y_pred, beta=beta, **options)
    expected = sklearn_metrics.precision_recall_fscore_support(
        y_true, y_pred, beta=beta, **to_sklearn_options(options)
    )

    assert_allclose(actual, expected)


@parametrize_named("metric", METRICS)
@given(case=problems_with_options(matrix_kind="identity", min_labels=2))
def test_core_scores_equal_sklearn(metric, case):
    """The core equals scikit-learn with its dense, sparse and identity similarity backends."""
    problem, options = case
    assume(is_supported_by_sklearn(metric, options))
    y_true, y_pred = to_onehot_pair(problem)

    actual = score_with_core(metric, *problem, **options)
    expected = SKLEARN_EQUIVALENTS[metric](y_true, y_pred, **to_sklearn_options(options))

    assert_allclose(actual, expected)


@given(problem=problems(matrix_kind="identity", min_labels=2), counting=countings)
def test_core_sums_equal_confusion_matrix(problem, counting):
    """The core's sums are the confusion counts, and a score is NaN where its denominator is 0."""
    y_true, y_pred = to_onehot_pair(problem)
    label_count = len(problem.matrix)
    confusion = sklearn_metrics.multilabel_confusion_matrix(y_true, y_pred)
    true_positives = confusion[:, 1, 1]
    pred_count = true_positives + confusion[:, 0, 1]
    true_count = true_positives + confusion[:, 1, 0]
    union_count = pred_count + true_count - true_positives
    references = [
        (PRECISION, sklearn_metrics.precision_score, pred_count),
        (RECALL, sklearn_metrics.recall_score, true_count),
        (F1, sklearn_metrics.f1_score, union_count),
        (FSTAR, sklearn_metrics.jaccard_score, union_count),
    ]
    expected_scores = {}
    for metric, sklearn_metric, denominator in references:
        scores = sklearn_metric(y_true, y_pred, average=None, zero_division=0)
        expected_scores[metric] = np.where(denominator > 0, scores, np.nan)

    for credits in match_with_all_kernels(*problem):
        counts = label_sums(credits, label_count).to_dense(1, label_count)
        assert_allclose(np.vstack(counts), [pred_count, true_positives, true_count, true_positives])
        for metric, expected in expected_scores.items():
            assert_allclose(measure(counts, metric, counting)[0], expected)
