"""All candidates in order of descending score, and their cumulative sums in chunks.

The *position* of a candidate is its index in that order.
"""

from __future__ import annotations

from collections.abc import Iterator
from copy import copy
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import (
    Array,
    Bools,
    Floats,
    Ints,
    MapFunction,
    compute_offsets,
    downcast_integers,
    is_last_of_run,
    iter_row_slices_by_entries,
    sum_by_key,
)
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.scoring.average import Average
from semantic_f1_core.scoring.metrics import Counts
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.pairs import Pairs
from semantic_f1_core.sorting import argsort_descending, argsort_integer_keys
from semantic_f1_core.thresholds.cumulative_counts import CumulativeCounts
from semantic_f1_core.thresholds.gains import Gains, compute_credits_and_gains

# Base number of candidates per chunk, which bounds the size of temporary arrays.
CHUNK_STEPS = 1 << 15
# Threads are used above this multiple of `CHUNK_STEPS`, when there are several chunks to share.
_THREADING_FACTOR = 4
# A chunk of samples has this multiple of `CHUNK_STEPS`: matching groups samples by shape, which
# is efficient only for many samples at a time.
_SAMPLE_CHUNK_FACTOR = 2
# A chunk of positions has a fixed cost per unit. To amortize it, the chunk has the target number
# of steps per unit up to a multiple of `CHUNK_STEPS`, and in any case the minimum number.
_TARGET_STEPS_PER_UNIT = 200
_MAX_POSITION_CHUNK_FACTOR = 8
_MIN_STEPS_PER_UNIT = 4


@frozen(eq=False)
class CandidateChunk:
    """The cumulative sums of a range of samples or of a range of positions.

    Attributes
    ----------
    counts : CumulativeCounts
        The sums of each unit in `units` after each of its steps.
    units : slice
        The range of units.
    is_in_mean : ndarray of shape (n_chunk_units,)
        Whether each unit was in the mean before this chunk.
    scores : ndarray of shape (n_steps,)
        Score of the candidate that causes each step.
    positions : ndarray of shape (n_steps,), or slice
        Position of that candidate. A slice is a range of positions, and `counts.steps.indices`
        is then relative to its start.
    """

    counts: CumulativeCounts
    units: slice
    is_in_mean: Bools
    scores: Array
    positions: Ints | slice


class _MatchedCandidates(NamedTuple):
    """The candidates of some samples, each sample's by descending score, with weighted credits."""

    ranked: LabelSets
    positions: Ints
    weights: Array
    credit: Floats
    gains: Gains


class _UnitIncrements(NamedTuple):
    """Each candidate's unit, weight and weighted credit, and gains whose targets are units."""

    units: Array
    weights: Array
    credit: Floats
    gains: Gains


