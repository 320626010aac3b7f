"""Ranks, estimates, Krippendorff's alpha and the baselines equal reference loops or scipy."""

from itertools import combinations, permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import oracle
from assertions import assert_allclose
from properties.strategies import problems
from scoring_problem import AVERAGES, Problem
from semantic_f1_core import F1, Average, Dense, LabelSets, match
from semantic_f1_core.batch import Batch
from semantic_f1_core.statistics import baselines
from semantic_f1_core.statistics.alpha import compute_alpha
from semantic_f1_core.statistics.estimates import (
    Estimate,
    PairedDifference,
    combine_groups,
    combine_runs,
    estimate_weighted_mean,
)
from semantic_f1_core.statistics.jackknife import Jackknife
from semantic_f1_core.statistics.ranks import build_holm_pvalue_matrix, compute_significance_ranks

seeds = st.integers(0, 2**16)
confidence_levels = st.sampled_from([0.8, 0.95])
small_problems = problems(max_labels=5, max_set_size=3, min_samples=2)


def compute_oracle_f1(y_true, y_pred, matrix, average, sample_weight=None, zero_division=0.0):
    """Return the oracle's F1 over all labels, with the default `counting`."""
    return oracle.compute_score(
        y_true,
        y_pred,
        matrix,
        average=average,
        labels=None,
        sample_weight=sample_weight,
        zero_division=zero_division,
        counting="paper",
    )


def make_average(problem, kind, sample_weight=None):
    """Return an `Average` of the given `kind` that includes every label of `problem`."""
    label_count = len(problem.matrix)
    return Average(
        kind=kind, n_labels=label_count, n_listed=label_count, sample_weight=sample_weight
    )


def compute_jackknife_deviations(leave_one_out_scores):
    """Return the deviations whose squares sum to the jackknife variance."""
    count = len(leave_one_out_scores)
    return (np.array(leave_one_out_scores) - np.mean(leave_one_out_scores)) * np.sqrt(
        (count - 1) / count
    )


def drop_index(items, index):
    """Return a copy of the list `items` without the element at `index`."""
    return items[:index] + items[index + 1 :]


def compute_leave_one_out_scores(y_true, y_pred, matrix, kind):
    """Return the oracle's F1 with each sample excluded in turn."""
    return [
        compute_oracle_f1(drop_index(y_true, index), drop_index(y_pred, index), matrix, kind)
        for index in range(len(y_true))
    ]


def compute_jackknife_bounds(estimate, leave_one_out_scores, level, minimum):
    """Return a t interval with Satterthwaite's degrees of freedom, clipped to [minimum, 1]."""
    squared_deviations = compute_jackknife_deviations(leave_one_out_scores) ** 2
    count = len(squared_deviations)
    variance = squared_deviations.sum()
    variance_of_variance = max(count * squared_deviations.var(), 1e-300)
    degrees_of_freedom = np.clip(2 * variance**2 / variance_of_variance, 1, count - 1)
    bounds = stats.t.interval(level, degrees_of_freedom, estimate, np.sqrt(variance))
    return np.clip(bounds, minimum, 1)


def make_estimate_from_run_scores(run_scores):
    """Return an estimate whose only variance is that between runs."""
    return Estimate(
        run_scores[None], np.zeros((1, 60)), np.zeros(1), np.zeros((1, 0)), np.arange(60)
    )


@given(st.integers(2, 6), seeds)
def test_pairwise_pvalues_equal_holm_definition(system_count, seed):
    pairs = list(combinations(range(system_count), 2))
    pvalues = np.random.default_rng(seed).choice([0, 0.001, 0.01, 0.012, 0.3, np.nan], len(pairs))
    filled_pvalues = np.where(np.isnan(pvalues), 1, pvalues)
    expected = np.eye(system_count)
    for (first, second), pvalue in zip(pairs, filled_pvalues, strict=True):
        adjusted_pvalue = max(
            smaller_pvalue * np.count_nonzero(filled_pvalues >= smaller_pvalue)
            for smaller_pvalue in filled_pvalues[filled_pvalues <= pvalue]
        )
        expected[first, second] = min(adjusted_pvalue, 1)
        expected[second, first] = expected[first, second]
    assert_allclose(build_holm_pvalue_matrix(pvalues, system_count), expected)


