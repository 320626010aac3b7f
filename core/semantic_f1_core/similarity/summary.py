"""Summary statistics of a whole similarity matrix, computed one chunk of rows at a time."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from semantic_f1_core.arrays import TIE_TOLERANCE, Floats, Ints, iter_chunk_slices, merge_near_ties
from semantic_f1_core.scored import find_top_k_indices
from semantic_f1_core.similarity.pairs import Pairs, compute_similarity_matrix

# Number of matrix cells that are computed at once. It bounds temporary memory.
_CHUNK_CELLS = 1 << 22
# Labels with at least this similarity are duplicates. The margin allows for rounding error.
_DUPLICATE_THRESHOLD = 1 - 1e-6
# Overwrites the cells that are not summarized. It is below every valid similarity.
_EXCLUDED_VALUE = -1


class SimilaritySummary(NamedTuple):
    """Summary of the off-diagonal values of a similarity matrix.

    Attributes
    ----------
    minimum, mean : float
        Minimum and mean similarity of different labels. NaN if there is only one label.
    closest_pairs : list of (int, int, float)
        True label, predicted label and similarity of the most similar pairs, in descending order
        of similarity. Ties are ordered by label index.
    first_duplicates : ndarray of shape (n_labels,)
        For each label, the lowest label index with which it has a similarity of 1 in either
        direction, or else its own index.
    """

    minimum: float
    mean: float
    closest_pairs: list[tuple[int, int, float]]
    first_duplicates: Ints


def summarize_similarities(
    pairs: Pairs, n_labels: int, n_closest: int, is_symmetric: bool
) -> SimilaritySummary:
    """Summarize the similarities between different labels.

    Parameters
    ----------
    pairs : Pairs
        Similarity source.
    n_labels : int
        Number of labels.
    n_closest : int
        Maximum number of closest pairs to return.
    is_symmetric : bool
        Whether `pairs` is symmetric. If so, only the upper triangle is summarized.

    Returns
    -------
    SimilaritySummary
        Minimum, mean, closest pairs and duplicate labels.
    """
    labels = np.arange(n_labels)
    first_duplicates = labels.copy()
    minimum = np.inf
    total = 0.0
    pair_count = 0
    candidates: list[tuple[int, int, float]] = []
    for chunk in iter_chunk_slices(n_labels, _CHUNK_CELLS // n_labels):
        rows = labels[chunk]
        columns = labels[chunk.start :] if is_symmetric else labels
        values = compute_similarity_matrix(pairs, rows, columns)
        is_included = rows[:, None] < columns if is_symmetric else rows[:, None] != columns
        minimum = min(minimum, values.min(where=is_included, initial=np.inf))
        total += values.sum(where=is_included)
        pair_count += int(is_included.sum())

        values[~is_included] = _EXCLUDED_VALUE
        _update_first_duplicates(first_duplicates, values, rows, columns)
        for flat_index in _find_top_candidates(values.ravel(), n_closest).tolist():
            row, column = divmod(flat_index, len(columns))
            candidates.append((int(rows[row]), int(columns[column]), float(values[row, column])))
    if not pair_count:
        return SimilaritySummary(np.nan, np.nan, [], first_duplicates)

    candidates.sort()  # The stable sort below preserves this label order among ties.
    candidate_values = merge_near_ties(np.array([value for _, _, value in candidates]))
    order = np.argsort(-candidate_values, kind="stable")
    closest_pairs = [candidates[index] for index in order[:n_closest]]
    mean = float(total / pair_count)
    return SimilaritySummary(float(minimum), mean, closest_pairs, first_duplicates)


def _update_first_duplicates(
    first_duplicates: Ints, values: Floats, rows: Ints, columns: Ints
) -> None:
    """Update `first_duplicates` in place from the submatrix `values` at `rows` and `columns`."""
    row_indices, column_indices = np.nonzero(values >= _DUPLICATE_THRESHOLD)
    higher_labels = np.maximum(rows[row_indices], columns[column_indices])
    lower_labels = np.minimum(rows[row_indices], columns[column_indices])
    np.minimum.at(first_duplicates, higher_labels, lower_labels)


def _find_top_candidates(values: Floats, k: int) -> Ints:
    """Return the indices of the values above the k-th largest, and of the first `k` tied with it.

    Ties allow for rounding error. Excluded cells, which are negative, are never returned.
    """
    kth_largest = max(values.take(find_top_k_indices(values[None], k)).min(), 0.0)
    larger_indices = np.flatnonzero(values > kth_largest + TIE_TOLERANCE)
    tied_indices = np.flatnonzero(np.abs(values - kth_largest) <= TIE_TOLERANCE)[:k]
    return np.append(larger_indices, tied_indices)
