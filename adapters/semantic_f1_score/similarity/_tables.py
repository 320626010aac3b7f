"""Read and write square tables with named rows and columns: frames and nested dicts."""

from __future__ import annotations

import re
from collections.abc import Hashable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np

from semantic_f1_core.arrays import Array
from semantic_f1_score._checks import format_value
from semantic_f1_score._containers.table import to_numbers
from semantic_f1_score._labels import check_unique, get_variant_key, is_null
from semantic_f1_score._libraries import get_polars_column_names, import_optional

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

# A float64 matrix and its labels, which are None if the container stores none.
LabeledMatrix: TypeAlias = tuple[Array, tuple[Hashable, ...] | None]

_DECIMAL_PATTERN = re.compile(r"-?[0-9]{0,30}\.[0-9]{1,30}")
# A similarity as text, with a decimal point or a decimal comma.
_SIMILARITY_TEXT_PATTERN = re.compile(r"\s*[01]?([.,]\d*)?([eE][-+]?\d+)?\s*")
# A similarity as a column name, with the suffix that pandas or polars adds to a repeated name.
_SIMILARITY_HEADER_PATTERN = re.compile(
    r"\s*[01]?(\.\d+|\.)?([eE][-+]?\d+)?(\.\d+|_duplicated_\d+)?"
)
# Whitespace, or the name that pandas or polars gives to a column with an empty header.
_BLANK_PATTERN = re.compile(r"\s*|Unnamed: \d+|_duplicated_\d+")
_FILE_FORMAT_HINT = (
    "A saved matrix needs its labels in the first row and the first column and only numbers "
    "elsewhere; check the file's separator, decimal mark and any title or total lines."
)


def labeled_matrix_to_pandas(values: Array, labels: Sequence[Hashable]) -> pd.DataFrame:
    """Return a square matrix as a pandas frame with `labels` as its index and columns."""
    pandas = import_optional("pandas")
    index = pandas.Index(labels, tupleize_cols=False)
    return cast("pd.DataFrame", pandas.DataFrame(values, index=index, columns=index))


def labeled_matrix_to_polars(values: Array, labels: Sequence[Hashable]) -> pl.DataFrame:
    """Return a square matrix as a polars frame with `labels` as its first column and header."""
    polars = import_optional("polars")
    column_names = list(_check_table_labels([str(label) for label in labels], "labels"))
    label_column_name = "label"
    while label_column_name in column_names:
        label_column_name += "_"
    frame = polars.from_numpy(values, schema=column_names, orient="row")
    label_column = polars.Series(label_column_name, column_names)
    return cast("pl.DataFrame", frame.insert_column(0, label_column))


def read_pandas_matrix(frame: pd.DataFrame, name: str) -> LabeledMatrix:
    """Return the values and labels of a pandas frame, with the columns in the order of the rows."""
    index = frame.index.tolist()
    columns: list[Hashable] = list(frame.columns.tolist())
    if set(map(type, index)) != {str}:
        index = _replace_nulls_with_none(index)
    cells = frame.to_numpy()
    if index == columns and cells.dtype.kind == "f" and index and isinstance(index[0], str):
        # Fast path: the rows and the columns are already aligned.
        return np.array(cells, np.float64, order="C"), _check_table_labels(index, name)

    if isinstance(frame.index.name, str) and len(index) == len(columns):
        # With `index_col=0`, the first cell of the header becomes the name of the index.
        _check_header_not_values([frame.index.name, *columns], name)
    row_labels, column_labels = _discard_range_index_labels(index, columns)
    first_column = []
    if cells.size and (cells.dtype.kind == "O" or row_labels is None):
        first_column = frame.iloc[:, 0].tolist()
    return _read_labeled_cells(cells, first_column, row_labels, column_labels, name)


def read_polars_matrix(frame: pl.DataFrame, name: str) -> LabeledMatrix:
    """Return the values and labels of a polars frame, with the columns in the order of the rows."""
    first_column = frame.to_series().to_list() if frame.width else []
    column_labels = get_polars_column_names(frame)
    return _read_labeled_cells(frame.to_numpy(), first_column, None, column_labels, name)


def read_nested_dict(nested: Mapping[Any, Any], name: str) -> LabeledMatrix:
    """Return the values and labels of a dict of the form `{row: {column: value}}`."""
    for label, row in nested.items():
        if not isinstance(row, Mapping):
            raise TypeError(
                f"`{name}[{format_value(label)}]` must be a dict from label to value, got "
                f"{format_value(row)}."
            )
    column_labels = list(dict.fromkeys(label for row in nested.values() for label in row))
    cells = np.empty((len(nested), len(column_labels)), object)
    for row_index, row in enumerate(nested.values()):
        cells[row_index] = np.fromiter(map(row.get, column_labels), object, len(column_labels))
    return _read_labeled_cells(cells, [], list(nested), column_labels, name)


