"""Selection by threshold and rank, scores at k, Fmax and Smin equal reference loops."""

from math import hypot, inf, nan

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import oracle
from assertions import assert_allclose
from properties.strategies import problems, sample_weights
from scoring_problem import AVERAGES
from semantic_f1_core import F1, PRECISION, RECALL, Average, Dense, LabelSets
from semantic_f1_core.batch import Batch
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.selection import select_labels, select_top_scores
from semantic_f1_core.thresholds.at_k import compute_scores_at_k
from semantic_f1_core.thresholds.cafa import CafaEvaluator
from semantic_f1_core.thresholds.candidates import RankedCandidates

# Few values, so that ties are common. In float32, 0.7 rounds down and 0.1 rounds up.
SCORE_VALUES = [0.0, 0.1, 0.5, 0.7, 1.0]
METRICS = (PRECISION, RECALL, F1)

seeds = st.integers(0, 2**16)
shapes = st.tuples(st.integers(1, 5), st.integers(1, 6))
dtypes = st.sampled_from([np.float32, np.float64])
small_problems = problems(max_labels=6, max_set_size=4)


def make_dense_scores(seed, shape):
    """Return an array of random elements of `SCORE_VALUES`."""
    return np.random.default_rng(seed).choice(SCORE_VALUES, shape)


def to_label_lists(label_sets):
    """Convert `LabelSets` to one list of label indices per sample."""
    return [labels.tolist() for labels in np.split(label_sets.indices, label_sets.offsets[1:-1])]


def rank_labels(sample_scores):
    """Return the label indices by descending score. Ties go to the lowest index."""
    return sorted(range(len(sample_scores)), key=lambda label: -sample_scores[label])


def make_sparse_scores(seed, problem):
    """Return a dict of random scores for each sample. Some labels have no score."""
    rng = np.random.default_rng(seed)
    labels = range(len(problem.matrix))
    return [
        {label: rng.choice(SCORE_VALUES) for label in labels if rng.random() < 0.7}
        for _ in problem.y_true
    ]


def to_scored_labels(y_score):
    """Convert one `{label: score}` dict per sample to `ScoredLabels`."""
    scores = [score for sample_scores in y_score for score in sample_scores.values()]
    return ScoredLabels(LabelSets.from_rows(y_score), np.array(scores))


def select_top_k_labels(y_score, k):
    """Return the `k` highest-scoring labels of each sample, in rank order."""
    return [sorted(scores, key=scores.get, reverse=True)[:k] for scores in y_score]


def remove_ignored_labels(samples, ignored):
    """Return each sample as a set, without its labels in `ignored`, which may be None."""
    if ignored is None:
        return [set(labels) for labels in samples]
    return [
        set(labels) - set(ignored_labels)
        for labels, ignored_labels in zip(samples, ignored, strict=True)
    ]


def pad_predictions(y_pred, k, label_count):
    """Pad each sample to `k` labels with new label indices, starting at `label_count`."""
    return [[*labels, *range(label_count, label_count + k - len(labels))] for labels in y_pred]


@given(shapes, seeds, dtypes, st.none() | st.integers(1, 7), st.data())
def test_select_labels_equals_loop(shape, seed, dtype, top_k, data):
    scores = make_dense_scores(seed, shape)
    per_label_thresholds = data.draw(
        arrays(float, shape[1], elements=st.sampled_from(SCORE_VALUES))
    )
    for thresholds in (None, np.array(0.7), per_label_thresholds):
        min_scores = np.broadcast_to(-inf if thresholds is None else thresholds, shape[1])
        expected = []
        for sample_scores in scores:
            top_labels = rank_labels(sample_scores)[:top_k]
            expected.append(
                sorted(label for label in top_labels if sample_scores[label] >= min_scores[label])
            )
        selected = select_labels(scores.astype(dtype), thresholds, top_k)
        assert to_label_lists(selected) == expected


@given(shapes, seeds, st.integers(1, 7))
def test_select_top_scores_equals_loop(shape, seed, top_k):
    scores = make_dense_scores(seed, shape)
    expected = [sorted(rank_labels(sample_scores)[:top_k]) for sample_scores in scores]
    selected = select_top_scores(scores, top_k)
    assert to_label_lists(selected.label_sets) == expected
    assert_allclose(selected.scores, np.take_along_axis(scores, np.array(expected), axis=1).ravel())


