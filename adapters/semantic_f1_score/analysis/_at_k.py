"""`precision_recall_at_k`: precision, recall and F of the highest-ranked labels."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from functools import partial

import numpy as np

from semantic_f1_core.arrays import Ints
from semantic_f1_core.batch import Matching
from semantic_f1_core.scoring.average import Average, AverageKind
from semantic_f1_core.scoring.metrics import Counting
from semantic_f1_core.thresholds.at_k import compute_scores_at_k, compute_top_k_scores
from semantic_f1_score._checks import check_bool, check_integer, to_list
from semantic_f1_score._chunks import map_in_threads
from semantic_f1_score._options import MEAN_AVERAGES, Options, check_options, make_component_metrics
from semantic_f1_score._pipeline import LabeledBatch
from semantic_f1_score._types import LabelList, LabelWeight, Weights, ZeroDivision
from semantic_f1_score.analysis._curve import Curve, name_curve
from semantic_f1_score.analysis._ranking import (
    RankedSamples,
    check_score_count,
    read_ranking,
    warn_about_absent_labels,
)
from semantic_f1_score.inputs.base import LabelsLike, ScoresLike
from semantic_f1_score.similarity._similarity import MatrixLike


def precision_recall_at_k(
    y_true: LabelsLike,
    y_score: ScoresLike,
    similarity: MatrixLike | None = None,
    average: AverageKind = "samples",
    *,
    k: int | Iterable[int] = range(1, 6),
    divide_by_k: bool | None = None,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> Curve:
    """Compute precision, recall and F-score of the top `k` labels of each sample.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    y_score : array-like, sparse matrix or frame of length n_samples
        Scores of shape (n_samples, n_labels), or a dict or (label, score) pairs per sample. A list
        of labels per sample, best first, is also accepted.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    average : {"samples", "micro", "macro", "weighted"}, default="samples"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support.
    k : int or array-like of int, default=range(1, 6)
        Number of top labels, or several such numbers.
    divide_by_k : bool, default=None
        Whether the precision of a sample with fewer than k labels has the denominator k, rather
        than its number of labels. That requires `"samples"` or `"micro"`, and no `labels`,
        `label_weight` or ignored labels. None means True wherever those conditions hold.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.
    labels : array-like, default=None
        Labels whose credits count, in output order. Matching still uses all labels of a sample.
    label_weight : dict, Series or callable, default=None
        Finite, non-negative weight of each label that occurs. Matching ignores the weights.
    pos_label : hashable, default=1
        Label that is scored if `y_score` has a single score per sample.
    zero_division : {"warn", 0.0, 1.0, np.nan}, default="warn"
        Value of an undefined score (0 / 0). `"warn"` gives 0, and warns only if the macro average
        covers labels that never occur. NaN excludes the score from the mean.
    counting : {"paper", "two-sided"}, default="paper"
        `"paper"` attributes partial credit to the predicted label. `"two-sided"` computes recall
        from the credit of the true labels.
    matching : {"best"}, default="best"
        Each label gets the credit of its most similar label. `"one-to-one"` is not supported.

    Returns
    -------
    curve : Curve
        Curve whose `thresholds` are the values of `k`. Its `average_precision` covers the ranks up
        to the largest `k`.

    Raises
    ------
    ValueError
        If `k` is empty or less than 1, `matching` is not `"best"`, or `divide_by_k` is combined
        with a per-label average, `labels`, `label_weight` or ignored labels.
    TypeError
        If `y_score` is wrapped in `from_scores`.

    Examples
    --------
    >>> sf.precision_recall_at_k([["a"]], [["a", "b"]], k=[1, 4], divide_by_k=True).precision
    array([1.  , 0.25])
    """
    raw_values = to_list(k, "k") if isinstance(k, Iterable) else [k]
    k_values = np.unique([check_integer(value, "k") for value in raw_values])
    if not len(k_values):
        raise ValueError("`k` is empty. Pass a positive integer or several, such as k=[1, 5].")
    if divide_by_k is not None:
        divide_by_k = check_bool(divide_by_k, "divide_by_k")
    options = check_options(
        similarity,
        make_component_metrics(beta),
        average,
        MEAN_AVERAGES,
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    samples = read_ranking(
        y_true, y_score, options, sample_weight, int(k_values[-1]), accepts_ranked_lists=True
    )
    batch = samples.batch
    options = samples.options
    warn_about_absent_labels(batch, options)
    core_average = batch.make_average(options)
    divide_by_k = _resolve_divide_by_k(divide_by_k, batch, core_average, options)
    max_k = int(k_values[-1])
    needs_padding = divide_by_k and bool((batch.pred.sizes < max_k).any())
    compute_curve = partial(_compute_curve_over_k, samples, k_values, needs_padding)
    if len(k_values) > 1:
        return compute_curve()

    fixed_size = max_k if needs_padding else None
    precision, recall, fscore = compute_top_k_scores(
        batch, core_average, options.metrics, fixed_size
    )
    if divide_by_k:
        labels_per_row = np.array([float(max_k)])
    else:
        labels_per_row = core_average.compute_entry_weights(batch.pred).sum() / batch.sum_weights()
    curve = Curve(k_values, precision, recall, fscore, labels_per_row, compute_curve)
    return name_curve(curve, options)


def _compute_curve_over_k(samples: RankedSamples, k_values: Ints, divide_by_k: bool) -> Curve:
    """Return the scores at each k, and the average precision up to the largest."""
    batch, scored, options, _ = samples
    average = batch.make_average(options)
    if divide_by_k:
        max_k = int(k_values[-1])
        check_score_count(
            batch.sample_count * max_k, f"With {max_k:,} labels per sample, `y_score`"
        )
    result = compute_scores_at_k(
        batch,
        scored,
        average,
        options.metrics,
        k_values,
        divide_by_k=divide_by_k,
        map_function=map_in_threads,
    )
    precision, recall, fscore = result.scores
    labels_per_row = result.predicted_counts / batch.sum_weights()
    curve = Curve(k_values, precision, recall, fscore, labels_per_row, result.average_precision)
    return name_curve(curve, options)


def _resolve_divide_by_k(
    divide_by_k: bool | None, batch: LabeledBatch, average: Average, options: Options
) -> bool:
    """Return whether to divide by k, which is defined only if all labels have the same weight."""
    has_unequal_weights = options.labels or options.label_weight or batch.ignored is not None
    is_defined = not average.is_per_label and not has_unequal_weights
    if divide_by_k and not is_defined:
        raise ValueError(
            "`divide_by_k` requires average='samples' or 'micro', and no `labels`, "
            "`label_weight` or ignored labels. Change those arguments, or pass divide_by_k=False."
        )
    return is_defined if divide_by_k is None else divide_by_k
