"""`Totals`: the sums behind every aggregate score. They add up over batches and workers."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Floats, Ints, sum_by_key
from semantic_f1_core.batch import Batch
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.scoring.average import Average, AverageKind
from semantic_f1_core.scoring.means import MeanSums
from semantic_f1_core.scoring.metrics import Counts, Metric
from semantic_f1_core.scoring.sums import LabelSums, make_micro_average_sums, pooled_sums

_EMPTY_LABEL_SUMS = make_micro_average_sums(Counts(*np.zeros((4, 0))))


@frozen(eq=False, kw_only=True)
class Totals:
    """Additive sums of some samples, for each group.

    Attributes
    ----------
    sample_sums : dict of Metric to MeanSums
        Sums of the per-sample scores, for the samples average.
    label_sums : LabelSums
        Sums of each label. If only the micro average is required, all labels are pooled.
    group_weights : ndarray of shape (n_groups,)
        Total sample weight. A sample without a weight counts as 1.
    is_weighted : bool
        Whether any sample had a weight.
    is_multiclass : bool
        Whether every input had one label per sample, rather than a set.
    """

    sample_sums: Mapping[Metric, MeanSums]
    label_sums: LabelSums
    group_weights: Floats
    is_weighted: bool
    is_multiclass: bool

    @property
    def group_count(self) -> int:
        """Number of groups."""
        return len(self.group_weights)

    def remap_labels(self, new_indices: Ints) -> Totals:
        """Return the same sums with label `i` renumbered to `new_indices[i]`."""
        return evolve(self, label_sums=self.label_sums.remap_labels(new_indices))

    def remap_groups(self, new_indices: Ints, group_count: int) -> Totals:
        """Return the same sums with group `i` renumbered to `new_indices[i]`."""
        sample_sums = {
            metric: sums.reindex_groups(new_indices, group_count)
            for metric, sums in self.sample_sums.items()
        }
        return evolve(
            self,
            sample_sums=sample_sums,
            label_sums=evolve(self.label_sums, group=new_indices.take(self.label_sums.group)),
            group_weights=sum_by_key(new_indices, self.group_weights, group_count),
        )

    def compute_means(self, average: Average, metrics: Sequence[Metric]) -> list[MeanSums]:
        """Return the mean of each metric under `average`, before `zero_division` is applied."""
        if average.is_per_sample:
            return [self.sample_sums[metric] for metric in metrics]
        unit_sums = average.convert_to_unit_sums(self.label_sums, self.group_count)
        return [average.whole_mean(unit_sums, metric, self.group_count) for metric in metrics]


def compute_totals(
    batch: Batch,
    credits: Credits,
    average: Average,
    metrics: Sequence[Metric],
    kinds: Collection[AverageKind],
) -> Totals:
    """Sum the credits of a batch, keeping only what the averages in `kinds` require.

    Parameters
    ----------
    batch : Batch
        The samples.
    credits : Credits
        The result of matching `batch`.
    average : Average
        Supplies the label and sample weights. Its kind must be "samples" if `kinds` has that.
    metrics : sequence of Metric
        The metrics for the samples average, which cannot be derived later.
    kinds : collection of str
        The averages that the result must support.

    Returns
    -------
    Totals
        The sums of each group.
    """
    sample_sums = {}
    if "samples" in kinds:
        sample_counts = average.unit_sums(credits, batch.groups, batch.group_count)
        for metric in metrics:
            sample_sums[metric] = average.compute_partial_mean_sums(
                sample_counts, metric, batch.group_count
            )

    is_weighted_micro = "micro" in kinds and average.effective_label_weights is not None
    if "macro" in kinds or "weighted" in kinds or is_weighted_micro:
        label_sums = average.compute_label_sums(credits, batch.groups, batch.group_count)
    elif "micro" in kinds:
        label_sums = pooled_sums(credits, batch.sample_weight, batch.groups, batch.group_count)
    else:
        label_sums = _EMPTY_LABEL_SUMS

    return Totals(
        sample_sums=sample_sums,
        label_sums=label_sums,
        group_weights=batch.sum_weights(),
        is_weighted=batch.sample_weight is not None,
        is_multiclass=batch.is_multiclass,
    )


def merge_totals(parts: Sequence[Totals]) -> Totals:
    """Add up totals that have the same metrics, label indices and group indices."""
    first, *others = parts
    if not others:
        return first
    sample_sums = {
        metric: sum((part.sample_sums[metric] for part in others), sums)
        for metric, sums in first.sample_sums.items()
    }
    return Totals(
        sample_sums=sample_sums,
        label_sums=LabelSums.from_parts([part.label_sums for part in parts]),
        group_weights=sum((part.group_weights for part in others), first.group_weights),
        is_weighted=any(part.is_weighted for part in parts),
        is_multiclass=all(part.is_multiclass for part in parts),
    )
