"""One-hot input: a column of zeros and ones for each label."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from math import isfinite, isnan
from typing import Self

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Array, Bools, Ints, find_true_indices
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._checks import format_value
from semantic_f1_score._containers.column import LabelColumn
from semantic_f1_score._containers.table import (
    ArrayTable,
    Container,
    DenseTable,
    SparseTable,
    Table,
)
from semantic_f1_score._labels import check_label_list, to_python_scalar
from semantic_f1_score._libraries import call_uncompiled
from semantic_f1_score._types import LabelList
from semantic_f1_score._vocabulary import Vocabulary
from semantic_f1_score.inputs._columns import resolve_columns, to_label_table
from semantic_f1_score.inputs.base import Form, LabelsLike, ParsedInput, map_wrapped_data
from semantic_f1_score.inputs.ignored import Ignoring
from semantic_f1_score.inputs.text import check_data_or_text


@frozen(eq=False, repr=False)
class OneHot(Form):
    """The result of `from_onehot`.

    Attributes
    ----------
    labels : tuple or None
        Names of the columns.
    marker : float or None
        The value of an ignored cell, which is read as 0.
    selects_marker : bool
        Whether to read the ignored cells as 1, and all others as 0.
    """

    labels: tuple[Hashable, ...] | None = None
    marker: float | None = None
    selects_marker: bool = False


def from_onehot(
    y: LabelsLike, labels: LabelList | None = None, *, ignore: float | None = None
) -> Form:
    """Declare that the input is one-hot: zeros and ones, with one column per label.

    Parameters
    ----------
    y : array-like, sparse matrix, frame or Form of shape (n_samples, n_labels)
        One-hot rows, or `from_text` of such rows.
    labels : array-like of shape (n_labels,), default=None
        Label of each column. None uses the column names of a frame, or else the labels of the
        similarity matrix.
    ignore : int or float, default=None
        Value that marks an ignored cell of the true labels, such as -1, -100 or NaN. See
        `ignoring`.

    Returns
    -------
    form : Form
        Wrapped input, accepted wherever labels are.

    Raises
    ------
    ValueError
        If `ignore` is 0, 1 or not a number, or if `labels` contains duplicates.
    TypeError
        If `y` is the result of a wrapper other than `from_text`.

    Examples
    --------
    >>> sf.semantic_f1_score(sf.from_onehot([[1, 0]], ["a", "b"]), [["a"]])
    1.0
    >>> sf.semantic_f1_score(sf.from_onehot([[1, -100, 0]], ignore=-100), [[1, 1, 0]])
    1.0
    """
    return call_uncompiled(_make_onehot_form, y, labels, ignore)


def _make_onehot_form(y: object, labels: LabelList | None, ignore: float | None) -> Form:
    """Validate the arguments of `from_onehot`."""
    check_data_or_text(y, "from_onehot")
    column_labels = None if labels is None else check_label_list(labels)
    if ignore is None:
        return OneHot(y, column_labels)

    marker = to_python_scalar(ignore)
    if not isinstance(marker, int | float) or marker in (0, 1):
        raise ValueError(
            f"`ignore` must be NaN or a number other than 0 and 1, got {format_value(ignore)}."
        )
    data = map_wrapped_data(y, _materialize_iterator)
    true_labels = OneHot(data, column_labels, marker)
    return Ignoring(true_labels, evolve(true_labels, selects_marker=True))


@frozen(eq=False, kw_only=True)
class OneHotInput(ParsedInput):
    """A table of zeros and ones. `marker` and `selects_marker` are those of `OneHot`."""

    table: Table
    marker: float | None = None
    selects_marker: bool = False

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

    def encode(self, rows: slice, label_indices: Ints) -> LabelSets:
        """Return the labels whose cells are 1."""
        if isinstance(self.table, SparseTable):
            columns = self._encode_sparse(self.table, rows)
        else:
            columns = self._encode_dense(self.table, rows)
        if self.label_order == "reordered":
            return columns.remap_labels(label_indices)
        return columns

    def _encode_sparse(self, table: SparseTable, rows: slice) -> LabelSets:
        """Return the columns of the stored ones."""
        stored = table.read_rows(rows)
        values = self._replace_ignore_marker(stored.scores)
        is_one = values == 1
        if is_one.all():
            return stored.label_sets
        if values[~is_one].any():
            raise self._make_cell_error(rows)
        return stored.label_sets.select_entries(is_one)

    def _encode_dense(self, table: DenseTable, rows: slice) -> LabelSets:
        """Return the columns of the ones."""
        values = self._replace_ignore_marker(table.read_rows(rows))
        if values.dtype.kind == "b":
            return LabelSets.from_flat_indices(find_true_indices(values), *values.shape)
        cells = find_true_indices(values == 1)
        if len(cells) != np.count_nonzero(values != 0):
            raise self._make_cell_error(rows)
        return LabelSets.from_flat_indices(cells, *values.shape)

    def _replace_ignore_marker(self, values: Array) -> Array:
        """Return `values` with zeros for the ignored cells, or the mask of those cells."""
        if self.marker is None:
            return values
        is_marker: Bools = np.isnan(values) if isnan(self.marker) else values == self.marker
        if self.selects_marker:
            return is_marker
        return np.where(is_marker, 0, values)

    def _make_cell_error(self, rows: slice) -> ValueError:
        """Return the error for the first cell of `rows` that is neither 0 nor 1."""

        def is_invalid(values: Array) -> Bools:
            return ~np.isin(self._replace_ignore_marker(values), (0, 1))

        location, value = self.table.find_cell(rows, is_invalid)
        if isinstance(value, float) and isfinite(value) and not value.is_integer():
            fix = "Binarize scores, probabilities or vote shares with `from_scores(y, threshold)`"
        else:
            fix = "For scores use `from_scores(...)`, and for IDs `from_ids(...)`. "
            fix += format_marker_hint(value)
        return ValueError(
            f"{location} is {format_value(value)}, but one-hot rows contain only 0 and 1. {fix}."
        )


def parse_onehot(container: Container, form: OneHot | None = None) -> OneHotInput:
    """Read a table, or equally long lists, as one-hot rows."""
    form = form or OneHot(container)
    table = to_label_table(container, form.labels)
    has_null_marker = form.marker is not None and isnan(form.marker)
    if has_null_marker and isinstance(table, SparseTable) and table.dense_view is not None:
        table = evolve(table.dense_view, column_names=table.column_names)
    return OneHotInput(
        name=table.name,
        sample_count=table.row_count,
        table=table,
        marker=form.marker,
        selects_marker=form.selects_marker,
    )


def parse_lists_as_onehot(column: LabelColumn, is_all_zero_one_pairs: bool) -> OneHotInput:
    """Read equally long lists of zeros and ones that are already factorized."""
    is_one = np.array([to_python_scalar(category) == 1 for category in column.categories])
    table = ArrayTable(
        name=column.name,
        row_count=column.row_count,
        column_count=column.width,
        values=is_one[column.codes].reshape(column.row_count, column.width),
    )
    return evolve(parse_onehot(table), is_all_zero_one_pairs=is_all_zero_one_pairs)


def format_marker_hint(value: object) -> str:
    """Return advice, without a final period, for a value that may mark an ignored cell."""
    hint = (
        "If it marks a true label that was not annotated, use "
        f"`from_onehot(y, ignore={format_value(value)})`"
    )
    if isinstance(value, int | float) and value < 0:
        return f"If it means that a label is absent, pass `np.asarray(y) > 0`. {hint}"
    return hint


def _materialize_iterator(data: object) -> object:
    """Return an iterator as a list, because data with a marker is read twice."""
    return list(data) if isinstance(data, Iterator) else data