def find_label_indices(
    labels: Sequence[Hashable], matrix_labels: Sequence[Hashable], name: str, missing_message: str
) -> list[int]:
    """Return the index in `matrix_labels` of each label, by equality or else by normalized key.

    For a missing label, raises ValueError with `missing_message`, in which the label replaces
    `{}`. Also raises if two labels match the same label of the matrix argument `name`.
    """
    index_by_label = {label: index for index, label in enumerate(matrix_labels)}
    index_by_key = {
        _get_csv_invariant_key(label): index for index, label in enumerate(matrix_labels)
    }
    indices = [
        index_by_label.get(label, index_by_key.get(_get_csv_invariant_key(label), -1))
        for label in labels
    ]
    if -1 in indices:
        missing_label = labels[indices.index(-1)]
        raise ValueError(missing_message.replace("{}", format_value(missing_label)))
    _check_table_labels([matrix_labels[index] for index in indices], name)
    return indices


def _discard_range_index_labels(
    index: list[Hashable], columns: list[Hashable]
) -> tuple[list[Hashable] | None, list[Hashable] | None]:
    """Return the row labels and the column labels, with None for pandas' default 0, 1, 2..."""
    default_index = list(range(len(index)))
    if index == columns == default_index:
        return None, None

    # These numbers are labels if the other axis has the same numbers in another order.
    row_labels: list[Hashable] | None = index
    if index == default_index and columns != default_index and set(columns) != set(default_index):
        row_labels = None
    has_default_columns = columns == list(range(len(columns)))
    if has_default_columns and (row_labels is None or set(row_labels) != set(columns)):
        return row_labels, None
    return row_labels, columns


def _read_labeled_cells(
    cells: Array,
    first_column: list[Any],
    row_labels: list[Any] | None,
    column_labels: list[Any] | None,
    name: str,
) -> LabeledMatrix:
    """Return `cells` as a square matrix with its columns in row order, and its labels.

    `first_column` has the values of the first column of `cells` if those may be the row labels,
    and is empty otherwise.
    """
    n_rows, n_columns = cells.shape
    has_extra_column = n_columns == n_rows + 1
    if column_labels and row_labels is None and has_extra_column:
        _check_header_not_values(column_labels, name)
    input_shape = (
        f"{n_rows} rows, and the columns {format_value(column_labels or range(n_columns))}"
    )

    if _is_label_column(first_column, row_labels, column_labels, has_extra_column):
        row_labels = first_column
        cells = cells[:, 1:]
        if column_labels:
            column_labels = column_labels[1:]
    if row_labels:
        row_labels = _replace_nulls_with_none(row_labels)
    if column_labels:
        column_labels = _replace_nulls_with_none(column_labels)

    if row_labels and column_labels and row_labels != column_labels:
        cells, row_labels = _drop_blank_rows(cells, row_labels)
        transposed_cells, column_labels = _drop_blank_rows(cells.T, column_labels)
        cells = transposed_cells.T
    # If both axes have labels, the alignment reports the row or column that is missing.
    has_both_labels = bool(row_labels and column_labels)
    if not cells.size or (not has_both_labels and cells.shape[0] != cells.shape[1]):
        raise ValueError(f"`{name}` must be square, but it has {input_shape}. {_FILE_FORMAT_HINT}")
    if row_labels and column_labels and row_labels != column_labels:
        row_labels, column_order = _align_columns_with_rows(row_labels, column_labels, name)
        cells = cells[:, column_order]

    raw_labels = row_labels or column_labels
    labels = _check_table_labels(raw_labels, name) if raw_labels else None
    return _convert_cells_to_float(cells, labels, name), labels


def _is_label_column(
    first_column: list[Any],
    row_labels: list[Hashable] | None,
    column_labels: list[Hashable] | None,
    has_extra_column: bool,
) -> bool:
    """Return whether the first column of a table contains its row labels."""
    if not first_column:
        return False
    if any(
        isinstance(value, str) and not _is_blank_or_numeric_text(value) for value in first_column
    ):
        return True
    if row_labels is not None:
        return False
    return has_extra_column or bool(column_labels and _is_blank_cell(column_labels[0]))


def _replace_nulls_with_none(labels: list[Hashable]) -> list[Hashable]:
    """Replace each null with None, because a comparison with `pandas.NA` raises."""
    return [None if is_null(label) else label for label in labels]


