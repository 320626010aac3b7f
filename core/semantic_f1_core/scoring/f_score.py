"""`compute_f_score`: the semantic F-score of label indices, in one call."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import TypeAlias, get_args, overload

import numpy as np
from numpy.typing import ArrayLike

from semantic_f1_core.arrays import Floats
from semantic_f1_core.batch import MATCH_FUNCTIONS, Matching
from semantic_f1_core.scoring.average import Average, AverageKind
from semantic_f1_core.scoring.means import fill_undefined_scores
from semantic_f1_core.scoring.metrics import Counting, Metric
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.pairs import Dense

IndexSets: TypeAlias = LabelSets | Sequence[Collection[int]]


@overload
def compute_f_score(
    true: IndexSets,
    pred: IndexSets,
    matrix: ArrayLike,
    *,
    average: AverageKind = "samples",
    beta: float = 1.0,
    sample_weight: ArrayLike | None = None,
    zero_division: float = 0.0,
    counting: Counting = "paper",
    matching: Matching = "best",
) -> float: ...
@overload
def compute_f_score(
    true: IndexSets,
    pred: IndexSets,
    matrix: ArrayLike,
    *,
    average: None,
    beta: float = 1.0,
    sample_weight: ArrayLike | None = None,
    zero_division: float = 0.0,
    counting: Counting = "paper",
    matching: Matching = "best",
) -> Floats: ...
def compute_f_score(
    true: IndexSets,
    pred: IndexSets,
    matrix: ArrayLike,
    *,
    average: AverageKind | None = "samples",
    beta: float = 1.0,
    sample_weight: ArrayLike | None = None,
    zero_division: float = 0.0,
    counting: Counting = "paper",
    matching: Matching = "best",
) -> float | Floats:
    """Compute the semantic F-score of label indices.

    Parameters
    ----------
    true : LabelSets or sequence of collections of int, of length n_samples
        Indices of the true labels of each sample.
    pred : LabelSets or sequence of collections of int, of length n_samples
        Indices of the predicted labels of each sample.
    matrix : array-like of shape (n_labels, n_labels)
        Similarity of each true label (row) to each predicted label (column). The values must be
        from 0 to 1, which is not checked.
    average : {"samples", "micro", "macro", "weighted"} or None, default="samples"
        How scores are aggregated. `"macro"` averages over all labels of `matrix`, and None gives
        one score per label.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.
    zero_division : float, default=0.0
        Value of an undefined score (0 / 0). NaN excludes the score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes recall
        from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.

    Returns
    -------
    score : float or ndarray of shape (n_labels,)
        The F-score, or the score of each label if `average` is None.

    Raises
    ------
    ValueError
        If the shapes are inconsistent, or an option has an unknown value.
    IndexError
        If a label index is outside `matrix`.

    Examples
    --------
    >>> matrix = [[1.0, 0.7], [0.7, 1.0]]
    >>> round(compute_f_score([[0, 1]], [[0]], matrix), 3)
    0.919
    """
    _check_option("average", average, (*get_args(AverageKind), None))
    _check_option("counting", counting, get_args(Counting))
    _check_option("matching", matching, get_args(Matching))
    true_sets = _to_label_sets(true)
    pred_sets = _to_label_sets(pred)
    if len(true_sets) != len(pred_sets):
        raise ValueError(
            f"`true` has {len(true_sets)} samples but `pred` has {len(pred_sets)}. "
            "Pass one collection of label indices per sample in both."
        )

    values = np.ascontiguousarray(matrix, np.float64)
    label_count = len(values)
    if values.shape != (label_count, label_count):
        raise ValueError(f"`matrix` must be square, got shape {values.shape}.")

    weights = None
    if sample_weight is not None:
        weights = np.asarray(sample_weight, np.float64)
        if weights.shape != (len(true_sets),):
            raise ValueError(
                f"`sample_weight` must have shape ({len(true_sets)},), got {weights.shape}."
            )

    aggregation = Average(
        kind=average or "macro",
        n_labels=label_count,
        n_listed=label_count,
        sample_weight=weights,
        counting=counting,
    )
    credits = MATCH_FUNCTIONS[matching](true_sets, pred_sets, Dense(values))
    unit_sums = aggregation.unit_sums(credits)
    if average is None:
        label_scores = aggregation.compute_unit_scores(
            unit_sums.to_dense(1, label_count), Metric(beta)
        )
        return fill_undefined_scores(label_scores[0], zero_division)
    return float(aggregation.whole_mean(unit_sums, Metric(beta)).mean(zero_division)[0])


def _check_option(name: str, value: object, choices: tuple[object, ...]) -> None:
    """Raise ValueError unless `value` is one of `choices`."""
    if value not in choices:
        raise ValueError(f"`{name}` must be one of {choices}, got {value!r}.")


def _to_label_sets(index_sets: IndexSets) -> LabelSets:
    """Convert collections of indices to `LabelSets`."""
    if isinstance(index_sets, LabelSets):
        return index_sets
    return LabelSets.from_rows(index_sets)
