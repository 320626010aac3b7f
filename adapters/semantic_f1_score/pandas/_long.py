"""Pair long pandas tables of (id, label) rows."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd

from semantic_f1_core.arrays import Array, Ints, is_first_of_run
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
from semantic_f1_score.pandas._frames import select_columns, split_into_lists


def from_long(
    gold: pd.DataFrame,
    predicted: pd.DataFrame,
    *,
    id: Hashable | Sequence[Hashable] = "id",
    label: Hashable = "label",
    by: Hashable | Sequence[Hashable] | None = None,
    score: Hashable | None = None,
    threshold: float | None = None,
    top_k: int | None = None,
) -> pd.DataFrame:
    """Pair two long tables by ID into one frame of label lists.

    An ID that occurs in only one table gets an empty list for the other table.

    Parameters
    ----------
    gold : pandas.DataFrame
        True labels, as rows of (id, label).
    predicted : pandas.DataFrame
        Predicted labels, as rows of (id, label) or (id, label, score).
    id : str, int or list of these, default="id"
        Column or columns that identify a sample in both tables.
    label : str or int, default="label"
        Label column of both tables.
    by : str, int or list of these, default=None
        Columns that only `predicted` has, such as a model name. Each group has a row for every
        ID of `gold`, and for any other ID that it predicts.
    score : str or int, default=None
        Score column of `predicted`. Unless `threshold` or `top_k` is set, the predictions keep
        their scores, in the format that curves, tuning and `from_scores` accept.
    threshold : float, default=None
        Keep the labels whose score is at least this value. Requires `score`.
    top_k : int, default=None
        Keep this many highest-scoring labels per ID. Among equal scores, the labels that sort
        first are kept. Requires `score`.

    Returns
    -------
    samples : pandas.DataFrame
        One row per group and ID, with the `by` columns, the `id` columns, and the list columns
        `gold` and `predicted`. A prediction that keeps its score is a (label, score) tuple.

    Raises
    ------
    TypeError
        If a table is not a pandas frame, or if an ID or label column contains lists, mixed types
        or floats of magnitude 2**53 or more.
    ValueError
        If a column is missing, an ID, label or score is blank, the tables share no ID or format
        one ID differently, `gold` has a `by` column or a score other than 1, or `threshold` or
        `top_k` is set without `score`.

    Examples
    --------
    >>> import pandas as pd
    >>> gold = pd.DataFrame({"id": [1, 1, 2], "label": ["a", "b", "c"]})
    >>> predicted = pd.DataFrame({"id": [1, 1], "label": ["a", "c"], "p": [0.9, 0.2]})
    >>> sf.pandas.from_long(gold, predicted, score="p", threshold=0.5)
       id    gold predicted
    0   1  [a, b]       [a]
    1   2     [c]        []
    """
    options = check_long_table_options(id, label, by, score, threshold, top_k)
    predicted_columns = options.shared_columns + options.predicted_only_columns
    gold_table = _select_table(gold, "gold", options.shared_columns)
    predicted_table = _select_table(predicted, "predicted", predicted_columns)
    check_no_unused_scores(predicted.columns, options)
    for column in options.predicted_only_columns:
        if column in gold.columns:
            check_extra_gold_column(gold[column], column, options)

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

    result = _take_rows(unique_ids, samples.id_codes)
    if options.system_columns:
        systems = _take_rows(unique_systems, samples.system_codes)
        result = pd.concat([systems, result], axis=1)
    label_list = unique_labels[label].iloc[samples.label_codes].to_list()
    vocabulary = np.fromiter(label_list, object, len(label_list))
    result["gold"] = _build_list_column(vocabulary, samples.true, None)
    result["predicted"] = _build_list_column(vocabulary, samples.predicted, samples.scores)
    return result


def _select_table(frame: pd.DataFrame, name: str, columns: list[Hashable]) -> pd.DataFrame:
    """Validate the argument called `name`, and select `columns` from it."""
    check_type(frame, name, pd.DataFrame)
    table: pd.DataFrame = select_columns(frame, columns, name)
    return table


def _concatenate_tables(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Concatenate the rows of one or two tables, with a default index."""
    return pd.concat(tables, ignore_index=True)


def _factorize_rows(table: pd.DataFrame) -> tuple[Ints, pd.DataFrame]:
    """Return the code of each row and the unique rows, in order of first occurrence."""
    first_column, *other_columns = table.columns
    codes, _ = table[first_column].factorize(use_na_sentinel=False)
    for column in other_columns:
        column_codes, unique_values = table[column].factorize(use_na_sentinel=False)
        codes, _ = pd.factorize(codes * len(unique_values) + column_codes)
    is_first = is_first_of_run(np.maximum.accumulate(codes))
    return codes, _take_rows(table, np.flatnonzero(is_first))


def _take_rows(table: pd.DataFrame, indices: Ints) -> pd.DataFrame:
    """Return the rows at `indices`, with a default index."""
    return table.iloc[indices].reset_index(drop=True)


def _build_list_column(vocabulary: Array, sets: LabelSets, scores: Array | None) -> Array:
    """Build an object array with a list of labels, or of (label, score) tuples, per sample."""
    values = vocabulary.take(sets.indices)
    if scores is not None:
        # NumPy scalars keep their dtype, which sets the precision of threshold comparisons.
        score_list = scores.tolist() if scores.dtype == np.float64 else list(scores)
        pairs = zip(values.tolist(), score_list, strict=True)
        values = np.fromiter(pairs, object, len(values))
    return split_into_lists(values, sets.sizes)
