"""`precision_recall_curve`: precision, recall and F at every threshold."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from functools import cached_property
from typing import NamedTuple, overload

import numpy as np
from attrs import asdict, evolve, field, frozen

from semantic_f1_core.arrays import Array, Floats, Ints
from semantic_f1_core.batch import Matching
from semantic_f1_core.scored import cast_thresholds
from semantic_f1_core.scoring.average import AverageKind
from semantic_f1_core.scoring.metrics import Counting
from semantic_f1_core.thresholds.cafa import CafaEvaluator
from semantic_f1_core.thresholds.candidates import RankedCandidates
from semantic_f1_core.thresholds.curves import ScoreCurve, compute_score_curve, iter_label_curves
from semantic_f1_score._checks import to_float_array, to_list
from semantic_f1_score._chunks import map_in_threads
from semantic_f1_score._options import (
    MEAN_AVERAGES,
    Options,
    check_options,
    get_metric_name,
    make_component_metrics,
)
from semantic_f1_score._results import select_covered_labels
from semantic_f1_score._table import Table, TabularResult, make_single_row_table
from semantic_f1_score._types import LabelList, LabelWeight, Weights, ZeroDivision
from semantic_f1_score.analysis._ranking import read_ranking, warn_about_absent_labels
from semantic_f1_score.inputs.base import LabelsLike, ScoresLike
from semantic_f1_score.similarity._similarity import MatrixLike

_MAX_PRINTED_POINTS = 10


class _FMax(NamedTuple):
    fmax: float
    threshold: float
    precision: float
    recall: float


class FMax(TabularResult, _FMax):
    """CAFA's F-max and its threshold, as `Curve.fmax` returns them.

    It is a named tuple of the first four attributes.

    Attributes
    ----------
    fmax : float
        Highest F1 of `precision` and `recall` over the thresholds.
    threshold : float
        Lowest threshold that attains `fmax`.
    precision : float
        Mean precision at `threshold`, over the samples with at least one predicted label.
    recall : float
        Mean recall at `threshold`.
    rows_without_gold : int
        Number of samples excluded because they have no true labels.
    """

    rows_without_gold = 0

    @property
    def table(self) -> Table:
        """Table of the attributes, in one row."""
        values = {**self._asdict(), "rows_without_gold": self.rows_without_gold}
        return make_single_row_table(values)


@frozen(repr=False)
class SMin(TabularResult):
    """CAFA's S-min and its threshold, as `Curve.smin` returns them.

    Attributes
    ----------
    smin : float
        Lowest `hypot(remaining_uncertainty, misinformation)` over the thresholds.
    threshold : float
        Lowest threshold that attains `smin`.
    remaining_uncertainty : float
        Mean over samples of the weighted sum of 1 - credit over the true labels, at `threshold`.
    misinformation : float
        The same mean for the predicted labels.
    rows_without_gold : int
        Number of samples excluded because they have no true labels.
    """

    smin: float
    threshold: float
    remaining_uncertainty: float
    misinformation: float
    rows_without_gold: int

    @property
    def table(self) -> Table:
        """Table of the attributes, in one row."""
        return make_single_row_table(asdict(self))


@frozen(eq=False, repr=False)
class Curve(TabularResult):
    """Precision, recall and F-score by increasing threshold or increasing k.

    `precision_recall_curve` and `precision_recall_at_k` return it.

    Attributes
    ----------
    thresholds : ndarray of shape (n_points,)
        Thresholds or values of k, in increasing order.
    precision : ndarray of shape (n_points,)
        Precision at each point.
    recall : ndarray of shape (n_points,)
        Recall at each point.
    fscore : ndarray of shape (n_points,)
        F-beta score at each point.
    labels_per_row : ndarray of shape (n_points,)
        Mean number of predicted labels per sample, each weighted by its `label_weight`.

    Examples
    --------
    >>> curve = sf.precision_recall_curve([[1, 0, 1]], [[0.9, 0.4, 0.1]])
    >>> curve.fscore.round(2), round(curve.average_precision, 2)
    (array([0.8 , 0.5 , 0.67]), 0.83)
    """

    thresholds: Array
    precision: Floats
    recall: Floats
    fscore: Floats
    labels_per_row: Floats
    # The average precision, or a function that computes a curve that has it.
    _average_precision: float | Callable[[], Curve] = field(repr=False)
    # The values of the four arrays above the highest score. None if some thresholds are missing.
    _values_above_max_score: tuple[float, ...] | None = field(default=None, repr=False)
    # The data for `fmax` and `smin`. None unless the average is over samples.
    _cafa_evaluator: CafaEvaluator | None = field(default=None, repr=False)
    # For plots: the average, or None for one label, and the name of the F-score.
    _average: str | None = field(default=None, repr=False)
    _metric_name: str = field(default="f1", repr=False)

    @cached_property
    def average_precision(self) -> float:
        """Average precision as in scikit-learn, per sample or label first for those averages."""
        if callable(self._average_precision):
            return self._average_precision().average_precision
        return self._average_precision

    @property
    def table(self) -> Table:
        """Table with one row per point."""
        return self._build_table(slice(None))

    def _get_display_table(self) -> Table:
        """Return the table to print, which has a few evenly spaced points and the best one."""
        point_count = len(self.thresholds)
        if point_count <= _MAX_PRINTED_POINTS:
            return self.table
        indices = np.linspace(0, point_count - 1, _MAX_PRINTED_POINTS - 1, dtype=np.intp)
        indices = np.union1d(indices, [np.nan_to_num(self.fscore).argmax()])
        note = (
            f"{len(indices)} of {point_count:,} points, including the best; exports hold them all."
        )
        return evolve(self._build_table(indices), notes=[note])

    def _build_table(self, indices: Ints | slice) -> Table:
        """Return the table of the points at `indices`."""
        columns = {
            "k" if self.thresholds.dtype.kind == "i" else "threshold": self.thresholds,
            "precision": self.precision,
            "recall": self.recall,
            self._metric_name: self.fscore,
            "labels_per_row": self.labels_per_row,
        }
        return Table([(name, values[indices].tolist()) for name, values in columns.items()])

    def at(self, thresholds: Iterable[float]) -> Curve:
        """Evaluate the curve at other thresholds.

        Parameters
        ----------
        thresholds : array-like of shape (n_thresholds,)
            Any thresholds, such as an evenly spaced grid.

        Returns
        -------
        curve : Curve
            Curve with one point per distinct threshold.

        Raises
        ------
        ValueError
            If this curve is not a direct result of `precision_recall_curve`.

        Examples
        --------
        >>> curve = sf.precision_recall_curve([[1, 0, 0]], [[0.9, 0.1, 0.4]])
        >>> curve.at([0.25, 0.5]).precision
        array([0.5, 1. ])
        """
        if self._values_above_max_score is None:
            raise ValueError(
                "`at` requires a curve from `precision_recall_curve`, which has every threshold, "
                "but this curve is from `at` or `precision_recall_at_k`. Call `at` on the result "
                "of `precision_recall_curve(y_true, y_score)`."
            )
        grid = np.unique(to_float_array(to_list(thresholds, "thresholds"), "thresholds"))
        point_indices = self.thresholds.searchsorted(cast_thresholds(grid, self.thresholds.dtype))
        columns = (self.precision, self.recall, self.fscore, self.labels_per_row)
        precision, recall, fscore, labels_per_row = (
            np.append(values, last_value).take(point_indices)
            for values, last_value in zip(columns, self._values_above_max_score, strict=True)
        )
        return Curve(
            grid,
            precision,
            recall,
            fscore,
            labels_per_row,
            self.average_precision,
            None,
            self._cafa_evaluator,
            self._average,
            self._metric_name,
        )

    def fmax(self) -> FMax:
        """Compute CAFA's F-max.

        F-max is the highest F1 of the mean recall and the mean precision, where precision is
        averaged over the samples with at least one predicted label. It is not the maximum of
        `fscore`. Samples without true labels are excluded.

        Returns
        -------
        result : FMax
            F-max with its threshold, precision and recall. Ties resolve to the lowest threshold.

        Raises
        ------
        ValueError
            If the curve is not from `precision_recall_curve` with `average="samples"`, has no
            thresholds, or has no sample with true labels.

        Examples
        --------
        >>> y_true, y_score = [[1, 0, 0], [0, 1, 0]], [[0.9, 0.1, 0.4], [0.2, 0.3, 0.1]]
        >>> result = sf.precision_recall_curve(y_true, y_score).fmax()
        >>> round(result.fmax, 3), result.threshold
        (0.857, 0.3)
        """
        cafa_evaluator = self._get_cafa_evaluator("fmax")
        result = FMax(*cafa_evaluator.find_fmax(self.thresholds))
        result.rows_without_gold = cafa_evaluator.n_unlabeled_samples
        return result

    def smin(self) -> SMin:
        """Compute CAFA's S-min.

        S-min is the lowest `hypot` of two means over the samples with true labels: the sum of 1 -
        credit over the true labels, and that over the predicted labels. It is usually computed with
        `label_weight`.

        Returns
        -------
        result : SMin
            S-min with its threshold and its two components.

        Raises
        ------
        ValueError
            If the curve is not from `precision_recall_curve` with `average="samples"`, has no
            thresholds, or has no sample with true labels.

        Examples
        --------
        >>> y_true, y_score = [[1, 0, 0], [0, 1, 0]], [[0.9, 0.1, 0.4], [0.2, 0.3, 0.1]]
        >>> result = sf.precision_recall_curve(y_true, y_score).smin()
        >>> result.smin, result.threshold
        (0.5, 0.3)
        """
        cafa_evaluator = self._get_cafa_evaluator("smin")
        return SMin(*cafa_evaluator.find_smin(self.thresholds), cafa_evaluator.n_unlabeled_samples)

    def _get_cafa_evaluator(self, method_name: str) -> CafaEvaluator:
        """Return the data for CAFA's measures, or raise ValueError if the curve lacks it."""
        if self._cafa_evaluator is None:
            raise ValueError(
                f"`{method_name}` needs a precision_recall_curve with average='samples', but this "
                "curve has another average, is over k, or has one score per sample. Call it on "
                "`precision_recall_curve(y_true, y_score, average='samples')`, with one score per "
                "label."
            )
        if not len(self.thresholds) or not self._cafa_evaluator.effective_sample_weight.any():
            raise ValueError(
                f"`{method_name}` needs a threshold and a sample with a true label, but the curve "
                "lacks one of them. Pass a `y_score` with at least one score, and a `y_true` with "
                "at least one label of positive weight."
            )
        return self._cafa_evaluator


