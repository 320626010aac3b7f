"""Convert numpy arrays and scipy's sparse matrices."""

from __future__ import annotations

from typing import Any

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array
from semantic_f1_score._containers.column import Column, ColumnChunk
from semantic_f1_score._containers.python import convert_sequence
from semantic_f1_score._containers.table import (
    NUMERIC_KINDS,
    ArrayTable,
    Container,
    DenseTable,
    SparseTable,
)


@frozen(eq=False, kw_only=True)
class ArrayColumn(Column):
    """An array of one to three dimensions. The second axis, if any, is the list of each row."""

    array: Array

    def read_rows(self, rows: slice) -> ColumnChunk:
        """Return the values of `rows`, which are vectors if the array has three dimensions."""
        block = self.array[rows]
        if block.ndim == 1:
            return ColumnChunk(block)
        row_count, row_size, *value_shape = block.shape
        values = block.reshape(row_count * row_size, *value_shape)
        return ColumnChunk(values, np.full(row_count, row_size))


@frozen(eq=False, kw_only=True)
class _StructuredTable(DenseTable):
    """A structured array, whose fields are the columns."""

    records: Array

    def read_rows(self, rows: slice) -> Array:
        """Return `rows` as a numeric array."""
        block = self.records[rows]
        cells = np.column_stack([block[name] for name in block.dtype.names or ()])
        return self.convert_cells(cells, rows.start)


def convert_array(array: Array, name: str) -> Container:
    """Convert a two-dimensional numeric array to a table, and any other array to a column."""
    if array.ndim == 2 and array.dtype.kind in NUMERIC_KINDS:
        row_count, column_count = array.shape
        return ArrayTable(name=name, row_count=row_count, column_count=column_count, values=array)
    if not 1 <= array.ndim <= 3:
        raise ValueError(f"`{name}` must have one or two dimensions, got shape {array.shape}.")
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim == 1 and array.dtype.names:
        return _StructuredTable(
            name=name,
            row_count=len(array),
            column_count=len(array.dtype.names),
            column_names=array.dtype.names,
            column_dtypes=[array.dtype[field_name] for field_name in array.dtype.names],
            records=array,
        )
    if array.ndim == 1 and array.dtype.kind == "O":
        return convert_sequence(array, name)
    return ArrayColumn(name=name, row_count=len(array), array=array)


def convert_sparse(matrix: Any, name: str) -> SparseTable:
    """Convert a scipy sparse matrix to a table."""
    if matrix.ndim != 2:
        raise ValueError(f"`{name}` is sparse, so it must have two dimensions, got {matrix.ndim}.")
    row_count, column_count = matrix.shape
    return SparseTable(
        name=name, row_count=row_count, column_count=column_count, matrix=matrix.tocsr()
    )
