"""The scores of many systems, on all samples or in each group."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from itertools import chain
from typing import Any, cast

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Floats, Ints
from semantic_f1_core.statistics.estimates import Estimate, combine_groups
from semantic_f1_score._checks import format_value
from semantic_f1_score._options import Options
from semantic_f1_score._pipeline import LabeledBatch, compute_averages, sum_batch
from semantic_f1_score._results import describe_absent_labels
from semantic_f1_score._types import AverageName, LabelList
from semantic_f1_score.analysis._baselines import Baselines
from semantic_f1_score.analysis._padding import compute_labels_per_sample, score_two_sided
from semantic_f1_score.analysis._systems import (
    estimate_system,
    merge_group_notes,
    split_samples_by_group,
)


@frozen(eq=False)
class SystemScores:
    """The scores of all systems on one group of samples.

    Attributes
    ----------
    estimates : list of Estimate
        One per system.
    reference_scores : dict of str to ndarray of shape (n_systems,)
        The hard score and the baselines' scores.
    padding_scores : dict of str to ndarray of shape (n_systems,)
        The F-score under two-sided counting, and the numbers of labels per sample.
    notes : list of str
        Caveats to print below the table.
    title_prefix : str
        Prefix of the table's title.
    """

    estimates: list[Estimate]
    reference_scores: dict[str, Floats]
    padding_scores: dict[str, Floats]
    notes: list[str]
    title_prefix: str = ""


def score_systems(
    systems: list[list[LabeledBatch]], options: Options, clusters: Ints, has_baselines: bool | None
) -> SystemScores:
    """Score each system, which has one batch per run. `has_baselines` is as in `Baselines`."""
    batches = list(chain.from_iterable(systems))
    baselines = Baselines(batches, options, [cast(AverageName, options.average)], has_baselines)
    hard_options = evolve(options.disable_warnings(), metrics=(options.f_metric,))

    def score_references(batch: LabeledBatch) -> dict[str, Floats]:
        """Return the hard score and the baseline scores of one run."""
        hard_sums = sum_batch(batch.remove_partial_credit(), hard_options)
        (hard_scores,) = compute_averages(hard_sums, hard_options)
        return {"hard": hard_scores, **baselines.compute_scores(batch)}

    references_by_system = []
    for run_batches in systems:
        references_by_run = [score_references(batch) for batch in run_batches]
        references_by_system.append(_reduce_columns(references_by_run, _average_arrays))
    reference_scores = _reduce_columns(references_by_system, np.hstack)
    notes = baselines.describe_approximations()
    if options.average == "macro":
        notes += describe_absent_labels(batches, options)
    empty_count = np.count_nonzero(batches[0].true.sizes == 0)
    if options.average == "samples" and empty_count:
        notes.append(
            f"{empty_count:,} samples have no true labels. An empty prediction for one of them "
            f"{options.zero_division_note}."
        )

    # A label that a system never predicts has no precision, which does not affect its F-score.
    options = evolve(options, warn_for=(options.f_metric,))
    estimates = [estimate_system(runs, options, clusters) for runs in systems]
    padding_scores = {
        "two_sided": np.array([score_two_sided(estimate, options) for estimate in estimates]),
        "labels_per_row": np.array([_compute_mean_prediction_size(runs) for runs in systems]),
        "in_gold": np.full(len(systems), compute_labels_per_sample(batches[0], batches[0].true)),
    }
    return SystemScores(estimates, reference_scores, padding_scores, notes)


def _compute_mean_prediction_size(runs: list[LabeledBatch]) -> float:
    """Return the number of predicted labels per sample, as the mean over the runs."""
    return float(np.mean([compute_labels_per_sample(batch, batch.pred) for batch in runs]))


def score_groups(
    systems: list[list[LabeledBatch]],
    options: Options,
    clusters: Ints,
    group_indices: Ints,
    group_keys: list[Hashable],
    labels_by_group: Mapping[Any, LabelList] | None,
    has_baselines: bool | None,
) -> dict[Hashable, SystemScores]:
    """Score the systems in each group, in the sorted order of the keys."""
    scores_by_group = {}
    for key, sample_indices in split_samples_by_group(group_indices, group_keys).items():
        if labels_by_group is not None and key not in labels_by_group:
            raise ValueError(f"`labels` has no list for the group {format_value(key)}. Add one.")
        group_systems = [[batch.take_samples(sample_indices) for batch in runs] for runs in systems]
        batch = group_systems[0][0]
        has_several_clusters = np.ptp(clusters[sample_indices]) > 0
        if not has_several_clusters or not batch.sum_weights().all():
            raise ValueError(
                f"The group {format_value(key)} of `by` needs two samples or clusters, and a "
                "positive weight, for a variance. Merge it into another group, or drop it."
            )

        group_options = options
        if labels_by_group is not None:
            group_options = evolve(options, labels=labels_by_group[key])
        is_per_label = options.average in ("macro", "weighted")
        if group_options.labels is None and is_per_label and len(batch.true.indices):
            batch.vocabulary.check_labels_are_classes()
            true_classes = evolve(batch, pred=batch.true).find_occurring_classes().tolist()
            group_options = evolve(options, labels=map(batch.vocabulary.get_label, true_classes))
        scores = score_systems(
            group_systems, group_options, clusters[sample_indices], has_baselines
        )
        scores_by_group[key] = evolve(scores, title_prefix=f"{key}: ")
    return scores_by_group


def average_groups(scores_by_group: Mapping[Hashable, SystemScores]) -> SystemScores:
    """Return the unweighted mean over the groups."""
    groups = list(scores_by_group.values())
    estimates_by_system = zip(*(group.estimates for group in groups), strict=True)
    return SystemScores(
        estimates=list(map(combine_groups, estimates_by_system)),
        reference_scores=_reduce_columns(
            [group.reference_scores for group in groups], _average_arrays
        ),
        padding_scores=_reduce_columns([group.padding_scores for group in groups], _average_arrays),
        notes=merge_group_notes({key: group.notes for key, group in scores_by_group.items()}),
        title_prefix=f"Mean of {len(groups):,} groups: ",
    )


def _reduce_columns(
    tables: list[dict[str, Floats]], combine: Callable[[list[Floats]], Floats]
) -> dict[str, Floats]:
    """Combine each column of `tables`, which all have the same columns."""
    return {name: combine([table[name] for table in tables]) for name in tables[0]}


def _average_arrays(arrays: list[Floats]) -> Floats:
    """Return the elementwise mean."""
    mean: Floats = np.mean(arrays, axis=0)
    return mean
