"""`confidence_interval`: reference values, coverage and validation."""

from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from properties.strategies import problems_with_options
from scoring_problem import AVERAGES, to_named_options
from semantic_f1_core.statistics.inference import compute_jackknife_interval
from semantic_f1_core.statistics.jackknife import compute_jackknife_deviations
from synthetic_systems import RING_SIMILARITY, simulate_systems


def compute_wilson_lower_bound(trial_count):
    """Return the lower bound of the 95% Wilson interval when all trials succeed."""
    return stats.binomtest(trial_count, trial_count).proportion_ci(method="wilson").low


def compute_coverage_of_mean(intervals):
    """Return the fraction of `intervals` that contain the mean of their estimates."""
    mean_estimate = np.mean([interval.estimate for interval in intervals])
    return np.mean([interval.low <= mean_estimate <= interval.high for interval in intervals])


@settings(max_examples=settings().max_examples * 3)
@given(
    case=problems_with_options(AVERAGES, min_samples=2),
    use_similarity=st.booleans(),
    data=st.data(),
)
def test_interval_equals_explicit_leave_one_cluster_out_jackknife(case, use_similarity, data):
    problem, options = case
    y_true, y_pred, similarity = problem.arguments
    if not use_similarity:
        similarity = None
    options = to_named_options(options)
    weights = np.add(options.pop("sample_weight") or [0] * len(y_true), 0.5)
    # The first two samples guarantee at least two clusters.
    clusters = np.array([0, 1, *(data.draw(st.integers(0, 3)) for _ in y_true[2:])])

    def score_subset(indices):
        """Return the precision, recall and F1 of the samples at `indices`."""
        true_subset = [y_true[index] for index in indices]
        pred_subset = [y_pred[index] for index in indices]
        return sf.semantic_precision_recall_fscore_support(
            true_subset, pred_subset, similarity, sample_weight=weights[indices], **options
        )[:3]

    estimates = np.array(score_subset(np.arange(len(y_true))))
    replicates = [score_subset(np.flatnonzero(clusters != key)) for key in np.unique(clusters)]
    deviations = compute_jackknife_deviations(np.array(replicates).T)
    bounds = compute_jackknife_interval(estimates, deviations, 0.95)
    interval_options = options | {"clusters": clusters, "sample_weight": weights}

    with patch.multiple(
        "semantic_f1_core.statistics.jackknife.Jackknife",
        estimate_rare_label_variance=lambda self, metric: 0.0,
        estimate_absence_shifts=lambda self, metric: np.zeros(0),
    ):
        uncorrected = sf.confidence_interval(y_true, y_pred, similarity, **interval_options)
    corrected = sf.confidence_interval(y_true, y_pred, similarity, **interval_options)

    actual = [
        [interval.estimate, interval.low, interval.high]
        for interval in (uncorrected.precision, uncorrected.recall, uncorrected)
    ]
    assert_allclose(actual, np.column_stack([estimates, *bounds]), atol=1e-7)
    assert corrected.low <= corrected.estimate <= corrected.high or np.isnan(corrected.estimate)


def test_perfectly_predicted_rare_label_widens_macro_interval():
    y_true = np.repeat([0, 1, 2], [4000, 4000, 2])
    y_pred = np.where(np.arange(8002) < 400, 1, y_true)

    interval = sf.confidence_interval(y_true, y_pred, None, "macro")

    # One more false positive or false negative would lower the F1 of label 2 from 1 to 0.8, and
    # macro F1 by 0.2 / 3. Each of the two pseudo-counts is divided among the three labels.
    variance = 2 * (0.2 / 3) ** 2 / 3
    assert_allclose(interval.estimate - interval.low, 1.96 * np.sqrt(variance), atol=0.002)


@pytest.mark.parametrize("use_similarity", [False, True])
def test_macro_intervals_have_nominal_coverage_with_mostly_rare_labels(use_similarity):
    rng = np.random.default_rng(0)
    similarity = sf.similarity.identity(range(300)) if use_similarity else None
    shape = (150, 2)
    intervals = []
    differences = []

    for _ in range(400):
        true_ids = rng.integers(300, size=shape)
        pred_ids = np.where(rng.random(shape) < 0.7, true_ids, rng.integers(300, size=shape))
        degraded_ids = np.where(rng.random(shape) < 0.7, pred_ids, pred_ids[::-1])
        y_true = sf.from_ids(true_ids)
        y_pred = sf.from_ids(pred_ids)
        y_degraded = sf.from_ids(degraded_ids)
        intervals.append(
            sf.confidence_interval(y_true, y_pred, similarity, "macro", zero_division=0)
        )
        differences.append(
            sf.compare(
                y_true, y_pred, y_degraded, similarity, "macro", n_resamples=1, zero_division=0
            )
        )

    assert_allclose(compute_coverage_of_mean(intervals), 0.96, atol=0.035)
    assert_allclose(compute_coverage_of_mean(differences), 0.96, atol=0.035)


