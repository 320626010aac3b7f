"""Sum credits per sample, per group, and per label within each group."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np
from attrs import field, frozen

from semantic_f1_core.arrays import (
    Array,
    Floats,
    Ints,
    check_indices,
    divide_or_zero,
    find_max_or_zero,
    find_sorted_unique,
    sum_by_key,
    to_index_array,
)
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.scoring.metrics import Counts

# An accumulator for every possible cell avoids a sort, but costs time and memory per cell. It is
# used up to this many cells per entry, plus a number of cells that is cheap for any input.
_MAX_DENSE_CELLS_PER_ENTRY = 8
_ALWAYS_DENSE_CELLS = 1024


@frozen(eq=False)
class LabelSums:
    """The four sums of each (group, label) cell that occurs, even if only with weight 0.

    This is a sparse table in coordinate format. Cells that never occur take no memory, so the
    numbers of groups and of labels can both be large.

    Attributes
    ----------
    group : ndarray of shape (n_cells,)
        Group index of each cell.
    label : ndarray of shape (n_cells,)
        Label index of each cell.
    counts : Counts
        Arrays of shape (n_cells,).
    """

    group: Ints = field(converter=to_index_array)
    label: Ints = field(converter=to_index_array)
    counts: Counts

    @classmethod
    def from_parts(cls, parts: Sequence[LabelSums]) -> LabelSums:
        """Add up `parts`, which must have the same group indices and label indices.

        Parameters
        ----------
        parts : sequence of LabelSums
            At least one item.

        Returns
        -------
        sums : LabelSums
            One cell for each (group, label) pair that any part has.
        """
        group = np.concatenate([part.group for part in parts])
        label = np.concatenate([part.label for part in parts])
        counts = Counts(*np.concatenate([part.counts for part in parts], axis=1))
        return cls(group, label, counts).sum_duplicates()

    def sum_duplicates(self) -> LabelSums:
        """Combine the cells that have the same group and label by adding their sums."""
        n_labels = find_max_or_zero(self.label) + 1
        n_groups = find_max_or_zero(self.group) + 1
        cells = self.group * n_labels + self.label
        keys, find_slots = _build_cell_to_slot_index([cells], n_groups * n_labels)
        slots = find_slots(cells)
        occurrences = np.bincount(slots, minlength=len(keys))
        return _drop_empty_cells(
            keys, self.counts.sum_by_key(slots, len(keys)), occurrences, n_labels
        )

    def remap_labels(self, new_indices: Ints) -> LabelSums:
        """Return the same sums with label `i` renumbered to `new_indices[i]`.

        Parameters
        ----------
        new_indices : ndarray of shape (n_labels,)
            New index of each label.

        Returns
        -------
        sums : LabelSums
            The same cells. Call `sum_duplicates` if several labels received one index.
        """
        return LabelSums(self.group, new_indices.take(self.label), self.counts)

    def take(self, cells: Array) -> LabelSums:
        """Select cells by an index array or a boolean mask.

        Parameters
        ----------
        cells : ndarray of bool or int
            A mask of the cells, or their indices.

        Returns
        -------
        sums : LabelSums
            The selected cells.
        """
        return LabelSums(self.group[cells], self.label[cells], self.counts.take(cells))

    def redistribute_support(self, support: Floats) -> LabelSums:
        """Redistribute the total support of a subsample over its labels.

        Each label keeps its ratio of `true_credit` to support, which is 1 if it had no support.

        Parameters
        ----------
        support : ndarray of shape (n_labels,)
            The new support of each label is proportional to this.

        Returns
        -------
        LabelSums
            The same cells, with the same sums of predicted labels.
        """
        predicted, predicted_credit, old_support, true_credit = self.counts
        proportions = support.take(self.label)
        new_support = divide_or_zero(proportions * old_support.sum(), proportions.sum())
        recall = np.ones(len(old_support))
        np.divide(true_credit, old_support, out=recall, where=old_support > 0)
        counts = Counts(predicted, predicted_credit, new_support, new_support * recall)
        return LabelSums(self.group, self.label, counts)

    def to_dense(self, n_groups: int, n_labels: int) -> Counts:
        """Return the sums as dense arrays of shape (n_groups, n_labels).

        Parameters
        ----------
        n_groups, n_labels : int
            Shape of each array.

        Returns
        -------
        counts : Counts
            0 in the cells that do not occur.
        """
        dense_sums = np.zeros((len(Counts._fields), n_groups, n_labels))
        dense_sums[:, self.group, self.label] = self.counts
        return Counts(*dense_sums)


def row_counts(credits: Credits, label_weights: Floats | None = None) -> Counts:
    """Compute the four sums of each sample.

    Parameters
    ----------
    credits : Credits
        The result of matching.
    label_weights : ndarray of shape (n_labels,), default=None
        Weight of an entry of each label. None means 1.

    Returns
    -------
    Counts
        Arrays of shape (n_samples,).
    """
    columns: list[Floats] = []
    for input_credits in credits.pred_credits, credits.true_credits:
        label_sets = input_credits.label_sets
        if label_weights is None:
            columns.append(label_sets.sizes.astype(np.float64))
            columns.append(input_credits.sum_per_sample())
        else:
            entry_weights = label_weights.take(label_sets.indices)
            columns.append(label_sets.compute_row_sums(entry_weights))
            columns.append(label_sets.compute_row_sums(entry_weights * input_credits.credit))
    return Counts(*columns)


def label_sums(
    credits: Credits,
    n_labels: int,
    weights: Floats | None = None,
    groups: Ints | None = None,
    n_groups: int = 1,
) -> LabelSums:
    """Compute the four sums of each label within each group.

    Parameters
    ----------
    credits : Credits
        The result of matching.
    n_labels : int
        Number of labels.
    weights : ndarray of shape (n_samples,), default=None
        Weight of each sample. None means 1.
    groups : ndarray of shape (n_samples,), default=None
        Group index of each sample. None means one group.
    n_groups : int, default=1
        Number of groups.

    Returns
    -------
    LabelSums
        The sums of each (group, label) cell that occurs.

    Raises
    ------
    IndexError
        If a label index is negative or at least `n_labels`.
    """
    check_indices(n_labels, credits.true.indices, credits.pred.indices)
    first_group = 0
    last_group = 0
    cell_offsets = None
    if groups is not None:
        groups = to_index_array(groups)
        # Samples are often sorted by group, so that a chunk spans only a few groups.
        first_group = int(groups.min(initial=n_groups - 1))
        last_group = find_max_or_zero(groups)
        cell_offsets = (groups - first_group) * n_labels

    def compute_cells(labels: Ints, broadcast_to_entries: Callable[[Array], Array]) -> Ints:
        """Return the flat (group, label) index of each entry, counted from `first_group`."""
        if cell_offsets is None:
            return labels
        return labels + broadcast_to_entries(cell_offsets)

    inputs = (credits.pred_credits, credits.true_credits)
    entry_cells = [
        compute_cells(
            input_credits.label_sets.indices, input_credits.label_sets.broadcast_to_entries
        )
        for input_credits in inputs
    ]
    n_spanned_groups = max(last_group - first_group + 1, 0)
    keys, find_slots = _build_cell_to_slot_index(entry_cells, n_spanned_groups * n_labels)

    columns: list[Floats] = []
    occurrences = np.zeros(len(keys))
    for input_credits, cells in zip(inputs, entry_cells, strict=True):
        slots = find_slots(cells)
        entry_counts = sum_by_key(slots, None, len(keys))
        occurrences += entry_counts
        if weights is not None:
            entry_counts = sum_by_key(
                slots, input_credits.label_sets.broadcast_to_entries(weights), len(keys)
            )
        credit_sums = np.zeros(len(keys))
        for part in input_credits.blocks:
            credit = (
                part.credit if weights is None else part.credit * part.broadcast_to_entries(weights)
            )
            part_slots = find_slots(compute_cells(part.labels, part.broadcast_to_entries).ravel())
            # An unpickled matrix has its own copy of the dtype, with which `add.at` is many times
            # slower. The view has numpy's.
            np.add.at(credit_sums, part_slots, credit.ravel().view(np.float64))
        columns.extend((entry_counts, credit_sums))
    return _drop_empty_cells(keys + first_group * n_labels, Counts(*columns), occurrences, n_labels)


def pooled_sums(
    credits: Credits,
    weights: Floats | None = None,
    groups: Ints | None = None,
    n_groups: int = 1,
    label_weights: Floats | None = None,
) -> LabelSums:
    """Compute the four sums of each group over all labels, as the micro average requires.

    Parameters
    ----------
    credits : Credits
        The result of matching.
    weights : ndarray of shape (n_samples,), default=None
        Weight of each sample. None means 1.
    groups : ndarray of shape (n_samples,), default=None
        Group index of each sample. None means one group.
    n_groups : int, default=1
        Number of groups.
    label_weights : ndarray of shape (n_labels,), default=None
        Weight of an entry of each label. None means 1.

    Returns
    -------
    LabelSums
        One cell per group, with the label index 0.
    """
    if weights is None and groups is None and label_weights is None:
        totals: list[float] = []
        for input_credits in credits.pred_credits, credits.true_credits:
            totals.append(len(input_credits.label_sets.indices))
            totals.append(sum(part.credit.sum() for part in input_credits.blocks))
        return make_micro_average_sums(Counts(*np.array(totals, np.float64).reshape(-1, 1)))

    sample_counts = row_counts(credits, label_weights)
    if weights is not None:
        sample_counts = sample_counts.apply_weights(weights)
    if groups is None:
        groups = np.zeros(len(sample_counts.support), np.intp)
    return make_micro_average_sums(sample_counts.sum_by_key(groups, n_groups))


def make_micro_average_sums(group_totals: Counts) -> LabelSums:
    """Store totals of shape (n_groups,) as one cell per group, with the label index 0."""
    n_groups = len(group_totals.support)
    return LabelSums(np.arange(n_groups), np.zeros(n_groups, np.intp), group_totals)


def _build_cell_to_slot_index(
    entry_cells: list[Ints], n_cells: int
) -> tuple[Ints, Callable[[Ints], Ints]]:
    """Return the cells that get an accumulator slot, and a function that maps cells to slots.

    All `n_cells` cells get a slot, unless entries are so few that sorting them is cheaper.
    """
    n_entries = sum(map(len, entry_cells))
    if n_cells <= _MAX_DENSE_CELLS_PER_ENTRY * n_entries + _ALWAYS_DENSE_CELLS:
        return np.arange(n_cells), np.asarray
    keys = find_sorted_unique(np.concatenate(entry_cells))
    return keys, keys.searchsorted


def _drop_empty_cells(cells: Ints, counts: Counts, occurrences: Array, n_labels: int) -> LabelSums:
    """Build `LabelSums` from the flat indices in `cells` whose `occurrences` are above 0."""
    if np.count_nonzero(occurrences) < len(cells):
        occurring_slots = (occurrences > 0).nonzero()[0]
        cells = cells.take(occurring_slots)
        counts = counts.take(occurring_slots)
    group = cells // max(n_labels, 1)
    return LabelSums(group, cells - group * n_labels, counts)
