"""`Column`: one value or one list of values per row, and its dictionary encoding."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter
from typing import Any, TypeAlias, TypeVar

import numpy as np
from attrs import field, frozen

from semantic_f1_core.arrays import (
    Array,
    Ints,
    compute_offsets,
    downcast_integers,
    find_max_or_zero,
    iter_chunk_slices,
)
from semantic_f1_score._checks import format_value
from semantic_f1_score._labels import is_hashable, to_python_scalar
from semantic_f1_score._records import describe_record_as_invalid, to_hashable_label

# Values per chunk, which bounds the temporary Python objects. The first chunk measures the rows.
CHUNK_VALUES = 1 << 20
FIRST_CHUNK_ROWS = 1 << 10
# Only every so many row offsets are stored, because all of them would outweigh the codes.
OFFSET_STRIDE = 1 << 12
# Beyond this many categories, fractions are scores, whose categories would take gigabytes.
_MAX_FRACTION_CATEGORIES = 1 << 16

Chunk = TypeVar("Chunk", bound="ColumnChunk")

ValueToCodeDict: TypeAlias = defaultdict[Hashable, int]
"""Gives each new value the next code."""


@frozen(eq=False)
class ColumnChunk:
    """The concatenated values of some rows.

    Attributes
    ----------
    values : list or ndarray
        The values or, if `codes` is set, categories of which some may be unused.
    row_sizes : ndarray or None
        Number of values in each row. None if each row is one value rather than a list.
    codes : ndarray or None
        Index into `values` of each value.
    has_sets : bool
        Whether any row is an unordered collection.
    """

    values: Sequence[Any] | Array
    row_sizes: Array | None = None
    codes: Array | None = field(default=None, kw_only=True)
    has_sets: bool = field(default=False, kw_only=True)

    @property
    def value_count(self) -> int:
        """Number of values in all rows."""
        return len(self.values if self.codes is None else self.codes)

    def get_row_sizes(self) -> Array:
        """Return the number of values in each row, which is 1 if the rows are not lists."""
        if self.row_sizes is None:
            return np.ones(self.value_count, np.uint8)
        return self.row_sizes

    def find_row(self, value_index: int) -> int:
        """Return the row that contains the value at `value_index`."""
        return int(np.searchsorted(np.cumsum(self.get_row_sizes()), value_index, side="right"))

    def decode_values(self) -> Sequence[Any] | Array:
        """Return the values without codes. An array keeps its dtype."""
        if self.codes is None:
            return self.values
        return list(map(self.values.__getitem__, self.codes.tolist()))

    def to_list(self) -> list[Any]:
        """Return the values as Python objects."""
        values = self.decode_values()
        if isinstance(values, np.ndarray):
            return list(values.tolist())
        return list(values)


@frozen(eq=False, kw_only=True)
class Column(ABC):
    """Rows that each hold one value or a list of values. They are converted on demand.

    Attributes
    ----------
    name : str
        The argument's name, for error messages.
    row_count : int
        Number of rows.
    class_names : list of str or None
        Names that the container stores for its integer values.
    categories_by_code : sequence
        The categories of a categorical or an enum, in the order of the codes that users can read.
    """

    name: str
    row_count: int
    class_names: list[str] | None = None
    categories_by_code: Sequence[Any] = ()

    @abstractmethod
    def read_rows(self, rows: slice) -> ColumnChunk:
        """Return the values of `rows`."""

    def split_strings(self, rows: slice, delimiter: str, stop_pattern: str) -> ColumnChunk | None:
        """Split the strings of `rows` with the container's own kernel.

        Return None if it has no such kernel, or if a string matches `stop_pattern`.
        """
        return None

    def locate_row(self, row: int) -> str:
        """Describe a row for an error message."""
        return f"`{self.name}[{row}]`"

    def read_first_values(self) -> ColumnChunk | None:
        """Return the first chunk that has a value, or None if all rows are empty."""
        for _, chunk in iter_chunks(self.read_rows, self.row_count, first_size=1):
            if chunk.value_count:
                return chunk
        return None


@frozen(eq=False, kw_only=True)
class LabelColumn:
    """A whole column in dictionary encoding, which takes a few bytes per row.

    Attributes
    ----------
    name : str
        The argument's name, for error messages.
    categories : list
        The distinct values.
    codes : ndarray of shape (n_values,)
        Index into `categories` of each value.
    row_sizes : ndarray of shape (n_rows,)
        Number of values in each row.
    is_flat : bool
        Whether every row is one value rather than a collection.
    has_sets : bool
        Whether any row is an unordered collection.
    """

    name: str
    categories: list[Any]
    codes: Array
    row_sizes: Array
    is_flat: bool
    has_sets: bool

    @property
    def row_count(self) -> int:
        """Number of rows."""
        return len(self.row_sizes)

    @cached_property
    def width(self) -> int:
        """The size that all rows have, or 0 if their sizes differ."""
        if self.row_count and self.row_sizes.min() == self.row_sizes.max():
            return int(self.row_sizes[0])
        return 0

    def get_value_slice(self, rows: slice) -> slice:
        """Return the part of `codes` that belongs to `rows`."""
        return slice(self._get_offset(rows.start), self._get_offset(rows.stop))

    def locate_category(self, code: int) -> str:
        """Describe the first row that contains a category, for an error message."""
        value_index = (self.codes == code).argmax()
        row = compute_offsets(self.row_sizes).searchsorted(value_index, side="right") - 1
        return f"`{self.name}[{row}]`"

    def find_row_with_duplicates(self) -> int | None:
        """Return the first row that contains a value more than once, or None."""
        category_count = len(self.categories)
        rows_per_chunk = CHUNK_VALUES // max(find_max_or_zero(self.row_sizes), 1)
        for rows in iter_chunk_slices(self.row_count, rows_per_chunk):
            row_indices = np.arange(rows.start, rows.stop).repeat(self.row_sizes[rows])
            keys = np.sort(row_indices * category_count + self.codes[self.get_value_slice(rows)])
            duplicate_keys = keys[1:][keys[1:] == keys[:-1]]
            if len(duplicate_keys):
                return int(duplicate_keys[0] // category_count)
        return None

    def _get_offset(self, row: int) -> int:
        """Return the index in `codes` at which `row` starts."""
        if self.is_flat or row == 0:
            return row
        if row == self.row_count:
            return len(self.codes)
        stride_index, remainder = divmod(row, OFFSET_STRIDE)
        remainder_size = self.row_sizes[row - remainder : row].sum()
        return int(self._stride_offsets[stride_index]) + int(remainder_size)

    @cached_property
    def _stride_offsets(self) -> Ints:
        """The offset of every `OFFSET_STRIDE`-th row."""
        sizes = [
            self.row_sizes[rows].sum() for rows in iter_chunk_slices(self.row_count, OFFSET_STRIDE)
        ]
        return compute_offsets(np.array(sizes))


def iter_chunks(
    read_rows: Callable[[slice], Chunk], row_count: int, first_size: int | None = None
) -> Iterator[tuple[int, Chunk]]:
    """Yield the first row and the values of chunks that have about `CHUNK_VALUES` values."""
    start = 0
    size = first_size or FIRST_CHUNK_ROWS
    while start < row_count:
        chunk = read_rows(slice(start, min(start + size, row_count)))
        yield start, chunk
        start += size
        size = max(CHUNK_VALUES * size // (chunk.value_count + 2 * size), 1)


def factorize_column(column: Column, accepts_records: bool = False) -> LabelColumn:
    """Read all rows of `column`, and encode its values as codes of its distinct values."""
    chunks = iter_chunks(column.read_rows, column.row_count)
    return factorize_chunks(chunks, column, accepts_records)


def factorize_chunks(
    chunks: Iterable[tuple[int, ColumnChunk]], column: Column, accepts_records: bool = False
) -> LabelColumn:
    """Encode consecutive chunks, whose rows are those of `column`."""
    code_table = make_value_to_code_dict()
    code_parts = []
    size_parts = []
    is_flat = True
    has_sets = False
    for start, chunk in chunks:
        code_parts.append(factorize_chunk(chunk, code_table, column, start, accepts_records))
        row_sizes = chunk.get_row_sizes()
        size_parts.append(downcast_integers(row_sizes, find_max_or_zero(row_sizes)))
        is_flat = is_flat and chunk.row_sizes is None
        has_sets = has_sets or chunk.has_sets
        _check_not_score_column(code_table, column.name)
    return LabelColumn(
        name=column.name,
        categories=list(code_table),
        codes=_concatenate_codes(code_parts),
        row_sizes=_concatenate_codes(size_parts),
        is_flat=is_flat,
        has_sets=has_sets,
    )


def make_value_to_code_dict() -> ValueToCodeDict:
    """Return an empty `ValueToCodeDict`."""
    return defaultdict(itertools.count().__next__)


def factorize_chunk(
    chunk: ColumnChunk,
    code_table: ValueToCodeDict,
    column: Column,
    start: int,
    accepts_records: bool = False,
) -> Array:
    """Return the code of each value of a chunk that starts at row `start` of `column`.

    An unhashable value becomes a `Record` if `accepts_records` is True, and raises otherwise.
    """
    values = chunk.values
    codes = chunk.codes
    if codes is None and isinstance(values, np.ndarray):
        values, codes = _factorize_array(values)
    try:
        if codes is None:
            return _look_up_codes(values, code_table)
        return _remap_category_codes(values, codes, code_table)
    except TypeError:
        # Arrays without dimensions become hashable once they are unwrapped.
        scalars = list(map(to_python_scalar, chunk.to_list()))

    if accepts_records:
        return _look_up_codes(list(map(to_hashable_label, scalars)), code_table)
    for index, value in enumerate(scalars):
        if not is_hashable(value):
            raise ValueError(
                f"{column.locate_row(start + chunk.find_row(index))} contains "
                f"{format_value(value)}, which {describe_record_as_invalid(value)}."
            )
    return _look_up_codes(scalars, code_table)


def _factorize_array(array: Array) -> tuple[Sequence[Any], Array | None]:
    """Return the categories and codes of a numeric array, or else its values and None."""
    if array.ndim > 1 or array.dtype.kind not in "biuf" or not len(array):
        return array.tolist(), None
    if array.dtype.kind == "b":
        return (False, True), array
    if np.can_cast(array.dtype, np.intp):
        # Integers in a narrow range are their own codes, which avoids sorting.
        low = min(int(array.min()), 0)
        high = int(array.max())
        if high - low < 8 * len(array):
            codes = np.subtract(array, low, dtype=np.intp) if low else array
            return range(low, high + 1), codes
    categories, codes = np.unique(array, return_inverse=True)
    return categories.tolist(), codes


def _remap_category_codes(
    categories: Sequence[Any] | Array, codes: Array, table: ValueToCodeDict
) -> Array:
    """Convert codes of `categories` to codes of `table`, adding only the categories in use."""
    codes = codes.astype(np.intp, copy=False)
    is_used = np.zeros(len(categories), np.bool_)
    is_used[codes] = True
    used_categories = list(map(categories.__getitem__, is_used.nonzero()[0].tolist()))
    used_codes = _look_up_codes(used_categories, table)
    translation = np.zeros(len(categories), used_codes.dtype)
    translation[is_used] = used_codes
    return translation.take(codes, mode="wrap")


def _look_up_codes(values: Sequence[Any] | Array, table: ValueToCodeDict) -> Array:
    """Return the code of each value. This is the hot path for lists, so every loop runs in C."""
    # With one key, `itemgetter` returns no tuple.
    codes = itemgetter(*values)(table) if len(values) > 1 else [table[value] for value in values]
    if len(table) <= 256:
        return np.frombuffer(bytearray(codes), np.uint8)
    return np.fromiter(codes, np.min_scalar_type(len(table)), len(codes))


def _check_not_score_column(table: ValueToCodeDict, name: str) -> None:
    """Stop early on a column of scores, in which nearly every value is a new category."""
    if len(table) <= _MAX_FRACTION_CATEGORIES:
        return
    latest = next(reversed(table))
    if isinstance(latest, float) and not latest.is_integer():
        raise ValueError(
            f"`{name}` contains fractions such as {latest}. Wrap scores in `from_scores(...)`."
        )


def _concatenate_codes(parts: list[Array]) -> Array:
    """Concatenate unsigned arrays, without copying a single one."""
    if len(parts) == 1:
        return parts[0]
    return np.concatenate([np.empty(0, np.uint8), *parts])
