"""The classes that an adapter extends: `Form` for its wrapper, `ParsedInput` for its data."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from typing import Literal, Self, TypeAlias

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Array, Ints
from semantic_f1_core.scored import ScoredLabels
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._checks import format_value
from semantic_f1_score._containers.table import Table
from semantic_f1_score._types import Rows
from semantic_f1_score._vocabulary import Vocabulary

LabelOrder: TypeAlias = Literal["named", "reordered", "positional"]
"""Whether labels are identified by name, by names in another order than the classes, or by
position."""


@frozen(eq=False, repr=False)
class Form:
    """Input with a declared format, as returned by `from_text` and the other wrappers.

    A `Form` is accepted wherever labels are. The wrapped data is read only when it is scored, and
    is never copied.

    Attributes
    ----------
    data : object
        The wrapper's first argument, which may be another `Form`.

    Examples
    --------
    >>> y_true = sf.from_text(["a, b"])
    >>> y_true
    <Form of ['a, b']>
    >>> sf.semantic_f1_score(y_true, [["a", "b"]])
    1.0
    """

    data: object

    def __repr__(self) -> str:
        return f"<Form of {format_value(get_wrapped_data(self))}>"

    def _map_wrapped_data(self, function: Callable[[object], object]) -> Self:
        """Return the same wrappers around `function` of the innermost data."""
        return evolve(self, data=map_wrapped_data(self.data, function))


LabelsLike: TypeAlias = Rows | Form
"""Labels for each sample: collections, single labels, IDs or one-hot rows, or a `Form`."""
ScoresLike: TypeAlias = Rows | Form
"""Scores for each sample: one column per label, or scores keyed by label."""


def list_input_wrappers(argument: object) -> list[Form]:
    """Return the wrappers of `argument`, from the outermost."""
    forms = []
    while isinstance(argument, Form):
        forms.append(argument)
        argument = argument.data
    return forms


def get_wrapped_data(argument: object) -> object:
    """Return `argument` without its wrappers."""
    while isinstance(argument, Form):
        argument = argument.data
    return argument


def map_wrapped_data(argument: object, function: Callable[[object], object]) -> object:
    """Apply `function` to the data in `argument`, such as a column name, and keep the wrappers."""
    if isinstance(argument, Form):
        return argument._map_wrapped_data(function)
    return function(argument)


@frozen(eq=False, kw_only=True)
class ParsedInput(ABC):
    """One argument in a known format.

    The reader calls `resolve_labels` once. It then looks up the index of each of `labels`, and
    passes those indices to `encode` for each chunk of samples, possibly from two threads.

    Attributes
    ----------
    name : str
        The argument's name, for error messages.
    sample_count : int
        Number of samples.
    labels : sequence
        The label of each column or distinct value. Set by `resolve_labels`.
    label_order : {"named", "reordered", "positional"}
        How the input identifies its labels. Set by `resolve_labels`.
    is_all_zero_one_pairs : bool
        Whether the format was inferred from rows that are all [0, 1] or [1, 0].
    """

    name: str
    sample_count: int
    labels: Sequence[Hashable] = ()
    label_order: LabelOrder = "named"
    is_all_zero_one_pairs: bool = False

    @abstractmethod
    def resolve_labels(self, vocabulary: Vocabulary) -> Self:
        """Return a copy with `labels` set. Raise ValueError for a label that may not occur."""

    @abstractmethod
    def encode(self, rows: slice, label_indices: Ints) -> LabelSets:
        """Return the label sets of `rows`, in which `labels[i]` is `label_indices[i]`."""

    @abstractmethod
    def estimate_entries(self, rows: slice) -> float:
        """Return about how many labels `rows` holds."""

    @property
    def innermost(self) -> ParsedInput:
        """The input that reads the container: this one, unless it wraps another."""
        return self

    @property
    def is_flat(self) -> bool:
        """Whether the input is a one-dimensional sequence of labels or IDs."""
        return False

    @property
    def is_multiclass(self) -> bool:
        """Whether every sample is one label rather than a set."""
        return self.is_flat

    @property
    def adds_labels(self) -> bool:
        """Whether it is expected to hold labels for which other inputs have no column."""
        return False

    def get_label_table(self) -> Table | None:
        """Return the container if it has one column per label."""
        return None


@frozen(eq=False, kw_only=True)
class ScoreInput(ParsedInput):
    """An input that has a score for each candidate label."""

    @abstractmethod
    def encode_scores(self, rows: slice, label_indices: Ints) -> ScoredLabels:
        """Return the candidate labels of `rows`, with their scores."""

    def encode(self, rows: slice, label_indices: Ints) -> LabelSets:
        """Return the candidate labels of `rows`."""
        return self.encode_scores(rows, label_indices).label_sets

    def select_labels(
        self, rows: slice, label_indices: Ints, thresholds: Array | None, top_k: int | None
    ) -> LabelSets:
        """Return the predicted labels. `thresholds` is one number, or one for each of `labels`."""
        scored = self.encode_scores(rows, label_indices)
        thresholds = index_thresholds(thresholds, label_indices)
        return scored.select_predictions(thresholds, top_k).label_sets


def index_thresholds(thresholds: Array | None, label_indices: Ints) -> Array | None:
    """Move `thresholds[i]` to the index `label_indices[i]`. A single threshold is unchanged."""
    if thresholds is None or not thresholds.ndim:
        return thresholds
    thresholds_by_index = np.zeros(label_indices.max(initial=0) + 1, thresholds.dtype)
    thresholds_by_index[label_indices] = thresholds
    return thresholds_by_index
