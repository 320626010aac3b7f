"""Cosine similarities by matrix products in the precision of the vectors, with few copies."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import count, product
from operator import attrgetter
from typing import Literal

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Bools, Floats, Ints, iter_chunk_slices
from semantic_f1_core.sets import LabelSets

# Target number of vector components that are gathered at once. It bounds temporary memory.
_CHUNK_COMPONENTS = 1 << 18
# The true or the predicted vectors of a single sample may exceed that target by this factor.
_SINGLE_SAMPLE_FACTOR = 4
# Between these squared norms, dot products neither overflow nor underflow in float32.
_MIN_SQUARED_NORM = 1e-30
_MAX_SQUARED_NORM = 1e30
# Allowance for the rounding errors of normalization and rescaling, in machine epsilons. The dot
# product adds one per dimension.
_NORMALIZATION_EPSILONS = 8


@frozen(eq=False)
class VectorNorms:
    """Per-vector values that convert dot products to cosine similarities.

    Attributes
    ----------
    inverse_norms : ndarray of shape (n_vectors,)
        Reciprocal Euclidean norms, in the dtype of the vectors.
    hashes : ndarray of shape (n_vectors,)
        Equal for equal vectors, and almost never equal for different ones.
    n_dimensions : int
        Number of components of each vector.
    """

    inverse_norms: Array
    hashes: Floats
    n_dimensions: int

    @classmethod
    def from_arrays(cls, arrays: Sequence[Array]) -> VectorNorms | None:
        """Compute the norms and hashes of the vectors in `arrays`.

        Parameters
        ----------
        arrays : sequence of ndarray of shape (n_array_vectors, n_dimensions)
            Vectors of one dtype, indexed as if the arrays were concatenated.

        Returns
        -------
        VectorNorms or None
            None if the dtype is not float32 or float64, or if a dot product could overflow or
            underflow.
        """
        if arrays[0].dtype not in (np.float32, np.float64):
            return None
        with np.errstate(over="ignore", invalid="ignore"):
            squared_norms = np.concatenate(list(map(np.vecdot, arrays, arrays)))
        is_in_range = (
            squared_norms.min(initial=1) > _MIN_SQUARED_NORM
            and squared_norms.max(initial=1) < _MAX_SQUARED_NORM
        )
        if not is_in_range:
            return None
        inverse_norms = 1 / np.sqrt(squared_norms)
        # The hash combines the norm with the first component of the unit vector.
        first_components = np.concatenate([array[:, 0] for array in arrays])
        first_components = first_components * inverse_norms.astype(np.float64)
        hashes = np.log(squared_norms, dtype=np.float64) + np.pi * first_components
        return cls(inverse_norms, hashes, arrays[0].shape[1])

    def convert_dot_products(
        self, products: Array, true: Ints, pred: Ints, baseline: float
    ) -> Array:
        """Convert dot products to `(cosine - baseline) / (1 - baseline)`, clipped to [0, 1].

        Parameters
        ----------
        products : ndarray of shape (n_samples, n_true, n_pred)
            Dot products. The array may be overwritten.
        true, pred : ndarray of shape (n_true, n_samples) and (n_pred, n_samples)
            Vector indices.
        baseline : float
            Cosine that maps to 0.

        Returns
        -------
        ndarray of shape (n_true, n_pred, n_samples)
            Similarities in the dtype of `products`. Equal vectors give exactly 1.
        """
        # numpy loops are fast only along a long axis, so make the longer axis contiguous.
        order: Literal["C", "F"] = "C"
        if len(products) > len(pred):
            products = np.ascontiguousarray(products.transpose(1, 2, 0)).transpose(2, 0, 1)
            order = "F"
        true_inverse_norms = np.asarray(self.inverse_norms[true.T], order=order)
        pred_inverse_norms = np.asarray(self.inverse_norms[pred.T], order=order)

        scale = 1 / (1 - baseline)
        products *= scale * true_inverse_norms[:, :, None]
        products *= pred_inverse_norms[:, None]
        if baseline:
            products -= baseline * scale
        similarities = products.transpose(1, 2, 0)  # A view of `products`.

        # Set the similarity of equal vectors to 1, from which rounding can have moved it.
        epsilon = np.finfo(similarities.dtype).eps
        tolerance = (self.n_dimensions + _NORMALIZATION_EPSILONS) * epsilon * scale
        if similarities.max() > 1 - tolerance:
            cells = np.unravel_index(np.flatnonzero(products > 1 - tolerance), products.shape)
            samples, rows, columns = cells
            is_equal = self.hashes[true[rows, samples]] == self.hashes[pred[columns, samples]]
            products[cells] = np.where(is_equal, 1, products[cells])
        similarities.clip(0, 1, out=similarities)
        return similarities


@frozen(eq=False)
class PerLabelCosine:
    """Cosine similarity of labels that have one vector each.

    Attributes
    ----------
    vectors : ndarray of shape (n_labels, n_dimensions)
        Vector of each label, in float32 or float64.
    norms : VectorNorms
        Norms of `vectors`.
    baseline : float
        Cosine that maps to 0.
    """

    vectors: Array
    norms: VectorNorms
    baseline: float

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Compute the rescaled cosines. See `Pairs.compute_block`."""
        products = np.empty((true.shape[1], len(true), len(pred)), self.vectors.dtype)
        for slices, true_vectors, pred_vectors in iter_vector_chunks(self.vectors, true, pred):
            np.matmul(true_vectors, pred_vectors.mT, out=products[slices])
        return self.norms.convert_dot_products(products, true, pred, self.baseline)


