"""The callback for Hugging Face's `Trainer`, and `ignore_index`, which torchmetrics shares."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from math import isnan
from typing import Any

import numpy as np
from attrs import evolve

from semantic_f1_core.arrays import Array, Ints
from semantic_f1_core.batch import Matching
from semantic_f1_core.scoring.metrics import Counting
from semantic_f1_core.selection import select_labels
from semantic_f1_score._checks import check_type
from semantic_f1_score._containers.table import DenseTable
from semantic_f1_score._libraries import to_numpy
from semantic_f1_score._options import AVERAGES, Options, check_options, make_component_metrics
from semantic_f1_score._pipeline import (
    Dataset,
    LabelDataset,
    compute_averages,
    read_dataset,
    sum_dataset,
)
from semantic_f1_score._types import AverageName, LabelList, LabelWeight, Shaped, ZeroDivision
from semantic_f1_score.inputs._consistency import check_equal_lengths
from semantic_f1_score.inputs.base import Form, ParsedInput
from semantic_f1_score.inputs.ids import IdInput
from semantic_f1_score.inputs.labels import LabelInput
from semantic_f1_score.inputs.onehot import from_onehot
from semantic_f1_score.inputs.scores import Scores, make_scores_form
from semantic_f1_score.similarity._similarity import MatrixLike

_TOKEN_HINT = (
    "For one class per token or position, flatten the samples and positions into one axis."
)


def compute_metrics(
    similarity: MatrixLike | None = None,
    average: AverageName = "auto",
    *,
    threshold: float | Sequence[float] | Mapping[Any, float] | Shaped | None = None,
    top_k: int | None = None,
    ignore_index: float | None = None,
    beta: float = 1.0,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> Callable[..., dict[str, float]]:
    """Create the `compute_metrics` function for Hugging Face's `Trainer`.

    Floating-point model outputs are binarized with `threshold`, `top_k` or both. Integer outputs
    are used as predictions without binarization.

    Parameters
    ----------
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"}, default="auto"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`.
        `"auto"` is `"samples"`, except for two 1-D inputs: there it is `"binary"` if `similarity`
        is None, and raises under a matrix of two labels.
    threshold : float, array-like of shape (n_labels,) or dict, default=None
        Lowest model output that is predicted. For logits, 0 is a probability of 0.5.
    top_k : int, default=None
        Number of highest-scoring labels to predict per sample. Use 1 for a multiclass task, even if
        `preprocess_logits_for_metrics` already takes the argmax.
    ignore_index : int or float, default=None
        Target value to exclude, such as -100: the cell of a one-hot target, or the whole sample if
        each target is one ID.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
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

    Returns
    -------
    compute : callable
        Function that maps an `EvalPrediction`, or a (logits, labels) pair, to a dict of
        `semantic_precision`, `semantic_recall` and `semantic_f1`. The last key follows `beta`, as
        in `semantic_f2`.

    Raises
    ------
    ValueError
        If both `threshold` and `top_k` are None, or if a parameter has an invalid value.

    Examples
    --------
    >>> from types import SimpleNamespace
    >>> import numpy as np
    >>> compute = sf.compute_metrics(threshold=0)
    >>> logits, targets = np.array([[2.0, -1.0, -3.0]]), np.array([[1, 1, 0]])
    >>> metrics = compute(SimpleNamespace(predictions=logits, label_ids=targets))
    >>> {name: round(value, 3) for name, value in metrics.items()}
    {'semantic_precision': 1.0, 'semantic_recall': 0.5, 'semantic_f1': 0.667}
    """
    if threshold is None and top_k is None:
        raise ValueError("`compute_metrics` requires `threshold` (0 for logits), `top_k` or both.")
    options = check_options(
        similarity,
        make_component_metrics(beta),
        average,
        AVERAGES,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    selection = make_scores_form(None, threshold, top_k)

    def score_prediction(prediction: Any, compute_result: bool = True) -> dict[str, float]:
        if not compute_result:
            raise ValueError(
                "`batch_eval_metrics` does not signal when an evaluation starts, so an interrupted "
                "one would be counted in the next. Turn it off. To save memory, use "
                "`preprocess_logits_for_metrics` or `eval_accumulation_steps`."
            )
        y_true, y_pred = _read_eval_prediction(prediction, selection, ignore_index, options)
        dataset = read_dataset({"y_true": y_true, "y_pred": y_pred}, options.backend)
        check_not_id_sequences(dataset.check_not_empty())
        scores = compute_averages(sum_dataset(dataset, options), options)
        named_scores = zip(options.metric_names, scores, strict=True)
        return {f"semantic_{name}": float(values[0]) for name, values in named_scores}

    return score_prediction


def check_not_id_sequences(dataset: Dataset) -> None:
    """Raise ValueError if both arguments are integer tables that were inferred to be sets of IDs.

    Training code compares such tables position by position, as the classes of tokens or pixels.
    """
    if not isinstance(dataset, LabelDataset):
        return
    true, pred = (indexed.parsed for indexed in dataset.inputs[:2])
    if _is_undeclared_id_table(true) and _is_undeclared_id_table(pred):
        raise ValueError(
            f"`{true.name}` and `{pred.name}` are 2-D integer arrays with fewer columns than there "
            "are labels, so each row may be a set of IDs or one class per position. For sets, "
            f"wrap both in `from_ids`. {_TOKEN_HINT}"
        )


def _is_undeclared_id_table(parsed: ParsedInput) -> bool:
    """Return whether `parsed` is a numeric table of several columns that was read as IDs."""
    if not isinstance(parsed, LabelInput) or isinstance(parsed, IdInput):
        return False
    return isinstance(parsed.container, DenseTable) and not parsed.is_flat


def apply_ignore_index(target: Any, ignore_index: float | None, *aligned: Any) -> list[Any]:
    """Return `target` and the `aligned` arrays without the values equal to `ignore_index`.

    A one-hot target loses those cells. A target with one ID per sample loses the whole sample.
    """
    if ignore_index is None:
        return [target, *aligned]
    if isinstance(target, Form):
        raise TypeError(
            "`ignore_index` applies only to a target without a wrapper. Pass it as `pad` of "
            "`from_ids` or as `ignore` of `from_onehot` instead."
        )
    target = to_numpy(target)
    if target.ndim != 1:
        return [from_onehot(target, ignore=ignore_index), *aligned]

    check_equal_lengths({"target": len(target), "predictions": len(aligned[0])})
    # NaN is the only value that differs from itself.
    is_kept = target == target if isnan(ignore_index) else target != ignore_index
    kept_rows = np.flatnonzero(is_kept)
    results = [target[kept_rows]]
    for values in aligned:
        if values is not None and not hasattr(values, "shape"):
            values = to_numpy(values)
        results.append(None if values is None else values[kept_rows])
    return results


def _read_eval_prediction(
    prediction: Any, selection: Scores, ignore_index: float | None, options: Options
) -> tuple[object, object]:
    """Return the true and the predicted labels of an `EvalPrediction` or a pair."""
    if hasattr(prediction, "label_ids"):
        outputs = prediction.predictions
        target = prediction.label_ids
    else:
        description = "an `EvalPrediction` or a (logits, labels) pair"
        outputs, target, *_ = check_type(prediction, "prediction", tuple | list, description)
    if isinstance(target, list) and target and isinstance(target[0], np.ndarray):  # One per batch.
        target = np.concatenate(target)
        outputs = np.concatenate(list(map(_extract_logits, outputs)))

    logits = _extract_logits(outputs)
    if logits.ndim > 2:
        raise ValueError(
            f"The logits have shape {logits.shape}, but expected (n_samples, n_labels). "
            f"{_TOKEN_HINT}"
        )
    are_scores = logits.dtype.kind == "f"
    is_binary = are_scores and logits.size == len(logits) and options.backend.vocabulary.size != 1
    if is_binary:
        target = np.ravel(target)
    y_true, logits = apply_ignore_index(target, ignore_index, logits)
    if is_binary:
        return y_true, _binarize_logits(logits, selection)
    if are_scores:
        return y_true, evolve(selection, data=logits)
    return y_true, logits


def _extract_logits(outputs: Any) -> Array:
    """Return the first of a model's outputs, which hidden states and attentions may follow."""
    if isinstance(outputs, tuple | list) and outputs and getattr(outputs[0], "ndim", 0) > 0:
        return to_numpy(outputs[0])
    return to_numpy(outputs)


def _binarize_logits(logits: Array, selection: Scores) -> Ints:
    """Return the class, 0 or 1, that a model with one output predicts for each sample."""
    if selection.top_k is not None or not isinstance(selection.threshold, np.ndarray):
        raise ValueError(
            "The model has one output for two classes, so pass one `threshold` and no `top_k`."
        )
    return select_labels(logits.reshape(-1, 1), selection.threshold, None).sizes
