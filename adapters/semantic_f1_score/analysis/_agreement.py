"""Inter-annotator agreement, and the agreement of systems with the annotators."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Ints, invert_index
from semantic_f1_core.batch import Matching
from semantic_f1_core.sorting import group_indices_by_key
from semantic_f1_core.statistics.agreement import F1_INDEX
from semantic_f1_core.statistics.alpha import AlphaResult, compute_alpha
from semantic_f1_core.statistics.estimates import estimate_weighted_mean
from semantic_f1_score._chunks import map_in_threads
from semantic_f1_score._options import check_options
from semantic_f1_score._table import Table, TabularResult, transpose_to_columns
from semantic_f1_score._types import Rows
from semantic_f1_score.analysis._interval import Interval
from semantic_f1_score.analysis._ratings import Blank, ColumnNames, read_ratings
from semantic_f1_score.analysis._systems import check_confidence_level
from semantic_f1_score.inputs.base import Form, LabelsLike
from semantic_f1_score.similarity._similarity import MatrixLike


@frozen(eq=False, repr=False)
class Agreement(TabularResult):
    """Inter-annotator agreement, as `agreement` returns it.

    The agreement of two ratings is their per-sample F1, or 1 if both are empty.

    Attributes
    ----------
    observed : float
        Mean over ratings of each rating's mean agreement with the other ratings of its item.
    chance : float
        Mean agreement between any two ratings, regardless of their items.
    alpha : float
        Krippendorff's alpha with the distance 1 - F1. NaN if all ratings are identical.
    low, high : float
        Bounds of the confidence interval of `alpha`, over items.
    table : Table
        Scores of each annotator against the other annotators, then of each system against the
        annotators.
    gaps : dict of Interval
        By system name, the system's agreement minus the annotators' mean, on the items that the
        system rated.
    annotator_range : tuple of (float, float)
        Lowest and highest agreement of an annotator, for comparison with that of a system.

    Examples
    --------
    >>> result = sf.agreement({"first": ["x", "y", "y"], "second": ["x", "x", "y"]})
    >>> result.table["rater"], result.table["items"]
    (['first', 'second'], [3, 3])
    """

    observed: float
    chance: float
    alpha: float
    low: float
    high: float
    table: Table
    gaps: dict[Hashable, Interval]
    annotator_range: tuple[float, float]


def agreement(
    ratings: Mapping[Any, LabelsLike] | Rows,
    similarity: MatrixLike | None = None,
    systems: Mapping[Any, LabelsLike] | None = None,
    *,
    item: Hashable = "item",
    annotator: Hashable = "annotator",
    labels: Hashable | Sequence[Hashable] | Form = "labels",
    blank: Blank | None = None,
    matching: Matching = "best",
    confidence_level: float = 0.95,
) -> Agreement:
    """Compute inter-annotator agreement on the items that have at least two ratings.

    Parameters
    ----------
    ratings : dict or frame
        Ratings by annotator name, where dict keys or an index align the items; or a long-format
        table with one row per rating.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    systems : dict, default=None
        Predictions by system name, each scored against the annotators. If `ratings` is a
        long-format table, pass each system's predictions as a dict or a pandas object indexed by
        item.
    item : hashable, default="item"
        Item column of a long-format table.
    annotator : hashable, default="annotator"
        Annotator column of a long-format table.
    labels : hashable, list or Form, default="labels"
        Label column of a long-format table, or a list of one-hot columns. A wrapper declares the
        format, as in `from_text("labels")`.
    blank : {"no labels", "not rated"}, default=None
        Meaning of a blank or missing cell. Required if such cells occur among text cells.
        Otherwise, None treats a missing cell as not rated.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.
    confidence_level : float, default=0.95
        Probability that an interval contains the true value.

    Returns
    -------
    result : Agreement
        Krippendorff's alpha with its confidence interval, and a table of the raters.

    Raises
    ------
    ValueError
        If no item has two ratings, or if `blank` is required and is None.

    Examples
    --------
    >>> result = sf.agreement({"first": ["x", "y", "y"], "second": ["x", "x", None]})
    >>> result.observed
    0.5
    """
    level = check_confidence_level(confidence_level)
    backend = check_options(similarity, matching=matching).backend
    if not backend.has_labels:
        raise ValueError(
            "`similarity` is `continuous()`, which has no labels, but `agreement` compares label "
            "sets. Name the vectors with `sf.similarity.from_embeddings`, and pass those labels "
            "in `ratings`."
        )
    column_names = ColumnNames(item, annotator, labels)
    encoded = read_ratings(ratings, systems, column_names, blank, backend.vocabulary)

    # Items with fewer than two annotations are excluded.
    is_annotation = encoded.rater_indices < len(encoded.annotators)
    annotation_counts = np.bincount(
        encoded.item_indices[is_annotation], minlength=encoded.item_indices.max(initial=0) + 1
    )
    used_items = np.flatnonzero(annotation_counts > 1)
    if not len(used_items):
        raise ValueError(
            "No item has two ratings in `ratings`, so agreement is undefined. Expected at least "
            "one item that two annotators rated. Check that the annotators use the same item IDs."
        )
    item_indices = invert_index(used_items, len(annotation_counts)).take(encoded.item_indices)
    used_ratings = np.flatnonzero(item_indices >= 0)
    item_indices = item_indices.take(used_ratings)
    result = compute_alpha(
        encoded.label_sets.take(used_ratings),
        item_indices,
        is_annotation.take(used_ratings),
        backend.get_pair_similarities(encoded.vocabulary),
        is_symmetric=backend.is_symmetric,
        matching=matching,
        level=level,
        map_function=map_in_threads,
    )

    names = [*encoded.annotators, *encoded.systems]
    ratings_by_rater = group_indices_by_key(encoded.rater_indices.take(used_ratings), len(names))
    raters = []
    gaps = {}
    for index, (name, rating_indices) in enumerate(zip(names, ratings_by_rater, strict=True)):
        role = "annotator" if index < len(encoded.annotators) else "system"
        raters.append(_build_rater_score_row(name, role, result, rating_indices, level))
        if role == "system":
            item_agreement = result.item_agreement.take(item_indices.take(rating_indices))
            differences = result.rating_scores[F1_INDEX].take(rating_indices) - item_agreement
            weights = result.rating_weights.take(rating_indices)
            gaps[name] = Interval(
                *estimate_weighted_mean(differences, weights, level, -1.0), confidence_level=level
            )
    return _build_agreement(result, raters, gaps, level)


class _RaterRow(NamedTuple):
    """One row of the table of raters."""

    rater: Hashable
    role: str
    items: int
    precision: float
    recall: float
    f1: float
    low: float
    high: float


def _build_rater_score_row(
    name: Hashable, role: str, result: AlphaResult, rating_indices: Ints, level: float
) -> _RaterRow:
    """Return the mean scores of one rater's ratings."""
    weights = result.rating_weights.take(rating_indices)
    (precision, _, _), (recall, _, _), (f1, low, high) = (
        estimate_weighted_mean(scores.take(rating_indices), weights, level, 0.0)
        for scores in result.rating_scores
    )
    return _RaterRow(name, role, len(rating_indices), precision, recall, f1, low, high)


