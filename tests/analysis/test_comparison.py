"""`compare`: the confidence interval of a score difference, and the paired permutation test."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import oracle
import semantic_f1_core as core
import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from properties.strategies import problems_with_options
from scoring_problem import AVERAGES
from semantic_f1_core.statistics.jackknife import Jackknife
from semantic_f1_core.statistics.permutation import PermutationSums
from synthetic_systems import RING_SIMILARITY, simulate_systems


def swap_predictions(y_pred_a, y_pred_b, is_swapped):
    """Return copies of both predictions, with the samples in the mask `is_swapped` exchanged."""
    swapped_a = list(y_pred_a)
    swapped_b = list(y_pred_b)
    for index in np.flatnonzero(is_swapped):
        swapped_a[index] = y_pred_b[index]
        swapped_b[index] = y_pred_a[index]
    return swapped_a, swapped_b


def compute_permuted_f1_difference(y_true, predictions, similarity, average, is_swapped):
    """Return the F1 difference of two systems under the swap mask, using `PermutationSums`."""
    clusters = np.arange(len(y_true))
    true_sets = core.LabelSets.from_rows(y_true)
    jackknives = []
    for y_pred in predictions:
        credits = core.match(true_sets, core.LabelSets.from_rows(y_pred), similarity)
        jackknives.append(Jackknife.from_credits(credits, average, clusters))
    sums = PermutationSums(jackknives, [core.F1], clusters)
    packed_mask = np.packbits(is_swapped[:, None], axis=1)
    return sums.compute_score_differences(packed_mask, [(0, 1)])[..., 0]


def simulate_long_tailed_systems(rng, sample_count, label_count, *error_rates):
    """Return a multiclass `y_true` with Zipf label frequencies, and one `y_pred` per error rate."""
    frequencies = np.arange(1.0, label_count + 1) ** -1.5
    shape = (1 + len(error_rates), sample_count)
    y_true, *noise_arrays = rng.choice(label_count, shape, p=frequencies / frequencies.sum())
    predictions = []
    for error_rate, noise in zip(error_rates, noise_arrays, strict=True):
        is_replaced = rng.random(sample_count) < error_rate
        predictions.append(np.where(is_replaced, noise, y_true))
    return y_true, *predictions


@given(case=problems_with_options(AVERAGES), random=st.randoms())
def test_permutation_sums_equal_oracle_on_swapped_predictions(case, random):
    (y_true, y_pred, matrix), options = case
    options["sample_weight"] = np.add(options["sample_weight"] or [0] * len(y_true), 0.5)
    options["label_weight"] = [random.choice([0.5, 3.0]) for _ in matrix]
    predictions = (y_pred, y_pred[::-1])
    is_swapped = np.array([random.random() < 0.5 for _ in y_true])
    labels = np.array(options["labels"]) if options["labels"] else None
    average = core.Average(
        kind=options["average"],
        n_labels=len(matrix),
        labels=labels,
        n_listed=len(matrix if labels is None else labels),
        label_weight=np.array(options["label_weight"]),
        sample_weight=options["sample_weight"],
        counting=options["counting"],
        zero_division=options["zero_division"],
    )

    difference = compute_permuted_f1_difference(
        y_true, predictions, core.Dense(matrix), average, is_swapped
    )

    swapped_a, swapped_b = swap_predictions(*predictions, is_swapped)
    score_a = oracle.compute_score(y_true, swapped_a, matrix, **options)
    score_b = oracle.compute_score(y_true, swapped_b, matrix, **options)
    assert_allclose(difference, score_a - score_b)


@given(case=problems_with_options(["macro", "weighted"], max_set_size=3), random=st.randoms())
def test_permutation_sums_infer_labels_per_system_after_swap(case, random):
    """Without a matrix, each system averages over `y_true` and its swapped predictions' labels."""
    (y_true, y_pred, matrix), options = case
    options = options | {"labels": None}
    predictions = (y_pred, y_pred[::-1])
    is_swapped = np.array([random.choice([False, True]) for _ in y_true])
    sample_weight = options["sample_weight"]
    average = core.Average(
        kind=options["average"],
        n_labels=len(matrix),
        sample_weight=np.array(sample_weight, float) if sample_weight else None,
        zero_division=options["zero_division"],
    )

    difference = compute_permuted_f1_difference(
        y_true, predictions, core.Identity(), average, is_swapped
    )

    swapped_a, swapped_b = swap_predictions(*predictions, is_swapped)
    score_a = sf.semantic_f1_score(sf.from_ids(y_true), sf.from_ids(swapped_a), **options)
    score_b = sf.semantic_f1_score(sf.from_ids(y_true), sf.from_ids(swapped_b), **options)
    assert_allclose(difference, score_a - score_b)


@pytest.mark.parametrize("average", ["samples", "micro", "macro"])
def test_intervals_have_nominal_coverage_and_null_pvalues_are_uniform(average):
    rng = np.random.default_rng(1)
    population_f1 = sf.semantic_f1_score(
        *simulate_systems(rng, 400_000, 0.5), RING_SIMILARITY, average=average, zero_division=0
    )
    covers_score = []
    covers_zero = []
    pvalues = []

    for _ in range(300):
        y_true, y_pred_a, y_pred_b = simulate_systems(rng, 150, 0.5, 0.5)
        interval = sf.confidence_interval(
            y_true, y_pred_a, RING_SIMILARITY, average, zero_division=0
        )
        difference = sf.compare(
            y_true, y_pred_a, y_pred_b, RING_SIMILARITY, average, 200, rng, zero_division=0
        )
        covers_score.append(interval.low <= population_f1 <= interval.high)
        covers_zero.append(difference.low <= 0 <= difference.high)
        pvalues.append(difference.pvalue)

    assert_allclose([np.mean(covers_score), np.mean(covers_zero)], [0.95, 0.95], atol=0.04)
    assert stats.kstest(pvalues, "uniform").pvalue > 0.01