class RankedCandidates:
    """The scored labels of all samples, sorted by descending score.

    Parameters
    ----------
    true : LabelSets
        The true labels of each sample.
    scored : Scored
        The candidates of each sample, with their scores.
    pairs : Pairs
        Similarity between label indices.
    average : Average
        Defines the units and weights.
    map_function : callable, default=map
        Applies a function to chunks of work, possibly in threads.

    Attributes
    ----------
    average : Average
        Defines the units and weights.
    n_candidates : int
        Number of candidates in all samples.
    map_function : callable
        The argument, or the built-in `map` if there are few candidates.
    initial_counts : Counts
        The sums when no label is predicted, with shape (n_units,).
    is_in_mean : ndarray of shape (n_units,)
        Whether each unit is in the mean when no label is predicted.
    """

    def __init__(
        self,
        true: LabelSets,
        scored: ScoredLabels,
        pairs: Pairs,
        average: Average,
        map_function: MapFunction = map,
    ) -> None:
        self.average = average
        self.n_candidates = len(scored.scores)
        is_large = self.n_candidates > _THREADING_FACTOR * CHUNK_STEPS
        self.map_function = map_function if is_large else map
        self.initial_counts, self.is_in_mean = average.compute_initial_counts(true)
        self._true = true
        self._pairs = pairs

        # Indices that are stored for every candidate use the smallest sufficient dtype.
        label_indices = downcast_integers(scored.label_sets.indices, average.n_labels)
        self._label_sets = LabelSets(scored.label_sets.offsets, label_indices)
        order = argsort_descending(scored.scores)
        self._sorted_scores = scored.scores.take(order)
        self._is_last_of_tie = is_last_of_run(self._sorted_scores)
        self._positions = np.empty(self.n_candidates, np.min_scalar_type(self.n_candidates))
        self._positions[order] = np.arange(self.n_candidates, dtype=self._positions.dtype)

    def replace_average(self, average: Average) -> RankedCandidates:
        """Return a shallow copy that uses `average`, without sorting again."""
        result = copy(self)
        result.average = average
        result.initial_counts, result.is_in_mean = average.compute_initial_counts(self._true)
        return result

    def get_thresholds(self) -> Array:
        """Return the distinct scores in descending order, with shape (n_thresholds,)."""
        if self._is_last_of_tie.all():
            return self._sorted_scores
        return self._sorted_scores[self._is_last_of_tie]

    def select_at_thresholds(self, values: Floats) -> Floats:
        """Reduce values per position to values per distinct threshold.

        Parameters
        ----------
        values : ndarray of shape (1 + n_candidates,)
            An initial value, then the value after each position.

        Returns
        -------
        ndarray of shape (1 + n_thresholds,)
            The initial value, then the value after the last candidate with each score.
        """
        if self._is_last_of_tie.all():
            return values
        selected: Floats = values[np.append(True, self._is_last_of_tie)]
        return selected

    def count_predicted_labels(self) -> Floats:
        """Return the weighted number of predicted labels: 0, then one value per threshold."""
        counts = np.ones(self.n_candidates + 1)
        counts[0] = 0
        micro = evolve(self.average, kind="micro")
        if micro.sample_weight is not None or micro.effective_label_weights is not None:
            for samples in self._iter_sample_slices():
                label_sets = self._label_sets.slice_rows(samples)
                positions = self._positions[self._label_sets.get_entry_slice(samples)]
                counts[1:][positions] = micro.compute_weights_in_unit(
                    label_sets.row_indices + samples.start, label_sets.indices
                )
        return self.select_at_thresholds(counts.cumsum(out=counts))

    def iter_chunks(self, *, single_chunk: bool = False) -> Iterator[CandidateChunk]:
        """Iterate over ranges of samples if those are the units, and otherwise of positions.

        Parameters
        ----------
        single_chunk : bool, default=False
            Whether one chunk covers all positions. It has no effect on the samples average.

        Returns
        -------
        iterator of CandidateChunk
            The chunks, in order.
        """
        if self.average.is_per_sample:
            return self.map_function(self._accumulate_sample_chunk, self._iter_sample_slices())
        if single_chunk:
            return self._iter_chunks_in_score_order(self.n_candidates)
        n_units = len(self.is_in_mean)
        target = min(_TARGET_STEPS_PER_UNIT * n_units, _MAX_POSITION_CHUNK_FACTOR * CHUNK_STEPS)
        return self._iter_chunks_in_score_order(
            max(CHUNK_STEPS, target, _MIN_STEPS_PER_UNIT * n_units)
        )

    def _iter_sample_slices(self) -> Iterator[slice]:
        """Split the samples into ranges with similar numbers of candidates."""
        return iter_row_slices_by_entries(
            self._label_sets.offsets, _SAMPLE_CHUNK_FACTOR * CHUNK_STEPS
        )

    def _match_samples(self, samples: slice) -> _MatchedCandidates:
        """Rank the candidates within each of `samples`, and compute their credits and gains."""
        label_sets = self._label_sets.slice_rows(samples)
        positions = self._positions[self._label_sets.get_entry_slice(samples)].astype(np.intp)
        n_keys = len(label_sets) * self.n_candidates
        order = argsort_integer_keys(label_sets.row_indices * self.n_candidates + positions, n_keys)
        ranked = label_sets.replace_indices(label_sets.indices.take(order).astype(np.intp))
        credit, gains = compute_credits_and_gains(
            self._true.slice_rows(samples), ranked, self._pairs
        )

        sample_indices = ranked.row_indices + samples.start
        weights = self.average.compute_weights_in_unit(sample_indices, ranked.indices)
        if weights is None:
            ones = np.ones(len(sample_indices), np.bool_)
            return _MatchedCandidates(ranked, positions.take(order), ones, credit, gains)
        gain_weights = self.average.compute_weights_in_unit(
            sample_indices.take(gains.candidates), gains.targets
        )
        assert gain_weights is not None
        gains = gains._replace(amounts=gains.amounts * gain_weights)
        return _MatchedCandidates(ranked, positions.take(order), weights, credit * weights, gains)

    def _accumulate_sample_chunk(self, samples: slice) -> CandidateChunk:
        """Accumulate the sums of `samples`, each of which is a unit."""
        ranked, positions, weights, credit, gains = self._match_samples(samples)
        true_credit = sum_by_key(gains.candidates, gains.amounts, len(credit))
        counts = CumulativeCounts.from_increments(
            ranked, self.initial_counts.take(samples), weights, credit, true_credit
        )
        scores = self._sorted_scores.take(positions)
        return CandidateChunk(counts, samples, self.is_in_mean[samples], scores, positions)

    def _iter_chunks_in_score_order(self, chunk_size: int) -> Iterator[CandidateChunk]:
        """Yield at least one chunk. Each starts from the final sums of the previous one."""
        units, weights, credit, gains = self._compute_candidate_count_increments()
        initial_counts = self.initial_counts
        is_in_mean = self.is_in_mean
        all_units = slice(0, len(is_in_mean))
        start = 0
        while True:
            stop = min(start + chunk_size, self.n_candidates)
            if stop:  # Extend the chunk so that tied scores are not split.
                stop += int(self._is_last_of_tie[stop - 1 :].argmax())
            positions = slice(start, stop)

            bounds = np.array([start, stop], self._positions.dtype)
            first_gain, stop_gain = gains.candidates.searchsorted(bounds)
            chunk_gains = gains.take(slice(first_gain, stop_gain))
            chunk_gains = chunk_gains._replace(
                candidates=chunk_gains.candidates.astype(np.intp) - start
            )
            counts = _accumulate_by_unit(
                initial_counts, units[positions], weights[positions], credit[positions], chunk_gains
            )
            scores = self._sorted_scores[positions].take(counts.steps.indices)
            yield CandidateChunk(counts, all_units, is_in_mean, scores, positions)

            if stop == self.n_candidates:
                return
            initial_counts = counts.compute_final_counts()
            is_in_mean = is_in_mean | (counts.steps.sizes > 0)
            start = stop

    def _compute_candidate_count_increments(self) -> _UnitIncrements:
        """Match all samples, and order the candidates and their gains by position."""
        average = self.average
        n_units = len(self.is_in_mean)
        labels = np.arange(average.n_labels)
        # Unselected labels go to the extra unit `n_units`, which `_accumulate_by_unit` drops.
        label_units = np.where(
            average.selected_positions < 0, n_units, average.assign_units(labels, labels)
        )
        label_units = downcast_integers(label_units, n_units)
        is_weighted = average.compute_weights_in_unit(labels[:0], labels[:0]) is not None

        weights: Array = np.empty(self.n_candidates, np.float64 if is_weighted else np.bool_)
        units = np.empty(self.n_candidates, label_units.dtype)
        credit = np.empty(self.n_candidates)
        parts = [Gains(self._positions[:0], units[:0], credit[:0])]
        for matched in self.map_function(self._match_samples, self._iter_sample_slices()):
            positions = matched.positions
            units[positions] = label_units.take(matched.ranked.indices)
            weights[positions] = matched.weights
            credit[positions] = matched.credit
            gain_positions = downcast_integers(
                positions.take(matched.gains.candidates), self.n_candidates
            )
            gain_units = label_units.take(matched.gains.targets)
            parts.append(Gains(gain_positions, gain_units, matched.gains.amounts))
        gains = Gains.from_parts(parts)
        return _UnitIncrements(units, weights, credit, gains.take(gains.candidates.argsort()))


