"""Confidence intervals and t tests from jackknife deviations, and the correction of p-values."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from attrs import evolve

from semantic_f1_core.arrays import TIE_TOLERANCE, Array, Floats, divide_or_zero, sum_by_key
from semantic_f1_core.scoring.means import fill_undefined_scores
from semantic_f1_core.scoring.metrics import Counts, Metric
from semantic_f1_core.scoring.sums import LabelSums
from semantic_f1_core.statistics.jackknife import Jackknife
from semantic_f1_core.statistics.permutation import compute_min_pvalue

# A variance up to this value is rounding error.
_NEGLIGIBLE_VARIANCE = 1e-24
# Stands for infinite degrees of freedom, at which the t distribution is normal.
_INFINITE_DOF = 1e18
# Prevents division by zero if all clusters contribute equally to the variance.
_MIN_SHARE_DISPERSION = 1e-12
# p-values are found between exp(-100) and 1, to a relative error of about 1e-10.
_MIN_LOG_PVALUE = -100.0
_BISECTION_STEPS = 40
# The upper quantile of a 95% interval, the level at which shifts are given.
_SHIFT_QUANTILE = 0.975


class VarianceComponent(NamedTuple):
    """An estimated variance, and its degrees of freedom."""

    variance: Floats
    dof: Array | float


def compute_jackknife_interval(
    estimate: Floats,
    deviations: Floats,
    level: float,
    minimum: float = 0.0,
    run_scores: Sequence[Floats] = (),
    extra_variance: Floats | float = 0.0,
    shifts: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Compute the jackknife t interval `estimate +/- t * sqrt(variance)`.

    The variance is the sum of the squared deviations and `extra_variance`, with Satterthwaite's
    degrees of freedom. The runs of each system add a t interval of their own, and the half-widths
    combine as the root of their sum of squares. That is Banerjee's interval, which unlike Welch's
    keeps its level with only two runs. If the variance is 0, the interval is Wilson's. With a
    single cluster, it is `[minimum, 1]`.

    Parameters
    ----------
    estimate : ndarray of shape (n_metrics,)
        A score, or a difference of scores.
    deviations : ndarray of shape (n_metrics, n_clusters)
        Jackknife deviations of `estimate`.
    level : float
        Confidence level.
    minimum : float, default=0.0
        Lowest possible value of `estimate`. The highest is 1.
    run_scores : sequence of ndarray of shape (n_metrics, n_runs), default=()
        Scores of the runs of each system that `estimate` depends on.
    extra_variance : float or ndarray of shape (n_metrics,), default=0.0
        Added to the variance.
    shifts : ndarray of shape (n_metrics, n_shifts), default=None
        Signed changes that another sample could cause, at 95% confidence. The most negative one
        is a further half-width for the lower bound, and the most positive one for the upper bound.

    Returns
    -------
    low, high : ndarray of shape (n_metrics,)
        Confidence bounds, between `minimum` and 1.

    References
    ----------
    Banerjee, S. K. (1961). On confidence interval for two-means problem based on separate
    estimates of variances and tabulated values of t-table.

    Satterthwaite, F. E. (1946). An approximate distribution of estimates of variance components.

    Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference.
    """
    from scipy.special import ndtri

    variance, dof = _compute_jackknife_variance(deviations)
    components = [
        VarianceComponent(variance + extra_variance, dof),
        *map(compute_run_variance, run_scores),
    ]
    variance = np.sum([component.variance for component in components], axis=0)
    n_clusters = deviations.shape[-1]
    quantile = (1 + level) / 2
    half_width = _compute_half_width(components, 1 - level) if n_clusters > 1 else np.inf
    lower_width = half_width
    upper_width = half_width
    if shifts is not None:
        scale = ndtri(quantile) / ndtri(_SHIFT_QUANTILE)
        lower_width = np.hypot(half_width, scale * shifts.min(axis=-1, initial=0))
        upper_width = np.hypot(half_width, scale * shifts.max(axis=-1, initial=0))

    # If all clusters have the same score, Wilson's bound limits the fraction of the population
    # that has another. That fraction may lie at either end of the scale.
    wilson_bound = 1 / (1 + n_clusters / ndtri(quantile) ** 2)
    unobserved_fraction = np.where(variance > _NEGLIGIBLE_VARIANCE, 0.0, wilson_bound)
    distance_to_minimum = np.maximum(estimate - max(minimum, -1.0), 0)
    low = estimate - lower_width - unobserved_fraction * distance_to_minimum
    high = estimate + upper_width + unobserved_fraction * (1 - estimate)
    return np.clip(low, minimum, estimate), np.clip(high, estimate, 1.0)


