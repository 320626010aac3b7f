"""Read the ratings of items by annotators and systems, of which some may be missing.

A *rater* is an annotator or a system. The *long format* is a table with one row per rating. The
*wide format* has one argument per rater, with one row per item.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import chain, compress, count
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Bools, Ints
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._checks import check_choice, check_type, format_value, to_list
from semantic_f1_score._containers.convert import convert_container
from semantic_f1_score._containers.table import ArrayTable, DenseTable, SparseTable, unnest_struct
from semantic_f1_score._labels import (
    check_integer_aliases,
    find_integer_aliases,
    is_blank,
    sort_labels,
    to_python_scalar,
)
from semantic_f1_score._libraries import get_pandas_index, is_frame, is_library_instance
from semantic_f1_score._vocabulary import Vocabulary
from semantic_f1_score.analysis._systems import factorize_keys
from semantic_f1_score.inputs._consistency import check_equal_lengths
from semantic_f1_score.inputs.base import get_wrapped_data, list_input_wrappers, map_wrapped_data
from semantic_f1_score.inputs.read import index_inputs, parse_arguments
from semantic_f1_score.inputs.text import Text

Blank: TypeAlias = Literal["no labels", "not rated"]
_PIVOT_HINT = (
    "If the table has a row per (item, label) and a column per rater, pass "
    "`{rater: df.pivot(index=item, columns=label, values=rater) for rater in raters}`."
)
_ITEM_ID_HINT = "Use the same item IDs, of the same type, for all raters: 1 and '1' differ."


class ColumnNames(NamedTuple):
    """The columns of a long-format table, as passed to `agreement`.

    `labels` may be a list of one-hot columns, and may be inside a wrapper such as `from_text`.
    """

    item: Hashable
    annotator: Hashable
    labels: object


@frozen(eq=False)
class EncodedRatings:
    """The ratings of all raters, as indices.

    Attributes
    ----------
    label_sets : LabelSets of length n_ratings
        The labels of each rating.
    vocabulary : Vocabulary
        The labels that `label_sets` refers to.
    item_indices : ndarray of shape (n_ratings,)
        Item index of each rating.
    rater_indices : ndarray of shape (n_ratings,)
        Index of each rating's rater in `annotators + systems`.
    annotators, systems : list
        Names of the raters.
    """

    label_sets: LabelSets
    vocabulary: Vocabulary
    item_indices: Ints
    rater_indices: Ints
    annotators: list[Hashable]
    systems: list[Hashable]


class _RatingBlock(NamedTuple):
    """The ratings in one argument, not yet parsed, with the item and the rater of each."""

    labels: object
    item_indices: Ints
    rater_indices: Ints


class _Items(NamedTuple):
    """The annotators' item IDs, and whether rows without IDs can be aligned by position."""

    ids: list[Hashable]
    is_ordered: bool


def read_ratings(
    ratings: object,
    systems: Mapping[Hashable, object] | None,
    column_names: ColumnNames,
    blank: Blank | None,
    vocabulary: Vocabulary,
) -> EncodedRatings:
    """Validate the ratings of annotators and systems, align them by item and encode them.

    Parameters
    ----------
    ratings : dict, frame or iterable
        Ratings by annotator name, or a long-format table.
    systems : dict or None
        Predictions by system name.
    column_names : ColumnNames
        The columns to read if `ratings` is a long-format table.
    blank : {"no labels", "not rated"} or None
        Meaning of a blank or missing cell.
    vocabulary : Vocabulary
        The labels of the similarity.

    Returns
    -------
    EncodedRatings
        The ratings of the annotators, followed by those of the systems.
    """
    check_choice(blank, "blank", (None, "no labels", "not rated"))
    systems = {} if systems is None else systems
    check_type(systems, "systems", Mapping, "a dict of names to predictions")
    wide_arguments = {f"systems[{name!r}]": argument for name, argument in systems.items()}

    blocks: dict[str, _RatingBlock] = {}
    if isinstance(ratings, Mapping) and not _has_id_columns(ratings, column_names):
        _check_default_column_names(column_names)
        annotators = list(ratings)
        annotations = {f"ratings[{name!r}]": argument for name, argument in ratings.items()}
        items = _collect_items(annotations)
        wide_arguments = {**annotations, **wide_arguments}
        first_wide_rater = 0
    else:
        blocks["ratings"], items, annotators = _read_long_format(ratings, column_names, blank)
        first_wide_rater = len(annotators)
    if len(annotators) < 2:
        raise ValueError(
            f"`ratings` must have at least two annotators, got {len(annotators)}: "
            f"{format_value(annotators)}. Pass a dict with one entry per annotator, or a table "
            "with one row per item and annotator."
        )
    blocks |= _read_wide_format(wide_arguments, items, first_wide_rater, len(annotators), blank)
    _check_item_id_types(items.ids, wide_arguments.values())

    labels_by_name = {name: block.labels for name, block in blocks.items()}
    label_sets, vocabulary = _encode_labels(labels_by_name, vocabulary)
    return EncodedRatings(
        label_sets=label_sets,
        vocabulary=vocabulary,
        item_indices=np.concatenate([block.item_indices for block in blocks.values()]),
        rater_indices=np.concatenate([block.rater_indices for block in blocks.values()]),
        annotators=annotators,
        systems=list(systems),
    )


