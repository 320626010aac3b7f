"""Label input: one label, or a collection of labels, for each sample."""

from __future__ import annotations

import re
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Array, Bools, Ints
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._containers.column import Column, LabelColumn
from semantic_f1_score._containers.table import Container
from semantic_f1_score._labels import (
    NULL_REASON,
    InvalidLabelError,
    get_scalar_types,
    is_binary_value,
    is_null,
    map_values,
    parse_integer,
    to_label,
    to_python_scalar,
)
from semantic_f1_score._vocabulary import FunctionVocabulary, Vocabulary
from semantic_f1_score.inputs._joined_labels import (
    check_default_delimiter,
    check_strings_not_joined_labels,
)
from semantic_f1_score.inputs.base import LabelOrder, ParsedInput
from semantic_f1_score.inputs.onehot import format_marker_hint
from semantic_f1_score.inputs.text import TextColumn

_TAG = re.compile(r"O|[BIES]-.+")


@frozen(eq=False, kw_only=True)
class LabelInput(ParsedInput):
    """Labels in dictionary encoding. `labels` has the label of each category.

    Attributes
    ----------
    column : LabelColumn
        The encoded values.
    container : Column or NumericTable
        The container that they came from.
    """

    column: LabelColumn
    container: Container

    @property
    def is_flat(self) -> bool:
        """Whether the input is a one-dimensional sequence of labels."""
        return self.column.is_flat

    @property
    def class_names(self) -> list[str] | None:
        """Names that the container stores for its integers, as a `ClassLabel` column does."""
        return self.container.class_names if isinstance(self.container, Column) else None

    def estimate_entries(self, rows: slice) -> float:
        """Return the number of values in `rows`."""
        values = self.column.get_value_slice(rows)
        return float(values.stop - values.start)

    def resolve_labels(self, vocabulary: Vocabulary) -> Self:
        """Resolve each distinct value once."""
        categories = self._get_categories(vocabulary)
        labels = vocabulary.resolve_normalized_labels(categories)
        if labels is None:
            if not vocabulary.allows_unknown:
                # This names the fix for a string that would otherwise be an unknown label.
                self.check_joined_labels(vocabulary)
            resolve_value = partial(self._resolve_value, vocabulary=vocabulary)
            labels = map_values(resolve_value, categories, self.column.locate_category)
        return evolve(self, labels=labels, label_order=self._get_label_order(vocabulary))

    def check_joined_labels(self, vocabulary: Vocabulary) -> None:
        """Raise ValueError if a string is several labels of `vocabulary`, joined together."""
        if self.column.is_flat:
            check_strings_not_joined_labels(self.column, vocabulary)
        elif isinstance(self.container, TextColumn) and self.container.sep is None:
            check_default_delimiter(self.column, vocabulary)

    def encode(self, rows: slice, label_indices: Ints) -> LabelSets:
        """Return the sorted, unique label indices of each sample."""
        row_sizes, indices, _ = self.encode_entries(rows, label_indices)
        if self.is_flat:
            return LabelSets.from_single_labels(indices)
        return LabelSets.from_sizes(row_sizes, indices)

    def encode_entries(self, rows: slice, label_indices: Ints) -> tuple[Array, Ints, Bools | None]:
        """Return the row sizes and label indices in input order, and any mask of kept values."""
        codes = self.column.codes[self.column.get_value_slice(rows)]
        return self.column.row_sizes[rows], label_indices.take(codes, mode="wrap"), None

    def _get_categories(self, vocabulary: Vocabulary) -> Sequence[Any]:
        """Return the categories. Text that holds only integers is read as saved positions."""
        categories = self.column.categories
        if not isinstance(self.container, TextColumn) or None in map(parse_integer, categories):
            return categories
        return [int(text) if vocabulary.is_position_text(text) else text for text in categories]

    def _resolve_value(self, value: object, vocabulary: Vocabulary) -> Hashable:
        """Return the label of one category."""
        scalar = to_python_scalar(value)
        if isinstance(scalar, float) and is_null(scalar) and self.column.width > 1:
            raise InvalidLabelError(f"{NULL_REASON}. {format_marker_hint(scalar)}")
        label = to_label(scalar)
        if not self.column.is_flat and not isinstance(label, str):
            check_not_padding(parse_integer(label), vocabulary)
        return vocabulary.resolve_label(label)

    def _get_label_order(self, vocabulary: Vocabulary) -> LabelOrder:
        """Return how the labels, or the codes of a categorical column, identify the classes.

        Integers are "positional" under a matrix whose classes are not integers. A categorical is
        "reordered" if its codes, which another input may use, differ from those positions.
        """
        categories = self.column.categories
        has_integers = bool(categories) and isinstance(to_python_scalar(categories[0]), int)
        if has_integers and vocabulary.classes and not vocabulary.class_index.has_integers:
            return "positional"
        if has_integers or not vocabulary.classes or not isinstance(self.container, Column):
            return "named"
        if vocabulary.is_reordered(self.container.categories_by_code):
            return "reordered"
        return "named"


