"""The paired permutation test, for any number of pairs of systems that share their resamples.

A *resample* swaps the predictions of two systems in a random subset of the clusters. Each system's
sums are multiplied by the swap indicators once, and the resampled totals of any pair then follow
from the difference of two such products.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from semantic_f1_core.arrays import (
    TIE_TOLERANCE,
    Array,
    Floats,
    Ints,
    find_max_or_zero,
    iter_chunk_slices,
)
from semantic_f1_core.scoring.means import MeanSums, fill_undefined_scores
from semantic_f1_core.scoring.metrics import Counts, Metric
from semantic_f1_core.scoring.sums import LabelSums
from semantic_f1_core.statistics.jackknife import Jackknife

if TYPE_CHECKING:
    from scipy.sparse import csc_array, csr_array

# Swap indicators are packed, with one bit per resample.
_BITS_PER_BYTE = 8
# Limits on memory: the indicators that are unpacked at once, and the elements and the resamples of
# a batch.
_MAX_UNPACKED_BITS = 1 << 19
_MAX_BATCH_ELEMENTS = 1 << 17
_MAX_BATCH_RESAMPLES = 1 << 10
# For the size of a batch, this many clusters (one bit each) or pairs count as one element.
_CLUSTERS_PER_ELEMENT = 64
_PAIRS_PER_ELEMENT = 8
# A resampled sum below this fraction of the two systems' totals is rounding error.
_RELATIVE_TOLERANCE = 1e-12
# A matrix with a higher fraction of nonzero elements is multiplied as a dense array.
_MAX_SPARSE_DENSITY = 1 / 8
_N_COUNT_FIELDS = len(Counts._fields)


class PermutationSums:
    """The sums of several systems by cluster, arranged to score many resamples at once.

    Parameters
    ----------
    systems : sequence of Jackknife
        Sums of at least two systems, which differ only in their predictions.
    metrics : sequence of Metric
        The metrics to compute.
    clusters : ndarray of shape (n_clusters,)
        Index of each cluster of `systems` among all clusters of the data set.

    Attributes
    ----------
    clusters : ndarray of shape (n_clusters,)
        The parameter `clusters`.
    n_sums : int
        Number of sums per system and cluster.
    """

    def __init__(
        self, systems: Sequence[Jackknife], metrics: Sequence[Metric], clusters: Ints
    ) -> None:
        self.clusters = clusters
        self._metrics = metrics
        self._average = systems[0].average

        unit_totals = systems[0].unit_totals
        is_present = np.any([system.cluster_counts for system in systems], axis=0)
        is_required = self._average.is_always_included(np.arange(len(is_present)))
        self._units = is_present.nonzero()[0]
        self._is_required = is_required[is_present, None]
        # Whether the mean includes the same units in every resample.
        is_always_included = is_required | (unit_totals.support > 0)
        self._has_fixed_units = bool(is_always_included[is_present].all())

        # Units that the mean includes although they never occur add a constant to it.
        absent_units = np.flatnonzero(is_required & ~is_present)
        absent_sums = LabelSums(absent_units, absent_units, unit_totals.take(absent_units))
        self._absent_mean_sums = self._average.compute_partial_mean_sums(absent_sums, metrics[0])

        matrices = [self._build_sum_matrix(system) for system in systems]
        first, *_, last = matrices
        self.n_sums = first.shape[0]
        self._totals = np.array([matrix.sum(axis=1) for matrix in matrices])[..., None]
        # A term that is subtracted from all systems cancels in every swap. Subtracting the elements
        # on which two systems agree leaves fewer nonzero elements to multiply.
        common = first - first * (first != last)
        self._stacked_sums = _stack_for_matmul([matrix - common for matrix in matrices])

    def compute_score_differences(
        self, swap_bits: Array, system_pairs: Sequence[tuple[int, int]]
    ) -> Floats:
        """Compute the score difference of each pair of systems in each resample.

        Parameters
        ----------
        swap_bits : ndarray of shape (n_all_clusters, n_bytes), dtype uint8
            Packed bits, one per resample, that are 1 where a cluster is swapped.
        system_pairs : sequence of (int, int)
            Indices of the two systems of each pair.

        Returns
        -------
        ndarray of shape (n_pairs, n_metrics, 8 * n_bytes)
            Score of the first system minus that of the second.
        """
        n_bytes = swap_bits.shape[1]
        bytes_per_chunk = _MAX_UNPACKED_BITS // _BITS_PER_BYTE // len(self.clusters)
        indicator_chunks = (
            np.unpackbits(swap_bits[self.clusters, chunk], axis=1).astype(float)
            for chunk in iter_chunk_slices(n_bytes, bytes_per_chunk)
        )
        swapped = np.hstack([self._stacked_sums @ indicators for indicators in indicator_chunks])
        swapped = swapped.reshape(len(self._totals), self.n_sums, _BITS_PER_BYTE * n_bytes)
        unswapped = self._totals - swapped

        differences = []
        for first, second in system_pairs:
            tolerance = _RELATIVE_TOLERANCE * (self._totals[first] + self._totals[second])
            first_scores = self._score_totals(unswapped[first] + swapped[second], tolerance)
            second_scores = self._score_totals(unswapped[second] + swapped[first], tolerance)
            differences.append(first_scores - second_scores)
        return np.array(differences)

    def _build_sum_matrix(self, system: Jackknife) -> csr_array:
        """Return the sums of `system` as a sparse matrix of shape (n_sums, n_clusters)."""
        from scipy.sparse import csr_array

        average = self._average
        sums = system.concatenate_chunks()
        if average.is_per_sample:
            # A sample is swapped as a whole, so its score can be swapped in place of its counts.
            means = (
                average.compute_partial_mean_sums(sums, metric, system.n_clusters)
                for metric in self._metrics
            )
            table = np.concatenate([[mean.weighted, mean.unweighted] for mean in means])
            return csr_array(table.reshape(-1, system.n_clusters))

        if self._has_fixed_units:
            values = np.array(sums.counts)
        else:
            # A fifth field counts the occurrences of a unit, which decide if the mean includes it.
            values = np.array([*sums.counts, np.ones(len(sums.label))])
        n_fields = len(values)
        n_units = len(self._units)
        rows = np.arange(n_fields)[:, None] * n_units + self._units.searchsorted(sums.label)
        columns = np.tile(sums.group, n_fields)
        shape = (n_fields * n_units, system.n_clusters)
        return csr_array((values.ravel(), (rows.ravel(), columns)), shape)

    def _score_totals(self, totals: Floats, tolerance: Floats) -> Floats:
        """Return scores of shape (n_metrics, n_resamples).

        `totals` has shape (n_sums, n_resamples), and is modified in place.
        """
        # Rounding error in a sum that should be 0 would turn an undefined score into a defined one.
        totals[totals <= tolerance] = 0
        if self._average.is_per_sample:
            # Each metric has the two arrays of a `MeanSums`, with three rows each.
            means = [MeanSums(*sums) for sums in totals.reshape(-1, 2, 3, totals.shape[1])]
        else:
            means = self._sum_unit_scores(totals)
        zero_division = self._average.zero_division
        return np.array([(mean + self._absent_mean_sums).mean(zero_division) for mean in means])

    def _sum_unit_scores(self, totals: Floats) -> list[MeanSums]:
        """Score each unit in each resample, and return the sums of the mean for each metric."""
        n_fields = _N_COUNT_FIELDS if self._has_fixed_units else _N_COUNT_FIELDS + 1
        fields = totals.reshape(n_fields, len(self._units), totals.shape[1])
        counts = Counts(*fields[:_N_COUNT_FIELDS]).clip_credit()
        # The weights do not depend on the predictions, so those of the first resample serve all.
        weights = self._average.get_unit_weights(counts.take(np.s_[:, :1]), self._units[:, None])
        metric_scores = [
            self._average.compute_unit_scores(counts, metric) for metric in self._metrics
        ]
        if self._has_fixed_units:
            return [MeanSums.from_scores(scores, weights) for scores in metric_scores]

        is_included = self._is_required | (fields[_N_COUNT_FIELDS] > 0)
        included_weights = is_included if weights is None else is_included * weights
        means = []
        for scores in metric_scores:
            weighted_sums = MeanSums.from_scores(scores, included_weights).weighted
            unweighted_sums = MeanSums.from_scores(scores, is_included).weighted
            means.append(MeanSums(weighted_sums, unweighted_sums))
        return means


class LabelPermutationSums(PermutationSums):
    """`PermutationSums` that score each label separately, in place of each metric.

    The systems must have a macro average, and `metrics` one item. The results have one entry for
    each of `labels`.
    """

    @property
    def labels(self) -> Ints:
        """Indices among the selected labels of those that occur."""
        labels: Ints = self._units
        return labels

    def _score_totals(self, totals: Floats, tolerance: Floats) -> Floats:
        """Return scores of shape (n_labels, n_resamples). `totals` is modified in place."""
        totals[totals <= tolerance] = 0
        fields = totals[: _N_COUNT_FIELDS * len(self._units)]
        counts = Counts(*fields.reshape(_N_COUNT_FIELDS, len(self._units), totals.shape[1]))
        (metric,) = self._metrics
        scores = self._average.compute_unit_scores(counts.clip_credit(), metric)
        return fill_undefined_scores(scores, self._average.zero_division)


class PermutationTest:
    """Two-sided paired permutation test of the score difference in each group, and of their mean.

    Apply `count_extreme_resamples` to each batch from `generate_swap_batches`, possibly in threads,
    and pass the results to `compute_pvalues`.

    Parameters
    ----------
    groups : sequence of PermutationSums
        Sums of the systems on each group of samples.
    system_pairs : sequence of (int, int)
        Indices of the two systems of each pair to test.
    n_resamples : int
        Number of random resamples.

    Attributes
    ----------
    batch_sizes : list of int
        Number of resamples in each batch.

    References
    ----------
    Noreen, E. W. (1989). Computer-Intensive Methods for Testing Hypotheses: An Introduction.

    Phipson, B. and Smyth, G. K. (2010). Permutation p-values should never be zero: calculating
    exact p-values when permutations are randomly drawn.
    """

    def __init__(
        self,
        groups: Sequence[PermutationSums],
        system_pairs: Sequence[tuple[int, int]],
        n_resamples: int,
    ) -> None:
        self._groups = groups
        self._system_pairs = system_pairs
        self._n_clusters = max(find_max_or_zero(group.clusters) for group in groups) + 1
        batch_slices = iter_chunk_slices(n_resamples, self._choose_batch_size())
        self.batch_sizes = [batch.stop - batch.start for batch in batch_slices]
        no_swaps = np.zeros((self._n_clusters, 1), np.uint8)
        self._observed_differences = self._compute_group_differences(no_swaps)[..., 0]

    def generate_swap_batches(self, rng: np.random.Generator) -> Iterator[tuple[Array, int]]:
        """Draw the random swap indicators, one batch at a time.

        They are drawn for eight resamples at a time, so they do not depend on the batch size.

        Parameters
        ----------
        rng : numpy.random.Generator
            Source of the random bits.

        Yields
        ------
        swap_bits : ndarray of shape (n_clusters, ceil(batch_size / 8)), dtype uint8
            Packed bits, one per resample, that are 1 where a cluster is swapped.
        batch_size : int
            Number of resamples in the batch.
        """
        for batch_size in self.batch_sizes:
            columns = (rng.bytes(self._n_clusters) for _ in range(0, batch_size, _BITS_PER_BYTE))
            swap_bits = np.column_stack([np.frombuffer(column, np.uint8) for column in columns])
            yield swap_bits, batch_size

    def count_extreme_resamples(self, batch: tuple[Array, int]) -> Array:
        """Count the resamples whose absolute difference is at least the observed one.

        Parameters
        ----------
        batch : tuple of (ndarray, int)
            One item from `generate_swap_batches`.

        Returns
        -------
        ndarray of shape (2, n_groups + 1, n_pairs, n_metrics)
            The number of such resamples, and the number of resamples whose difference is defined.
        """
        swap_bits, batch_size = batch
        magnitudes = np.abs(self._compute_group_differences(swap_bits)[..., :batch_size])
        is_extreme = magnitudes >= np.abs(self._observed_differences)[..., None] - TIE_TOLERANCE
        defined_counts = (~np.isnan(magnitudes)).sum(axis=-1)
        return np.array([is_extreme.sum(axis=-1), defined_counts])

    def compute_pvalues(self, batch_counts: Iterable[Array]) -> Floats:
        """Compute the two-sided p-values `(1 + n_extreme) / (1 + n_defined)`.

        The observed data counts as one resample. No p-value is below `compute_min_pvalue`.

        Parameters
        ----------
        batch_counts : iterable of ndarray
            The result of `count_extreme_resamples` for each batch.

        Returns
        -------
        ndarray of shape (n_groups + 1, n_pairs, n_metrics)
            P-values of each group and, last, of the mean difference over the groups. NaN where the
            observed difference is undefined.
        """
        observed_counts = np.ones((2, *self._observed_differences.shape))
        extreme_counts, defined_counts = sum(batch_counts, observed_counts)
        cluster_counts = [len(group.clusters) for group in self._groups]
        cluster_counts.append(self._n_clusters)
        min_pvalues = np.array([compute_min_pvalue(n_clusters) for n_clusters in cluster_counts])
        pvalues = np.maximum(extreme_counts / defined_counts, min_pvalues[:, None, None])
        return np.where(np.isnan(self._observed_differences), np.nan, pvalues)

    def _choose_batch_size(self) -> int:
        """Return the number of resamples per batch, as a positive multiple of 8."""
        elements_per_resample = max(
            self._n_clusters // _CLUSTERS_PER_ELEMENT,
            len(self._system_pairs) // _PAIRS_PER_ELEMENT,
            max(group.n_sums for group in self._groups),
            1,
        )
        batch_size = min(_MAX_BATCH_ELEMENTS // elements_per_resample, _MAX_BATCH_RESAMPLES)
        return _BITS_PER_BYTE * max(batch_size // _BITS_PER_BYTE, 1)

    def _compute_group_differences(self, swap_bits: Array) -> Floats:
        """Return the differences in each group, followed by their mean, along the first axis."""
        differences = np.array(
            [
                group.compute_score_differences(swap_bits, self._system_pairs)
                for group in self._groups
            ]
        )
        return np.concatenate([differences, differences.mean(axis=0, keepdims=True)])


def _stack_for_matmul(matrices: list[csr_array]) -> Array | csr_array | csc_array:
    """Stack `matrices` vertically, in the format that is fastest to multiply by a dense array."""
    from scipy.sparse import vstack

    stacked = vstack(matrices)
    n_sums, n_clusters = stacked.shape
    if stacked.nnz > n_sums * n_clusters * _MAX_SPARSE_DENSITY:
        return stacked.toarray()
    # A sparse product accesses one axis at random. The shorter axis is likelier to fit the cache.
    return stacked.asformat("csc" if n_sums < n_clusters else "csr")


def compute_min_pvalue(n_clusters: Floats | int) -> Floats:
    """Compute the lowest two-sided p-value that an exact paired permutation test can give.

    Swapping no cluster or all clusters is always as extreme as the observed data, even if no random
    resample does so.

    Parameters
    ----------
    n_clusters : int or ndarray
        Number of clusters.

    Returns
    -------
    float or ndarray
        `2 / 2**n_clusters`.
    """
    pvalue: Floats = np.exp2(1.0 - np.asarray(n_clusters))
    return pvalue