def _accumulate_by_unit(
    initial_counts: Counts, units: Array, weights: Array, credit: Floats, gains: Gains
) -> CumulativeCounts:
    """Group the steps of consecutive candidates by unit, and accumulate them.

    `units`, `weights` and `credit` have one value per candidate. A step is either a candidate
    with the gains in its own unit, or a gain that a candidate causes in another unit.
    """
    n_units = len(initial_counts.support)
    is_same_unit = gains.targets == units.take(gains.candidates)
    true_credit = sum_by_key(
        gains.candidates[is_same_unit], gains.amounts[is_same_unit], len(units)
    )
    cross_gains = gains.take(~is_same_unit)

    # Insert each gain right after its candidate, so that one stable sort by unit orders all steps.
    gain_steps = cross_gains.candidates + np.arange(1, len(cross_gains.amounts) + 1)
    is_candidate = np.ones(len(units) + len(gain_steps), np.intp)
    is_candidate[gain_steps] = 0
    positions = is_candidate.cumsum() - 1

    # Expand the arrays from one value per candidate to one per step.
    units = units.take(positions)
    units[gain_steps] = cross_gains.targets
    weights = weights.take(positions)
    weights[gain_steps] = 0
    credit = credit.take(positions)
    credit[gain_steps] = 0
    true_credit = true_credit.take(positions)
    true_credit[gain_steps] = cross_gains.amounts

    offsets = compute_offsets(np.bincount(units, minlength=n_units)[:n_units])
    order = argsort_integer_keys(units, n_units)[: offsets[-1]]
    steps = LabelSets(offsets, positions.take(order))
    return CumulativeCounts.from_increments(
        steps, initial_counts, weights.take(order), credit.take(order), true_credit.take(order)
    )
