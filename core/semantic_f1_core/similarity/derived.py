"""Transformations and combinations of similarities, evaluated lazily for the requested pairs."""

from __future__ import annotations

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import TIE_TOLERANCE, Array, Ints
from semantic_f1_core.similarity.pairs import Pairs
from semantic_f1_core.similarity.vectors import rescale_to_unit_interval

# 2**64 divided by the golden ratio. It is odd, so multiplication modulo 2**64 is a bijection.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
# Rounds of multiplication and xorshift, which mix each input bit into the whole hash.
_HASH_ROUNDS = 3
_HASH_BITS = 64
_HALF_HASH_BITS = _HASH_BITS // 2
# Hash bits per uniform variate. With 52, adding 0.5 is exact in float64.
_UNIFORM_BITS = 52


@frozen(eq=False)
class ReindexedSimilarity:
    """The similarity `source[rows[i], columns[j]]` of true label `i` and predicted label `j`.

    Attributes
    ----------
    source : Pairs
        Similarity to reindex.
    rows, columns : ndarray of shape (n_labels,)
        Index in `source` of each true label and of each predicted label.
    """

    source: Pairs
    rows: Ints
    columns: Ints

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Evaluate `source` at the mapped indices. See `Pairs.compute_block`."""
        return self.source.compute_block(self.rows.take(true), self.columns.take(pred))


@frozen(eq=False)
class TransposedSimilarity:
    """The similarity `source[j, i]` of true label `i` and predicted label `j`.

    Attributes
    ----------
    source : Pairs
        Similarity to transpose.
    """

    source: Pairs

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Evaluate `source` with `true` and `pred` swapped. See `Pairs.compute_block`."""
        return self.source.compute_block(pred, true).transpose(1, 0, 2)


@frozen(eq=False)
class WeightedMeanSimilarity:
    """The weighted mean `(1 - second_weight) * first + second_weight * second`.

    Attributes
    ----------
    first, second : Pairs
        Similarities to combine.
    second_weight : float
        Weight of `second`, in [0, 1].
    """

    first: Pairs
    second: Pairs
    second_weight: float

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Compute the weighted mean in float64. See `Pairs.compute_block`."""
        first = self.first.compute_block(true, pred).astype(np.float64, copy=False)
        second = self.second.compute_block(true, pred)
        mixed: Array = (1 - self.second_weight) * first + self.second_weight * second
        return mixed


@frozen(eq=False)
class MinMaxSimilarity:
    """The elementwise minimum or maximum of two similarities.

    Attributes
    ----------
    first, second : Pairs
        Similarities to combine.
    use_maximum : bool, default=False
        Whether to take the maximum instead of the minimum.
    """

    first: Pairs
    second: Pairs
    use_maximum: bool = False

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Compute the elementwise minimum or maximum. See `Pairs.compute_block`."""
        extremum = np.maximum if self.use_maximum else np.minimum
        similarities: Array = extremum(
            self.first.compute_block(true, pred), self.second.compute_block(true, pred)
        )
        return similarities


@frozen(eq=False)
class RescaledSimilarity:
    """A similarity with off-diagonal values `(x - low) / (high - low)`, clipped to [0, 1].

    Attributes
    ----------
    source : Pairs
        Similarity to rescale. Its diagonal is unchanged.
    low, high : float
        Values that map to 0 and to 1.
    """

    source: Pairs
    low: float
    high: float

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Rescale the similarities of different labels. See `Pairs.compute_block`."""
        values = self.source.compute_block(true, pred)
        return np.where(
            true[:, None] == pred, values, rescale_to_unit_interval(values, self.low, self.high)
        )


@frozen(eq=False)
class ThresholdedSimilarity:
    """A similarity whose off-diagonal values below `threshold` are set to 0.

    Attributes
    ----------
    source : Pairs
        Similarity to threshold. Its diagonal is unchanged.
    threshold : float
        Lowest value that is kept, up to rounding error.
    """

    source: Pairs
    threshold: float

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Threshold the similarities of different labels. See `Pairs.compute_block`."""
        values = self.source.compute_block(true, pred)
        is_kept = (values >= self.threshold - TIE_TOLERANCE) | (true[:, None] == pred)
        return np.where(is_kept, values, 0.0)


@frozen(eq=False)
class NoisySimilarity:
    """A similarity with Gaussian noise added to its off-diagonal values, clipped to [0, 1].

    The noise of a pair is derived from a hash of the pair and `seed`, so it is not stored.

    Attributes
    ----------
    source : Pairs
        Similarity to perturb.
    standard_deviation : float
        Standard deviation of the noise.
    seed : int
        Seed of the hash, in [0, 2**64).
    symmetric : bool
        Whether pairs `(i, j)` and `(j, i)` receive the same noise.
    """

    source: Pairs
    standard_deviation: float
    seed: int
    symmetric: bool

    def compute_block(self, true: Ints, pred: Ints) -> Array:
        """Add noise to the similarities of different labels. See `Pairs.compute_block`."""
        from scipy.special import ndtri

        rows, columns = np.broadcast_arrays(true[:, None].astype(np.uint64), pred.astype(np.uint64))
        if self.symmetric:
            rows, columns = _sort_index_pairs(rows, columns)
        # The inverse normal distribution function maps uniform variates to Gaussian ones.
        noise = self.standard_deviation * ndtri(_hash_to_uniform(rows, columns, self.seed))
        noise *= rows != columns  # The diagonal receives no noise.
        similarities: Array = np.clip(self.source.compute_block(true, pred) + noise, 0.0, 1.0)
        return similarities


def _sort_index_pairs(rows: Array, columns: Array) -> tuple[Array, Array]:
    """Return the lower and the higher index of each pair."""
    return np.minimum(rows, columns), np.maximum(rows, columns)


def _hash_to_uniform(rows: Array, columns: Array, seed: int) -> Array:
    """Hash each pair of uint64 indices to a uniform variate in the open interval (0, 1)."""
    hashes = ((rows << _HALF_HASH_BITS) | columns) ^ np.uint64(seed)
    for _ in range(_HASH_ROUNDS):
        hashes *= _HASH_MULTIPLIER
        hashes ^= hashes >> _HALF_HASH_BITS
    hashes >>= _HASH_BITS - _UNIFORM_BITS
    variates: Array = (hashes + 0.5) / 2**_UNIFORM_BITS
    return variates
