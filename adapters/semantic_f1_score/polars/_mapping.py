"""Apply a function of a `Dataset` inside a polars query, to batches of rows or to groups."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias, cast

import numpy as np
import polars as pl
from attrs import evolve

from semantic_f1_core.arrays import Array, Ints, invert_index
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._checks import format_value
from semantic_f1_score._containers.polars import explode_lists
from semantic_f1_score._pipeline import Dataset, read_dataset
from semantic_f1_score.inputs.base import Form, map_wrapped_data
from semantic_f1_score.similarity._similarity import SimilarityBackend

Selector: TypeAlias = str | pl.Expr | Sequence[str] | Form
DatasetFunction: TypeAlias = Callable[[Dataset], pl.Series]

# Limit on the total number of rows in all groups. Overlapping windows reach it on a small frame:
# polars copies the rows of each window, and aborts the process if the copies exhaust the memory.
MAX_GROUPED_ROWS = 200_000_000
# The largest 32-bit row index, so that `head` with this length truncates no group.
_MAX_GROUP_LENGTH = 2**32 - 1


class _StructField(NamedTuple):
    """The struct field of one argument. `is_frame` is True if it nests several columns."""

    name: str
    is_frame: bool

    def select_data(self, frame: pl.DataFrame) -> pl.Series | pl.DataFrame:
        """Return the data of the argument from `frame`, which is the unnested struct."""
        column = frame[self.name]
        return column.struct.unnest() if self.is_frame else column


class QueryColumns:
    """The columns of one call, as the fields of one struct, which broadcasts literals."""

    def __init__(
        self,
        true: Selector,
        pred: Selector,
        backend: SimilarityBackend,
        sample_weight: str | pl.Expr | None = None,
    ) -> None:
        self._backend = backend
        self._expressions: dict[str, pl.Expr] = {}
        self._arguments = {
            "true": map_wrapped_data(true, partial(self._add_field, "true")),
            "pred": map_wrapped_data(pred, partial(self._add_field, "pred")),
        }
        self._weights = None
        if sample_weight is not None:
            self._weights = self._add_field("sample_weight", sample_weight)

    def map_rows(self, function: DatasetFunction, dtype: pl.DataType) -> pl.Expr:
        """Return an expression with one result per row, which polars may compute in batches."""

        def apply_to_rows(rows: pl.Series) -> pl.Series:
            return self._apply_function_to_fields(function, rows.struct.unnest())

        # polars moves a function that cannot fail ahead of filters and joins, where it would get
        # rows that the query drops. It knows that `get` can fail, so this field prevents that.
        may_fail = pl.lit([True]).list.get(0).alias("may_fail")
        struct = pl.struct(*self._expressions.values(), may_fail)
        return struct.map_batches(apply_to_rows, dtype, is_elementwise=True)

    def map_groups(self, function: DatasetFunction, dtype: pl.DataType) -> pl.Expr:
        """Return an expression with one result per group, and null for a group without rows."""

        def apply_to_groups(list_columns: Sequence[pl.Series]) -> pl.Series:
            sizes_by_field, columns = zip(*map(explode_lists, list_columns), strict=True)
            sizes = sizes_by_field[0]
            nonempty_groups = np.flatnonzero(sizes)
            group_count = len(nonempty_groups)
            if not group_count:
                return pl.Series(dtype=dtype).extend_constant(None, len(sizes))
            groups = None
            if group_count > 1:
                layout = LabelSets.from_sizes_with_distinct_labels(sizes[nonempty_groups])
                groups = layout.row_indices
            frame = pl.DataFrame(dict(zip(self._expressions, columns, strict=True)))
            results = self._apply_function_to_fields(function, frame, groups, group_count)
            # An empty group has the index -1, which selects the appended null.
            result_indices = invert_index(nonempty_groups, len(sizes))
            return results.extend_constant(None, 1).gather(result_indices)

        # Imploding passes many whole groups in one call. `returns_scalar` would call Python once
        # per group or, with `is_elementwise`, score each chunk of a group separately.
        expressions = list(self._expressions.values())
        struct = pl.struct(expressions).struct
        # Passing the check's result to `head` makes polars run it before it copies any rows.
        length = pl.map_batches(
            [pl.len()], _check_group_sizes, pl.get_index_type(), is_elementwise=True
        )
        list_columns = [struct.field(name).head(length).implode() for name in self._expressions]
        return pl.map_batches(list_columns, apply_to_groups, dtype, is_elementwise=True)

    def _add_field(self, argument_name: str, selector: object) -> _StructField:
        """Add the column, columns or expression in `selector` to the struct."""
        expression = _to_expression(selector, argument_name)
        if isinstance(selector, pl.Expr):
            is_frame = selector.meta.has_multiple_outputs()
        else:
            is_frame = not isinstance(selector, str)
        if is_frame:
            expression = pl.struct(expression)
        name = f"{argument_name} {len(self._expressions)}"
        self._expressions[name] = expression.alias(name)
        return _StructField(name, is_frame)

    def _apply_function_to_fields(
        self,
        function: DatasetFunction,
        frame: pl.DataFrame,
        groups: Ints | None = None,
        group_count: int = 1,
    ) -> pl.Series:
        """Read the fields that polars has passed, and call `function` on them."""
        arguments = {
            name: map_wrapped_data(
                argument, lambda field: cast(_StructField, field).select_data(frame)
            )
            for name, argument in self._arguments.items()
        }
        weights = None if self._weights is None else self._weights.select_data(frame)
        try:
            dataset = read_dataset(arguments, self._backend, weights, is_batch=True)
            return function(evolve(dataset, groups=groups, group_count=group_count))
        except (TypeError, ValueError) as error:
            error.add_note(
                "An index refers to the rows that polars passed in, which may be a chunk of the "
                "frame, or its groups in any order."
            )
            raise


def _check_group_sizes(aggregates: Sequence[pl.Series]) -> pl.Series:
    """Return a length for `head` that keeps all rows, unless the groups have too many in total."""
    (lengths,) = aggregates
    total_length = lengths.to_numpy().sum(dtype=np.int64)
    if len(lengths) > 1 and total_length > MAX_GROUPED_ROWS:
        raise ValueError(
            f"The groups or windows contain {total_length:,} rows in total, but the limit is "
            f"{MAX_GROUPED_ROWS:,}. For `average='samples'`, aggregate each with "
            "`pointwise(...).struct.field('f1').mean()`. For other averages, score fewer of them "
            "per query, or pass batches to an `Accumulator`."
        )
    return lengths * 0 + _MAX_GROUP_LENGTH


def split_into_lists(values: pl.Series, sizes: Array) -> pl.Series:
    """Split `values` into a Series of consecutive lists with lengths `sizes`."""
    layout = LabelSets.from_sizes_with_distinct_labels(sizes)
    entries = pl.DataFrame({"row": layout.row_indices, "value": values}).set_sorted("row")
    lists = entries.group_by("row", maintain_order=True).agg("value")["value"]
    if sizes.all():
        return lists
    # Append an empty list for the index -1. Rechunk, because gathering lists from two chunks is
    # many times slower than from one.
    lists = pl.concat([lists, pl.Series([[]], dtype=lists.dtype)], rechunk=True)
    return lists.gather(invert_index(np.flatnonzero(sizes), len(sizes)))


def _to_expression(selector: object, name: str) -> pl.Expr:
    """Convert a column name, an expression or a list of column names to an expression."""
    if isinstance(selector, pl.Expr):
        return selector
    if isinstance(selector, str):
        return pl.col(selector)
    if isinstance(selector, list | tuple):
        are_column_names = all(isinstance(column, str) for column in selector)
        if selector and are_column_names:
            return pl.col(selector)
    raise TypeError(
        f"`{name}` must be a column name, an expression or a list of column names, got "
        f"{format_value(selector)}. For data outside a query, use `semantic_f1_score(...)`."
    )