def test_macro_interval_contains_perfect_estimate_with_rare_labels():
    y_true = np.arange(100) // 2 + np.arange(100) % 7 * 50

    for similarity in None, sf.similarity.identity(range(400)):
        result = sf.confidence_interval(y_true, y_true, similarity, "macro")
        assert 0.97 < result.low < result.estimate == result.high == 1


def test_per_label_intervals_have_nominal_coverage():
    rng = np.random.default_rng(0)
    population_f1 = sf.semantic_f1_score(
        *simulate_systems(rng, 400_000, 0.5), RING_SIMILARITY, average=None
    )
    is_covered = []

    for _ in range(200):
        intervals = sf.confidence_interval(*simulate_systems(rng, 60, 0.5), RING_SIMILARITY, None)
        for label in range(6):
            is_covered.append(intervals[label].low <= population_f1[label] <= intervals[label].high)

    assert_allclose(np.mean(is_covered), 0.95, atol=0.03)


def test_per_label_interval_equals_wilson_interval_for_perfect_predictions():
    y_true = ["a"] * 50 + ["b"] * 3

    intervals = sf.confidence_interval(y_true, y_true, average=None)

    assert_allclose(intervals["a"].low, compute_wilson_lower_bound(50))
    assert_allclose(intervals["b"].low, compute_wilson_lower_bound(3))


@pytest.mark.parametrize("average", AVERAGES)
def test_interval_is_close_to_scipy_bootstrap(average):
    y_true, y_pred = simulate_systems(np.random.default_rng(0), 600, 0.5)

    def score_resample(indices):
        """Return the F1 of the samples at `indices`."""
        return sf.semantic_f1_score(
            y_true[indices], y_pred[indices], RING_SIMILARITY, average=average, zero_division=0
        )

    expected = stats.bootstrap(
        [np.arange(600)], score_resample, n_resamples=1500, method="percentile", rng=0
    ).confidence_interval
    actual = sf.confidence_interval(y_true, y_pred, RING_SIMILARITY, average, zero_division=0)

    assert_allclose([actual.low, actual.high], expected, atol=0.06 * (expected.high - expected.low))


@pytest.mark.parametrize("average", ["samples", "micro", "weighted"])
def test_interval_uses_wilson_bound_when_sample_scores_are_constant(average):
    y_true = ["a", "b"] * 5
    y_wrong = y_true[::-1]
    wilson_low = compute_wilson_lower_bound(10)

    assert_allclose(sf.confidence_interval(y_true, y_true, average=average).low, wilson_low)
    assert_allclose(sf.confidence_interval(y_true, y_wrong, average=average).high, 1 - wilson_low)
    assert_allclose(sf.compare(y_true, y_true, y_wrong, average=average).low, 2 * wilson_low - 1)


@parametrize_named(
    ("clusters", "message"),
    {
        "single cluster": ([1, 1, 1], "only one key"),
        "null key": ([1, None, 2], "clusters.1.` is None"),
        "wrong length": ([1], "`y_true` has length 3 but `clusters` has length 1"),
    },
)
def test_confidence_interval_raises_on_invalid_clusters(clusters, message):
    with pytest.raises(ValueError, match=message):
        sf.confidence_interval([0, 1, 1], [0, 1, 0], clusters=clusters)


@pytest.mark.parametrize("prevalence", [0.01, 0.02])
def test_macro_interval_covers_mean_score_when_test_sets_may_lack_a_label(prevalence):
    rng = np.random.default_rng(0)
    bounds = []

    for _ in range(200):
        y_true = rng.random((100, 3)) < [0.5, 0.4, prevalence]
        y_pred = y_true & (rng.random(y_true.shape) < 0.9)
        interval = sf.confidence_interval(y_true, y_pred, average="macro", zero_division=0)
        bounds.append((interval.estimate, interval.low, interval.high))

    estimates, low, high = np.transpose(bounds)
    assert np.mean((low <= estimates.mean()) & (estimates.mean() <= high)) >= 0.9


@pytest.mark.parametrize("average", [*AVERAGES, None])
@pytest.mark.parametrize("cluster_count", [None, 25])
def test_results_do_not_depend_on_jackknife_chunk_size(average, cluster_count):
    rng = np.random.default_rng(0)
    y_true, y_first, y_second = rng.random((3, 120, 6)) < [0.01, 0.1, 0.3, 0.3, 0.4, 0.5]
    similarity = (np.eye(6) + 0.5) / 1.5
    options = {
        "average": average,
        "clusters": cluster_count and rng.integers(cluster_count, size=120),
        "sample_weight": rng.random(120),
        "zero_division": 0,
    }

    def compute_results():
        interval = sf.confidence_interval(
            y_true, sf.runs([y_first, y_second]), similarity, **options
        )
        comparison = sf.compare(y_true, y_first, y_second, similarity, **options)
        return [result.to_pandas().select_dtypes("number") for result in (interval, comparison)]

    expected = compute_results()
    with patch("semantic_f1_core.statistics.cluster_sums.CHUNK_SAMPLES", 7):
        actual = compute_results()

    for actual_table, expected_table in zip(actual, expected, strict=True):
        assert_allclose(actual_table.to_numpy(), expected_table.to_numpy())
