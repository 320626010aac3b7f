"""Score input: a column of scores per label, and the selection of labels from any scores."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from math import nan
from typing import Any, Self, TypeAlias

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Array, Ints
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.selection import select_labels, select_top_scores
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._checks import (
    check_integer,
    check_real,
    format_value,
    series_to_dict,
    to_float_array,
)
from semantic_f1_score._containers.column import Column
from semantic_f1_score._containers.numpy import ArrayColumn
from semantic_f1_score._containers.python import PythonColumn
from semantic_f1_score._containers.table import Container, DenseTable, SparseTable, Table, to_table
from semantic_f1_score._labels import check_label_list
from semantic_f1_score._libraries import call_uncompiled
from semantic_f1_score._types import LabelList, Shaped
from semantic_f1_score._vocabulary import Vocabulary
from semantic_f1_score.inputs._columns import resolve_columns, to_label_table
from semantic_f1_score.inputs.base import (
    Form,
    ParsedInput,
    ScoreInput,
    ScoresLike,
    list_input_wrappers,
)
from semantic_f1_score.inputs.ids import Ids
from semantic_f1_score.inputs.keyed_scores import has_keyed_scores, parse_keyed_scores
from semantic_f1_score.inputs.onehot import OneHot

Threshold: TypeAlias = Array | Mapping[Any, float]

ID_COLUMN_NAME = re.compile(r"|Unnamed: 0|index|id|label", re.I)


@frozen(eq=False, repr=False, kw_only=True)
class Scores(Form):
    """The result of `from_scores`.

    Attributes
    ----------
    threshold : ndarray of shape () or (n_columns,), dict or None
        The lowest predicted score.
    top_k : int or None
        The most labels per sample.
    default_threshold : float
        The threshold of a label that a dict lacks. NaN raises an error.
    requires_column_names : bool
        Whether the thresholds were tuned on columns in another order than the classes.
    """

    threshold: Threshold | None
    top_k: int | None
    default_threshold: float = nan
    requires_column_names: bool = False


@frozen(eq=False, repr=False)
class NamedScores(Form):
    """Scores whose columns the argument `labels` of `from_scores` names."""

    labels: tuple[Hashable, ...]


def from_scores(
    scores: ScoresLike,
    threshold: float | Sequence[float] | Mapping[Any, float] | Shaped | None = None,
    top_k: int | None = None,
    *,
    labels: LabelList | None = None,
) -> Form:
    """Binarize scores with `threshold`, `top_k` or both.

    A label is predicted if its score is at least `threshold` and among the `top_k` highest of its
    sample. A parameter that is None imposes no condition. With only `labels`, the result is still
    scores, with named columns, for curves and tuning.

    Parameters
    ----------
    scores : array-like, sparse matrix, frame or Form of length n_samples
        Scores of shape (n_samples, n_labels), or scores keyed by label for each sample: a dict,
        (label, score) pairs or `{"label", "score"}` records. A label with no stored score in a
        sample is never predicted for it.
    threshold : float, array-like of shape (n_labels,) or dict, default=None
        Lowest score that is predicted: one number, one per column, or a dict by label.
    top_k : int, default=None
        Maximum number of predicted labels per sample. Ties go to the first label in the order of
        the similarity matrix.
    labels : array-like of shape (n_labels,), default=None
        Label of each column. None uses the column names of a frame, or else the labels of the
        similarity matrix.

    Returns
    -------
    form : Form
        Wrapped predictions, accepted wherever labels are.

    Raises
    ------
    ValueError
        If `threshold`, `top_k` and `labels` are all None, `threshold` contains NaN or `top_k` is
        less than 1.
    TypeError
        If `scores` is the result of `from_scores` or `from_onehot`.

    Examples
    --------
    >>> sf.semantic_f1_score([[1, 1, 0]], sf.from_scores([[2, 0.3, -1]], threshold=0))
    1.0
    >>> sf.semantic_f1_score([["a"]], sf.from_scores([{"a": 0.9, "b": 0.8}], 0.5, top_k=1))
    1.0
    """
    if labels is not None:
        _check_not_thresholded(scores)
        scores = call_uncompiled(NamedScores, scores, check_label_list(labels))
        if threshold is None and top_k is None:
            return scores
    return call_uncompiled(make_scores_form, scores, threshold, top_k)


def make_scores_form(scores: object, threshold: object, top_k: int | None) -> Scores:
    """Validate the arguments of `from_scores`."""
    _check_not_thresholded(scores)
    if threshold is None and top_k is None:
        raise ValueError("`from_scores` requires `threshold`, `top_k` or both.")
    return Scores(
        scores,
        threshold=None if threshold is None else _check_threshold(series_to_dict(threshold)),
        top_k=None if top_k is None else check_integer(top_k, "top_k"),
    )


def _check_not_thresholded(scores: object) -> None:
    """Raise TypeError if `scores` has already been converted to labels."""
    if is_thresholded(scores):
        raise TypeError(
            "`from_scores` takes the scores themselves, not the result of `from_scores` or "
            "`from_onehot`."
        )


def is_thresholded(argument: object) -> bool:
    """Return whether a wrapper of `argument` turns scores or columns into labels."""
    return any(isinstance(form, Scores | OneHot) for form in list_input_wrappers(argument))


@frozen(eq=False, kw_only=True)
class ScoreTableInput(ScoreInput):
    """A table with one column of scores per label.

    Columns are put in the order of the classes first, because that order breaks ties.

    Attributes
    ----------
    table : NumericTable
        The scores. A sparse table has candidates only where it stores a value.
    max_rank : int or None
        If set, only so many of the highest scores of a sample are required.
    """

    table: Table
    max_rank: int | None = None

    def get_label_table(self) -> Table:
        """Return the table."""
        return self.table

    def estimate_entries(self, rows: slice) -> float:
        """Return the work of reading `rows`."""
        return self.table.estimate_entries(rows)

    def resolve_labels(self, vocabulary: Vocabulary) -> Self:
        """Match the columns with the classes."""
        labels, label_order = resolve_columns(self.table, vocabulary)
        return evolve(self, labels=labels, label_order=label_order)

    def encode_scores(self, rows: slice, label_indices: Ints) -> ScoredLabels:
        """Return the labels of all columns, or of the stored cells, with their scores."""
        if isinstance(self.table, SparseTable):
            stored = self.table.read_rows(rows)
            scored = ScoredLabels(
                stored.label_sets, self._check_no_missing_scores(stored.scores, rows)
            )
            if self.label_order == "reordered":
                return scored.remap_labels(label_indices)
            return scored

        scores = self._read_dense(self.table, rows, label_indices)
        if self.max_rank is None:
            return ScoredLabels(
                LabelSets.from_repeated_row(np.sort(label_indices), len(scores)), scores.ravel()
            )
        best = select_top_scores(scores, self.max_rank)
        return ScoredLabels(self._to_label_indices(best.label_sets, label_indices), best.scores)

    def select_labels(
        self, rows: slice, label_indices: Ints, thresholds: Array | None, top_k: int | None
    ) -> LabelSets:
        """Return the predicted labels. A dense table is compared without listing its cells."""
        if thresholds is not None and (self.table.column_dtypes or self.table.is_bfloat16):
            thresholds = self.table.round_thresholds(np.full(len(label_indices), thresholds))
        if isinstance(self.table, SparseTable):
            return super().select_labels(rows, label_indices, thresholds, top_k)

        scores = self._read_dense(self.table, rows, label_indices)
        if thresholds is not None and thresholds.ndim and self.label_order == "reordered":
            thresholds = thresholds.take(label_indices.argsort())
        return self._to_label_indices(select_labels(scores, thresholds, top_k), label_indices)

    def _read_dense(self, table: DenseTable, rows: slice, label_indices: Ints) -> Array:
        """Return the scores of `rows`, with the columns in the order of the classes."""
        scores = self._check_no_missing_scores(table.read_rows(rows), rows)
        if self.label_order == "reordered":
            return scores.take(label_indices.argsort(), axis=1)
        return scores

    def _to_label_indices(self, columns: LabelSets, label_indices: Ints) -> LabelSets:
        """Convert indices of sorted columns, which under a taxonomy cover only some classes."""
        if self.label_order == "reordered":
            return columns.replace_indices(np.sort(label_indices).take(columns.indices))
        return columns

    def _check_no_missing_scores(self, values: Array, rows: slice) -> Array:
        """Return `values` as floats. Raise ValueError if one is missing."""
        if np.isnan(values).any():
            location, _ = self.table.find_cell(rows, np.isnan)
            raise ValueError(f"{location} is a missing score. Fill it in, or remove the sample.")
        return to_float_array(values, self.name)


@frozen(eq=False, kw_only=True)
class SelectedLabelInput(ParsedInput):
    """The labels that a threshold and a top k select from scores in any format.

    Attributes
    ----------
    source : ScoreInput
        The scores.
    form : Scores
        The selection.
    thresholds : ndarray of shape () or (len(labels),), or None
        `form.threshold`, aligned with `labels`. Set by `resolve_labels`.
    """

    source: ScoreInput
    form: Scores
    thresholds: Array | None = None

    @property
    def innermost(self) -> ParsedInput:
        """The input that reads the container."""
        return self.source.innermost

    @property
    def adds_labels(self) -> bool:
        """Whether the scores may hold labels for which other inputs have no column."""
        return self.source.adds_labels

    @property
    def is_multiclass(self) -> bool:
        """Whether each sample predicts only its highest-scoring label, as an argmax does."""
        return self.form.top_k == 1

    def estimate_entries(self, rows: slice) -> float:
        """Return the work of reading the scores of `rows`."""
        return self.source.estimate_entries(rows)

    def resolve_labels(self, vocabulary: Vocabulary) -> Self:
        """Resolve the labels of the scores, and find the threshold of each."""
        source = self.source.resolve_labels(vocabulary)
        if self.form.requires_column_names and source.innermost.label_order == "positional":
            raise ValueError(
                f"`{self.name}` has columns without names, but the thresholds were tuned on a "
                "frame whose columns were not in the order of the labels. Pass a frame here too."
            )
        threshold = self.form.threshold
        if isinstance(threshold, Mapping):
            threshold = self._look_up_thresholds(threshold, source.labels, vocabulary)
        elif threshold is not None and threshold.ndim:
            _check_column_thresholds(threshold, source)
        return evolve(self, source=source, labels=source.labels, thresholds=threshold)

    def encode(self, rows: slice, label_indices: Ints) -> LabelSets:
        """Return the predicted labels of `rows`."""
        return self.source.select_labels(rows, label_indices, self.thresholds, self.form.top_k)

    def _look_up_thresholds(
        self, by_label: Mapping[Any, float], labels: Sequence[Hashable], vocabulary: Vocabulary
    ) -> Array:
        """Return the threshold of each of `labels`."""
        vocabulary = vocabulary.add_labels(labels)
        key_indices, vocabulary = vocabulary.index_labels(list(by_label), "threshold")
        by_index = np.full(vocabulary.size, self.form.default_threshold)
        by_index[key_indices] = list(by_label.values())
        thresholds = by_index.take(vocabulary.get_indices(labels))
        is_missing = np.isnan(thresholds)
        if is_missing.any():
            label = labels[is_missing.argmax()]
            raise ValueError(f"`threshold` has no value for {format_value(label)}. Add one.")
        return thresholds


def parse_scores(container: Container, id_form: Ids | None, vocabulary: Vocabulary) -> ScoreInput:
    """Read scores that are keyed by label, or else have one column per label."""
    check_score_dimensions(container)
    if isinstance(container, Column) and has_keyed_scores(container):
        return parse_keyed_scores(container, id_form)

    if id_form is not None:
        raise ValueError(
            f"`{container.name}` has a column per label, so `from_ids` does not apply. Name the "
            "columns with `from_scores(..., labels=...)`."
        )
    table = to_table(container)
    if not vocabulary.classes:
        _check_no_id_column(table)
    return ScoreTableInput(name=table.name, sample_count=table.row_count, table=table)


def name_score_columns(container: Container, labels: tuple[Hashable, ...]) -> Table:
    """View `container` as a table of scores whose columns are `labels`."""
    check_score_dimensions(container)
    if isinstance(container, Column) and has_keyed_scores(container):
        raise ValueError(
            f"`{container.name}` is keyed by label, so it has no columns for `labels` to name. "
            "Omit `labels`."
        )
    return to_label_table(container, labels)


def check_score_dimensions(container: Container) -> None:
    """Raise ValueError for a three-dimensional array, or a list of two-dimensional ones."""
    if isinstance(container, ArrayColumn):
        first_row = container.array[0]
    elif isinstance(container, PythonColumn):
        first_row = container.rows[0]
    else:
        return
    if isinstance(first_row, np.ndarray) and first_row.ndim == 2 and first_row.dtype.kind == "f":
        raise ValueError(
            f"`{container.name}` has three dimensions, but scores must have shape (n_samples, "
            "n_labels). For the result of a multi-output `predict_proba`, pass "
            "`np.column_stack([p[:, 1] for p in scores])`."
        )


def _check_no_id_column(table: Table) -> None:
    """Raise ValueError for a column that is not float beside floats, or is named as an ID.

    Without a matrix every column is a label, and an ID would outrank all scores.
    """
    has_floats = any(dtype.kind == "f" for dtype in table.column_dtypes)
    names = table.column_names or range(table.column_count)
    for column_name, dtype in zip(names, table.column_dtypes, strict=False):
        if dtype.kind not in "fb" and (has_floats or ID_COLUMN_NAME.fullmatch(str(column_name))):
            raise ValueError(
                f"`{table.name}` has the column {format_value(column_name)}, which is not float "
                "and may contain IDs. Drop it or, if it contains scores, cast it to float."
            )


def _check_threshold(threshold: object) -> Threshold:
    """Return `threshold` as a dict of floats, or as an array of at most one dimension."""
    if isinstance(threshold, Mapping):
        return {label: check_real(value, "threshold") for label, value in threshold.items()}
    if type(threshold) is float:
        return np.array(check_real(threshold, "threshold"))
    thresholds = to_float_array(threshold, "threshold").copy()
    if thresholds.ndim > 1 or np.isnan(thresholds).any():
        raise ValueError(
            "`threshold` must be one number or one per column, and not NaN, got "
            f"{format_value(threshold)}."
        )
    return thresholds


def _check_column_thresholds(thresholds: Array, source: ScoreInput) -> None:
    """Raise ValueError unless a list of thresholds corresponds to the columns of `source`."""
    if not isinstance(source, ScoreTableInput):
        raise ValueError(
            f"`{source.name}` has no columns, so `threshold` must be one number or a dict by label."
        )
    if source.label_order == "reordered":
        raise ValueError(
            f"`threshold` is a list, but the columns of `{source.name}` are not in the order of "
            "the labels, so it could follow either order. Pass a dict by label."
        )
    if len(thresholds) != source.table.column_count:
        raise ValueError(
            f"`threshold` has {len(thresholds)} values for {source.table.column_count} columns. "
            "Pass one number, or one per column."
        )
