"""Convert rows that are Python objects."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from functools import reduce
from numbers import Real
from operator import attrgetter, iadd
from typing import Any

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array
from semantic_f1_score._containers.column import Column, ColumnChunk
from semantic_f1_score._labels import is_null, to_python_scalar
from semantic_f1_score._libraries import is_library_instance, to_numpy

_COLLECTION_TYPES = frozenset({list, tuple, set, frozenset})
_SINGLE_VALUE_TYPES = frozenset({str, int, float, bool, dict})


@frozen(eq=False, kw_only=True)
class PythonColumn(Column):
    """A list, a tuple or an object array of rows."""

    rows: Sequence[Any] | Array

    def read_rows(self, rows: slice) -> ColumnChunk:
        """Return the values of `rows`."""
        selected = self.rows[rows]
        if isinstance(selected, np.ndarray):
            selected = selected.tolist()
        return convert_rows(selected)


def convert_sequence(rows: Sequence[Any] | Array, name: str) -> PythonColumn:
    """Wrap a sequence of rows as a column."""
    if len(rows) and _is_frame_row(rows[0]):
        raise TypeError(
            f"`{name}` contains rows of a frame, as `iterrows` and `itertuples` give them, whose "
            "column names would be lost. Pass the frame itself."
        )
    return PythonColumn(name=name, row_count=len(rows), rows=rows)


def convert_rows(rows: Sequence[Any]) -> ColumnChunk:
    """Concatenate rows of any type. For rows of one common type, every loop runs in C."""
    row_types = set(map(type, rows))
    has_sets = set in row_types or frozenset in row_types
    if row_types <= _COLLECTION_TYPES:
        return flatten_rows(rows, has_sets)
    if row_types <= _SINGLE_VALUE_TYPES:
        return ColumnChunk(rows)
    if row_types == {np.ndarray} and rows[0].ndim == 1 and rows[0].dtype.kind in "OUi":
        with suppress(TypeError):  # An array without dimensions has no length.
            return _flatten_label_arrays(rows)
    return _convert_mixed_rows(rows, has_sets)


def convert_nullable_lists(rows: list[Any], field_name: str | None) -> ColumnChunk:
    """Concatenate lists of which some are None. `field_name` selects one key of their dicts."""
    if field_name is not None:
        rows = [row and [record and record[field_name] for record in row] for row in rows]
    return convert_rows(rows)


def flatten_rows(rows: Sequence[Any], has_sets: bool = False) -> ColumnChunk:
    """Concatenate rows that are all collections."""
    return ColumnChunk(reduce(iadd, rows, []), _get_lengths(rows), has_sets=has_sets)


def _flatten_label_arrays(rows: Sequence[Array]) -> ColumnChunk:
    """Concatenate arrays of strings, integers or objects."""
    row_sizes = _get_lengths(rows)
    if rows[0].dtype.kind == "i" and len(set(map(attrgetter("dtype", "ndim"), rows))) == 1:
        return ColumnChunk(np.concatenate(rows), row_sizes)
    return ColumnChunk(reduce(iadd, map(np.ndarray.tolist, rows), []), row_sizes)


def _convert_mixed_rows(rows: Sequence[Any], has_sets: bool) -> ColumnChunk:
    """Concatenate rows one by one. A single value among collections is a row of one."""
    scalars = list(map(to_python_scalar, rows))
    item_lists = list(map(_get_collection_items, scalars))
    if all(items is None for items in item_lists):
        return ColumnChunk(scalars)

    collections: list[Any] = []
    for scalar, items in zip(scalars, item_lists, strict=True):
        collections.append([scalar] if items is None else items)
    dtypes = {getattr(items, "dtype", list) for items in collections}
    if len(dtypes) == 1 and isinstance(collections[0], np.ndarray):
        return ColumnChunk(np.concatenate(collections), _get_lengths(collections))
    return flatten_rows(list(map(list, collections)), has_sets)


def _get_lengths(rows: Sequence[Any]) -> Array:
    """Return the length of each row."""
    try:
        return np.frombuffer(bytearray(map(len, rows)), np.uint8)  # Twice as fast as `fromiter`.
    except ValueError:
        return np.fromiter(map(len, rows), np.intp, len(rows))


def _get_collection_items(row: object) -> list[Any] | Array | None:
    """Return the items of a collection, or None for a single value. Floats keep their dtype."""
    if isinstance(row, str | bytes | Enum | Mapping | np.generic) or is_null(row):
        return None
    if hasattr(type(row), "model_fields"):  # A pydantic model iterates over its fields.
        return None
    if not hasattr(row, "__array__"):
        return list(row) if isinstance(row, Iterable) else None
    array = to_numpy(row)
    if array.ndim == 0:
        return None
    if array.ndim > 1:
        return list(array)
    if array.dtype.kind == "f":
        return array
    return list(array.tolist())


def _is_frame_row(row: Any) -> bool:
    """Return whether `row` is one row of a frame, with a name for each of its values."""
    if type(row) is tuple and len(row) == 2:  # `iterrows` yields (index, Series).
        row = row[1]
    if type(row).__name__ == "Pandas":
        return True
    if isinstance(row, tuple) and hasattr(row, "_fields"):
        names = row._fields
    elif hasattr(row, "iloc") and is_library_instance(row, "pandas", "Series"):
        names = row.index
    else:
        return False
    has_string_names = set(map(type, names)) == {str}
    return has_string_names and all(isinstance(value, Real | np.bool_) for value in row)