def assert_scores_at_k_equal_oracle(
    problem, y_score, k_values, average_kind, *, ignored=None, divide_by_k=False
):
    """Assert that `compute_scores_at_k` equals the oracle on the top k labels, for each k."""
    label_count = len(problem.matrix)
    y_true = remove_ignored_labels(problem.y_true, ignored)
    batch = Batch(
        true=LabelSets.from_rows(y_true),
        pred=LabelSets.from_rows(y_true),
        pairs=Dense(problem.matrix),
        ignored=None if ignored is None else LabelSets.from_rows(ignored),
    )
    result = compute_scores_at_k(
        batch,
        to_scored_labels(y_score).select_predictions(None, k_values[-1]),
        Average(kind=average_kind, n_labels=label_count, n_listed=label_count),
        METRICS,
        np.array(k_values),
        divide_by_k=divide_by_k,
    )
    assert result.thresholds.tolist() == k_values
    for index, k in enumerate(k_values):
        y_pred = remove_ignored_labels(select_top_k_labels(y_score, k), ignored)
        matrix = problem.matrix
        if divide_by_k:
            y_pred = pad_predictions(y_pred, k, label_count)
            matrix = np.pad(matrix, (0, k))
        options = {"labels": None, "sample_weight": None, "zero_division": 0.0, "counting": "paper"}
        for metric, scores in zip(METRICS, result.scores, strict=True):
            expected = oracle.compute_score(
                y_true, y_pred, matrix, metric.beta, average=average_kind, **options
            )
            assert_allclose(scores[index], expected)
        assert_allclose(result.predicted_counts[index], sum(map(len, y_pred)))


k_lists = st.lists(st.integers(1, 7), min_size=1, max_size=3, unique=True).map(sorted)


@given(small_problems, seeds, k_lists, st.sampled_from(AVERAGES), st.booleans())
def test_scores_at_k_equal_oracle(problem, seed, k_values, average_kind, has_ignored):
    y_score = make_sparse_scores(seed, problem)
    ignored = problem.y_pred if has_ignored else None
    assert_scores_at_k_equal_oracle(problem, y_score, k_values, average_kind, ignored=ignored)


@given(small_problems, seeds, k_lists, st.sampled_from(["samples", "micro"]))
def test_divide_by_k_pads_with_false_positives(problem, seed, k_values, average_kind):
    y_score = make_sparse_scores(seed, problem)
    assert_scores_at_k_equal_oracle(problem, y_score, k_values, average_kind, divide_by_k=True)


def compute_cafa_measures(problem, y_score, sample_weight, threshold):
    """Return (F1, precision, recall) and (S, remaining uncertainty, misinformation).

    The means are over the samples that have true labels and a positive weight.
    """
    precisions = []
    recalls = []
    false_negatives = []
    false_positives = []
    weights = []
    for true_labels, scores, weight in zip(problem.y_true, y_score, sample_weight, strict=True):
        if not true_labels or weight == 0:
            continue
        pred_labels = [label for label, score in scores.items() if score >= threshold]
        pred_credits, true_credits = oracle.compute_credits(
            true_labels, pred_labels, problem.matrix
        )
        precisions.append(sum(pred_credits.values()) / len(pred_labels) if pred_labels else nan)
        recalls.append(sum(true_credits.values()) / len(true_credits))
        false_negatives.append(sum(1 - credit for credit in true_credits.values()))
        false_positives.append(sum(1 - credit for credit in pred_credits.values()))
        weights.append(weight)
    means = [
        oracle.compute_mean(values, weights, nan)
        for values in (precisions, recalls, false_negatives, false_positives)
    ]
    precision, recall, uncertainty, misinformation = np.nan_to_num(means)
    f1 = 2 * precision * recall / (precision + recall) if precision + recall else 0.0
    semantic_distance = hypot(uncertainty, misinformation)
    return (f1, precision, recall), (semantic_distance, uncertainty, misinformation)


@given(small_problems.filter(lambda problem: any(problem.y_true)), seeds, st.data())
def test_fmax_and_smin_equal_exhaustive_search(problem, seed, data):
    has_true = np.array([len(labels) > 0 for labels in problem.y_true])
    weight_arrays = sample_weights(len(has_true)).map(np.array)
    sample_weight = data.draw(weight_arrays.filter(lambda weights: weights[has_true].any()))
    y_score = make_sparse_scores(seed, problem)
    thresholds = [0.0, 0.05, 0.1, 0.6, 0.7, 1.0, 1.5]
    average = Average(
        kind="samples", n_labels=len(problem.matrix), sample_weight=sample_weight.astype(float)
    )
    true_sets = LabelSets.from_rows(problem.y_true)
    candidates = RankedCandidates(
        true_sets, to_scored_labels(y_score), Dense(problem.matrix), average
    )
    evaluator = CafaEvaluator(candidates, has_true)

    measures = np.array(
        [
            compute_cafa_measures(problem, y_score, sample_weight, threshold)
            for threshold in thresholds
        ]
    )
    for find_optimum, curve, select_best in [
        (evaluator.find_fmax, measures[:, 0], max),
        (evaluator.find_smin, measures[:, 1], min),
    ]:
        objective = curve[:, 0]
        is_optimal = abs(objective - select_best(objective)) < 1e-11
        best_index = np.flatnonzero(is_optimal)[0]  # Ties go to the lowest threshold.
        value, threshold, *components = find_optimum(np.array(thresholds))
        assert_allclose([value, *components], curve[best_index])
        assert threshold == thresholds[best_index]
