"""ID input: integers that are positions in the matrix, or that a mapping converts to labels."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from contextlib import suppress
from functools import partial
from itertools import compress, pairwise
from typing import Any, Self, TypeAlias

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Array, Bools, Ints, compute_offsets
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._checks import check_integer, format_value, series_to_dict, to_list
from semantic_f1_score._containers.column import Column, LabelColumn, factorize_column
from semantic_f1_score._containers.python import convert_sequence
from semantic_f1_score._containers.table import (
    Container,
    DenseTable,
    SparseTable,
    to_column,
    unnest_struct,
)
from semantic_f1_score._labels import (
    BOOLEAN_TEXTS,
    InvalidLabelError,
    is_binary_value,
    map_values,
    parse_integer,
    to_label,
    to_python_scalar,
)
from semantic_f1_score._libraries import call_uncompiled
from semantic_f1_score._types import IdFunction, Rows
from semantic_f1_score._vocabulary import NO_CLASSES, Vocabulary
from semantic_f1_score.inputs._columns import get_column_names
from semantic_f1_score.inputs.base import Form, LabelOrder, LabelsLike
from semantic_f1_score.inputs.labels import LabelInput, check_not_padding
from semantic_f1_score.inputs.text import check_data_or_text

IdMapping: TypeAlias = Mapping[Any, Hashable] | Sequence[Hashable] | Callable[[int], Hashable]


@frozen(eq=False, repr=False)
class Ids(Form):
    """The result of `from_ids`."""

    mapping: IdMapping | None = None
    pad: int | None = None


def from_ids(
    y: LabelsLike,
    mapping: Mapping[Any, object] | Rows | Callable[[int], object] | None = None,
    *,
    pad: int | None = None,
) -> Form:
    """Declare that the input contains label IDs, so that it is never read as one-hot.

    Parameters
    ----------
    y : array-like, frame or Form of length n_samples
        IDs of each sample, or `from_text` of such IDs.
    mapping : dict, array-like or callable, default=None
        Label of each ID.
    pad : int, default=None
        Padding ID, such as -1, which is dropped.

    Returns
    -------
    form : Form
        Wrapped input, accepted wherever labels are.

    Raises
    ------
    TypeError
        If `y` is the result of a wrapper other than `from_text`, `mapping` is an unordered
        collection or `pad` is not an integer.

    Examples
    --------
    >>> sf.semantic_f1_score(sf.from_ids([[0, 1, -1]], ["a", "b"], pad=-1), [["b", "a"]])
    1.0
    """
    check_data_or_text(y, "from_ids")
    names = series_to_dict(mapping)
    if not (names is None or isinstance(names, Mapping) or callable(names)):
        names = to_list(names, "mapping")
    if pad is not None:
        pad = check_integer(pad, "pad", -(2**63), 2**64)
    return call_uncompiled(Ids, y, names, pad)


@frozen(eq=False, kw_only=True)
class IdInput(LabelInput):
    """IDs in dictionary encoding. `labels` has the label of each category that is not padding.

    Attributes
    ----------
    mapping : dict, list, callable or None
        Gives each ID its label.
    is_label : ndarray of shape (n_categories,) or None
        False for the categories that are padding. None if there are none.
    """

    mapping: IdMapping | None = None
    is_label: Bools | None = None

    @property
    def is_flat(self) -> bool:
        """Whether every sample is one ID that is not padding."""
        return self.column.is_flat and self.is_label is None

    def resolve_labels(self, vocabulary: Vocabulary) -> Self:
        """Resolve each distinct ID once. Stored class names apply if other labels are strings."""
        mapping = self.mapping
        label_order: LabelOrder = "named"
        if mapping is None and self.class_names and _has_string_labels(vocabulary):
            mapping = self.class_names
            if vocabulary.classes and tuple(self.class_names) != vocabulary.classes:
                label_order = "reordered"
        elif mapping is None:
            label_order = self._get_label_order(vocabulary)
            if not vocabulary.allows_unknown:
                self.check_joined_labels(vocabulary)

        ids = self.column.categories
        codes: Sequence[int] = range(len(ids))
        if self.is_label is not None:
            ids = list(compress(ids, self.is_label))
            codes = np.flatnonzero(self.is_label).tolist()
        labels = None
        if mapping is None and str not in set(map(type, ids)):
            labels = vocabulary.resolve_normalized_labels(ids)
        if labels is None:
            resolve_id = partial(_resolve_id, mapping=mapping, vocabulary=vocabulary)
            labels = map_values(resolve_id, ids, lambda i: self.column.locate_category(codes[i]))
        return evolve(self, labels=labels, label_order=label_order)

    def check_joined_labels(self, vocabulary: Vocabulary) -> None:
        """Raise ValueError if a string is several IDs. A mapping has validated its own keys."""
        if self.mapping is None:
            super().check_joined_labels(vocabulary)

    def encode_entries(self, rows: slice, label_indices: Ints) -> tuple[Array, Ints, Bools | None]:
        """Return the row sizes and label indices without padding, and the mask of kept values."""
        if self.is_label is None:
            return super().encode_entries(rows, label_indices)
        category_indices = np.full(len(self.is_label), -1)
        category_indices[self.is_label] = label_indices
        row_sizes, indices, _ = super().encode_entries(rows, category_indices)
        is_kept = indices >= 0
        kept = LabelSets(compute_offsets(row_sizes), indices).select_entries(is_kept)
        return kept.sizes, kept.indices, is_kept


def parse_ids(container: Container, form: Ids, column: LabelColumn | None = None) -> IdInput:
    """Read `container` as IDs. `column` is its encoding, if that already exists."""
    if column is None:
        column = factorize_column(to_column(container))
    is_label = None
    if form.pad is not None:
        is_padding = [_parse_id(to_python_scalar(value)) == form.pad for value in column.categories]
        if any(is_padding):
            is_label = ~np.array(is_padding)
    return IdInput(
        name=column.name,
        sample_count=column.row_count,
        column=column,
        container=container,
        mapping=form.mapping,
        is_label=is_label,
    )


def apply_id_function(container: Container, function: IdFunction, form: Ids | None) -> Container:
    """Pass the IDs of each sample through `num_to_str_fn`. One-hot frames stay unchanged.

    `form` is None if the format was not declared.
    """
    container = unnest_struct(container)
    if isinstance(container, SparseTable):
        return container
    if isinstance(container, DenseTable) and form is None:
        has_names = get_column_names(container, NO_CLASSES) is not None
        if has_names and container.column_count > 1:
            return container

    column = to_column(container)
    chunk = column.read_rows(slice(0, column.row_count))
    values = chunk.to_list()
    offsets = compute_offsets(chunk.get_row_sizes()).tolist()
    rows = [values[start:stop] for start, stop in pairwise(offsets)]
    if form is None:
        _check_not_onehot(rows, values, column.name)
    elif form.pad is not None:
        rows = [[value for value in row if value != form.pad] for row in rows]

    named_rows = [_call_id_function(function, row, column, index) for index, row in enumerate(rows)]
    if chunk.row_sizes is None and all(len(row) == 1 for row in named_rows):
        return convert_sequence([label for (label,) in named_rows], column.name)
    return convert_sequence(list(map(set, named_rows)), column.name)  # Sets are never one-hot.


def _check_not_onehot(rows: list[list[Any]], values: list[Any], name: str) -> None:
    """Raise ValueError for equally long rows of zeros and ones that repeat a value."""
    is_binary = all(not isinstance(value, str) and is_binary_value(value) for value in values)
    if not is_binary or len(set(map(len, rows))) != 1:
        return
    if any(len(set(row)) < len(row) for row in rows):
        raise ValueError(
            f"`{name}` looks one-hot, but `num_to_str_fn` maps IDs. Declare the format with "
            f"`from_onehot({name})` or `from_ids({name})`."
        )


def _call_id_function(function: IdFunction, ids: list[Any], column: Column, row: int) -> list[Any]:
    """Return the labels of one sample. A sample of only strings is already named."""
    if all(isinstance(value, str) for value in ids):
        return ids
    try:
        if any(isinstance(value, int) and value < 0 for value in ids):
            raise IndexError("an ID is negative; remove padding with `from_ids(y, pad=...)`")
        labels = function(ids)
        return [labels] if isinstance(labels, str) else list(map(to_python_scalar, labels))
    except (LookupError, TypeError) as error:
        raise ValueError(
            f"{column.locate_row(row)} is {format_value(ids)}, for which `num_to_str_fn` raised "
            f"{error!r}. It must map a list of IDs to a list of labels."
        ) from error


def _has_string_labels(vocabulary: Vocabulary) -> bool:
    """Return whether the classes or, without any, the unknown labels include a string."""
    return any(isinstance(label, str) for label in vocabulary.classes or vocabulary.unknown_labels)


def _resolve_id(value: object, mapping: IdMapping | None, vocabulary: Vocabulary) -> Hashable:
    """Return the label of one ID."""
    raw_id = to_label(value)
    integer = _parse_id(raw_id)
    if mapping is not None:
        label = _look_up_id(raw_id, integer, mapping)
        try:
            return vocabulary.resolve_label(label)
        except InvalidLabelError as error:
            raise InvalidLabelError(f"maps to {format_value(label)}, which {error}") from None

    check_not_padding(integer, vocabulary)
    # Digits such as "007" stay text where they are a label, so that they keep their zeros.
    if integer is not None and (vocabulary.reads_positions or parse_integer(raw_id) is None):
        return vocabulary.resolve_label(integer)
    return vocabulary.resolve_label(raw_id)


def _look_up_id(raw_id: Hashable, integer: int | None, mapping: IdMapping) -> Hashable:
    """Return the label that `mapping` gives an ID. The keys of a JSON object are strings."""
    if isinstance(mapping, Mapping):
        keys = [raw_id] if integer is None else [raw_id, integer, str(integer)]
        for key in keys:
            if key in mapping:
                return mapping[key]
    elif integer is not None and integer >= 0:
        with suppress(LookupError):
            return mapping(integer) if callable(mapping) else mapping[integer]
    raise InvalidLabelError("is not an ID in the mapping. Add it or, if it is padding, set `pad`")


def _parse_id(value: object) -> int | None:
    """Return the integer that an ID equals, or spells as in "3", "3.0" or "true"."""
    if not isinstance(value, str):
        return parse_integer(value)
    if value.lower() in BOOLEAN_TEXTS:
        return BOOLEAN_TEXTS[value.lower()]
    return parse_integer(re.sub(r"\.0*$", "", value.strip()))
