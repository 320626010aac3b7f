"""`LabelWeights`: the validated `label_weight` argument."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from math import nan
from typing import Any

import numpy as np
from attrs import field, frozen

from semantic_f1_core.arrays import Floats, Ints
from semantic_f1_score._checks import check_real, check_type, format_value, series_to_dict
from semantic_f1_score._labels import sort_labels, to_python_scalar
from semantic_f1_score._records import get_original_label
from semantic_f1_score._vocabulary import LabelIndex, Vocabulary
from semantic_f1_score.similarity._fingerprint import UNNAMED_FUNCTION, compute_digest

# Larger weights could overflow in the sums.
_MAX_WEIGHT = 1e50


@frozen
class LabelWeights:
    """The weight of each label.

    Attributes
    ----------
    source : dict or callable
        The user's weights.
    default_weight : float or None
        The weight of a label for which `source` has none. With None it is NaN.
    """

    source: Mapping[Any, float] | Callable[[Any], object]
    default_weight: float | None = None
    # Holds the latest class list's weights, because each batch asks for a whole taxonomy again.
    _class_weight_cache: dict[LabelIndex, Floats] = field(factory=dict, eq=False, repr=False)

    @property
    def description(self) -> str:
        """A digest of the weights, for a signature. A function has none, and no reliable name."""
        if not isinstance(self.source, Mapping):
            return UNNAMED_FUNCTION
        labels = tuple(sort_labels(self.source))
        weights = np.array([self.source[label] for label in labels])
        return compute_digest(Vocabulary(labels), weights)

    def get_weights(self, vocabulary: Vocabulary, class_indices: Ints | None) -> Floats:
        """Return the weight of each label. With `class_indices`, each has that of its class."""
        class_weights = self._class_weight_cache.get(vocabulary.class_index)
        if class_weights is None:
            accepts_positions = (
                vocabulary.has_names and vocabulary.reads_positions and vocabulary.has_order
            )
            class_weights = self._look_up_weights(vocabulary.classes, accepts_positions)
            self._class_weight_cache.clear()
            self._class_weight_cache[vocabulary.class_index] = class_weights

        if class_indices is None:
            unknown_weights = self._look_up_weights(vocabulary.unknown_labels, False)
            weights = np.append(class_weights, unknown_weights)
        else:
            classes, positions = np.unique(class_indices, return_inverse=True)
            unlisted_classes = map(vocabulary.get_label, classes[len(class_weights) :].tolist())
            unlisted_weights = self._look_up_weights(list(unlisted_classes), False)
            weights = np.append(class_weights, unlisted_weights).take(positions)
        if self.default_weight is None:
            return weights
        return np.where(np.isnan(weights), self.default_weight, weights)

    def has_equal_weights(self, other: LabelWeights, vocabulary: Vocabulary) -> bool:
        """Return whether `other` gives the same weights, at least to the labels of `vocabulary`.

        Functions are compared by their values, because a copy of one does not equal the original.
        """
        if self == other:
            return True
        if isinstance(self.source, Mapping) and isinstance(other.source, Mapping):
            return False
        weights = self.get_weights(vocabulary, None)
        return np.array_equal(weights, other.get_weights(vocabulary, None), equal_nan=True)

    def _look_up_weights(self, labels: Sequence[Hashable], accepts_positions: bool) -> Floats:
        """Return the weights of `labels`, or NaN. A key may be a variant or a position."""
        source = self.source
        if not isinstance(source, Mapping):
            return np.array([_call_weight_function(source, label) for label in labels], np.float64)
        weights = np.fromiter(map(source.get, labels, repeat(nan)), np.float64, len(labels))
        for index in np.flatnonzero(np.isnan(weights)).tolist():
            keys = self._key_index.find_variants(labels[index])
            if not keys and accepts_positions:
                keys = [index]
            if len(keys) == 1:
                weights[index] = source.get(keys[0], nan)
        return weights

    @cached_property
    def _key_index(self) -> LabelIndex:
        """Lookup tables for the keys of a dict."""
        return LabelIndex(list(self.source) if isinstance(self.source, Mapping) else [])


def check_label_weights(label_weight: object) -> LabelWeights:
    """Validate a dict, a Series or a function of weights."""
    if isinstance(label_weight, LabelWeights):
        return label_weight
    weights = series_to_dict(label_weight)
    if isinstance(weights, Mapping):
        return LabelWeights(
            {label: _check_weight(weight, label) for label, weight in weights.items()}
        )
    check_type(weights, "label_weight", Callable, "a dict or a Series by label, or a function")
    return LabelWeights(weights)


def _call_weight_function(function: Callable[[Any], object], label: Hashable) -> float:
    """Return the weight of `label`, or NaN if `function` returns None or lacks the key."""
    try:
        weight = function(get_original_label(label))
    except LookupError:
        return nan
    return nan if weight is None else _check_weight(weight, label)


def _check_weight(weight: object, label: Hashable) -> float:
    """Return `weight` as a finite, non-negative float."""
    if isinstance(weight, float) and 0 <= weight <= _MAX_WEIGHT:
        return weight
    name = f"label_weight[{format_value(label)}]"
    return check_real(to_python_scalar(weight), name, 0, _MAX_WEIGHT)
