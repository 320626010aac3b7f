"""Krippendorff's alpha with the distance 1 - F1, and each rater's agreement with the others."""

from __future__ import annotations

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Bools, Floats, Ints, MapFunction, sum_by_key
from semantic_f1_core.batch import MATCH_FUNCTIONS, Matching
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.pairs import Pairs
from semantic_f1_core.statistics.agreement import (
    F1_INDEX,
    RATING_METRICS,
    AgreementScorer,
    compute_leave_one_out_agreement,
    find_unique_label_sets,
)
from semantic_f1_core.statistics.inference import compute_jackknife_interval
from semantic_f1_core.statistics.jackknife import compute_jackknife_deviations

# Chance agreement above this is 1 up to rounding, which leaves alpha undefined.
_MAX_CHANCE = 1 - 1e-12


@frozen(eq=False, kw_only=True)
class AlphaResult:
    """Agreement overall and for each rating.

    Attributes
    ----------
    observed, chance : float
        Mean F1 between ratings of the same item, and between any two ratings.
    alpha, low, high : float
        `(observed - chance) / (1 - chance)` and its confidence bounds over items.
    is_exact : bool
        False if `chance` was estimated from a sample of the pairs.
    rating_scores : ndarray of shape (3, n_ratings)
        Mean precision, recall and F1 of each rating against the other annotations of its item.
    rating_weights : ndarray of shape (n_ratings,)
        1 for an annotation. A system's rating replaces each annotation of its item in turn, so
        its weight is their number.
    item_agreement : ndarray of shape (n_items,)
        Mean F1 between the annotations of each item.
    """

    observed: float
    chance: float
    alpha: float
    low: float
    high: float
    is_exact: bool
    rating_scores: Floats
    rating_weights: Floats
    item_agreement: Floats


def compute_alpha(
    ratings: LabelSets,
    items: Ints,
    is_annotation: Bools,
    pairs: Pairs,
    *,
    is_symmetric: bool = True,
    matching: Matching = "best",
    level: float = 0.95,
    map_function: MapFunction = map,
) -> AlphaResult:
    """Compute Krippendorff's alpha, where two ratings agree by their F1.

    Alpha is `(observed - chance) / (1 - chance)`. Its bounds come from the jackknife over items.

    Parameters
    ----------
    ratings : LabelSets of length n_ratings
        The labels of each rating.
    items : ndarray of shape (n_ratings,)
        Item index of each rating. Every index up to the highest needs two annotations.
    is_annotation : ndarray of shape (n_ratings,)
        False for the ratings of systems, which are scored but do not enter alpha.
    pairs : Pairs
        Similarity between labels.
    is_symmetric : bool, default=True
        If False, the agreement of two ratings is the mean over both directions.
    matching : {"best", "one-to-one"}, default="best"
        How the labels of two ratings are matched.
    level : float, default=0.95
        Confidence level of the bounds.
    map_function : callable, default=map
        Applies a function to chunks of work, possibly in threads.

    Returns
    -------
    AlphaResult
        Alpha, and the scores of each rating.

    References
    ----------
    Krippendorff, K. (2004). Content Analysis: An Introduction to Its Methodology, 2nd edition.
    """
    unique_sets, set_indices = find_unique_label_sets(ratings)
    scorer = AgreementScorer(
        unique_sets, pairs, is_symmetric, map_function, MATCH_FUNCTIONS[matching]
    )
    annotation_sets = set_indices[is_annotation]
    annotation_items = items[is_annotation]

    # Each sum includes the annotation's comparison with itself, which is then subtracted.
    all_sets = np.arange(len(unique_sets))
    self_scores = scorer.compute_scores(all_sets, all_sets, RATING_METRICS)[:, annotation_sets]
    item_sums = scorer.sum_scores_within_items(
        set_indices, items, annotation_sets, annotation_items
    )
    item_sums[:, is_annotation] -= self_scores
    set_counts = np.bincount(annotation_sets, minlength=len(unique_sets))
    set_sums, is_exact = scorer.sum_agreement_across_items(set_counts)
    overall_sums = set_sums.take(annotation_sets) - self_scores[F1_INDEX]

    # Index 0 is the estimate from all items. The others each leave out one item.
    observed, chance = compute_leave_one_out_agreement(
        annotation_items, item_sums[F1_INDEX, is_annotation], overall_sums
    )
    alpha = (observed - chance) / np.where(chance < _MAX_CHANCE, 1 - chance, np.nan)
    low, high = compute_jackknife_interval(
        alpha[0], compute_jackknife_deviations(alpha[1:]), level, minimum=-np.inf
    )

    item_sizes = np.bincount(annotation_items)
    annotation_counts = item_sizes.take(items)
    comparison_counts = np.where(is_annotation, annotation_counts - 1, annotation_counts)
    rating_scores = item_sums / comparison_counts
    item_totals = sum_by_key(
        annotation_items, rating_scores[F1_INDEX, is_annotation], len(item_sizes)
    )
    return AlphaResult(
        observed=float(observed[0]),
        chance=float(chance[0]),
        alpha=float(alpha[0]),
        low=float(low),
        high=float(high),
        is_exact=is_exact,
        rating_scores=rating_scores,
        rating_weights=np.where(is_annotation, 1.0, annotation_counts),
        item_agreement=item_totals / item_sizes,
    )
