"""Read a square matrix in any container, validate it as a similarity, and remove rounding error."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from semantic_f1_core.arrays import Array, iter_chunk_slices
from semantic_f1_core.similarity.pairs import Dense, Pairs, Sparse
from semantic_f1_score._checks import format_value, to_float_array, warn_user
from semantic_f1_score._labels import check_label_list
from semantic_f1_score._libraries import import_optional, is_library_instance, is_sparse
from semantic_f1_score._types import LabelList
from semantic_f1_score._vocabulary import Vocabulary
from semantic_f1_score.similarity._tables import (
    find_label_indices,
    read_nested_dict,
    read_pandas_matrix,
    read_polars_matrix,
)

# A float64 ndarray or a `scipy.sparse.csr_array`. scipy is imported only on demand.
DenseOrSparse: TypeAlias = Any

ROUNDING_TOLERANCE = 1e-6
"""Largest deviation from a valid value that is treated as rounding error."""

# The margin accepts a decimal difference of exactly the tolerance, which is inexact in binary.
_SYMMETRY_TOLERANCE = ROUNDING_TOLERANCE * 1.001
# Tiles keep the transposed reads in the CPU cache, and need no second matrix.
_TILE_SIZE = 256


def read_square_matrix(
    values: Any, labels: LabelList | None, name: str
) -> tuple[DenseOrSparse, Vocabulary]:
    """Return the argument `name` as a new float64 array or CSR matrix, with its labels."""
    matrix, matrix_labels = _convert_matrix(values, name)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or not matrix.shape[0]:
        raise ValueError(f"`{name}` must be square and not empty, got shape {matrix.shape}.")
    label_count = matrix.shape[0]
    if labels is None and matrix_labels is None:
        return matrix, Vocabulary(tuple(range(label_count)), has_names=False)
    if labels is None:
        return matrix, Vocabulary(matrix_labels or ())

    classes = check_label_list(labels)
    if len(classes) != label_count:
        raise ValueError(
            f"`labels` has {len(classes)} names but `{name}` has {label_count} rows. To keep only "
            "some labels of a matrix, use `similarity.subset`."
        )
    if matrix_labels is not None:
        missing_message = (
            f"`labels` has {{}}, but `{name}` does not. Pass only labels of `{name}`, or omit "
            "`labels`."
        )
        order = find_label_indices(classes, matrix_labels, name, missing_message)
        matrix = matrix[np.ix_(order, order)]
    return matrix, Vocabulary(classes)


def _convert_matrix(values: Any, name: str) -> tuple[DenseOrSparse, tuple[Hashable, ...] | None]:
    """Return a copy of the numbers in `values`, and the labels that its container stores."""
    if is_library_instance(values, "pandas", "DataFrame"):
        return read_pandas_matrix(values, name)
    if is_library_instance(values, "polars", "DataFrame"):
        return read_polars_matrix(values, name)
    if is_sparse(values):
        matrix = import_optional("scipy.sparse").csr_array(values, dtype=np.float64, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix, None
    if isinstance(values, Mapping):
        return read_nested_dict(values, name)
    if isinstance(values, str) or hasattr(values, "__fspath__"):
        raise TypeError(
            f"`{name}` must be a matrix, got {format_value(values)}. Read a file with `read_csv`."
        )
    if callable(values) or hasattr(values, "encode"):
        raise TypeError(
            f"`{name}` must be a matrix, got {format_value(values)}. Wrap a function of two labels "
            "in `similarity.from_function`, or a model that embeds text in "
            "`similarity.from_encoder`."
        )
    return np.array(to_float_array(values, name), np.float64, order="C"), None


def check_similarity_matrix(
    matrix: DenseOrSparse, labels: Sequence[Hashable], symmetric: bool
) -> Pairs:
    """Validate `matrix` as a similarity, remove rounding error, and return it as pairs.

    Takes ownership of `matrix`: it is modified in place and made read-only.
    """
    is_dense = isinstance(matrix, np.ndarray)
    stored_values = matrix if is_dense else matrix.data
    _check_and_clip_range(matrix, stored_values, labels)

    diagonal = matrix.diagonal()
    has_unit_diagonal = diagonal.min() == 1
    if not has_unit_diagonal and diagonal.max() <= ROUNDING_TOLERANCE:
        raise ValueError(
            "`similarity` has only zeros on its diagonal, so it looks like distances. Convert it "
            "with `similarity.from_distances(distances, labels)`, or set the diagonal to 1."
        )
    if symmetric and is_dense:
        _symmetrize_in_place(matrix, labels)
    elif symmetric:
        matrix = _average_mirrored_tiles(matrix, matrix.T, matrix, labels, 0, 0).tocsr()

    if not has_unit_diagonal:
        unit_indices = np.flatnonzero(diagonal >= 1 - ROUNDING_TOLERANCE)
        matrix[unit_indices, unit_indices] = 1.0
        if len(unit_indices) < len(labels):
            lowest_index = diagonal.argmin()
            warn_user(
                f"{_format_cell(matrix, labels, lowest_index, lowest_index)}, so a perfect "
                "prediction scores below 1. Set the diagonal to 1 unless this is intended."
            )
    stored_values.flags.writeable = False
    return Dense(matrix) if is_dense else Sparse(matrix)


def _check_and_clip_range(
    matrix: DenseOrSparse, stored_values: Array, labels: Sequence[Hashable]
) -> None:
    """Raise ValueError for a value outside [0, 1], and clip rounding error in place."""
    lower_limit = -ROUNDING_TOLERANCE
    upper_limit = 1 + ROUNDING_TOLERANCE
    minimum = stored_values.min(initial=0.0)
    maximum = stored_values.max(initial=0.0)
    if not (minimum >= lower_limit and maximum <= upper_limit):  # also true for NaN
        first_invalid = np.argmin((stored_values >= lower_limit) & (stored_values <= upper_limit))
        if isinstance(matrix, np.ndarray):
            row, column = divmod(int(first_invalid), len(labels))
        else:
            row, column = (indices[first_invalid] for indices in matrix.tocoo().coords)
        raise ValueError(
            f"{_format_cell(matrix, labels, row, column)}, but a similarity is a number from 0 to "
            "1. Fill in missing cells, divide percentages by 100, and clip negative values."
        )
    if minimum < 0 or maximum > 1:
        np.clip(stored_values, 0.0, 1.0, out=stored_values)


def _format_cell(matrix: DenseOrSparse, labels: Sequence[Hashable], row: int, column: int) -> str:
    """Return the labels and the value of one cell, for a message."""
    label_pair = f"{format_value(labels[row])}, {format_value(labels[column])}"
    return f"`similarity[{label_pair}]` is {matrix[row, column]:.9g}"


def _symmetrize_in_place(matrix: Array, labels: Sequence[Hashable]) -> None:
    """Replace `matrix` with the mean of itself and its transpose, one tile at a time."""
    for rows in iter_chunk_slices(len(matrix), _TILE_SIZE):
        for columns in iter_chunk_slices(rows.stop, _TILE_SIZE):
            tile = matrix[rows, columns]
            mirrored_tile = matrix[columns, rows].T
            if np.count_nonzero(tile != mirrored_tile):
                mean = _average_mirrored_tiles(
                    tile, mirrored_tile, matrix, labels, rows.start, columns.start
                )
                tile[:] = mean
                mirrored_tile[:] = mean


def _average_mirrored_tiles(
    tile: DenseOrSparse,
    mirrored_tile: DenseOrSparse,
    matrix: DenseOrSparse,
    labels: Sequence[Hashable],
    row_offset: int,
    column_offset: int,
) -> DenseOrSparse:
    """Return the mean of a tile of `matrix` and the same tile of its transpose.

    Raises ValueError if they differ by more than rounding error. The offsets locate the tile in
    `matrix`, for that message.
    """
    difference = abs(tile - mirrored_tile)
    if difference.max() > _SYMMETRY_TOLERANCE:
        tile_row, tile_column = divmod(int(difference.argmax()), difference.shape[1])
        row, column = sorted((row_offset + tile_row, column_offset + tile_column))
        raise ValueError(
            f"{_format_cell(matrix, labels, row, column)} but "
            f"{_format_cell(matrix, labels, column, row)}. Expected a symmetric matrix. If the "
            "asymmetry is intended, use `Similarity(..., symmetric=False)`, which reads the matrix "
            "as [true, predicted]."
        )
    return (tile + mirrored_tile) / 2