@frozen(eq=False)
class PerSampleCosine:
    """Cosine similarity of vectors that remain in one array per label set.

    A label index is the index of a vector in the concatenation of `arrays`, which is never built.

    Attributes
    ----------
    arrays : sequence of ndarray of shape (n_array_vectors, n_dimensions)
        Vectors of each label set.
    label_sets : LabelSets of length len(arrays)
        Label indices of the vectors in each array.
    norms : VectorNorms
        Norms of all vectors.
    baseline : float
        Cosine that maps to 0.
    """

    arrays: Sequence[Array]
    label_sets: LabelSets
    norms: VectorNorms
    baseline: float

    @classmethod
    def from_arrays(cls, arrays: Sequence[Array], baseline: float) -> PerSampleCosine | None:
        """Build the similarity, dropping duplicate vectors within each array.

        Parameters
        ----------
        arrays : sequence of ndarray of shape (n_array_vectors, n_dimensions)
            Vectors of each label set. They are cast to a common dtype of at least float32.
        baseline : float
            Cosine that maps to 0.

        Returns
        -------
        PerSampleCosine or None
            None if `VectorNorms.from_arrays` returns None.
        """
        dtypes = set(map(attrgetter("dtype"), arrays))
        common_dtype = np.result_type(np.float32, *dtypes)
        if dtypes != {common_dtype}:
            arrays = [array.astype(common_dtype, copy=False) for array in arrays]
        norms = VectorNorms.from_arrays(arrays)
        if norms is None:
            return None
        label_sets = LabelSets.from_sizes_with_distinct_labels(
            np.fromiter(map(len, arrays), np.intp, len(arrays))
        )

        # Offset the hashes by array, so that they collide only for duplicates within one array.
        hashes = norms.hashes + np.e * label_sets.row_indices
        sorted_hashes = np.sort(hashes)
        repeated_hashes = sorted_hashes[1:][sorted_hashes[1:] == sorted_hashes[:-1]]
        unique_arrays = list(arrays)
        for index in np.unique(label_sets.row_indices[np.isin(hashes, repeated_hashes)]).tolist():
            unique_arrays[index] = _drop_duplicate_vectors(arrays[index])
        if len(repeated_hashes) and sum(map(len, unique_arrays)) < len(hashes):
            return cls.from_arrays(unique_arrays, baseline)
        return cls(arrays, label_sets, norms, baseline)

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Compute the rescaled cosines. See `Pairs.compute_block`.

        Each column of `true` and `pred` must hold consecutive labels of one array, optionally
        padded by repeating the last one, as `matching.blocks` produces. Padding has similarity 0.
        """
        products = np.zeros((true.shape[1], len(true), len(pred)), self.arrays[0].dtype)
        for out, true_vectors, pred_vectors in zip(
            products, self._get_sample_vectors(true), self._get_sample_vectors(pred), strict=True
        ):
            out[: len(true_vectors), : len(pred_vectors)] = true_vectors.dot(pred_vectors.T)
        similarities = self.norms.convert_dot_products(products, true, pred, self.baseline)
        if self.baseline < 0:
            # Padding has a dot product of 0, which a negative baseline maps to a positive value.
            similarities *= _is_not_padding(true)[:, None] & _is_not_padding(pred)
        return similarities

    def _get_sample_vectors(self, labels: Ints) -> list[Array]:
        """Return the vectors of each column of `labels`, without padding and without copying."""
        array_indices = self.label_sets.row_indices.take(labels[0])
        arrays = list(map(self.arrays.__getitem__, array_indices.tolist()))
        starts = labels[0] - self.label_sets.offsets.take(array_indices)
        stops = starts + labels[-1] - labels[0] + 1
        # A tile of a very large sample covers only part of its array.
        if (stops - starts < self.label_sets.sizes.take(array_indices)).any():
            return [
                array[start:stop] for array, start, stop in zip(arrays, starts, stops, strict=True)
            ]
        return arrays


def iter_vector_chunks(
    vectors: Array, true: Ints, pred: Ints
) -> Iterator[tuple[tuple[slice, slice, slice], Array, Array]]:
    """Gather the vectors of a block in chunks of bounded size. Each chunk overwrites the last.

    Parameters
    ----------
    vectors : ndarray of shape (n_labels, n_dimensions)
        Vector of each label.
    true, pred : ndarray of shape (n_true, n_samples) and (n_pred, n_samples)
        Label indices.

    Yields
    ------
    slices : tuple of three slices
        Index of the chunk in an array of shape (n_samples, n_true, n_pred).
    true_vectors : ndarray of shape (n_chunk_samples, n_chunk_true, n_dimensions)
        Vectors of the true labels of the chunk.
    pred_vectors : ndarray of shape (n_chunk_samples, n_chunk_pred, n_dimensions)
        Vectors of the predicted labels of the chunk.
    """
    vectors_per_chunk = _CHUNK_COMPONENTS // vectors.shape[1]
    max_labels = max(_SINGLE_SAMPLE_FACTOR * vectors_per_chunk, 1)
    samples_per_chunk = min(max(vectors_per_chunk // (len(true) + len(pred)), 1), true.shape[1])
    # Arrays of this size would otherwise be mapped from the operating system for every chunk.
    true_buffer = _allocate_vectors(vectors, samples_per_chunk * min(len(true), max_labels))
    pred_buffer = _allocate_vectors(vectors, samples_per_chunk * min(len(pred), max_labels))
    # Split the labels too: a sample with very unequal label counts has few pairs but many vectors.
    for samples, rows, columns in product(
        iter_chunk_slices(true.shape[1], samples_per_chunk),
        iter_chunk_slices(len(true), max_labels),
        iter_chunk_slices(len(pred), max_labels),
    ):
        true_vectors = _gather_vectors(vectors, true.T[samples, rows], true_buffer)
        pred_vectors = _gather_vectors(vectors, pred.T[samples, columns], pred_buffer)
        yield (samples, rows, columns), true_vectors, pred_vectors


def _allocate_vectors(vectors: Array, n_vectors: int) -> Array:
    """Return an uninitialized array for `n_vectors` rows of `vectors`."""
    return np.empty((n_vectors, vectors.shape[1]), vectors.dtype)


def _gather_vectors(vectors: Array, labels: Ints, buffer: Array) -> Array:
    """Return `vectors[labels]` as a view of the first rows of `buffer`."""
    gathered = buffer[: labels.size].reshape(*labels.shape, vectors.shape[1])
    return vectors.take(labels, axis=0, out=gathered, mode="wrap")


def _drop_duplicate_vectors(vectors: Array) -> Array:
    """Return the distinct rows of `vectors`, in order of first occurrence."""
    # Adding 0.0 converts -0.0 to 0.0, so that equal vectors have equal bytes.
    index_by_bytes = dict(zip(map(bytes, vectors + 0.0), count(), strict=False))
    return vectors[list(index_by_bytes.values())]


def _is_not_padding(labels: Ints) -> Bools:
    """Return a mask of the labels that do not repeat the previous label of their column."""
    return np.diff(labels, axis=0, prepend=-1) > 0
