"""Results in the formats that callers return, and notes on undefined scores."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from functools import partial
from math import isnan

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Array, Bools, Floats, Ints
from semantic_f1_core.batch import Matching
from semantic_f1_core.matching.assignment import MeanType, hungarian_rows
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.matching.match_indices import Matches
from semantic_f1_core.scoring.means import fill_undefined_scores
from semantic_f1_core.scoring.metrics import measure
from semantic_f1_core.scoring.totals import Totals
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._labels import sort_labels
from semantic_f1_score._options import Options, format_absent_labels
from semantic_f1_score._pipeline import (
    Dataset,
    LabeledBatch,
    LabeledTotals,
    check_group_weights,
    compute_averages,
)
from semantic_f1_score._types import AveragedScores, PerLabelScores
from semantic_f1_score._vocabulary import Vocabulary

MAX_TABLE_CELLS = 100_000_000


@frozen(eq=False)
class LabelScores:
    """The scores of each label. Each array has shape (n_groups, n_labels).

    Attributes
    ----------
    labels : list
        The label of each column.
    scores : list of ndarray
        One array per metric.
    support : ndarray
        Weighted number of true samples.
    is_included : ndarray
        False where a label is in the table only because another group has it.
    """

    labels: list[Hashable]
    scores: list[Floats]
    support: Array
    is_included: Bools

    def to_long_format(self, metric_names: list[str]) -> tuple[Ints, Ints, dict[str, Array]]:
        """Return the group index, the label index and the values of each included cell."""
        group_indices, label_indices = np.nonzero(self.is_included)
        arrays = zip([*metric_names, "support"], [*self.scores, self.support], strict=True)
        columns = {name: values[self.is_included] for name, values in arrays}
        return group_indices, label_indices, columns


def compute_score(sums: LabeledTotals, options: Options) -> float | Floats:
    """Return the only metric of `options`: its average, or its value for each label."""
    if options.average is None:
        label_scores: Floats = compute_label_scores(sums, options).scores[0][0]
        return label_scores
    (group_scores,) = compute_averages(sums, options)
    return float(group_scores[0])


def compute_components(sums: LabeledTotals, options: Options) -> AveragedScores | PerLabelScores:
    """Return precision, recall, F-score and support, in scikit-learn's format."""
    if options.average is None:
        table = compute_label_scores(sums, options)
        precision, recall, f_score = table.scores
        return precision[0], recall[0], f_score[0], table.support[0]
    precision, recall, f_score = compute_averages(sums, options)
    return float(precision[0]), float(recall[0]), float(f_score[0]), None


def compute_label_scores(sums: LabeledTotals, options: Options) -> LabelScores:
    """Score the selected labels, or else those that the macro average of label sets covers."""
    totals = sums.totals
    check_group_weights(totals)
    occurring_indices = totals.label_sums.label
    average = evolve(options, average=None).make_average(sums.vocabulary, [occurring_indices])
    indices, vocabulary = options.index_selected_labels(sums.vocabulary)
    if indices is None:
        is_covered = average.is_class_or_supported(totals.label_sums.counts, occurring_indices)
        indices = _sort_covered_labels(vocabulary, average.n_listed, occurring_indices[is_covered])
    if totals.group_count * len(indices) > MAX_TABLE_CELLS:
        raise ValueError(
            f"A table of {totals.group_count:,} groups by {len(indices):,} labels is over the "
            f"limit of {MAX_TABLE_CELLS:,} rows. Select some with `labels`, or use an average."
        )

    average = evolve(average, labels=indices)
    label_sums = average.convert_to_unit_sums(totals.label_sums)
    counts = label_sums.to_dense(totals.group_count, len(indices))
    is_included = np.zeros(counts.support.shape, np.bool_)
    is_included[:, : average.n_listed] = True
    is_covered = average.is_class_or_supported(label_sums.counts, label_sums.label)
    is_included[label_sums.group[is_covered], label_sums.label[is_covered]] = True
    scores = [average.compute_unit_scores(counts, metric) for metric in options.metrics]
    options.warn_if_undefined(np.isnan(values[is_included]).any() for values in scores)

    is_weighted = totals.is_weighted or options.label_weight is not None
    return LabelScores(
        labels=list(map(vocabulary.labels.__getitem__, indices.tolist())),
        scores=[fill_undefined_scores(values, options.undefined_value) for values in scores],
        support=counts.support if is_weighted else counts.support.astype(np.int64),
        is_included=is_included,
    )