def _align_columns_with_rows(
    row_labels: list[Hashable], column_labels: list[Hashable], name: str
) -> tuple[list[Hashable], list[int]]:
    """Return the label of each row, and the index of the column that has the same label."""
    if len(row_labels) == len(column_labels):
        # CSV readers parse a row label like "None" or "NA" as null, but never a column name.
        row_keys = {_get_csv_invariant_key(label) for label in row_labels if label is not None}
        row_labels = [
            column if is_null(row) and _get_csv_invariant_key(column) not in row_keys else row
            for row, column in zip(row_labels, column_labels, strict=True)
        ]
    _check_table_labels(row_labels, name, "row label")
    missing_message = f"`{name}` has a row for {{}} but no column. {_FILE_FORMAT_HINT}"
    column_order = find_label_indices(row_labels, column_labels, name, missing_message)
    unmatched_columns = set(range(len(column_labels))).difference(column_order)
    if unmatched_columns:
        unmatched_label = format_value(column_labels[min(unmatched_columns)])
        raise ValueError(
            f"`{name}` has a column for {unmatched_label} but no row. {_FILE_FORMAT_HINT}"
        )
    labels = [
        _choose_row_or_column_label(row_label, column_labels[column_index])
        for row_label, column_index in zip(row_labels, column_order, strict=True)
    ]
    return labels, column_order


def _choose_row_or_column_label(row_label: Hashable, column_label: Hashable) -> Hashable:
    """Return one label for a matched row and column, preferring a string if they differ."""
    if row_label == column_label:
        return row_label
    if isinstance(row_label, str):
        return str(row_label).strip()
    # A column name keeps leading zeros, which a numeric column loses.
    return str(column_label).strip()


def _get_csv_invariant_key(label: Hashable) -> Hashable:
    """Return a key of `label` that is unchanged by a round trip through a CSV file."""
    text = str(label).strip()
    if _DECIMAL_PATTERN.fullmatch(text):
        # A numeric column parses a label like `038.9` or `345.10` as a float.
        return float(text)
    return get_variant_key(text)


def _check_table_labels(
    labels: Sequence[Hashable], name: str, description: str = "label"
) -> tuple[Hashable, ...]:
    """Return `labels` as a tuple if none is null or repeated.

    Blank strings are allowed, so that every row and column of a saved table can be loaded.
    """
    null_flags = list(map(is_null, labels))
    if any(null_flags):
        raise ValueError(
            f"`{name}` has no {description} at position {null_flags.index(True)}. "
            f"{_FILE_FORMAT_HINT}"
        )
    return check_unique(labels, name)


def _check_header_not_values(column_labels: list[Hashable], name: str) -> None:
    """Raise ValueError if `read_csv` appears to have parsed the first data row as the header."""
    if all(
        isinstance(label, str) and label and _SIMILARITY_HEADER_PATTERN.fullmatch(label)
        for label in column_labels
    ):
        raise ValueError(
            f"The header of `{name}` is {format_value(column_labels)}, which looks like its first "
            "row of values. Read a file that has no header with header=None in pandas, or "
            "has_header=False in polars."
        )


def _is_blank_or_numeric_text(text: str) -> bool:
    """Return whether `text` is blank or looks like a similarity value."""
    return _SIMILARITY_TEXT_PATTERN.fullmatch(text) is not None


def _is_blank_cell(value: object) -> bool:
    """Return whether `value` is null, whitespace or a placeholder for an empty column name."""
    if is_null(value):
        return True
    return isinstance(value, str) and _BLANK_PATTERN.fullmatch(value) is not None


def _drop_blank_rows(cells: Array, labels: list[Hashable]) -> tuple[Array, list[Hashable]]:
    """Drop the rows that have neither a label nor a value, which spreadsheets export."""
    kept_indices = [
        index
        for index, label in enumerate(labels)
        if not (_is_blank_cell(label) and all(map(_is_blank_cell, cells[index])))
    ]
    return cells[kept_indices], [labels[index] for index in kept_indices]


def _convert_cells_to_float(cells: Array, labels: Sequence[Hashable] | None, name: str) -> Array:
    """Return the square array `cells` as float64, or raise ValueError for a non-numeric cell."""
    flat_cells = cells.ravel().tolist() if cells.dtype.kind == "O" else cells.ravel()
    column_names = labels or range(len(cells))

    def format_cell_location(flat_index: int) -> str:
        """Return the row and the column of a cell, for a message."""
        row, column = divmod(flat_index, len(cells))
        return f"`{name}[{row}]`, column {format_value(column_names[column])},"

    try:
        return to_numbers(flat_cells, format_cell_location).astype(float).reshape(cells.shape)
    except ValueError as error:
        raise ValueError(f"{error} {_FILE_FORMAT_HINT}") from None
