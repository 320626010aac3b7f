"""Similarities computed from label vectors, evaluated lazily for the requested pairs."""

from __future__ import annotations

from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import TIE_TOLERANCE, Array, Floats, Ints, iter_chunk_slices
from semantic_f1_core.similarity.cosines import PerLabelCosine, VectorNorms, iter_vector_chunks
from semantic_f1_core.similarity.pairs import Pairs

Decay: TypeAlias = Literal["linear", "gaussian", "exponential", "inverse"]

# The distance, in bandwidths, at which each decay has fallen to 0.05 (linear: to 0).
DECAY_CUTOFF_DISTANCES: dict[Decay, float] = {
    "linear": 1.0,
    "gaussian": 2.45,
    "exponential": 3.0,
    "inverse": 19.0,
}

# Number of elements per temporary array in the nearest-neighbor search. It bounds memory.
_CHUNK_ELEMENTS = 1 << 21
# Relative differences below this are treated as float64 rounding error.
_ROUNDING_TOLERANCE = 1e-13
_DEGREES_PER_CIRCLE = 360


def rescale_to_unit_interval(values: Array, low: float, high: float = 1.0) -> Floats:
    """Compute `(values - low) / (high - low)`, clipped to [0, 1].

    Parameters
    ----------
    values : ndarray
        Values of any shape.
    low : float
        Value that maps to 0. With the default `high`, -1 gives `(1 + values) / 2`.
    high : float, default=1.0
        Value that maps to 1.

    Returns
    -------
    ndarray
        Rescaled values, of the same shape.
    """
    scaled: Floats = np.clip((values - low) / (high - low), 0.0, 1.0)
    return scaled


@frozen
class CosineKernel:
    """The kernel `(cosine - baseline) / (1 - baseline)`, clipped to [0, 1].

    Attributes
    ----------
    baseline : float, default=0.0
        Cosine that maps to 0.
    """

    baseline: float = 0.0

    def __call__(self, true: Floats, pred: Floats) -> Floats:
        """Compute the similarity of each pair of vectors within each sample.

        Parameters
        ----------
        true : ndarray of shape (n_samples, n_true, n_dimensions)
            Nonzero vectors of the true labels.
        pred : ndarray of shape (n_samples, n_pred, n_dimensions)
            Nonzero vectors of the predicted labels.

        Returns
        -------
        ndarray of shape (n_samples, n_true, n_pred)
            Similarities in [0, 1].
        """
        true_norms = np.sqrt(_compute_squared_norms(true))
        pred_norms = np.sqrt(_compute_squared_norms(pred))
        norm_products = true_norms[:, :, None] * pred_norms[:, None]
        return self.convert_cosines((true @ pred.mT) / norm_products)

    def convert_cosines(self, cosines: Floats) -> Floats:
        """Convert cosines to similarities.

        Parameters
        ----------
        cosines : ndarray
            Cosines of any shape.

        Returns
        -------
        ndarray
            Similarities of the same shape. Those within rounding error of 0 or 1 are exact.
        """
        similarities = rescale_to_unit_interval(cosines, self.baseline)
        similarities[cosines > 1 - _ROUNDING_TOLERANCE] = 1.0
        similarities[similarities < _ROUNDING_TOLERANCE] = 0.0
        return similarities


@frozen
class DistanceKernel:
    """A kernel that decays with the Euclidean distance.

    Attributes
    ----------
    decay : {"linear", "gaussian", "exponential", "inverse"}
        Function of `x = distance / bandwidth`. In this order, they are `max(1 - x, 0)`,
        `exp(-x**2 / 2)`, `exp(-x)` and `1 / (1 + x)`.
    bandwidth : float
        Positive scale of the distances.
    """

    decay: Decay
    bandwidth: float

    def __call__(self, true: Floats, pred: Floats) -> Floats:
        """Compute the similarity of each pair of vectors, with the shapes of `CosineKernel`."""
        return self.convert_distances(compute_euclidean_distances(true, pred))

    def convert_distances(self, distance: Floats) -> Floats:
        """Convert distances to similarities.

        Parameters
        ----------
        distance : ndarray
            Non-negative distances of any shape.

        Returns
        -------
        ndarray
            Similarities of the same shape, in [0, 1].
        """
        scaled_distance = distance / self.bandwidth
        if self.decay == "linear":
            return np.maximum(1 - scaled_distance, 0.0)
        if self.decay == "inverse":
            return 1 / (1 + scaled_distance)
        if self.decay == "exponential":
            return np.exp(-scaled_distance)
        return np.exp(-scaled_distance * scaled_distance / 2)


Kernel: TypeAlias = CosineKernel | DistanceKernel