def _has_id_columns(ratings: Mapping[Hashable, object], column_names: ColumnNames) -> bool:
    """Return whether a dict is a long-format table, with an item and an annotator column."""
    return column_names.item in ratings and column_names.annotator in ratings


def _encode_labels(
    arguments: dict[str, object], vocabulary: Vocabulary
) -> tuple[LabelSets, Vocabulary]:
    """Return the concatenated label sets of `arguments`, and the vocabulary of their indices."""
    try:
        inputs, vocabulary = index_inputs(parse_arguments(arguments, vocabulary), vocabulary)
        label_sets = LabelSets.concatenate([indexed.encode_all() for indexed in inputs])
    except (TypeError, ValueError) as error:
        error.add_note(
            "Row indices in this message skip missing ratings. A rating must be complete or "
            "entirely missing: `agreement` does not support ignored cells."
        )
        raise
    return label_sets, vocabulary


def _read_long_format(
    table: object, column_names: ColumnNames, blank: Blank | None
) -> tuple[_RatingBlock, _Items, list[Hashable]]:
    """Return the ratings, the items and the annotator names of a long-format table."""
    unwrapped_names = column_names._replace(labels=get_wrapped_data(column_names.labels))
    item_column, annotator_column, label_column = _extract_columns(table, unwrapped_names)
    item_indices, item_ids = factorize_keys(item_column, "item")
    rater_indices, annotators = factorize_keys(annotator_column, "annotator")
    label_column = _replace_wrapped_data(column_names.labels, label_column)
    labels, is_rated = _select_rated_rows(label_column, "ratings", blank)
    block = _RatingBlock(labels, item_indices[is_rated], rater_indices[is_rated])
    _check_duplicate_ratings(block, item_ids, annotators)
    return block, _Items(item_ids, is_ordered=item_ids == sort_labels(item_ids)), annotators


def _check_duplicate_ratings(
    block: _RatingBlock, item_ids: list[Hashable], annotators: list[Hashable]
) -> None:
    """Raise ValueError if an annotator has more than one rating of an item."""
    keys, row_counts = np.unique(
        block.item_indices * len(annotators) + block.rater_indices, return_counts=True
    )
    is_duplicate = row_counts > 1
    if is_duplicate.any():
        item_index, rater_index = divmod(keys[is_duplicate.argmax()], len(annotators))
        raise ValueError(
            f"In `ratings`, the annotator {format_value(annotators[rater_index])} has several rows "
            f"for the item {format_value(item_ids[item_index])}. Expected one row with all labels "
            f"as a list, which is empty for a rating of no labels. {_PIVOT_HINT}"
        )


def _extract_columns(table: Any, column_names: ColumnNames) -> list[object]:
    """Return the item, annotator and label columns of a long-format table in any container."""
    if isinstance(table, list) and table and all(isinstance(row, Mapping) for row in table):
        table = {column: [row.get(column) for row in table] for column in table[0]}
    if is_library_instance(table, "polars", "LazyFrame"):
        table = table.collect()
    if is_library_instance(table, "pyarrow", "Table"):
        table = table.to_pydict()
    if is_frame(table) or isinstance(table, Mapping):
        return _select_named_columns(table, column_names)
    _check_default_column_names(column_names)
    return _transpose_rows(table)


def _transpose_rows(table: object) -> list[object]:
    """Convert rows of (item, annotator, labels) to three columns."""
    rows = [to_list(row, "Each row of ratings") for row in to_list(table, "ratings")]
    row_lengths = set(map(len, rows))
    if row_lengths != {len(ColumnNames._fields)}:
        received = f"rows of length {format_value(sorted(row_lengths))}" if rows else "no rows"
        raise ValueError(
            "`ratings` must be a dict by annotator, or rows of (item, annotator, labels), got "
            f"{received}."
        )
    return [list(column) for column in zip(*rows, strict=True)]


