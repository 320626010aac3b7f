"""Agreement between ratings, defined as the per-sample F1 of their label sets.

Ratings repeat, so only the unique label sets are matched. A *set index* refers to one of them.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import (
    Floats,
    Ints,
    MapFunction,
    compute_offsets,
    find_max_or_zero,
    iter_row_slices_by_entries,
    sum_by_key,
)
from semantic_f1_core.matching.best import match
from semantic_f1_core.matching.credits import Credits
from semantic_f1_core.scoring.means import fill_undefined_scores
from semantic_f1_core.scoring.metrics import F1, PRECISION, RECALL, Metric, measure
from semantic_f1_core.scoring.sums import row_counts
from semantic_f1_core.sets import LabelSets, build_index_ranges
from semantic_f1_core.similarity.pairs import Pairs

# Chance agreement takes quadratic time. It is exact up to the first number of pairs of label sets,
# and beyond that it is estimated from a sample of about the second number.
MAX_EXACT_PAIRS = 20_000_000
SAMPLED_PAIRS = 5_000_000
# Both limits are divided by the mean number of labels per rating, in multiples of this size.
# Larger label sets cost more to match, and their agreement varies less.
_BASE_SET_SIZE = 3
# Approximate number of labels that are matched per chunk, which bounds memory.
_CHUNK_LABELS = 1 << 19

RATING_METRICS = (PRECISION, RECALL, F1)
"""The metrics that are computed for each rating."""
F1_INDEX = RATING_METRICS.index(F1)


def find_unique_label_sets(label_sets: LabelSets) -> tuple[LabelSets, Ints]:
    """Find the unique label sets, like `np.unique` with `return_inverse=True`.

    Parameters
    ----------
    label_sets : LabelSets of length n_ratings
        The labels of each rating.

    Returns
    -------
    unique_sets : LabelSets of length n_sets
        The unique label sets, in an order that does not depend on the order of `label_sets`.
    set_indices : ndarray of shape (n_ratings,)
        Index of each rating in `unique_sets`.
    """
    # After each iteration, two ratings share a code if their labels up to `position` are equal.
    codes = np.zeros(len(label_sets), np.intp)
    n_codes = 1
    stride = find_max_or_zero(label_sets.indices) + 1
    remaining = np.arange(len(label_sets))
    for position in range(find_max_or_zero(label_sets.sizes)):
        remaining = remaining[label_sets.sizes.take(remaining) > position]
        keys = codes.take(remaining) * stride
        keys += label_sets.indices.take(label_sets.offsets.take(remaining) + position)
        unique_keys, inverse = np.unique(keys, return_inverse=True)
        codes[remaining] = n_codes + inverse
        n_codes += len(unique_keys)
    _, first_indices, codes = np.unique(codes, return_index=True, return_inverse=True)
    return label_sets.take(first_indices), codes


@frozen(eq=False)
class AgreementScorer:
    """Compute the agreement between ratings, which are given as indices of unique label sets.

    Attributes
    ----------
    unique_sets : LabelSets of length n_sets
        The label sets that set indices refer to.
    pairs : Pairs
        Similarity between labels.
    is_symmetric : bool
        Whether `pairs` is symmetric.
    map_function : callable, default=map
        Applies a function to chunks of work, possibly in threads.
    match_function : callable, default=match
        Computes the credits of true and predicted label sets.
    """

    unique_sets: LabelSets
    pairs: Pairs
    is_symmetric: bool
    map_function: MapFunction = map
    match_function: Callable[[LabelSets, LabelSets, Pairs], Credits] = match

    def compute_scores(
        self, true_sets: Ints, pred_sets: Ints, metrics: tuple[Metric, ...]
    ) -> Floats:
        """Compute the per-sample scores of pairs of label sets.

        Parameters
        ----------
        true_sets, pred_sets : ndarray of shape (n_pairs,)
            Set indices of the true and of the predicted labels.
        metrics : tuple of Metric
            The metrics to compute.

        Returns
        -------
        ndarray of shape (n_metrics, n_pairs)
            The scores: 1 if both sets are empty, and 0 if only one is.
        """
        counts = row_counts(
            self.match_function(
                self.unique_sets.take(true_sets), self.unique_sets.take(pred_sets), self.pairs
            )
        )
        scores = fill_undefined_scores(
            np.array([measure(counts, metric) for metric in metrics]), 0.0
        )
        scores[:, counts.predicted + counts.support == 0] = 1.0
        return scores

    def compute_agreement(self, first_sets: Ints, second_sets: Ints) -> Floats:
        """Compute the agreement of pairs of label sets.

        Parameters
        ----------
        first_sets, second_sets : ndarray of shape (n_pairs,)
            Set indices of the two ratings of each pair.

        Returns
        -------
        ndarray of shape (n_pairs,)
            F1 of each pair. Neither rating is the ground truth, so under an asymmetric similarity
            this is the mean over both directions.
        """
        forward: Floats = self.compute_scores(first_sets, second_sets, (F1,))[0]
        if self.is_symmetric:
            return forward
        backward: Floats = self.compute_scores(second_sets, first_sets, (F1,))[0]
        return (forward + backward) / 2

    def sum_scores_within_items(
        self, rating_sets: Ints, rating_items: Ints, annotation_sets: Ints, annotation_items: Ints
    ) -> Floats:
        """Sum the scores of each rating against all annotations of the same item.

        Parameters
        ----------
        rating_sets, rating_items : ndarray of shape (n_ratings,)
            Set index and item index of each rating to score as the prediction.
        annotation_sets, annotation_items : ndarray of shape (n_annotations,)
            Set index and item index of each annotation, which serves as the true labels.

        Returns
        -------
        ndarray of shape (3, n_ratings)
            Sums of precision, recall and agreement.
        """
        n_sets = len(self.unique_sets)
        n_items = find_max_or_zero(annotation_items) + 1
        # A key encodes (item, label set), so that repeated ratings of an item are matched once.
        true_keys, key_counts = np.unique(
            annotation_items * n_sets + annotation_sets, return_counts=True
        )
        item_offsets = compute_offsets(np.bincount(true_keys // n_sets, minlength=n_items))
        pred_keys, inverse = np.unique(rating_items * n_sets + rating_sets, return_inverse=True)
        starts = item_offsets.take(pred_keys // n_sets)
        pair_counts = np.diff(item_offsets).take(pred_keys // n_sets)

        def sum_chunk(chunk: slice) -> Floats:
            ranges = build_index_ranges(starts[chunk], pair_counts[chunk])
            true_sets = true_keys.take(ranges.indices) % n_sets
            pred_sets = ranges.broadcast_to_entries(pred_keys[chunk] % n_sets)
            scores = self.compute_scores(true_sets, pred_sets, RATING_METRICS)
            if not self.is_symmetric:
                scores[F1_INDEX] = self.compute_agreement(true_sets, pred_sets)
            return np.array(
                [
                    ranges.compute_row_sums(values * key_counts.take(ranges.indices))
                    for values in scores
                ]
            )

        chunk_sums = self.map_function(sum_chunk, self._split_into_chunks(pair_counts))
        sums = np.hstack([np.empty((len(RATING_METRICS), 0)), *chunk_sums])
        return sums.take(inverse, axis=1)

    def sum_agreement_across_items(self, set_counts: Ints) -> tuple[Floats, bool]:
        """Sum the agreement of each label set with all ratings, regardless of their items.

        Parameters
        ----------
        set_counts : ndarray of shape (n_sets,)
            Number of ratings that have each label set.

        Returns
        -------
        sums : ndarray of shape (n_sets,)
            For set `i`, the sum over `j` of `set_counts[j] * agreement(i, j)`.
        is_exact : bool
            False if there are too many pairs of sets, so that `sums` is estimated from a sample.
        """
        n_sets = len(set_counts)
        n_ratings = int(set_counts.sum())
        n_entries = int(set_counts @ self.unique_sets.sizes)
        pair_cost = max(n_entries // (_BASE_SET_SIZE * n_ratings), 1)
        n_pairs = n_sets * (n_sets + 1) // 2
        if n_pairs * pair_cost <= MAX_EXACT_PAIRS:
            return self._sum_all_pairs(set_counts), True
        return self._sum_sampled_pairs(set_counts, pair_cost), False

    def _sum_all_pairs(self, set_counts: Ints) -> Floats:
        """Compute the exact sums. Each unordered pair is matched once and added to both sets."""
        n_sets = len(set_counts)
        pair_counts = n_sets - np.arange(n_sets)

        def sum_chunk(chunk: slice) -> Floats:
            set_indices = np.arange(chunk.start, chunk.stop)
            ranges = build_index_ranges(set_indices, pair_counts[chunk])
            first = ranges.broadcast_to_entries(set_indices)
            second = ranges.indices
            scores = self.compute_agreement(first, second)
            # The mask keeps the pair of a set with itself from being added twice.
            sums = sum_by_key(second, scores * set_counts.take(first) * (first != second), n_sets)
            return sums + sum_by_key(first, scores * set_counts.take(second), n_sets)

        chunk_sums = self.map_function(sum_chunk, self._split_into_chunks(pair_counts))
        return sum(chunk_sums, np.zeros(n_sets))

    def _sum_sampled_pairs(self, set_counts: Ints, pair_cost: int) -> Floats:
        """Estimate the sums by systematic sampling.

        Each set is compared with evenly spaced ratings, whose number is proportional to its count.
        """
        n_sets = len(set_counts)
        n_ratings = int(set_counts.sum())
        pair_counts = -(-set_counts * SAMPLED_PAIRS // (n_ratings * pair_cost))  # Rounds up.
        pair_counts = np.minimum(pair_counts, n_ratings)
        phases = np.random.default_rng(0).random(n_sets)
        rating_sets = np.arange(n_sets).repeat(set_counts)

        def sum_chunk(chunk: slice) -> Floats:
            set_indices = np.arange(chunk.start, chunk.stop)
            ranges = build_index_ranges(np.zeros_like(set_indices), pair_counts[chunk])
            steps = n_ratings / pair_counts[chunk]
            entry_steps = ranges.broadcast_to_entries(steps)
            entry_phases = ranges.broadcast_to_entries(phases[chunk])
            positions = (ranges.indices + entry_phases) * entry_steps
            first = ranges.broadcast_to_entries(set_indices)
            second = rating_sets.take(positions.astype(np.intp), mode="clip")
            weighted_scores = self.compute_agreement(first, second) * entry_steps
            return sum_by_key(first, weighted_scores, n_sets)

        chunk_sums = self.map_function(sum_chunk, self._split_into_chunks(pair_counts))
        return sum(chunk_sums, np.zeros(n_sets))

    def _split_into_chunks(self, pair_counts: Ints) -> Iterator[slice]:
        """Return slices of `pair_counts` whose pairs have about `_CHUNK_LABELS` labels in total."""
        n_sets = len(self.unique_sets)
        n_entries = len(self.unique_sets.indices)
        # A pair counts as twice the mean set size, plus 1 in case all sets are empty.
        pairs_per_chunk = _CHUNK_LABELS * n_sets // (2 * n_entries + n_sets)
        return iter_row_slices_by_entries(compute_offsets(pair_counts), pairs_per_chunk)


def compute_leave_one_out_agreement(
    items: Ints, within_item_sums: Floats, overall_sums: Floats
) -> tuple[Floats, Floats]:
    """Compute observed and chance agreement on all items, and with each item left out.

    For `n` ratings, where `m` is the number of ratings of each rating's item::

        observed = sum(within_item_sums / (m - 1)) / n
        chance = sum(overall_sums) / (n * (n - 1))

    Parameters
    ----------
    items : ndarray of shape (n_ratings,)
        Item index of each rating.
    within_item_sums : ndarray of shape (n_ratings,)
        Summed agreement of each rating with the other ratings of its item.
    overall_sums : ndarray of shape (n_ratings,)
        Summed agreement of each rating with all other ratings.

    Returns
    -------
    observed, chance : ndarray of shape (1 + n_items,)
        Index 0 uses all items, and index `1 + i` leaves out item `i`.
    """
    item_sizes = np.bincount(items)
    n_items = len(item_sizes)
    n_remaining = len(items) - np.append(0, item_sizes)
    observed_terms = sum_by_key(items, within_item_sums, n_items) / (item_sizes - 1)
    # The ordered pairs that involve an item, of which those within it must count only once.
    chance_terms = sum_by_key(items, 2 * overall_sums - within_item_sums, n_items)
    with np.errstate(divide="ignore", invalid="ignore"):
        observed = (observed_terms.sum() - np.append(0, observed_terms)) / n_remaining
        n_remaining_pairs = n_remaining * (n_remaining - 1.0)
        chance = (overall_sums.sum() - np.append(0, chance_terms)) / n_remaining_pairs
    return observed, chance