def find_covered_labels(batches: Sequence[LabeledBatch], options: Options) -> list[Hashable]:
    """Return the labels that occur in `batches`, except unknown labels that are only predicted."""
    first_batch = batches[0]
    indices = np.unique(np.concatenate([batch.find_occurring_classes() for batch in batches]))
    class_count = first_batch.make_average(options).n_classes
    if class_count is not None:
        true_classes = first_batch.true.indices
        if first_batch.class_indices is not None:
            true_classes = first_batch.class_indices.take(true_classes)
        indices = indices[(indices < class_count) | np.isin(indices, true_classes)]
    return list(map(first_batch.vocabulary.get_label, indices.tolist()))


def select_covered_labels(batches: Sequence[LabeledBatch], options: Options) -> Options:
    """Set `labels` to those of `compute_label_scores`, where the vocabulary also has others."""
    vocabulary = batches[0].vocabulary
    average = batches[0].make_average(options)
    if options.labels is not None or not (vocabulary.is_taxonomy or average.n_classes):
        return options
    listed_labels = vocabulary.classes[: vocabulary.count_averaged_classes(is_multiclass=False)]
    labels = dict.fromkeys([*listed_labels, *find_covered_labels(batches, options)])
    return evolve(options, labels=tuple(labels) or None)


def compute_sample_scores(
    batch: LabeledBatch, options: Options, credits: Credits | None = None
) -> Floats:
    """Return scores of shape (n_metrics, n_samples), with NaN where they are undefined."""
    if credits is None:
        credits = batch.compute_credits(options.matching)
    counts = batch.make_average(options).compute_sample_counts(credits)
    return np.array([measure(counts, metric) for metric in options.metrics])


def compute_sample_columns(dataset: Dataset, options: Options) -> dict[str, Floats]:
    """Return the score of each sample, by the name of each metric."""
    chunks = dataset.map_batches(partial(compute_sample_scores, options=options), options.matching)
    scores = apply_zero_division(np.hstack(list(chunks)), options)
    return dict(zip(options.metric_names, scores, strict=True))


def compute_hungarian_scores(dataset: Dataset, options: Options, mean_type: MeanType) -> Floats:
    """Return the Hungarian score of each sample."""
    chunks = dataset.map_batches(
        lambda batch: hungarian_rows(batch.true, batch.pred, batch.pairs, mean_type)
    )
    scores: Floats = apply_zero_division(np.concatenate(list(chunks))[None], options)[0]
    return scores


def apply_zero_division(scores: Floats, options: Options) -> Floats:
    """Apply `zero_division` to scores of shape (n_metrics, n_samples)."""
    options.warn_if_undefined(np.isnan(values).any() for values in scores)
    return fill_undefined_scores(scores, options.undefined_value)


def find_named_matches(
    batch: LabeledBatch, matching: Matching
) -> dict[str, tuple[Matches, LabelSets]]:
    """Return the matches and sets of the predicted ("forward") and true ("reverse") labels."""
    pred_matches, true_matches = batch.find_matches(matching)
    return {"forward": (pred_matches, batch.pred), "reverse": (true_matches, batch.true)}


def describe_empty_samples(totals: Totals, options: Options) -> list[str]:
    """Return a note on the samples whose F-score is undefined, if there are any."""
    _, defined_count, undefined_count = totals.sample_sums[options.f_metric].unweighted.sum(axis=1)
    if not undefined_count:
        return []
    return [
        f"{undefined_count:,.0f} of {defined_count + undefined_count:,.0f} samples have no true "
        f"and no predicted labels. In the samples average, each {options.zero_division_note}."
    ]


def describe_absent_labels(systems: Sequence[LabeledBatch], options: Options) -> list[str]:
    """Return a note on the labels that macro includes although they never occur, if any."""
    average = systems[0].make_average(evolve(options, average="macro"))
    occurring_indices = np.concatenate([batch.find_occurring_classes() for batch in systems])
    absent_count = average.count_absent_labels(occurring_indices)
    if not absent_count or isnan(options.undefined_value):
        return []
    return [format_absent_labels(absent_count)]


def _sort_covered_labels(
    vocabulary: Vocabulary, listed_count: int, occurring_indices: Ints
) -> Ints:
    """Return the listed and the occurring classes in order, then unknown labels sorted by name."""
    class_count = len(vocabulary.classes)
    is_covered = np.bincount(occurring_indices, minlength=class_count) > 0
    is_covered[:listed_count] = True
    unknown_positions = np.flatnonzero(is_covered[class_count:]).tolist()
    unknown_labels = [vocabulary.unknown_labels[position] for position in unknown_positions]
    unknown_indices = vocabulary.get_indices(sort_labels(unknown_labels))
    return np.append(np.flatnonzero(is_covered[:class_count]), unknown_indices)
