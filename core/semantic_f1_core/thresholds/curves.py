"""Scores at every distinct threshold.

The change that each candidate makes to the mean is stored at its position, one chunk at a time. The
cumulative sum of those changes is the curve, so peak memory is little more than the result.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Floats, iter_chunk_slices, sum_by_key
from semantic_f1_core.scoring.average import Average
from semantic_f1_core.scoring.means import IncrementalMean, MeanSums, fill_undefined_scores
from semantic_f1_core.scoring.metrics import PRECISION, RECALL, Counts, Metric
from semantic_f1_core.thresholds.candidates import CandidateChunk, RankedCandidates
from semantic_f1_core.thresholds.cumulative_counts import CumulativeCounts, compute_increments

# Limits memory: metrics that together need more increments than this use separate passes.
_MAX_INCREMENTS_PER_PASS = 200_000_000
# Totals are converted to means in chunks of this many positions, to bound temporary arrays.
_MEAN_CHUNK_SIZE = 1 << 20


@frozen(eq=False)
class ScoreCurve:
    """Metrics as a function of the threshold.

    Attributes
    ----------
    thresholds : ndarray of shape (n_thresholds,)
        The distinct candidate scores, in descending order.
    scores : list of ndarray of shape (1 + n_thresholds,)
        For each metric, its value when no label is predicted, and then at each threshold.
    predicted_counts : ndarray of shape (1 + n_thresholds,)
        Weighted number of predicted labels at the same points.
    average_precision : float
        Area under the precision-recall curve. 0 unless those are the first two metrics.
    """

    thresholds: Array
    scores: list[Floats]
    predicted_counts: Floats
    average_precision: float


def compute_score_curve(candidates: RankedCandidates, metrics: Sequence[Metric]) -> ScoreCurve:
    """Compute the average of each metric at every distinct threshold.

    Parameters
    ----------
    candidates : RankedCandidates
        The scored labels, and the average to compute.
    metrics : sequence of Metric
        The metrics. Average precision requires the first two to be precision and recall.

    Returns
    -------
    ScoreCurve
        Its average precision is the mean of the units' average precisions.
    """
    average = candidates.average
    initial_counts = candidates.initial_counts
    is_in_mean = candidates.is_in_mean
    mean = average.make_incremental_mean(initial_counts, is_in_mean)
    units = np.arange(len(is_in_mean))
    initial_totals = []
    for metric in metrics:
        initial_scores = average.compute_unit_scores(initial_counts, metric)
        contributions = mean.compute_mean_contributions(initial_scores, units, is_in_mean)
        initial_totals.append(contributions.sum(axis=1))
    n_terms = len(initial_totals[0])
    metrics_per_pass = _MAX_INCREMENTS_PER_PASS // (n_terms * (candidates.n_candidates + 1))

    scores = []
    for metric_slice in iter_chunk_slices(len(metrics), metrics_per_pass):
        increments, areas = _compute_contribution_increments(
            candidates, mean, metrics, metric_slice, n_terms
        )
        for totals in initial_totals[metric_slice]:
            # `pop` releases each array as soon as it has been used.
            scores.append(
                _accumulate_means_over_thresholds(candidates, mean, totals, increments.pop(0))
            )

    # Average precision covers the units that are in the mean before any prediction: those that
    # are always included, and those with true labels.
    weights = None if mean.weights is None else mean.weights[is_in_mean]
    area_sums = MeanSums.from_scores(
        _convert_areas_to_average_precision(areas, initial_counts)[is_in_mean], weights
    )
    return ScoreCurve(
        thresholds=candidates.get_thresholds(),
        scores=scores,
        predicted_counts=candidates.count_predicted_labels(),
        average_precision=area_sums.mean(average.zero_division).item(),
    )


def _accumulate_means_over_thresholds(
    candidates: RankedCandidates, mean: IncrementalMean, initial_totals: Floats, increments: Floats
) -> Floats:
    """Return the mean initially and at each threshold. This overwrites `increments`."""
    increments[:, 0] = initial_totals
    totals = increments.cumsum(axis=1, out=increments)
    for positions in iter_chunk_slices(candidates.n_candidates + 1, _MEAN_CHUNK_SIZE):
        mean.compute_mean(totals[:, positions]).clip(0.0, 1.0, out=totals[0, positions])
    means = candidates.select_at_thresholds(totals[0])
    # A view would keep the other rows of `totals` in memory.
    return means if len(totals) == 1 else means.copy()


def _compute_contribution_increments(
    candidates: RankedCandidates,
    mean: IncrementalMean,
    metrics: Sequence[Metric],
    metric_slice: slice,
    n_terms: int,
) -> tuple[list[Floats], Floats]:
    """Compute what each position adds to the terms of `mean`, and each unit's area.

    The first result has an array of shape (n_terms, 1 + n_candidates) for each metric in
    `metric_slice`. The second is the area under the precision-recall curve of each unit.
    """
    n_units = len(candidates.is_in_mean)
    units = np.arange(n_units)
    areas = np.zeros(n_units)
    increments = [np.zeros((n_terms, candidates.n_candidates + 1)) for _ in metrics[metric_slice]]

    def process_chunk(chunk: CandidateChunk) -> tuple[slice, Floats | float]:
        """Write the chunk's part of `increments`, and return its units and their areas."""
        steps = chunk.counts.steps
        chunk_units = units[chunk.units]
        initial_scores, step_scores = _compute_cumulative_unit_scores(
            chunk.counts, candidates.average, metrics
        )
        step_units = chunk_units.repeat(steps.sizes)
        for output, initial, cumulative in zip(
            increments, initial_scores[metric_slice], step_scores[metric_slice], strict=True
        ):
            initial_terms = mean.compute_mean_contributions(initial, chunk_units, chunk.is_in_mean)
            step_terms = mean.compute_mean_contributions(cumulative, step_units)
            _store_sums_in_score_order(
                chunk, compute_increments(steps, initial_terms, step_terms), output
            )
        if tuple(metrics[:2]) != (PRECISION, RECALL):
            return chunk.units, 0.0
        return chunk.units, _compute_precision_recall_areas(chunk, initial_scores, step_scores)

    for unit_slice, chunk_areas in candidates.map_function(process_chunk, candidates.iter_chunks()):
        areas[unit_slice] += chunk_areas
    return increments, areas


