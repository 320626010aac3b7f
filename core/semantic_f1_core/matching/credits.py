"""The result of matching: the credit of each true and each predicted label.

Credits stay in the layout in which the kernel computed them, because sums do not depend on the
order. There are two layouts with one interface, so code outside `matching` does not distinguish
them.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import TypeAlias

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Floats, Ints
from semantic_f1_core.sets import LabelSets, build_index_ranges


@frozen(eq=False)
class CreditBlock:
    """The credits of the true or the predicted labels of one block of samples.

    Attributes
    ----------
    sample_indices : ndarray of shape (n_block_samples,)
        Indices of the samples in the block.
    labels : ndarray of shape (max_size, n_block_samples)
        Label indices, with one column per sample.
    credit : ndarray of shape (max_size, n_block_samples)
        Credit of each label, and 0 for padding.
    """

    sample_indices: Ints
    labels: Ints
    credit: Floats

    def broadcast_to_entries(self, sample_values: Array) -> Array:
        """Select per-sample values so that they broadcast against `credit`.

        Parameters
        ----------
        sample_values : ndarray of shape (n_samples,)
            One value for every sample, including those in other blocks.

        Returns
        -------
        values : ndarray of shape (n_block_samples,)
            The values of the samples in this block.
        """
        return sample_values.take(self.sample_indices)


@frozen(eq=False)
class FlatCredits:
    """The credits of the true or the predicted labels of all samples, in entry order.

    Attributes
    ----------
    label_sets : LabelSets
        Labels of each sample.
    credit : ndarray of shape (n_entries,)
        Credit of each entry of `label_sets`.
    """

    label_sets: LabelSets
    credit: Floats

    @property
    def labels(self) -> Ints:
        """Label index of each entry, with shape (n_entries,)."""
        return self.label_sets.indices

    @property
    def blocks(self) -> Sequence[FlatCredits]:
        """A list of only this object, for the same interface as `BlockedCredits`."""
        return [self]

    def broadcast_to_entries(self, sample_values: Array) -> Array:
        """Repeat per-sample values so that they align with `credit`.

        Parameters
        ----------
        sample_values : ndarray of shape (n_samples,)
            One value per sample.

        Returns
        -------
        values : ndarray of shape (n_entries,)
            The value of each entry's sample.
        """
        return self.label_sets.broadcast_to_entries(sample_values)

    def sum_per_sample(self) -> Floats:
        """Return the total credit of each sample, with shape (n_samples,)."""
        return self.label_sets.compute_row_sums(self.credit)


@frozen(eq=False)
class BlockedCredits:
    """The credits of the true or the predicted labels of all samples, grouped by sample shape.

    Attributes
    ----------
    label_sets : LabelSets
        Labels of each sample.
    blocks : sequence of CreditBlock
        The credits. The labels of a sample that is in no block have credit 0.
    """

    label_sets: LabelSets
    blocks: Sequence[CreditBlock] = ()

    @cached_property
    def credit(self) -> Floats:
        """Credit of each entry of `label_sets`, with shape (n_entries,)."""
        offsets = self.label_sets.offsets
        # Padding is written to an extra last element, which is then dropped.
        credits = np.zeros(len(self.label_sets.indices) + 1)
        for block in self.blocks:
            entry_indices = (
                block.broadcast_to_entries(offsets) + np.arange(len(block.credit))[:, None]
            )
            is_unpadded = entry_indices < block.broadcast_to_entries(offsets[1:])
            credits[np.where(is_unpadded, entry_indices, -1)] = block.credit
        return credits[:-1]

    def sum_per_sample(self) -> Floats:
        """Return the total credit of each sample, with shape (n_samples,)."""
        totals = np.zeros(len(self.label_sets))
        for block in self.blocks:
            if len(block.credit) == 1:
                totals[block.sample_indices] = block.credit[0]
            else:
                totals[block.sample_indices] = block.credit.sum(axis=0)
        return totals


CreditLayout: TypeAlias = FlatCredits | BlockedCredits
"""The credits of either the true or the predicted labels.

Both layouts have `label_sets`, a `credit` per entry, `sum_per_sample()`, and `blocks` in any order.
Each block has `labels` and `credit` of the same shape, and `broadcast_to_entries`.
"""


@frozen(eq=False)
class Credits:
    """The credits of the true and the predicted labels of some samples, as returned by `match`.

    Attributes
    ----------
    true_credits : FlatCredits or BlockedCredits
        Credits of the true labels, in the layout of the kernel that computed them.
    pred_credits : FlatCredits or BlockedCredits
        Credits of the predicted labels, likewise.
    """

    true_credits: CreditLayout
    pred_credits: CreditLayout

    @classmethod
    def from_entry_credits(
        cls, true: LabelSets, pred: LabelSets, true_credit: Floats, pred_credit: Floats
    ) -> Credits:
        """Build credits from one value per entry.

        Parameters
        ----------
        true, pred : LabelSets
            True and predicted labels of the same samples.
        true_credit : ndarray of shape (n_true_entries,)
            Credit of each entry of `true`.
        pred_credit : ndarray of shape (n_pred_entries,)
            Credit of each entry of `pred`.

        Returns
        -------
        credits : Credits
            The arguments, which are not copied.
        """
        return cls(FlatCredits(true, true_credit), FlatCredits(pred, pred_credit))

    def take_samples(self, indices: Ints) -> Credits:
        """Select samples by index.

        Parameters
        ----------
        indices : ndarray of shape (n_selected,)
            Sample indices.

        Returns
        -------
        Credits
            The credits of those samples, in that order.
        """
        return Credits(
            _take_sample_credits(self.true_credits, indices),
            _take_sample_credits(self.pred_credits, indices),
        )

    @property
    def true(self) -> LabelSets:
        """The true labels."""
        return self.true_credits.label_sets

    @property
    def pred(self) -> LabelSets:
        """The predicted labels."""
        return self.pred_credits.label_sets

    @property
    def true_entry_credit(self) -> Floats:
        """Credit of each entry of `true`, with shape (n_true_entries,)."""
        return self.true_credits.credit

    @property
    def pred_entry_credit(self) -> Floats:
        """Credit of each entry of `pred`, with shape (n_pred_entries,)."""
        return self.pred_credits.credit


def _take_sample_credits(credits: CreditLayout, indices: Ints) -> FlatCredits:
    """Return the labels and the credits of the samples at `indices`."""
    label_sets = credits.label_sets
    entries = build_index_ranges(label_sets.offsets.take(indices), label_sets.sizes.take(indices))
    selected = entries.replace_indices(label_sets.indices.take(entries.indices))
    return FlatCredits(selected, credits.credit.take(entries.indices))
