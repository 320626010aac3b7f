"""The table of which true labels are confused with which predicted labels."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from semantic_f1_core.arrays import (
    Floats,
    compute_offsets,
    divide_or_zero,
    iter_row_slices_by_entries,
)
from semantic_f1_core.batch import remove_labels
from semantic_f1_core.sets import LabelSets, enumerate_entry_pairs

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Label pairs per chunk of samples, which bounds the temporary memory.
_CHUNK_PAIRS = 1 << 21
# Iterative proportional fitting stops when the margins agree to this fraction of the total.
_MARGIN_TOLERANCE = 1e-12
# It usually takes about ten iterations, and more only if one label is in nearly every confusion.
_MAX_ITERATIONS = 10_000


def count_confusions(
    true: LabelSets, pred: LabelSets, n_labels: int, sample_weight: Floats | None = None
) -> csr_array:
    """Count the pairs of a false negative and a false positive within each sample.

    A sample that has both kinds of error adds its weight to the table, split equally over its
    pairs. With one label per sample, the result is the off-diagonal of the confusion matrix.

    Parameters
    ----------
    true, pred : LabelSets
        True and predicted labels of the same samples.
    n_labels : int
        Number of labels.
    sample_weight : ndarray of shape (n_samples,), default=None
        Weight of each sample. None means 1.

    Returns
    -------
    confusions : csr_array of shape (n_labels, n_labels)
        The count of each (true, predicted) pair. Only positive counts are stored.
    """
    from scipy.sparse import csr_array

    false_negatives = remove_labels(true, pred)
    false_positives = remove_labels(pred, true)
    pair_counts = false_negatives.sizes * false_positives.sizes
    weights = np.ones(len(true)) if sample_weight is None else sample_weight
    pair_weights = weights / np.maximum(pair_counts, 1)

    shape = (n_labels, n_labels)
    confusions: csr_array = csr_array(shape, dtype=np.float64)
    for samples in iter_row_slices_by_entries(compute_offsets(pair_counts), _CHUNK_PAIRS):
        missed = false_negatives.slice_rows(samples)
        added = false_positives.slice_rows(samples)
        missed_entries, added_entries = enumerate_entry_pairs(missed, added)
        cells = (missed.indices.take(missed_entries), added.indices.take(added_entries))
        counts = pair_weights[samples].take(missed.row_indices.take(missed_entries))
        confusions = confusions + csr_array((counts, cells), shape)
    confusions.eliminate_zeros()
    return confusions


def fit_quasi_independence(row_sums: Floats, column_sums: Floats) -> tuple[Floats, Floats] | None:
    """Fit the confusions that label frequencies alone would give.

    The expected table is `E[i, j] = row_factors[i] * column_factors[j]` for `i != j`, with a zero
    diagonal. Iterative proportional fitting finds the factors that give it the observed margins.

    Parameters
    ----------
    row_sums, column_sums : ndarray of shape (n_labels,)
        Margins of a table that has a zero diagonal and a positive total.

    Returns
    -------
    factors : tuple of two ndarray of shape (n_labels,), or None
        The row factors and the column factors. None if one label is in every confusion: the margins
        then determine the table, so the expected table is the observed one.

    References
    ----------
    Goodman, L. A. (1968). The analysis of cross-classified data: independence, quasi-independence,
    and interactions in contingency tables with or without missing entries.
    """
    total = row_sums.sum()
    tolerance = _MARGIN_TOLERANCE * total
    if (row_sums + column_sums).max() >= total - tolerance:
        return None

    column_factors = column_sums / total
    for _ in range(_MAX_ITERATIONS):
        row_factors = divide_or_zero(row_sums, column_factors.sum() - column_factors)
        column_factors = divide_or_zero(column_sums, row_factors.sum() - row_factors)
        fitted_row_sums = row_factors * (column_factors.sum() - column_factors)
        if np.abs(fitted_row_sums - row_sums).max() <= tolerance:
            break
    return row_factors, column_factors
