"""`ClassifiedVocabulary`: the labels of a call and their classes, under a `class_key`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Self

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import Ints
from semantic_f1_score._checks import format_value
from semantic_f1_score._labels import map_values
from semantic_f1_score._records import get_original_label
from semantic_f1_score._vocabulary import FunctionVocabulary, Vocabulary


@frozen(eq=False, kw_only=True)
class ClassifiedVocabulary(FunctionVocabulary):
    """The classes that a `class_key` returned, followed by the labels that it was applied to.

    Only the classes can be looked up, so a label may equal the name of a class other than its own.

    Attributes
    ----------
    class_vocabulary : Vocabulary
        The classes alone, at the same indices.
    class_indices : ndarray of shape (n_labels,)
        The index of the class of each label. A class has its own index.
    """

    class_vocabulary: Vocabulary
    class_indices: Ints

    @classmethod
    def from_labels(
        cls, labels: Sequence[Hashable], vocabulary: Vocabulary, class_key: Callable[[Any], object]
    ) -> Self:
        """Apply `class_key` to the distinct `labels`, and add their classes to `vocabulary`."""
        names = [class_key(get_original_label(label)) for label in labels]

        def locate_name(index: int) -> str:
            return f"The result of `class_key({format_value(labels[index])})`"

        classes = vocabulary.resolve_normalized_labels(names) if names else names
        if classes is None:
            classes = map_values(vocabulary.resolve_label, names, locate_name)
        extended = vocabulary.add_labels(classes)
        return cls(
            extended.classes,
            unknown_labels=(*extended.unknown_labels, *labels),
            unknown_indices=extended.unknown_indices,
            class_index=extended.class_index,
            class_key=vocabulary.class_key,
            class_vocabulary=extended,
            class_indices=np.append(np.arange(extended.size), extended.get_indices(classes)),
        )

    def get_class_vocabulary(self) -> Vocabulary:
        """Return the classes alone."""
        return self.class_vocabulary

    def add_labels(self, labels: Iterable[Hashable], true_labels: Iterable[Hashable] = ()) -> Self:
        """Return a vocabulary that includes the classes `labels`. New ones come last."""
        candidates = list(dict.fromkeys(labels))
        new_classes = list(itertools.compress(candidates, self.get_indices(candidates) < 0))
        new_indices = dict(zip(new_classes, itertools.count(self.size)))
        return evolve(
            self,
            unknown_labels=(*self.unknown_labels, *new_classes),
            unknown_indices={**self.unknown_indices, **new_indices},
        )
