"""Label sets in compressed sparse row (CSR) layout: offsets into one array of label indices."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from attrs import field, frozen

from semantic_f1_core.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    compute_offsets,
    find_max_or_zero,
    find_sorted_unique,
    is_first_of_run,
    sum_by_key,
    to_index_array,
)

# Above this mean row size, rows are long enough for `reduceat` to be faster than `bincount`.
_REDUCEAT_MEAN_ROW_SIZE = 6


@frozen(eq=False)
class LabelSets:
    """A sequence of sets of label indices, usually one row per sample.

    Row `i` is `indices[offsets[i]:offsets[i + 1]]`, in ascending order and without duplicates. An
    *entry* is one label in one row, that is, one position in `indices`.

    The constructor casts integers of any dtype to `np.intp`, but does not validate them.
    `from_rows` and `from_sizes` sort each row and remove duplicates.

    Attributes
    ----------
    offsets : ndarray of shape (n_rows + 1,)
        Index of the first entry of each row, followed by the number of entries.
    indices : ndarray of shape (n_entries,)
        Label index of each entry.
    """

    offsets: Ints = field(converter=to_index_array)
    indices: Ints = field(converter=to_index_array)
    _known_rows: Ints | None = field(default=None, kw_only=True, repr=False)
    """The value of `row_indices`, if the caller has already computed it."""

    @classmethod
    def from_rows(cls, rows: Sequence[Collection[int]]) -> LabelSets:
        """Build label sets from one collection of label indices per row.

        Parameters
        ----------
        rows : sequence of collections of int
            Non-negative label indices, in any order and possibly with duplicates.

        Returns
        -------
        label_sets : LabelSets
            The sorted, unique labels of each row.

        Raises
        ------
        IndexError
            If an index is negative.
        """
        sizes = np.fromiter(map(len, rows), np.intp, len(rows))
        indices = np.fromiter(chain.from_iterable(rows), np.intp)
        if indices.min(initial=0) < 0:
            raise IndexError(
                f"`rows` contains the label index {indices.min()}, which is negative. Expected "
                "indices of 0 or more: number the labels from 0, and remove any padding values."
            )
        return cls.from_sizes(sizes, indices)

    @classmethod
    def from_sizes(cls, sizes: Array, indices: Ints) -> LabelSets:
        """Build label sets from row sizes and concatenated label indices.

        Parameters
        ----------
        sizes : ndarray of shape (n_rows,)
            Number of items of `indices` in each row.
        indices : ndarray of shape (sizes.sum(),)
            Label indices, in any order within a row and possibly with duplicates.

        Returns
        -------
        label_sets : LabelSets
            The sorted, unique labels of each row.
        """
        unsorted_sets = cls(compute_offsets(sizes), indices)
        if len(indices) < 2:
            return unsorted_sets

        n_labels = find_max_or_zero(indices) + 1
        row_keys = unsorted_sets.row_indices * n_labels
        keys = row_keys + unsorted_sets.indices
        keys.sort()
        sorted_sets = unsorted_sets.replace_indices(keys - row_keys)

        is_first = is_first_of_run(keys)
        return sorted_sets if is_first.all() else sorted_sets.select_entries(is_first)

    @classmethod
    def from_flat_indices(cls, flat_indices: Ints, n_rows: int, n_labels: int) -> LabelSets:
        """Build label sets from the flat indices of the ones in an indicator matrix.

        Parameters
        ----------
        flat_indices : ndarray of shape (n_entries,)
            Ascending indices into the flattened matrix, as from `np.flatnonzero`.
        n_rows, n_labels : int
            Shape of the matrix.

        Returns
        -------
        label_sets : LabelSets
            The column indices of each row.
        """
        flat_indices = to_index_array(flat_indices)
        row_indices = flat_indices // n_labels
        sizes = np.bincount(row_indices, minlength=n_rows)
        return cls(
            compute_offsets(sizes), flat_indices - row_indices * n_labels, known_rows=row_indices
        )

    @classmethod
    def from_sizes_with_distinct_labels(cls, sizes: Array) -> LabelSets:
        """Build rows of the given sizes in which every entry is a different label.

        Parameters
        ----------
        sizes : ndarray of shape (n_rows,)
            Number of labels in each row.

        Returns
        -------
        label_sets : LabelSets
            Label sets whose `indices` are `np.arange(sizes.sum())`.
        """
        offsets = compute_offsets(sizes)
        return cls(offsets, np.arange(offsets[-1]))

    @classmethod
    def from_single_labels(cls, indices: Ints) -> LabelSets:
        """Build label sets with exactly one label per row.

        Parameters
        ----------
        indices : ndarray of shape (n_rows,)
            Label index of each row.

        Returns
        -------
        label_sets : LabelSets
            Rows of size 1.
        """
        return cls(np.arange(len(indices) + 1), indices)

    @classmethod
    def from_repeated_row(cls, indices: Ints, n_rows: int) -> LabelSets:
        """Build label sets with the same labels in every row.

        Parameters
        ----------
        indices : ndarray of shape (row_size,)
            Ascending, unique label indices.
        n_rows : int
            Number of rows.

        Returns
        -------
        label_sets : LabelSets
            `n_rows` copies of `indices`.
        """
        return cls(np.arange(n_rows + 1) * len(indices), np.tile(indices, n_rows))

    @classmethod
    def concatenate(cls, parts: Sequence[LabelSets]) -> LabelSets:
        """Concatenate the rows of several label sets.

        Parameters
        ----------
        parts : sequence of LabelSets
            At least one item.

        Returns
        -------
        label_sets : LabelSets
            The rows of all parts, in order.
        """
        if len(parts) == 1:
            return parts[0]
        sizes = np.concatenate([part.sizes for part in parts])
        return cls(compute_offsets(sizes), np.concatenate([part.indices for part in parts]))

    def __len__(self) -> int:
        """Return the number of rows."""
        return len(self.offsets) - 1

    @cached_property
    def sizes(self) -> Ints:
        """Number of labels in each row, with shape (n_rows,)."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def has_one_label_per_row(self) -> bool:
        """Whether every row has exactly one label."""
        return len(self.indices) == len(self) and bool(self.sizes.all())

    @cached_property
    def uniform_row_size(self) -> int:
        """Size of every row, or 0 if the sizes differ or there are no rows."""
        if len(self) and self.sizes.min() == self.sizes.max():
            return int(self.sizes[0])
        return 0

    @cached_property
    def row_indices(self) -> Ints:
        """Row index of each entry, with shape (n_entries,)."""
        if self._known_rows is not None:
            return self._known_rows
        # Counting row starts is faster than `repeat` on short rows, and releases the GIL.
        start_counts = np.bincount(self.offsets[1:], minlength=len(self.indices) + 1)
        return start_counts[:-1].cumsum()

    def equals(self, other: LabelSets) -> bool:
        """Return whether `other` has the same labels in the same rows.

        Parameters
        ----------
        other : LabelSets
            The label sets to compare with.

        Returns
        -------
        is_equal : bool
            True if `offsets` and `indices` are equal.
        """
        has_same_sizes = np.array_equal(self.offsets, other.offsets)
        return has_same_sizes and np.array_equal(self.indices, other.indices)

    def has_sorted_unique_rows(self) -> bool:
        """Return whether every row is strictly ascending, as the constructor assumes."""
        is_in_order = np.ones(len(self.indices) + 1, np.bool_)
        np.greater(self.indices[1:], self.indices[:-1], out=is_in_order[1:-1])
        is_in_order[self.offsets] = True  # The first entry of a row has no predecessor.
        return bool(is_in_order.all())

    def broadcast_to_entries(self, row_values: Array) -> Array:
        """Repeat the value of each row for each of its entries.

        Parameters
        ----------
        row_values : ndarray of shape (n_rows,)
            One value per row.

        Returns
        -------
        entry_values : ndarray of shape (n_entries,)
            The value of each entry's row.
        """
        return row_values.take(self.row_indices, mode="wrap")

    def compute_row_sums(self, entry_values: Floats) -> Floats:
        """Sum the values of the entries of each row.

        Parameters
        ----------
        entry_values : ndarray of shape (n_entries,)
            One value per entry.

        Returns
        -------
        sums : ndarray of shape (n_rows,)
            0 for an empty row. `entry_values` itself if every row has one label.
        """
        if self.has_one_label_per_row:
            return entry_values
        has_long_rows = len(self.indices) > _REDUCEAT_MEAN_ROW_SIZE * len(self)
        if has_long_rows and self.sizes.all():
            return np.add.reduceat(entry_values, self.offsets[:-1])
        return sum_by_key(self.row_indices, entry_values, len(self))

    def compute_row_maxima(self, entry_values: Floats) -> Floats:
        """Compute the maximum over the entries of each row. No row may be empty.

        Parameters
        ----------
        entry_values : ndarray of shape (n_entries,)
            One value per entry.

        Returns
        -------
        maxima : ndarray of shape (n_rows,)
            The highest value of each row.
        """
        return np.maximum.reduceat(entry_values, self.offsets[:-1])

    def compute_row_cumsums(self, entry_values: Array) -> Floats:
        """Compute cumulative sums that restart in each row.

        Rounding errors do not carry over from one row to the next.

        Parameters
        ----------
        entry_values : ndarray of shape (n_entries,)
            One number or boolean per entry.

        Returns
        -------
        cumulative_sums : ndarray of shape (n_entries,)
            The sum from the start of each entry's row up to and including the entry.
        """
        sizes = self.sizes
        starts = self.offsets[:-1]
        if entry_values.dtype == np.bool_:
            # Counts are exact, so one cumulative sum serves all rows.
            counts = compute_offsets(entry_values)
            counts_before_row = counts[starts].repeat(sizes)
            return np.subtract(counts[1:], counts_before_row, dtype=np.float64)

        sums = np.empty(len(entry_values))
        # Rows of one size form a 2-D array, which takes one call.
        for size in find_sorted_unique(sizes).tolist():
            entry_indices = starts[sizes == size][:, None] + np.arange(size)
            sums[entry_indices] = entry_values.take(entry_indices).cumsum(axis=1)
        return sums

    def get_entry_slice(self, rows: slice) -> slice:
        """Return the slice of `indices` that belongs to a slice of rows.

        Parameters
        ----------
        rows : slice
            Consecutive rows, with explicit `start` and `stop`.

        Returns
        -------
        entries : slice
            The entries of those rows.
        """
        return slice(self.offsets[rows.start], self.offsets[rows.stop])

    def slice_rows(self, rows: slice) -> LabelSets:
        """Select consecutive rows.

        Parameters
        ----------
        rows : slice
            Consecutive rows, with explicit `start` and `stop`.

        Returns
        -------
        label_sets : LabelSets
            Those rows. Their `indices` are a view.
        """
        offsets = self.offsets[rows.start : rows.stop + 1]
        return LabelSets(offsets - offsets[0], self.indices[self.get_entry_slice(rows)])

    def take(self, rows: Ints) -> LabelSets:
        """Select rows by index.

        Parameters
        ----------
        rows : ndarray of shape (n_selected,)
            Row indices, in any order and possibly with duplicates.

        Returns
        -------
        label_sets : LabelSets
            Those rows, in the order of `rows`.
        """
        starts = self.offsets.take(rows)
        entry_ranges = build_index_ranges(starts, self.offsets[1:].take(rows) - starts)
        return entry_ranges.replace_indices(self.indices.take(entry_ranges.indices, mode="wrap"))

    def union(self, other: LabelSets) -> LabelSets:
        """Compute the row-wise union with `other`.

        Parameters
        ----------
        other : LabelSets
            Label sets with the same number of rows.

        Returns
        -------
        label_sets : LabelSets
            For each row, the labels that are in either operand.
        """
        interleaved_rows = np.arange(2 * len(self)).reshape(2, -1).T.ravel()
        interleaved = LabelSets.concatenate([self, other]).take(interleaved_rows)
        return LabelSets.from_sizes(self.sizes + other.sizes, interleaved.indices)

    def replace_indices(self, indices: Ints) -> LabelSets:
        """Replace the label indices, and keep the row sizes.

        Parameters
        ----------
        indices : ndarray of shape (n_entries,)
            New label index of each entry. They are neither sorted nor deduplicated.

        Returns
        -------
        label_sets : LabelSets
            Label sets with the same `offsets`.
        """
        return LabelSets(self.offsets, indices, known_rows=self.row_indices)

    def remap_labels(self, index_map: Ints) -> LabelSets:
        """Replace each label `i` by `index_map[i]`.

        Parameters
        ----------
        index_map : ndarray of shape (n_labels,)
            New index of each label.

        Returns
        -------
        label_sets : LabelSets
            The sorted, unique new labels of each row.
        """
        return LabelSets.from_sizes(self.sizes, index_map.take(self.indices))

    def select_entries(self, entry_mask: Bools) -> LabelSets:
        """Select entries by a boolean mask.

        Parameters
        ----------
        entry_mask : ndarray of shape (n_entries,)
            True for the entries to keep.

        Returns
        -------
        label_sets : LabelSets
            The same number of rows, some of which may be empty.
        """
        offsets = compute_offsets(entry_mask).take(self.offsets)
        return LabelSets(offsets, self.indices.compress(entry_mask))


