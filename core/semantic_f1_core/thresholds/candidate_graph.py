"""The similarities between candidates and true labels, for incremental updates of credit."""

from __future__ import annotations

import numpy as np

from semantic_f1_core.arrays import Floats, Ints, compute_offsets
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.sets import LabelSets, build_index_ranges
from semantic_f1_core.similarity.pairs import Pairs, compute_paired_similarities
from semantic_f1_core.sorting import argsort_descending, argsort_integer_keys


class CandidateGraph:
    """A bipartite graph of candidates and true entries, with a mutable set of predictions.

    An edge joins a candidate to a true label of the same sample if their similarity is above 0.
    Candidates are sorted by label, then by descending score. Edges are sorted by candidate.

    Parameters
    ----------
    true : LabelSets
        The true labels of each sample.
    scored : Scored
        The candidates of each sample, with their scores.
    pairs : Pairs
        Similarity between label indices.
    n_labels : int
        Number of labels.
    threshold : float
        Candidates with at least this score are initially predicted.

    Attributes
    ----------
    true : LabelSets
        The true labels of each sample.
    label_offsets : ndarray of shape (n_labels + 1,)
        Index of the first candidate of each label, then the number of candidates.
    sample_indices, labels, scores : ndarray of shape (n_candidates,)
        The sample, label and score of each candidate.
    is_predicted : ndarray of shape (n_candidates,)
        Whether each candidate is currently predicted.
    candidate_credit : ndarray of shape (n_candidates,)
        Highest similarity of each candidate to a true label of its sample.
    edge_candidates, edge_true_entries, edge_similarities : ndarray of shape (n_edges,)
        The candidate, the entry of `true` and the similarity of each edge.
    top_two_credits : ndarray of shape (n_true_entries, 2)
        The credit of each true entry, and its credit without the best matching prediction.
    """

    def __init__(
        self, true: LabelSets, scored: ScoredLabels, pairs: Pairs, n_labels: int, threshold: float
    ) -> None:
        label_sets = scored.label_sets
        order = argsort_descending(scored.scores)
        order = order.take(argsort_integer_keys(label_sets.indices.take(order), n_labels))
        self.true = true
        self.label_offsets = compute_offsets(np.bincount(label_sets.indices, minlength=n_labels))
        self.sample_indices = label_sets.row_indices.take(order)
        self.labels = label_sets.indices.take(order)
        self.scores = scored.scores.take(order)
        self.is_predicted = self.scores >= threshold

        # One row per candidate, with the true entries of its sample.
        true_entries = build_index_ranges(
            true.offsets.take(self.sample_indices), true.sizes.take(self.sample_indices)
        )
        similarities = compute_paired_similarities(
            pairs,
            true.indices.take(true_entries.indices),
            true_entries.broadcast_to_entries(self.labels),
        )
        edges = true_entries.select_entries(similarities > 0)
        self.edge_similarities = similarities[similarities > 0]
        self.edge_candidates = edges.row_indices
        self.edge_true_entries = edges.indices
        self._label_edge_offsets = edges.offsets.take(self.label_offsets)
        self.candidate_credit = np.zeros(len(order))
        np.maximum.at(self.candidate_credit, self.edge_candidates, self.edge_similarities)

        degrees = np.bincount(self.edge_true_entries, minlength=len(true.indices))
        self._edges_by_true_entry = LabelSets(
            compute_offsets(degrees), argsort_integer_keys(self.edge_true_entries, len(degrees))
        )
        self.top_two_credits = np.zeros((len(true.indices), 2))
        self._update_true_credits(np.flatnonzero(degrees))

    def get_label_slices(self, label: int) -> tuple[slice, slice]:
        """Return the range of the candidates of `label`, and the range of their edges."""
        candidates = slice(self.label_offsets[label], self.label_offsets[label + 1])
        edges = slice(self._label_edge_offsets[label], self._label_edge_offsets[label + 1])
        return candidates, edges

    def compute_marginal_gains(self, edges: slice) -> Floats:
        """Compute the credit that each edge adds to its true entry, given the other predictions.

        Parameters
        ----------
        edges : slice
            The edges of one label, from `get_label_slices`.

        Returns
        -------
        ndarray of shape (n_label_edges,)
            The similarity minus the true entry's credit without this label, and at least 0.
        """
        similarities = self.edge_similarities[edges]
        best, second_best = self.top_two_credits.take(self.edge_true_entries[edges], axis=0).T
        is_best_match = self.is_predicted.take(self.edge_candidates[edges]) & (similarities == best)
        gains: Floats = np.maximum(similarities - np.where(is_best_match, second_best, best), 0.0)
        return gains

    def set_predictions(self, candidates: slice, edges: slice, n_predicted: int) -> None:
        """Predict only the highest-scoring candidates of one label, and update the credits.

        Parameters
        ----------
        candidates, edges : slice
            The ranges of one label, from `get_label_slices`.
        n_predicted : int
            Number of its candidates to predict.
        """
        edge_candidates = self.edge_candidates[edges]
        was_predicted = self.is_predicted.take(edge_candidates)
        self.is_predicted[candidates] = np.arange(candidates.stop - candidates.start) < n_predicted
        has_changed = was_predicted != self.is_predicted.take(edge_candidates)
        self._update_true_credits(self.edge_true_entries[edges][has_changed])

    def _update_true_credits(self, true_entries: Ints) -> None:
        """Recompute `top_two_credits` for `true_entries`, each of which must have an edge."""
        edges = self._edges_by_true_entry.take(true_entries)
        credit = (
            self.edge_similarities[edges.indices]
            * self.is_predicted[self.edge_candidates[edges.indices]]
        )
        best = edges.compute_row_maxima(credit)
        is_best = credit == edges.broadcast_to_entries(best)
        is_tied = edges.compute_row_sums(is_best.astype(np.float64)) > 1
        second_best = edges.compute_row_maxima(credit * ~is_best)
        self.top_two_credits[true_entries, 0] = best
        self.top_two_credits[true_entries, 1] = np.where(is_tied, best, second_best)