def _store_sums_in_score_order(chunk: CandidateChunk, step_values: Floats, output: Floats) -> None:
    """Write the sum of `step_values` for each position p of `chunk` to `output[:, 1 + p]`."""
    positions = chunk.positions
    for output_row, values in zip(output[:, 1:], step_values, strict=True):
        if isinstance(positions, slice):  # One candidate can cause steps in several units.
            n_positions = positions.stop - positions.start
            output_row[positions] = sum_by_key(chunk.counts.steps.indices, values, n_positions)
        else:
            output_row[positions] = values


def iter_label_curves(
    candidates: RankedCandidates, metrics: Sequence[Metric]
) -> Iterator[ScoreCurve]:
    """Compute a separate curve for each selected label.

    Parameters
    ----------
    candidates : RankedCandidates
        The scored labels. The units of their average must be labels.
    metrics : sequence of Metric
        Precision, recall and any further metrics.

    Yields
    ------
    ScoreCurve
        The curve of each selected label, in order, at the thresholds where its sums change.
    """
    (chunk,) = candidates.iter_chunks(single_chunk=True)
    counts = chunk.counts
    zero_division = candidates.average.zero_division
    initial_scores, step_scores = _compute_cumulative_unit_scores(
        counts, candidates.average, metrics
    )
    areas = _compute_precision_recall_areas(chunk, initial_scores, step_scores)
    areas = fill_undefined_scores(
        _convert_areas_to_average_precision(areas, counts.initial), zero_division
    )

    is_last = counts.is_last_of_tie(chunk.scores)
    offsets = counts.steps.select_entries(is_last).offsets
    thresholds = chunk.scores[is_last]
    # Both arrays have a row for each metric, and a last row for the number of predicted labels.
    initial_values = fill_undefined_scores(
        np.array([*initial_scores, counts.initial.predicted]), zero_division
    )
    point_values = np.array([*step_scores, counts.cumulative.predicted])[:, is_last]
    point_values = fill_undefined_scores(point_values, zero_division)
    for unit, average_precision in enumerate(areas.tolist()):
        points = slice(offsets[unit], offsets[unit + 1])
        values = np.concatenate([initial_values[:, unit, None], point_values[:, points]], axis=1)
        yield ScoreCurve(thresholds[points], list(values[:-1]), values[-1], average_precision)


def _compute_precision_recall_areas(
    chunk: CandidateChunk, initial_scores: list[Floats], step_scores: list[Floats]
) -> Floats:
    """Return each unit's area, from scores whose first two metrics are precision and recall."""
    return chunk.counts.compute_pr_areas(
        precision=step_scores[0],
        initial_recall=initial_scores[1],
        recall=step_scores[1],
        step_scores=chunk.scores,
    )


def _convert_areas_to_average_precision(areas: Floats, initial_counts: Counts) -> Floats:
    """Clip `areas` to 1, and set those of units without support to NaN (undefined)."""
    return np.where(initial_counts.support > 0, np.minimum(areas, 1.0), np.nan)


def _compute_cumulative_unit_scores(
    counts: CumulativeCounts, average: Average, metrics: Sequence[Metric]
) -> tuple[list[Floats], list[Floats]]:
    """Compute each metric for each unit before any step, and then after each step."""
    initial_scores = [average.compute_unit_scores(counts.initial, metric) for metric in metrics]
    step_scores = [average.compute_unit_scores(counts.cumulative, metric) for metric in metrics]
    return initial_scores, step_scores
