"""`Vocabulary`: which labels may occur, and the index of each."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import chain, filterfalse, repeat
from typing import Any, Self
from unicodedata import normalize

import numpy as np
from attrs import Factory, evolve, field, frozen

from semantic_f1_core.arrays import Ints
from semantic_f1_score._checks import format_value
from semantic_f1_score._labels import (
    InvalidLabelError,
    are_normalized_labels,
    are_variants,
    check_unique,
    find_integer_aliases,
    find_text_aliases,
    format_suggestion,
    get_variant_key,
    group_by_variant_key,
    map_values,
    parse_integer,
    sort_labels,
    to_label,
    to_python_scalar,
)
from semantic_f1_score._records import DictRecord, ListRecord, is_record_type, to_hashable_label

TAXONOMY_ORDER_HINT = (
    "The nodes of a taxonomy have no order: pass your classes as `hierarchy(edges, labels=...)`"
)


class LabelIndex:
    """Lookup tables for a list of distinct labels. Each is built on first use."""

    def __init__(self, labels: Sequence[Hashable]) -> None:
        self._labels = labels

    def __reduce__(self) -> tuple[type[LabelIndex], tuple[Sequence[Hashable]]]:
        return type(self), (self._labels,)

    @cached_property
    def exact(self) -> dict[Hashable, int]:
        """The index of each label."""
        return dict(zip(self._labels, range(len(self._labels)), strict=True))

    @cached_property
    def by_variant_key(self) -> dict[Hashable, list[Hashable]]:
        """The labels that have each variant key."""
        return group_by_variant_key(self._labels)

    @cached_property
    def has_integers(self) -> bool:
        """Whether any label is or spells an integer."""
        return any(parse_integer(label) is not None for label in self._labels)

    @cached_property
    def is_range(self) -> bool:
        """Whether the labels are 0 to n - 1, in order."""
        return self._labels == tuple(range(len(self._labels)))

    @cached_property
    def joined_text(self) -> str:
        """All string labels in one string, for substring tests."""
        return "\0".join(label for label in self._labels if isinstance(label, str))

    def find_variants(self, label: Hashable) -> list[Hashable]:
        """Return the labels that are variants of `label`."""
        candidates = self.by_variant_key.get(get_variant_key(label), ())
        return [candidate for candidate in candidates if are_variants(label, candidate)]


@frozen(eq=False)
class Vocabulary:
    """The classes of a matrix in its order, followed by the unknown labels of some samples.

    Attributes
    ----------
    classes : tuple
        The labels of the matrix. Empty without a matrix.
    has_names : bool
        False if the classes are only the positions of an array without names.
    allows_unknown : bool
        Whether labels outside `classes` may occur.
    is_taxonomy : bool
        Whether the classes are all nodes of a taxonomy, rather than the classes of a task.
    unknown_labels : tuple
        The labels outside `classes` that occurred, sorted.
    unknown_indices : dict
        The index of each unknown label, under every variant that occurred.
    class_index : LabelIndex
        Lookup tables for `classes`, which copies of this vocabulary share.
    class_key : callable or None
        The argument of `from_function`. With it, the samples' labels are not classes themselves.
    """

    classes: tuple[Hashable, ...] = ()
    has_names: bool = field(default=True, kw_only=True)
    allows_unknown: bool = field(default=False, kw_only=True)
    is_taxonomy: bool = field(default=False, kw_only=True)
    unknown_labels: tuple[Hashable, ...] = field(default=(), kw_only=True)
    unknown_indices: Mapping[Hashable, int] = field(factory=dict, kw_only=True)
    class_index: LabelIndex = field(
        default=Factory(lambda self: LabelIndex(self.classes), takes_self=True), kw_only=True
    )
    class_key: Callable[[Any], Hashable] | None = field(default=None, kw_only=True)

    @property
    def size(self) -> int:
        """Number of classes and unknown labels."""
        return len(self.classes) + len(self.unknown_labels)

    @property
    def labels(self) -> tuple[Hashable, ...]:
        """The classes and the unknown labels, in index order."""
        return self.classes + self.unknown_labels

    @property
    def has_matrix(self) -> bool:
        """Whether the classes are those of a matrix, rather than of an encoder or a function."""
        return bool(self.classes) and not isinstance(self, OpenVocabulary)

    @property
    def has_order(self) -> bool:
        """Whether a position or a column without a name identifies a class."""
        return not self.is_taxonomy or self.class_index.is_range

    @property
    def reads_positions(self) -> bool:
        """Whether the integer `i` means the class at position `i`, rather than a label."""
        if not self.has_names or not self.class_index.has_integers:
            return bool(self.classes)
        return not self.allows_unknown and self.class_index.is_range

    def get_label(self, index: int) -> Hashable:
        """Return the label at `index`."""
        if index < len(self.classes):
            return self.classes[index]
        return self.unknown_labels[index - len(self.classes)]

    def get_indices(self, labels: Sequence[Hashable]) -> Ints:
        """Return the index of each resolved label, or -1 if it has not been added."""
        if labels is self.classes:
            return np.arange(len(labels))
        unknown_indices = map(self.unknown_indices.get, labels, repeat(-1))
        indices = map(self.class_index.exact.get, labels, unknown_indices)
        return np.fromiter(indices, np.intp, len(labels))

    def count_averaged_classes(self, is_multiclass: bool) -> int:
        """Return how many classes the macro average includes even if they never occur.

        As in scikit-learn, multiclass inputs are averaged over the labels that occur.
        """
        if self.is_taxonomy or is_multiclass:
            return 0
        return len(self.classes)

    def get_class_vocabulary(self) -> Vocabulary:
        """Return the part of the vocabulary under whose labels credit is summed."""
        return self

    def check_labels_are_classes(self) -> None:
        """Raise ValueError if a score per label would be a score per record."""

    def has_same_classes(self, other: Vocabulary) -> bool:
        """Return whether both vocabularies have equal classes in the same order."""
        return self.classes is other.classes or self.classes == other.classes

    def is_reordered(self, labels: Sequence[Hashable]) -> bool:
        """Return whether any of `labels` is a class that has another position in `classes`."""
        class_indices = map(self.find_class, labels)
        return any(index not in (None, position) for position, index in enumerate(class_indices))

    def is_position_text(self, label: Hashable) -> bool:
        """Return whether `label` is a string of digits where an integer would be a position."""
        position = parse_integer(label)
        if not isinstance(label, str) or position is None or not self.reads_positions:
            return False
        return not self.allows_unknown or position < len(self.classes)

    def find_class(self, label: Hashable) -> int | None:
        """Return the index of the class that `label` identifies unambiguously, or None."""
        try:
            return self._look_up_class(label)
        except InvalidLabelError:
            return None

    def resolve_label(self, value: object) -> Hashable:
        """Return the class that `value` identifies, or else `value` as an unknown label.

        Raises `InvalidLabelError` if it is neither.
        """
        label = to_label(value)
        if isinstance(label, str) and label not in self.class_index.exact:
            label = normalize("NFC", label)
        index = self._look_up_class(label)
        if index is not None:
            return self.classes[index]
        self._check_unknown_label(label)
        return label

    def resolve_normalized_labels(self, values: Sequence[Any]) -> Sequence[Hashable] | None:
        """Resolve all `values` at once, or return None if any needs `resolve_label`."""
        if self.classes and all(map(self.class_index.exact.__contains__, values)):
            return values
        if not are_normalized_labels(values):
            return None
        if self.allows_unknown and not self.classes:
            return values
        are_positions = isinstance(values[0], int) and self.reads_positions and self.has_order
        if are_positions and max(values) < len(self.classes):
            return [self.classes[position] for position in values]
        return None

    def resolve_labels(self, values: Sequence[object], name: str) -> Sequence[Hashable]:
        """Resolve each value of the argument called `name`."""
        labels = self.resolve_normalized_labels(values)
        if labels is None:
            return map_values(self.resolve_label, values, lambda _: f"`{name}`")
        return labels

    def add_labels(self, labels: Iterable[Hashable], true_labels: Iterable[Hashable] = ()) -> Self:
        """Return a vocabulary that includes the resolved `labels`. New ones come last, sorted.

        Where variants of a new label are merged, the variant in `true_labels` names it.
        """
        outside_labels = dict.fromkeys(filterfalse(self.class_index.exact.__contains__, labels))
        new_labels = list(filterfalse(self.unknown_indices.__contains__, outside_labels))
        if not new_labels:
            return self
        aliases = self._find_aliases(new_labels, true_labels)
        new_names = dict.fromkeys(map(aliases.get, new_labels, new_labels))
        names = [*self.unknown_labels, *sort_labels(new_names)]
        unknown_labels = tuple(dict.fromkeys(map(aliases.get, names, names)))
        indices = dict(zip(unknown_labels, itertools.count(len(self.classes))))
        indices.update({alias: indices[label] for alias, label in aliases.items()})
        return evolve(self, unknown_labels=unknown_labels, unknown_indices=indices)

    def index_labels(self, values: Sequence[object], name: str) -> tuple[Ints, Self]:
        """Return the indices of an argument's distinct labels, and a vocabulary that has them."""
        labels = self.resolve_labels(values, name)
        vocabulary = self.add_labels(labels)
        indices = vocabulary.get_indices(labels)
        if len(set(indices.tolist())) < len(indices):
            check_unique([vocabulary.get_label(index) for index in indices.tolist()], name)
        return indices, vocabulary

    def _look_up_class(self, label: Hashable) -> int | None:
        """Return the index of the class that `label` equals, is the position of, or varies."""
        index = self.class_index.exact.get(label)
        if index is not None or not self.classes:
            return index
        is_text = isinstance(label, str)
        position = None if is_text else parse_integer(label)
        if position is not None and self.reads_positions:
            return self._check_position(position)

        variants = self.class_index.find_variants(label)
        if len(variants) == 1:
            return self.class_index.exact[variants[0]]
        if variants and not (self.allows_unknown and is_text):
            alternatives = " or ".join(map(format_value, variants))
            raise InvalidLabelError(f"could be {alternatives}. Pass exactly one of these strings")
        return None

    def _check_position(self, position: int) -> int:
        """Return `position` if it identifies a class."""
        if not self.has_order:
            raise InvalidLabelError(
                f"is not a node. {TAXONOMY_ORDER_HINT}, or name IDs with `from_ids(y, mapping)`"
            )
        if not 0 <= position < len(self.classes):
            raise InvalidLabelError(
                f"is not a position in the matrix (0 to {len(self.classes) - 1}). Remove padding "
                "with `from_ids(y, pad=...)`, or name IDs with `from_ids(y, mapping)`"
            )
        return position

    def _check_unknown_label(self, label: Hashable) -> None:
        """Raise `InvalidLabelError` unless `label` may occur outside the classes."""
        if isinstance(label, float) and not label.is_integer():
            raise InvalidLabelError("is not a label. Wrap scores in `from_scores(...)`")
        if _is_label_score_pair(label):
            raise InvalidLabelError(
                "is a label with its score. Pass only the labels, or use `from_scores(...)`"
            )
        if self.is_position_text(label):
            raise InvalidLabelError(
                "is a string, not a position. Convert IDs to integers, or use `from_ids(...)`"
            )
        if self.allows_unknown:
            return
        if not self.has_names:
            raise InvalidLabelError(
                "is a name, but the matrix or the one-hot columns have no names. Pass them in "
                "order, with `Similarity(values, labels)`, `from_onehot(y, labels)` or "
                "`from_scores(y, labels=...)`"
            )
        raise InvalidLabelError(
            f"is not a known label.{format_suggestion(label, self.classes)} Correct it, or add it "
            "to the labels. To score such labels in `y_true` and `y_pred` as errors, use "
            '`Similarity(matrix, unknown="unrelated")`. Without a matrix, pass '
            "`similarity.identity(labels)` as `matrix`. For several labels in one string, use "
            "`from_text`"
        )

    def _find_aliases(
        self, new_labels: list[Hashable], true_labels: Iterable[Hashable]
    ) -> dict[Hashable, Hashable]:
        """Map each unknown label that is merged with a variant to the label that names both."""
        return find_integer_aliases([*self.unknown_indices, *new_labels])


