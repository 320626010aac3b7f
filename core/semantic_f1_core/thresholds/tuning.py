"""Find the thresholds that maximize an F-score."""

from __future__ import annotations

from itertools import chain, repeat
from math import isnan
from typing import NamedTuple

import numpy as np

from semantic_f1_core.arrays import Array, Bools, Floats, Ints, is_last_of_run, sum_by_key
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.scoring.average import Average
from semantic_f1_core.scoring.metrics import Counts, Metric
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.pairs import Pairs
from semantic_f1_core.thresholds.candidate_graph import CandidateGraph
from semantic_f1_core.thresholds.candidates import RankedCandidates
from semantic_f1_core.thresholds.cumulative_counts import compute_increments
from semantic_f1_core.thresholds.curves import compute_score_curve
from semantic_f1_core.thresholds.gains import Gains

# Limit on the passes over all labels, which bounds the run time if convergence is slow.
_MAX_PASSES = 10
# A threshold changes only if the score increases by more than this, not by rounding error.
_MIN_IMPROVEMENT = 1e-10
# The fraction of a sum that rounding error alone may leave of it after a subtraction.
_RESIDUE_TOLERANCE = 1e-10
# Scores within this distance of the maximum differ by rounding error, and are tied with it.
_TIE_TOLERANCE = 1e-13
# Scores are at least 0. An undefined one ranks below them, and an unattainable one lower still.
_UNDEFINED_SCORE = -1.0
_UNATTAINABLE_SCORE = -2.0

# Indices of the fields of `Counts`, where they are stacked in one array.
_N_SUMS = 4
_PREDICTED = 0
_PREDICTED_CREDIT = 1
_TRUE_CREDIT = 3


def find_best_global_threshold(candidates: RankedCandidates, metric: Metric) -> float:
    """Find the threshold, shared by all labels, that maximizes a metric.

    Parameters
    ----------
    candidates : RankedCandidates
        The scored labels, and the average to maximize.
    metric : Metric
        The metric to maximize.

    Returns
    -------
    float
        The highest optimal threshold. It is infinite if predicting no label is optimal.
    """
    curve = compute_score_curve(candidates, [metric])
    best_index = _find_best_index(curve.scores[0], curve.thresholds)
    if best_index == 0:
        return np.inf
    return float(curve.thresholds[best_index - 1])


def find_per_label_thresholds(
    true: LabelSets,
    scored: ScoredLabels,
    pairs: Pairs,
    metric: Metric,
    average: Average,
    initial_threshold: float,
) -> Floats:
    """Find a threshold for each label by coordinate ascent.

    Labels interact through recall, so they cannot be tuned independently. Each update sets the
    threshold of one label to its exact optimum given the others, if that increases the score. It
    affects only the samples that have a score for the label, and its cost is proportional to
    their number. The result need not be a global optimum.

    Parameters
    ----------
    true : LabelSets
        The true labels of each sample.
    scored : Scored
        The candidates of each sample, with their scores.
    pairs : Pairs
        Similarity between label indices.
    metric : Metric
        The metric to maximize.
    average : Average
        How scores are aggregated.
    initial_threshold : float
        The threshold from which every label starts.

    Returns
    -------
    ndarray of shape (n_labels,)
        The thresholds. Infinity means that it is best not to predict the label.
    """
    graph = CandidateGraph(true, scored, pairs, average.n_labels, initial_threshold)
    optimizer = _CoordinateAscent(graph, metric, average)
    thresholds = np.full(average.n_labels, initial_threshold)
    scored_labels = np.flatnonzero(np.diff(graph.label_offsets)).tolist()
    n_converged = 0  # Labels that are known to be optimal since the last change.
    for label in chain.from_iterable(repeat(scored_labels, _MAX_PASSES)):
        n_predicted = optimizer.optimize_label(label)
        if n_predicted is None:
            n_converged += 1
        else:
            n_converged = 1
            last_predicted = graph.label_offsets[label] + n_predicted - 1
            thresholds[label] = graph.scores[last_predicted] if n_predicted else np.inf
        if n_converged == len(scored_labels):
            break
    return thresholds


def _find_best_index(scores: Floats, thresholds: Array) -> int:
    """Return the first index of the maximum of `scores`.

    `scores[0]` is the score with no prediction, and `scores[i + 1]` that at `thresholds[i]`.
    """
    objective = np.where(np.isnan(scores), _UNDEFINED_SCORE, scores)
    if len(thresholds) and thresholds[0] == np.inf:
        objective[0] = _UNATTAINABLE_SCORE  # No threshold excludes an infinite candidate score.
    return int(np.argmax(objective >= objective.max() - _TIE_TOLERANCE))