def _select_named_columns(table: Any, column_names: ColumnNames) -> list[object]:
    """Return the item, annotator and label columns of a frame or a dict of columns."""
    item, annotator, labels = column_names
    available_names = list(table.columns if is_frame(table) else table)
    label_names = labels if is_frame(table) and isinstance(labels, list) else [labels]
    for name in (item, annotator, *label_names):
        if name not in available_names:
            raise ValueError(
                f"`ratings` has no column {format_value(name)}. Set `item`, `annotator` and "
                f"`labels` to names among its columns: {format_value(available_names)}. "
                f"{_PIVOT_HINT}"
            )
    columns = [table[item], table[annotator], table[labels]]
    check_equal_lengths(dict(zip(ColumnNames._fields, map(len, columns), strict=True)))
    return columns


def _check_default_column_names(column_names: ColumnNames) -> None:
    """Raise ValueError if a column name was passed, for ratings that have no named columns."""
    for parameter, value in column_names._asdict().items():
        # The default of each parameter is its own name.
        if str(value) != parameter:
            raise ValueError(
                f"`{parameter}` is {format_value(value)}, but `ratings` has no named columns. "
                "`item`, `annotator` and `labels` name the columns of a table, so omit them. To "
                "declare the classes, pass a `similarity` that has them. To declare the format, "
                "wrap each annotator's ratings, as in `from_text(rows)`."
            )


def _read_wide_format(
    arguments: dict[str, object],
    items: _Items,
    first_rater_index: int,
    n_annotators: int,
    blank: Blank | None,
) -> dict[str, _RatingBlock]:
    """Align one argument per rater with `items`. The raters have consecutive indices."""
    blocks = {}
    # The arguments that are aligned by position must have one row per item.
    lengths = {"ratings (distinct items)": len(items.ids)} if items.ids else {}
    for rater_index, (name, argument) in enumerate(arguments.items(), first_rater_index):
        labels, is_rated = _select_rated_rows(argument, name, blank)
        is_system = rater_index >= n_annotators
        item_indices = _find_item_indices(argument, name, items.ids, is_system)
        if item_indices is None:
            if not items.is_ordered:
                raise ValueError(
                    f"`{name}` has no item IDs, and cannot be aligned by position because the "
                    "items of `ratings` are unsorted or differ between annotators. Pass "
                    f"`{name}` as a dict by item: `{{item_id: labels}}`."
                )
            item_indices = np.arange(len(is_rated))
            lengths[name] = len(is_rated)
        item_indices = item_indices[is_rated]
        blocks[name] = _RatingBlock(labels, item_indices, np.full(len(item_indices), rater_index))
    if lengths:
        check_equal_lengths(lengths)
    return blocks


def _get_item_ids(argument: object) -> list[Hashable] | None:
    """Return the dict keys or the pandas index of `argument`, or None if it has neither."""
    data = get_wrapped_data(argument)
    if isinstance(data, Mapping):
        return list(data)
    index = get_pandas_index(data)
    return None if index is None else index.tolist()


def _collect_items(annotations: dict[str, object]) -> _Items:
    """Return the union of the annotators' item IDs, and whether they define one order."""
    ids_by_name = {}
    for name, argument in annotations.items():
        item_ids = _get_item_ids(argument)
        if item_ids:
            ids_by_name[name] = item_ids

    first_ids = next(iter(ids_by_name.values()), [])
    if all(item_ids == first_ids for item_ids in ids_by_name.values()):
        # The insertion order of a dict is arbitrary, so it counts only if the keys are sorted.
        has_dict = any(
            isinstance(get_wrapped_data(argument), Mapping) for argument in annotations.values()
        )
        return _Items(first_ids, is_ordered=not has_dict or first_ids == sort_labels(first_ids))

    id_counts = Counter(chain.from_iterable(ids_by_name.values()))
    for name, item_ids in ids_by_name.items():
        if max(map(id_counts.__getitem__, item_ids)) < 2:
            raise ValueError(
                f"`{name}` shares no item with another annotator: its item IDs are "
                f"{format_value(item_ids)}. {_ITEM_ID_HINT}"
            )
    return _Items(list(id_counts), is_ordered=False)


