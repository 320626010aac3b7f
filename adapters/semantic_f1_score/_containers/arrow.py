"""Convert Arrow objects, without a Python object for each row."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from attrs import frozen

from semantic_f1_core.arrays import Array
from semantic_f1_score._containers.column import Column, ColumnChunk
from semantic_f1_score._containers.python import convert_nullable_lists
from semantic_f1_score._containers.table import NUMERIC_KINDS, Container, DenseTable, StructColumn

_LIST_TYPES = (
    pa.ListType,
    pa.LargeListType,
    pa.FixedSizeListType,
    pa.ListViewType,
    pa.LargeListViewType,
)
_STRING_TYPES = (pa.string(), pa.large_string())


@frozen(eq=False, kw_only=True)
class _ArrowColumn(Column):
    """An array or, if `field_name` is set, one field of its structs."""

    array: Any
    field_name: str | None = None

    def read_rows(self, rows: slice) -> ColumnChunk:
        """Return the values of `rows`."""
        return _convert_array(_slice_array(self.array, rows), self.field_name)

    def split_strings(self, rows: slice, delimiter: str, stop_pattern: str) -> ColumnChunk | None:
        """Split the strings of `rows` in Arrow, unless one matches `stop_pattern`."""
        if self.array.type not in _STRING_TYPES:
            return None
        strings = _slice_array(self.array, rows).fill_null("")
        if pc.any(pc.match_substring_regex(strings, stop_pattern)).as_py():
            return None
        return _convert_array(pc.split_pattern(strings, delimiter))


@frozen(eq=False, kw_only=True)
class _ArrowStructColumn(StructColumn):
    """An array of structs, or of lists of structs."""

    array: Any

    def read_rows(self, rows: slice) -> ColumnChunk:
        """Return the structs of `rows` as dicts."""
        return _convert_array(_slice_array(self.array, rows))

    def select_field(self, field_name: str) -> Column:
        """Return one field, with the same row sizes."""
        return _ArrowColumn(
            name=self.name, row_count=self.row_count, array=self.array, field_name=field_name
        )

    def unnest(self) -> Container:
        """Return the fields as the columns of a table."""
        field_names = list(self.field_kinds)
        return _convert_columns(self.array.flatten(), field_names, self.row_count, self.name)


@frozen(eq=False, kw_only=True)
class _ArrowTable(DenseTable):
    """Arrays of equal length."""

    columns: list[Any]

    def read_rows(self, rows: slice) -> Array:
        """Return `rows` as a numeric array."""
        arrays = [column[rows].to_numpy(zero_copy_only=False) for column in self.columns]
        return self.convert_cells(np.column_stack(arrays), rows.start)


def convert_arrow(data: Any, name: str) -> Container:
    """Convert a Table, a RecordBatch, an Array or a ChunkedArray."""
    if isinstance(data, pa.Table | pa.RecordBatch):
        return _convert_columns(data.columns, data.column_names, len(data), name)
    if pa.types.is_map(data.type):
        data = data.cast(pa.list_(pa.struct([data.type.key_field, data.type.item_field])))

    is_list = isinstance(data.type, _LIST_TYPES)
    value_type = data.type.value_type if is_list else data.type
    if not pa.types.is_struct(value_type):
        categories = _get_dictionary(data)
        return _ArrowColumn(
            name=name, row_count=len(data), array=data, categories_by_code=categories
        )
    field_kinds = {field.name: _get_dtype_kind(field.type) for field in value_type}
    return _ArrowStructColumn(
        name=name, row_count=len(data), field_kinds=field_kinds, is_list=is_list, array=data
    )


def _get_dictionary(array: Any) -> list[Any]:
    """Return the categories of a dictionary-encoded array in code order, or else an empty list."""
    if not pa.types.is_dictionary(array.type) or not len(array):
        return []
    first_chunk = array.chunk(0) if isinstance(array, pa.ChunkedArray) else array
    return list(first_chunk.dictionary.to_pylist())


def _convert_columns(
    columns: list[Any], column_names: list[str], row_count: int, name: str
) -> Container:
    """Convert columns to a table or, if the only column is not numeric, to that column."""
    dtypes = [column[:0].to_numpy(zero_copy_only=False).dtype for column in columns]
    if len(columns) == 1 and dtypes[0].kind not in NUMERIC_KINDS:
        return convert_arrow(columns[0], name)
    return _ArrowTable(
        name=name,
        row_count=row_count,
        column_count=len(columns),
        column_names=column_names,
        column_dtypes=dtypes,
        columns=columns,
    )


def _slice_array(array: Any, rows: slice) -> Any:
    """Return `rows` of an array as one contiguous array."""
    selected = array[rows]
    if not isinstance(selected, pa.ChunkedArray):
        return selected
    return selected.chunk(0) if selected.num_chunks == 1 else selected.combine_chunks()


def _convert_array(array: Any, field_name: str | None = None) -> ColumnChunk:
    """Convert an array of values or of lists. Strings become categories and codes."""
    row_sizes = None
    values = array
    if isinstance(array.type, _LIST_TYPES):
        if array.null_count:
            return convert_nullable_lists(array.to_pylist(), field_name)
        row_sizes = pc.list_value_length(array).to_numpy()
        values = array.flatten()
    if field_name is not None:
        values = pc.struct_field(values, [field_name])

    if values.null_count or pa.types.is_temporal(values.type) or pa.types.is_struct(values.type):
        return ColumnChunk(values.to_pylist(), row_sizes)
    if isinstance(values.type, _LIST_TYPES) and len(values):
        numbers = values.flatten()
        dimensions = pc.list_value_length(values).to_numpy()
        if not np.ptp(dimensions) and pa.types.is_floating(numbers.type):
            return ColumnChunk(np.asarray(numbers).reshape(len(values), dimensions[0]), row_sizes)
    if values.type in _STRING_TYPES:
        values = values.dictionary_encode()
    if pa.types.is_dictionary(values.type):
        categories = values.dictionary.to_pylist()
        return ColumnChunk(categories, row_sizes, codes=values.indices.to_numpy())
    return ColumnChunk(values.to_numpy(zero_copy_only=False), row_sizes)


def _get_dtype_kind(arrow_type: Any) -> str:
    """Return "f" for floats, "i" for integers and booleans, and otherwise "O"."""
    if pa.types.is_floating(arrow_type):
        return "f"
    return "i" if pa.types.is_integer(arrow_type) or pa.types.is_boolean(arrow_type) else "O"
