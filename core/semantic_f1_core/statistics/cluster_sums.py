"""Sum credits by cluster and unit, in chunks of clusters that bound the temporary arrays."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from attrs import evolve

from semantic_f1_core.arrays import Ints, compute_offsets, iter_row_slices_by_entries
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.scoring.average import Average
from semantic_f1_core.scoring.sums import LabelSums
from semantic_f1_core.sorting import argsort_integer_keys

CHUNK_SAMPLES = 1 << 14
"""Approximate number of samples in a chunk. A cluster is never split."""


class ClusterChunk(NamedTuple):
    """The sums of consecutive clusters.

    Attributes
    ----------
    clusters : slice
        Indices of the clusters.
    sums : LabelSums
        Sums of each (cluster, unit) pair that occurs, as its `group` and `label`. Group 0 is the
        cluster `clusters.start`.
    """

    clusters: slice
    sums: LabelSums

    @property
    def n_clusters(self) -> int:
        """Number of clusters in the chunk."""
        return int(self.clusters.stop - self.clusters.start)


def sum_by_cluster(credits: Credits, average: Average, clusters: Ints) -> list[ClusterChunk]:
    """Compute the four sums of each (cluster, unit) pair that occurs.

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
    list of ClusterChunk
        Chunks in ascending order. Their bounds depend only on `clusters`.
    """
    cluster_sizes = np.bincount(clusters, minlength=1)
    n_clusters = len(cluster_sizes)
    if len(clusters) <= CHUNK_SAMPLES:
        sums = average.unit_sums(credits, clusters, n_clusters)
        return [ClusterChunk(slice(0, n_clusters), sums)]

    sorted_samples = argsort_integer_keys(clusters, n_clusters)
    offsets = compute_offsets(cluster_sizes)
    chunks = []
    for chunk in iter_row_slices_by_entries(offsets, CHUNK_SAMPLES):
        samples = sorted_samples[offsets[chunk.start] : offsets[chunk.stop]]
        chunk_average = average
        if average.sample_weight is not None:
            chunk_average = evolve(average, sample_weight=average.sample_weight.take(samples))
        groups = clusters.take(samples) - chunk.start
        n_groups = chunk.stop - chunk.start
        sums = chunk_average.unit_sums(credits.take_samples(samples), groups, n_groups)
        if average.is_per_sample:
            sums = sums.remap_labels(samples)
        chunks.append(ClusterChunk(chunk, sums))
    return chunks