@given(st.integers(1, 6), seeds)
def test_significance_rank_counts_significantly_better_systems(system_count, seed):
    rng = np.random.default_rng(seed)
    scores = rng.choice([0.2, 0.5, 0.8], system_count)
    pvalues = rng.choice([0.01, 0.05, 0.5], (system_count, system_count))
    pvalues = np.minimum(pvalues, pvalues.T)
    expected = []
    for score, system_pvalues in zip(scores, pvalues, strict=True):
        is_significantly_better = (scores > score) & (system_pvalues < 0.05)
        expected.append(1 + np.count_nonzero(is_significantly_better))
    assert compute_significance_ranks(scores, pvalues, 0.05).tolist() == expected


@given(st.integers(2, 12), seeds, confidence_levels)
def test_weighted_mean_equals_leave_one_out_loop(count, seed, level):
    rng = np.random.default_rng(seed)
    values = rng.uniform(-1, 1, count)
    weights = rng.uniform(0.5, 3, count)
    mean = np.average(values, weights=weights)
    leave_one_out_scores = [
        np.average(np.delete(values, index), weights=np.delete(weights, index))
        for index in range(count)
    ]
    expected = [mean, *compute_jackknife_bounds(mean, leave_one_out_scores, level, -1)]
    assert_allclose(estimate_weighted_mean(values, weights, level, -1.0), expected, atol=1e-8)


def test_weighted_mean_of_no_values_is_nan():
    assert_allclose(estimate_weighted_mean(np.zeros(0), np.zeros(0), 0.95, 0.0), [np.nan] * 3)


@given(st.integers(2, 6), st.integers(2, 6), seeds, confidence_levels)
def test_between_run_variance_equals_student_interval_and_banerjee_interval(
    first_count, second_count, seed, level
):
    rng = np.random.default_rng(seed)
    first = rng.uniform(0.5, 0.52, first_count)
    second = rng.uniform(0.49, 0.52, second_count)
    estimate = make_estimate_from_run_scores(first)
    assert estimate.run_count == first_count
    assert_allclose(estimate.std_over_runs, [first.std(ddof=1)])
    student_bounds = stats.t.interval(level, first_count - 1, first.mean(), stats.sem(first))
    assert_allclose(np.ravel(estimate.compute_bounds(level)), student_bounds, atol=1e-8)

    difference = PairedDifference(estimate, make_estimate_from_run_scores(second))
    standard_errors = np.array([stats.sem(first), stats.sem(second)])

    def compute_half_width(alpha):
        """Return the root of the sum of the squared half-widths of both Student intervals."""
        return np.hypot(
            *(stats.t.isf(alpha / 2, [first_count - 1, second_count - 1]) * standard_errors)
        )

    _, high = difference.compute_bounds(level)
    assert_allclose(high - difference.scores, compute_half_width(1 - level), atol=1e-8)
    (pvalue,) = difference.compute_t_test_pvalues()
    assert_allclose(compute_half_width(pvalue), np.abs(difference.scores), atol=1e-8)
    assert pvalue >= stats.ttest_ind(first, second, equal_var=False).pvalue - 1e-9


@given(seeds, confidence_levels)
def test_paired_difference_equals_jackknife_of_differences(seed, level):
    first, second = np.random.default_rng(seed).random((2, 12))
    estimates = []
    for values in (first, second):
        leave_one_out_means = (values.sum() - values) / 11
        deviations = compute_jackknife_deviations(leave_one_out_means)
        scores = np.array([[values.mean()]])
        estimates.append(
            Estimate(scores, deviations[None], np.zeros(1), np.zeros((1, 0)), np.arange(12))
        )
    leave_one_out_scores = [np.delete(first - second, index).mean() for index in range(12)]
    expected = compute_jackknife_bounds(
        first.mean() - second.mean(), leave_one_out_scores, level, -1
    )
    assert_allclose(
        np.ravel(PairedDifference(*estimates).compute_bounds(level)), expected, atol=1e-8
    )


@given(small_problems, st.sampled_from(AVERAGES))
def test_combined_runs_equal_jackknife_of_mean_score(problem, kind):
    y_true, y_pred, matrix = problem
    runs = [y_pred, y_pred[::-1]]
    clusters = np.arange(len(y_true))
    jackknives = []
    for run in runs:
        credits = match(LabelSets.from_rows(y_true), LabelSets.from_rows(run), Dense(matrix))
        jackknives.append(Jackknife.from_credits(credits, make_average(problem, kind), clusters))
    run_scores = [compute_oracle_f1(y_true, run, matrix, kind) for run in runs]
    estimate = combine_runs(np.array([run_scores]), jackknives, [F1], clusters)

    scores_per_run = [compute_leave_one_out_scores(y_true, run, matrix, kind) for run in runs]
    leave_one_out_scores = np.mean(scores_per_run, axis=0)
    assert_allclose(estimate.scores, [np.mean(run_scores)])
    assert_allclose(
        estimate.deviations, [compute_jackknife_deviations(leave_one_out_scores)], atol=1e-9
    )


