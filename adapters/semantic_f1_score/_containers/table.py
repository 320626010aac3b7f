"""`NumericTable`: rows of numbers with equal length, and conversions from and to `Column`."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Bools
from semantic_f1_core.scored import ScoredLabels, cast_thresholds
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._checks import format_value
from semantic_f1_score._containers.column import Column, ColumnChunk
from semantic_f1_score._labels import (
    BOOLEAN_TEXTS,
    InvalidLabelError,
    Locator,
    is_null,
    map_values,
    to_python_scalar,
)

NUMERIC_KINDS = "biuf"
# Reading this many dense cells takes about as long as matching one label.
_CELLS_PER_ENTRY = 4


@frozen(eq=False, kw_only=True)
class NumericTable(ABC):
    """A two-dimensional table of numbers, which is dense or sparse.

    Attributes
    ----------
    name : str
        The argument's name, for error messages.
    row_count, column_count : int
        The shape.
    column_names : sequence or None
        The names that the container stores.
    column_dtypes : sequence of dtype
        The original dtype of each column, if the container has one per column or was upcast.
    is_bfloat16 : bool
        Whether the values were upcast from bfloat16, for which numpy has no dtype.
    """

    name: str
    row_count: int
    column_count: int
    column_names: Sequence[Any] | None = None
    column_dtypes: Sequence[np.dtype[Any]] = ()
    is_bfloat16: bool = False

    @abstractmethod
    def estimate_entries(self, rows: slice) -> float:
        """Return the work of reading `rows`, in units of one label to match."""

    @abstractmethod
    def find_cell(self, rows: slice, predicate: Callable[[Array], Bools]) -> tuple[str, Any]:
        """Return the location and the value of the first cell for which `predicate` holds."""

    def locate_cell(self, first_row: int, cell_index: int) -> str:
        """Describe a cell for an error message, by its flat index from `first_row`."""
        row, column = divmod(cell_index, self.column_count)
        column_name = column if self.column_names is None else self.column_names[column]
        return f"`{self.name}[{first_row + row}]`, column {format_value(column_name)},"

    def round_thresholds(self, thresholds: Array) -> Array:
        """Round one threshold per column to the precision in which that column was stored."""
        if self.is_bfloat16:
            # bfloat16 is the upper half of float32, rounded to the nearest even value.
            bits = cast_thresholds(thresholds, np.dtype(np.float32)).view(np.uint32)
            rounded_bits = (bits + 0x7FFF + ((bits >> 16) & 1)) & 0xFFFF0000
            return np.asarray(rounded_bits).view(np.float32)
        rounded = thresholds.astype(np.float64)
        for dtype in set(self.column_dtypes):
            has_dtype = np.array([other == dtype for other in self.column_dtypes])
            rounded[has_dtype] = cast_thresholds(rounded[has_dtype], dtype)
        return rounded


@frozen(eq=False, kw_only=True)
class DenseTable(NumericTable):
    """A table that stores every cell. Subclasses convert some rows at a time."""

    @abstractmethod
    def read_rows(self, rows: slice) -> Array:
        """Return `rows` as a two-dimensional numeric array, with NaN for nulls."""

    def estimate_entries(self, rows: slice) -> float:
        """Return the work of reading `rows`, in units of one label to match."""
        return float((rows.stop - rows.start) * self.column_count / _CELLS_PER_ENTRY)

    def find_cell(self, rows: slice, predicate: Callable[[Array], Bools]) -> tuple[str, Any]:
        """Return the location and the value of the first cell for which `predicate` holds."""
        values = self.read_rows(rows).ravel()
        index = int(predicate(values).argmax())
        return self.locate_cell(rows.start, index), values[index]

    def convert_cells(self, cells: Array, first_row: int) -> Array:
        """Convert a two-dimensional array that may hold strings or nulls to numbers."""
        if cells.dtype.kind in NUMERIC_KINDS:
            return cells
        try:
            numbers = to_numbers(cells.ravel().tolist(), partial(self.locate_cell, first_row))
        except ValueError as error:
            raise ValueError(
                f"{error} A frame or a struct has one numeric column per label. A struct can be a "
                "label itself only under `similarity.from_function`."
            ) from None
        return numbers.reshape(cells.shape)


@frozen(eq=False, kw_only=True)
class ArrayTable(DenseTable):
    """A two-dimensional numeric array."""

    values: Array

    def read_rows(self, rows: slice) -> Array:
        """Return a view of `rows`."""
        return self.values[rows]


@frozen(eq=False, kw_only=True)
class SparseTable(NumericTable):
    """A sparse matrix.

    Attributes
    ----------
    matrix : scipy sparse matrix in CSR format
        The stored cells.
    dense_view : DenseTable or None
        All cells of a sparse frame, in which those that are not stored may be NaN rather than 0.
    """

    matrix: Any
    dense_view: DenseTable | None = None

    def read_rows(self, rows: slice) -> ScoredLabels:
        """Return the stored cells of `rows`, with sorted and unique column indices."""
        # Slicing the three arrays copies no values, unlike slicing the matrix.
        offsets = self.matrix.indptr[rows.start : rows.stop + 1]
        stored = slice(offsets[0], offsets[-1])
        columns = LabelSets(
            np.subtract(offsets, offsets[0], dtype=np.intp),
            self.matrix.indices[stored].astype(np.intp),
        )
        if columns.has_sorted_unique_rows():
            return ScoredLabels(columns, self.matrix.data[stored])
        block = self.matrix[rows].copy()
        block.sum_duplicates()
        columns = LabelSets(block.indptr.astype(np.intp), block.indices.astype(np.intp))
        return ScoredLabels(columns, block.data)

    def estimate_entries(self, rows: slice) -> float:
        """Return the number of stored cells in `rows`."""
        return float(self.matrix.indptr[rows.stop] - self.matrix.indptr[rows.start])

    def find_cell(self, rows: slice, predicate: Callable[[Array], Bools]) -> tuple[str, Any]:
        """Return the location and the value of the first cell for which `predicate` holds."""
        stored = self.read_rows(rows)
        index = int(predicate(stored.scores).argmax())
        cell_index = (
            stored.label_sets.row_indices[index] * self.column_count
            + stored.label_sets.indices[index]
        )
        return self.locate_cell(rows.start, cell_index), stored.scores[index]


Table: TypeAlias = DenseTable | SparseTable
Container: TypeAlias = Column | Table


@frozen(eq=False, kw_only=True)
class StructColumn(Column):
    """A column of structs, or of lists of structs. `read_rows` gives them as dicts.

    Attributes
    ----------
    field_kinds : dict of str to str
        The numpy dtype kind of each field: "f" for floats, "i" for other numbers, or "O".
    is_list : bool
        Whether each row is a list of structs.
    """

    field_kinds: dict[str, str]
    is_list: bool

    @abstractmethod
    def select_field(self, field_name: str) -> Column:
        """Return one field, with the same row sizes."""

    @abstractmethod
    def unnest(self) -> Container:
        """Return the fields of a column that is not a list as the columns of a table."""


@frozen(eq=False, kw_only=True)
class _ListTable(DenseTable):
    """A column whose rows are expected to be equally long lists of numbers."""

    column: Column

    def read_rows(self, rows: slice) -> Array:
        """Validate the shape of `rows`, and convert them to an array."""
        chunk = self.column.read_rows(rows)
        if chunk.row_sizes is None:
            raise ValueError(
                f"`{self.name}` has one value per sample, but expected one per label. For binary "
                "scores, pass `scores >= 0.5`. For a single sample, pass `y[None]`, and for a "
                "single label `y[:, None]`."
            )
        if chunk.has_sets:
            raise TypeError(f"`{self.name}` contains sets, which have no columns. Pass lists.")
        has_other_size = chunk.row_sizes != self.column_count
        if has_other_size.any():
            row = int(has_other_size.argmax())
            raise ValueError(
                f"{self.column.locate_row(rows.start + row)} has {chunk.row_sizes[row]} values, "
                f"but the first sample has {self.column_count}. Make them equally long or, if "
                "they are IDs, use `from_ids(...)`."
            )
        numbers = to_numbers(chunk.decode_values(), partial(self.locate_cell, rows.start))
        return numbers.reshape(-1, max(self.column_count, 1))


@frozen(eq=False, kw_only=True)
class _TableColumn(Column):
    """A dense table as lists of values or, if it has one column, as single values."""

    table: DenseTable

    def read_rows(self, rows: slice) -> ColumnChunk:
        """Return the cells of `rows`."""
        cells = self.table.read_rows(rows)
        if self.table.column_count == 1:
            return ColumnChunk(cells.ravel())
        return ColumnChunk(cells.ravel(), np.full(len(cells), self.table.column_count))


def unnest_struct(container: Container) -> Container:
    """Return a column of single structs as a table, and any other container unchanged."""
    if isinstance(container, StructColumn) and not container.is_list:
        return container.unnest()
    return container


def to_table(container: Container) -> Table:
    """View a container with at least one row as a table."""
    container = unnest_struct(container)
    if not isinstance(container, Column):
        return container
    first_row = slice(0, 1)
    column_count = int(container.read_rows(first_row).get_row_sizes()[0])
    table = _ListTable(
        name=container.name,
        row_count=container.row_count,
        column_count=column_count,
        column=container,
    )
    table.read_rows(first_row)  # Rows that are not numeric must not define any columns.
    return table


def to_column(container: Container) -> Column:
    """View a container as a column."""
    container = unnest_struct(container)
    if isinstance(container, Column):
        return container
    if not container.column_count:
        raise ValueError(f"`{container.name}` has no columns. Expected at least one.")
    if isinstance(container, SparseTable):
        raise TypeError(
            f"`{container.name}` is a sparse matrix, which cannot hold IDs or text. Pass it "
            "without a wrapper, as one-hot rows."
        )
    return _TableColumn(name=container.name, row_count=container.row_count, table=container)


def to_numbers(values: Sequence[Any] | Array, locate: Locator) -> Array:
    """Convert values to a one-dimensional numeric array, with NaN for nulls."""
    # numpy raises for nested lists, and torch for tensors that have a gradient.
    with suppress(ValueError, TypeError, RuntimeError):
        array = np.asarray(values)
        if array.dtype.kind in NUMERIC_KINDS and array.ndim == 1:
            return array
    return np.array(map_values(_to_number, values, locate), np.float64)


def _to_number(value: object) -> float:
    """Convert a number, a boolean, their text or a null to a float."""
    scalar = to_python_scalar(value)
    if is_null(scalar):
        return np.nan
    if isinstance(scalar, str):
        scalar = BOOLEAN_TEXTS.get(scalar.strip().lower(), scalar)
    try:
        return float(scalar)
    except (TypeError, ValueError, OverflowError):
        raise InvalidLabelError("is not a number") from None
