"""Select the adapter for each argument of a call, and index their labels together.

Nothing is remembered between calls, so a batch is read exactly as a plain call is.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from attrs import evolve

from semantic_f1_core.arrays import Ints
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._chunks import map_chunks, map_in_threads
from semantic_f1_score._classified_vocabulary import ClassifiedVocabulary
from semantic_f1_score._containers.column import Column, LabelColumn, factorize_column
from semantic_f1_score._containers.convert import convert_container
from semantic_f1_score._containers.python import convert_sequence
from semantic_f1_score._containers.table import (
    Container,
    SparseTable,
    StructColumn,
    Table,
    to_column,
)
from semantic_f1_score._labels import get_scalar_types, is_binary_value
from semantic_f1_score._types import IdFunction
from semantic_f1_score._vocabulary import FunctionVocabulary, Vocabulary
from semantic_f1_score.inputs._columns import get_column_names, name_classes_by_columns
from semantic_f1_score.inputs._consistency import (
    check_label_consistency,
    check_zero_one_pairs_unambiguous,
)
from semantic_f1_score.inputs.ancestors import Ancestors, add_ancestors
from semantic_f1_score.inputs.base import (
    ParsedInput,
    ScoreInput,
    get_wrapped_data,
    list_input_wrappers,
)
from semantic_f1_score.inputs.ids import Ids, apply_id_function, parse_ids
from semantic_f1_score.inputs.ignored import Ignoring
from semantic_f1_score.inputs.labels import LabelInput, parse_labels
from semantic_f1_score.inputs.onehot import OneHot, parse_lists_as_onehot, parse_onehot
from semantic_f1_score.inputs.rankings import Ranking, parse_ranking
from semantic_f1_score.inputs.scores import (
    NamedScores,
    Scores,
    SelectedLabelInput,
    name_score_columns,
    parse_scores,
)
from semantic_f1_score.inputs.text import Text, TextColumn, split_text

# Below this many samples, starting threads takes longer than parsing.
_MIN_THREADED_SAMPLES = 1 << 16


class IndexedInput(NamedTuple):
    """A resolved input, with the index of each of its labels in the vocabulary of the call."""

    parsed: ParsedInput
    label_indices: Ints

    def encode(self, rows: slice) -> LabelSets:
        """Return the label sets of `rows`."""
        return self.parsed.encode(rows, self.label_indices)

    def iter_chunks(self) -> Iterator[LabelSets]:
        """Yield the label sets of all samples, one chunk at a time."""
        return map_chunks(self.encode, self.parsed.sample_count, self.parsed.estimate_entries)

    def encode_all(self) -> LabelSets:
        """Return the label sets of all samples."""
        return LabelSets.concatenate(list(self.iter_chunks()))


def parse_arguments(
    arguments: Mapping[str, object], vocabulary: Vocabulary, id_function: IdFunction | None = None
) -> list[ParsedInput]:
    """Convert and parse each argument independently. `id_function` is `num_to_str_fn`."""
    containers = {
        name: _convert_argument_to_container(argument, name, vocabulary)
        for name, argument in arguments.items()
    }

    def parse_by_name(name: str) -> ParsedInput:
        container = containers[name]
        if not container.row_count:  # An empty container has no format.
            return infer_format(convert_sequence([], name), vocabulary)
        return parse_argument(arguments[name], container, vocabulary, id_function)

    if any(container.row_count > _MIN_THREADED_SAMPLES for container in containers.values()):
        return list(map_in_threads(parse_by_name, arguments))
    return list(map(parse_by_name, arguments))


def parse_argument(
    argument: object, container: Container, vocabulary: Vocabulary, id_function: IdFunction | None
) -> ParsedInput:
    """Apply the adapter that the outermost wrapper declares, or else infer the format."""
    match argument:
        case OneHot():
            return parse_onehot(container, argument)
        case Ids():
            if id_function is not None and argument.mapping is None:
                container = apply_id_function(container, id_function, argument)
            return parse_ids(container, argument)
        case Scores():
            scores = _parse_score_argument(argument.data, argument, container, vocabulary)
            return SelectedLabelInput(
                name=scores.name, sample_count=scores.sample_count, source=scores, form=argument
            )
        case NamedScores():
            raise ValueError(
                f"`{container.name}` is scores, but labels are expected here. Pass `threshold`, "
                "`top_k` or both to `from_scores`."
            )
        case Ranking():
            return _parse_score_argument(argument.data, argument, container, vocabulary)
        case Ancestors():
            source = parse_argument(argument.data, container, vocabulary, id_function)
            return add_ancestors(source, argument)
    if id_function is not None and not isinstance(container, TextColumn):
        container = apply_id_function(container, id_function, None)
    return infer_format(container, vocabulary)


def infer_format(container: Container, vocabulary: Vocabulary) -> ParsedInput:
    """Parse an argument that has no wrapper, by its container, dtype and shape.

    ==================================================================== ====================
    Input                                                                Format
    ==================================================================== ====================
    One dimension, or a single column that is not named for a class      One label per sample
    Lists that each hold one boolean, 0.0 or 1.0                         One label per sample
    A column of single structs, under `from_function`                    One label per sample
    A sparse matrix, or any other frame or struct with named columns     One-hot
    A two-dimensional integer array that is narrower than the matrix     IDs
    Any other two-dimensional numeric array                              One-hot
    Rows of collections                                                  Label sets
    ==================================================================== ====================

    One rule reads values, as scikit-learn's does: equally long lists of two or more zeros and
    ones are one-hot. If all are [0, 1] or [1, 0] and there are over two classes, they are IDs.
    """
    accepts_records = isinstance(vocabulary, FunctionVocabulary)
    if isinstance(container, StructColumn) and not (container.is_list or accepts_records):
        container = container.unnest()
    if not isinstance(container, Column):
        return _infer_table_format(container, vocabulary)

    column = factorize_column(container, accepts_records)
    if container.class_names:
        return parse_ids(container, Ids(container), column)
    if _is_binary_column_vector(column):
        column = evolve(column, is_flat=True)
    if not _is_binary_table(column):
        return parse_labels(column, container, vocabulary)

    is_all_zero_one_pairs = _is_all_zero_one_pairs(column)
    if is_all_zero_one_pairs and len(vocabulary.classes) > 2:
        return evolve(parse_labels(column, container, vocabulary), is_all_zero_one_pairs=True)
    return parse_lists_as_onehot(column, is_all_zero_one_pairs)


def index_inputs(
    inputs: Sequence[ParsedInput], vocabulary: Vocabulary, is_batch: bool = False
) -> tuple[list[IndexedInput], Vocabulary]:
    """Resolve, index and validate the labels of a call's inputs, of which the first is true.

    `is_batch` says that the samples are only part of the data set.
    """
    if vocabulary.class_key is None:
        return _index_labels(inputs, vocabulary, is_batch)

    # The labels are read without the classes, which only `class_key` relates them to.
    indexed, label_vocabulary = _index_labels(inputs, FunctionVocabulary(), is_batch)
    classified = ClassifiedVocabulary.from_labels(
        label_vocabulary.labels, vocabulary, vocabulary.class_key
    )
    offset = classified.class_vocabulary.size
    shifted = [IndexedInput(parsed, indices + offset) for parsed, indices in indexed]
    return shifted, classified


def _index_labels(
    inputs: Sequence[ParsedInput], vocabulary: Vocabulary, is_batch: bool
) -> tuple[list[IndexedInput], Vocabulary]:
    """Return the indexed inputs, and `vocabulary` with their unknown labels."""
    check_zero_one_pairs_unambiguous(inputs, len(vocabulary.classes), is_batch)
    tables = [table for parsed in inputs if (table := parsed.innermost.get_label_table())]
    if tables:
        expects_other_labels = any(parsed.adds_labels for parsed in inputs)
        vocabulary = name_classes_by_columns(tables, vocabulary, expects_other_labels)

    # Whether stored class names apply depends on the labels of the other inputs.
    resolved = {
        parsed.name: parsed.resolve_labels(vocabulary)
        for parsed in inputs
        if not _has_class_names(parsed)
    }
    if len(resolved) < len(inputs):
        extended = _add_unknown_labels(vocabulary, list(resolved.values()))
        for parsed in filter(_has_class_names, inputs):
            resolved[parsed.name] = parsed.resolve_labels(extended)

    inputs = [resolved[parsed.name] for parsed in inputs]
    vocabulary = _add_unknown_labels(vocabulary, inputs)
    check_label_consistency(inputs, vocabulary)
    indexed = [IndexedInput(parsed, vocabulary.get_indices(parsed.labels)) for parsed in inputs]
    return indexed, vocabulary


def read_single_input(
    name: str, argument: object, vocabulary: Vocabulary
) -> tuple[IndexedInput, Vocabulary]:
    """Read the only input of a call, such as training labels, and return its vocabulary too."""
    (indexed,), vocabulary = index_inputs(parse_arguments({name: argument}, vocabulary), vocabulary)
    if not indexed.parsed.sample_count:
        raise ValueError(f"`{name}` has 0 samples. Expected at least one.")
    return indexed, vocabulary


def _convert_argument_to_container(
    argument: object, name: str, vocabulary: Vocabulary
) -> Container:
    """Convert the data in `argument`. `from_text` splits strings, and `labels` names columns."""
    container = convert_container(get_wrapped_data(argument), name)
    for form in reversed(list_input_wrappers(argument)):
        if isinstance(form, Ignoring):
            raise ValueError(
                f"`{name}` has ignored labels, which only the true labels can have. Move "
                "`ignoring` or `ignore=` to the true labels."
            )
        if isinstance(form, Text):
            container = split_text(container, form, vocabulary)
        if isinstance(form, NamedScores) and container.row_count:
            container = name_score_columns(container, form.labels)
    return container


def _parse_score_argument(
    argument: object, form: Scores | Ranking, container: Container, vocabulary: Vocabulary
) -> ScoreInput:
    """Parse `argument`, which is wrapped in `form`, as scores."""
    if isinstance(argument, NamedScores):  # The container already has the names.
        return _parse_score_argument(argument.data, form, container, vocabulary)
    if isinstance(argument, Ancestors):
        source = _parse_score_argument(argument.data, form, container, vocabulary)
        return add_ancestors(source, argument)
    id_form = argument if isinstance(argument, Ids) else None
    if isinstance(form, Ranking):
        return parse_ranking(container, form, id_form, vocabulary)
    return parse_scores(container, id_form, vocabulary)


def _infer_table_format(table: Table, vocabulary: Vocabulary) -> ParsedInput:
    """Parse a table that has no wrapper."""
    if _is_onehot_table(table, vocabulary):
        return parse_onehot(table)
    column = factorize_column(to_column(table))
    is_all_zero_one_pairs = _is_binary_table(column) and _is_all_zero_one_pairs(column)
    return evolve(
        parse_labels(column, table, vocabulary), is_all_zero_one_pairs=is_all_zero_one_pairs
    )


def _is_onehot_table(table: Table, vocabulary: Vocabulary) -> bool:
    """Return False for a single column of labels and for a narrow array of IDs."""
    if isinstance(table, SparseTable):
        return True
    names = get_column_names(table, vocabulary)
    if table.column_count == 1:
        if not names:
            return False
        is_named_for_class = (
            isinstance(names[0], str) and vocabulary.find_class(names[0]) is not None
        )
        return is_named_for_class or vocabulary.classes == (0,)
    is_narrow = names is None and 0 < table.column_count < len(vocabulary.classes)
    return not (is_narrow and table.read_rows(slice(0, 1)).dtype.kind in "iu")


def _is_binary_table(column: LabelColumn) -> bool:
    """Return whether the rows are equally long lists of two or more numeric zeros and ones."""
    if column.is_flat or column.has_sets or not all(map(is_binary_value, column.categories)):
        return False
    return column.width > 1 and str not in get_scalar_types(column.categories)


def _is_binary_column_vector(column: LabelColumn) -> bool:
    """Return whether each row is a list of one boolean, 0.0 or 1.0, which cannot be an ID."""
    if column.is_flat or column.has_sets or not all(map(is_binary_value, column.categories)):
        return False
    return column.width == 1 and get_scalar_types(column.categories) <= {bool, float}


def _is_all_zero_one_pairs(column: LabelColumn) -> bool:
    """Return whether every row of a binary table is [0, 1] or [1, 0]. Booleans are never IDs."""
    if column.width != 2 or get_scalar_types(column.categories) == {bool}:
        return False
    return column.find_row_with_duplicates() is None


def _has_class_names(parsed: ParsedInput) -> bool:
    """Return whether the container of `parsed` stores names for its IDs."""
    source = parsed.innermost
    return isinstance(source, LabelInput) and source.class_names is not None


def _add_unknown_labels(vocabulary: Vocabulary, inputs: Sequence[ParsedInput]) -> Vocabulary:
    """Return `vocabulary` with the unknown labels of `inputs`."""
    if not inputs or not vocabulary.allows_unknown:
        return vocabulary
    label_lists = [parsed.labels for parsed in inputs if parsed.labels is not vocabulary.classes]
    return vocabulary.add_labels(chain.from_iterable(label_lists), inputs[0].labels)
