"""Weighted means of scores that may be undefined, stored as sums so that they can be merged."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from math import isnan

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Bools, Floats, Ints, sum_by_key

# Rows of the arrays of `MeanSums`.
_SCORE_SUM = 0
_DEFINED_WEIGHT = 1
_UNDEFINED_WEIGHT = 2
_N_SUMS = 3


@frozen(eq=False)
class MeanSums:
    """Additive sums that determine the weighted mean score of each group.

    Attributes
    ----------
    weighted : ndarray of shape (3, n_groups)
        The weighted sum of the defined scores, their total weight, and the total weight of the
        undefined scores.
    unweighted : ndarray of shape (3, n_groups)
        The same sums with all weights equal to 1. As in scikit-learn, the mean is unweighted if
        the weights sum to 0.
    """

    weighted: Floats
    unweighted: Floats

    @classmethod
    def from_scores(
        cls,
        scores: Floats,
        weights: Array | None = None,
        groups: Ints | None = None,
        n_groups: int = 1,
    ) -> MeanSums:
        """Sum scores and their weights by group.

        Parameters
        ----------
        scores : ndarray of shape (n_scores,) or (n_scores, n_groups)
            Scores, with NaN where undefined. Each column of a 2-D array is a group.
        weights : ndarray, default=None
            Weight of each score, broadcastable to `scores`. If None, all weights are 1.
        groups : ndarray of shape (n_scores,), default=None
            Group index of each score, for 1-D `scores`. If None, they form one group.
        n_groups : int, default=1
            Number of groups, for 1-D `scores`.

        Returns
        -------
        MeanSums
            Sums of each group.
        """
        is_undefined = np.isnan(scores)
        has_undefined = is_undefined.any()
        defined_scores = np.where(is_undefined, 0.0, scores) if has_undefined else scores

        def sum_by_group(values: Array | None) -> Array | int:
            """Sum `values` within each group, or count the scores if `values` is None."""
            if groups is not None:
                return sum_by_key(groups, values, n_groups)
            if values is None:
                return len(scores)
            return np.asarray(values.sum(axis=0))

        def compute_sums(score_weights: Array | None) -> Floats:
            """Return the array of shape (3, n_groups) for these weights."""
            sums = np.zeros((_N_SUMS, n_groups if scores.ndim == 1 else scores.shape[1]))
            sums[_SCORE_SUM] = sum_by_group(_apply_weights(defined_scores, score_weights))
            if has_undefined:
                sums[_DEFINED_WEIGHT] = sum_by_group(_apply_weights(~is_undefined, score_weights))
                sums[_UNDEFINED_WEIGHT] = sum_by_group(_apply_weights(is_undefined, score_weights))
            else:
                sums[_DEFINED_WEIGHT] = sum_by_group(score_weights)
            return sums

        unweighted_sums = compute_sums(None)
        weighted_sums = unweighted_sums if weights is None else compute_sums(weights)
        return cls(weighted_sums, unweighted_sums)

    def __sub__(self, other: MeanSums) -> MeanSums:
        """Return the sums without the scores of `other`."""
        return MeanSums(self.weighted - other.weighted, self.unweighted - other.unweighted)

    def __add__(self, other: MeanSums) -> MeanSums:
        """Return the sums of the scores of both operands."""
        return MeanSums(self.weighted + other.weighted, self.unweighted + other.unweighted)

    def reindex_groups(self, new_indices: Ints, n_groups: int) -> MeanSums:
        """Move each group to a new index, adding up the groups that receive the same one.

        Parameters
        ----------
        new_indices : ndarray of shape (n_current_groups,)
            New index of each group.
        n_groups : int
            Number of groups in the result.

        Returns
        -------
        MeanSums
            Sums of the new groups.
        """
        weighted_sums = np.array([sum_by_key(new_indices, row, n_groups) for row in self.weighted])
        unweighted_sums = np.array(
            [sum_by_key(new_indices, row, n_groups) for row in self.unweighted]
        )
        return MeanSums(weighted_sums, unweighted_sums)

    @property
    def has_undefined(self) -> bool:
        """Whether any score is undefined, so that `zero_division` applies to it."""
        return bool(np.count_nonzero(self.unweighted[_UNDEFINED_WEIGHT]))

    def mean(self, zero_division: float) -> Floats:
        """Compute the weighted mean score of each group.

        Parameters
        ----------
        zero_division : float
            Value of undefined scores. If NaN, they are excluded from the mean.

        Returns
        -------
        ndarray of shape (n_groups,)
            Means. A group with no scores to average gets `zero_division`.
        """
        weighted_sums = self._apply_zero_division(self.weighted, zero_division)
        unweighted_sums = self._apply_zero_division(self.unweighted, zero_division)
        return _divide_with_fallback(weighted_sums, unweighted_sums, zero_division)

    def _apply_zero_division(self, sums: Floats, zero_division: float) -> tuple[Floats, Floats]:
        """Return the score sum and total weight, with undefined scores as `zero_division`."""
        score_sum, defined_weight, undefined_weight = sums
        if isnan(zero_division) or not self.has_undefined:
            return score_sum, defined_weight
        return score_sum + zero_division * undefined_weight, defined_weight + undefined_weight


@frozen(eq=False)
class IncrementalMean:
    """A weighted mean that is updated incrementally as scores change, with fixed weights.

    Each score contributes *terms* to running totals that the caller keeps. There is one term,
    the weighted score, if the denominator is constant. If scores can be excluded from the mean,
    the weight is a second term. If a weight is also 0, the unweighted score and a count follow.

    Attributes
    ----------
    weights : ndarray of shape (n_scores,) or None
        Weight of each score, of which at least one is positive. If None, all weights are 1.
    zero_division : float
        Value of undefined scores. If NaN, they are excluded from the mean.
    fixed_total_weight : float or None
        The constant denominator, or None if scores can be excluded.
    """

    weights: Floats | None
    zero_division: float
    fixed_total_weight: float | None

    def compute_mean_contributions(
        self, scores: Floats, weight_indices: Ints, is_covered: Bools | bool = True
    ) -> Floats:
        """Compute the contribution of each score to the running totals.

        Parameters
        ----------
        scores : ndarray of shape (n_selected,)
            Scores, with NaN where undefined.
        weight_indices : ndarray of shape (n_selected,)
            Index in `weights` of each score.
        is_covered : ndarray of shape (n_selected,) or bool, default=True
            Whether each score is part of the mean. Ignored if `fixed_total_weight` is set.

        Returns
        -------
        ndarray of shape (n_terms, n_selected)
            Terms of each score.
        """
        unweighted_terms = fill_undefined_scores(scores, self.zero_division)[None]
        if self.fixed_total_weight is None:
            # Only NaN differs from itself. The comparison takes one pass, and `~isnan` two.
            is_included = (unweighted_terms == unweighted_terms) & is_covered
            unweighted_terms = np.concatenate(
                [np.where(is_included, unweighted_terms, 0.0), is_included]
            )
        if self.weights is None:
            return unweighted_terms
        weighted_terms: Floats = unweighted_terms * self.weights.take(weight_indices)
        if self._needs_unweighted_terms:
            return np.concatenate([weighted_terms, unweighted_terms])
        return weighted_terms

    def compute_mean(self, totals: Floats) -> Floats:
        """Compute the mean from each column of running totals.

        Parameters
        ----------
        totals : ndarray of shape (n_terms, n_means)
            Sums of the terms from `compute_mean_contributions`.

        Returns
        -------
        ndarray of shape (n_means,)
            Means.
        """
        if self.fixed_total_weight is not None:
            means: Floats = totals[0] / self.fixed_total_weight
            return means
        # A total weight below half the smallest weight is the rounding error that remains after
        # all scores were removed, so it is set to 0. The smallest unweighted count is 1.
        weighted_sums = totals[:2] * (totals[1] > self._min_positive_weight / 2)
        unweighted_sums = totals[-2:] * (totals[-1] > 0.5)
        return _divide_with_fallback(weighted_sums, unweighted_sums, self.zero_division)

    @cached_property
    def _needs_unweighted_terms(self) -> bool:
        """Whether the weights of the included scores can sum to 0."""
        return self.fixed_total_weight is None and not np.all(self.weights)

    @cached_property
    def _min_positive_weight(self) -> float:
        """The smallest weight above 0."""
        return 1.0 if self.weights is None else float(self.weights[self.weights > 0].min())


def _apply_weights(values: Array, weights: Array | None) -> Array:
    """Return `values * weights`, or `values` itself if `weights` is None."""
    return values if weights is None else values * weights


def _divide_with_fallback(
    weighted_sums: Floats | Sequence[Floats],
    unweighted_sums: Floats | Sequence[Floats],
    zero_division: float,
) -> Floats:
    """Compute means from (score sum, total weight) pairs.

    Where the total weight is 0, use the unweighted mean, or `zero_division` if the count is 0 too.
    """
    score_sum, total_weight = weighted_sums
    if np.count_nonzero(total_weight) < len(total_weight):
        unweighted_sum, score_count = unweighted_sums
        has_weight = total_weight > 0
        score_sum = np.where(
            has_weight, score_sum, np.where(score_count > 0, unweighted_sum, zero_division)
        )
        total_weight = np.where(has_weight, total_weight, np.maximum(score_count, 1))
    means: Floats = score_sum / total_weight
    return means


def fill_undefined_scores(scores: Floats, zero_division: float) -> Floats:
    """Replace undefined scores with `zero_division`.

    Parameters
    ----------
    scores : ndarray
        Scores of any shape, with NaN where undefined.
    zero_division : float
        Replacement value.

    Returns
    -------
    ndarray
        A new array, or `scores` itself if all scores are defined.
    """
    is_undefined = np.isnan(scores)
    return np.where(is_undefined, zero_division, scores) if is_undefined.any() else scores
