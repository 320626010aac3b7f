"""`precision_recall_curve` and `precision_recall_at_k`."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn import metrics as sklearn_metrics

import semantic_f1_score as sf
from assertions import assert_allclose
from chunking import patch_chunk_sizes
from properties.strategies import betas, chunk_sizes, problems_with_scores
from scoring_problem import AVERAGES, to_named_options, to_onehot


def compute_precision_recall_fscore(y_true, y_pred, similarity, **options):
    """Return `(precision, recall, fscore)`, without the support."""
    return sf.semantic_precision_recall_fscore_support(y_true, y_pred, similarity, **options)[:3]


def rank_labels(y_score, label_names):
    """Return the stored labels of each sample by descending score, with ties in label order."""
    if sparse.issparse(y_score):
        y_score = np.where(y_score.toarray() == 0, -np.inf, y_score.toarray())
    return [
        [
            label_names[index]
            for index in np.argsort(-scores, kind="stable")
            if scores[index] > -np.inf
        ]
        for scores in y_score
    ]


def get_curve_point(curve, index):
    """Return the precision, recall and F-score of `curve` at the threshold with this index."""
    return [curve.precision[index], curve.recall[index], curve.fscore[index]]


def assert_curve_equals_sklearn(curve, y_true, y_score, atol=1e-11, **options):
    """Assert that `curve` equals scikit-learn's, excluding its final point (no threshold)."""
    precision, recall, thresholds = sklearn_metrics.precision_recall_curve(
        y_true, y_score, **options
    )
    assert_allclose(
        [curve.precision, curve.recall, curve.thresholds],
        [precision[:-1], recall[:-1], thresholds],
        atol=atol,
    )


@given(case=problems_with_scores(), beta=betas, sizes=chunk_sizes)
def test_curve_points_equal_scores_at_each_threshold(case, beta, sizes):
    problem, raw_scores, options = case
    y_score = sf.from_scores(raw_scores, labels=problem.label_names)
    y_true, _, similarity = problem.arguments
    options = to_named_options(options) | {"beta": beta}

    with patch_chunk_sizes(sizes):
        curve = sf.precision_recall_curve(y_true, y_score, similarity, **options)

    if options["labels"] is None:
        stored_scores = raw_scores.data if sparse.issparse(raw_scores) else raw_scores
        assert curve.thresholds.tolist() == np.unique(stored_scores).tolist()
    for index, threshold in enumerate(curve.thresholds):
        y_pred = sf.from_scores(y_score, threshold)
        expected = compute_precision_recall_fscore(y_true, y_pred, similarity, **options)
        assert_allclose(get_curve_point(curve, index), expected)


@given(case=problems_with_scores([None]))
def test_per_label_curve_points_equal_scores_at_each_threshold(case):
    problem, raw_scores, options = case
    y_score = sf.from_scores(raw_scores, labels=problem.label_names)
    y_true, _, similarity = problem.arguments
    options = to_named_options(options)

    curves = sf.precision_recall_curve(y_true, y_score, similarity, **options)

    assert list(curves) == (options["labels"] or problem.label_names)
    for label_index, curve in enumerate(curves.values()):
        for index, threshold in enumerate(curve.thresholds):
            y_pred = sf.from_scores(y_score, threshold)
            expected = compute_precision_recall_fscore(y_true, y_pred, similarity, **options)
            assert_allclose(get_curve_point(curve, index), np.array(expected)[:, label_index])


@pytest.mark.filterwarnings("ignore:No positive class")
@given(case=problems_with_scores(allow_sparse=False))
def test_curve_without_similarity_equals_sklearn(case):
    problem, y_score, options = case
    label_count = len(problem.matrix)
    y_true = to_onehot(problem.y_true, label_count)
    y_score = y_score.astype(np.float64)  # scikit-learn may compute in the dtype of `y_score`.
    weights = None
    flat_weights = None
    if options["sample_weight"] is not None:
        # scikit-learn drops the thresholds of samples with zero weight.
        weights = np.add(options["sample_weight"], 0.5)
        flat_weights = weights.repeat(label_count)

    averaging = {"average": options["average"], "sample_weight": weights}
    curve = sf.precision_recall_curve(y_true, y_score, **averaging)
    expected = sklearn_metrics.average_precision_score(y_true, y_score, **averaging)
    assert_allclose(curve.average_precision, expected)
    mean_label_counts = [
        np.average((y_score >= threshold).sum(axis=1), weights=weights)
        for threshold in curve.thresholds
    ]
    assert_allclose(curve.labels_per_row, mean_label_counts)

    options = {"sample_weight": weights, "zero_division": 1}
    micro_curve = sf.precision_recall_curve(y_true, y_score, average="micro", **options)
    assert_curve_equals_sklearn(
        micro_curve, y_true.ravel(), y_score.ravel(), sample_weight=flat_weights
    )

    label_curves = sf.precision_recall_curve(y_true, y_score, average=None, **options)
    for label, label_curve in label_curves.items():
        assert_curve_equals_sklearn(
            label_curve, y_true[:, label], y_score[:, label], sample_weight=weights
        )


