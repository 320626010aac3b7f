"""Stable sorting routines that are faster than a plain `np.argsort`."""

from __future__ import annotations

import numpy as np

from semantic_f1_core.arrays import Array, Ints, downcast_integers, is_first_of_run, is_last_of_run

# numpy uses radix sort for integers of up to 16 bits.
_RADIX_SORT_LIMIT = 1 << 16
# A float32 cast to float64 has this many trailing zero bits: 52 - 23 bits of mantissa.
_FLOAT32_SPARE_BITS = 29
_FLOAT32_ITEMSIZE = 4
_SIGN_BIT = 63


def argsort_integer_keys(keys: Array, n_keys: int) -> Ints:
    """Return the indices that stably sort bounded integer keys in ascending order.

    Parameters
    ----------
    keys : ndarray of shape (n_values,)
        Integers in `range(n_keys)`.
    n_keys : int
        Number of possible keys. A small number allows a radix sort.

    Returns
    -------
    order : ndarray of shape (n_values,)
        Indices into `keys`.
    """
    if n_keys < _RADIX_SORT_LIMIT:
        return downcast_integers(keys, n_keys).argsort(kind="stable")
    return argsort_descending(-keys.astype(np.intp, copy=False))


def group_indices_by_key(keys: Ints, n_keys: int) -> list[Ints]:
    """Group the indices of `keys` by their value.

    Parameters
    ----------
    keys : ndarray of shape (n_values,)
        Integers in `range(n_keys)`.
    n_keys : int
        Number of possible keys.

    Returns
    -------
    groups : list of ndarray
        For each key, the ascending indices at which it occurs.
    """
    stops = np.bincount(keys, minlength=n_keys).cumsum()
    return np.split(argsort_integer_keys(keys, n_keys), stops[:-1])


def argsort_descending(scores: Array) -> Ints:
    """Return the indices that stably sort `scores` from highest to lowest.

    Sorting values is several times faster than `argsort`, so each index is packed into the lowest
    bits of its score. Scores that differ only in those bits are sorted again afterwards.

    Parameters
    ----------
    scores : ndarray of shape (n_values,)
        Real values.

    Returns
    -------
    order : ndarray of shape (n_values,)
        Indices into `scores`. Equal scores keep their order.
    """
    keys = _encode_descending_keys(scores)
    n_index_bits = len(scores).bit_length()
    index_mask = (1 << n_index_bits) - 1
    keys &= ~index_mask
    keys |= np.arange(len(scores))
    keys.sort()
    order: Ints = keys & index_mask

    is_truncated = scores.dtype.itemsize > _FLOAT32_ITEMSIZE or n_index_bits > _FLOAT32_SPARE_BITS
    if is_truncated:
        keys >>= n_index_bits
        tie_positions = np.flatnonzero(~(is_first_of_run(keys) & is_last_of_run(keys)))
        tie_indices = order.take(tie_positions)
        tie_order = np.argsort(-scores.take(tie_indices), kind="stable")
        order[tie_positions] = tie_indices.take(tie_order)
    return order


def _encode_descending_keys(scores: Array) -> Array:
    """Return new int64 keys whose ascending order is the descending order of `scores`."""
    # Adding 0.0 makes a copy, and converts -0.0 to 0.0.
    keys: Array = np.add(scores, 0.0, dtype=np.float64).view(np.int64)
    if keys.min(initial=0) < 0:
        # Flip the magnitude bits of negative floats, so that the integers sort as the floats do.
        keys ^= (keys >> _SIGN_BIT) & np.iinfo(np.int64).max
    np.invert(keys, out=keys)
    return keys
