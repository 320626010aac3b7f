"""Convert pandas objects. Arrow is imported only for columns that already use it."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from attrs import evolve, frozen

from semantic_f1_core.arrays import Array, compute_offsets
from semantic_f1_score._containers.column import Column, ColumnChunk
from semantic_f1_score._containers.numpy import convert_array, convert_sparse
from semantic_f1_score._containers.table import NUMERIC_KINDS, Container, DenseTable, SparseTable


@frozen(eq=False, kw_only=True)
class _CategoricalColumn(Column):
    """An extension array that pandas has factorized."""

    categories: list[Any]
    codes: Array

    def read_rows(self, rows: slice) -> ColumnChunk:
        """Return the codes of `rows`."""
        return ColumnChunk(self.categories, codes=self.codes[rows])


@frozen(eq=False, kw_only=True)
class _PandasTable(DenseTable):
    """A DataFrame whose columns convert to `common_dtype`, unless they contain nulls."""

    frame: pd.DataFrame
    common_dtype: np.dtype[Any]
    is_nullable: bool

    def read_rows(self, rows: slice) -> Array:
        """Return `rows` as a numeric array."""
        block = self.frame
        if rows.stop - rows.start < self.row_count:
            block = block.iloc[rows]
        if self.is_nullable and block.isna().to_numpy().any():
            return self.convert_cells(block.to_numpy(object), rows.start)
        return self.convert_cells(block.to_numpy(self.common_dtype), rows.start)


def convert_pandas(data: Any, name: str) -> Container:
    """Convert a DataFrame, a Series, an Index or an extension array."""
    if isinstance(data, pd.DataFrame):
        return _convert_frame(data, name)
    if isinstance(data.dtype, np.dtype):
        return convert_array(np.asarray(data), name)

    values = getattr(data, "array", data)
    if isinstance(values, pd.arrays.ArrowExtensionArray):
        from semantic_f1_score._containers.arrow import convert_arrow

        return convert_arrow(values.__arrow_array__(), name)

    dtype = _get_value_dtype(values.dtype)
    if dtype.kind == "f":
        return convert_array(np.asarray(values, dtype), name)
    codes, categories = values.factorize(use_na_sentinel=False)
    is_categorical = isinstance(values, pd.Categorical)
    return _CategoricalColumn(
        name=name,
        row_count=len(values),
        categories=categories.tolist(),
        codes=codes,
        categories_by_code=values.categories.tolist() if is_categorical else (),
    )


def _convert_frame(frame: pd.DataFrame, name: str) -> Container:
    """Convert a DataFrame to a table or, if its only column is not numeric, to that column."""
    row_count, column_count = frame.shape
    stored_dtypes = frame.dtypes.tolist()
    value_dtypes = {dtype: _get_value_dtype(dtype) for dtype in set(stored_dtypes)}
    is_numeric = all(dtype.kind in NUMERIC_KINDS for dtype in value_dtypes.values())
    if column_count == 1 and not is_numeric:
        return convert_pandas(frame.iloc[:, 0], name)
    table = _PandasTable(
        name=name,
        row_count=row_count,
        column_count=column_count,
        column_names=frame.columns.tolist(),
        column_dtypes=[value_dtypes[dtype] for dtype in stored_dtypes],
        frame=frame,
        common_dtype=np.result_type(bool, *value_dtypes.values()) if is_numeric else np.dtype("O"),
        is_nullable=not all(isinstance(dtype, np.dtype) for dtype in value_dtypes),
    )
    if column_count and all(map(_is_sparse_numeric, value_dtypes)):
        return _convert_sparse_frame(table)
    return table


def _get_value_dtype(dtype: Any) -> np.dtype[Any]:
    """Return the numpy dtype of the values in a column, or the object dtype if there is none."""
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = dtype.categories.dtype
    if isinstance(dtype, pd.SparseDtype):
        dtype = dtype.subtype
    dtype = getattr(dtype, "numpy_dtype", dtype)
    return dtype if isinstance(dtype, np.dtype) else np.dtype("O")


def _is_sparse_numeric(dtype: object) -> bool:
    """Return whether a column is sparse and numeric, with a fill value of 0 or null."""
    if not isinstance(dtype, pd.SparseDtype) or dtype.subtype.kind not in NUMERIC_KINDS:
        return False
    fill_value: Any = dtype.fill_value
    return bool(pd.isna(fill_value) or fill_value == 0)


def _convert_sparse_frame(table: _PandasTable) -> SparseTable:
    """Convert a DataFrame of sparse columns without making it dense."""
    from scipy.sparse import csc_array

    columns: list[Any] = [column.array for _, column in table.frame.items()]
    values = np.concatenate([column.sp_values for column in columns])
    rows = np.concatenate([column.sp_index.to_int_index().indices for column in columns])
    offsets = compute_offsets(np.array([column.npoints for column in columns]))
    entries: Any = (values, rows, offsets)
    return evolve(
        convert_sparse(csc_array(entries, shape=table.frame.shape), table.name),
        column_names=table.column_names,
        column_dtypes=table.column_dtypes,
        dense_view=table,
    )
