"""Checks that compare the arguments of one call. None of them changes how an argument is read."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from semantic_f1_score._checks import format_value, warn_user
from semantic_f1_score._containers.column import Column
from semantic_f1_score._labels import (
    are_normalized_labels,
    check_integer_aliases,
    find_variant_pairs,
    get_scalar_types,
    is_binary_value,
    parse_integer,
)
from semantic_f1_score._libraries import get_pandas_index
from semantic_f1_score._vocabulary import OpenVocabulary, Vocabulary
from semantic_f1_score.inputs._joined_labels import warn_about_delimiters
from semantic_f1_score.inputs.base import ParsedInput, get_wrapped_data
from semantic_f1_score.inputs.ids import IdInput
from semantic_f1_score.inputs.labels import LabelInput
from semantic_f1_score.inputs.onehot import OneHotInput
from semantic_f1_score.inputs.scores import ScoreTableInput


def check_equal_lengths(lengths: Mapping[str, int]) -> None:
    """Raise ValueError unless all arguments have the same number of samples."""
    (first_name, expected), *others = lengths.items()
    for name, length in others:
        if length != expected:
            raise ValueError(
                f"`{first_name}` has length {expected} but `{name}` has length {length}. Expected "
                "one entry per sample in both."
            )


def check_pandas_indexes_align(arguments: Mapping[str, object]) -> None:
    """Raise ValueError if the indexes of equally long pandas objects do not correspond."""
    indexes = {}
    for name, argument in arguments.items():
        index = get_pandas_index(get_wrapped_data(argument))
        if index is not None:
            indexes[name] = index
    for first_name, second_name in combinations(indexes, 2):
        first = indexes[first_name]
        second = indexes[second_name]
        if first.equals(second):
            continue
        differences = [
            *_describe_unshared_index_value(first_name, first, second),
            *_describe_unshared_index_value(second_name, second, first),
        ]
        if not differences:
            reason = "the same values are in a different order"
            fix = f"pass `{second_name}.loc[{first_name}.index]`"
        elif _is_default_index(first) or _is_default_index(second):
            continue
        else:
            reason = ", and ".join(differences)
            fix = "keep the index values that both have, in one order"
        raise ValueError(
            f"`{first_name}` and `{second_name}` have different indexes: {reason}. To pair samples "
            f"by index, {fix}. To pair them by position, call `reset_index(drop=True)` on both."
        )


def check_zero_one_pairs_unambiguous(
    inputs: Sequence[ParsedInput], class_count: int, is_batch: bool
) -> None:
    """Raise ValueError where rows that are all [0, 1] or [1, 0] could have the other format.

    They were read as IDs if `class_count` is above 2, and otherwise as one-hot rows.
    """
    sources = [parsed.innermost for parsed in inputs]
    for source in sources:
        if not source.is_all_zero_one_pairs:
            continue
        if class_count <= 2:
            is_ambiguous = is_batch or any(map(_is_id_lists, sources))
        else:
            # A single sample, as in a pointwise call, often has exactly these two IDs.
            is_in_all = len(sources) > 1 and all(other.is_all_zero_one_pairs for other in sources)
            is_array = isinstance(source, LabelInput) and not isinstance(source.container, Column)
            is_ambiguous = source.sample_count > 1 and (is_in_all or (is_array and not is_batch))
        if is_ambiguous:
            raise ValueError(
                f"Every sample of `{source.name}` is [0, 1] or [1, 0], which may be one-hot rows "
                f"of two labels, or two IDs. Declare the format with `from_onehot({source.name})` "
                f"or `from_ids({source.name})`."
            )


def check_label_consistency(inputs: Sequence[ParsedInput], vocabulary: Vocabulary) -> None:
    """Validate the resolved labels of a call. `vocabulary` includes all of them."""
    sources = [parsed.innermost for parsed in inputs]
    label_inputs = [source for source in sources if isinstance(source, LabelInput)]
    _check_column_order_unambiguous(sources)
    _warn_about_flat_onehot(sources, len(vocabulary.classes))
    if not vocabulary.unknown_labels:
        return

    check_integer_aliases(list(vocabulary.unknown_indices))
    for labels in label_inputs:
        labels.check_joined_labels(vocabulary)
    if isinstance(vocabulary, OpenVocabulary):
        flat_columns = [labels.column for labels in label_inputs if labels.column.is_flat]
        warn_about_delimiters(flat_columns, vocabulary)
    elif not vocabulary.classes:
        _check_label_types_comparable(label_inputs)
        _warn_about_variants(vocabulary.unknown_labels)


def check_labels_follow_column_order(
    inputs: Sequence[ParsedInput], labels: Sequence[Hashable], vocabulary: Vocabulary
) -> None:
    """Raise ValueError if columns without names could follow `labels` or the classes."""
    if not vocabulary.has_names or len(labels) != len(vocabulary.classes):
        return
    for parsed in inputs:
        source = parsed.innermost
        # With one-hot rows, integer `labels` are column indices, as in scikit-learn.
        is_named_onehot = isinstance(source, OneHotInput) and isinstance(labels[0], str)
        has_columns = is_named_onehot or isinstance(source, ScoreTableInput)
        if not has_columns or source.label_order != "positional":
            continue
        if vocabulary.is_reordered(labels):
            raise ValueError(
                f"`labels` is {format_value(labels)}, but the columns of `{source.name}` have no "
                f"names, so they would be read in the order {format_value(vocabulary.classes)}. "
                "`labels` selects labels and does not name columns. Name them with "
                "`from_scores(scores, labels=...)` or `from_onehot(y, labels)`, or omit `labels`."
            )


def _describe_unshared_index_value(name: str, index: Any, other_index: Any) -> list[str]:
    """Return a clause that names a value that only `index` has, if there is one."""
    values = index.to_flat_index()
    extra_values = values[~values.isin(other_index.to_flat_index())]
    if not len(extra_values):
        return []
    return [f"only `{name}` has {format_value(extra_values[0])}"]


def _is_default_index(index: Any) -> bool:
    """Return whether a pandas index is 0 to n - 1, which identifies no samples."""
    return index.dtype.kind in "iu" and bool((index == np.arange(len(index))).all())


def _is_id_lists(source: ParsedInput) -> bool:
    """Return whether `source` is collections of integers that are read as labels."""
    if not isinstance(source, LabelInput) or source.column.is_flat:
        return False
    return int in get_scalar_types(source.column.categories)


def _check_column_order_unambiguous(sources: Sequence[ParsedInput]) -> None:
    """Raise ValueError if positions could follow either the classes or reordered columns."""
    names = {source.label_order: source.name for source in sources}
    if "reordered" in names and "positional" in names:
        raise ValueError(
            f"The columns, categories or ClassLabel names of `{names['reordered']}` are not in the "
            f"order of the labels, and `{names['positional']}` has IDs or columns without names, "
            "which could follow either order. If they follow those names, pass "
            "`similarity.subset(S, names)` as the matrix. Otherwise name them with "
            "`from_ids(y, mapping)`, or with `labels=` in `from_onehot` and `from_scores`."
        )


def _check_label_types_comparable(inputs: Sequence[LabelInput]) -> None:
    """Raise ValueError if, without a matrix, an input's labels can never equal the true labels."""
    if not inputs:
        return
    first, *others = inputs
    first_types = _describe_label_types(first.labels)
    for other in others:
        other_types = _describe_label_types(other.labels)
        if first_types and other_types and first_types.isdisjoint(other_types):
            raise ValueError(
                f"`{first.name}` contains {max(first_types)} but `{other.name}` contains "
                f"{max(other_types)}, which can never be equal. Name IDs with "
                "`from_ids(y, mapping)`, pass a matrix, or convert both to strings."
            )


