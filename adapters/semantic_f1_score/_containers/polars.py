"""Convert polars objects, without a Python object for each row."""

from __future__ import annotations

from typing import Any

import numpy as np
import polars as pl
from attrs import frozen

from semantic_f1_core.arrays import Array
from semantic_f1_score._containers.column import Column, ColumnChunk
from semantic_f1_score._containers.python import convert_nullable_lists, convert_sequence
from semantic_f1_score._containers.table import Container, DenseTable, StructColumn
from semantic_f1_score._libraries import check_library_version, get_polars_column_names

# Fewer strings than this are quicker to convert to Python objects than to encode in polars.
_MIN_ENCODED_STRINGS = 256
# The first strings usually include every category, which saves a pass over all of them.
_CATEGORY_SAMPLE_SIZE = 4096


@frozen(eq=False, kw_only=True)
class _PolarsColumn(Column):
    """A Series or, if `field_name` is set, one field of its structs."""

    series: pl.Series
    field_name: str | None = None

    def read_rows(self, rows: slice) -> ColumnChunk:
        """Return the values of `rows`."""
        return _convert_series(self.series[rows], self.field_name)

    def split_strings(self, rows: slice, delimiter: str, stop_pattern: str) -> ColumnChunk | None:
        """Split the strings of `rows` in polars, unless one matches `stop_pattern`."""
        if self.series.dtype != pl.String:
            return None
        strings = self.series[rows].fill_null("")
        if strings.str.contains(stop_pattern).any():
            return None
        return _convert_series(strings.str.split(delimiter))


@frozen(eq=False, kw_only=True)
class _PolarsStructColumn(StructColumn):
    """A Series of structs, or of lists of structs."""

    series: pl.Series

    def read_rows(self, rows: slice) -> ColumnChunk:
        """Return the structs of `rows` as dicts."""
        return _convert_series(self.series[rows])

    def select_field(self, field_name: str) -> Column:
        """Return one field, with the same row sizes."""
        return _PolarsColumn(
            name=self.name, row_count=self.row_count, series=self.series, field_name=field_name
        )

    def unnest(self) -> Container:
        """Return the fields as the columns of a table."""
        return _convert_frame(self.series.struct.unnest(), self.name)


@frozen(eq=False, kw_only=True)
class _PolarsTable(DenseTable):
    """A DataFrame."""

    frame: pl.DataFrame

    def read_rows(self, rows: slice) -> Array:
        """Return `rows` as a numeric array."""
        return self.convert_cells(self.frame[rows].to_numpy(order="c"), rows.start)


def convert_polars(data: Any, name: str) -> Container:
    """Convert a DataFrame or a Series."""
    check_library_version("polars", (1, 44), "Scoring a polars Series or DataFrame")
    if isinstance(data, pl.DataFrame):
        return _convert_frame(data, name)
    dtype = data.dtype
    if dtype == pl.Object:
        return convert_sequence(data.to_list(), name)

    is_list = isinstance(dtype, pl.List | pl.Array)
    value_dtype = dtype.inner if is_list else dtype
    if not isinstance(value_dtype, pl.Struct):
        categories = value_dtype.categories.to_list() if isinstance(value_dtype, pl.Enum) else ()
        return _PolarsColumn(
            name=name, row_count=len(data), series=data, categories_by_code=categories
        )
    field_kinds = {field.name: _get_dtype_kind(field.dtype) for field in value_dtype.fields}
    return _PolarsStructColumn(
        name=name, row_count=len(data), field_kinds=field_kinds, is_list=is_list, series=data
    )


def explode_lists(lists: pl.Series) -> tuple[Array, pl.Series]:
    """Return the length of each list, and the concatenated values."""
    sizes = lists.list.len() if lists.dtype == pl.List else lists.arr.len()
    return sizes.to_numpy(), lists.explode(empty_as_null=False, keep_nulls=False)


def _convert_series(series: pl.Series, field_name: str | None = None) -> ColumnChunk:
    """Convert a Series of values or of lists. Strings become categories and codes."""
    row_sizes = None
    values = series
    if isinstance(series.dtype, pl.List | pl.Array):
        if series.has_nulls():
            return convert_nullable_lists(series.to_list(), field_name)
        row_sizes, values = explode_lists(series)
    if field_name is not None:
        values = values.struct.field(field_name)

    if values.has_nulls():
        return ColumnChunk(values.to_list(), row_sizes)
    is_string = isinstance(values.dtype, pl.String | pl.Categorical | pl.Enum)
    if is_string and len(values) > _MIN_ENCODED_STRINGS:
        categories, codes = _factorize_strings(values)
        return ColumnChunk(categories, row_sizes, codes=codes)
    return ColumnChunk(_convert_values(values), row_sizes)


def _factorize_strings(strings: pl.Series) -> tuple[list[str], Array]:
    """Return the distinct strings, and the index among them of each string."""
    categories = strings.head(_CATEGORY_SAMPLE_SIZE).unique().cast(pl.String)
    codes = strings.cast(pl.Enum(categories), strict=False)
    if codes.has_nulls():
        categories = strings.unique().cast(pl.String)
        codes = strings.cast(pl.Enum(categories))
    return categories.to_list(), codes.to_physical().to_numpy()


def _convert_values(values: pl.Series) -> list[Any] | Array:
    """Convert numbers and equally long vectors to an array, and other values to a list."""
    if _get_dtype_kind(values.dtype) != "O" or isinstance(values.dtype, pl.Array):
        return values.to_numpy()
    if isinstance(values.dtype, pl.List) and len(values):
        sizes, numbers = explode_lists(values)
        if _get_dtype_kind(numbers.dtype) != "O" and (sizes == sizes[0]).all():
            return numbers.to_numpy().reshape(len(values), sizes[0])
    return values.to_list()


def _convert_frame(frame: pl.DataFrame, name: str) -> Container:
    """Convert a DataFrame to a table or, if its only column is not numeric, to that column."""
    dtypes = frame.dtypes
    if frame.width == 1 and _get_dtype_kind(dtypes[0]) == "O":
        return convert_polars(frame.to_series(), name)
    numpy_dtypes = {dtype: _to_numpy_dtype(dtype) for dtype in set(dtypes)}
    return _PolarsTable(
        name=name,
        row_count=frame.height,
        column_count=frame.width,
        column_names=get_polars_column_names(frame),
        column_dtypes=[numpy_dtypes[dtype] for dtype in dtypes],
        frame=frame,
    )


def _to_numpy_dtype(dtype: pl.DataType) -> np.dtype[Any]:
    """Return the numpy dtype of a numeric polars dtype, and the object dtype for any other."""
    if _get_dtype_kind(dtype) == "O":
        return np.dtype("O")
    numpy_dtype: np.dtype[Any] = pl.Series(dtype=dtype).to_numpy().dtype
    return numpy_dtype


def _get_dtype_kind(dtype: Any) -> str:
    """Return "f" for floats, "i" for other numbers that numpy can hold, and otherwise "O"."""
    if dtype.is_float():
        return "f"
    is_numpy_integer = dtype.is_integer() and dtype not in (pl.Int128, pl.UInt128)
    return "i" if is_numpy_integer or dtype == pl.Boolean else "O"
