"""Two ways to evaluate a metric: through its public function, and through the core alone.

Both are called as `backend(sf.semantic_f1_score, y_true, y_pred, matrix, **options)`, with label
indices. Comparing NaN with NaN proves nothing, so both also assert that the result is NaN exactly
where the oracle's is, and finite elsewhere.
"""

from unittest.mock import patch

import numpy as np
from scipy import sparse

import oracle
from assertions import assert_allclose
from public_metrics import METRIC_PARAMETERS
from scoring_problem import Problem, to_named_options
from semantic_f1_core import (
    Counts,
    Dense,
    Identity,
    LabelSets,
    Metric,
    Sparse,
    label_average,
    label_sums,
    match,
    measure,
    pooled_sums,
    row_counts,
)

DEFAULT_OPTIONS = {
    "labels": None,
    "sample_weight": None,
    "zero_division": np.nan,
    "counting": "paper",
}


def assert_nan_only_if_undefined(scores, problem, options, beta, star=False):
    """Assert that `scores` is NaN exactly where the oracle's score is, and finite elsewhere."""
    is_undefined = np.isnan(oracle.compute_score(*problem, beta, star, **options))
    assert np.isnan(scores).tolist() == is_undefined.tolist(), scores
    assert not np.isinf(scores).any()


def make_similarity_backends(matrix):
    """Return `matrix` in every core representation: dense, sparse and, if it applies, identity."""
    backends = [Dense(np.ascontiguousarray(matrix, float)), Sparse(sparse.csr_array(matrix * 1.0))]
    if np.array_equal(matrix, np.eye(len(matrix))):
        backends.append(Identity())
    return backends


def match_with_all_kernels(y_true, y_pred, matrix):
    """Return the core's credits for each similarity backend and each best-match kernel."""
    results = []
    for similarity in make_similarity_backends(matrix):
        for kernel_threshold in (0, 4096):
            true_sets = LabelSets.from_rows(y_true)
            pred_sets = LabelSets.from_rows(y_pred)
            with patch("semantic_f1_core.matching.best.MAX_FLAT_PAIRS", kernel_threshold):
                results.append(match(true_sets, pred_sets, similarity))
    return results


def score_with_public_api(metric, y_true, y_pred, matrix, **options):
    """Call the public function `metric`, with label names in place of the indices."""
    problem = Problem(y_true, y_pred, matrix)
    options = DEFAULT_OPTIONS | options
    scores = metric(*problem.arguments, **to_named_options(options))
    assert_nan_only_if_undefined(scores, problem, options, *METRIC_PARAMETERS[metric])
    return np.asarray(scores)


def score_with_core(metric, y_true, y_pred, matrix, **options):
    """Compute `metric` with the core, and assert that all of its backends and kernels agree."""
    problem = Problem(y_true, y_pred, matrix)
    options = DEFAULT_OPTIONS | options
    beta, star = METRIC_PARAMETERS[metric]
    results = [
        _score_credits(credits, Metric(beta, star), problem, **options)
        for credits in match_with_all_kernels(y_true, y_pred, matrix)
    ]
    for result in results[1:]:
        assert_allclose(result, results[0])
    assert_nan_only_if_undefined(results[0], problem, options, beta, star)
    return np.asarray(results[0])


SCORING_BACKENDS = {"public": score_with_public_api, "core": score_with_core}


def _score_credits(
    credits, metric, problem, average, labels, sample_weight, zero_division, counting
):
    """Reduce `credits` to the score that the public function returns for these options."""
    label_count = len(problem.matrix)
    if average == "samples":
        scores = measure(_count_per_sample(credits, problem, labels), metric)
        return oracle.compute_mean(scores, sample_weight or [1] * len(scores), zero_division)

    weights = None if sample_weight is None else np.array(sample_weight, float)
    if average == "micro" and labels is None:
        means = label_average(pooled_sums(credits, weights), metric, average, counting)
        return means.mean(zero_division).item()
    sums = label_sums(credits, label_count, weights)
    if average is not None and labels is None:
        means = label_average(sums, metric, average, counting, n_listed=label_count)
        return means.mean(zero_division).item()

    selection = labels or slice(None)
    counts = Counts(*(column[0, selection] for column in sums.to_dense(1, label_count)))
    if average == "micro":
        counts = Counts(*(column.sum(keepdims=True) for column in counts))
    scores = measure(counts, metric, counting)
    if average is None:
        return np.where(np.isnan(scores), zero_division, scores)
    label_weights = counts.support if average == "weighted" else [1] * len(scores)
    return oracle.compute_mean(scores, label_weights, zero_division)


def _count_per_sample(credits, problem, labels):
    """Return the `Counts` of each sample, restricted to `labels` unless that is None."""
    if labels is None:
        return row_counts(credits)
    sample_count = len(problem.y_true)
    label_count = len(problem.matrix)
    sums = label_sums(credits, label_count, None, np.arange(sample_count), sample_count)
    table = sums.to_dense(sample_count, label_count)
    return Counts(*(column[:, labels].sum(axis=1) for column in table))
