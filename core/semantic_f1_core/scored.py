"""Candidate labels with scores, and their selection by threshold and by rank."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import (
    TIE_TOLERANCE,
    Array,
    Bools,
    Ints,
    compute_offsets,
    find_max_or_zero,
    is_first_of_run,
)
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.sorting import argsort_descending, argsort_integer_keys


@frozen(eq=False)
class ScoredLabels:
    """The candidate labels of each sample, with their scores.

    A label that is not a candidate is never predicted, whatever the threshold.

    Attributes
    ----------
    label_sets : LabelSets
        Candidate labels of each sample.
    scores : ndarray of shape (n_entries,)
        Score of each entry of `label_sets`.
    """

    label_sets: LabelSets
    scores: Array

    @classmethod
    def from_sizes(cls, sizes: Array, indices: Ints, scores: Array) -> ScoredLabels:
        """Build scored labels from entries that are in any order within a sample.

        Parameters
        ----------
        sizes : ndarray of shape (n_samples,)
            Number of entries of each sample.
        indices : ndarray of shape (n_entries,)
            Label index of each entry.
        scores : ndarray of shape (n_entries,)
            Score of each entry.

        Returns
        -------
        scored : ScoredLabels
            Sorted, unique labels. A duplicate label keeps its highest score.
        """
        unsorted_sets = LabelSets(compute_offsets(sizes), indices)
        n_labels = find_max_or_zero(indices) + 1
        keys = unsorted_sets.row_indices * n_labels + indices
        order = argsort_integer_keys(keys, find_max_or_zero(keys) + 1)
        is_first = is_first_of_run(keys.take(order))
        sorted_sets = unsorted_sets.replace_indices(indices.take(order))
        max_scores = np.maximum.reduceat(scores.take(order), np.flatnonzero(is_first))
        return cls(sorted_sets.select_entries(is_first), max_scores)

    @classmethod
    def concatenate(cls, parts: Sequence[ScoredLabels]) -> ScoredLabels:
        """Concatenate the samples of several scored label sets.

        Parameters
        ----------
        parts : sequence of ScoredLabels
            At least one item.

        Returns
        -------
        scored : ScoredLabels
            The samples of all parts, in order.
        """
        scores = np.concatenate([part.scores for part in parts])
        return cls(LabelSets.concatenate([part.label_sets for part in parts]), scores)

    def remap_labels(self, index_map: Ints) -> ScoredLabels:
        """Replace each label `i` by `index_map[i]`.

        Parameters
        ----------
        index_map : ndarray of shape (n_labels,)
            New index of each label.

        Returns
        -------
        scored : ScoredLabels
            The same samples. Labels that get the same index keep their highest score.
        """
        return ScoredLabels.from_sizes(
            self.label_sets.sizes, index_map.take(self.label_sets.indices), self.scores
        )

    def select_entries(self, entry_mask: Bools) -> ScoredLabels:
        """Select entries by a boolean mask.

        Parameters
        ----------
        entry_mask : ndarray of shape (n_entries,)
            True for the entries to keep.

        Returns
        -------
        scored : ScoredLabels
            The same samples, with the selected entries.
        """
        return ScoredLabels(
            self.label_sets.select_entries(entry_mask), self.scores.compress(entry_mask)
        )

    def select_predictions(self, thresholds: Array | None, top_k: int | None) -> ScoredLabels:
        """Select the labels that reach their threshold and are among the `top_k` highest.

        Parameters
        ----------
        thresholds : ndarray of shape () or (n_labels,), or None
            Lowest selected score, compared in the dtype of `scores`. None selects any score.
        top_k : int or None
            Maximum number of labels per sample. None sets no maximum.

        Returns
        -------
        scored : ScoredLabels
            The same samples, with the selected entries.
        """
        selected = self
        if top_k is not None and top_k < find_max_or_zero(self.label_sets.sizes):
            selected = self.select_entries(self.compute_entry_ranks() < top_k)
        if thresholds is None:
            return selected

        thresholds = cast_thresholds(thresholds, self.scores.dtype)
        if thresholds.ndim:
            is_selected = selected.scores >= thresholds.take(selected.label_sets.indices)
        else:
            is_selected = selected.scores >= thresholds
        return selected.select_entries(is_selected)

    def argsort_entries(self) -> Ints:
        """Return the indices that sort the entries of each sample by descending score.

        Returns
        -------
        order : ndarray of shape (n_entries,)
            Entry indices. Among equal scores, the lowest label index comes first.
        """
        score_order = argsort_descending(self.scores)
        sample_order = argsort_integer_keys(
            self.label_sets.row_indices.take(score_order), len(self.label_sets)
        )
        return score_order.take(sample_order)

    def sort_by_descending_score(self) -> ScoredLabels:
        """Sort the entries of each sample by descending score, as in `argsort_entries`.

        Returns
        -------
        scored : ScoredLabels
            The same samples. Their label indices are in general not ascending.
        """
        order = self.argsort_entries()
        label_sets = self.label_sets.replace_indices(self.label_sets.indices.take(order))
        return ScoredLabels(label_sets, self.scores.take(order))

    def compute_entry_ranks(self) -> Ints:
        """Compute the rank of each entry within its sample, as in `argsort_entries`.

        Returns
        -------
        ranks : ndarray of shape (n_entries,)
            Ranks from 0, for the highest score.
        """
        n_entries = len(self.scores)
        starts = self.label_sets.offsets[:-1]
        ranks = np.empty(n_entries, np.intp)
        entry_starts = self.label_sets.broadcast_to_entries(starts)
        ranks[self.argsort_entries()] = np.arange(n_entries) - entry_starts
        return ranks


def cast_thresholds(thresholds: Array, score_dtype: np.dtype[np.generic]) -> Array:
    """Cast thresholds to the dtype of the scores, so that a float32 score of 0.7 reaches 0.7.

    Parameters
    ----------
    thresholds : ndarray
        Thresholds of any shape.
    score_dtype : dtype
        The dtype of the scores.

    Returns
    -------
    thresholds : ndarray
        The cast thresholds, or the input if `score_dtype` is not a floating-point type.
    """
    if score_dtype.kind != "f" or score_dtype == thresholds.dtype:
        return thresholds
    with np.errstate(over="ignore"):
        return thresholds.astype(score_dtype)


def find_top_k_indices(scores: Array, k: int) -> Ints:
    """Find the flat indices of the `k` highest scores of each row.

    Parameters
    ----------
    scores : ndarray of shape (n_samples, n_labels)
        Scores without NaN. Ties at rank `k` go to the lowest column.
    k : int
        Number of scores to select per row.

    Returns
    -------
    flat_indices : ndarray of shape (n_samples * min(k, n_labels),)
        Ascending indices into `scores.ravel()`.
    """
    k = min(k, scores.shape[1])
    kth_scores = np.partition(scores, -k, axis=1)[:, [-k]]
    is_selected = scores >= kth_scores
    if np.count_nonzero(is_selected) > k * len(scores):
        is_tied = scores == kth_scores
        n_ties_to_keep = k - np.count_nonzero(scores > kth_scores, axis=1, keepdims=True)
        is_selected &= ~is_tied | (is_tied.cumsum(axis=1) <= n_ties_to_keep)
    return np.flatnonzero(is_selected)


def compute_competition_ranks(scores: Array) -> Ints:
    """Rank scores along the last axis, with ties sharing the lowest rank ("1224" ranking).

    Parameters
    ----------
    scores : ndarray of shape (..., n_scores)
        Scores to rank.

    Returns
    -------
    ranks : ndarray of shape (..., n_scores)
        1 plus the number of scores that are higher by more than `TIE_TOLERANCE`.
    """
    is_higher = scores[..., None, :] > scores[..., None] + TIE_TOLERANCE
    ranks: Ints = 1 + is_higher.sum(axis=-1)
    return ranks