@frozen(eq=False)
class OpenVocabulary(Vocabulary):
    """The labels under a similarity that can compare any label, not only its classes."""

    allows_unknown: bool = field(default=True, kw_only=True)

    def count_averaged_classes(self, is_multiclass: bool) -> int:
        """Return the number of classes, which the user listed in order to average over them."""
        return super().count_averaged_classes(is_multiclass=False)

    def is_position_text(self, label: Hashable) -> bool:
        """Return False, because a string of digits is a label like any other."""
        return False


@frozen(eq=False)
class FunctionVocabulary(OpenVocabulary):
    """The labels under `from_function`, which may be any values, including records."""

    def resolve_label(self, value: object) -> Hashable:
        """Return the class that `value` identifies, or else `value` as a hashable label."""
        return super().resolve_label(to_hashable_label(to_python_scalar(value)))

    def resolve_normalized_labels(self, values: Sequence[Any]) -> Sequence[Hashable] | None:
        """Resolve all `values` at once. Tuples and converted records are labels as they are."""
        if not self.classes and set(map(type, values)) <= {tuple, DictRecord, ListRecord}:
            return values
        return super().resolve_normalized_labels(values)

    def check_labels_are_classes(self) -> None:
        """Raise ValueError if there are records, and neither `labels` nor `class_key`."""
        if self.classes or self.class_key is not None:
            return
        record_types = set(filter(is_record_type, set(map(type, self.unknown_labels))))
        if record_types:
            record = next(label for label in self.unknown_labels if type(label) in record_types)
            raise ValueError(
                "Scores per label would treat each record, such as "
                f"{format_value(record)}, as a class of its own. Pass "
                "`class_key=` to `from_function` to map each record to its class, list the records "
                "that are classes in `labels`, or use average='micro' or 'samples'."
            )

    def _check_unknown_label(self, label: Hashable) -> None:
        """Accept every label, including fractions and (name, number) pairs."""


