"""Input to curves and tuning: scores without a threshold, or lists ranked from the best."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np
from attrs import evolve, frozen

from semantic_f1_score._containers.column import Column, LabelColumn, factorize_column
from semantic_f1_score._containers.table import Container, SparseTable, to_column, unnest_struct
from semantic_f1_score._labels import get_scalar_types, is_binary_value, to_python_scalar
from semantic_f1_score._vocabulary import FunctionVocabulary, OpenVocabulary, Vocabulary
from semantic_f1_score.inputs._columns import get_column_names
from semantic_f1_score.inputs.ancestors import Ancestors
from semantic_f1_score.inputs.base import Form, ScoreInput, list_input_wrappers
from semantic_f1_score.inputs.ids import Ids
from semantic_f1_score.inputs.keyed_scores import (
    KeyedScoreInput,
    check_scores,
    has_keyed_scores,
    make_keyed_input,
)
from semantic_f1_score.inputs.scores import ScoreTableInput, check_score_dimensions, parse_scores


@frozen(eq=False, repr=False, kw_only=True)
class Ranking(Form):
    """The `y_score` argument of a curve or of tuning.

    Attributes
    ----------
    pos_label : hashable
        The label that one score per sample belongs to.
    max_rank : int or None
        If set, only so many labels per sample matter, and ranked lists are accepted.
    """

    pos_label: Hashable
    max_rank: int | None = None


@frozen(eq=False, kw_only=True)
class BinaryScoreInput(KeyedScoreInput):
    """One score per sample, which belongs to the positive label."""

    @property
    def adds_labels(self) -> bool:
        """False, because the positive label is one of the true labels."""
        return False


def parse_ranking(
    container: Container, form: Ranking, id_form: Ids | None, vocabulary: Vocabulary
) -> ScoreInput:
    """Read keyed scores, one score per sample, ranked lists, or else a table of scores."""
    check_score_dimensions(container)
    if isinstance(container, Column) and has_keyed_scores(container):
        if form.max_rank is not None and isinstance(vocabulary, OpenVocabulary):
            _check_no_integer_pairs(container)
        return parse_scores(container, id_form, vocabulary)

    container = unnest_struct(container)
    if isinstance(container, Column) and id_form is None and _has_one_number_per_row(container):
        return _parse_binary_scores(container, form.pos_label)

    if form.max_rank is not None:
        ranked = _factorize_ranked_lists(container, id_form, vocabulary)
        if ranked is not None:
            if ranked.has_sets:
                raise TypeError(f"`{ranked.name}` contains sets, which have no order. Pass lists.")
            return make_keyed_input(ranked, None, container, id_form)

    scores = parse_scores(container, id_form, vocabulary)
    # Ancestors take their scores from all labels, not only from the highest.
    has_ancestors = any(isinstance(wrapper, Ancestors) for wrapper in list_input_wrappers(form))
    if isinstance(scores, ScoreTableInput) and not has_ancestors:
        return evolve(scores, max_rank=form.max_rank)
    return scores


def _has_one_number_per_row(column: Column) -> bool:
    """Return whether the first row is a single number."""
    chunk = column.read_rows(slice(0, 1))
    if chunk.row_sizes is not None:
        return False
    return isinstance(to_python_scalar(chunk.decode_values()[0]), int | float)


def _parse_binary_scores(column: Column, pos_label: Hashable) -> BinaryScoreInput:
    """Read one score per sample."""
    values = column.read_rows(slice(0, column.row_count))
    if values.row_sizes is not None:
        raise ValueError(f"`{column.name}` mixes single scores with lists. Pass one of the two.")
    keys = LabelColumn(
        name=column.name,
        categories=[pos_label],
        codes=np.zeros(column.row_count, np.uint8),
        row_sizes=np.ones(column.row_count, np.uint8),
        is_flat=False,
        has_sets=False,
    )
    scores = check_scores(values.decode_values(), column.locate_row)
    keyed = make_keyed_input(keys, scores, column, None)
    return BinaryScoreInput(
        name=keyed.name, sample_count=keyed.sample_count, keys=keyed.keys, scores=scores
    )


def _check_no_integer_pairs(column: Column) -> None:
    """Raise ValueError for pairs of integers, which may be ranked spans or IDs with scores."""
    first_chunk = column.read_first_values()
    first_value = None if first_chunk is None else first_chunk.decode_values()[0]
    if isinstance(first_value, tuple) and set(map(type, first_value)) == {int}:
        raise ValueError(
            f"`{column.name}` contains pairs of integers, which may be labels or IDs with their "
            "scores. Pass a dict of scores for each sample."
        )


def _factorize_ranked_lists(
    container: Container, id_form: Ids | None, vocabulary: Vocabulary
) -> LabelColumn | None:
    """Return the rows if they are ranked labels, or None if they are scores."""
    if id_form is not None:
        return factorize_column(to_column(container))
    if isinstance(container, SparseTable):
        return None
    if not isinstance(container, Column) and get_column_names(container, vocabulary):
        return None
    column = to_column(container)
    first_chunk = column.read_first_values()
    if first_chunk and isinstance(to_python_scalar(first_chunk.decode_values()[0]), float | bool):
        return None

    rows = factorize_column(column, isinstance(vocabulary, FunctionVocabulary))
    value_types = get_scalar_types(rows.categories)
    is_binary = rows.width > 1 and all(map(is_binary_value, rows.categories))
    if value_types == {int}:
        return rows if _are_ranked_ids(rows, is_binary, vocabulary) else None
    if is_binary or value_types <= {int, float, bool}:
        return None
    return rows


def _are_ranked_ids(rows: LabelColumn, is_binary: bool, vocabulary: Vocabulary) -> bool:
    """Return whether integers are ranked IDs or scores. Raise ValueError if both fit."""
    class_count = len(vocabulary.classes)
    if not rows.width:
        return True
    if rows.find_row_with_duplicates() is not None:
        return False
    if class_count not in (0, rows.width):
        return True
    ids = list(map(to_python_scalar, rows.categories))
    are_positions = 0 <= min(ids) <= max(ids) < class_count
    if is_binary or (vocabulary.reads_positions and vocabulary.has_order and not are_positions):
        return False
    raise ValueError(
        f"`{rows.name}` contains integers, which may be ranked IDs or scores. Wrap IDs in "
        "`from_ids(...)`, or convert scores to floats."
    )
