"""Select the conversion for a container, without importing optional libraries."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from semantic_f1_score._checks import format_value
from semantic_f1_score._containers.column import Column
from semantic_f1_score._containers.numpy import convert_array, convert_sparse
from semantic_f1_score._containers.python import convert_sequence
from semantic_f1_score._containers.table import Container, DenseTable, SparseTable
from semantic_f1_score._containers.torch import convert_tensor, stack_bfloat16
from semantic_f1_score._labels import NULL_REASON
from semantic_f1_score._libraries import (
    is_bfloat16,
    is_library_instance,
    is_sparse,
    is_tensor,
    to_numpy,
)


def convert_container(data: Any, name: str) -> Container:
    """Convert the argument called `name` to a `Column` or a `NumericTable`."""
    if type(data) is np.ndarray:
        return convert_array(data, name)
    if isinstance(data, list | tuple):
        return _convert_list(data, name)
    if is_tensor(data):
        return convert_tensor(data, name)
    if is_sparse(data):
        return convert_sparse(data, name)
    if isinstance(data, Column | DenseTable | SparseTable):
        return data

    container = _convert_frame_library_object(data, name)
    if container is not None:
        return container
    if is_library_instance(data, "numpy.ma", "MaskedArray") and np.ma.is_masked(data):
        row = np.argwhere(np.atleast_1d(data.mask))[0, 0]
        raise ValueError(f"`{name}[{row}]` contains a masked value, which {NULL_REASON}.")
    if hasattr(data, "__array__"):
        return convert_array(to_numpy(data), name)
    if isinstance(data, str | bytes | Mapping | set | frozenset) or not isinstance(data, Iterable):
        raise TypeError(
            f"`{name}` must be a sequence of samples, such as [['a', 'b'], ['c']], got a "
            f"{type(data).__name__}: {format_value(data)}."
        )
    return convert_sequence(list(data), name)


def _convert_list(rows: list[Any] | tuple[Any, ...], name: str) -> Container:
    """Convert a list of samples. Rows whose dtype would be lost are stacked first."""
    if rows and isinstance(rows[0], np.void):  # These are the rows of a record array.
        return convert_array(np.array(rows), name)
    if all(map(is_bfloat16, rows)) and len({row.shape for row in rows}) == 1:
        return convert_tensor(stack_bfloat16(rows), name)
    return convert_sequence(rows, name)


def _convert_frame_library_object(data: object, name: str) -> Container | None:
    """Convert an object of polars, pandas, Arrow or `datasets`. Return None for any other."""
    if is_library_instance(data, "polars", "Series", "DataFrame"):
        from semantic_f1_score._containers.polars import convert_polars

        return convert_polars(data, name)

    if is_library_instance(data, "polars", "LazyFrame"):
        raise TypeError(
            f"`{name}` is a LazyFrame. Call `collect()`, or score it with an expression such as "
            "`semantic_f1_score.polars.score`."
        )
    is_extension_array = is_library_instance(data, "pandas.api.extensions", "ExtensionArray")
    if is_extension_array or is_library_instance(data, "pandas", "Series", "DataFrame", "Index"):
        from semantic_f1_score._containers.pandas import convert_pandas

        return convert_pandas(data, name)

    if is_library_instance(data, "pyarrow", "Array", "ChunkedArray", "Table", "RecordBatch"):
        from semantic_f1_score._containers.arrow import convert_arrow

        return convert_arrow(data, name)

    if is_library_instance(data, "datasets", "Dataset", "Column", "IterableColumn"):
        from semantic_f1_score._containers.datasets import convert_dataset

        return convert_dataset(data, name)
    return None
