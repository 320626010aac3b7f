"""The paired difference between two systems in the score of each label."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Floats, divide_or_zero
from semantic_f1_core.scoring.metrics import Metric
from semantic_f1_core.statistics.inference import (
    VarianceComponent,
    compute_label_intervals,
    compute_label_variances,
    compute_run_variance,
    find_pvalues_of_interval,
)
from semantic_f1_core.statistics.jackknife import Jackknife


@frozen(eq=False)
class LabelDifferences:
    """The score of each selected label under `first`, minus that under `second`.

    Attributes
    ----------
    first, second : sequence of Jackknife
        The sums of each run of the two systems, on the same clusters and under a macro average.
    metric : Metric
        The score to compare.
    """

    first: Sequence[Jackknife]
    second: Sequence[Jackknife]
    metric: Metric

    def compute_intervals(self, level: float) -> Floats:
        """Compute the score of both systems, and the confidence interval of their difference.

        The bounds combine the Wilson intervals of both scores and their jackknife correlation.
        Unlike a t interval, they do not collapse for a label whose few samples all agree.

        Parameters
        ----------
        level : float
            Confidence level.

        Returns
        -------
        ndarray of shape (4, n_labels)
            The score of `first`, that of `second`, and the lower and the upper bound.

        References
        ----------
        Newcombe, R. G. (1998). Improved confidence intervals for the difference between binomial
        proportions based on paired data.
        """
        first, first_low, first_high, _ = compute_label_intervals(self.first, self.metric, level)
        second, second_low, second_high, _ = compute_label_intervals(
            self.second, self.metric, level
        )
        correlation = self._estimate_correlation()

        def combine_margins(first_margin: Floats, second_margin: Floats) -> Floats:
            """Return the margin of the difference, from one margin of each score."""
            covariance = correlation * first_margin * second_margin
            margin: Floats = np.sqrt(
                np.maximum(first_margin**2 + second_margin**2 - 2 * covariance, 0)
            )
            return margin

        low = first - second - combine_margins(first - first_low, second_high - second)
        high = first - second + combine_margins(first_high - first, second - second_low)
        return np.array([first, second, np.maximum(low, -1), np.minimum(high, 1)])

    def compute_t_test_pvalues(self, differences: Floats) -> Floats:
        """Test each difference against the variance over both the clusters and the runs.

        Parameters
        ----------
        differences : ndarray of shape (n_labels,)
            The score of `first` minus that of `second`.

        Returns
        -------
        ndarray of shape (n_labels,)
            Two-sided p-values.
        """
        variance, cluster_counts = self._compute_paired_variances()
        components = [
            VarianceComponent(variance, np.maximum(cluster_counts - 1, 1)),
            self._compute_run_variance(self.first),
            self._compute_run_variance(self.second),
        ]
        return find_pvalues_of_interval(differences, components, cluster_counts)

    def _estimate_correlation(self) -> Floats:
        """Return the correlation of both scores of each label, or 0 if either is constant."""
        first_variance, _ = compute_label_variances(self.first, self.metric)
        second_variance, _ = compute_label_variances(self.second, self.metric)
        difference_variance, _ = self._compute_paired_variances()
        covariance = (first_variance + second_variance - difference_variance) / 2
        first_variance = first_variance + self._compute_run_variance(self.first).variance
        second_variance = second_variance + self._compute_run_variance(self.second).variance
        max_covariance = np.sqrt(first_variance * second_variance)
        return divide_or_zero(covariance.clip(-max_covariance, max_covariance), max_covariance)

    def _compute_paired_variances(self) -> tuple[Floats, Floats]:
        """Return the jackknife variance of each difference, and the label's number of clusters."""
        coefficients = [1 / len(self.first)] * len(self.first)
        coefficients += [-1 / len(self.second)] * len(self.second)
        return compute_label_variances([*self.first, *self.second], self.metric, coefficients)

    def _compute_run_variance(self, runs: Sequence[Jackknife]) -> VarianceComponent:
        """Return the variance of each label's mean score over `runs`."""
        run_scores = np.column_stack([run.compute_unit_scores(self.metric) for run in runs])
        return compute_run_variance(np.nan_to_num(run_scores))