@pytest.mark.parametrize("average", AVERAGES)
def test_compare_treats_cluster_of_duplicates_as_one_sample(average):
    inputs = simulate_systems(np.random.default_rng(2), 80, 0.6, 0.5)
    repeated_inputs = [onehot.repeat(5, axis=0) for onehot in inputs]
    clusters = np.arange(80).repeat(5).astype(str)

    expected = sf.compare(*inputs, RING_SIMILARITY, average, zero_division=0)
    actual = sf.compare(
        *repeated_inputs, RING_SIMILARITY, average, clusters=clusters, zero_division=0
    )

    assert_allclose(
        [actual.estimate, actual.low, actual.high, actual.pvalue, actual.recall.low],
        [expected.estimate, expected.low, expected.high, expected.pvalue, expected.recall.low],
    )


def test_compare_returns_minimum_pvalue_for_large_difference():
    y_true, accurate, inaccurate = simulate_systems(np.random.default_rng(3), 300, 0.9, 0.1)

    result = sf.compare(y_true, accurate, inaccurate, RING_SIMILARITY, "micro", n_resamples=99)

    assert result.pvalue == 0.01  # 1 / (n_resamples + 1)
    assert result.low > 0


def test_compare_pvalue_is_determined_by_seed():
    y_true, _, y_pred = simulate_systems(np.random.default_rng(3), 300, 0.9, 0.1)

    pvalues = [
        sf.compare(y_true, y_pred, y_pred[::-1], RING_SIMILARITY, "micro", rng=seed).pvalue
        for seed in (0, 0, 1)
    ]

    assert pvalues[0] == pvalues[1]
    assert pvalues[1] != pvalues[2]


def test_compare_returns_zero_difference_for_identical_systems():
    y_true, y_pred, _ = simulate_systems(np.random.default_rng(3), 300, 0.9, 0.1)

    result = sf.compare(y_true, y_pred, y_pred, RING_SIMILARITY, "macro")

    assert (result.estimate, result.low, result.high, result.pvalue) == (0, 0, 0, 1)


def test_compare_progress_bar_counts_all_batches(capsys):
    sf.compare([0, 1, 1], [0, 1, 0], [0, 0, 1], n_resamples=3000, progress=True)

    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize("average", AVERAGES)
@pytest.mark.parametrize("counting", ["paper", "two-sided"])
def test_compare_and_leaderboard_do_not_overflow_on_extreme_weights(average, counting):
    rng = np.random.default_rng(0)

    for _ in range(40):
        y_true, y_pred_a, y_pred_b = simulate_systems(rng, 3, 0.5, 0.5)
        sample_weight = 10.0 ** rng.choice([-9, 0, 9], 3)
        options = {"counting": counting, "zero_division": 0, "sample_weight": sample_weight}
        with np.errstate(over="raise"):
            result = sf.compare(
                y_true, y_pred_a, y_pred_b, RING_SIMILARITY, average, n_resamples=20, **options
            )
            sf.leaderboard(y_true, {0: y_pred_a, 1: y_pred_b}, RING_SIMILARITY, average, **options)
        assert result.low <= result.estimate <= result.high


@pytest.mark.parametrize("average", ["samples", "macro"])
@parametrize_named(
    ("sample_count", "label_count", "error_rates"),
    {"near-perfect": (100, 3, [0, 0.08]), "rare labels": (200, 50, [0.02, 0.08])},
)
def test_compare_interval_is_consistent_with_pvalue_and_keeps_coverage(
    average, sample_count, label_count, error_rates
):
    rng = np.random.default_rng(4)
    results = []

    for _ in range(150):
        inputs = simulate_long_tailed_systems(rng, sample_count, label_count, *error_rates)
        results.append(sf.compare(*inputs, None, average, n_resamples=200, zero_division=0))

    is_significant = [result.pvalue < 0.05 for result in results]
    excludes_zero = [not result.low <= 0 <= result.high for result in results]
    assert is_significant == excludes_zero
    mean_difference = np.mean([result.estimate for result in results])
    coverage = np.mean([result.low <= mean_difference <= result.high for result in results])
    assert coverage > 0.9


def test_compare_detects_macro_difference_when_both_systems_predict_rare_label():
    y_true = np.repeat([0, 1, 2], [999, 999, 2])
    y_pred = np.where(np.arange(2000) < 80, 1, y_true)

    result = sf.compare(y_true, y_true, y_pred, None, "macro")

    assert result.pvalue < 0.002
    assert result.low > 0


def test_compare_and_leaderboard_note_too_few_clusters_for_significance():
    y_true = [0, 1] * 50
    y_pred = y_true[::-1]
    clusters = np.arange(100) // 20

    result = sf.compare(y_true, y_true, y_pred, clusters=clusters)
    leaderboard = sf.leaderboard(y_true, {"a": y_true, "b": y_pred}, clusters=clusters)

    assert result.pvalue >= 1 / 16  # Two of the 2**5 swap masks are as extreme as the data.
    assert result.notes[0].startswith(
        "With only 5 samples or clusters, no p-value can be below 0.05"
    )
    assert leaderboard.notes[0] == result.notes[0]
    assert not sf.compare(y_true, y_true, y_pred).notes


@pytest.mark.parametrize("average", ["samples", "micro", "macro", "weighted"])
def test_compare_pvalue_is_one_when_all_samples_are_empty(average):
    samples = [[]] * 8

    assert sf.compare(samples, samples, samples, average=average, zero_division=0).pvalue == 1
