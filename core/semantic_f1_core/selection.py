"""Select predicted labels from a dense score matrix, by threshold and by rank."""

from __future__ import annotations

from semantic_f1_core.arrays import Array, find_true_indices
from semantic_f1_core.scored import ScoredLabels, cast_thresholds, find_top_k_indices
from semantic_f1_core.sets import LabelSets


def select_labels(scores: Array, thresholds: Array | None, top_k: int | None) -> LabelSets:
    """Select the columns that reach their threshold and are among the `top_k` highest.

    Parameters
    ----------
    scores : ndarray of shape (n_samples, n_labels)
        Floating-point scores without NaN. Ties at rank `top_k` go to the lowest column.
    thresholds : ndarray of shape () or (n_labels,), or None
        Lowest selected score, compared in the dtype of `scores`. None selects any score.
    top_k : int or None
        Maximum number of labels per sample. None sets no maximum.

    Returns
    -------
    label_sets : LabelSets
        The selected column indices of each sample.
    """
    sample_count, label_count = scores.shape
    if thresholds is None:
        flat_indices = find_top_k_indices(scores, top_k or label_count)
        return LabelSets.from_flat_indices(flat_indices, sample_count, label_count)

    reaches_threshold = scores >= cast_thresholds(thresholds, scores.dtype)
    if top_k is None:
        flat_indices = find_true_indices(reaches_threshold)
    else:
        flat_indices = find_top_k_indices(scores, top_k)
        flat_indices = flat_indices.compress(reaches_threshold.take(flat_indices))
    return LabelSets.from_flat_indices(flat_indices, sample_count, label_count)


def select_top_scores(scores: Array, top_k: int) -> ScoredLabels:
    """Select the `top_k` highest scores of each sample.

    Parameters
    ----------
    scores : ndarray of shape (n_samples, n_labels)
        Floating-point scores without NaN. Ties at rank `top_k` go to the lowest column.
    top_k : int
        Maximum number of labels per sample.

    Returns
    -------
    scored : ScoredLabels
        The selected column indices of each sample, with their scores.
    """
    flat_indices = find_top_k_indices(scores, top_k)
    return ScoredLabels(
        LabelSets.from_flat_indices(flat_indices, *scores.shape), scores.take(flat_indices)
    )
