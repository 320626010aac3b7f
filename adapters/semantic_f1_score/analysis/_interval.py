"""`confidence_interval`: the uncertainty of one system's score."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import overload

import numpy as np
from attrs import field, frozen

from semantic_f1_core.arrays import Floats, Ints
from semantic_f1_core.batch import Matching
from semantic_f1_core.scoring.metrics import Counting
from semantic_f1_core.statistics.inference import compute_label_intervals
from semantic_f1_core.statistics.jackknife import Jackknife
from semantic_f1_score._options import (
    Options,
    check_options,
    get_metric_name,
    make_component_metrics,
)
from semantic_f1_score._pipeline import LabeledBatch
from semantic_f1_score._results import select_covered_labels
from semantic_f1_score._table import Table, TabularResult, transpose_to_columns
from semantic_f1_score._types import AverageName, LabelList, LabelWeight, Weights, ZeroDivision
from semantic_f1_score.analysis._systems import (
    Runs,
    check_confidence_level,
    estimate_system,
    read_systems,
)
from semantic_f1_score.inputs.base import LabelsLike
from semantic_f1_score.similarity._similarity import MatrixLike

_INTERVAL_NAMES = ("estimate", "low", "high")


@frozen(repr=False)
class Interval(TabularResult):
    """A point estimate with its confidence interval.

    Attributes
    ----------
    estimate : float
        Point estimate.
    low, high : float
        Bounds of the confidence interval.
    """

    estimate: float
    low: float
    high: float
    _confidence_level: float = field(default=0.95, kw_only=True, eq=False)

    @property
    def table(self) -> Table:
        """Table of the estimate and its bounds."""
        columns = transpose_to_columns(_INTERVAL_NAMES, [self._get_numbers()])
        return Table(columns, confidence_level=self._confidence_level)

    def _get_numbers(self) -> list[float]:
        """Return the row of a table."""
        return [self.estimate, self.low, self.high]


@frozen(repr=False)
class ConfidenceInterval(Interval):
    """Confidence intervals of F-score, precision and recall, from `confidence_interval`.

    Attributes
    ----------
    estimate : float
        F-score.
    low, high : float
        Bounds of the confidence interval of the F-score.
    precision, recall : Interval
        Estimate and bounds of precision and of recall.
    spread : float
        Standard deviation of the F-score over the `runs` of the system, or 0 for a single run.
    """

    precision: Interval
    recall: Interval
    spread: float = 0.0
    _metric_name: str = field(default="f1", kw_only=True, eq=False)

    @property
    def table(self) -> Table:
        """Table with one row each for the F-score, precision and recall."""
        intervals = {self._metric_name: self, "precision": self.precision, "recall": self.recall}
        rows = [[name, *interval._get_numbers()] for name, interval in intervals.items()]
        notes = [f"Standard deviation over runs: {self.spread:.3f}"] if self.spread else []
        return Table(
            transpose_to_columns(["metric", *_INTERVAL_NAMES], rows),
            f"{self._confidence_level * 100:g}% intervals",
            notes,
            confidence_level=self._confidence_level,
        )


class LabelIntervals(TabularResult, dict[Hashable, ConfidenceInterval]):
    """A dict of each label's `ConfidenceInterval`, which prints and converts as a table."""

    @property
    def table(self) -> Table:
        """Table of the F-score of each label, with its bounds."""
        rows = [[label, *interval._get_numbers()] for label, interval in self.items()]
        columns = transpose_to_columns(["label", *_INTERVAL_NAMES], rows)
        if not self:
            return Table(columns)
        first = next(iter(self.values()))
        f_name = first._metric_name.upper()
        return Table(
            columns,
            f"{f_name} per label, {first._confidence_level * 100:g}% intervals",
            unrounded="label",
            confidence_level=first._confidence_level,
            headers={"estimate": f_name},
        )


