"""Library-independent steps of `from_long`, which pairs long tables of (id, label) rows."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence, Sized
from typing import Any, Generic, Protocol, TypeVar, cast

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Array, Ints, compute_offsets
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.sorting import argsort_integer_keys
from semantic_f1_score._checks import check_integer, check_real, format_value
from semantic_f1_score._containers.convert import convert_container
from semantic_f1_score._containers.table import to_column
from semantic_f1_score._labels import (
    are_normalized_labels,
    check_label_list,
    get_scalar_types,
    get_variant_key,
    is_blank,
    is_null,
    sort_labels,
)
from semantic_f1_score.inputs.keyed_scores import check_scores


class _FrameLike(Protocol):
    """The interface that pandas and polars frames share."""

    def __len__(self) -> int: ...
    def __getitem__(self, columns: Any, /) -> Any: ...


ColumnName = TypeVar("ColumnName", bound=Hashable)
Frame = TypeVar("Frame", bound=_FrameLike)

_SCORE_COLUMN_NAME = re.compile(r"scores?|confidence|prob(a|s|ability)?|logits?", re.I)
_TYPE_NAMES: dict[type, str] = {int: "numbers", float: "numbers", str: "text"}
_COLLECTION_TYPE_NAMES = {"list", "set", "dict", "ndarray"}
# From this magnitude on, distinct integers can round to the same float64.
_FLOAT_INTEGER_LIMIT = 2**53


@frozen
class LongTableOptions(Generic[ColumnName]):
    """Validated arguments of `from_long`."""

    id_columns: list[ColumnName]
    system_columns: list[ColumnName]
    label_column: ColumnName
    score_column: ColumnName | None
    threshold: float | None
    top_k: int | None

    @property
    def shared_columns(self) -> list[ColumnName]:
        """Columns to read from both tables."""
        return [*self.id_columns, self.label_column]

    @property
    def predicted_only_columns(self) -> list[ColumnName]:
        """Columns to read from `predicted` only."""
        if self.score_column is None:
            return self.system_columns
        return [*self.system_columns, self.score_column]

    @property
    def filters_by_score(self) -> bool:
        """Whether `threshold` or `top_k` is set."""
        return self.threshold is not None or self.top_k is not None


@frozen(eq=False)
class EncodedKeys(Generic[ColumnName]):
    """IDs or labels of both tables, numbered in order of first occurrence, `gold` first."""

    gold_codes: Ints
    predicted_codes: Ints
    unique_values: Mapping[ColumnName, Sequence[Hashable]]
    """Values of each key column, indexed by code."""

    @property
    def key_count(self) -> int:
        """Number of unique keys."""
        first_column = next(iter(self.unique_values.values()))
        return len(first_column)


@frozen(eq=False)
class PairedSamples:
    """Contents of the output frame, which has a sample for each ID of each system."""

    system_codes: Ints
    id_codes: Ints
    label_codes: Ints
    """Code of the label that each index in `true` and `predicted` refers to."""
    true: LabelSets
    predicted: LabelSets
    scores: Array | None
    """Score of each entry of `predicted`, or None if the output has no scores."""


def check_long_table_options(
    id: ColumnName | Sequence[ColumnName],
    label: ColumnName,
    by: ColumnName | Sequence[ColumnName] | None,
    score: ColumnName | None,
    threshold: float | None,
    top_k: int | None,
) -> LongTableOptions[ColumnName]:
    """Validate the keyword arguments of `from_long`."""
    if score is None and (threshold is not None or top_k is not None):
        raise ValueError(
            "`threshold` and `top_k` require `score`, which is None. Pass the name of the score "
            "column of `predicted` as `score`."
        )
    options = LongTableOptions(
        id_columns=_to_column_name_list(id),
        system_columns=_to_column_name_list(by),
        label_column=label,
        score_column=score,
        threshold=None if threshold is None else check_real(threshold, "threshold"),
        top_k=None if top_k is None else check_integer(top_k, "top_k"),
    )

    key_columns = [*options.id_columns, *options.system_columns]
    input_columns = [*key_columns, label]
    if score is not None:
        input_columns.append(score)
    are_column_names = all(isinstance(column, str | int) for column in input_columns)
    if not options.id_columns or not are_column_names:
        raise TypeError(
            "`id`, `label`, `by` and `score` must be column names (str or int), with at least one "
            f"in `id`, got {format_value(input_columns)}."
        )
    check_label_list(input_columns, "The list of id, label, by and score columns")
    check_label_list([*key_columns, "gold", "predicted"], "The result's list of columns")
    return options


def _to_column_name_list(columns: ColumnName | Sequence[ColumnName] | None) -> list[ColumnName]:
    """Convert None, one column name, or a list or tuple of names to a list."""
    if columns is None:
        return []
    if isinstance(columns, list | tuple):
        return list(columns)
    return [cast(ColumnName, columns)]


def read_scores(series: Sized, table_name: str, column: Hashable) -> Array:
    """Convert a score column to a float array, and raise if a score is missing or not numeric."""
    chunk = to_column(convert_container(series, table_name)).read_rows(slice(0, len(series)))
    return check_scores(
        chunk.decode_values(), lambda row: f"`{table_name}[{row}]`, column {format_value(column)},"
    )


def check_no_unused_scores(
    columns: Iterable[Hashable], options: LongTableOptions[ColumnName]
) -> None:
    """Raise if `score` is not set although one of the `columns` of `predicted` is named as one."""
    if options.score_column is not None:
        return
    key_columns = [*options.shared_columns, *options.system_columns]
    for column in columns:
        if column not in key_columns and _SCORE_COLUMN_NAME.fullmatch(str(column).strip()):
            raise ValueError(
                f"`predicted` has the column {column!r}, but `score` is None, so every row would "
                f"be predicted. Pass score={column!r}, with any `threshold` or `top_k`, or drop "
                "the column."
            )


def check_extra_gold_column(
    series: Sized, column: Hashable, options: LongTableOptions[ColumnName]
) -> None:
    """Raise for a `by` or `score` column in `gold`, unless it is a score column of all ones.

    Every row of `gold` is a true label for every system, so the column would be ignored.
    """
    if column == options.score_column:
        scores = read_scores(series, "gold", column)
        if (scores == 1).all():
            return
    raise ValueError(
        f"`gold` has the column {column!r}, but `by` and `score` apply only to `predicted`: every "
        "row of `gold` counts as a true label. Filter `gold` to the true labels, and drop the "
        "column."
    )


def encode_keys(
    gold: Frame,
    predicted: Frame,
    columns: list[ColumnName],
    concatenate_tables: Callable[[list[Frame]], Frame],
    factorize_rows: Callable[[Frame], tuple[Ints, Frame]],
) -> tuple[EncodedKeys[ColumnName], Frame]:
    """Validate the keys in `columns`, and encode them with codes that both tables share.

    Parameters
    ----------
    gold, predicted : pandas.DataFrame or polars.DataFrame
        Long tables from the same library.
    columns : list of hashable
        Columns that together form a key.
    concatenate_tables : callable
        Function that concatenates the rows of one or two tables.
    factorize_rows : callable
        Function that returns the code of each row of a table and its unique rows, in order of
        first occurrence.

    Returns
    -------
    keys : EncodedKeys
        Code of each row of both tables.
    unique_keys : pandas.DataFrame or polars.DataFrame
        Key of each code, in the dtypes of the concatenated table.
    """
    # Check the types before concatenation, which can coerce them, such as numbers to strings.
    for column in columns:
        first_values = gold[column].head(1).to_list() + predicted[column].head(1).to_list()
        _check_key_types(column, first_values)
    tables = [table[columns] for table in (gold, predicted) if len(table)]
    keys = concatenate_tables(tables or [gold[columns]])
    codes, unique_keys = factorize_rows(keys)
    unique_values = {column: unique_keys[column].to_list() for column in columns}
    return _validate_and_split_key_codes(codes, unique_values, len(gold)), unique_keys


def _check_key_types(column: Hashable, values: Sequence[object]) -> None:
    """Raise if the values of a key column are collections or have incompatible types."""
    types = get_scalar_types([value for value in values if not is_null(value)])
    type_names = {_TYPE_NAMES.get(value_type, value_type.__name__) for value_type in types}
    if type_names & _COLLECTION_TYPE_NAMES:
        raise TypeError(f"Column {column!r} holds lists; explode it to one value per row.")
    if len(type_names) > 1:
        raise TypeError(
            f"Column {column!r} holds both {' and '.join(sorted(type_names))}. Read it as text in "
            "both tables, which also keeps leading zeros."
        )


def _validate_and_split_key_codes(
    codes: Ints, unique_values: Mapping[ColumnName, Sequence[Hashable]], gold_row_count: int
) -> EncodedKeys[ColumnName]:
    """Validate the keys of the concatenated tables, and split `codes` by table."""
    for column, values in unique_values.items():
        if are_normalized_labels(values):
            continue
        if any(isinstance(value, float) and abs(value) >= _FLOAT_INTEGER_LIMIT for value in values):
            raise TypeError(
                f"Column {column!r} contains numbers of magnitude 2**53 or more, which are too "
                "long for floats to represent exactly. Read it as text in both tables."
            )
        blank_mask = list(map(is_blank, values))
        if any(blank_mask):
            blank_code = blank_mask.index(True)
            row_index = int(np.argmax(codes == blank_code))
            location = _format_location(row_index, gold_row_count)
            raise ValueError(f"{location}: column {column!r} is blank. Fill it, or drop the row.")
        _check_key_types(column, values)
    return EncodedKeys(codes[:gold_row_count], codes[gold_row_count:], unique_values)


def _format_location(row_index: int, gold_row_count: int) -> str:
    """Format an index into the concatenated tables as a table name and a row index."""
    if row_index < gold_row_count:
        return f"`gold`, row {row_index}"
    return f"`predicted`, row {row_index - gold_row_count}"


def check_id_overlap(ids: EncodedKeys[ColumnName]) -> None:
    """Raise if the tables share no ID, or contain different variants of one ID.

    Two variants would become two samples, each with one empty label list.
    """
    gold_id_count = ids.gold_codes.max(initial=-1) + 1
    predicted_only_codes = np.arange(gold_id_count, ids.key_count)
    if gold_id_count == 0 or len(predicted_only_codes) == 0:
        return
    if ids.predicted_codes.min() >= gold_id_count:
        raise ValueError(
            f"`gold` and `predicted` share no ID in the `id` columns {list(ids.unique_values)}. "
            "Use the same type and format for the IDs of both tables."
        )

    is_predicted = np.isin(np.arange(gold_id_count), ids.predicted_codes)
    gold_only_ids = _index_by_normalized_key(ids, np.flatnonzero(~is_predicted))
    predicted_only_ids = _index_by_normalized_key(ids, predicted_only_codes)
    for normalized_key, gold_id in gold_only_ids.items():
        if normalized_key in predicted_only_ids:
            variants = (gold_id, predicted_only_ids[normalized_key])
            raise ValueError(
                f"The IDs {format_value(variants)}, from `gold` and `predicted` respectively, may "
                "be one ID. Use the same format in both tables."
            )


def _index_by_normalized_key(
    keys: EncodedKeys[ColumnName], codes: Ints
) -> dict[Hashable, Hashable]:
    """Return the keys at `codes` as tuples, in a dict by normalized key."""
    code_list = codes.tolist()
    columns = [[values[code] for code in code_list] for values in keys.unique_values.values()]
    return {tuple(map(get_variant_key, key)): key for key in zip(*columns, strict=True)}


def pair_samples(
    ids: EncodedKeys[ColumnName],
    labels: EncodedKeys[ColumnName],
    system_codes: Ints | None,
    scores: Array | None,
    options: LongTableOptions[ColumnName],
) -> PairedSamples:
    """Group the rows of both tables into one true and one predicted label set per system and ID.

    `system_codes` and `scores` have one value per row of `predicted`. They are None if `by` or
    `score`, respectively, is not set.
    """
    # Ties between scores are broken by label index, so the indices must follow the sort order.
    label_values = labels.unique_values[options.label_column]
    sorted_codes = _argsort_labels(label_values)
    label_ranks = sorted_codes.argsort()
    true_labels = label_ranks.take(labels.gold_codes)
    predicted_labels = label_ranks.take(labels.predicted_codes)

    id_count = ids.key_count
    sample_keys, sample_indices = _enumerate_samples(ids, system_codes)
    sample_systems, id_codes = np.divmod(sample_keys, max(id_count, 1))

    predicted = _group_by_sample(sample_indices, len(id_codes), predicted_labels, scores)
    if options.filters_by_score:
        threshold = None if options.threshold is None else np.array(options.threshold)
        predicted = predicted.select_predictions(threshold, options.top_k)
    predicted = predicted.sort_by_descending_score()

    true_rows = _group_by_sample(ids.gold_codes, id_count, true_labels, None)
    true_by_id = true_rows.sort_by_descending_score()
    true = true_by_id.label_sets.take(id_codes)
    is_read_as_onehot = true.uniform_row_size == 2 and set(label_values) == {0, 1}
    if is_read_as_onehot:
        raise ValueError(
            "Every ID in `gold` has both the labels 0 and 1. If they are indicators, keep the rows "
            "with 1 and set `label` to the column of label names. Otherwise, convert them to text."
        )

    keeps_scores = scores is not None and not options.filters_by_score
    return PairedSamples(
        system_codes=sample_systems,
        id_codes=id_codes,
        label_codes=sorted_codes,
        true=true,
        predicted=predicted.label_sets,
        scores=predicted.scores if keeps_scores else None,
    )


def _enumerate_samples(
    ids: EncodedKeys[ColumnName], system_codes: Ints | None
) -> tuple[Ints, Ints]:
    """Return the key `system * id_count + id` of each sample, and the sample of each prediction.

    A system has the IDs of `gold` and its own, so that it does not depend on the other systems.
    """
    if system_codes is None:
        return np.arange(ids.key_count), ids.predicted_codes
    system_count = int(system_codes.max(initial=-1)) + 1
    gold_id_count = int(ids.gold_codes.max(initial=-1)) + 1
    predicted_keys = system_codes * ids.key_count + ids.predicted_codes
    is_sample = np.zeros((system_count, ids.key_count), np.bool_)
    is_sample[:, :gold_id_count] = True
    is_sample[system_codes, ids.predicted_codes] = True
    return np.flatnonzero(is_sample), compute_offsets(is_sample.ravel()).take(predicted_keys)


def _argsort_labels(labels: Sequence[Hashable]) -> Ints:
    """Return the indices that sort a list of unique labels."""
    index_by_label = {label: index for index, label in enumerate(labels)}
    return np.array([index_by_label[label] for label in sort_labels(labels)], np.intp)


def _group_by_sample(
    sample_indices: Ints, sample_count: int, label_indices: Ints, scores: Array | None
) -> ScoredLabels:
    """Collect the unique labels of each sample. If `scores` is None, earlier rows rank higher."""
    order = argsort_integer_keys(sample_indices, sample_count)
    sizes = np.bincount(sample_indices, minlength=sample_count)
    ordered_scores = -order.astype(np.float64) if scores is None else scores.take(order)
    return ScoredLabels.from_sizes(sizes, label_indices.take(order), ordered_scores)