@overload
def precision_recall_curve(
    y_true: LabelsLike,
    y_score: ScoresLike,
    similarity: MatrixLike | None = None,
    average: AverageKind = "samples",
    *,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> Curve: ...
@overload
def precision_recall_curve(
    y_true: LabelsLike,
    y_score: ScoresLike,
    similarity: MatrixLike | None,
    average: None,
    *,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> dict[Hashable, Curve]: ...
@overload
def precision_recall_curve(
    y_true: LabelsLike,
    y_score: ScoresLike,
    similarity: MatrixLike | None = None,
    *,
    average: None,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> dict[Hashable, Curve]: ...
def precision_recall_curve(
    y_true: LabelsLike,
    y_score: ScoresLike,
    similarity: MatrixLike | None = None,
    average: AverageKind | None = "samples",
    *,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> Curve | dict[Hashable, Curve]:
    """Compute precision, recall and F-score at every distinct score.

    Each point is the exact score of `from_scores(y_score, threshold)`. High thresholds always leave
    samples without predictions, so the only `UndefinedMetricWarning` is for labels that never
    occur.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    y_score : array-like, sparse matrix or frame of length n_samples
        Scores of shape (n_samples, n_labels), or a dict or (label, score) pairs per sample. A
        single score per sample is the score of `pos_label`.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    average : {"samples", "micro", "macro", "weighted"} or None, default="samples"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. None gives one curve per label.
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
    curve : Curve or dict of Curve
        Scores by increasing threshold. For `average=None`, one curve per label.

    Raises
    ------
    ValueError
        If the inputs differ in length or are empty, `matching` is not `"best"`, or `y_score` has
        more than 50,000,000 scores.
    TypeError
        If `y_score` is wrapped in `from_scores`.

    Examples
    --------
    >>> curve = sf.precision_recall_curve([[1, 0, 0]], [[0.9, 0.1, 0.4]], average="micro")
    >>> curve.thresholds, curve.precision.round(2)
    (array([0.1, 0.4, 0.9]), array([0.33, 0.5 , 1.  ]))
    """
    options = check_options(
        similarity,
        make_component_metrics(beta),
        average,
        (*MEAN_AVERAGES, None),
        labels=labels,
        label_weight=label_weight,
        pos_label=pos_label,
        zero_division=zero_division,
        counting=counting,
        matching=matching,
    )
    batch, scored, options, _ = read_ranking(y_true, y_score, options, sample_weight)
    warn_about_absent_labels(batch, options)
    if options.average is None:
        options = select_covered_labels([batch], options)
    core_average = batch.make_average(options)
    total_weight = batch.sum_weights().item()
    _, vocabulary = options.index_selected_labels(batch.vocabulary)
    scored = batch.remove_ignored_scores(scored)
    candidates = RankedCandidates(batch.true, scored, batch.pairs, core_average, map_in_threads)

    cafa_evaluator = None
    if core_average.is_per_sample:
        unweighted_average = batch.make_average(evolve(options, label_weight=None))
        initial_counts, _ = unweighted_average.compute_initial_counts(batch.true)
        cafa_evaluator = CafaEvaluator(candidates, initial_counts.support > 0)
    del batch, scored  # Free memory: `candidates` has all the required data.

    if options.average is not None:
        curve = _convert_score_curve(compute_score_curve(candidates, options.metrics), total_weight)
        return name_curve(evolve(curve, cafa_evaluator=cafa_evaluator), options)
    label_curves = zip(
        core_average.selected_labels.tolist(),
        iter_label_curves(candidates, options.metrics),
        strict=True,
    )
    return {
        vocabulary.get_label(index): name_curve(
            _convert_score_curve(label_curve, total_weight), options
        )
        for index, label_curve in label_curves
    }


def name_curve(curve: Curve, options: Options) -> Curve:
    """Record in `curve` which average and F-score it has."""
    return evolve(curve, average=options.average, metric_name=get_metric_name(options.f_metric))


def _convert_score_curve(score_curve: ScoreCurve, total_weight: float) -> Curve:
    """Convert a curve of the core, whose thresholds descend, without copying its arrays."""
    labels_per_row = np.divide(
        score_curve.predicted_counts, total_weight, out=score_curve.predicted_counts
    )
    columns = (*score_curve.scores, labels_per_row)
    # Element 0 is the value above the highest score, where no label is predicted.
    precision, recall, fscore, labels_per_row = (values[:0:-1] for values in columns)
    values_above_max_score = tuple(float(values[0]) for values in columns)
    thresholds = score_curve.thresholds[::-1]
    return Curve(
        thresholds,
        precision,
        recall,
        fscore,
        labels_per_row,
        score_curve.average_precision,
        values_above_max_score,
    )
