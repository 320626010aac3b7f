"""Group samples into rectangular blocks that fit in the CPU cache.

The *shape* of a sample is its number of true labels and its number of predicted labels. Samples of
one shape form a block of similarities with axes (true, predicted, sample), which numpy can gather
and reduce in a few vectorised passes.
"""

from __future__ import annotations

from collections.abc import Iterator
from math import isqrt
from typing import NamedTuple

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import (
    Array,
    Bools,
    Ints,
    downcast_integers,
    find_max_or_zero,
    iter_chunk_slices,
)
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.pairs import Pairs
from semantic_f1_core.sorting import argsort_integer_keys

CHUNK_ROWS = 1 << 18
"""Number of samples that are grouped by shape at a time, which bounds the temporary arrays."""
BLOCK_PAIRS = 1 << 18
"""Maximum number of label pairs in one block or tile, so that it fits in the cache."""
SETUP_PAIRS = 1 << 14
"""Setting up a block takes about as long as matching this many label pairs."""

# If fewer than 1 sample in this many has true labels, or predicted labels, then the empty samples
# are dropped before grouping, so that they are not sorted.
_MOSTLY_EMPTY_FACTOR = 4

_FULL_SLICE = slice(None)


@frozen(eq=False)
class BlockEntries:
    """The true or the predicted entries of a block, with one column per sample.

    A sample with fewer than `max_size` labels is padded by repeating its last entry.

    Attributes
    ----------
    entry_indices : ndarray of shape (max_size, n_block_samples)
        Indices into the `indices` of the label sets.
    labels : ndarray of shape (max_size, n_block_samples)
        Label index of each entry.
    is_unpadded : ndarray of shape (max_size - min_size, n_block_samples)
        For the rows in `padding_slice`, False where an entry is padding.
    """

    entry_indices: Ints
    labels: Ints
    is_unpadded: Bools

    @property
    def padding_slice(self) -> slice:
        """The last rows of `labels`, which can contain padding and which `is_unpadded` covers."""
        return slice(len(self.entry_indices) - len(self.is_unpadded), None)