def compute_t_test_pvalues(
    difference: Floats, deviations: Floats, run_scores: Sequence[Floats], extra_variance: Floats
) -> Floats:
    """Compute the p-values of the t test that corresponds to `compute_jackknife_interval`.

    Parameters
    ----------
    difference : ndarray of shape (n_metrics,)
        Difference between the scores of two systems.
    deviations : ndarray of shape (n_metrics, n_clusters)
        Jackknife deviations of `difference`.
    run_scores : sequence of ndarray of shape (n_metrics, n_runs)
        Scores of the runs of both systems.
    extra_variance : ndarray of shape (n_metrics,)
        Added to the variance.

    Returns
    -------
    ndarray of shape (n_metrics,)
        The lowest significance level at which the interval excludes 0, but no lower than a
        permutation test on `n_clusters` clusters can give.
    """
    variance, dof = _compute_jackknife_variance(deviations)
    components = [
        VarianceComponent(variance + extra_variance, dof),
        *map(compute_run_variance, run_scores),
    ]
    return find_pvalues_of_interval(difference, components, deviations.shape[-1])


def find_pvalues_of_interval(
    difference: Floats, components: Sequence[VarianceComponent], n_clusters: Floats | int
) -> Floats:
    """Find the lowest significance level at which Banerjee's interval excludes 0.

    Parameters
    ----------
    difference : ndarray of shape (n_differences,)
        The center of each interval.
    components : sequence of VarianceComponent
        The independent parts of the variance of `difference`.
    n_clusters : int or ndarray of shape (n_differences,)
        No p-value is lower than a permutation test on this many clusters can give.

    Returns
    -------
    ndarray of shape (n_differences,)
        Two-sided p-values.
    """
    # The half-width decreases with the significance level, so bisect the logarithm of that.
    log_low = np.full(np.shape(difference), _MIN_LOG_PVALUE)
    log_high = np.zeros(np.shape(difference))
    for _ in range(_BISECTION_STEPS):
        log_middle = (log_low + log_high) / 2
        excludes_zero = _compute_half_width(components, np.exp(log_middle)) < np.abs(difference)
        log_high = np.where(excludes_zero, log_middle, log_high)
        log_low = np.where(excludes_zero, log_low, log_middle)
    pvalues = np.exp(log_high)
    pvalues = np.maximum(pvalues, np.minimum(compute_min_pvalue(n_clusters), 1))
    return np.where(np.abs(difference) <= TIE_TOLERANCE, 1.0, pvalues)


def align_interval_with_pvalue(
    difference: Floats, bounds: tuple[Floats, Floats], pvalues: Floats, level: float
) -> tuple[Floats, Floats]:
    """Adjust the interval of a difference to exclude 0 if and only if the test is significant.

    If few clusters account for a difference, the permutation test is exact and the jackknife is
    not. Where they disagree, the bound nearer to 0 is replaced: by 0 if the test is not
    significant, and otherwise by Miettinen's test-based limit `difference * (1 - z_level / z_p)`.
    `z_level` and `z_p` are the two-sided normal quantiles of `level` and of the p-value.

    Parameters
    ----------
    difference : ndarray of shape (n_metrics,)
        Difference between the scores of two systems.
    bounds : tuple of two ndarray of shape (n_metrics,)
        Lower and upper confidence bound of `difference`.
    pvalues : ndarray of shape (n_metrics,)
        Two-sided p-values of `difference`.
    level : float
        Confidence level. A p-value below `1 - level` is significant.

    Returns
    -------
    low, high : ndarray of shape (n_metrics,)
        The adjusted bounds.

    References
    ----------
    Miettinen, O. (1976). Estimability and estimation in case-referent studies.
    """
    from scipy.special import ndtri

    low, high = bounds
    # The bound on the side of 0, negated for a negative difference.
    inner_bound = np.where(difference > 0, low, -high)
    excludes_zero = inner_bound > 0
    is_significant = pvalues < 1 - level
    with np.errstate(divide="ignore", invalid="ignore"):
        test_based_limit = np.abs(difference) * (1 - ndtri((1 - level) / 2) / ndtri(pvalues / 2))
    replacement = np.where(is_significant, test_based_limit, 0.0)
    inner_bound = np.where(is_significant == excludes_zero, inner_bound, replacement)
    low = np.where(difference > 0, inner_bound, low)
    high = np.where(difference < 0, 0.0 - inner_bound, high)  # Negation would give -0.0.
    return low, high


