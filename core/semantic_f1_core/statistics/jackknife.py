"""The jackknife: the variance of a score, from the scores with each cluster left out.

Leaving out a cluster changes only the sums of the units that occur in it, so one pass serves all
clusters. Unlike a bootstrap resample, which loses a third of the rare labels, each leave-one-out
sample is nearly the whole data set. See `Average` for the definition of a unit.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Floats, Ints, divide_or_zero
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.scoring.average import Average
from semantic_f1_core.scoring.means import MeanSums, fill_undefined_scores
from semantic_f1_core.scoring.metrics import Counts, Metric
from semantic_f1_core.scoring.sums import LabelSums
from semantic_f1_core.statistics.cluster_sums import ClusterChunk, sum_by_cluster

# Increments of the four fields of `Counts`.
_PSEUDO_COUNTS = (
    (1, 1, 1, 1),  # true positive
    (1, 0, 0, 0),  # false positive
    (0, 0, 1, 0),  # false negative
)
# The probability beyond each of the two 95% limits on the frequency of a label.
_POISSON_TAIL = 0.025


@frozen(eq=False)
class Jackknife:
    """The sums of one system by cluster, from which leave-one-cluster-out scores follow.

    Attributes
    ----------
    average : Average
        Defines the units and their weights.
    n_clusters : int
        Number of clusters.
    chunks : sequence of ClusterChunk
        Sums of each (cluster, unit) pair that occurs.
    unit_totals : Counts of ndarray of shape (n_units,)
        Sums of each unit over all clusters.
    cluster_counts : ndarray of shape (n_units,)
        Number of clusters in which each unit occurs.

    References
    ----------
    Efron, B. (1982). The Jackknife, the Bootstrap and Other Resampling Plans.
    """

    average: Average
    n_clusters: int
    chunks: Sequence[ClusterChunk]
    unit_totals: Counts
    cluster_counts: Ints

    @classmethod
    def from_credits(cls, credits: Credits, average: Average, clusters: Ints) -> Jackknife:
        """Sum the credits of a system by cluster and unit.

        Parameters
        ----------
        credits : Credits
            Credits of all samples.
        average : Average
            Defines the units and their weights.
        clusters : ndarray of shape (n_samples,)
            Cluster index of each sample.

        Returns
        -------
        Jackknife
            The sums.
        """
        chunks = sum_by_cluster(credits, average, clusters)
        n_units = average.count_units(len(clusters))
        unit_totals = Counts(*np.zeros((len(Counts._fields), n_units)))
        cluster_counts = np.zeros(n_units, np.intp)
        for _, sums in chunks:
            np.add.at(cluster_counts, sums.label, 1)
            for totals, counts in zip(unit_totals, sums.counts, strict=True):
                np.add.at(totals, sums.label, counts)
        return cls(average, chunks[-1].clusters.stop, chunks, unit_totals, cluster_counts)

    def concatenate_chunks(self) -> LabelSums:
        """Return the sums of all (cluster, unit) pairs, as their `group` and `label`."""
        groups = np.concatenate([sums.group + clusters.start for clusters, sums in self.chunks])
        units = np.concatenate([sums.label for _, sums in self.chunks])
        counts = np.concatenate([sums.counts for _, sums in self.chunks], axis=1)
        return LabelSums(groups, units, Counts(*counts))

    def compute_unit_scores(self, metric: Metric) -> Floats:
        """Return the score of each unit over all clusters, with NaN where it is undefined."""
        return self.average.compute_unit_scores(self.unit_totals, metric)

    def compute_deviations(self, metrics: Sequence[Metric]) -> Floats:
        """Compute the jackknife deviations of each metric.

        Deviations are linear: those of a difference or a mean of scores are the difference or the
        mean of their deviations.

        Parameters
        ----------
        metrics : sequence of Metric
            The metrics to compute.

        Returns
        -------
        ndarray of shape (n_metrics, n_clusters)
            Deviations whose squares sum to the variance of the score. See
            `compute_jackknife_deviations`.
        """
        average = self.average
        mean_sums = [self.compute_mean_sums(metric) for metric in metrics]
        leave_one_out_scores = np.empty((len(metrics), self.n_clusters))
        for chunk in self.chunks:
            units = chunk.sums.label
            with_cluster = evolve(chunk.sums, counts=self.unit_totals.take(units))
            # A unit drops out of the mean with its only cluster, unless it is always included.
            is_retained = (self.cluster_counts.take(units) > 1) | average.is_always_included(units)
            remaining_counts = with_cluster.counts.subtract_counts(chunk.sums.counts)
            without_cluster = evolve(with_cluster, counts=remaining_counts).take(is_retained)

            for scores, metric, sums in zip(leave_one_out_scores, metrics, mean_sums, strict=True):
                removed = average.compute_partial_mean_sums(with_cluster, metric, chunk.n_clusters)
                added = average.compute_partial_mean_sums(without_cluster, metric, chunk.n_clusters)
                scores[chunk.clusters] = (sums - removed + added).mean(average.zero_division)
        return compute_jackknife_deviations(leave_one_out_scores)

    def estimate_rare_label_variance(self, metric: Metric) -> float:
        """Estimate the variance of a macro average that the deviations do not capture.

        A rare label that scores exactly 0 or 1 has no jackknife variance, but has its full weight
        in the mean. As in the adjusted Wald interval, the labels therefore share pseudo-counts of
        one true positive, one false positive and one false negative. The result is the squared
        change of the average, averaged over the labels and summed over the three pseudo-counts.

        Parameters
        ----------
        metric : Metric
            The metric to compute.

        Returns
        -------
        float
            Variance to add to that of the deviations. 0 unless the average is macro.

        References
        ----------
        Agresti, A. and Coull, B. A. (1998). Approximate is better than "exact" for interval
        estimation of binomial proportions.
        """
        average = self.average
        units = np.flatnonzero(self.cluster_counts)
        if average.kind != "macro" or not len(units):
            return 0.0
        totals = self.unit_totals.take(units)
        scores = average.compute_unit_scores(totals, metric)
        weights = average.get_unit_weights(totals, units)

        # A pseudo-count has the size of the label's mean count per cluster.
        mean_counts = np.maximum(totals.predicted, totals.support) / self.cluster_counts.take(units)
        pseudo_counts = (Counts(*np.outer(pattern, mean_counts)) for pattern in _PSEUDO_COUNTS)
        changes = np.nan_to_num(
            [
                average.compute_unit_scores(totals.add_changes(counts), metric) - scores
                for counts in pseudo_counts
            ]
        )

        _, defined_weight, undefined_weight = self.compute_mean_sums(metric).weighted
        total_weight = defined_weight
        if not np.isnan(average.zero_division):
            total_weight = defined_weight + undefined_weight
        is_zero_or_one = scores % 1 == 0
        extreme_weights = np.where(is_zero_or_one, 1.0 if weights is None else weights, 0.0)
        changes *= divide_or_zero(extreme_weights, total_weight)
        return float((changes**2).mean(axis=1).sum())

    def estimate_absence_shifts(self, metric: Metric) -> Floats:
        """Estimate how far a macro average moves as a rare label appears or disappears.

        Another test set may lack a listed label that is rare here, which then counts as
        `zero_division`. It may also have new samples of a label that is rare or absent here, which
        then scores as the others do on average. No deviation shows those two jumps. Each is
        multiplied by the highest probability that a test set lacks the label, under exact 95%
        Poisson limits on its frequency, so it vanishes for a frequent label.

        Parameters
        ----------
        metric : Metric
            The metric to compute.

        Returns
        -------
        ndarray of shape (2 * n_listed,)
            The signed change of the average for each jump of each listed label. Like deviations,
            these are linear. Empty unless the average is macro and undefined scores count.
        """
        from scipy.special import gammaincinv

        average = self.average
        units = np.arange(average.n_always_included_units)
        if average.kind != "macro" or np.isnan(average.zero_division):
            return np.zeros(0)
        true_units = np.concatenate(
            [sums.label[sums.counts.support > 0] for _, sums in self.chunks]
        )
        true_counts = np.bincount(true_units, minlength=len(units))[units]
        is_present = true_counts > 0
        if not is_present.any():
            return np.zeros(2 * len(units))

        totals = self.unit_totals.take(units)
        scores = fill_undefined_scores(
            average.compute_unit_scores(totals, metric), average.zero_division
        )
        lowest_rates = gammaincinv(np.maximum(true_counts, 1), _POISSON_TAIL)
        other_scores = np.array([[average.zero_division], [scores[is_present].mean()]])
        changes = (other_scores - scores) * np.exp(-lowest_rates)

        weights = average.get_unit_weights(totals, units)
        _, defined_weight, undefined_weight = self.compute_mean_sums(metric).weighted
        weighted_changes = changes if weights is None else changes * weights
        return divide_or_zero(weighted_changes, defined_weight + undefined_weight).ravel()

    def compute_mean_sums(self, metric: Metric) -> MeanSums:
        """Return the sums of the average of `metric`, with no cluster left out."""
        units = np.flatnonzero(self.cluster_counts)
        sums = LabelSums(np.zeros_like(units), units, self.unit_totals.take(units))
        return self.average.whole_mean(sums, metric)


def compute_jackknife_deviations(leave_one_out_scores: Floats) -> Floats:
    """Center and scale leave-one-out scores, so that their squares sum to the jackknife variance.

    With `n` clusters, the deviations are `(scores - mean(scores)) * sqrt((n - 1) / n)`.

    Parameters
    ----------
    leave_one_out_scores : ndarray of shape (..., n_clusters)
        Score with each cluster left out, or NaN if that is undefined.

    Returns
    -------
    ndarray of shape (..., n_clusters)
        The deviations, which are 0 for undefined scores.
    """
    n_clusters = leave_one_out_scores.shape[-1]
    is_defined = ~np.isnan(leave_one_out_scores)
    total = np.nansum(leave_one_out_scores, axis=-1, keepdims=True)
    mean = divide_or_zero(total, is_defined.sum(axis=-1, keepdims=True))
    scale = np.sqrt(1 - 1 / n_clusters)
    deviations: Floats = np.where(is_defined, leave_one_out_scores - mean, 0.0) * scale
    return deviations