def _find_item_indices(
    argument: object, name: str, item_ids: list[Hashable], is_system: bool
) -> Ints | None:
    """Return the index in `item_ids` of each row, or None if rows must be aligned by position.

    A row whose ID is not in `item_ids` gets an index of its own, beyond them.
    """
    row_ids = _get_item_ids(argument)
    if row_ids is None:
        return None
    if row_ids == item_ids:
        return np.arange(len(item_ids))
    # A system's RangeIndex is taken as row positions, unless it contains all item IDs.
    if is_system and type(get_pandas_index(get_wrapped_data(argument))).__name__ == "RangeIndex":
        contains_all_items = bool(item_ids) and set(item_ids) <= set(row_ids)
        if not contains_all_items:
            return None
    if len(set(row_ids)) < len(row_ids):
        duplicate_id, _ = Counter(row_ids).most_common(1)[0]
        raise ValueError(
            f"`{name}` has the item {format_value(duplicate_id)} twice or more in its index. "
            "Expected one row per item: merge or drop the duplicate rows."
        )

    # If the annotators have no item IDs, their row positions serve as IDs.
    known_ids = item_ids or range(len(row_ids))
    index_by_id = dict(zip(known_ids, count(), strict=False))
    if index_by_id.keys().isdisjoint(row_ids):
        raise ValueError(
            f"`{name}` and `ratings` share no item: their item IDs are {format_value(row_ids)} and "
            f"{format_value(list(known_ids))}. {_ITEM_ID_HINT}"
        )
    unknown_indices = count(len(index_by_id))
    return np.fromiter(map(index_by_id.get, row_ids, unknown_indices), np.intp)


def _check_item_id_types(item_ids: list[Hashable], arguments: Iterable[object]) -> None:
    """Raise ValueError if an item ID occurs both as a number and as a string."""
    id_lists = [_get_item_ids(argument) or [] for argument in arguments]
    unique_ids = list(dict.fromkeys(chain(item_ids, *id_lists)))
    check_integer_aliases(unique_ids)
    aliases = list(find_integer_aliases(unique_ids))
    if aliases:
        raise ValueError(
            f"The item IDs {format_value(aliases[:2])} in `ratings` or `systems` may be one item, "
            "read once as a number and once as a string. Convert all item IDs to strings."
        )


def _select_rated_rows(argument: object, name: str, blank: Blank | None) -> tuple[object, Bools]:
    """Return `argument` with only the rows that are ratings, and the mask of those rows."""
    data = get_wrapped_data(argument)
    if isinstance(data, Mapping):
        data = list(data.values())
    elif isinstance(data, Iterator):
        data = list(data)
    container = unnest_struct(convert_container(data, name))
    if isinstance(container, SparseTable):
        return _replace_wrapped_data(argument, container), np.ones(container.row_count, np.bool_)
    if isinstance(container, DenseTable):
        data, is_rated = _select_rated_table(container, blank)
    else:
        is_text = any(isinstance(form, Text) for form in list_input_wrappers(argument))
        data, is_rated = _select_rated_cells(data, name, blank, is_text)
    return _replace_wrapped_data(argument, data), is_rated


def _select_rated_table(table: DenseTable, blank: Blank | None) -> tuple[ArrayTable, Bools]:
    """Drop the rows that are all NaN, or make them zeros if a blank means no labels."""
    values = table.read_rows(slice(0, table.row_count))
    is_rated = np.logical_not(np.isnan(values).all(axis=1))
    if blank == "no labels":
        values = np.where(is_rated[:, None], values, 0)
        is_rated = np.ones(len(values), np.bool_)
    rated_table = ArrayTable(
        name=table.name,
        row_count=int(is_rated.sum()),
        column_count=table.column_count,
        column_names=table.column_names,
        column_dtypes=table.column_dtypes,
        is_bfloat16=table.is_bfloat16,
        values=values[is_rated],
    )
    return rated_table, is_rated


def _select_rated_cells(
    data: Any, name: str, blank: Blank | None, is_text: bool
) -> tuple[object, Bools]:
    """Drop the blank cells, or make them empty if a blank means no labels."""
    cells = to_list(data[data.columns[0]] if is_frame(data) else data, name)
    is_rated = np.array([not is_blank(to_python_scalar(cell)) for cell in cells], np.bool_)
    if is_rated.all():
        return data, is_rated

    # File readers turn an empty cell into a null. Only a None in a list surely means no rating.
    unrated_cells = compress(cells, ~is_rated)
    is_explicit = isinstance(data, list | tuple) and all(cell is None for cell in unrated_cells)
    has_strings = not is_explicit and any(isinstance(cell, str) for cell in cells)
    if blank is None and (is_text or has_strings):
        raise ValueError(
            f"`{name}[{is_rated.argmin()}]` is a blank text, which may be a rating of no labels. "
            'Pass blank="no labels" or blank="not rated".'
        )
    if blank != "no labels":
        return list(compress(cells, is_rated)), is_rated
    empty_cell = "" if is_text else list[object]()
    cells = [
        cell if is_filled else empty_cell for cell, is_filled in zip(cells, is_rated, strict=True)
    ]
    return cells, np.ones(len(cells), np.bool_)


def _replace_wrapped_data(argument: object, data: object) -> object:
    """Return the wrappers of `argument` around `data`."""
    return map_wrapped_data(argument, lambda _: data)
