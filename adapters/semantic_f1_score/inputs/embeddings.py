"""Embedding input: a set of vectors without names for each sample, under `continuous()`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence, Sized
from itertools import chain, pairwise
from operator import attrgetter, methodcaller
from typing import Any

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, compute_offsets, iter_chunk_slices
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.cosines import PerSampleCosine
from semantic_f1_core.similarity.pairs import Pairs
from semantic_f1_core.similarity.vectors import CosineKernel, EmbeddingSimilarity, Kernel
from semantic_f1_score._containers.column import Column
from semantic_f1_score._containers.convert import convert_container
from semantic_f1_score._containers.python import PythonColumn
from semantic_f1_score._containers.table import unnest_struct
from semantic_f1_score._labels import Locator, to_python_scalar
from semantic_f1_score._libraries import is_tensor, to_numpy
from semantic_f1_score.inputs.base import Form

# A chunk may hold this many numbers in place of one label, estimated from the first samples.
_NUMBERS_PER_ENTRY = 32
_MIN_ENTRIES_PER_SAMPLE = 32
_MEASURED_SAMPLES = 16
_CHECKED_NUMBERS_PER_CHUNK = 1 << 18
# Squared norms outside this range overflow or underflow in float64.
_MIN_SQUARED_NORM = 1e-300
_MAX_SQUARED_NORM = 1e300
_EXPECTED_SHAPE = (
    "Each sample must be a list of vectors, or an array of shape (vectors, dimensions)"
)


@frozen(eq=False)
class EmbeddingInput:
    """One argument whose samples are sets of vectors with `dimension_count` numbers."""

    column: Column
    dimension_count: int

    def estimate_entries_per_sample(self) -> float:
        """Return the work of one sample, in units of one label to match."""
        sample_count = min(self.column.row_count, _MEASURED_SAMPLES)
        number_count = sum(array.size for array in self.read_vectors(slice(0, sample_count)))
        entry_count = number_count / max(sample_count, 1) / _NUMBERS_PER_ENTRY
        return max(entry_count, _MIN_ENTRIES_PER_SAMPLE)

    def read_vectors(self, rows: slice) -> list[Array]:
        """Return an array of shape (n_vectors, n_dimensions) for each sample of `rows`."""
        if isinstance(self.column, PythonColumn):
            arrays = _view_as_arrays(self.column.rows[rows], self.dimension_count)
            if arrays is not None:
                return arrays

        chunk = self.column.read_rows(rows)
        if not chunk.value_count:
            return [np.ones((0, self.dimension_count), np.float32)] * (rows.stop - rows.start)
        if chunk.row_sizes is None:
            raise ValueError(
                f"`{self.column.name}` has a sample that is null or a single value. "
                f"{_EXPECTED_SHAPE}."
            )
        vectors = _stack_vectors(chunk.decode_values(), self.dimension_count)
        if vectors is None:
            is_invalid = [
                _stack_vectors([value], self.dimension_count) is None for value in chunk.to_list()
            ]
            row = rows.start + chunk.find_row(int(np.argmax(is_invalid)))
            raise ValueError(
                f"{self.column.locate_row(row)} contains a value that is not a vector of "
                f"{self.dimension_count} dimensions. {_EXPECTED_SHAPE}."
            )
        offsets = compute_offsets(chunk.row_sizes).tolist()
        return [vectors[start:stop] for start, stop in pairwise(offsets)]


def parse_embedding_inputs(arguments: Mapping[str, object]) -> list[EmbeddingInput]:
    """Read each argument as sets of vectors. The first vector sets the number of dimensions."""
    columns = []
    for name, argument in arguments.items():
        if isinstance(argument, Form):
            raise TypeError(f"`{name}` contains vectors without names, so it takes no wrapper.")
        container = unnest_struct(convert_container(argument, name))
        if not isinstance(container, Column):
            raise ValueError(
                f"`{name}` is a table of numbers. {_EXPECTED_SHAPE}. For one vector per sample, "
                f"pass `{name}[:, None]`."
            )
        columns.append(container)
    dimension_count = _infer_vector_length(columns)
    return [EmbeddingInput(column, dimension_count) for column in columns]


def encode_embeddings(
    inputs: Sequence[EmbeddingInput], rows: slice, kernel: Kernel, *, in_place: bool
) -> tuple[list[LabelSets], Pairs]:
    """Return label sets for each input, in which each distinct vector is a label, and their pairs.

    With `in_place`, cosines are computed without copying the vectors. The pairs can then compare
    only labels of the same sample.
    """
    sample_count = rows.stop - rows.start
    arrays = list(chain.from_iterable(embeddings.read_vectors(rows) for embeddings in inputs))
    per_sample_pairs = None
    if in_place and arrays and isinstance(kernel, CosineKernel):
        per_sample_pairs = PerSampleCosine.from_arrays(arrays, kernel.baseline)

    pairs: Pairs
    if per_sample_pairs is not None:
        label_sets = per_sample_pairs.label_sets
        pairs = per_sample_pairs
    else:
        positions = LabelSets.from_sizes_with_distinct_labels(
            np.fromiter(map(len, arrays), np.intp)
        )
        vectors = np.concatenate(arrays or [np.ones((0, 1))])

        def locate_vector(index: int) -> str:
            input_index, row = divmod(int(positions.row_indices[index]), sample_count)
            column: Column = inputs[input_index].column
            return column.locate_row(rows.start + row)

        check_vectors_comparable(vectors, kernel, locate_vector)
        label_sets = LabelSets.from_sizes(positions.sizes, _find_first_occurrences(vectors))
        pairs = EmbeddingSimilarity(vectors, kernel)

    starts = [index * sample_count for index in range(len(inputs))]
    return [label_sets.slice_rows(slice(start, start + sample_count)) for start in starts], pairs


def check_vectors_comparable(vectors: Array, kernel: Kernel, locate: Locator) -> None:
    """Raise ValueError for a vector that `kernel` cannot compare."""
    for rows in iter_chunk_slices(len(vectors), _CHECKED_NUMBERS_PER_CHUNK // vectors.shape[1]):
        block = vectors[rows].astype(np.float64)
        with np.errstate(over="ignore", invalid="ignore"):
            squared_norms = np.vecdot(block, block)
        is_finite = squared_norms < _MAX_SQUARED_NORM
        if not is_finite.all():
            location = locate(rows.start + int(is_finite.argmin()))
            raise ValueError(
                f"{location} has a vector with NaN, or an infinite or huge value. Replace it with "
                "a finite vector, or remove it."
            )
        is_nonzero = squared_norms > _MIN_SQUARED_NORM
        if isinstance(kernel, CosineKernel) and not is_nonzero.all():
            location = locate(rows.start + int(is_nonzero.argmin()))
            raise ValueError(
                f"{location} has a vector of all zeros, whose cosine is undefined. Remove it, or "
                "pass a distance `kernel`."
            )


def _find_first_occurrences(vectors: Array) -> Array:
    """Return the index at which each vector first occurs. Negative zeros in it become 0."""
    vectors += np.zeros((), vectors.dtype)
    first_indices: dict[bytes, int] = {}
    indices = map(first_indices.setdefault, map(bytes, vectors), range(len(vectors)))
    return np.fromiter(indices, np.intp)


def _infer_vector_length(columns: Sequence[Column]) -> int:
    """Return the length of the first vector in any column, or 1 if there is none."""
    for column in columns:
        chunk = column.read_first_values()
        first_value = None if chunk is None else to_python_scalar(chunk.decode_values()[0])
        if isinstance(first_value, Sized):
            return len(first_value)
    return 1


def _view_as_arrays(samples: Sequence[Any] | Array, dimension_count: int) -> list[Array] | None:
    """Return samples that are float arrays or tensors of the right shape, without copying."""
    sample_types = set(map(type, samples))
    if sample_types == {np.ndarray}:
        arrays = list(samples)
    elif len(sample_types) == 1 and is_tensor(samples[0]):
        try:
            arrays = list(map(methodcaller("numpy"), samples))
        except (TypeError, RuntimeError):  # They have a gradient, are on a GPU or are bfloat16.
            arrays = list(map(to_numpy, samples))
    else:
        return None
    for shape, kind in set(map(attrgetter("shape", "dtype.kind"), arrays)):
        if shape[1:] != (dimension_count,) or kind != "f" or not dimension_count:
            return None
    return arrays


def _stack_vectors(values: Sequence[Any] | Array, dimension_count: int) -> Array | None:
    """Return `values` as one array, or None unless all are vectors of the right length."""
    if isinstance(values, np.ndarray) and values.dtype == np.object_:
        values = values.tolist()
    try:
        vectors = np.asarray(values)
    except ValueError:
        return None
    is_valid = vectors.shape[1:] == (dimension_count,) and vectors.dtype.kind in "biuf"
    return vectors if is_valid and dimension_count else None
