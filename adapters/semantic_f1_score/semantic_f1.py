"""Drop-in replacement for the module of the same name in the reference package.

In all but `semantic_f1_score`, **the predictions come first**.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Literal, TypeAlias, cast, overload

from semantic_f1_core.arrays import Floats
from semantic_f1_core.scoring.metrics import F1, PRECISION, RECALL, Metric
from semantic_f1_score._metrics import semantic_f1_score
from semantic_f1_score._options import Options, check_options
from semantic_f1_score._pipeline import LabeledTotals, compute_averages, read_dataset, sum_dataset
from semantic_f1_score._pointwise import pointwise_semantic_f1_score
from semantic_f1_score._results import compute_label_scores
from semantic_f1_score._types import IdFunction, LabelList, ZeroDivision
from semantic_f1_score.inputs.base import LabelsLike
from semantic_f1_score.similarity._similarity import MatrixLike

__all__ = [
    "pointwise_semantic_f1_score",
    "samples_semantic_f1_score",
    "semantic_f1_score",
    "semantic_macro_f1_score",
    "semantic_micro_f1_score",
]

_MacroResult: TypeAlias = (
    float | dict[str, float] | dict[Hashable, float] | dict[Hashable, dict[str, float]]
)


@overload
def samples_semantic_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    return_components: Literal[False] = False,
    *,
    zero_division: ZeroDivision = "warn",
) -> float: ...
@overload
def samples_semantic_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None,
    return_components: Literal[True],
    *,
    zero_division: ZeroDivision = "warn",
) -> dict[str, float]: ...
@overload
def samples_semantic_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    *,
    return_components: Literal[True],
    zero_division: ZeroDivision = "warn",
) -> dict[str, float]: ...
@overload
def samples_semantic_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    return_components: bool = False,
    *,
    zero_division: ZeroDivision = "warn",
) -> float | dict[str, float]: ...
def samples_semantic_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    return_components: bool = False,
    *,
    zero_division: ZeroDivision = "warn",
) -> float | dict[str, float]:
    """Compute the mean F1 score over samples. **The predictions come first**.

    Parameters
    ----------
    preds : array-like, sparse matrix, frame or Form of length n_samples
        Predicted labels, in any format that `trues` accepts. Wrap scores in `from_scores`.
    trues : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    correlation_matrix : Similarity, array-like of shape (n_labels, n_labels) or None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    num_to_str_fn : callable, default=None
        Function that maps the list of IDs of one sample to its labels.
    return_components : bool, default=False
        Whether to return precision and recall too.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes the
        score from the mean.

    Returns
    -------
    score : float or dict
        F1 score, or a dict of `f1`, `precision` and `recall` if `return_components` is True.

    Raises
    ------
    ValueError
        If `preds` and `trues` are empty, differ in length or have an ambiguous format, or if a
        parameter has an invalid value.

    Examples
    --------
    >>> from semantic_f1_score.semantic_f1 import samples_semantic_f1_score
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> preds, trues = [["anger"], ["disgust"]], [["anger", "disgust"], ["anger"]]
    >>> round(samples_semantic_f1_score(preds, trues, S), 3)
    0.809
    """
    metrics = _select_metrics(return_components)
    options = check_options(correlation_matrix, metrics, zero_division=zero_division)
    sums = _sum_reference_arguments(preds, trues, options, num_to_str_fn)
    return _format_scores(compute_averages(sums, options), options, 0)


@overload
def semantic_micro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    labels: LabelList | None = None,
    return_components: Literal[False] = False,
    *,
    zero_division: ZeroDivision = "warn",
) -> float: ...
@overload
def semantic_micro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None,
    labels: LabelList | None,
    return_components: Literal[True],
    *,
    zero_division: ZeroDivision = "warn",
) -> dict[str, float]: ...
@overload
def semantic_micro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    labels: LabelList | None = None,
    *,
    return_components: Literal[True],
    zero_division: ZeroDivision = "warn",
) -> dict[str, float]: ...
@overload
def semantic_micro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    labels: LabelList | None = None,
    return_components: bool = False,
    *,
    zero_division: ZeroDivision = "warn",
) -> float | dict[str, float]: ...
def semantic_micro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    labels: LabelList | None = None,
    return_components: bool = False,
    *,
    zero_division: ZeroDivision = "warn",
) -> float | dict[str, float]:
    """Compute the F1 score of all labels pooled. **The predictions come first**.

    Parameters
    ----------
    preds : array-like, sparse matrix, frame or Form of length n_samples
        Predicted labels, in any format that `trues` accepts. Wrap scores in `from_scores`.
    trues : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    correlation_matrix : Similarity, array-like of shape (n_labels, n_labels) or None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    num_to_str_fn : callable, default=None
        Function that maps the list of IDs of one sample to its labels.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    return_components : bool, default=False
        Whether to return precision and recall too.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes the
        score from the mean.

    Returns
    -------
    score : float or dict
        F1 score, or a dict of `f1`, `precision` and `recall` if `return_components` is True.

    Raises
    ------
    ValueError
        If `preds` and `trues` are empty, differ in length or have an ambiguous format, or if a
        parameter has an invalid value.

    Examples
    --------
    >>> from semantic_f1_score.semantic_f1 import semantic_micro_f1_score
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> preds, trues = [["anger"], ["disgust"]], [["anger", "disgust"], ["anger"]]
    >>> round(semantic_micro_f1_score(preds, trues, S), 3)
    0.791
    """
    metrics = _select_metrics(return_components)
    options = check_options(
        correlation_matrix, metrics, "micro", labels=labels, zero_division=zero_division
    )
    sums = _sum_reference_arguments(preds, trues, options, num_to_str_fn)
    return _format_scores(compute_averages(sums, options), options, 0)


@overload
def semantic_macro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    average: Literal["macro", "weighted"] = "macro",
    labels: LabelList | None = None,
    return_components: Literal[False] = False,
    *,
    zero_division: ZeroDivision = "warn",
) -> float: ...
@overload
def semantic_macro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None,
    average: Literal["macro", "weighted"],
    labels: LabelList | None,
    return_components: Literal[True],
    *,
    zero_division: ZeroDivision = "warn",
) -> dict[str, float]: ...
@overload
def semantic_macro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    average: Literal["macro", "weighted"] = "macro",
    labels: LabelList | None = None,
    *,
    return_components: Literal[True],
    zero_division: ZeroDivision = "warn",
) -> dict[str, float]: ...
@overload
def semantic_macro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None,
    average: None,
    labels: LabelList | None = None,
    return_components: Literal[False] = False,
    *,
    zero_division: ZeroDivision = "warn",
) -> dict[Hashable, float]: ...
@overload
def semantic_macro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    *,
    average: None,
    labels: LabelList | None = None,
    return_components: Literal[False] = False,
    zero_division: ZeroDivision = "warn",
) -> dict[Hashable, float]: ...
@overload
def semantic_macro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None,
    average: None,
    labels: LabelList | None,
    return_components: Literal[True],
    *,
    zero_division: ZeroDivision = "warn",
) -> dict[Hashable, dict[str, float]]: ...
@overload
def semantic_macro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None,
    average: None,
    labels: LabelList | None = None,
    *,
    return_components: Literal[True],
    zero_division: ZeroDivision = "warn",
) -> dict[Hashable, dict[str, float]]: ...
@overload
def semantic_macro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    *,
    average: None,
    labels: LabelList | None = None,
    return_components: Literal[True],
    zero_division: ZeroDivision = "warn",
) -> dict[Hashable, dict[str, float]]: ...
@overload
def semantic_macro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    average: Literal["macro", "weighted"] | None = "macro",
    labels: LabelList | None = None,
    return_components: bool = False,
    *,
    zero_division: ZeroDivision = "warn",
) -> _MacroResult: ...
def semantic_macro_f1_score(
    preds: LabelsLike,
    trues: LabelsLike,
    correlation_matrix: MatrixLike | None,
    num_to_str_fn: IdFunction | None = None,
    average: Literal["macro", "weighted"] | None = "macro",
    labels: LabelList | None = None,
    return_components: bool = False,
    *,
    zero_division: ZeroDivision = "warn",
) -> _MacroResult:
    """Compute the mean F1 score over labels. **The predictions come first**.

    Parameters
    ----------
    preds : array-like, sparse matrix, frame or Form of length n_samples
        Predicted labels, in any format that `trues` accepts. Wrap scores in `from_scores`.
    trues : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    correlation_matrix : Similarity, array-like of shape (n_labels, n_labels) or None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    num_to_str_fn : callable, default=None
        Function that maps the list of IDs of one sample to its labels.
    average : {"macro", "weighted"} or None, default="macro"
        `"macro"` is the mean over labels and `"weighted"` weights that mean by support. None gives
        one result per label.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    return_components : bool, default=False
        Whether to return precision and recall too.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0 and a warning, and NaN excludes the
        score from the mean.

    Returns
    -------
    score : float or dict
        F1 score, or a dict of `f1`, `precision` and `recall` if `return_components` is True. If
        `average` is None, a dict that maps each label to such a result.

    Raises
    ------
    ValueError
        If `preds` and `trues` are empty, differ in length or have an ambiguous format, or if a
        parameter has an invalid value.

    Examples
    --------
    >>> from semantic_f1_score.semantic_f1 import semantic_macro_f1_score
    >>> S = sf.Similarity([[1, 0.7], [0.7, 1]], ["anger", "disgust"])
    >>> preds, trues = [["anger"], ["disgust"]], [["anger", "disgust"], ["anger"]]
    >>> round(semantic_macro_f1_score(preds, trues, S), 3)
    0.785
    """
    options = check_options(
        correlation_matrix,
        _select_metrics(return_components),
        average,
        ("macro", "weighted", None),
        labels=labels,
        zero_division=zero_division,
    )
    sums = _sum_reference_arguments(preds, trues, options, num_to_str_fn)
    if average is not None:
        return _format_scores(compute_averages(sums, options), options, 0)
    table = compute_label_scores(sums, options)
    label_scores = [scores[0] for scores in table.scores]
    results = {
        label: _format_scores(label_scores, options, index)
        for index, label in enumerate(table.labels)
    }
    return cast(_MacroResult, results)


def _select_metrics(return_components: bool) -> tuple[Metric, ...]:
    """Return F1, after precision and recall if `return_components`."""
    return (PRECISION, RECALL, F1) if return_components else (F1,)


def _sum_reference_arguments(
    preds: LabelsLike, trues: LabelsLike, options: Options, id_function: IdFunction | None
) -> LabeledTotals:
    """Validate the arguments under the reference's names, and return their totals."""
    arguments = {"trues": trues, "preds": preds}
    dataset = read_dataset(arguments, options.backend, id_function=id_function)
    return sum_dataset(dataset.check_not_empty(), options)


def _format_scores(scores: list[Floats], options: Options, index: int) -> float | dict[str, float]:
    """Return element `index` of the only metric, or of each metric by name."""
    values = [float(metric_scores[index]) for metric_scores in scores]
    if len(values) == 1:
        return values[0]
    return dict(zip(options.metric_names, values, strict=True))
