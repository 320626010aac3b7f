"""Similarities based on how often labels occur in the same sample."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from semantic_f1_core.arrays import (
    Array,
    Floats,
    compute_offsets,
    divide_or_zero,
    iter_chunk_slices,
    sum_by_key,
)
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.pairs import Dense, Sparse
from semantic_f1_core.similarity.vectors import rescale_to_unit_interval

if TYPE_CHECKING:
    from scipy.sparse import csr_array

AssociationMeasure: TypeAlias = Literal["jaccard", "cosine", "npmi", "pearson"]

# Approximate number of nonzero cells that are computed at once. It bounds temporary memory.
_CHUNK_CELLS = 1 << 21


def build_cooccurrence_similarity(
    label_sets: LabelSets, n_labels: int, measure: AssociationMeasure, baseline: float
) -> Dense | Sparse:
    """Build a similarity matrix from the co-occurrence of labels.

    Of `n` samples, let `a` and `b` contain each of two labels, and `c` contain both:

    - "jaccard": `c / (a + b - c)`
    - "cosine": `c / sqrt(a * b)`
    - "pearson": `(n * c - a * b) / sqrt(a * (n - a) * b * (n - b))`
    - "npmi": `log(n * c / (a * b)) / log(n / c)`, or -1 if `c` is 0, or 0 if `c` is `n`

    Parameters
    ----------
    label_sets : LabelSets of length n_samples
        Labels of each sample.
    n_labels : int
        Number of labels.
    measure : {"jaccard", "cosine", "npmi", "pearson"}
        Association measure.
    baseline : float
        Association that maps to 0, by `(x - baseline) / (1 - baseline)` clipped to [0, 1].

    Returns
    -------
    Dense or Sparse
        Matrix of shape (n_labels, n_labels) with a unit diagonal. Labels that never co-occur have
        an association of at most 0, so it is sparse unless `baseline` is negative.

    References
    ----------
    Bouma (2009). Normalized (Pointwise) Mutual Information in Collocation Extraction.
    """
    from scipy.sparse import csr_array

    n_samples = len(label_sets)
    onehot: csr_array[np.float64, tuple[int, int]] = csr_array(
        (np.ones(len(label_sets.indices)), label_sets.indices, label_sets.offsets),
        shape=(n_samples, n_labels),
    )
    label_counts = sum_by_key(label_sets.indices, None, n_labels)
    if baseline < 0:
        return _build_dense_matrix(onehot, label_counts, measure, baseline)
    max_nonzero_count = estimate_max_cooccurring_pairs(label_sets, n_labels) + n_labels
    return _build_sparse_matrix(onehot, label_counts, measure, baseline, max_nonzero_count)


def estimate_max_cooccurring_pairs(label_sets: LabelSets, n_labels: int) -> int:
    """Compute an upper bound on the number of distinct ordered label pairs that co-occur.

    Parameters
    ----------
    label_sets : LabelSets of length n_samples
        Labels of each sample.
    n_labels : int
        Number of labels.

    Returns
    -------
    int
        Sum over the labels of the total size of the samples that contain the label, with each
        term capped at `n_labels`.
    """
    pair_counts = sum_by_key(
        label_sets.indices, label_sets.broadcast_to_entries(label_sets.sizes), n_labels
    )
    return int(np.minimum(pair_counts, n_labels).sum())


def _build_dense_matrix(
    onehot: csr_array[np.float64, tuple[int, int]],
    label_counts: Floats,
    measure: AssociationMeasure,
    baseline: float,
) -> Dense:
    """Compute the rescaled association of all label pairs."""
    n_samples = onehot.shape[0]
    joint_counts = (onehot.T.tocsr() @ onehot).toarray()
    matrix = rescale_to_unit_interval(
        _compute_association(measure, joint_counts, label_counts[:, None], label_counts, n_samples),
        baseline,
    )
    np.fill_diagonal(matrix, 1.0)
    return Dense(np.ascontiguousarray(matrix))


def _build_sparse_matrix(
    onehot: csr_array[np.float64, tuple[int, int]],
    label_counts: Floats,
    measure: AssociationMeasure,
    baseline: float,
    max_nonzero_count: int,
) -> Sparse:
    """Compute the rescaled association of the co-occurring pairs, one chunk of rows at a time."""
    from scipy.sparse import csr_array, eye_array

    n_samples, n_labels = onehot.shape
    samples_by_label = onehot.T.tocsr()
    identity = eye_array(n_labels, format="csr")
    # Chunks are written directly into these buffers. The unused remainder is never accessed, so
    # it occupies no physical memory.
    data = np.empty(max_nonzero_count)
    column_indices = np.empty(max_nonzero_count, np.int32)
    row_sizes = []
    nonzero_count = 0
    for labels in iter_chunk_slices(n_labels, _CHUNK_CELLS * n_labels // max_nonzero_count):
        chunk = (samples_by_label[labels] @ onehot).tocoo()
        rows, columns = chunk.coords
        values = _compute_association(
            measure, chunk.data, label_counts[labels][rows], label_counts[columns], n_samples
        )
        values = rescale_to_unit_interval(values, baseline)
        # Zero the diagonal, which the identity then sets to 1.
        chunk.data = values * (rows + labels.start != columns)
        # The addition drops explicit zeros, and the conversions sort the indices.
        csr_chunk = (chunk.tocsc() + identity[labels].tocsc()).tocsr()

        entries = slice(nonzero_count, nonzero_count + csr_chunk.nnz)
        data[entries] = csr_chunk.data
        column_indices[entries] = csr_chunk.indices
        row_sizes.append(np.diff(csr_chunk.indptr))
        nonzero_count += csr_chunk.nnz
        del chunk, csr_chunk  # Release them before the next chunk is allocated.

    row_offsets = compute_offsets(np.concatenate(row_sizes)).astype(np.int32)
    csr_parts = (data[:nonzero_count], column_indices[:nonzero_count], row_offsets)
    return Sparse(csr_array(csr_parts, shape=(n_labels, n_labels)))


def _compute_association(
    measure: AssociationMeasure,
    joint_counts: Array,
    row_counts: Array,
    column_counts: Array,
    n_samples: int,
) -> Floats:
    """Evaluate `measure` from the sample counts of label pairs and of their two labels.

    A label that occurs in no sample or in all samples is uninformative: where that makes the
    formula 0 / 0, the result is not positive.
    """
    if measure == "jaccard":
        return divide_or_zero(joint_counts, row_counts + column_counts - joint_counts)
    if measure == "cosine":
        return divide_or_zero(joint_counts, np.sqrt(row_counts * column_counts))
    if measure == "pearson":
        return divide_or_zero(
            n_samples * joint_counts - row_counts * column_counts,
            np.sqrt(
                _compute_scaled_variance(row_counts, n_samples)
                * _compute_scaled_variance(column_counts, n_samples)
            ),
        )
    with np.errstate(divide="ignore", invalid="ignore"):
        npmi = np.log(n_samples * joint_counts / (row_counts * column_counts))
        npmi /= np.log(n_samples / joint_counts)
    return np.select([joint_counts == 0, joint_counts == n_samples], [-1.0, 0.0], npmi)


def _compute_scaled_variance(label_counts: Floats, n_samples: int) -> Floats:
    """Return `n_samples**2` times the variance of each label's indicator."""
    return label_counts * (n_samples - label_counts)
