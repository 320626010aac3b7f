"""Convert each kind of result to the points of the precision-recall plot."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Floats
from semantic_f1_core.scoring.metrics import Counts, Metric, measure
from semantic_f1_score._checks import format_value, to_float_array
from semantic_f1_score._libraries import get_pandas_index, is_frame, is_library_instance
from semantic_f1_score._options import get_metric_name
from semantic_f1_score._table import Table
from semantic_f1_score._types import AverageName
from semantic_f1_score.analysis._curve import Curve
from semantic_f1_score.analysis._evaluation import Evaluation
from semantic_f1_score.analysis._leaderboard import Leaderboard

# The F-score of these averages is a mean of F-scores, not a function of their precision and recall.
_MEANS_OF_F_SCORES = ("samples", "macro", "weighted")
_F_SCORE_NAME = re.compile(r"f\d+(\.\d+)?")
# A table may have been rounded to three decimals.
_CONTOUR_TOLERANCE = 2e-3


@frozen(eq=False, kw_only=True)
class Series:
    """The points of one series.

    Attributes
    ----------
    precision, recall : ndarray of shape (n_points,)
        The coordinates.
    labels : sequence
        The name of each point. Empty if they have none.
    f_scores : ndarray of shape (n_points,) or None
        The F-score of each point, if the source has it.
    f_name : str
        The name of that F-score, such as "f1".
    average : str or None
        The average of all three scores, if it is known.
    """

    precision: Array
    recall: Array
    labels: Sequence[object] = ()
    f_scores: Array | None = None
    f_name: str = "f1"
    average: str | None = None

    @property
    def follows_contours(self) -> bool:
        """Whether each F-score is that of the precision and the recall of its point."""
        if self.average in _MEANS_OF_F_SCORES:
            return False
        if self.f_scores is None:
            return True
        expected = compute_f_scores(self.precision, self.recall, Metric(float(self.f_name[1:])))
        return not (np.abs(self.f_scores - expected) > _CONTOUR_TOLERANCE).any()


def compute_f_scores(precision: Array, recall: Array, metric: Metric) -> Floats:
    """Return the F-score of each pair of a precision and a recall."""
    ones = np.ones(np.shape(recall))
    return measure(Counts(ones, ones * precision, ones, ones * recall), metric, "two-sided")


def read_series(source: object, average: AverageName, metric: Metric) -> Series:
    """Return the points of `source`. `average` and `metric` apply to an `Evaluation`."""
    if isinstance(source, Evaluation):
        return _read_evaluation(source, average, metric)
    if isinstance(source, Curve):
        return Series(
            precision=source.precision,
            recall=source.recall,
            f_scores=source.fscore,
            f_name=source._metric_name,
            average=source._average,
        )
    if isinstance(source, Leaderboard):
        return _read_table(source.table, source._average)
    if isinstance(source, tuple | list) and len(source) >= 2:
        precision, recall = _check_coordinates(source[0], source[1])
        return Series(precision=precision, recall=recall)
    return _read_table(source, None)


def _read_evaluation(evaluation: Evaluation, average: AverageName, metric: Metric) -> Series:
    """Return the one point of `evaluation`."""
    average = evaluation._resolve_average(average)
    precision, recall, f_score, _ = evaluation.precision_recall_fscore_support(
        average, beta=metric.beta, zero_division=evaluation._options.undefined_value
    )
    return Series(
        precision=np.array([precision]),
        recall=np.array([recall]),
        f_scores=np.array([f_score]),
        f_name=get_metric_name(metric),
        average=average,
    )


def _read_table(table: Any, average: str | None) -> Series:
    """Return one point per row of a `Table` or a frame.

    The labels are the first column unless that is a score, or else a named pandas index.
    """
    is_polars_frame = is_library_instance(table, "polars", "DataFrame")
    if is_polars_frame and hasattr(table.schema.get("scores"), "fields"):
        table = table.unnest("scores")

    column_names = []
    if isinstance(table, Table):
        column_names = [name for name, _ in table.columns]
    elif is_frame(table):
        column_names = list(table.columns)
    if not {"precision", "recall"} <= set(column_names):
        raise TypeError(
            f"Cannot plot {format_value(table)}. Each series in `data` must be an Evaluation, a "
            "Curve, a Leaderboard, a (precision, recall) pair, or a table with 'precision' and "
            "'recall' columns."
        )

    labels = []
    if column_names[0] not in ("precision", "recall"):
        labels = list(table[column_names[0]])
    elif get_pandas_index(table) is not None and any(table.index.names):
        labels = list(table.index)

    precision, recall = _check_coordinates(table["precision"], table["recall"])
    f_names = [name for name in column_names if _F_SCORE_NAME.fullmatch(str(name))]
    if not f_names:
        return Series(precision=precision, recall=recall, labels=labels, average=average)
    f_scores = to_float_array(table[f_names[0]], f_names[0])
    return Series(
        precision=precision,
        recall=recall,
        labels=labels,
        f_scores=f_scores,
        f_name=f_names[0],
        average=average,
    )


def _check_coordinates(raw_precision: object, raw_recall: object) -> tuple[Array, Array]:
    """Return precision and recall as equally long 1-D arrays."""
    precision = np.atleast_1d(to_float_array(raw_precision, "precision and recall"))
    recall = np.atleast_1d(to_float_array(raw_recall, "precision and recall"))
    if precision.shape != recall.shape or precision.ndim != 1:
        raise ValueError(
            "The precision and recall in `data` must be two numbers or two equally long 1-D "
            f"arrays, got shapes {precision.shape} and {recall.shape}. Pass one precision and one "
            "recall per point."
        )
    return precision, recall
