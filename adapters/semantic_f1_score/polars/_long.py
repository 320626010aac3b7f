"""Pair long polars tables of (id, label) rows."""

from __future__ import annotations

from collections.abc import Sequence
from typing import overload

import numpy as np
import polars as pl

from semantic_f1_core.arrays import Array, Ints
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._checks import check_type
from semantic_f1_score._long_tables import (
    check_extra_gold_column,
    check_id_overlap,
    check_long_table_options,
    check_no_unused_scores,
    encode_keys,
    pair_samples,
    read_scores,
)
from semantic_f1_score.polars._mapping import split_into_lists


@overload
def from_long(
    gold: pl.DataFrame,
    predicted: pl.DataFrame | pl.LazyFrame,
    *,
    id: str | Sequence[str] = "id",
    label: str = "label",
    by: str | Sequence[str] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    top_k: int | None = None,
) -> pl.DataFrame: ...
@overload
def from_long(
    gold: pl.LazyFrame,
    predicted: pl.DataFrame | pl.LazyFrame,
    *,
    id: str | Sequence[str] = "id",
    label: str = "label",
    by: str | Sequence[str] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    top_k: int | None = None,
) -> pl.LazyFrame: ...
def from_long(
    gold: pl.DataFrame | pl.LazyFrame,
    predicted: pl.DataFrame | pl.LazyFrame,
    *,
    id: str | Sequence[str] = "id",
    label: str = "label",
    by: str | Sequence[str] | None = None,
    score: str | None = None,
    threshold: float | None = None,
    top_k: int | None = None,
) -> pl.DataFrame | pl.LazyFrame:
    """Pair two long tables by ID into one frame of label lists.

    An ID that occurs in only one table gets an empty list for the other table. Lazy tables are
    collected immediately.

    Parameters
    ----------
    gold : polars.DataFrame or polars.LazyFrame
        True labels, as rows of (id, label).
    predicted : polars.DataFrame or polars.LazyFrame
        Predicted labels, as rows of (id, label) or (id, label, score).
    id : str or list of str, default="id"
        Column or columns that identify a sample in both tables.
    label : str, default="label"
        Label column of both tables.
    by : str or list of str, default=None
        Columns that only `predicted` has, such as a model name. Each group has a row for every
        ID of `gold`, and for any other ID that it predicts.
    score : str, default=None
        Score column of `predicted`. Unless `threshold` or `top_k` is set, the predictions keep
        their scores, in the format that curves, tuning and `from_scores` accept.
    threshold : float, default=None
        Keep the labels whose score is at least this value. Requires `score`.
    top_k : int, default=None
        Keep this many highest-scoring labels per ID. Among equal scores, the labels that sort
        first are kept. Requires `score`.

    Returns
    -------
    samples : polars.DataFrame or polars.LazyFrame
        One row per group and ID, with the `by` columns, the `id` columns, and the list columns
        `gold` and `predicted`. A prediction that keeps its score is a struct of `label` and
        `score`. The frame is lazy if `gold` is lazy.

    Raises
    ------
    TypeError
        If a table is not a polars frame, or if an ID or label column contains lists, mixed types
        or floats of magnitude 2**53 or more.
    ValueError
        If a column is missing, an ID, label or score is blank, the tables share no ID or format
        one ID differently, `gold` has a `by` column or a score other than 1, or `threshold` or
        `top_k` is set without `score`.

    Examples
    --------
    >>> import polars as pl
    >>> gold = pl.DataFrame({"id": [1, 1, 2], "label": ["a", "b", "c"]})
    >>> predicted = pl.DataFrame({"id": [1, 1], "label": ["a", "c"], "p": [0.9, 0.2]})
    >>> sf.polars.from_long(gold, predicted, score="p", threshold=0.5).to_dict(as_series=False)
    {'id': [1, 2], 'gold': [['a', 'b'], ['c']], 'predicted': [['a'], []]}
    """
    options = check_long_table_options(id, label, by, score, threshold, top_k)
    predicted_columns = options.shared_columns + options.predicted_only_columns
    gold_table = _select_table(gold, "gold", options.shared_columns)
    predicted_table = _select_table(predicted, "predicted", predicted_columns)
    check_no_unused_scores(predicted.collect_schema().names(), options)
    for column in options.predicted_only_columns:
        if column in gold.collect_schema():
            series = _select_table(gold, "gold", [column]).to_series()
            check_extra_gold_column(series, column, options)

    ids, unique_ids = encode_keys(
        gold_table, predicted_table, options.id_columns, _concatenate_tables, _factorize_rows
    )
    check_id_overlap(ids)
    labels, unique_labels = encode_keys(
        gold_table, predicted_table, [label], _concatenate_tables, _factorize_rows
    )
    system_codes = None
    if options.system_columns:
        system_codes, unique_systems = _factorize_rows(predicted_table[options.system_columns])
    scores = None
    if score is not None:
        scores = read_scores(predicted_table[score], "predicted", score)

    samples = pair_samples(ids, labels, system_codes, scores, options)

    result = unique_ids[samples.id_codes]
    if options.system_columns:
        result = unique_systems[samples.system_codes].hstack(result)
    vocabulary = unique_labels[label].gather(samples.label_codes)
    true_lists = _build_list_column(vocabulary, samples.true, None)
    predicted_lists = _build_list_column(vocabulary, samples.predicted, samples.scores)
    result = result.hstack([true_lists.alias("gold"), predicted_lists.alias("predicted")])
    return result.lazy() if isinstance(gold, pl.LazyFrame) else result


def _select_table(
    frame: pl.DataFrame | pl.LazyFrame, name: str, columns: list[str]
) -> pl.DataFrame:
    """Validate the argument called `name`, and collect `columns` from it."""
    check_type(frame, name, pl.DataFrame | pl.LazyFrame, "a polars frame")
    available_columns = frame.collect_schema().names()
    for column in columns:
        if column not in available_columns:
            raise ValueError(
                f"`{name}` has no column {column!r}. Available columns: {available_columns}. "
                "Set `id`, `label`, `by` and `score` to existing columns."
            )
    return frame.lazy().select(columns).collect()


def _concatenate_tables(tables: list[pl.DataFrame]) -> pl.DataFrame:
    """Concatenate one or two tables, casting categoricals to strings if the schemas differ."""
    if tables[0].schema != tables[-1].schema:
        tables = [table.cast({pl.Categorical: pl.String, pl.Enum: pl.String}) for table in tables]
    return pl.concat(tables, how="vertical_relaxed")


def _factorize_rows(table: pl.DataFrame) -> tuple[Ints, pl.DataFrame]:
    """Return the code of each row and the unique rows, in order of first occurrence."""
    # Rename the columns so that none collides with "index".
    keys = pl.DataFrame([column.alias(str(index)) for index, column in enumerate(table)])
    query = keys.lazy().with_row_index().select(pl.min("index").over(keys.columns))
    # The streaming engine is faster than the in-memory engine for this query.
    first_indices = query.collect(engine="streaming")["index"].to_numpy()
    is_first = first_indices == np.arange(len(first_indices))
    latest_codes: Ints = np.cumsum(is_first) - 1
    return latest_codes.take(first_indices), table[np.flatnonzero(is_first)]


def _build_list_column(vocabulary: pl.Series, sets: LabelSets, scores: Array | None) -> pl.Series:
    """Build a Series with a list of labels, or of (label, score) structs, per sample."""
    values = vocabulary.gather(sets.indices)
    if scores is not None:
        values = pl.DataFrame({"label": values, "score": scores}).to_struct()
    return split_into_lists(values, sets.sizes)