@frozen(eq=False)
class EncoderVocabulary(OpenVocabulary):
    """The labels under `from_encoder`, where variants of an unknown text are one label."""

    def _find_aliases(
        self, new_labels: list[Hashable], true_labels: Iterable[Hashable]
    ) -> dict[Hashable, Hashable]:
        """Prefer a label's current name, then its true variant, then the lowest case."""
        new_true_labels = set(true_labels).intersection(new_labels)
        by_preference = chain(
            self.unknown_labels,
            self.unknown_indices,
            reversed(sort_labels(new_true_labels)),
            reversed(sort_labels(new_labels)),
        )
        return find_text_aliases(by_preference) | super()._find_aliases(new_labels, true_labels)


NO_CLASSES = Vocabulary(has_names=False, allows_unknown=True)
"""The vocabulary without a matrix."""


@lru_cache(maxsize=4)
def make_positional_vocabulary(class_count: int) -> Vocabulary:
    """Return the vocabulary of `class_count` columns without names."""
    return Vocabulary(tuple(range(class_count)), has_names=False)


def merge_vocabularies(parts: Sequence[Vocabulary]) -> tuple[Vocabulary, list[Ints | None]]:
    """Return the union of vocabularies, and each part's new indices or None if unchanged."""
    base = max(parts, key=lambda part: (bool(part.classes), part.has_names))
    if all(
        part.has_same_classes(base) and part.unknown_labels == base.unknown_labels for part in parts
    ):
        return base, [None] * len(parts)

    all_labels: list[Hashable] = []
    for part in parts:
        if part.has_same_classes(base):
            all_labels.extend(part.unknown_indices)
            continue
        is_comparable = part.classes and part.has_names == base.has_names
        if is_comparable and set(part.classes) != set(base.classes):
            raise ValueError(
                "Cannot merge batches of one-hot rows with different columns: "
                f"{format_value(part.classes)} and {format_value(base.classes)}. Pass the same "
                "columns in every batch."
            )
        all_labels.extend(_resolve_against_classes(base, [*part.classes, *part.unknown_indices]))
    merged = evolve(base, unknown_labels=(), unknown_indices={}).add_labels(all_labels)

    new_indices: list[Ints | None] = []
    for part in parts:
        if not part.size:
            new_indices.append(None)
        elif part.has_same_classes(base):
            unknown_indices = merged.get_indices(part.unknown_labels)
            new_indices.append(np.append(np.arange(len(part.classes)), unknown_indices))
        else:
            new_indices.append(merged.get_indices(_resolve_against_classes(base, part.labels)))
    return merged, new_indices


def _resolve_against_classes(base: Vocabulary, labels: Sequence[Hashable]) -> list[Hashable]:
    """Resolve the labels of another batch against the classes of `base`."""
    return map_values(base.resolve_label, labels, lambda _: "Cannot merge batches: one batch")


def _is_label_score_pair(value: object) -> bool:
    """Return whether `value` is a tuple of something other than a float, and a float."""
    if not isinstance(value, tuple) or len(value) != 2:
        return False
    label, score = map(to_python_scalar, value)
    return isinstance(score, float) and not isinstance(label, float)
