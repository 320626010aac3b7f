"""Match the columns of a one-hot or score table with the labels."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from numbers import Real
from typing import Any

from attrs import evolve

from semantic_f1_score._checks import format_value
from semantic_f1_score._containers.table import Container, Table, to_table
from semantic_f1_score._labels import (
    check_label_list,
    check_unique,
    format_suggestion,
    is_blank,
    to_python_scalar,
)
from semantic_f1_score._vocabulary import (
    TAXONOMY_ORDER_HINT,
    LabelIndex,
    Vocabulary,
    make_positional_vocabulary,
)
from semantic_f1_score.inputs.base import LabelOrder


def to_label_table(container: Container, labels: tuple[Hashable, ...] | None) -> Table:
    """View `container` as a table, whose columns `labels` names if it is given."""
    table = to_table(container)
    if labels is None:
        return table
    if len(labels) != table.column_count:
        raise ValueError(
            f"`{table.name}` has {table.column_count} columns, but `labels` has {len(labels)} "
            "names. Pass one name per column."
        )
    return evolve(table, column_names=labels)


def get_column_names(table: Table, vocabulary: Vocabulary) -> Sequence[Any] | None:
    """Return the column names, or None if they are pandas' default numbers and not labels."""
    names = table.column_names
    # Only numbers are compared, because a comparison with pandas' NA has no truth value.
    if names is None or not all(isinstance(name, Real) for name in names):
        return names
    if names != list(range(table.column_count)):
        return names
    variant_keys = vocabulary.class_index.by_variant_key
    if vocabulary.has_names and all(number in variant_keys for number in names):
        return names
    return None


def name_classes_by_columns(
    tables: Sequence[Table], vocabulary: Vocabulary, expects_other_labels: bool
) -> Vocabulary:
    """Return `vocabulary`, with the columns of `tables` as its classes if it has no named ones.

    Without a matrix, labels outside the columns are allowed only if `expects_other_labels`.
    """
    if vocabulary.classes and vocabulary.has_names:
        return vocabulary
    class_count = len(vocabulary.classes) or tables[0].column_count
    headers = {}
    for table in tables:
        names = get_column_names(table, vocabulary)
        if names and len(names) == class_count:
            headers[table.name] = list(names)
    if not headers:
        return vocabulary if vocabulary.classes else make_positional_vocabulary(class_count)

    first_name, first_header = next(iter(headers.items()))
    if vocabulary.classes and any(header != first_header for header in headers.values()):
        raise ValueError(
            f"`{'` and `'.join(headers)}` have different columns, and the matrix has no names to "
            "match them by. Name its labels with `Similarity(values, labels)`."
        )
    has_similarity = bool(vocabulary.classes) or vocabulary.has_names
    classes = check_label_list(first_header, f"{first_name}.columns")
    return evolve(
        vocabulary,
        classes=classes,
        has_names=True,
        allows_unknown=vocabulary.allows_unknown and (has_similarity or expects_other_labels),
        class_index=LabelIndex(classes),
    )


def resolve_columns(table: Table, vocabulary: Vocabulary) -> tuple[Sequence[Hashable], LabelOrder]:
    """Return the class of each column, and how the columns identify their classes."""
    classes = vocabulary.classes
    if not table.column_count:
        raise ValueError(f"`{table.name}` has no columns. Expected one per label.")
    names = get_column_names(table, vocabulary)
    if names is None:
        _check_positional_columns(table, vocabulary)
        return classes, "positional"
    if tuple(names) == classes:
        return classes, "named"

    indices = [_find_column_class(to_python_scalar(name), table, vocabulary) for name in names]
    labels = check_unique([classes[index] for index in indices], f"{table.name}.columns")
    if labels == classes:
        return classes, "named"
    if len(labels) < len(classes) and not vocabulary.is_taxonomy:
        missing_index = min(set(range(len(classes))).difference(indices))
        raise ValueError(
            f"`{table.name}` has no column for the label {format_value(classes[missing_index])}. "
            "Add a column of zeros, which the macro average includes, or pass "
            "`similarity.subset(S, columns)` as the matrix."
        )
    return labels, "reordered"


def _check_positional_columns(table: Table, vocabulary: Vocabulary) -> None:
    """Raise ValueError unless columns without names correspond to the classes."""
    if not vocabulary.has_order:
        raise ValueError(f"`{table.name}` has columns without names. {TAXONOMY_ORDER_HINT}.")
    if table.column_count != len(vocabulary.classes):
        raise ValueError(
            f"`{table.name}` has {table.column_count} columns, but there are "
            f"{len(vocabulary.classes)} labels. One-hot rows and scores need one column per "
            "label. For IDs, use `from_ids(...)`."
        )


def _find_column_class(column_name: Hashable, table: Table, vocabulary: Vocabulary) -> int:
    """Return the index of the class that a column is named for."""
    index = None if is_blank(column_name) else vocabulary.find_class(column_name)
    if index is None:
        raise ValueError(
            f"`{table.name}` has an extra column: {format_value(column_name)} is not a label. Pass "
            f"only the columns of the labels.{format_suggestion(column_name, vocabulary.classes)}"
        )
    return index
