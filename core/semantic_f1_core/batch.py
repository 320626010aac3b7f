"""`Batch`: the index arrays that matching and summing need for some samples."""

from __future__ import annotations

from typing import Literal, Self, TypeAlias

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Floats, Ints, find_sorted_unique, sum_by_key
from semantic_f1_core.matching.assignment import find_one_to_one_matches, match_one_to_one
from semantic_f1_core.matching.best import is_in_same_row, match
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.matching.match_indices import Matches, partners
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.pairs import Identity, Pairs

Matching: TypeAlias = Literal["best", "one-to-one"]

MATCH_FUNCTIONS = {"best": match, "one-to-one": match_one_to_one}


def remove_labels(label_sets: LabelSets, removed: LabelSets) -> LabelSets:
    """Return the set difference of each row of `label_sets` and the same row of `removed`."""
    return label_sets.select_entries(~is_in_same_row(label_sets, removed))


@frozen(eq=False, kw_only=True)
class Batch:
    """True and predicted label sets, with their similarity, weights and groups.

    Attributes
    ----------
    true, pred : LabelSets
        Label indices of each sample, without the labels in `ignored`.
    pairs : Pairs
        Similarity between label indices.
    class_indices : ndarray of shape (n_labels,) or None
        The label under which each label's credit is summed. None means itself.
    is_multiclass : bool
        Whether both inputs had one label per sample, rather than a set.
    ignored : LabelSets or None
        Labels of each sample that count neither as true nor as predicted.
    unfiltered_pred : LabelSets or None
        The predictions before `ignored` was removed. None if `ignored` is None.
    sample_weight : ndarray of shape (n_samples,) or None
        Weight of each sample. None means 1.
    groups : ndarray of shape (n_samples,) or None
        Group index of each sample. None means one group.
    group_count : int
        Number of groups.
    """

    true: LabelSets
    pred: LabelSets
    pairs: Pairs
    class_indices: Ints | None = None
    is_multiclass: bool = False
    ignored: LabelSets | None = None
    unfiltered_pred: LabelSets | None = None
    sample_weight: Floats | None = None
    groups: Ints | None = None
    group_count: int = 1

    @property
    def sample_count(self) -> int:
        """Number of samples."""
        return len(self.true)

    def sum_weights(self) -> Floats:
        """Return the total sample weight of each group, with shape (n_groups,)."""
        if self.groups is not None:
            return sum_by_key(self.groups, self.sample_weight, self.group_count)
        if self.sample_weight is None:
            return np.array([float(self.sample_count)])
        return np.array([self.sample_weight.sum()])

    def compute_credits(self, matching: Matching) -> Credits:
        """Match the labels of each sample and return their credits."""
        return MATCH_FUNCTIONS[matching](self.true, self.pred, self.pairs)

    def find_matches(self, matching: Matching) -> tuple[Matches, Matches]:
        """Return the matches of the predicted labels, and those of the true labels."""
        if matching == "best":
            return partners(self.true, self.pred, self.pairs)
        return find_one_to_one_matches(self.true, self.pred, self.pairs)

    def find_occurring_classes(self) -> Ints:
        """Return the sorted labels under which any true or predicted label is summed."""
        counts = np.bincount(np.concatenate([self.true.indices, self.pred.indices]))
        labels = np.flatnonzero(counts)
        if self.class_indices is None:
            return labels
        return find_sorted_unique(self.class_indices.take(labels))

    def remove_partial_credit(self) -> Self:
        """Return the same samples under the identity similarity."""
        return evolve(self, pairs=Identity())

    def take_samples(self, indices: Ints) -> Self:
        """Return the samples at `indices`. The batch must have no groups."""
        subsets = {}
        for name in ("true", "pred", "ignored", "unfiltered_pred", "sample_weight"):
            values = getattr(self, name)
            if values is not None:
                subsets[name] = values.take(indices)
        return evolve(self, **subsets)

    def replace_predictions(self, pred: LabelSets) -> Self:
        """Return the same samples with the predictions `pred`, less the ignored labels."""
        if self.ignored is None:
            return evolve(self, pred=pred)
        return evolve(self, pred=remove_labels(pred, self.ignored), unfiltered_pred=pred)

    def remove_ignored_scores(self, scored: ScoredLabels) -> ScoredLabels:
        """Return the scores of these samples without the ignored labels."""
        if self.ignored is None:
            return scored
        return scored.select_entries(~is_in_same_row(scored.label_sets, self.ignored))
