"""Array type aliases and array helpers that are shared across the core."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Bools: TypeAlias = np.ndarray[Any, np.dtype[np.bool_]]
Floats: TypeAlias = np.ndarray[Any, np.dtype[np.float64]]
Ints: TypeAlias = np.ndarray[Any, np.dtype[np.intp]]
MapFunction: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]
"""The builtin `map`, or a replacement that distributes the calls over the caller's threads."""

TIE_TOLERANCE = 1e-12
"""Absolute tolerance for ties. Mathematically equal values can differ in their last bits."""

_SMALLEST_POSITIVE_FLOAT = np.finfo(np.float64).smallest_subnormal

# If at most 1 element in 10 is True, numpy's `nonzero` switches to a sparse search, which is slower
# unless at most about 1 in 40 is True. In between, a mask is padded with True to leave that range.
_SPARSE_SEARCH_DIVISOR = 10
_FAST_SPARSE_SEARCH_DIVISOR = 40
_PADDED_TRUE_DIVISOR = 8
# Masks up to this size are too short for the padding to save time.
_MAX_UNPADDED_MASK_SIZE = 1 << 14


def to_index_array(values: Array) -> Ints:
    """Cast integers of any dtype to `np.intp`, in which index arithmetic cannot overflow."""
    return np.asarray(values).astype(np.intp, casting="same_kind", copy=False)


def compute_offsets(sizes: Array) -> Ints:
    """Compute the offsets of consecutive segments from their sizes.

    Parameters
    ----------
    sizes : ndarray of shape (n_segments,)
        Integer or boolean size of each segment.

    Returns
    -------
    offsets : ndarray of shape (n_segments + 1,)
        Zero, followed by the cumulative sum of `sizes`.
    """
    offsets = np.zeros(len(sizes) + 1, np.intp)
    np.add.accumulate(sizes, out=offsets[1:], dtype=np.intp)
    return offsets


def iter_chunk_slices(length: int, chunk_size: int) -> Iterator[slice]:
    """Split `range(length)` into consecutive slices.

    Parameters
    ----------
    length : int
        Number of items.
    chunk_size : int
        Maximum number of items per slice. Values below 1 are treated as 1.

    Returns
    -------
    slices : iterator of slice
        Non-empty slices whose bounds do not exceed `length`.
    """
    chunk_size = max(chunk_size, 1)
    starts = range(0, length, chunk_size)
    return (slice(start, min(start + chunk_size, length)) for start in starts)


def iter_row_slices_by_entries(offsets: Ints, entries_per_chunk: int) -> Iterator[slice]:
    """Split rows of variable size into chunks with similar numbers of entries.

    Parameters
    ----------
    offsets : ndarray of shape (n_rows + 1,)
        Index of the first entry of each row, followed by the number of entries.
    entries_per_chunk : int
        Approximate number of entries per chunk. A longer row is not split.

    Returns
    -------
    slices : iterator of slice
        Consecutive, non-empty slices that cover all rows.
    """
    n_rows = len(offsets) - 1
    entry_starts = np.arange(0, max(offsets[-1], 1), max(entries_per_chunk, 1))
    row_starts = offsets.searchsorted(entry_starts)
    boundaries = np.unique(np.append(row_starts, n_rows)).tolist()
    return (slice(start, stop) for start, stop in pairwise(boundaries))


def find_max_or_zero(integers: Array) -> int:
    """Return the maximum of an integer array, or 0 if it is empty.

    Parameters
    ----------
    integers : ndarray of shape (n_values,)
        Values to reduce.

    Returns
    -------
    maximum : int
        The maximum, as a Python integer.
    """
    if not len(integers):
        return 0
    # On short arrays, `argmax` is much faster than `max`.
    return int(integers[integers.argmax()])


def check_indices(n_labels: int, *index_arrays: Ints) -> None:
    """Check that all label indices are in `range(n_labels)`.

    Parameters
    ----------
    n_labels : int
        Number of labels of the similarity matrix.
    *index_arrays : ndarray of shape (n_indices,)
        Label indices to check.

    Raises
    ------
    IndexError
        If an index is negative or at least `n_labels`.
    """
    for indices in index_arrays:
        if not len(indices):
            continue
        # Viewed as unsigned, negative indices are the highest, so one pass checks both bounds.
        max_unsigned = find_max_or_zero(indices.astype(np.intp, copy=False).view(np.uintp))
        if max_unsigned >= n_labels:
            invalid_index = indices[(indices < 0) | (indices >= n_labels)][0]
            raise IndexError(
                f"The label index {invalid_index} is outside the {n_labels} labels of the "
                f"similarity matrix: expected 0 <= index < {n_labels}. Correct the true and "
                "predicted label indices, or pass a matrix with a row and a column for each label."
            )