def _build_agreement(
    result: AlphaResult, raters: list[_RaterRow], gaps: dict[Hashable, Interval], level: float
) -> Agreement:
    """Assemble the `Agreement`, with a title and notes for the table of raters."""
    annotator_scores = [row.f1 for row in raters if row.role == "annotator" and row.items]
    lowest = min(annotator_scores)
    highest = max(annotator_scores)
    notes = [
        f"{row.rater} agrees at {row.f1:.3f} on its {row.items:,} items; the annotators range from "
        f"{lowest:.3f} to {highest:.3f}."
        for row in raters
        if row.role == "system"
    ]
    if notes:
        notes.append(
            "That range is not an upper bound. A majority vote, or any system made from these "
            "ratings, contains the ratings that it is scored against."
        )
    if not result.is_exact:
        notes.append("With so many distinct ratings, chance is estimated, to about 0.0001.")
    title = (
        f"alpha {result.alpha:.3f} ({result.low:.3f} to {result.high:.3f}); "
        f"observed {result.observed:.3f}, chance {result.chance:.3f}"
    )
    return Agreement(
        observed=result.observed,
        chance=result.chance,
        alpha=result.alpha,
        low=result.low,
        high=result.high,
        table=Table(
            transpose_to_columns(_RaterRow._fields, raters),
            title,
            notes,
            unrounded="rater",
            confidence_level=level,
        ),
        gaps=gaps,
        annotator_range=(lowest, highest),
    )