@given(st.lists(st.sets(st.integers(0, 7), min_size=1), min_size=1, max_size=4), seeds)
def test_combined_groups_add_deviations_of_shared_clusters(cluster_sets, seed):
    rng = np.random.default_rng(seed)
    estimates = [
        Estimate(
            rng.random((2, 3)),
            rng.random((2, len(clusters))),
            rng.random(2),
            rng.random((2, 1)),
            np.array(sorted(clusters)),
        )
        for clusters in cluster_sets
    ]
    count = len(estimates)
    expected = {}
    for estimate in estimates:
        for cluster, deviation in zip(estimate.clusters, estimate.deviations.T, strict=True):
            expected[cluster] = expected.get(cluster, 0) + deviation / count
    combined = combine_groups(estimates)
    assert combined.clusters.tolist() == sorted(expected)
    assert_allclose(combined.deviations.T, [expected[cluster] for cluster in sorted(expected)])
    assert_allclose(combined.run_scores, sum(estimate.run_scores for estimate in estimates) / count)
    assert_allclose(
        combined.extra_variance, sum(estimate.extra_variance for estimate in estimates) / count**2
    )


def compute_krippendorff_alpha(agreement, items):
    """Return observed agreement, chance agreement and alpha. `items` lists rating indices."""
    all_ratings = [rating for item in items for rating in item]
    within_item_sum = sum(
        agreement[pair] / (len(item) - 1) for item in items for pair in permutations(item, 2)
    )
    observed = within_item_sum / len(all_ratings)
    chance = np.mean([agreement[pair] for pair in permutations(all_ratings, 2)])
    return observed, chance, 1 - (1 - observed) / (1 - chance)


def compute_agreement_matrix(ratings, matrix):
    """Return the F1 of each pair of `ratings`, averaged over both argument orders."""
    f1 = np.zeros((len(ratings), len(ratings)))
    for first, second in product(range(len(ratings)), repeat=2):
        f1[first, second] = compute_oracle_f1(
            [ratings[first]], [ratings[second]], matrix, "samples", zero_division=1.0
        )
    return (f1 + f1.T) / 2


@given(st.lists(st.integers(2, 3), min_size=3, max_size=4), seeds, st.booleans())
@settings(max_examples=15)
def test_alpha_equals_loop_over_rating_pairs(item_sizes, seed, is_symmetric):
    rng = np.random.default_rng(seed)
    matrix = rng.random((5, 5))
    if is_symmetric:
        matrix = (matrix + matrix.T) / 2
    np.fill_diagonal(matrix, 1)
    annotated_items = rng.permutation(np.repeat(range(len(item_sizes)), item_sizes))
    # The last two ratings are a system's predictions for items 0 and 2.
    items = np.append(annotated_items, [0, 2])
    is_annotation = np.arange(len(items)) < sum(item_sizes)
    ratings = [rng.choice(5, rng.integers(4), replace=False).tolist() for _ in items]
    result = compute_alpha(
        LabelSets.from_rows(ratings), items, is_annotation, Dense(matrix), is_symmetric=is_symmetric
    )

    agreement = compute_agreement_matrix(ratings, matrix)
    item_annotations = [
        np.flatnonzero((items == item) & is_annotation) for item in range(len(item_sizes))
    ]
    observed, chance, alpha = compute_krippendorff_alpha(agreement, item_annotations)
    assert_allclose(
        [result.observed, result.chance, result.alpha], [observed, chance, alpha], atol=1e-9
    )
    assert result.is_exact

    leave_one_out_scores = [
        compute_krippendorff_alpha(agreement, drop_index(item_annotations, index))[2]
        for index in range(len(item_annotations))
    ]
    assert_allclose(
        [result.low, result.high],
        compute_jackknife_bounds(alpha, leave_one_out_scores, 0.95, -np.inf),
        atol=1e-7,
    )
    item_means = [
        np.mean([agreement[pair] for pair in permutations(indices, 2)])
        for indices in item_annotations
    ]
    assert_allclose(result.item_agreement, item_means)
    for rating, item in enumerate(items):
        other_annotations = [index for index in item_annotations[item] if index != rating]
        assert_allclose(
            result.rating_scores[2, rating], agreement[other_annotations, rating].mean()
        )
        expected_weight = 1 if is_annotation[rating] else len(other_annotations)
        assert result.rating_weights[rating] == expected_weight