@given(case=problems_with_scores())
def test_precision_recall_at_k_equals_scores_of_top_k_predictions(case):
    problem, raw_scores, options = case
    y_score = sf.from_scores(raw_scores, labels=problem.label_names)
    y_true, _, similarity = problem.arguments
    options = to_named_options(options)

    curve = sf.precision_recall_at_k(
        y_true, y_score, similarity, k=[9, 1, 2], divide_by_k=False, **options
    )

    assert curve.thresholds.tolist() == [1, 2, 9]
    for index, k in enumerate(curve.thresholds):
        y_pred = sf.from_scores(y_score, top_k=k)
        expected = compute_precision_recall_fscore(y_true, y_pred, similarity, **options)
        assert_allclose(get_curve_point(curve, index), expected)


@given(case=problems_with_scores(["samples", "micro"]), k=st.integers(1, 7))
def test_precision_recall_at_k_counts_missing_ranks_as_errors_by_default(case, k):
    problem, y_score, options = case
    y_true, _, similarity = problem.arguments
    options = options | {"labels": None}
    top_labels = [sample[:k] for sample in rank_labels(y_score, problem.label_names)]
    padded = [[*sample, *(f"padding {i}" for i in range(k - len(sample)))] for sample in top_labels]
    open_similarity = sf.Similarity(similarity, unknown="unrelated")
    expected = compute_precision_recall_fscore(y_true, padded, open_similarity, **options)

    for k_values in [k], [k, 8]:
        curve = sf.precision_recall_at_k(y_true, y_score, similarity, k=k_values, **options)
        assert_allclose(get_curve_point(curve, 0), expected)
        assert_allclose(curve.labels_per_row[0], k)


def test_precision_recall_at_k_divides_by_k_only_where_that_is_defined():
    y_true = [list("abcde")]
    assert_allclose(sf.precision_recall_at_k(y_true, [["a"]], k=5).precision, 0.2)
    assert_allclose(sf.precision_recall_at_k(y_true, [["a"]], k=5, labels=["a"]).precision, 1)


def test_curve_is_correct_on_sparse_scores_with_many_labels_per_sample():
    rng = np.random.default_rng(0)
    y_true = rng.random((400, 90)) < 0.03
    y_score = sparse.random_array((400, 90), density=0.75, rng=rng)
    similarity = sf.similarity.ring(range(90))

    for average in AVERAGES:
        curve = sf.precision_recall_curve(y_true, y_score, similarity, average)
        for index in 0, 9_000, -1:
            y_pred = sf.from_scores(y_score, curve.thresholds[index])
            expected = sf.semantic_f1_score(
                y_true, y_pred, similarity, average=average, zero_division=0
            )
            assert_allclose(curve.fscore[index], expected)


@pytest.mark.parametrize("average", AVERAGES)
def test_curve_is_correct_on_large_dense_scores(average):
    rng = np.random.default_rng(0)
    y_true = rng.random((9000, 12)) < 0.2
    y_score = rng.random((9000, 12))
    similarity = sf.similarity.ring(range(12))

    curve = sf.precision_recall_curve(y_true, y_score, similarity, average)

    for index in 0, 60_000, -300:
        y_pred = sf.from_scores(y_score, curve.thresholds[index])
        expected = compute_precision_recall_fscore(
            y_true, y_pred, similarity, average=average, zero_division=0
        )
        assert_allclose(get_curve_point(curve, index), expected)


def test_binary_curve_equals_sklearn():
    y_score = np.float32([0.1, 0.4, 0.35, 0.8])

    for y_true, options in (
        (np.array([0, 1, 1, 0]), {}),
        (np.array([-1, 1, 1, -1]), {}),
        (np.array(["a", "b", "b", "a"]), {"pos_label": "b"}),
    ):
        curve = sf.precision_recall_curve(y_true, y_score, **options)
        # Some releases of scikit-learn compute in float32, the dtype of `y_score`.
        assert_curve_equals_sklearn(curve, y_true, y_score, atol=1e-7, **options)


def test_binary_curve_raises_on_string_labels_without_pos_label():
    with pytest.raises(ValueError, match=r"pos_label=1 is not a label|can never be equal"):
        sf.precision_recall_curve(["a", "b"], [0.1, 0.2])


def test_precision_recall_at_k_assigns_1d_scores_to_pos_label():
    curve = sf.precision_recall_at_k([0, 1, 1], [0.2, 0.3, 0.9], pos_label=0, k=1)

    assert_allclose(curve.precision, [1 / 3])
