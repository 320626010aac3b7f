"""`Average`: which entries are summed together, and with which weights.

Every entry (one label of one sample) is assigned to a *unit*. Each unit has a score, and the
average is the weighted mean of those scores. A unit is a sample for the samples average, all labels
pooled for micro, and a label for macro and weighted. Scores, curves, threshold tuning, confidence
intervals and significance tests all take their units and weights from this module.
"""

from __future__ import annotations

from functools import cached_property
from math import isnan
from typing import Literal, TypeAlias

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Bools, Floats, Ints, invert_index, sum_by_key
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.scoring.means import IncrementalMean, MeanSums
from semantic_f1_core.scoring.metrics import Counting, Counts, Metric, measure
from semantic_f1_core.scoring.sums import (
    LabelSums,
    label_sums,
    make_micro_average_sums,
    pooled_sums,
    row_counts,
)
from semantic_f1_core.sets import LabelSets

AverageKind: TypeAlias = Literal["samples", "micro", "macro", "weighted"]

# The arrays of `MeanSums` have three rows, of which the last is the weight of undefined scores.
_N_MEAN_ROWS = 3
_UNDEFINED_ROW = 2


@frozen(eq=False, kw_only=True)
class Average:
    """All that determines the value of an average, apart from the credits and the metric.

    Attributes
    ----------
    kind : {"samples", "micro", "macro", "weighted"}
        Determines the *units* whose scores are averaged: the samples, one unit that pools all
        labels, or (for macro and weighted) the selected labels.
    n_labels : int
        Number of labels.
    labels : ndarray of shape (n_selected,), default=None
        Indices of the selected labels, whose credits count, in order. None selects all.
    n_listed : int, default=0
        This many selected labels, from the first, are in the mean even if no sample has them.
    n_classes : int, default=None
        A label from this index on is in a mean over labels only if it has support, so that a system
        cannot add labels to the mean by inventing them. None means that every label can be.
    class_indices : ndarray of shape (n_labels,), default=None
        The label under which each label's credit is summed. None means itself.
    label_weight : ndarray of shape (n_labels,), default=None
        Weight of an entry of each label, and under macro also of its score. None means 1.
    sample_weight : ndarray of shape (n_samples,), default=None
        Weight of each sample. None means 1.
    counting : {"paper", "two-sided"}, default="paper"
        How recall is computed; see `measure`. Samples are always counted two-sided.
    zero_division : float, default=0.0
        Value of an undefined score. NaN excludes the score from the mean.
    """

    kind: AverageKind
    n_labels: int
    labels: Ints | None = None
    n_listed: int = 0
    n_classes: int | None = None
    class_indices: Ints | None = None
    label_weight: Floats | None = None
    sample_weight: Floats | None = None
    counting: Counting = "paper"
    zero_division: float = 0.0

    @property
    def is_per_sample(self) -> bool:
        """Whether each sample is a unit."""
        return self.kind == "samples"

    @property
    def is_per_label(self) -> bool:
        """Whether each selected label is a unit."""
        return self.kind in ("macro", "weighted")

    @property
    def selected_labels(self) -> Ints:
        """Indices of the labels whose credits count, with shape (n_selected,)."""
        if self.labels is not None:
            return self.labels
        if self.class_indices is None:
            return np.arange(self.n_labels)
        return np.arange(self.class_indices.max() + 1)

    @cached_property
    def selected_positions(self) -> Ints:
        """For each label, the index in `selected_labels` under which it is summed, or -1."""
        positions = invert_index(self.selected_labels, self.n_labels)
        if self.class_indices is None:
            return positions
        return positions.take(self.class_indices)

    @cached_property
    def effective_label_weights(self) -> Floats | None:
        """Weight of an entry of each label, which is 0 unless it is selected. None means 1."""
        if self.labels is None:
            return self.label_weight
        weights = 1.0 if self.label_weight is None else self.label_weight
        return np.where(self.selected_positions >= 0, weights, 0.0)

    @property
    def n_always_included_units(self) -> int:
        """Number of units, from the first, that are in the mean regardless of the samples."""
        if self.is_per_label:
            return self.n_listed
        return 0 if self.is_per_sample else 1

    def drop_zero_weight_labels(self) -> Average:
        """Deselect the labels of weight 0, unless that would leave no label."""
        if self.label_weight is None:
            return self
        has_weight = self.label_weight.take(self.selected_labels) > 0
        if has_weight.all() or not has_weight.any():
            return self
        included_count = int(has_weight[: self.n_listed].sum())
        return evolve(self, labels=self.selected_labels[has_weight], n_listed=included_count)

    def count_units(self, n_samples: int) -> int:
        """Return the number of units, including those without any entry.

        Parameters
        ----------
        n_samples : int
            Number of samples.

        Returns
        -------
        n_units : int
            `n_samples` for samples, 1 for micro, and otherwise the number of selected labels.
        """
        if self.is_per_label:
            return len(self.selected_labels)
        return n_samples if self.is_per_sample else 1

    def assign_units(self, sample_indices: Ints, label_indices: Ints) -> Ints:
        """Return the unit index of each entry.

        Parameters
        ----------
        sample_indices, label_indices : ndarray of shape (n_entries,)
            The sample and the label of each entry.

        Returns
        -------
        ndarray of shape (n_entries,)
            The unit of an unselected label is arbitrary, because its weight is 0.
        """
        if self.is_per_label:
            return np.maximum(self.selected_positions.take(label_indices), 0)
        if self.is_per_sample:
            return sample_indices
        return np.zeros(len(label_indices), np.intp)

    def compute_weights_in_unit(self, sample_indices: Ints, label_indices: Ints) -> Floats | None:
        """Return the weight of each entry in the sums of its unit.

        Parameters
        ----------
        sample_indices, label_indices : ndarray of shape (n_entries,)
            The sample and the label of each entry.

        Returns
        -------
        ndarray of shape (n_entries,) or None
            The label weight times the sample weight. Under the samples average it is only the
            label weight, as the sample weight applies to the score. None means 1.
        """
        weights = None
        if self.effective_label_weights is not None:
            weights = self.effective_label_weights.take(label_indices)
        if self.sample_weight is None or self.is_per_sample:
            return weights
        return self.sample_weight.take(sample_indices) * (1.0 if weights is None else weights)

    def compute_entry_weights(self, label_sets: LabelSets) -> Floats:
        """Return the product of the sample weight and the label weight, for each entry.

        Parameters
        ----------
        label_sets : LabelSets
            The labels of each sample.

        Returns
        -------
        weights : ndarray of shape (n_entries,)
            0 for a label that is not selected.
        """
        micro_average = evolve(self, kind="micro")
        weights = micro_average.compute_weights_in_unit(label_sets.row_indices, label_sets.indices)
        if weights is None:
            return np.ones(len(label_sets.indices))
        return weights

    def compute_sample_counts(self, credits: Credits) -> Counts:
        """Compute the four label-weighted sums of each sample, with shape (n_samples,).

        Parameters
        ----------
        credits : Credits
            The result of matching.

        Returns
        -------
        counts : Counts
            Unselected labels contribute 0.
        """
        return row_counts(credits, self.effective_label_weights)

    def unit_sums(
        self, credits: Credits, groups: Ints | None = None, n_groups: int = 1
    ) -> LabelSums:
        """Compute the four sums of each (group, unit) cell that occurs.

        Parameters
        ----------
        credits : Credits
            The result of matching.
        groups : ndarray of shape (n_samples,), default=None
            Group index of each sample. None means one group.
        n_groups : int, default=1
            Number of groups.

        Returns
        -------
        LabelSums
            Its field `label` holds unit indices.
        """
        if self.is_per_sample:
            n_samples = len(credits.true)
            if groups is None:
                groups = np.zeros(n_samples, np.intp)
            return LabelSums(groups, np.arange(n_samples), self.compute_sample_counts(credits))
        if self.is_per_label:
            return self.convert_to_unit_sums(
                self.compute_label_sums(credits, groups, n_groups), n_groups
            )
        return pooled_sums(
            credits, self.sample_weight, groups, n_groups, self.effective_label_weights
        )

    def compute_label_sums(
        self, credits: Credits, groups: Ints | None = None, n_groups: int = 1
    ) -> LabelSums:
        """Compute the four sums of every label, selected or not, under its class index.

        Sample weights are applied, but label weights are not.

        Parameters
        ----------
        credits : Credits
            The result of matching.
        groups : ndarray of shape (n_samples,), default=None
            Group index of each sample. None means one group.
        n_groups : int, default=1
            Number of groups.

        Returns
        -------
        sums : LabelSums
            One cell for each (group, label) pair that occurs.
        """
        sums = label_sums(credits, self.n_labels, self.sample_weight, groups, n_groups)
        if self.class_indices is None:
            return sums
        return sums.remap_labels(self.class_indices).sum_duplicates()

    def convert_to_unit_sums(self, sums: LabelSums, n_groups: int = 1) -> LabelSums:
        """Convert the result of `compute_label_sums` to that of `unit_sums`.

        This does not apply to the samples average, which per-label sums do not determine.

        Parameters
        ----------
        sums : LabelSums
            The sums of each label.
        n_groups : int, default=1
            Number of groups.

        Returns
        -------
        unit_sums : LabelSums
            Its field `label` holds unit indices.
        """
        if self.label_weight is not None:
            sums = evolve(
                sums, counts=sums.counts.apply_weights(self.label_weight.take(sums.label))
            )
        if self.labels is not None:
            sums = sums.remap_labels(self.selected_positions)
            sums = sums.take(sums.label >= 0)
        if self.is_per_label:
            return sums
        return make_micro_average_sums(sums.counts.sum_by_key(sums.group, n_groups))

    def compute_unit_scores(self, counts: Counts, metric: Metric) -> Floats:
        """Compute `metric` for the units whose sums are `counts`. NaN marks an undefined score.

        Parameters
        ----------
        counts : Counts
            The four sums of each unit.
        metric : Metric
            The metric to compute.

        Returns
        -------
        scores : ndarray
            The same shape as the arrays of `counts`.
        """
        counting: Counting = "two-sided" if self.is_per_sample else self.counting
        return measure(counts, metric, counting)

    def get_unit_weights(self, counts: Counts, units: Ints | slice) -> Floats | None:
        """Return the weights of some units in the mean.

        Parameters
        ----------
        counts : Counts
            The sums of those units. The weighted average uses their support.
        units : ndarray of int, or slice
            Indices of the units.

        Returns
        -------
        ndarray or None
            One weight per unit. None means equal weights.
        """
        if self.is_per_sample:
            return None if self.sample_weight is None else self.sample_weight[units]
        if self.kind == "weighted":
            return counts.support
        if self.kind == "micro":
            return None
        weights = None
        if self.label_weight is not None:
            weights = self.label_weight.take(self.selected_labels)[units]
        if self.n_classes is None:
            return weights
        is_admitted = self.is_class_or_supported(counts, units)
        return np.where(is_admitted, 1.0 if weights is None else weights, 0.0)

    def is_class_or_supported(self, counts: Counts, units: Ints | slice) -> Bools:
        """Return which labels `n_classes` admits to a mean over labels.

        Parameters
        ----------
        counts : Counts
            The sums of those labels.
        units : ndarray of int, or slice
            Indices into `selected_labels`.

        Returns
        -------
        ndarray of bool
            False for a label from the index `n_classes` on that has no support.
        """
        class_count = self.n_labels if self.n_classes is None else self.n_classes
        is_admitted: Bools = (self.selected_labels[units] < class_count) | (counts.support > 0)
        return is_admitted

    def compute_partial_mean_sums(
        self, sums: LabelSums, metric: Metric, n_groups: int = 1
    ) -> MeanSums:
        """Compute the additive contribution of the units in `sums` to the mean of each group.

        Parameters
        ----------
        sums : LabelSums
            The sums of some units, from `unit_sums`.
        metric : Metric
            The metric to compute.
        n_groups : int, default=1
            Number of groups.

        Returns
        -------
        mean_sums : MeanSums
            Sums that can be added to those of other units.
        """
        if self.is_per_label and self.n_classes is not None:
            sums = sums.take(self.is_class_or_supported(sums.counts, sums.label))
        scores = self.compute_unit_scores(sums.counts, metric)
        weights = self.get_unit_weights(sums.counts, sums.label)
        groups = None if n_groups == 1 else sums.group
        return MeanSums.from_scores(scores, weights, groups, n_groups)

    def whole_mean(self, sums: LabelSums, metric: Metric, n_groups: int = 1) -> MeanSums:
        """Compute the sums behind the mean of each group, from all of its units.

        Parameters
        ----------
        sums : LabelSums
            The sums of every unit that occurs, from `unit_sums`.
        metric : Metric
            The metric to average.
        n_groups : int, default=1
            Number of groups.

        Returns
        -------
        MeanSums
            A unit that is always included but absent from a group has an undefined score there.
        """
        present_sums = self.compute_partial_mean_sums(sums, metric, n_groups)
        is_included = self.is_always_included(sums.label)
        if np.count_nonzero(is_included) == self.n_always_included_units * n_groups:
            return present_sums
        return present_sums + self._count_absent_labels_as_undefined(sums, is_included, n_groups)

    def _count_absent_labels_as_undefined(
        self, sums: LabelSums, is_included: Bools, n_groups: int
    ) -> MeanSums:
        """Count the always included units that each group lacks as undefined scores."""
        absent_counts = self.n_always_included_units - sum_by_key(sums.group, is_included, n_groups)
        unweighted = np.zeros((_N_MEAN_ROWS, n_groups))
        unweighted[_UNDEFINED_ROW] = absent_counts
        if self.kind == "weighted":  # An absent label has no support, so its weight is 0.
            return MeanSums(np.zeros_like(unweighted), unweighted)

        weighted = unweighted.copy()
        if self.kind == "macro" and self.label_weight is not None:
            weights = self.label_weight.take(self.selected_labels[: self.n_listed])
            present_weights = sum_by_key(
                sums.group[is_included], weights.take(sums.label[is_included]), n_groups
            )
            weighted[_UNDEFINED_ROW] = (weights.sum() - present_weights) * (absent_counts > 0)
        return MeanSums(weighted, unweighted)

    def is_always_included(self, units: Ints) -> Bools:
        """Return whether each of `units` is in the mean even if it has no entry.

        Parameters
        ----------
        units : ndarray of int
            Unit indices.

        Returns
        -------
        is_included : ndarray of bool
            The same shape as `units`.
        """
        return units < self.n_always_included_units

    def count_absent_labels(self, occurring_indices: Ints) -> int:
        """Return how many labels are in the mean although `occurring_indices` lacks them.

        Parameters
        ----------
        occurring_indices : ndarray of int
            Indices of the labels that occur, possibly with duplicates.

        Returns
        -------
        n_absent : int
            From 0 to `n_listed`.
        """
        units = np.unique(self.selected_positions.take(occurring_indices))
        return self.n_listed - int(np.count_nonzero(self.is_always_included(units[units >= 0])))

    def compute_initial_counts(self, true: LabelSets) -> tuple[Counts, Bools]:
        """Compute the sums of each unit when no label is predicted.

        Parameters
        ----------
        true : LabelSets
            The true labels of each sample.

        Returns
        -------
        counts : Counts
            Arrays of shape (n_units,), which are 0 except for `support`.
        is_in_mean : ndarray of shape (n_units,)
            Whether each unit is in the mean. A label is if it is always included or occurs in
            `true`; any other kind of unit always is.
        """
        n_units = self.count_units(len(true))
        units = self.assign_units(true.row_indices, true.indices)
        is_in_mean = sum_by_key(units, self.selected_positions.take(true.indices) >= 0, n_units) > 0
        if self.is_per_label:
            is_in_mean[: self.n_listed] = True
        else:
            is_in_mean[:] = True
        support = sum_by_key(
            units, self.compute_weights_in_unit(true.row_indices, true.indices), n_units
        )
        zeros = np.zeros(n_units)
        return Counts(zeros, zeros, support, zeros), is_in_mean

    def make_incremental_mean(self, initial_counts: Counts, is_in_mean: Bools) -> IncrementalMean:
        """Create a mean that can be updated as predictions change.

        The arguments are the results of `compute_initial_counts`.

        Parameters
        ----------
        initial_counts : Counts
            The sums of each unit when no label is predicted.
        is_in_mean : ndarray of shape (n_units,)
            Whether each unit is in the mean at that point.

        Returns
        -------
        mean : IncrementalMean
            The unit weights and, if it is constant, their total.
        """
        weights = self.get_unit_weights(initial_counts, slice(None))
        if weights is not None and not weights.any():
            weights = None

        if weights is None:
            total_weight: float = len(is_in_mean)
            can_gain_units = not is_in_mean.all()
        else:
            total_weight = float(weights.sum())
            can_gain_units = bool(weights[~is_in_mean].any())

        # The denominator is constant unless units can enter the mean, or leave it as NaN.
        if can_gain_units or isnan(self.zero_division) or not total_weight:
            return IncrementalMean(weights, self.zero_division, None)
        return IncrementalMean(weights, self.zero_division, total_weight)


def label_average(
    sums: LabelSums,
    metric: Metric,
    average: Literal["micro", "macro", "weighted"],
    counting: Counting,
    *,
    n_groups: int = 1,
    n_listed: int = 0,
) -> MeanSums:
    """Average a metric over all labels of each group.

    Parameters
    ----------
    sums : LabelSums
        The result of `label_sums`, or for the micro average also of `pooled_sums`.
    metric : Metric
        The metric to average.
    average : {"micro", "macro", "weighted"}
        How labels are aggregated.
    counting : {"paper", "two-sided"}
        How recall is computed; see `measure`.
    n_groups : int, default=1
        Number of groups.
    n_listed : int, default=0
        Labels with an index below this are in the mean even if they do not occur.

    Returns
    -------
    MeanSums
        The sums behind the mean of each group, before `zero_division` is applied.
    """
    aggregation = Average(
        kind=average,
        n_labels=n_listed,
        n_listed=n_listed,
        counting=counting,
    )
    return aggregation.whole_mean(
        aggregation.convert_to_unit_sums(sums, n_groups), metric, n_groups
    )