class _LabelSteps(NamedTuple):
    """The changes to the sums of units that the candidates of one label cause.

    Attributes
    ----------
    units : LabelSets
        One row per affected unit, which repeats the unit's index for each of its steps.
    ranks : ndarray of shape (n_steps,)
        Rank, within the label, of the candidate that causes each step.
    increments : ndarray of shape (4, n_steps)
        What each step adds to the four sums.
    """

    units: LabelSets
    ranks: Ints
    increments: Floats

    def sum_increments(self, n_predicted: int) -> Floats:
        """Sum the increments of the top `n_predicted` candidates, for each affected unit."""
        is_applied = self.ranks < n_predicted
        return np.add.reduceat(self.increments * is_applied, self.units.offsets[:-1], axis=1)


class _CoordinateAscent:
    """Maintain the four sums of each unit while thresholds are optimized one label at a time."""

    def __init__(self, graph: CandidateGraph, metric: Metric, average: Average) -> None:
        self._graph = graph
        self._metric = metric
        self._average = average
        initial_counts, self._is_in_mean = average.compute_initial_counts(graph.true)
        self._mean = average.make_incremental_mean(initial_counts, self._is_in_mean)
        n_units = len(self._is_in_mean)

        self._candidate_units, self._candidate_weights = self._assign_units_and_weights(
            graph.sample_indices, graph.labels
        )
        self._true_units, self._true_weights = self._assign_units_and_weights(
            graph.true.row_indices, graph.true.indices
        )

        # Shape (n_units, 4), so that the sums of a unit are contiguous in memory.
        self._sums = np.column_stack(initial_counts)
        predicted_weights = self._candidate_weights * graph.is_predicted
        self._sums[:, _PREDICTED] = sum_by_key(self._candidate_units, predicted_weights, n_units)
        self._sums[:, _PREDICTED_CREDIT] = sum_by_key(
            self._candidate_units, predicted_weights * graph.candidate_credit, n_units
        )
        self._sums[:, _TRUE_CREDIT] = sum_by_key(
            self._true_units, self._true_weights * graph.top_two_credits[:, 0], n_units
        )
        has_predictions = sum_by_key(self._candidate_units, graph.is_predicted, n_units) > 0
        is_in_mean = self._is_in_mean | has_predictions
        all_units = np.arange(n_units)
        contributions = self._compute_mean_contributions(self._sums.T, all_units, is_in_mean)
        self._totals = contributions.sum(axis=1)

        # A label need not be optimized again until a unit that it contributes to has changed.
        self._iteration = 0
        self._unit_changed_at = np.zeros(n_units, np.intp)
        self._label_optimized_at = np.full(average.n_labels, -1)

    def optimize_label(self, label: int) -> int | None:
        """Set the threshold of `label` to its optimum, given those of the other labels.

        Return the new number of its predicted candidates, or None if nothing changes.
        """
        graph = self._graph
        candidates, edges = graph.get_label_slices(label)
        true_units = self._true_units.take(graph.edge_true_entries[edges])
        if self._is_up_to_date(label, self._candidate_units[candidates], true_units):
            return None

        n_current = int(np.count_nonzero(graph.is_predicted[candidates]))
        steps = self._build_label_count_increments(
            candidates, self._compute_label_credit_gains(candidates, edges, true_units)
        )
        affected_units = steps.units.indices.take(steps.units.offsets[:-1])

        # The sums of the affected units if the label is never predicted.
        current_sums = self._sums.take(affected_units, axis=0).T
        base_sums = np.subtract(current_sums, steps.sum_increments(n_current), order="C")
        base_sums *= base_sums > _RESIDUE_TOLERANCE * current_sums

        # Column n holds the totals of the mean if the top n candidates are predicted.
        candidate_scores = graph.scores[candidates]
        totals = self._compute_mean_sums_per_cutoff(
            steps, affected_units, base_sums, len(candidate_scores)
        )
        totals += (self._totals - totals[:, n_current])[:, None]

        scores = self._mean.compute_mean(totals)
        current_score = scores[n_current]
        scores[1:][~is_last_of_run(candidate_scores)] = -np.inf  # No threshold splits a tie.
        n_best = _find_best_index(scores, candidate_scores)
        self._iteration += 1
        self._label_optimized_at[label] = self._iteration
        score_bound = _UNDEFINED_SCORE if isnan(current_score) else current_score + _MIN_IMPROVEMENT
        if not scores[n_best] > score_bound:
            return None

        self._sums[affected_units] = (base_sums + steps.sum_increments(n_best)).T
        self._unit_changed_at[affected_units] = self._iteration
        self._unit_changed_at[true_units] = self._iteration
        self._totals = totals[:, n_best]
        graph.set_predictions(candidates, edges, n_best)
        return n_best

    def _assign_units_and_weights(self, sample_indices: Ints, labels: Ints) -> tuple[Ints, Floats]:
        """Return the unit of each entry, and its weight in the sums of that unit."""
        average = self._average
        weights = average.compute_weights_in_unit(sample_indices, labels)
        units = average.assign_units(sample_indices, labels)
        if average.is_per_label:
            # An unselected label must not add a unit to the mean, so use one that is in it.
            fallback_unit = self._is_in_mean.argmax() if len(self._is_in_mean) else 0
            units[average.selected_positions.take(labels) < 0] = fallback_unit
        if weights is None:
            weights = np.ones(len(sample_indices))
        return units, weights

    def _is_up_to_date(self, label: int, candidate_units: Ints, true_units: Ints) -> bool:
        """Return whether the optimum of `label` cannot have changed since it was computed."""
        # Without a fixed total, any unit can change the denominator of the mean.
        if self._mean.fixed_total_weight is None:
            return False
        last_change = self._unit_changed_at.take(np.append(candidate_units, true_units)).max()
        return bool(last_change <= self._label_optimized_at[label])

    def _compute_label_credit_gains(
        self, candidates: slice, edges: slice, true_units: Ints
    ) -> Gains:
        """Return the nonzero weighted gains of one label, by candidate rank and target unit."""
        graph = self._graph
        true_entries = graph.edge_true_entries[edges]
        amounts = graph.compute_marginal_gains(edges) * self._true_weights.take(true_entries)
        ranks = graph.edge_candidates[edges] - candidates.start
        return Gains(ranks, true_units, amounts).take(amounts.nonzero()[0])

    def _build_label_count_increments(self, candidates: slice, gains: Gains) -> _LabelSteps:
        """Make a step for each candidate of one label, and for each gain in another unit."""
        units = self._candidate_units[candidates]
        weights = self._candidate_weights[candidates]
        n_candidates = len(units)
        is_cross_unit = gains.targets != units.take(gains.candidates)
        cross_indices = is_cross_unit.nonzero()[0]
        order = np.lexsort(
            (gains.candidates.take(cross_indices), gains.targets.take(cross_indices))
        )
        cross_gains = gains.take(cross_indices.take(order))

        increments = np.zeros((_N_SUMS, n_candidates + len(cross_indices)))
        increments[_PREDICTED, :n_candidates] = weights
        increments[_PREDICTED_CREDIT, :n_candidates] = (
            weights * self._graph.candidate_credit[candidates]
        )
        increments[_TRUE_CREDIT, :n_candidates] = sum_by_key(
            gains.candidates, gains.amounts * ~is_cross_unit, n_candidates
        )
        increments[_TRUE_CREDIT, n_candidates:] = cross_gains.amounts

        ranks = np.append(np.arange(n_candidates), cross_gains.candidates)
        step_units = np.append(units, cross_gains.targets)
        offsets = np.append(0, is_last_of_run(step_units).nonzero()[0] + 1)
        return _LabelSteps(LabelSets(offsets, step_units), ranks, increments)

    def _compute_mean_sums_per_cutoff(
        self, steps: _LabelSteps, affected_units: Ints, base_sums: Floats, n_candidates: int
    ) -> Floats:
        """Compute what the top n candidates of a label add to the totals of the mean, for each n.

        `base_sums` has shape (4, n_affected_units), and the result (n_terms, 1 + n_candidates).
        """
        n_steps = len(steps.ranks)
        first_steps = steps.units.offsets[:-1]
        step_rows = steps.units.row_indices
        cumulative = np.zeros((_N_SUMS, n_steps + 1))
        steps.increments.cumsum(axis=1, out=cumulative[:, 1:])
        step_sums = cumulative[:, 1:] - cumulative.take(first_steps.take(step_rows), axis=1)
        step_sums += base_sums.take(step_rows, axis=1)

        # Score the affected units before any step, and after each step, in one call.
        is_in_mean = np.append(self._is_in_mean.take(affected_units), np.ones(n_steps, np.bool_))
        terms = self._compute_mean_contributions(
            np.hstack([base_sums, step_sums]),
            np.append(affected_units, steps.units.indices),
            is_in_mean,
        )
        n_affected = len(affected_units)
        increments = compute_increments(steps.units, terms[:, :n_affected], terms[:, n_affected:])
        by_rank = np.array(
            [sum_by_key(steps.ranks + 1, row, n_candidates + 1) for row in increments]
        )
        return by_rank.cumsum(axis=1)

    def _compute_mean_contributions(self, sums: Floats, units: Ints, is_in_mean: Bools) -> Floats:
        """Return what `units` add to `_totals`, given `sums` of shape (4, len(units))."""
        scores = self._average.compute_unit_scores(Counts(*sums), self._metric)
        return self._mean.compute_mean_contributions(scores, units, is_in_mean)
