"""Similarities that are expensive to evaluate, such as a call to a remote model per pair."""

from __future__ import annotations

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Ints, find_max_or_zero, find_sorted_unique
from semantic_f1_core.sets import LabelSets, enumerate_entry_pairs
from semantic_f1_core.similarity.pairs import Pairs, Sparse, compute_paired_similarities

# Bits per label index in a pair key. Two indices fit in a non-negative int64.
_INDEX_BITS = 31
_INDEX_MASK = (1 << _INDEX_BITS) - 1


@frozen(eq=False)
class ExpensiveSimilarity:
    """A wrapper that makes matching evaluate all distinct pairs of its samples together, once.

    Attributes
    ----------
    source : Pairs
        The similarity that is expensive to evaluate.
    has_unit_diagonal : bool, default=False
        Whether every label is known to have similarity 1 to itself. A transform can lower that.
    """

    source: Pairs
    has_unit_diagonal: bool = False

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Evaluate `source` once per distinct pair. See `Pairs.compute_block`."""
        n_columns = int(pred.max(initial=0)) + 1
        n_cells = (int(true.max(initial=0)) + 1) * n_columns
        if n_cells <= true.size * len(pred):
            # With fewer possible pairs than requested ones, a table avoids sorting them.
            cells = true[:, None] * n_columns + pred
            used_cells = np.flatnonzero(np.bincount(cells.ravel()))
            table = np.zeros(n_cells)
            table[used_cells] = compute_paired_similarities(
                self.source, *np.divmod(used_cells, n_columns)
            )
            return table.take(cells)

        unique_keys, inverse = np.unique(encode_pair_keys(true[:, None], pred), return_inverse=True)
        similarities = compute_paired_similarities(self.source, *_decode_pair_keys(unique_keys))
        return similarities.take(inverse)

    def list_required_pairs(
        self, true: LabelSets, pred: LabelSets, is_one_to_one: bool = False
    ) -> tuple[Ints, Ints]:
        """List the (true, predicted) pairs within each sample that can change a credit.

        An entry is *saturated* if the other input has its label, with similarity 1. Best matching
        needs no pair of two different saturated entries. One-to-one matching needs none in a
        sample whose entries are all saturated.

        Parameters
        ----------
        true, pred : LabelSets of length n_samples
            True and predicted labels.
        is_one_to_one : bool, default=False
            Whether the pairs are for one-to-one matching, rather than best matching.

        Returns
        -------
        true_entries, pred_entries : ndarray of shape (n_pairs,)
            Indices into `true.indices` and into `pred.indices`.
        """
        true_entries, pred_entries = enumerate_entry_pairs(true, pred)
        true_labels = true.indices.take(true_entries)
        is_equal = true_labels == pred.indices.take(pred_entries)
        exact_pairs = np.flatnonzero(is_equal)
        if len(exact_pairs) < 2:
            return true_entries, pred_entries

        if not self.has_unit_diagonal:
            exact_labels = true_labels.take(exact_pairs)[None]
            exact_pairs = exact_pairs[self.compute_block(exact_labels, exact_labels)[0, 0] >= 1]
        is_true_open = np.ones(len(true.indices), np.bool_)
        is_true_open[true_entries.take(exact_pairs)] = False
        is_pred_open = np.ones(len(pred.indices), np.bool_)
        is_pred_open[pred_entries.take(exact_pairs)] = False
        is_required = is_true_open.take(true_entries) | is_pred_open.take(pred_entries)
        if is_one_to_one:
            samples = true.row_indices.take(true_entries)
            is_required = np.isin(samples, samples[is_required])
        is_required |= is_equal
        required = np.flatnonzero(is_required)
        return true_entries.take(required), pred_entries.take(required)

    def precompute_sample_pairs(
        self, true: LabelSets, pred: LabelSets, is_one_to_one: bool = False
    ) -> Pairs:
        """Evaluate `source` for the distinct pairs of `list_required_pairs`.

        Parameters
        ----------
        true, pred : LabelSets of length n_samples
            True and predicted labels.
        is_one_to_one : bool, default=False
            Whether the pairs are for one-to-one matching, rather than best matching.

        Returns
        -------
        Pairs
            Sparse matrix that holds those pairs. All other pairs are 0.
        """
        from scipy.sparse import csr_array

        true_entries, pred_entries = self.list_required_pairs(true, pred, is_one_to_one)
        keys = encode_pair_keys(true.indices.take(true_entries), pred.indices.take(pred_entries))
        rows, columns = _decode_pair_keys(find_sorted_unique(keys))
        shape = (find_max_or_zero(true.indices) + 1, find_max_or_zero(pred.indices) + 1)
        similarities = compute_paired_similarities(self.source, rows, columns)
        return Sparse(csr_array((similarities, (rows, columns)), shape))


def encode_pair_keys(true: Ints, pred: Ints) -> Ints:
    """Pack each (true, predicted) pair of label indices into one integer.

    Parameters
    ----------
    true, pred : ndarray
        Label indices below `2**31`, of shapes that broadcast together.

    Returns
    -------
    ndarray
        `true * 2**31 + pred`.
    """
    return (true << _INDEX_BITS) | pred


def _decode_pair_keys(keys: Ints) -> tuple[Ints, Ints]:
    """Return the true and the predicted label indices that `encode_pair_keys` packed."""
    return keys >> _INDEX_BITS, keys & _INDEX_MASK