def apply_holm_correction(pvalues: Floats) -> Floats:
    """Adjust p-values by Holm's step-down method, which controls the family-wise error rate.

    The `i`-th smallest of `n` p-values, counted from 0, is multiplied by `n - i`. The products are
    then made non-decreasing and capped at 1.

    Parameters
    ----------
    pvalues : ndarray of shape (n_tests,)
        Unadjusted p-values.

    Returns
    -------
    ndarray of shape (n_tests,)
        Adjusted p-values, in the order of `pvalues`.

    References
    ----------
    Holm, S. (1979). A simple sequentially rejective multiple test procedure.
    """
    order = pvalues.argsort()
    multipliers = np.arange(len(order), 0, -1)
    adjusted = np.empty(len(pvalues))
    adjusted[order] = np.maximum.accumulate(pvalues[order] * multipliers)
    return np.minimum(adjusted, 1.0)


def compute_label_intervals(
    jackknives: Sequence[Jackknife], metric: Metric, level: float
) -> Floats:
    """Compute the score of each selected label with its Wilson confidence interval.

    The few samples of a label often have the same score, which gives a variance of 0 and rules out
    a t interval. The number of trials in Wilson's formula is `score * (1 - score) / variance` or,
    if the variance is 0, the number of clusters in which the label occurs.

    Parameters
    ----------
    jackknives : sequence of Jackknife
        Sums of each run of one system, under an average whose units are labels.
    metric : Metric
        The metric to compute.
    level : float
        Confidence level.

    Returns
    -------
    ndarray of shape (4, n_selected_labels)
        Mean score over the runs, lower bound, upper bound and standard deviation over the runs.

    References
    ----------
    Wilson, E. B. (1927). Probable inference, the law of succession, and statistical inference.
    """
    from scipy.special import ndtri

    average = jackknives[0].average
    run_scores = np.column_stack(
        [jackknife.compute_unit_scores(metric) for jackknife in jackknives]
    )
    variance, cluster_counts = compute_label_variances(jackknives, metric)
    run_variance = compute_run_variance(np.nan_to_num(run_scores))
    components = [VarianceComponent(variance, _INFINITE_DOF), run_variance]
    variance = variance + run_variance.variance
    # The quantile that gives the half-width of both components from their total variance.
    quantiles = divide_or_zero(_compute_half_width(components, 1 - level), np.sqrt(variance))
    quantiles = np.where(variance > _NEGLIGIBLE_VARIANCE, quantiles, ndtri((1 + level) / 2))

    proportions = np.nan_to_num(run_scores).mean(axis=1)
    implied_trials = proportions * (1 - proportions) / np.maximum(variance, _NEGLIGIBLE_VARIANCE)
    n_trials = np.where(variance > _NEGLIGIBLE_VARIANCE, implied_trials, cluster_counts)
    low, high = _compute_wilson_interval(proportions, n_trials, quantiles)

    # The interval must contain the reported score, in which `zero_division` replaces NaN.
    run_scores = fill_undefined_scores(run_scores, average.zero_division)
    scores = run_scores.mean(axis=1)
    bounds = np.clip([np.fmin(low, scores), np.fmax(high, scores)], 0.0, 1.0)
    return np.array([scores, *bounds, compute_std_over_runs(run_scores)])


def compute_std_over_runs(run_scores: Floats) -> Floats:
    """Compute the sample standard deviation of scores over the runs of a system.

    Parameters
    ----------
    run_scores : ndarray of shape (..., n_runs)
        Score of each run.

    Returns
    -------
    ndarray of shape (...)
        Standard deviation over the last axis, which is 0 for a single run.
    """
    ddof = 1 if run_scores.shape[-1] > 1 else 0
    std: Floats = run_scores.std(axis=-1, ddof=ddof)
    return std


