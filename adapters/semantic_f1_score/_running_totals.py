"""`RunningTotals`: the sums of batches that were read separately.

The accumulator, torchmetrics and Dask use it. Its only check across batches is that their
vocabularies can be merged.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import reduce

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Ints
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.expensive import ExpensiveSimilarity
from semantic_f1_score._options import Options
from semantic_f1_score._pipeline import (
    Dataset,
    LabeledBatch,
    LabeledTotals,
    append_totals,
    merge_labeled_totals,
    sum_batch,
    sum_dataset,
)
from semantic_f1_score._vocabulary import Vocabulary, merge_vocabularies
from semantic_f1_score.similarity._similarity import SimilarityBackend

# Matching has a fixed cost, so small batches are queued until they hold this many entries.
_MAX_QUEUED_ENTRIES = 1 << 14
_MAX_QUEUED_BATCH_SAMPLES = 1 << 10


@frozen(eq=False)
class RunningTotals:
    """All samples so far. Adding returns a new object, so a batch that fails changes nothing.

    Attributes
    ----------
    options : Options
        What to sum.
    sample_count : int
        Number of samples, summed or queued.
    parts : sequence of LabeledTotals
        The sums of the matched samples.
    queue : tuple of LabeledBatch
        Batches that are not yet matched.
    queued_entries : int
        Number of samples and labels in `queue`.
    """

    options: Options
    sample_count: int = 0
    parts: Sequence[LabeledTotals] = ()
    queue: tuple[LabeledBatch, ...] = ()
    queued_entries: int = 0

    @classmethod
    def from_dataset(cls, dataset: Dataset, options: Options) -> RunningTotals:
        """Sum a large data set now, or queue a small one."""
        sample_count = dataset.sample_count
        if not sample_count:
            return cls(options)
        # Under a `class_key`, only the vocabularies of summed batches can be merged.
        can_merge = options.backend.has_labels and dataset.vocabulary.class_key is None
        can_queue = can_merge and dataset.groups is None
        if not can_queue or sample_count >= _MAX_QUEUED_BATCH_SAMPLES:
            return cls(options, sample_count, [sum_dataset(dataset, options)])

        (batch,) = dataset.encode_systems()
        if options.selected_labels or options.label_weight:
            batch.make_average(options)  # Raises now for unknown labels and missing weights.
        if isinstance(batch.pairs, ExpensiveSimilarity):
            # A user's function must fail in this update. Its results stay cached for the queue.
            batch.compute_credits(options.matching)
        entry_count = sample_count + len(batch.true.indices) + len(batch.pred.indices)
        return cls(options, sample_count, (), (batch,), entry_count)

    def add(self, other: RunningTotals) -> RunningTotals:
        """Return the samples of both, which must have the same options and groups."""
        if not other.sample_count:
            return self
        other_vocabulary = other._get_vocabulary()
        if self.sample_count and not self._get_vocabulary().has_same_classes(other_vocabulary):
            return self._add_totals_with_different_classes(other)
        combined = RunningTotals(
            self.options,
            self.sample_count + other.sample_count,
            reduce(append_totals, other.parts, self.parts),
            self.queue + other.queue,
            self.queued_entries + other.queued_entries,
        )
        if combined.queued_entries > _MAX_QUEUED_ENTRIES:
            return combined.merge_queue()
        return combined

    def merge_queue(self) -> RunningTotals:
        """Return the same samples, with the queue matched and summed."""
        if not self.queue:
            return self
        batch = _concatenate_batches(self.queue, self.options.backend)
        parts = append_totals(self.parts, sum_batch(batch, self.options))
        return RunningTotals(self.options, self.sample_count, parts)

    def merge_parts(self) -> RunningTotals:
        """Return the same samples, in at most one part."""
        if not self.sample_count:
            return self
        return RunningTotals(self.options, self.sample_count, [self.compute_total()])

    def remap_groups(self, new_indices: Ints, group_count: int) -> RunningTotals:
        """Return the same sums with group `i` renumbered to `new_indices[i]`."""
        parts = [
            part._replace(totals=part.totals.remap_groups(new_indices, group_count))
            for part in self.parts
        ]
        return evolve(self, parts=parts)

    def compute_total(self) -> LabeledTotals:
        """Return the totals of all samples."""
        if not self.sample_count:
            raise ValueError("There are no samples yet. Call `update` before asking for a score.")
        return merge_labeled_totals(self.merge_queue().parts)

    def _get_vocabulary(self) -> Vocabulary:
        """Return the vocabulary of one part or batch. All of them have the same classes."""
        return (self.parts[0] if self.parts else self.queue[0]).vocabulary

    def _add_totals_with_different_classes(self, other: RunningTotals) -> RunningTotals:
        """Add samples whose columns gave them other classes. Merging validates those now."""
        has_matrix = bool(self.options.backend.vocabulary.classes)
        if has_matrix and self._get_vocabulary().has_names and other._get_vocabulary().has_names:
            raise ValueError(
                "The batches have different one-hot columns, and the matrix has no names to match "
                "them by. Name its labels with `Similarity(values, labels)`."
            )
        total = merge_labeled_totals([self.compute_total(), other.compute_total()])
        return RunningTotals(self.options, self.sample_count + other.sample_count, [total])


def _concatenate_batches(
    batches: Sequence[LabeledBatch], backend: SimilarityBackend
) -> LabeledBatch:
    """Concatenate batches that were read separately, and so index their labels apart."""
    vocabulary, new_indices = merge_vocabularies([batch.vocabulary for batch in batches])
    true_parts = []
    pred_parts = []
    for batch, indices in zip(batches, new_indices, strict=True):
        true_parts.append(batch.true if indices is None else batch.true.remap_labels(indices))
        pred_parts.append(batch.pred if indices is None else batch.pred.remap_labels(indices))

    sample_weight = None
    if any(batch.sample_weight is not None for batch in batches):
        weight_parts = [
            np.ones(batch.sample_count) if batch.sample_weight is None else batch.sample_weight
            for batch in batches
        ]
        sample_weight = np.concatenate(weight_parts)
    return LabeledBatch(
        true=LabelSets.concatenate(true_parts),
        pred=LabelSets.concatenate(pred_parts),
        pairs=backend.get_pair_similarities(vocabulary),
        vocabulary=vocabulary,
        class_indices=backend.get_class_indices(vocabulary),
        is_multiclass=all(batch.is_multiclass for batch in batches),
        is_flat=all(batch.is_flat for batch in batches),
        sample_weight=sample_weight,
    )