@overload
def confidence_interval(
    y_true: LabelsLike,
    y_pred: LabelsLike | Runs,
    similarity: MatrixLike | None = None,
    average: AverageName = "auto",
    *,
    confidence_level: float = 0.95,
    clusters: Iterable[Hashable] | None = None,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> ConfidenceInterval: ...
@overload
def confidence_interval(
    y_true: LabelsLike,
    y_pred: LabelsLike | Runs,
    similarity: MatrixLike | None,
    average: None,
    *,
    confidence_level: float = 0.95,
    clusters: Iterable[Hashable] | None = None,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> LabelIntervals: ...
@overload
def confidence_interval(
    y_true: LabelsLike,
    y_pred: LabelsLike | Runs,
    similarity: MatrixLike | None = None,
    *,
    average: None,
    confidence_level: float = 0.95,
    clusters: Iterable[Hashable] | None = None,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> LabelIntervals: ...
def confidence_interval(
    y_true: LabelsLike,
    y_pred: LabelsLike | Runs,
    similarity: MatrixLike | None = None,
    average: AverageName | None = "auto",
    *,
    confidence_level: float = 0.95,
    clusters: Iterable[Hashable] | None = None,
    beta: float = 1.0,
    sample_weight: Weights | None = None,
    labels: LabelList | None = None,
    label_weight: LabelWeight | None = None,
    pos_label: Hashable = 1,
    zero_division: ZeroDivision = "warn",
    counting: Counting = "paper",
    matching: Matching = "best",
) -> ConfidenceInterval | LabelIntervals:
    """Compute jackknife confidence intervals of the F-score, precision and recall.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    y_pred : array-like, sparse matrix, frame or Form of length n_samples
        Predicted labels, in any format that `y_true` accepts. Wrap scores in `from_scores`. The
        result of `runs` is also accepted.
    similarity : Similarity, array-like of shape (n_labels, n_labels) or None, default=None
        Similarity of each true label (row) to each predicted label (column), from 0 to 1. None
        gives no partial credit.
    average : {"auto", "samples", "micro", "macro", "weighted", "binary"} or None, default="auto"
        `"samples"` is the mean over samples, `"micro"` pools all labels, `"macro"` is the mean over
        labels and `"weighted"` weights that mean by support. `"binary"` scores `pos_label`, and
        None gives one interval per label. `"auto"` is `"samples"`, except for two 1-D inputs: there
        it is `"binary"` if `similarity` is None, and raises under a matrix of two labels.
    confidence_level : float, default=0.95
        Probability that an interval contains the true value.
    clusters : array-like of shape (n_samples,), default=None
        Cluster key of each sample. Samples that share a key are dependent, as the sentences of one
        document are.
    beta : float, default=1.0
        Weight of recall relative to precision. 0 gives precision and infinity gives recall.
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

    Returns
    -------
    interval : ConfidenceInterval or dict of ConfidenceInterval
        Interval of the F-score, with those of precision and recall. For `average=None`, one per
        label.

    Raises
    ------
    ValueError
        If the inputs differ in length or are empty, `confidence_level` is not between 0 and 1, or
        `clusters` has only one key.

    Examples
    --------
    >>> interval = sf.confidence_interval([0, 1, 1, 0] * 25, [0, 1, 1, 1] * 25)
    >>> interval.estimate, round(interval.low, 2), round(interval.high, 2)
    (0.8, 0.72, 0.88)
    """
    level = check_confidence_level(confidence_level)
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
    systems = {"y_pred": y_pred}
    dataset, (batches,), cluster_indices = read_systems(
        y_true, systems, options, sample_weight, clusters
    )
    options = dataset.resolve_options(options)
    if average is None:
        return _compute_label_intervals(batches, options, cluster_indices, level)
    estimate = estimate_system(batches, options, cluster_indices)
    low, high = estimate.compute_bounds(level)
    return _make_interval(
        np.column_stack([estimate.scores, low, high, estimate.std_over_runs]), options, level
    )


def _compute_label_intervals(
    batches: Sequence[LabeledBatch], options: Options, clusters: Ints, level: float
) -> LabelIntervals:
    """Return the interval of each label."""
    options = select_covered_labels(batches, options)
    jackknives = [
        Jackknife.from_credits(
            batch.compute_credits(options.matching), batch.make_average(options), clusters
        )
        for batch in batches
    ]
    tables = np.array(
        [compute_label_intervals(jackknives, metric, level) for metric in options.metrics]
    )
    _, vocabulary = options.index_selected_labels(batches[0].vocabulary)
    labels = map(vocabulary.get_label, jackknives[0].average.selected_labels.tolist())
    return LabelIntervals(
        (label, _make_interval(tables[..., index], options, level))
        for index, label in enumerate(labels)
    )


def _make_interval(table: Floats, options: Options, level: float) -> ConfidenceInterval:
    """Convert rows of precision, recall and F, each with its estimate, bounds and spread."""
    precision, recall, f_score = table.tolist()
    estimate, low, high, spread = f_score
    return ConfidenceInterval(
        estimate,
        low,
        high,
        Interval(*precision[:3], confidence_level=level),
        Interval(*recall[:3], confidence_level=level),
        spread,
        confidence_level=level,
        metric_name=get_metric_name(options.f_metric),
    )