def compute_label_variances(
    jackknives: Sequence[Jackknife], metric: Metric, coefficients: Sequence[float] | None = None
) -> tuple[Floats, Floats]:
    """Compute the jackknife variance of a linear combination of the scores of each label.

    Parameters
    ----------
    jackknives : sequence of Jackknife
        The sums of several predictions on the same clusters, under a macro average.
    metric : Metric
        The score.
    coefficients : sequence of float, default=None
        The coefficient of each of `jackknives`. None gives their mean.

    Returns
    -------
    variances : ndarray of shape (n_labels,)
        The variance for each label.
    cluster_counts : ndarray of shape (n_labels,)
        The number of clusters in which each label occurs.
    """
    if coefficients is None:
        coefficients = [1 / len(jackknives)] * len(jackknives)
    average = jackknives[0].average
    n_labels = len(jackknives[0].cluster_counts)
    run_scores = [jackknife.compute_unit_scores(metric) for jackknife in jackknives]
    variances = np.zeros(n_labels)
    cluster_counts = np.zeros(n_labels)
    for chunk_index in range(len(jackknives[0].chunks)):
        run_sums = []
        for jackknife, scores, coefficient in zip(
            jackknives, run_scores, coefficients, strict=True
        ):
            sums = jackknife.chunks[chunk_index].sums
            remaining_counts = jackknife.unit_totals.take(sums.label).subtract_counts(sums.counts)
            leave_one_out_scores = average.compute_unit_scores(remaining_counts, metric)
            deviations = np.nan_to_num(leave_one_out_scores - scores.take(sums.label)) * coefficient
            occurrences = _select_occurrence_counts(sums.counts, metric)
            # `Counts` is only a container, so that `from_parts` sums each cell over the runs.
            counts = Counts(deviations, occurrences, deviations, occurrences)
            run_sums.append(evolve(sums, counts=counts))
        merged = LabelSums.from_parts(run_sums)
        deviations, occurrences, _, _ = merged.counts
        variances += sum_by_key(merged.label, deviations**2, n_labels)
        cluster_counts += sum_by_key(merged.label, occurrences > 0, n_labels)
    return variances, cluster_counts


def _select_occurrence_counts(counts: Counts, metric: Metric) -> Array:
    """Return the counts that `metric` depends on: predicted labels, true labels or both."""
    if metric.beta == 0:
        return counts.predicted
    if metric.beta == np.inf:
        return counts.support
    occurrences: Array = counts.predicted + counts.support
    return occurrences


def _compute_wilson_interval(
    proportions: Floats, n_trials: Floats, z: Floats
) -> tuple[Floats, Floats]:
    """Return Wilson's bounds for the quantiles `z`."""
    denominator = n_trials + z * z
    center = (proportions * n_trials + z * z / 2) / denominator
    half_width = z * np.sqrt(proportions * (1 - proportions) * n_trials + z * z / 4) / denominator
    return center - half_width, center + half_width


def compute_run_variance(run_scores: Floats) -> VarianceComponent:
    """Return the variance of a system's mean over its runs, which is 0 for a single run."""
    n_runs = run_scores.shape[-1]
    return VarianceComponent(compute_std_over_runs(run_scores) ** 2 / n_runs, max(n_runs - 1, 1))


def _compute_half_width(components: Sequence[VarianceComponent], alpha: Floats | float) -> Floats:
    """Return `sqrt(sum(t ** 2 * variance))`, with each component's two-sided t quantile."""
    from scipy.special import stdtrit

    squares = [stdtrit(dof, alpha / 2) ** 2 * variance for variance, dof in components]
    half_width: Floats = np.sqrt(np.sum(squares, axis=0))
    return half_width


def _compute_jackknife_variance(deviations: Floats) -> tuple[Floats, Array]:
    """Return the variance and its degrees of freedom, which are low if few clusters dominate it."""
    n_clusters = deviations.shape[-1]
    squares = deviations**2
    variance = squares.sum(axis=-1)
    shares = divide_or_zero(squares, variance[..., None])
    # Satterthwaite's approximation, with the variance of the variance estimated from the clusters.
    share_dispersion = (shares**2).sum(axis=-1) - 1 / n_clusters
    dof = 2 / np.maximum(share_dispersion, _MIN_SHARE_DISPERSION)
    return variance, np.clip(dof, 1, max(n_clusters - 1, 1))