def parse_labels(column: LabelColumn, container: Container, vocabulary: Vocabulary) -> LabelInput:
    """Validate a column whose format was not declared, and read it as labels."""
    if column.categories and not column.is_flat:
        _check_not_onehot_or_counts(column, container, vocabulary)
        _check_no_onehot_rows(column, len(vocabulary.classes))
        _check_not_tag_sequences(column)
    return LabelInput(
        name=column.name, sample_count=column.row_count, column=column, container=container
    )


def check_not_padding(integer: int | None, vocabulary: Vocabulary) -> None:
    """Raise `InvalidLabelError` for a negative ID, unless it is a class."""
    if integer is None or integer >= 0 or integer in vocabulary.class_index.by_variant_key:
        return
    raise InvalidLabelError(
        f"is negative, so it is not an ID. Remove padding with `from_ids(y, pad={integer})`. If it "
        "is a label, include it in a matrix, such as `similarity.identity(labels)`. "
        + format_marker_hint(integer)
    )


def _check_not_onehot_or_counts(
    column: LabelColumn, container: Container, vocabulary: Vocabulary
) -> None:
    """Raise ValueError for rows of integers that could be one-hot rows or counts."""
    class_count = len(vocabulary.classes)
    is_binary = all(map(is_binary_value, column.categories))
    has_table_width = column.width == class_count if class_count else column.width > 2
    if not (is_binary or has_table_width or not isinstance(container, Column)):
        return
    scalars = map(to_python_scalar, column.categories)
    if not is_binary and None in map(parse_integer, scalars):
        return
    is_text = str in get_scalar_types(column.categories)
    if is_text and isinstance(vocabulary, FunctionVocabulary):
        return

    data = column.name
    if isinstance(container, TextColumn):
        sep_argument = "" if container.sep is None else f", sep={container.sep!r}"
        data = f"from_text({column.name}{sep_argument})"
    fix = (
        f"Declare the format with `from_onehot({data})`, with `from_scores({data}, threshold)` "
        f"for counts or intensities, or with `from_ids({data})`."
    )
    row = column.find_row_with_duplicates()
    if row is not None:
        raise ValueError(
            f"`{column.name}[{row}]` repeats an integer, so it may be a one-hot row or counts "
            f"rather than IDs. {fix} If a value marks true labels that were not annotated, pass "
            "it to `from_onehot` as `ignore`."
        )
    if is_binary and is_text and column.width == 2 and class_count <= 2:
        raise ValueError(
            f"`{column.name}` contains only zeros and ones as text, which may be one-hot rows or "
            f"two IDs. {fix}"
        )


def _check_no_onehot_rows(column: LabelColumn, class_count: int) -> None:
    """Raise ValueError if, among ragged ID lists, a row has one 0 or 1 for each class."""
    if class_count <= 2 or column.width:
        return
    full_rows = np.flatnonzero(column.row_sizes == class_count)
    if not len(full_rows) or str in get_scalar_types(column.categories):
        return
    is_binary = np.array([is_binary_value(value) for value in column.categories])
    row_starts = np.cumsum(column.row_sizes, dtype=np.intp).take(full_rows) - class_count
    # Distinct IDs include at most one 0 and one 1, so the third pass leaves few candidates.
    for offset in range(class_count):
        is_candidate = is_binary[column.codes[row_starts + offset]]
        full_rows = full_rows[is_candidate]
        row_starts = row_starts[is_candidate]
        if not len(full_rows):
            return
    raise ValueError(
        f"`{column.name}[{full_rows[0]}]` looks like a one-hot row, but other rows are IDs. "
        f"Convert all rows to one format or, if they are all IDs, pass `from_ids({column.name})`."
    )


def _check_not_tag_sequences(column: LabelColumn) -> None:
    """Raise ValueError for per-token tags, whose positions a label set would discard."""
    tags = column.categories
    if not all(isinstance(tag, str) and _TAG.fullmatch(tag) for tag in tags):
        return
    if not any(tag.startswith("B-") for tag in tags):
        return
    row = column.find_row_with_duplicates()
    if row is not None:
        raise ValueError(
            f"`{column.name}[{row}]` looks like one tag per token, but a sample is a set of labels "
            "without positions. Convert the tags to spans, as seqeval's `get_entities` does."
        )
