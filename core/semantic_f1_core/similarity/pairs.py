"""The similarity protocol and its basic implementations.

Only `Dense` stores a full (n_labels, n_labels) array.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

import numpy as np
from attrs import Factory, frozen

from semantic_f1_core.arrays import (
    Array,
    Floats,
    Ints,
    check_indices,
    iter_chunk_slices,
    to_index_array,
)

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# Side length of the largest block that is requested at once. It bounds temporary memory.
_TILE_SIZE = 512


class Pairs(Protocol):
    """A source of similarities between true and predicted label indices."""

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Compute the similarity of each (true, predicted) label pair within each sample.

        Parameters
        ----------
        true : ndarray of shape (n_true, n_samples)
            True label indices, one column per sample.
        pred : ndarray of shape (n_pred, n_samples)
            Predicted label indices, one column per sample.

        Returns
        -------
        ndarray of shape (n_true, n_pred, n_samples)
            Element `[i, j, k]` is the similarity of `true[i, k]` to `pred[j, k]`, in [0, 1].
        """


@frozen
class Identity:
    """The identity similarity: 1 for equal labels and 0 otherwise."""

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Compare the label indices, giving a boolean block.

        Parameters
        ----------
        true : ndarray of shape (n_true, n_samples)
            True label indices, with one column per sample.
        pred : ndarray of shape (n_pred, n_samples)
            Predicted label indices of the same samples.

        Returns
        -------
        similarities : ndarray of shape (n_true, n_pred, n_samples)
            The similarity of each pair of labels within each sample.
        """
        is_equal: Array = true[:, None] == pred
        return is_equal


@frozen(eq=False)
class Dense:
    """Similarities stored in a dense matrix.

    Attributes
    ----------
    values : ndarray of shape (n_labels, n_labels)
        C-contiguous matrix, indexed by (true label, predicted label).
    """

    values: Array

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Look up the label pairs in the matrix.

        Parameters
        ----------
        true : ndarray of shape (n_true, n_samples)
            True label indices, with one column per sample.
        pred : ndarray of shape (n_pred, n_samples)
            Predicted label indices of the same samples.

        Returns
        -------
        similarities : ndarray of shape (n_true, n_pred, n_samples)
            The similarity of each pair of labels within each sample.
        """
        row_starts = to_index_array(true) * self.values.shape[1]
        flat_indices: Ints = row_starts[:, None] + to_index_array(pred)
        # "wrap" skips the bounds check: matching has already validated the indices.
        return self.values.take(flat_indices, mode="wrap")


@frozen(eq=False)
class Sparse:
    """Similarities stored in a sparse matrix.

    Attributes
    ----------
    values : csr_array of shape (n_labels, n_labels)
        Matrix indexed by (true label, predicted label).
    """

    values: csr_array[np.float64, tuple[int, int]]

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Look up the label pairs in the matrix.

        Parameters
        ----------
        true : ndarray of shape (n_true, n_samples)
            True label indices, with one column per sample.
        pred : ndarray of shape (n_pred, n_samples)
            Predicted label indices of the same samples.

        Returns
        -------
        similarities : ndarray of shape (n_true, n_pred, n_samples)
            The similarity of each pair of labels within each sample.
        """
        rows, columns = np.broadcast_arrays(true[:, None], pred)
        return np.asarray(self.values[rows.flatten(), columns.flatten()]).reshape(rows.shape)


@frozen(eq=False)
class ExtendedSimilarity:
    """A similarity extended to label indices beyond those that it covers.

    Attributes
    ----------
    base_pairs : Pairs
        Similarity of the pairs in which both indices are below `n_base_labels`.
    n_base_labels : int
        Number of labels that `base_pairs` covers.
    fallback_pairs : Pairs, default=Identity()
        Similarity of all other pairs.
    """

    base_pairs: Pairs
    n_base_labels: int
    fallback_pairs: Pairs = Factory(Identity)

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Select the base or the fallback similarity per pair. See `Pairs.compute_block`."""
        last_index = self.n_base_labels - 1
        base_values = self.base_pairs.compute_block(
            np.minimum(true, last_index), np.minimum(pred, last_index)
        )
        is_base_pair = (true <= last_index)[:, None] & (pred <= last_index)
        return np.where(is_base_pair, base_values, self.fallback_pairs.compute_block(true, pred))


def check_matrix_indices(pairs: Pairs, true: Ints, pred: Ints) -> None:
    """Check that label indices are within the bounds of a similarity matrix.

    Parameters
    ----------
    pairs : Pairs
        Similarity source. Only `Dense` and `Sparse` are checked.
    true, pred : ndarray of shape (n_true,) and (n_pred,)
        Label indices.

    Raises
    ------
    IndexError
        If an index is negative or not less than the size of the matrix.
    """
    if isinstance(pairs, Dense | Sparse):
        check_indices(pairs.values.shape[0], true, pred)


def compute_paired_similarities(pairs: Pairs, true: Ints, pred: Ints) -> Floats:
    """Compute the similarity of `true[i]` to `pred[i]` for each `i`.

    Parameters
    ----------
    pairs : Pairs
        Similarity source.
    true, pred : ndarray of shape (n_pairs,)
        Label indices.

    Returns
    -------
    ndarray of shape (n_pairs,)
        Similarities in float64.
    """
    similarities = np.empty(len(true))
    for chunk in iter_chunk_slices(len(true), _TILE_SIZE**2):
        similarities[chunk] = pairs.compute_block(true[None, chunk], pred[None, chunk])[0, 0]
    return similarities


def compute_similarity_matrix(pairs: Pairs, true: Ints, pred: Ints) -> Floats:
    """Compute the similarity of every label in `true` to every label in `pred`.

    Parameters
    ----------
    pairs : Pairs
        Similarity source.
    true, pred : ndarray of shape (n_true,) and (n_pred,)
        Label indices of the rows and of the columns.

    Returns
    -------
    ndarray of shape (n_true, n_pred)
        Similarities in float64.
    """
    matrix = np.empty((len(true), len(pred)))
    for rows in iter_chunk_slices(len(true), _TILE_SIZE):
        for columns in iter_chunk_slices(len(pred), _TILE_SIZE):
            block = pairs.compute_block(true[rows, None], pred[columns, None])
            matrix[rows, columns] = block[..., 0]
    return matrix