def enumerate_entry_pairs(true: LabelSets, pred: LabelSets) -> tuple[Ints, Ints]:
    """List the Cartesian product of the true and the predicted entries of each sample.

    Parameters
    ----------
    true, pred : LabelSets
        True and predicted labels of the same samples.

    Returns
    -------
    true_entries, pred_entries : ndarray of shape (n_pairs,)
        Indices into `true.indices` and `pred.indices`, sorted by true and then by predicted entry.
    """
    pair_counts = pred.sizes.take(true.row_indices)
    true_entries = np.arange(len(pair_counts)).repeat(pair_counts)
    # For each true entry, the difference between a predicted entry's index and its pair's index.
    shifts = pred.offsets[1:].take(true.row_indices) - pair_counts.cumsum()
    pred_entries = np.arange(len(true_entries)) + shifts.take(true_entries)
    return true_entries, pred_entries


def build_index_ranges(starts: Ints, sizes: Ints) -> LabelSets:
    """Build rows of consecutive integers.

    Parameters
    ----------
    starts : ndarray of shape (n_rows,)
        First integer of each row.
    sizes : ndarray of shape (n_rows,)
        Number of integers in each row.

    Returns
    -------
    ranges : LabelSets
        Row `i` is `range(starts[i], starts[i] + sizes[i])`.
    """
    ranges = LabelSets.from_sizes_with_distinct_labels(sizes)
    return ranges.replace_indices(
        ranges.indices + ranges.broadcast_to_entries(starts - ranges.offsets[:-1])
    )