def make_baseline_scorer(problem, sample_weight=None):
    """Return a scorer for all of `AVERAGES`, and the batch of its only system."""
    batch = Batch(
        true=LabelSets.from_rows(problem.y_true),
        pred=LabelSets.from_rows(problem.y_pred),
        pairs=Dense(problem.matrix),
        sample_weight=sample_weight,
    )
    averages = [make_average(problem, kind, sample_weight) for kind in AVERAGES]
    label_count = len(problem.matrix)
    scorer = baselines.BaselineScorer([batch], averages, F1, "best", label_count, label_count)
    return scorer, batch


@given(small_problems, seeds, st.sampled_from([5, 1000]))
def test_fixed_baselines_equal_exhaustive_search(problem, seed, chunk_size):
    y_true, _, matrix = problem
    sample_weight = np.random.default_rng(seed).choice([0.5, 1, 3], len(y_true))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(baselines, "_CHUNK_PAIRS", chunk_size)
        patch.setattr(baselines, "_CHUNK_ENTRIES", chunk_size)
        scorer, _ = make_baseline_scorer(problem, sample_weight)
        result = scorer.score_constant_baselines()
    # The last prediction is empty, which `constant_labels` reports as -1.
    constant_predictions = [[label] for label in range(len(matrix))] + [[]]
    for index, kind in enumerate(AVERAGES):
        all_labels_pred = [range(len(matrix))] * len(y_true)
        all_labels_score = compute_oracle_f1(y_true, all_labels_pred, matrix, kind, sample_weight)
        scores = [
            compute_oracle_f1(y_true, [labels] * len(y_true), matrix, kind, sample_weight)
            for labels in constant_predictions
        ]
        assert_allclose(result.all_labels_scores[index], all_labels_score)
        assert_allclose(result.constant_scores[index], max(scores))
        assert_allclose(scores[result.constant_labels[index]], max(scores))


@given(small_problems)
def test_shuffled_baseline_equals_oracle_on_the_same_permutations(problem):
    y_true, y_pred, matrix = problem
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(baselines, "_MAX_SHUFFLES", 3)
        scorer, batch = make_baseline_scorer(problem)
        first_scores = scorer.score_shuffled_baseline(batch)
        second_scores = scorer.score_shuffled_baseline(batch)
    rng = np.random.default_rng(0)
    shuffled_predictions = []
    for _ in range(3):
        permutation = rng.choice(len(y_pred), len(y_pred), replace=False)
        shuffled_predictions.append([y_pred[index] for index in permutation])
    expected = [
        np.mean(
            [compute_oracle_f1(y_true, shuffled, matrix, kind) for shuffled in shuffled_predictions]
        )
        for kind in AVERAGES
    ]
    assert_allclose(first_scores, expected)
    assert_allclose(second_scores, expected)


@given(small_problems)
@settings(max_examples=20)
def test_baseline_margin_is_two_standard_errors_of_a_difference(problem):
    expected = []
    for kind in AVERAGES:
        deviations = compute_jackknife_deviations(compute_leave_one_out_scores(*problem, kind))
        expected.append(2 * np.sqrt(2 * deviations @ deviations))
    scorer, _ = make_baseline_scorer(problem)
    assert_allclose(scorer.estimate_chance_margins(), expected, atol=1e-9)


def test_subsampled_baselines_approximate_the_weighted_scores(monkeypatch):
    """Label 0 is in half of the samples, but has 90% of the weight."""
    samples = [[0], [1]] * 1000
    problem = Problem(samples, samples, np.eye(2))
    sample_weight = np.array([9.0, 1.0] * 1000)
    monkeypatch.setattr(baselines, "_MAX_SUBSAMPLE", 1000)
    monkeypatch.setattr(baselines, "_MAX_EXACT_PAIRS", 100)
    monkeypatch.setattr(baselines, "_SUBSAMPLED_PAIRS", 1600)
    scorer, _ = make_baseline_scorer(problem, sample_weight)
    result = scorer.score_constant_baselines()
    assert scorer.smallest_subsample == 800  # 1600 pairs / 2 labels.
    assert result.constant_labels.tolist() == [0] * len(AVERAGES)
    for actual, labels in [(result.all_labels_scores, [0, 1]), (result.constant_scores, [0])]:
        expected = [
            compute_oracle_f1(samples[:2], [labels, labels], np.eye(2), kind, [9, 1])
            for kind in AVERAGES
        ]
        assert_allclose(actual, expected, atol=0.04)
