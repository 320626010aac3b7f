"""Scores keyed by label: dicts, (label, score) pairs or records for each sample."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from operator import countOf, itemgetter
from typing import Any, Self

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Array, Ints, compute_offsets
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._checks import format_value, to_float_array
from semantic_f1_score._containers.column import (
    Column,
    ColumnChunk,
    LabelColumn,
    factorize_chunks,
    iter_chunks,
)
from semantic_f1_score._containers.python import flatten_rows
from semantic_f1_score._containers.table import Container, StructColumn, to_numbers
from semantic_f1_score._labels import Locator, to_python_scalar
from semantic_f1_score._vocabulary import Vocabulary
from semantic_f1_score.inputs.base import ParsedInput, ScoreInput, index_thresholds
from semantic_f1_score.inputs.ids import Ids, parse_ids
from semantic_f1_score.inputs.labels import LabelInput


@frozen(eq=False, kw_only=True)
class KeyedScoreInput(ScoreInput):
    """Labels with one score each. A label that a sample lacks is never predicted.

    Attributes
    ----------
    keys : LabelInput
        The labels.
    scores : ndarray of shape (n_values,) or None
        The score of each value of `keys`. None if the labels are ranked, from the best.
    """

    keys: LabelInput
    scores: Array | None

    @property
    def innermost(self) -> ParsedInput:
        """The labels."""
        return self.keys

    @property
    def adds_labels(self) -> bool:
        """True, because a model may score labels that are never true."""
        return True

    def estimate_entries(self, rows: slice) -> float:
        """Return the number of scores in `rows`."""
        return self.keys.estimate_entries(rows)

    def resolve_labels(self, vocabulary: Vocabulary) -> Self:
        """Resolve each distinct key once."""
        keys = self.keys.resolve_labels(vocabulary)
        return evolve(self, keys=keys, labels=keys.labels)

    def encode_scores(self, rows: slice, label_indices: Ints) -> ScoredLabels:
        """Return the scored labels. A repeated label keeps its highest score."""
        unsorted = self._encode_unsorted(rows, label_indices)
        label_sets = unsorted.label_sets
        return ScoredLabels.from_sizes(label_sets.sizes, label_sets.indices, unsorted.scores)

    def select_labels(
        self, rows: slice, label_indices: Ints, thresholds: Array | None, top_k: int | None
    ) -> LabelSets:
        """Return the predicted labels. Only those that reach their threshold are sorted."""
        if top_k is not None:
            return super().select_labels(rows, label_indices, thresholds, top_k)
        unsorted = self._encode_unsorted(rows, label_indices)
        thresholds = index_thresholds(thresholds, label_indices)
        selected = unsorted.select_predictions(thresholds, top_k=None).label_sets
        return LabelSets.from_sizes(selected.sizes, selected.indices)

    def _encode_unsorted(self, rows: slice, label_indices: Ints) -> ScoredLabels:
        """Return the scored labels in input order, with any duplicates."""
        row_sizes, indices, is_kept = self.keys.encode_entries(rows, label_indices)
        label_sets = LabelSets(compute_offsets(row_sizes), indices)
        if self.scores is None:
            return ScoredLabels(label_sets, -np.arange(len(indices), dtype=np.float64))
        scores = self.scores[self.keys.column.get_value_slice(rows)]
        return ScoredLabels(label_sets, scores if is_kept is None else scores[is_kept])


@frozen(eq=False)
class _ScoredChunk(ColumnChunk):
    """The labels of some rows, with one score per label."""

    scores: Sequence[Any] | Array = ()


def has_keyed_scores(container: Container) -> bool:
    """Return whether the first value of `container` is a label with its score, or it has none."""
    if not isinstance(container, Column):
        return False
    if isinstance(container, StructColumn):
        return container.is_list or _find_struct_fields(container) is not None
    first_chunk = container.read_first_values()
    return first_chunk is None or _is_keyed_score(first_chunk.decode_values()[0])


def parse_keyed_scores(column: Column, id_form: Ids | None) -> KeyedScoreInput:
    """Read the labels and the scores of `column` in one pass."""
    score_parts: list[Array] = []

    def iter_label_chunks() -> Iterator[tuple[int, ColumnChunk]]:
        for start, chunk in iter_chunks(partial(_read_scored_rows, column), column.row_count):
            if chunk.value_count:
                locate = partial(_locate_score, column, start, chunk)
                score_parts.append(check_scores(chunk.scores, locate))
            yield start, chunk

    keys = factorize_chunks(iter_label_chunks(), column)
    scores = np.concatenate(score_parts) if score_parts else np.empty(0)
    return make_keyed_input(keys, scores, column, id_form)


def make_keyed_input(
    keys: LabelColumn, scores: Array | None, container: Container, id_form: Ids | None
) -> KeyedScoreInput:
    """Combine encoded keys with their scores. The keys are IDs if `id_form` is given."""
    if id_form is None:
        labels = LabelInput(
            name=keys.name, sample_count=keys.row_count, column=keys, container=container
        )
    else:
        labels = parse_ids(container, id_form, keys)
    return KeyedScoreInput(name=keys.name, sample_count=keys.row_count, keys=labels, scores=scores)


def check_scores(values: Sequence[Any] | Array, locate: Locator) -> Array:
    """Return `values` as floats. Raise ValueError for one that is missing or not a number."""
    scores = to_float_array(to_numbers(values, locate), "scores")
    missing_indices = np.flatnonzero(np.isnan(scores))
    if len(missing_indices):
        raise ValueError(
            f"{locate(missing_indices[0])} is blank or NaN. Fill it in, or remove the label."
        )
    return scores


def _locate_score(column: Column, start: int, chunk: ColumnChunk, index: int) -> str:
    """Describe the score at `index` of a chunk, for an error message."""
    location = column.locate_row(start + chunk.find_row(index))
    return f"{location}, the score of {format_value(chunk.to_list()[index])},"


def _read_scored_rows(column: Column, rows: slice) -> _ScoredChunk:
    """Return the labels and the scores of `rows`."""
    fields = _find_struct_fields(column) if isinstance(column, StructColumn) else None
    if not isinstance(column, StructColumn) or fields is None:
        return _split_python_values(column.read_rows(rows), column, rows.start)
    label_field, score_field = fields
    labels = column.select_field(label_field).read_rows(rows)
    scores = column.select_field(score_field).read_rows(rows).decode_values()
    return _ScoredChunk(labels.values, labels.get_row_sizes(), scores, codes=labels.codes)


def _split_python_values(chunk: ColumnChunk, column: Column, start: int) -> _ScoredChunk:
    """Separate the labels from the scores in dicts, pairs and records."""
    values = chunk.to_list()
    row_sizes = chunk.get_row_sizes()
    is_in_list = chunk.row_sizes is not None
    value_types = set(map(type, values))

    # Where all values have one layout, no value needs a check of its own.
    if value_types <= {tuple, list} and set(map(len, values)) <= {2}:
        return _extract_labels_and_scores(values, row_sizes, (0, 1))
    record_keys = _find_record_keys(values[0], is_in_list) if value_types == {dict} else None
    if record_keys is not None:
        with suppress(KeyError):
            return _extract_labels_and_scores(values, row_sizes, record_keys)
    if value_types == {dict} and not is_in_list:
        scores = flatten_rows(list(map(dict.values, values))).values
        if countOf(map(type, scores), float) == len(scores):  # So no dict is a record.
            labels = flatten_rows(values)
            score_array = np.fromiter(scores, np.float64, len(scores))
            return _ScoredChunk(labels.values, labels.row_sizes, score_array)

    pair_lists = []
    for index, value in enumerate(map(to_python_scalar, values)):
        if not _is_keyed_score(value):
            raise ValueError(
                f"{column.locate_row(start + chunk.find_row(index))} contains "
                f"{format_value(value)}, which is not a label with its score. Pass a dict or "
                "(label, score) pairs, and {} for no scores."
            )
        pair_lists.append(_list_label_score_pairs(value, is_in_list))
    pairs = flatten_rows(pair_lists)
    row_offsets = compute_offsets(pairs.get_row_sizes()).take(compute_offsets(row_sizes))
    return _extract_labels_and_scores(pairs.to_list(), np.diff(row_offsets), (0, 1))


def _extract_labels_and_scores(
    items: list[Any], row_sizes: Array, keys: tuple[Any, Any]
) -> _ScoredChunk:
    """Take the label and the score out of each item, by their two keys."""
    label_key, score_key = keys
    labels = [item[label_key] for item in items]
    scores = [item[score_key] for item in items]
    return _ScoredChunk(labels, row_sizes, scores)


def _is_keyed_score(value: Any) -> bool:
    """Return whether `value` is a dict, or a pair of a label and a score."""
    if isinstance(value, Mapping):
        return True
    is_sequence = isinstance(value, tuple | list) or getattr(value, "ndim", 0) == 1
    return is_sequence and len(value) == 2


def _list_label_score_pairs(value: Any, is_in_list: bool) -> list[Any]:
    """Return the (label, score) pairs of a pair, a record, or a dict of scores."""
    if not isinstance(value, Mapping):
        return [value]
    if "labels" in value and hasattr(value.get("scores"), "__len__"):
        return list(zip(value["labels"], value["scores"], strict=True))
    if len(value) == 2 or "label" in value:
        record_keys = _find_record_keys(value, is_in_list)
        if record_keys is not None:
            return [itemgetter(*record_keys)(value)]
    return list(value.items())


def _find_record_keys(record: Mapping[Any, Any], is_in_list: bool) -> tuple[Any, Any] | None:
    """Return the keys of the label and the score, or None for a dict of scores by label.

    An integer is a label only under the key "label", or if the dict is one item of a list.
    """
    can_be_label = {}
    for key, value in record.items():
        scalar = to_python_scalar(value)
        allows_integer = is_in_list or (isinstance(key, str) and key == "label")
        is_id = allows_integer and not isinstance(scalar, float)
        can_be_label[key] = isinstance(scalar, str) or is_id
    keys = _choose_label_and_score_fields(
        {key: not is_label for key, is_label in can_be_label.items()}
    )
    if keys is None or not can_be_label[keys[0]]:
        return None
    return keys


def _find_struct_fields(column: StructColumn) -> tuple[str, str] | None:
    """Return the fields of the label and the score. Only in a list can an integer be a label."""
    score_kinds = "f" if column.is_list else "fi"
    return _choose_label_and_score_fields(
        {name: kind in score_kinds for name, kind in column.field_kinds.items()}
    )


def _choose_label_and_score_fields(can_be_score: Mapping[Any, bool]) -> tuple[Any, Any] | None:
    """Return the fields "label" and "score", or two fields of which one can be the score."""
    if "label" in can_be_score and "score" in can_be_score:
        return "label", "score"
    if len(can_be_score) != 2 or sum(can_be_score.values()) != 1:
        return None
    label_field, score_field = sorted(can_be_score, key=can_be_score.__getitem__)
    return label_field, score_field