@frozen(eq=False)
class SampleBlock:
    """Samples that have the same shape after padding.

    Attributes
    ----------
    sample_indices : ndarray of shape (n_block_samples,)
        Indices of the samples.
    true, pred : BlockEntries
        Their true and predicted entries.
    """

    sample_indices: Ints
    true: BlockEntries
    pred: BlockEntries

    def iter_similarity_tiles(self, pairs: Pairs) -> Iterator[tuple[slice, slice, Array]]:
        """Compute the similarities of all label pairs of the block, one tile at a time.

        There is one tile, with both slices equal to `slice(None)`, unless a single sample has more
        than `BLOCK_PAIRS` pairs. The tiles of such a sample come in ascending order.

        Parameters
        ----------
        pairs : Pairs
            Similarity between label indices.

        Yields
        ------
        true_slice, pred_slice : slice
            The rows of `true.labels` and of `pred.labels` that the tile covers.
        similarities : ndarray of shape (n_tile_true, n_tile_pred, n_block_samples)
            Similarity of each pair.
        """
        true_labels = self.true.labels
        pred_labels = self.pred.labels
        n_true = len(true_labels)
        n_pred = len(pred_labels)
        if n_true * n_pred <= BLOCK_PAIRS:
            yield _FULL_SLICE, _FULL_SLICE, pairs.compute_block(true_labels, pred_labels)
            return

        tile_height = min(n_true, max(isqrt(BLOCK_PAIRS), BLOCK_PAIRS // n_pred))
        tile_width = BLOCK_PAIRS // tile_height
        for true_slice in iter_chunk_slices(n_true, tile_height):
            tile_true = true_labels[true_slice]
            for pred_slice in iter_chunk_slices(n_pred, tile_width):
                yield (
                    true_slice,
                    pred_slice,
                    pairs.compute_block(tile_true, pred_labels[pred_slice]),
                )


def iter_sample_blocks(true: LabelSets, pred: LabelSets, *, pad: bool) -> Iterator[SampleBlock]:
    """Group the samples into blocks that cover every pair of a true and a predicted label.

    Parameters
    ----------
    true, pred : LabelSets
        True and predicted labels of the same samples.
    pad : bool
        Whether samples of similar shape may share a block. Shorter samples then repeat their last
        entry, which does not change a maximum.

    Yields
    ------
    block : SampleBlock
        A sample without true labels or without predicted labels is in no block.
    """
    true_gatherer = _EntryGatherer(true)
    pred_gatherer = _EntryGatherer(pred)
    for chunk in iter_chunk_slices(len(true), CHUNK_ROWS):
        groups = _group_by_shape(true.sizes[chunk], pred.sizes[chunk], pad)
        for group_samples, true_bucket, pred_bucket in groups:
            samples_per_block = BLOCK_PAIRS // (true_bucket.max_size * pred_bucket.max_size)
            for block_slice in iter_chunk_slices(len(group_samples), samples_per_block):
                sample_indices = group_samples[block_slice] + chunk.start
                true_entries = true_gatherer.gather_entries(sample_indices, true_bucket)
                pred_entries = pred_gatherer.gather_entries(sample_indices, pred_bucket)
                yield SampleBlock(sample_indices, true_entries, pred_entries)


class _SizeBucket(NamedTuple):
    """A range of label set sizes, all of which are padded to `max_size`."""

    max_size: int
    min_size: int


def _group_by_shape(
    true_sizes: Ints, pred_sizes: Ints, pad: bool
) -> Iterator[tuple[Ints, _SizeBucket, _SizeBucket]]:
    """Yield the sample indices, true size bucket and predicted size bucket of each shape."""
    max_true_size = find_max_or_zero(true_sizes)
    max_pred_size = find_max_or_zero(pred_sizes)
    if not max_true_size or not max_pred_size:
        return
    if _is_mostly_empty(true_sizes) or _is_mostly_empty(pred_sizes):
        nonempty = (true_sizes * pred_sizes > 0).nonzero()[0]
        groups = _group_by_shape(true_sizes[nonempty], pred_sizes[nonempty], pad)
        for samples, true_bucket, pred_bucket in groups:
            yield nonempty[samples], true_bucket, pred_bucket
        return

    true_bucket_indices, true_buckets = _build_size_buckets(true_sizes, max_true_size, pad)
    pred_bucket_indices, pred_buckets = _build_size_buckets(pred_sizes, max_pred_size, pad)
    n_keys = len(true_buckets) * len(pred_buckets)
    key_dtype = np.min_scalar_type(n_keys)
    keys = (true_bucket_indices * len(pred_buckets)).astype(key_dtype).take(true_sizes)
    keys += pred_bucket_indices.astype(key_dtype).take(pred_sizes)

    order = argsort_integer_keys(keys, n_keys)
    stops = np.searchsorted(keys, np.arange(n_keys, dtype=key_dtype), "right", order).tolist()
    for key, (start, stop) in enumerate(zip([0, *stops], stops, strict=False)):
        if stop == start:
            continue
        true_index, pred_index = divmod(key, len(pred_buckets))
        true_bucket = true_buckets[true_index]
        pred_bucket = pred_buckets[pred_index]
        if true_bucket.max_size and pred_bucket.max_size:
            yield order[start:stop], true_bucket, pred_bucket


def _is_mostly_empty(sizes: Ints) -> bool:
    """Return whether fewer than 1 in `_MOSTLY_EMPTY_FACTOR` sizes is positive."""
    return bool(_MOSTLY_EMPTY_FACTOR * np.count_nonzero(sizes) < len(sizes))


def _build_size_buckets(sizes: Ints, max_size: int, pad: bool) -> tuple[Ints, list[_SizeBucket]]:
    """Return the bucket index of each size from 0 to `max_size`, and the buckets.

    With `pad`, a size joins the next larger bucket while padding its samples costs less than
    setting up more blocks would.
    """
    counts = np.bincount(sizes).tolist()
    n_entries = sum(count * size for size, count in enumerate(counts))
    max_padding = 2 * SETUP_PAIRS * len(sizes) // max(n_entries, 1)

    bucket_indices = np.zeros(max_size + 1, np.intp)
    buckets: list[_SizeBucket] = []
    padding = 0
    for size in range(max_size, -1, -1):
        if not counts[size]:
            continue
        if buckets:
            padding += counts[size] * (buckets[-1].max_size - size)
        if pad and buckets and size > 0 and padding <= max_padding:
            buckets[-1] = _SizeBucket(buckets[-1].max_size, size)
        else:
            buckets.append(_SizeBucket(size, size))
            padding = 0
        bucket_indices[size] = len(buckets) - 1
    return bucket_indices, buckets


class _EntryGatherer:
    """Gather the entries of blocks from one `LabelSets`.

    The samples of a block are scattered over a chunk, so the offsets and indices are copied to the
    smallest integer dtype to keep them in the cache.
    """

    def __init__(self, label_sets: LabelSets) -> None:
        self._offsets = downcast_integers(label_sets.offsets, label_sets.offsets[-1])
        self._indices = downcast_integers(label_sets.indices, find_max_or_zero(label_sets.indices))

    def gather_entries(self, sample_indices: Ints, bucket: _SizeBucket) -> BlockEntries:
        """Return the entries of the samples, padded to `bucket.max_size`."""
        max_size, min_size = bucket
        entry_indices = np.empty((max_size, len(sample_indices)), np.intp)
        entry_indices[0] = self._offsets.take(sample_indices, mode="wrap")
        np.add(entry_indices[0], np.arange(1, max_size)[:, None], out=entry_indices[1:])

        is_unpadded = np.empty((max_size - min_size, len(sample_indices)), np.bool_)
        if min_size < max_size:
            last_entries = np.subtract(
                self._offsets[1:].take(sample_indices, mode="wrap"), 1, dtype=np.intp
            )
            trailing_entries = entry_indices[min_size:]
            np.less_equal(trailing_entries, last_entries, out=is_unpadded)
            np.minimum(trailing_entries, last_entries, out=trailing_entries)

        labels = self._indices.take(entry_indices, mode="wrap").astype(np.intp, copy=False)
        return BlockEntries(entry_indices, labels, is_unpadded)