@frozen(eq=False)
class EmbeddingSimilarity:
    """A kernel applied to one vector per label, in float64.

    Attributes
    ----------
    vectors : ndarray of shape (n_labels, n_dimensions)
        Vector of each label, of any floating-point dtype.
    kernel : CosineKernel or DistanceKernel
        Similarity function of two vectors.
    """

    vectors: Array
    kernel: Kernel

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Apply the kernel to the vectors of the labels. See `Pairs.compute_block`."""
        similarities = np.empty((true.shape[1], len(true), len(pred)))
        for slices, true_vectors, pred_vectors in iter_vector_chunks(self.vectors, true, pred):
            similarities[slices] = self.kernel(
                true_vectors.astype(np.float64, copy=False),
                pred_vectors.astype(np.float64, copy=False),
            )
        return similarities.transpose(1, 2, 0)

    @cached_property
    def native_precision_pairs(self) -> Pairs:
        """The same cosine similarity in the dtype of `vectors`, which is faster for matching.

        It is `self` for a distance kernel, or if that dtype is not numerically safe.
        """
        if not isinstance(self.kernel, CosineKernel):
            return self
        norms = VectorNorms.from_arrays([self.vectors])
        if norms is None:
            return self
        return PerLabelCosine(self.vectors, norms, self.kernel.baseline)


@frozen(eq=False)
class CircularSimilarity:
    """Cosine similarity of labels on a circle. Equal arcs give exactly equal similarities.

    Attributes
    ----------
    positions : ndarray of shape (n_labels,)
        Position of each label along the circle.
    circumference : float
        Length of the circle, in the unit of `positions`.
    kernel : CosineKernel
        Converts the cosine of the angle between two labels to their similarity.
    """

    positions: Floats
    circumference: float
    kernel: CosineKernel

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Compute the similarities from the shorter arcs. See `Pairs.compute_block`."""
        arcs = (
            np.abs(self.positions.take(true)[:, None] - self.positions.take(pred))
            % self.circumference
        )
        arcs = np.minimum(arcs, self.circumference - arcs)
        cosines = np.cos(np.radians(arcs * _DEGREES_PER_CIRCLE / self.circumference))
        return self.kernel.convert_cosines(cosines)


def find_nearest_vectors(queries: Array, candidates: Array, kernel: Kernel) -> Ints:
    """Find the nearest candidate vector to each query vector.

    Parameters
    ----------
    queries : ndarray of shape (n_queries, n_dimensions)
        Vectors to look up.
    candidates : ndarray of shape (n_candidates, n_dimensions)
        Vectors to search.
    kernel : CosineKernel or DistanceKernel
        Its type selects the cosine or the Euclidean distance. Its parameters are ignored.

    Returns
    -------
    ndarray of shape (n_queries,)
        Indices into `candidates`. Among ties, the lowest index is returned.
    """
    candidate_vectors = candidates.astype(np.float64)[None]
    is_cosine = isinstance(kernel, CosineKernel)
    nearest_indices = np.empty(len(queries), np.intp)
    for chunk in iter_chunk_slices(len(queries), _CHUNK_ELEMENTS // max(candidates.shape)):
        query_vectors = queries[chunk].astype(np.float64)[None]
        if is_cosine:
            # A baseline of -1 clips no cosine, so it preserves their order.
            (proximities,) = CosineKernel(baseline=-1.0)(query_vectors, candidate_vectors)
        else:
            (proximities,) = -compute_euclidean_distances(query_vectors, candidate_vectors)
        tie_thresholds = proximities.max(axis=1, keepdims=True) - TIE_TOLERANCE
        nearest_indices[chunk] = (proximities >= tie_thresholds).argmax(axis=1)
    return nearest_indices


def compute_euclidean_distances(true: Floats, pred: Floats) -> Floats:
    """Compute the Euclidean distance of each pair of vectors within each sample.

    The formula is `sqrt(|t|**2 + |p|**2 - 2 * dot(t, p))`.

    Parameters
    ----------
    true : ndarray of shape (n_samples, n_true, n_dimensions)
        Vectors of the true labels.
    pred : ndarray of shape (n_samples, n_pred, n_dimensions)
        Vectors of the predicted labels.

    Returns
    -------
    ndarray of shape (n_samples, n_true, n_pred)
        Distances. Those within rounding error of 0 are exactly 0.
    """
    # Center each sample on one of its vectors. Otherwise, large coordinates cause catastrophic
    # cancellation in small distances.
    origins = true[:, :1]
    true = true - origins
    pred = pred - origins
    squared_norm_sums = (
        _compute_squared_norms(true)[:, :, None] + _compute_squared_norms(pred)[:, None]
    )
    squared_distances = squared_norm_sums - 2 * (true @ pred.mT)
    return np.sqrt(
        np.where(
            squared_distances > _ROUNDING_TOLERANCE * squared_norm_sums, squared_distances, 0.0
        )
    )


def _compute_squared_norms(vectors: Floats) -> Floats:
    """Return the squared Euclidean norms along the last axis."""
    squared_norms: Floats = np.vecdot(vectors, vectors)
    return squared_norms
