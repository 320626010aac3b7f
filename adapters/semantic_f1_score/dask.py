"""Semantic F1 on Dask DataFrames: sums per partition, merged in a tree.

`score` and `per_label` are those of `semantic_f1_score.pandas`, with `by` as column names. Both
compute immediately, on the current scheduler.
"""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from semantic_f1_score._libraries import import_optional

dd = import_optional("dask.dataframe", '"dask[dataframe]"')

from functools import partial, reduce
from operator import call
from typing import NamedTuple

import numpy as np
import pandas as pd
from attrs import evolve
from dask.delayed import delayed

from semantic_f1_core.arrays import iter_chunk_slices
from semantic_f1_score._labels import map_values
from semantic_f1_score._options import Options
from semantic_f1_score._pipeline import read_dataset, sum_dataset
from semantic_f1_score._running_totals import RunningTotals
from semantic_f1_score._vocabulary import Vocabulary
from semantic_f1_score.inputs._text_parser import parse_printed_value
from semantic_f1_score.inputs.base import Form, map_wrapped_data
from semantic_f1_score.inputs.ignored import Ignoring
from semantic_f1_score.inputs.text import Text
from semantic_f1_score.pandas._frames import (
    GroupedTotals,
    Selector,
    assign_groups,
    factorize_groups,
    select_arguments,
    select_columns,
)
from semantic_f1_score.pandas._functions import per_label, score, sum_frame

__all__ = ["per_label", "score"]

# Number of partial results that one task of the tree reduction merges.
_FAN_IN = 8
_STRING_CONVERSION_HINT = (
    "Rows are counted within one partition. Dask turns object columns into text by default; to "
    'keep them, set dask.config.set({"dataframe.convert-string": False}) before making the frame.'
)


class _PartialResult(NamedTuple):
    """The sums of some partitions, and the keys of their groups if there are any."""

    totals: RunningTotals
    keys: pd.Index | None


@sum_frame.register(dd.DataFrame)
def _sum_dask_frame(
    df: Any, true: Selector, pred: Selector, by: object, weight_column: Hashable, options: Options
) -> GroupedTotals:
    """Sum each partition, and merge the results in a tree."""
    used_columns: list[Hashable] = []

    def record_columns(name: str, columns: Any) -> None:
        select_columns(df, columns, name)
        used_columns.extend(columns if isinstance(columns, list | pd.Index) else [columns])

    map_wrapped_data(true, partial(record_columns, "true"))
    map_wrapped_data(pred, partial(record_columns, "pred"))
    if by is not None:
        record_columns("by", by)
    if weight_column is not None:
        record_columns("sample_weight", weight_column)

    # The default average depends on all partitions, so their sums must support either choice.
    if options.average == "auto" and options.backend.is_implicit:
        options = evolve(options, average="deferred")

    # As one node of the graph, the matrix reaches each worker once, and outlives any worker.
    task = delayed(partial(_sum_partition, true, pred, by, weight_column, options), traverse=False)
    partitions = df[list(dict.fromkeys(used_columns))].to_delayed()
    results = [delayed(call)(task, partition) for partition in partitions]
    while len(results) > 1:
        results = [
            delayed(_merge_results)(*results[part])
            for part in iter_chunk_slices(len(results), _FAN_IN)
        ]
    result = results[0].compute()
    if result is None:
        raise ValueError("`df` has 0 samples. Expected at least one.")
    return GroupedTotals(result.totals.compute_total(), result.keys)


def _sum_partition(
    true: Selector,
    pred: Selector,
    by: object,
    weight_column: Hashable,
    options: Options,
    partition: pd.DataFrame,
) -> _PartialResult | None:
    """Return the sums of one partition, or None if it is empty."""
    if not len(partition):
        return None
    weights = None if weight_column is None else partition[weight_column]
    try:
        arguments = {
            name: _parse_stringified_lists(argument, name, options.backend.vocabulary)
            for name, argument in select_arguments(partition, true, pred).items()
        }
        dataset = read_dataset(arguments, options.backend, weights, is_batch=True)
        dataset, keys, _ = assign_groups(dataset, partition, by)
        totals = RunningTotals(options, dataset.sample_count, [sum_dataset(dataset, options)])
    except (TypeError, ValueError) as error:
        raise type(error)(f"{error} {_STRING_CONVERSION_HINT}") from None
    return _PartialResult(totals, keys)


def _parse_stringified_lists(argument: object, name: str, vocabulary: Vocabulary) -> object:
    """Undo Dask's conversion of a list column to strings, except under `from_text`."""
    if isinstance(argument, Text):
        return argument
    if isinstance(argument, Ignoring):
        argument = evolve(
            argument, ignored=_parse_stringified_lists(argument.ignored, name, vocabulary)
        )
    if isinstance(argument, Form):
        return evolve(argument, data=_parse_stringified_lists(argument.data, name, vocabulary))
    if not isinstance(argument, pd.Series) or not isinstance(argument.dtype, pd.StringDtype):
        return argument

    codes, texts = argument.factorize()
    cells = map_values(
        partial(parse_printed_value, classes=vocabulary.class_index.exact),
        texts.tolist(),
        lambda code: f"`{name}[{(codes == code).argmax()}]`",
    )
    if all(isinstance(cell, str) for cell in cells):
        return argument
    return np.fromiter([*cells, None], object)[codes]  # A null has the code -1.


def _merge_results(*results: _PartialResult | None) -> _PartialResult | None:
    """Add up partial results, matching their groups by key."""
    nonempty_results = [result for result in results if result is not None]
    if not nonempty_results:
        return None
    totals = [result.totals for result in nonempty_results]
    key_indexes = [result.keys for result in nonempty_results if result.keys is not None]
    if not key_indexes:
        return _PartialResult(reduce(RunningTotals.add, totals), None)

    # The levels are numbered, because `by` may repeat a column name.
    levels = list(range(key_indexes[0].nlevels))
    key_frames = [keys.set_names(levels).to_frame(index=False) for keys in key_indexes]
    groups, keys = factorize_groups(pd.concat(key_frames), levels)
    keys = keys.set_names(key_indexes[0].names)
    boundaries = np.cumsum([len(frame) for frame in key_frames[:-1]], dtype=np.intp)
    remapped_totals = [
        partial_totals.remap_groups(new_indices, len(keys))
        for partial_totals, new_indices in zip(totals, np.split(groups, boundaries), strict=True)
    ]
    return _PartialResult(reduce(RunningTotals.add, remapped_totals), keys)
