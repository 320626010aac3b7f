"""Convert torch tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import evolve

from semantic_f1_score._containers.column import Column
from semantic_f1_score._containers.numpy import convert_array, convert_sparse
from semantic_f1_score._containers.table import Container, SparseTable
from semantic_f1_score._libraries import import_optional, is_bfloat16, to_numpy


def convert_tensor(tensor: Any, name: str) -> Container:
    """Convert a dense or sparse tensor on any device."""
    container: Container
    if "sparse" in str(getattr(tensor, "layout", "")):
        container = _convert_sparse_tensor(tensor, name)
    else:
        container = convert_array(to_numpy(tensor), name)
    if is_bfloat16(tensor) and not isinstance(container, Column):
        return evolve(container, is_bfloat16=True)
    return container


def stack_bfloat16(rows: Sequence[Any]) -> Any:
    """Stack bfloat16 rows into one tensor, which keeps the dtype that numpy would lose."""
    return import_optional("torch").stack(rows)


def _convert_sparse_tensor(tensor: Any, name: str) -> SparseTable:
    """Convert a tensor in any sparse layout."""
    from scipy.sparse import coo_array

    cells = tensor.detach().to_sparse_coo().coalesce()
    values = to_numpy(cells.values())
    upcast_values = values.astype(np.float32) if values.dtype == np.float16 else values
    entries: Any = (upcast_values, tuple(to_numpy(cells.indices())))
    table = convert_sparse(coo_array(entries, shape=tuple(cells.shape)), name)
    if upcast_values is values:
        return table
    return evolve(table, column_dtypes=[values.dtype] * table.column_count)
