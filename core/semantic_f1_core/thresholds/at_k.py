"""Precision, recall and F of the k highest-ranked labels of each sample."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from attrs import evolve

from semantic_f1_core.arrays import Floats, Ints, MapFunction
from semantic_f1_core.batch import Batch
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.scoring.average import Average
from semantic_f1_core.scoring.metrics import Metric
from semantic_f1_core.similarity.pairs import ExtendedSimilarity
from semantic_f1_core.thresholds.candidates import RankedCandidates
from semantic_f1_core.thresholds.curves import ScoreCurve, compute_score_curve


def compute_scores_at_k(
    batch: Batch,
    scored: ScoredLabels,
    average: Average,
    metrics: Sequence[Metric],
    k_values: Ints,
    *,
    divide_by_k: bool = False,
    map_function: MapFunction = map,
) -> ScoreCurve:
    """Score the top k labels of each sample, for each k.

    A label of rank r gets the score -r, so the top k are the labels at the threshold -k.

    Parameters
    ----------
    batch : Batch
        The true labels and the similarity. Ignored labels are removed after ranking.
    scored : Scored
        Scores of at most `k_values[-1]` labels per sample.
    average : Average
        How scores are aggregated.
    metrics : sequence of Metric
        Precision, recall and any further metrics.
    k_values : ndarray of shape (n_k,)
        Ascending numbers of labels.
    divide_by_k : bool, default=False
        Whether a sample with fewer than k labels is padded with false positives. Requires the
        samples or micro average, without label weights or ignored labels.
    map_function : callable, default=map
        Applies a function to chunks of work, possibly in threads.

    Returns
    -------
    ScoreCurve
        `thresholds` is `k_values`, and `scores` and `predicted_counts` have one value per k.
    """
    ranked = batch.remove_ignored_scores(
        ScoredLabels(scored.label_sets, -1.0 - scored.compute_entry_ranks())
    )
    pairs = batch.pairs
    if divide_by_k:
        max_k = int(k_values[-1])
        ranked = _pad_rankings(ranked, max_k, average.n_labels)
        pairs = ExtendedSimilarity(pairs, max(average.n_labels, 1))
        average = evolve(average, n_labels=average.n_labels + max_k, class_indices=None)

    curve = compute_score_curve(
        RankedCandidates(batch.true, ranked, pairs, average, map_function), metrics
    )
    point_indices = np.searchsorted(-curve.thresholds, k_values, side="right")
    return ScoreCurve(
        thresholds=k_values,
        scores=[scores.take(point_indices) for scores in curve.scores],
        predicted_counts=curve.predicted_counts.take(point_indices),
        average_precision=curve.average_precision,
    )


def compute_top_k_scores(
    batch: Batch, average: Average, metrics: Sequence[Metric], fixed_size: int | None = None
) -> Floats:
    """Score predictions that are already limited to the top k, without ranking them.

    For one k, this is much faster than `compute_scores_at_k`.

    Parameters
    ----------
    batch : Batch
        The samples, with at most k predicted labels each.
    average : Average
        The average to compute.
    metrics : sequence of Metric
        The metrics to compute.
    fixed_size : int, default=None
        If set, every sample counts as having this many predictions. The average must be samples or
        micro, over all labels with equal weights.

    Returns
    -------
    scores : ndarray of shape (n_metrics, 1)
        The average of each metric.
    """
    sums = average.unit_sums(batch.compute_credits("best"))
    if fixed_size is not None:
        samples_per_unit = (
            np.ones(len(sums.label)) if average.is_per_sample else batch.sum_weights()
        )
        sums = evolve(sums, counts=sums.counts._replace(predicted=fixed_size * samples_per_unit))
    return np.array(
        [average.whole_mean(sums, metric).mean(average.zero_division) for metric in metrics]
    )


def _pad_rankings(ranked: ScoredLabels, k: int, label_count: int) -> ScoredLabels:
    """Pad each sample to `k` labels with indices from `label_count`, which match nothing."""
    sample_count = len(ranked.label_sets)
    labels = np.tile(label_count + np.arange(k), (sample_count, 1))
    ranks = (-1 - ranked.scores).astype(np.intp)
    labels[ranked.label_sets.row_indices, ranks] = ranked.label_sets.indices
    scores = np.tile(-1.0 - np.arange(k), sample_count)
    return ScoredLabels.from_sizes(np.full(sample_count, k), labels.ravel(), scores)
