"""The score functions, whose signatures follow scikit-learn's."""

from __future__ import annotations

from collections.abc import Collection, Hashable
from typing import overload

from attrs import evolve

from semantic_f1_core.arrays import Floats
from semantic_f1_core.batch import Matching
from semantic_f1_core.scoring.metrics import F1, FSTAR, PRECISION, RECALL, Counting
from semantic_f1_score._checks import UNSET, Unset, check_choice, resolve_alias, to_list
from semantic_f1_score._options import (
    check_options,
    make_component_metrics,
    make_fbeta_metric,
)
from semantic_f1_score._pipeline import sum_arguments
from semantic_f1_score._results import compute_components, compute_score
from semantic_f1_score._types import (
    AveragedScores,
    AverageName,
    IdFunction,
    LabelList,
    LabelWeight,
    PerLabelScores,
    Weights,
    ZeroDivision,
)
from semantic_f1_score.inputs.base import LabelsLike
from semantic_f1_score.similarity._similarity import MatrixLike

_WARN_FOR = ("precision", "recall", "f-score")


@overload
def semantic_f1_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | Unset | None = UNSET,
    labels: LabelList | None = None,
    average: AverageName = "auto",
    *,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
    correlation_matrix: MatrixLike | Unset | None = UNSET,
) -> float: ...
@overload
def semantic_f1_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | Unset | None,
    labels: LabelList | None,
    average: None,
    *,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
    correlation_matrix: MatrixLike | Unset | None = UNSET,
) -> Floats: ...
@overload
def semantic_f1_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | Unset | None = UNSET,
    labels: LabelList | None = None,
    *,
    average: None,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
    correlation_matrix: MatrixLike | Unset | None = UNSET,
) -> Floats: ...
def semantic_f1_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | Unset | None = UNSET,
    labels: LabelList | None = None,
    average: AverageName | None = "auto",
    *,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
    correlation_matrix: MatrixLike | Unset | None = UNSET,
) -> float | Floats:
    """Compute the F1 score with partial credit for similar labels.

    Each label is credited with its similarity to the best match in the other input. F1 is the
    harmonic mean of the resulting precision and recall.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    y_pred : array-like, sparse matrix, frame or Form of length n_samples
        Predicted labels, in any format that `y_true` accepts. Wrap scores in `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"} or None, default="auto"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`, and
        None gives one score per label. `"auto"` is `"samples"`, except for two 1-D inputs: there it
        is `"binary"` if `similarity` is None, and raises under a matrix of two labels.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Label that `average="binary"` scores.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes the
        score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes recall
        from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.
    num_to_str_fn : callable, default=None
        Function that maps the list of IDs of one sample to its labels.
    correlation_matrix : Similarity, array-like of shape (n_labels, n_labels) or None, optional
        Alias of `similarity`, as the reference package names it.

    Returns
    -------
    f1 : float or ndarray of shape (n_labels,)
        F1 score, or one score per label, in label order, if `average` is None.

    Raises
    ------
    ValueError
        If `y_true` and `y_pred` are empty, differ in length or have an ambiguous format, or if a
        parameter has an invalid value.
    TypeError
        If both `similarity` and `correlation_matrix` are passed.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> y_true, y_pred = [["anger", "disgust"]], [["anger"]]
    >>> round(sf.semantic_f1_score(y_true, y_pred, S), 3)
    0.919
    >>> round(sf.semantic_f1_score(y_true, y_pred), 3)
    0.667
    """
    similarity = resolve_alias(
        "similarity", similarity, "correlation_matrix", correlation_matrix, default=None
    )
    options = check_options(
        similarity,
        [F1],
        average,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    sums = sum_arguments(y_true, y_pred, options, sample_weight, num_to_str_fn)
    return compute_score(sums, options)


@overload
def semantic_precision_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    labels: LabelList | None = None,
    average: AverageName = "auto",
    *,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> float: ...
@overload
def semantic_precision_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None,
    labels: LabelList | None,
    average: None,
    *,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> Floats: ...
@overload
def semantic_precision_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    labels: LabelList | None = None,
    *,
    average: None,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> Floats: ...
def semantic_precision_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    labels: LabelList | None = None,
    average: AverageName | None = "auto",
    *,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> float | Floats:
    """Compute precision with partial credit for similar labels.

    Precision is the mean credit of the predicted labels.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    y_pred : array-like, sparse matrix, frame or Form of length n_samples
        Predicted labels, in any format that `y_true` accepts. Wrap scores in `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"} or None, default="auto"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`, and
        None gives one score per label. `"auto"` is `"samples"`, except for two 1-D inputs: there it
        is `"binary"` if `similarity` is None, and raises under a matrix of two labels.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Label that `average="binary"` scores.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes the
        score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes recall
        from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.
    num_to_str_fn : callable, default=None
        Function that maps the list of IDs of one sample to its labels.

    Returns
    -------
    precision : float or ndarray of shape (n_labels,)
        Precision, or one score per label, in label order, if `average` is None.

    Raises
    ------
    ValueError
        If `y_true` and `y_pred` are empty, differ in length or have an ambiguous format, or if a
        parameter has an invalid value.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> y_true, y_pred = [["anger"]], [["anger", "disgust"]]
    >>> round(sf.semantic_precision_score(y_true, y_pred, S), 3)
    0.85
    >>> sf.semantic_precision_score(y_true, y_pred, S, average=None).round(3).tolist()
    [1.0, 0.7]
    """
    options = check_options(
        similarity,
        [PRECISION],
        average,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    sums = sum_arguments(y_true, y_pred, options, sample_weight, num_to_str_fn)
    return compute_score(sums, options)


@overload
def semantic_recall_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    labels: LabelList | None = None,
    average: AverageName = "auto",
    *,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> float: ...
@overload
def semantic_recall_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None,
    labels: LabelList | None,
    average: None,
    *,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> Floats: ...
@overload
def semantic_recall_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    labels: LabelList | None = None,
    *,
    average: None,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> Floats: ...
def semantic_recall_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    labels: LabelList | None = None,
    average: AverageName | None = "auto",
    *,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> float | Floats:
    """Compute recall with partial credit for similar labels.

    The recall of a sample is the mean credit of its true labels.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    y_pred : array-like, sparse matrix, frame or Form of length n_samples
        Predicted labels, in any format that `y_true` accepts. Wrap scores in `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"} or None, default="auto"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`, and
        None gives one score per label. `"auto"` is `"samples"`, except for two 1-D inputs: there it
        is `"binary"` if `similarity` is None, and raises under a matrix of two labels.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Label that `average="binary"` scores.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes the
        score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes recall
        from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.
    num_to_str_fn : callable, default=None
        Function that maps the list of IDs of one sample to its labels.

    Returns
    -------
    recall : float or ndarray of shape (n_labels,)
        Recall, or one score per label, in label order, if `average` is None.

    Raises
    ------
    ValueError
        If `y_true` and `y_pred` are empty, differ in length or have an ambiguous format, or if a
        parameter has an invalid value.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> y_true, y_pred = [["anger", "disgust"]], [["anger"]]
    >>> round(sf.semantic_recall_score(y_true, y_pred, S), 3)
    0.85
    >>> sf.semantic_recall_score(y_true, y_pred)
    0.5
    """
    options = check_options(
        similarity,
        [RECALL],
        average,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    sums = sum_arguments(y_true, y_pred, options, sample_weight, num_to_str_fn)
    return compute_score(sums, options)


@overload
def semantic_fstar_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    labels: LabelList | None = None,
    average: AverageName = "auto",
    *,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> float: ...
@overload
def semantic_fstar_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None,
    labels: LabelList | None,
    average: None,
    *,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> Floats: ...
@overload
def semantic_fstar_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    labels: LabelList | None = None,
    *,
    average: None,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> Floats: ...
def semantic_fstar_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    labels: LabelList | None = None,
    average: AverageName | None = "auto",
    *,
    sample_weight: Weights | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> float | Floats:
    """Compute the F* score with partial credit for similar labels.

    F* is `F1 / (2 - F1)`, computed before averaging. Without partial credit it equals the Jaccard
    score.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    y_pred : array-like, sparse matrix, frame or Form of length n_samples
        Predicted labels, in any format that `y_true` accepts. Wrap scores in `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"} or None, default="auto"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`, and
        None gives one score per label. `"auto"` is `"samples"`, except for two 1-D inputs: there it
        is `"binary"` if `similarity` is None, and raises under a matrix of two labels.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Label that `average="binary"` scores.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes the
        score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes recall
        from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.
    num_to_str_fn : callable, default=None
        Function that maps the list of IDs of one sample to its labels.

    Returns
    -------
    fstar : float or ndarray of shape (n_labels,)
        F* score, or one score per label, in label order, if `average` is None.

    Raises
    ------
    ValueError
        If `y_true` and `y_pred` are empty, differ in length or have an ambiguous format, or if a
        parameter has an invalid value.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> y_true, y_pred = [["anger", "disgust"]], [["anger"]]
    >>> round(sf.semantic_fstar_score(y_true, y_pred, S), 3)
    0.85
    >>> round(sf.semantic_fstar_score(y_true, y_pred), 3)
    0.5
    """
    options = check_options(
        similarity,
        [FSTAR],
        average,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    sums = sum_arguments(y_true, y_pred, options, sample_weight, num_to_str_fn)
    return compute_score(sums, options)


@overload
def semantic_fbeta_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    *,
    beta: float,
    average: AverageName = "auto",
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> float: ...
@overload
def semantic_fbeta_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    *,
    beta: float,
    average: None,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> Floats: ...
def semantic_fbeta_score(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    *,
    beta: float,
    average: AverageName | None = "auto",
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> float | Floats:
    """Compute the F-beta score with partial credit for similar labels.

    F-beta is the weighted harmonic mean of precision and recall.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    y_pred : array-like, sparse matrix, frame or Form of length n_samples
        Predicted labels, in any format that `y_true` accepts. Wrap scores in `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    beta : float
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"} or None, default="auto"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`, and
        None gives one score per label. `"auto"` is `"samples"`, except for two 1-D inputs: there it
        is `"binary"` if `similarity` is None, and raises under a matrix of two labels.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Label that `average="binary"` scores.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes the
        score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes recall
        from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.
    num_to_str_fn : callable, default=None
        Function that maps the list of IDs of one sample to its labels.

    Returns
    -------
    fbeta : float or ndarray of shape (n_labels,)
        F-beta score, or one score per label, in label order, if `average` is None.

    Raises
    ------
    ValueError
        If `y_true` and `y_pred` are empty, differ in length or have an ambiguous format, or if a
        parameter has an invalid value.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> y_true, y_pred = [["anger", "disgust"]], [["anger"]]
    >>> round(sf.semantic_fbeta_score(y_true, y_pred, S, beta=2), 3)
    0.876
    """
    options = check_options(
        similarity,
        [make_fbeta_metric(beta)],
        average,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    sums = sum_arguments(y_true, y_pred, options, sample_weight, num_to_str_fn)
    return compute_score(sums, options)


@overload
def semantic_precision_recall_fscore_support(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    *,
    beta: float = 1.0,
    average: AverageName,
    warn_for: Collection[str] = _WARN_FOR,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> AveragedScores: ...
@overload
def semantic_precision_recall_fscore_support(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    *,
    beta: float = 1.0,
    average: None = None,
    warn_for: Collection[str] = _WARN_FOR,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> PerLabelScores: ...
def semantic_precision_recall_fscore_support(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike | None = None,
    *,
    beta: float = 1.0,
    average: AverageName | None = None,
    warn_for: Collection[str] = _WARN_FOR,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
    num_to_str_fn: IdFunction | None = None,
) -> AveragedScores | PerLabelScores:
    """Compute precision, recall, F-beta and support from one matching.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    y_pred : array-like, sparse matrix, frame or Form of length n_samples
        Predicted labels, in any format that `y_true` accepts. Wrap scores in `from_scores`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"} or None, default=None
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`, and
        None gives one score per label. `"auto"` is `"samples"`, except for two 1-D inputs: there it
        is `"binary"` if `similarity` is None, and raises under a matrix of two labels.
    warn_for : collection of str, default=("precision", "recall", "f-score")
        Metrics that warn if they are undefined (0 / 0).
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Label that `average="binary"` scores.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes the
        score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes recall
        from the credit of the true labels.
    matching : {"best", "one-to-one"}, default="best"
        `"best"` gives each label the credit of its most similar label. `"one-to-one"` pairs the
        labels of a sample, and unpaired labels score 0.
    num_to_str_fn : callable, default=None
        Function that maps the list of IDs of one sample to its labels.

    Returns
    -------
    precision : float or ndarray of shape (n_labels,)
        Precision, or one score per label, in label order, if `average` is None.
    recall : float or ndarray of shape (n_labels,)
        Recall, or one score per label, in label order, if `average` is None.
    fbeta : float or ndarray of shape (n_labels,)
        F-beta score, or one score per label, in label order, if `average` is None.
    support : None or ndarray of shape (n_labels,)
        Support of each label if `average` is None, and None otherwise.

    Raises
    ------
    ValueError
        If `y_true` and `y_pred` are empty, differ in length or have an ambiguous format, or if a
        parameter has an invalid value.

    Examples
    --------
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> y_true, y_pred = [["anger", "disgust"]], [["anger"]]
    >>> scores = sf.semantic_precision_recall_fscore_support(y_true, y_pred, S, average="samples")
    >>> precision, recall, f1, _ = scores
    >>> round(precision, 3), round(recall, 3), round(f1, 3)
    (1.0, 0.85, 0.919)
    """
    options = check_options(
        similarity,
        make_component_metrics(beta),
        average,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    if not isinstance(warn_for, set | frozenset):
        warn_for = to_list(warn_for, "warn_for")
    metrics_by_name = dict(zip(_WARN_FOR, options.metrics, strict=True))
    warning_metrics = [
        metrics_by_name[check_choice(name, "warn_for", _WARN_FOR)] for name in warn_for
    ]
    options = evolve(options, warn_for=tuple(warning_metrics))
    sums = sum_arguments(y_true, y_pred, options, sample_weight, num_to_str_fn)
    return compute_components(sums, options)