def divide_or_zero(numerator: Array, denominator: Array) -> Floats:
    """Divide element-wise, with 0 / 0 defined as 0.

    Parameters
    ----------
    numerator : ndarray
        Must be 0 wherever `denominator` is 0.
    denominator : ndarray
        Non-negative values that broadcast against `numerator`.

    Returns
    -------
    quotient : ndarray
        `numerator / denominator`, in the broadcast shape.
    """
    quotient: Floats = numerator / np.maximum(denominator, _SMALLEST_POSITIVE_FLOAT)
    return quotient


def downcast_integers(integers: Array, max_value: int) -> Array:
    """Cast non-negative integers to the smallest dtype that holds `max_value`.

    Parameters
    ----------
    integers : ndarray
        Values from 0 to `max_value`.
    max_value : int
        Upper bound of `integers`.

    Returns
    -------
    downcast : ndarray
        The same values. Not a copy if the dtype is unchanged.
    """
    return integers.astype(np.min_scalar_type(max_value), copy=False)


def is_first_of_run(values: Array) -> Bools:
    """Mark the first element of each run of equal consecutive values.

    Parameters
    ----------
    values : ndarray of shape (n_values,)
        Values to compare, usually sorted.

    Returns
    -------
    is_first : ndarray of shape (n_values,)
        True where an element differs from the previous one, and at the start.
    """
    is_first = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=is_first[1:])
    return is_first


def is_last_of_run(values: Array) -> Bools:
    """Mark the last element of each run of equal consecutive values.

    Parameters
    ----------
    values : ndarray of shape (n_values,)
        Values to compare, usually sorted.

    Returns
    -------
    is_last : ndarray of shape (n_values,)
        True where an element differs from the next one, and at the end.
    """
    is_last = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=is_last[:-1])
    return is_last


def find_sorted_unique(values: Array) -> Array:
    """Find the unique values by sorting, which is faster than `np.unique` where that hashes.

    Parameters
    ----------
    values : ndarray
        Values of any shape.

    Returns
    -------
    unique : ndarray of shape (n_unique,)
        The unique values, in ascending order.
    """
    values = np.sort(values, axis=None)
    return values.compress(is_first_of_run(values))


def sum_by_key(keys: Ints, values: Array | None, n_keys: int) -> Floats:
    """Sum the values that have the same key.

    Parameters
    ----------
    keys : ndarray of shape (n_values,)
        Key of each value, in `range(n_keys)`.
    values : ndarray of shape (n_values,) or None
        Values to sum. None counts the occurrences of each key.
    n_keys : int
        Number of possible keys.

    Returns
    -------
    sums : ndarray of shape (n_keys,)
        The float64 sum for each key.
    """
    return np.bincount(to_index_array(keys), values, n_keys).astype(np.float64, copy=False)


def invert_index(indices: Ints, size: int) -> Ints:
    """Build the lookup table from each value of `indices` to its position.

    Parameters
    ----------
    indices : ndarray of shape (n_indices,)
        Unique integers in `range(size)`.
    size : int
        Length of the lookup table.

    Returns
    -------
    inverse : ndarray of shape (size,)
        `inverse[indices[i]] == i`, and -1 for integers that are not in `indices`.
    """
    inverse = np.full(size, -1)
    inverse[indices] = np.arange(len(indices))
    return inverse


def find_true_indices(mask: Bools) -> Ints:
    """Find the flat indices of the True elements: `np.flatnonzero`, tuned for one-hot rows.

    Parameters
    ----------
    mask : ndarray
        Boolean array of any shape.

    Returns
    -------
    flat_indices : ndarray of shape (n_true,)
        Ascending indices into `mask.ravel()`.
    """
    flat_mask = mask.ravel()
    size = len(flat_mask)
    if size > _MAX_UNPADDED_MASK_SIZE:
        n_true = np.count_nonzero(flat_mask)
        if size // _FAST_SPARSE_SEARCH_DIVISOR < n_true <= size // _SPARSE_SEARCH_DIVISOR:
            n_padding = size // _PADDED_TRUE_DIVISOR - n_true
            padded_mask = np.append(flat_mask, np.ones(n_padding, np.bool_))
            return padded_mask.nonzero()[0][:n_true]
    return flat_mask.nonzero()[0]


def merge_near_ties(values: Floats, tolerance: float = TIE_TOLERANCE) -> Floats:
    """Replace each group of nearly equal values by its maximum.

    Parameters
    ----------
    values : ndarray
        Values of any shape.
    tolerance : float, default=TIE_TOLERANCE
        Largest gap between consecutive sorted values of one group.

    Returns
    -------
    merged : ndarray
        Array of the same shape, or `values` itself if nothing is merged.
    """
    unique = np.unique(values)
    # The comparison is negated so that NaN ends a group.
    is_group_maximum = np.append(~(np.diff(unique) <= tolerance), True)
    if is_group_maximum.all():
        return values
    group_maxima: Floats = unique[is_group_maximum]
    return group_maxima.take(np.searchsorted(group_maxima, values))