def _describe_label_types(labels: Sequence[Hashable]) -> set[str]:
    """Return a description of each type among `labels`. Only digit strings count as integers."""
    if are_normalized_labels(labels):
        labels = labels[:1]
    descriptions = set()
    for label in labels:
        if isinstance(label, str):
            descriptions.add("names" if parse_integer(label) is None else "digits")
        elif isinstance(label, int | float):
            descriptions.add("integers")
        else:
            descriptions.add(f"{type(label).__name__} objects")
    if descriptions == {"digits"}:
        descriptions.add("integers")
    return descriptions


def _warn_about_variants(labels: Sequence[Hashable]) -> None:
    """Warn once if two labels are variants, which only a matrix merges."""
    pair = next(find_variant_pairs(labels), None)
    if pair is not None:
        first, second = sorted(pair, key=str)
        warn_user(
            f"{format_value(first)} and {format_value(second)} count as different labels. To merge "
            "such variants, list the labels in a matrix, such as `similarity.identity(labels)`."
        )


def _warn_about_flat_onehot(sources: Sequence[ParsedInput], class_count: int) -> None:
    """Warn if every input could be a single one-hot row that has lost its first axis."""
    if class_count <= 2 or sources[0].sample_count != class_count:
        return
    for source in sources:
        if not isinstance(source, LabelInput) or isinstance(source, IdInput):
            return
        if not source.column.is_flat or not all(map(is_binary_value, source.column.categories)):
            return
    warn_user(
        f"`{sources[0].name}` has one 0 or 1 for each of the {class_count} labels, and is read as "
        f"{class_count} samples. If it is one one-hot row, pass `y[None]`. To declare IDs, pass "
        "`from_ids(y)`."
    )
