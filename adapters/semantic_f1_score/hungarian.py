"""The Hungarian baseline: one-to-one assignment, then the best match of each unpaired label.

In both functions **the prediction comes first**.
"""

from __future__ import annotations

from semantic_f1_core.matching.assignment import (
    MEAN_TYPES,
    MeanType,
    hungarian_pairs,
    hungarian_rows,
)
from semantic_f1_core.scoring.means import MeanSums
from semantic_f1_score._checks import UNSET, Unset, check_choice, resolve_alias
from semantic_f1_score._options import check_options
from semantic_f1_score._pipeline import read_dataset
from semantic_f1_score._pointwise import LabelPairs, Row, get_batch_label, read_sample
from semantic_f1_score._results import apply_zero_division, compute_hungarian_scores
from semantic_f1_score._types import IdFunction, Weights, ZeroDivision
from semantic_f1_score.inputs.base import LabelsLike
from semantic_f1_score.similarity._similarity import MatrixLike

__all__ = ["extended_hungarian_match", "hungarian_score"]


def hungarian_score(
    preds: LabelsLike,
    trues: LabelsLike,
    similarity: MatrixLike | Unset | None = UNSET,
    num_to_str_fn: IdFunction | None = None,
    *,
    mean_type: MeanType = "arithmetic",
    sample_weight: Weights | None = None,
    zero_division: ZeroDivision = "warn",
    correlation_matrix: MatrixLike | Unset | None = UNSET,
) -> float:
    """Compute the Hungarian baseline over all samples. **The predictions come first**.

    Labels are paired one to one, and each unpaired label is then paired with its most similar
    label.

    Parameters
    ----------
    preds : array-like, sparse matrix, frame or Form of length n_samples
        Predicted labels, in any format that `trues` accepts. Wrap scores in `from_scores`.
    trues : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    num_to_str_fn : callable, default=None
        Function that maps the list of IDs of one sample to its labels.
    mean_type : {"arithmetic", "harmonic"}, default="arithmetic"
        Mean over the label pairs of a sample.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes the
        score from the mean.
    correlation_matrix : Similarity, array-like of shape (n_labels, n_labels) or None, optional
        Alias of `similarity`, as the reference package names it.

    Returns
    -------
    score : float
        Mean over samples of the mean similarity of the label pairs of each sample.

    Raises
    ------
    ValueError
        If `preds` and `trues` are empty, differ in length or have an ambiguous format, or if a
        parameter has an invalid value.
    TypeError
        If both `similarity` and `correlation_matrix` are passed.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> sf.hungarian_score([["anger"]], [["anger", "disgust"]], S)
    0.85
    """
    similarity = resolve_alias(
        "similarity", similarity, "correlation_matrix", correlation_matrix, default=None
    )
    check_choice(mean_type, "mean_type", MEAN_TYPES)
    options = check_options(similarity, zero_division=zero_division)
    arguments = {"trues": trues, "preds": preds}
    dataset = read_dataset(arguments, options.backend, sample_weight, id_function=num_to_str_fn)
    scores = compute_hungarian_scores(dataset.check_not_empty(), options, mean_type)
    return float(
        MeanSums.from_scores(scores, dataset.sample_weight).mean(options.undefined_value)[0]
    )


def extended_hungarian_match(
    pred: Row | Unset = UNSET,
    true: Row | Unset = UNSET,
    similarity: MatrixLike | Unset | None = UNSET,
    mean_type: MeanType = "arithmetic",
    *,
    zero_division: ZeroDivision = "warn",
    pred_set: Row | Unset = UNSET,
    true_set: Row | Unset = UNSET,
    correlation_matrix: MatrixLike | Unset | None = UNSET,
) -> tuple[float, LabelPairs]:
    """Compute the Hungarian baseline for one sample. **The prediction comes first**.

    Labels are paired one to one, and each unpaired label is then paired with its most similar
    label.

    Parameters
    ----------
    pred : collection, hashable or Form
        Predicted labels of the sample: a collection of labels, one label, or a one-hot row of shape
        (n_labels,). Required unless `pred_set` is passed.
    true : collection, hashable or Form
        True labels of the sample, in any format that `pred` accepts. Required unless `true_set` is
        passed.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    mean_type : {"arithmetic", "harmonic"}, default="arithmetic"
        Mean over the label pairs of a sample.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning.
    pred_set : collection, hashable or Form, optional
        Alias of `pred`, as the reference package names it.
    true_set : collection, hashable or Form, optional
        Alias of `true`, as the reference package names it.
    correlation_matrix : Similarity, array-like of shape (n_labels, n_labels) or None, optional
        Alias of `similarity`, as the reference package names it.

    Returns
    -------
    score : float
        Mean similarity of `pairs`.
    pairs : list of tuple
        Matched (predicted, true) label pairs.

    Raises
    ------
    ValueError
        If `pred` or `true` has an invalid format, or if a parameter has an invalid value.
    TypeError
        If a parameter and its alias are both passed, or if `pred` or `true` is missing.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> sf.extended_hungarian_match(["anger"], ["anger", "disgust"], S)
    (0.85, [('anger', 'anger'), ('anger', 'disgust')])
    """
    pred = resolve_alias("pred", pred, "pred_set", pred_set)
    true = resolve_alias("true", true, "true_set", true_set)
    similarity = resolve_alias(
        "similarity", similarity, "correlation_matrix", correlation_matrix, default=None
    )
    check_choice(mean_type, "mean_type", MEAN_TYPES)
    options = check_options(similarity, zero_division=zero_division)
    batch = read_sample(true, pred, options.backend)
    scores = hungarian_rows(batch.true, batch.pred, batch.pairs, mean_type)
    true_indices, pred_indices = hungarian_pairs(
        batch.true.indices, batch.pred.indices, batch.pairs
    )
    label_pairs = [
        (get_batch_label(batch, pred_index), get_batch_label(batch, true_index))
        for pred_index, true_index in zip(pred_indices.tolist(), true_indices.tolist(), strict=True)
    ]
    return apply_zero_division(scores[None], options).item(), label_pairs
