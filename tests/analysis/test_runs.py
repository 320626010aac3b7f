"""`runs`: the predictions of several training runs, analyzed as one system."""

import numpy as np
import pytest
from scipy import stats

import semantic_f1_score as sf
from assertions import assert_allclose, assert_raises
from parametrization import parametrize_named
from scoring_problem import AVERAGES
from synthetic_systems import RING_SIMILARITY, simulate_systems


@pytest.mark.parametrize("average", [*AVERAGES, None])
def test_interval_of_runs_reports_mean_and_standard_deviation(average):
    y_true, *predictions = simulate_systems(np.random.default_rng(0), 300, 0.3, 0.5, 0.7)
    options = {"average": average, "zero_division": 0}
    label = 2  # The label to check if `average` is None.
    scores = [
        sf.semantic_f1_score(y_true, y_pred, RING_SIMILARITY, **options) for y_pred in predictions
    ]
    if average is None:
        scores = np.array(scores)[:, label]

    def compute_interval(y_pred):
        """Return the interval of the average, or of `label` if `average` is None."""
        result = sf.confidence_interval(y_true, y_pred, RING_SIMILARITY, **options)
        return result[label] if average is None else result

    distinct = compute_interval(sf.runs(predictions))
    single = compute_interval(predictions[1])
    repeated = compute_interval(sf.runs([predictions[1]] * 3))

    assert_allclose([distinct.estimate, distinct.spread], [np.mean(scores), np.std(scores, ddof=1)])
    assert_allclose(
        [repeated.low, repeated.high, repeated.spread], [single.low, single.high, 0], atol=1e-9
    )
    assert distinct.low < single.low - 0.02


def test_compare_sums_between_run_and_between_sample_variance():
    accuracies = np.array([[0.5, 0.6, 0.7], [0.4, 0.5, 0.45]])
    # The axes are system, run and sample.
    is_correct = np.random.default_rng(1).random((2, 3, 5000)) < accuracies[..., None]
    y_true = np.ones(5000, int)
    runs_a = sf.runs(is_correct[0].astype(int))
    runs_b = sf.runs(is_correct[1].astype(int))

    result = sf.compare(y_true, runs_a, runs_b, average="samples")

    run_scores = is_correct.mean(axis=2)
    sample_scores = is_correct.mean(axis=1)
    run_variances = run_scores.var(axis=1, ddof=1) / 3
    sample_variance = stats.sem(sample_scores[0] - sample_scores[1]) ** 2
    variances = np.append(run_variances, sample_variance)

    def compute_half_width(alpha):
        """Return Banerjee's half-width: the root of the sum of each component's squared one."""
        return np.sqrt(stats.t.isf(alpha / 2, [2, 2, 4999]) ** 2 @ variances)

    assert_allclose(result.high - result.estimate, compute_half_width(0.05), atol=1e-5)
    assert_allclose(result.estimate, compute_half_width(result.pvalue), atol=1e-5)
    assert_allclose(result.means, is_correct.mean(axis=(1, 2)))
    assert_allclose(result.spreads, run_scores.std(axis=1, ddof=1))


@pytest.mark.parametrize("accuracy_std", [0, 0.1])
def test_compare_of_runs_controls_type_one_error_rate(accuracy_std):
    rng = np.random.default_rng(2)
    pvalues = []

    for _ in range(300):
        accuracies = rng.normal(0.5, accuracy_std, 6)
        y_true, *predictions = simulate_systems(rng, 400, *accuracies)
        runs_a = sf.runs(predictions[:3])
        runs_b = sf.runs(predictions[3:])
        pvalues.append(sf.compare(y_true, runs_a, runs_b, RING_SIMILARITY, "micro").pvalue)

    assert np.mean(np.less(pvalues, 0.05)) <= 0.05


@parametrize_named("groups", {"ungrouped": None, "grouped": [0, 1] * 150})
def test_leaderboard_accepts_mix_of_runs_and_single_predictions(groups):
    rng = np.random.default_rng(3)
    y_true, *predictions = simulate_systems(rng, 300, 0.9, 0.88, 0.91, 0.3, 0.1)
    systems = {
        "three_runs": sf.runs(predictions[:3]),
        "unwrapped": predictions[3],
        "one_run": sf.runs(predictions[4:]),
    }

    table = sf.leaderboard(y_true, systems, RING_SIMILARITY, by=groups, zero_division=0).table

    comparison = sf.compare(
        y_true, systems["three_runs"], systems["unwrapped"], RING_SIMILARITY, zero_division=0
    )
    assert table["rank"] == [1, 2, 3]
    assert table["runs"] == [3, 1, 1]
    assert_allclose(table["f1"][:2], comparison.means)
    assert_allclose(table["spread"][:2], comparison.spreads)


def test_runs_raises_on_empty_list():
    with assert_raises("at least one run"):
        sf.runs([])


def test_confidence_interval_raises_on_run_with_wrong_length():
    with assert_raises(r"`y_pred\[1\]` has length 1"):
        sf.confidence_interval([0, 1], sf.runs([[0, 1], [0]]))


def test_f1_score_raises_on_runs():
    with assert_raises("for confidence_interval, compare or leaderboard"):
        sf.semantic_f1_score([0, 1], sf.runs([[0, 1]]))


def test_compare_of_two_runs_with_fixed_system_controls_type_one_error_rate():
    """Welch's degrees of freedom reject in about 12% of such comparisons."""
    rng = np.random.default_rng(0)
    y_true = np.ones(1000, int)
    pvalues = []

    for _ in range(400):
        accuracies = np.append(rng.normal(0.5, 0.1, 2), 0.5)
        *run_predictions, fixed = (rng.random((3, 1000)) < accuracies[:, None]).astype(int)
        pvalues.append(sf.compare(y_true, sf.runs(run_predictions), fixed, average="micro").pvalue)

    assert np.mean(np.less(pvalues, 0.05)) <= 0.07
