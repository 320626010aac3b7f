"""Scores with their jackknife uncertainty, for one system or the difference of two."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Floats, Ints
from semantic_f1_core.scoring.metrics import Metric
from semantic_f1_core.statistics.inference import (
    compute_jackknife_interval,
    compute_std_over_runs,
    compute_t_test_pvalues,
)
from semantic_f1_core.statistics.jackknife import Jackknife, compute_jackknife_deviations


@frozen(eq=False)
class Estimate:
    """The scores of one system, as the mean over its runs.

    Attributes
    ----------
    run_scores : ndarray of shape (n_metrics, n_runs)
        Score of each run.
    deviations : ndarray of shape (n_metrics, n_clusters)
        Jackknife deviations of the mean score. Their squares sum to its variance.
    extra_variance : ndarray of shape (n_metrics,)
        Variance from rare labels, which the deviations cannot show.
    absence_shifts : ndarray of shape (n_metrics, n_shifts)
        Change of the score from each label that a test set may or may not contain.
    clusters : ndarray of shape (n_clusters,)
        Index of each cluster among all clusters of the data set.
    jackknives : sequence of Jackknife
        Sums of each run. Empty for a mean over groups.
    """

    run_scores: Floats
    deviations: Floats
    extra_variance: Floats
    absence_shifts: Floats
    clusters: Ints
    jackknives: Sequence[Jackknife] = ()

    @property
    def scores(self) -> Floats:
        """Mean score over the runs, with shape (n_metrics,)."""
        scores: Floats = self.run_scores.mean(axis=1)
        return scores

    @property
    def run_count(self) -> int:
        """Number of runs."""
        return int(self.run_scores.shape[1])

    @property
    def std_over_runs(self) -> Floats:
        """Standard deviation over the runs, with shape (n_metrics,)."""
        return compute_std_over_runs(self.run_scores)

    def compute_bounds(self, level: float) -> tuple[Floats, Floats]:
        """Compute the jackknife confidence interval of each score.

        Parameters
        ----------
        level : float
            Confidence level.

        Returns
        -------
        low, high : ndarray of shape (n_metrics,)
            Confidence bounds, between 0 and 1.
        """
        return compute_jackknife_interval(
            self.scores,
            self.deviations,
            level,
            run_scores=[self.run_scores],
            extra_variance=self.extra_variance,
            shifts=self.absence_shifts,
        )


@frozen(eq=False)
class PairedDifference:
    """The scores of `first` minus those of `second`, on the same clusters.

    Attributes
    ----------
    first, second : Estimate
        The estimates of the two systems.
    """

    first: Estimate
    second: Estimate

    @property
    def scores(self) -> Floats:
        """Difference in each metric, with shape (n_metrics,)."""
        return self.first.scores - self.second.scores

    def compute_bounds(self, level: float) -> tuple[Floats, Floats]:
        """Compute the jackknife confidence interval of each difference.

        Parameters
        ----------
        level : float
            Confidence level.

        Returns
        -------
        low, high : ndarray of shape (n_metrics,)
            Confidence bounds, between -1 and 1.
        """
        return compute_jackknife_interval(
            self.scores,
            self._deviations,
            level,
            minimum=-1.0,
            run_scores=self._run_scores,
            extra_variance=self._extra_variance,
            shifts=self.first.absence_shifts - self.second.absence_shifts,
        )

    def compute_t_test_pvalues(self) -> Floats:
        """Compute the p-values of the t test that corresponds to `compute_bounds`.

        Returns
        -------
        ndarray of shape (n_metrics,)
            Two-sided p-values.
        """
        return compute_t_test_pvalues(
            self.scores, self._deviations, self._run_scores, self._extra_variance
        )

    @property
    def _deviations(self) -> Floats:
        return self.first.deviations - self.second.deviations

    @property
    def _run_scores(self) -> list[Floats]:
        return [self.first.run_scores, self.second.run_scores]

    @property
    def _extra_variance(self) -> Floats:
        return (self.first.extra_variance + self.second.extra_variance) / 2


def combine_runs(
    run_scores: Floats, jackknives: Sequence[Jackknife], metrics: Sequence[Metric], clusters: Ints
) -> Estimate:
    """Combine the runs of one system into an estimate of their mean score.

    Parameters
    ----------
    run_scores : ndarray of shape (n_metrics, n_runs)
        Score of each run.
    jackknives : sequence of Jackknife
        Sums of each run.
    metrics : sequence of Metric
        The metric of each row of `run_scores`.
    clusters : ndarray of shape (n_clusters,)
        Index of each cluster among all clusters of the data set.

    Returns
    -------
    Estimate
        Its deviations and extra variance are the means over the runs.
    """
    deviations = [jackknife.compute_deviations(metrics) for jackknife in jackknives]
    extra_variances = [
        [jackknife.estimate_rare_label_variance(metric) for metric in metrics]
        for jackknife in jackknives
    ]
    absence_shifts = [
        [jackknife.estimate_absence_shifts(metric) for metric in metrics]
        for jackknife in jackknives
    ]
    return Estimate(
        run_scores=run_scores,
        deviations=np.mean(deviations, axis=0),
        extra_variance=np.mean(extra_variances, axis=0),
        absence_shifts=np.mean(absence_shifts, axis=0),
        clusters=clusters,
        jackknives=jackknives,
    )


def combine_groups(estimates: Sequence[Estimate]) -> Estimate:
    """Combine the estimates of several groups of samples into their unweighted mean.

    Parameters
    ----------
    estimates : sequence of Estimate
        One system's estimate on each group. Groups are disjoint, but may share clusters.

    Returns
    -------
    Estimate
        The mean, with deviations for the union of the groups' clusters.
    """
    group_count = len(estimates)
    clusters = np.unique(np.concatenate([estimate.clusters for estimate in estimates]))
    deviations = np.zeros((len(estimates[0].run_scores), len(clusters)))
    for estimate in estimates:
        deviations[:, clusters.searchsorted(estimate.clusters)] += estimate.deviations / group_count
    mean_extra_variance = np.mean([estimate.extra_variance for estimate in estimates], axis=0)
    absence_shifts = np.hstack([estimate.absence_shifts for estimate in estimates])
    return Estimate(
        run_scores=np.mean([estimate.run_scores for estimate in estimates], axis=0),
        deviations=deviations,
        extra_variance=mean_extra_variance / group_count,
        absence_shifts=absence_shifts / group_count,
        clusters=clusters,
    )


def estimate_weighted_mean(
    values: Floats, weights: Floats, level: float, minimum: float
) -> tuple[float, float, float]:
    """Compute a weighted mean and its jackknife confidence interval.

    Parameters
    ----------
    values : ndarray of shape (n_values,)
        Independent observations, between `minimum` and 1.
    weights : ndarray of shape (n_values,)
        Weight of each observation.
    level : float
        Confidence level.
    minimum : float
        Lowest possible value.

    Returns
    -------
    mean, low, high : float
        The mean and its bounds, between `minimum` and 1. All are NaN if `values` is empty.
    """
    if not len(values):
        return np.nan, np.nan, np.nan
    total = values @ weights
    total_weight = weights.sum()
    with np.errstate(invalid="ignore"):
        leave_one_out_means = (total - values * weights) / (total_weight - weights)
    mean = total / total_weight
    low, high = compute_jackknife_interval(
        mean, compute_jackknife_deviations(leave_one_out_means), level, minimum
    )
    return float(mean), float(low), float(high)
