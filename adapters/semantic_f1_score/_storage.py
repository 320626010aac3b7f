"""Stored format 2: the options and the sums of an accumulator, as JSON-safe values.

Users keep these states, so every later version must read them. `docs/stored-formats.md`
has the format.
"""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence
from math import isfinite
from typing import Any

import numpy as np
from attrs import evolve

from semantic_f1_core.arrays import Floats, Ints, invert_index
from semantic_f1_core.scoring.means import MeanSums
from semantic_f1_core.scoring.metrics import Counts
from semantic_f1_core.scoring.sums import LabelSums
from semantic_f1_core.scoring.totals import Totals
from semantic_f1_score._checks import check_type, format_value
from semantic_f1_score._label_weights import LabelWeights
from semantic_f1_score._labels import to_python_scalar
from semantic_f1_score._options import Options
from semantic_f1_score._pipeline import LabeledTotals
from semantic_f1_score._records import DictRecord, get_original_label
from semantic_f1_score._running_totals import RunningTotals
from semantic_f1_score._vocabulary import LabelIndex, Vocabulary
from semantic_f1_score.similarity._similarity import SimilarityBackend

FORMAT_NAME = "semantic-f1 accumulator"
FORMAT_VERSION = 2

# These names are part of the format. They follow `Counts`, and the metrics of the options.
_COUNT_NAMES = ("predicted", "predicted_credit", "support", "true_credit")
_METRIC_NAMES = ("precision", "recall", "fstar", "f")
_MEAN_SUM_COUNT = 3


class _InvalidStateError(ValueError):
    """A state lacks a field, or has a value of the wrong type or length."""

    def __init__(self, problem: str) -> None:
        super().__init__(
            f"`state` is truncated or damaged: {problem}. Pass the whole result of "
            "`Accumulator.to_dict`."
        )


def encode_state(running: RunningTotals) -> dict[str, Any]:
    """Return the options and the sums of `running`."""
    options = running.options
    if options.backend.has_unnamed_function:
        raise ValueError(
            "The `similarity` is a function without a name, so a stored state could not identify "
            "it. Pass `name=` to `from_function`."
        )
    sums = None
    vocabulary = options.backend.vocabulary
    if running.sample_count:
        totals = _drop_unused_labels(running.compute_total(), options.backend)
        vocabulary = totals.vocabulary
        sums = _encode_sums(totals, options)
    return {
        "format": FORMAT_NAME,
        "version": FORMAT_VERSION,
        "fingerprint": options.backend.fingerprint,
        "options": _encode_options(options, vocabulary),
        "n_samples": running.sample_count,
        "sums": sums,
    }


def decode_keywords(
    state: object, backend: SimilarityBackend, weight_function: Any
) -> dict[str, Any]:
    """Validate the header of `state`, and return the keywords of its `Accumulator`."""
    check_type(state, "state", Mapping, "the dict that `Accumulator.to_dict` returns")
    assert isinstance(state, Mapping)
    if state.get("format") != FORMAT_NAME:
        raise ValueError(
            "`state` is not from `Accumulator.to_dict`: its 'format' is "
            f"{format_value(state.get('format'))}, expected {FORMAT_NAME!r}."
        )
    version = _get_field(state, "version", int)
    if version != FORMAT_VERSION:
        raise ValueError(
            f"`state` has the format version {version}, but this release reads {FORMAT_VERSION}. "
            "Upgrade to the release that stored it."
        )
    fingerprint = _get_field(state, "fingerprint", str)
    if fingerprint != backend.public_fingerprint:
        raise ValueError(
            f"`state` was computed under the fingerprint {format_value(fingerprint)}, but "
            f"`similarity` has {backend.public_fingerprint!r}. Pass the same similarity, with the "
            "same `unknown`, or None if there was none."
        )

    options = _get_field(state, "options", Mapping)
    labels = _get_field(options, "labels", list | None)
    zero_division = _get_field(options, "zero_division", str | int | float)
    return {
        "beta": _decode_number(_get_field(options, "beta", str | int | float)),
        "labels": None if labels is None else list(map(_decode_label, labels)),
        "label_weight": _decode_label_weights(options, weight_function),
        "pos_label": _decode_label(_get_field(options, "pos_label", object)),
        "zero_division": _decode_number(zero_division),
        "counting": _get_field(options, "counting", str),
        "matching": _get_field(options, "matching", str),
    }


def decode_totals(state: Mapping[str, Any], options: Options) -> RunningTotals:
    """Return the sums of `state`, whose header and options have been validated."""
    sample_count = _get_field(state, "n_samples", int)
    if sample_count < 0:
        raise _InvalidStateError(f"'n_samples' is {sample_count}")
    sums = _get_field(state, "sums", Mapping if sample_count else type(None))
    if sums is None:
        return RunningTotals(options)

    vocabulary = _decode_vocabulary(sums, options.backend.vocabulary)
    label_count = _get_field(sums, "n_labels", int)
    # Vectors have no labels, and their sums have the index 0.
    indices = _get_indices(sums, "label_index", label_count, max(vocabulary.size, 1))
    counts = Counts(*(_get_numbers(sums, name, label_count) for name in _COUNT_NAMES))

    sample_sums = {}
    for name, metric in zip(_METRIC_NAMES, options.metrics, strict=True):
        stored = _get_field(_get_field(sums, "samples", Mapping), name, Mapping)
        weighted = _get_numbers(stored, "weighted", _MEAN_SUM_COUNT)
        unweighted = _get_numbers(stored, "unweighted", _MEAN_SUM_COUNT)
        sample_sums[metric] = MeanSums(weighted[:, None], unweighted[:, None])

    totals = Totals(
        sample_sums=sample_sums,
        label_sums=LabelSums(np.zeros(label_count, np.intp), indices, counts),
        group_weights=np.array([_get_field(sums, "total_weight", int | float)], np.float64),
        is_weighted=_get_field(sums, "is_weighted", bool),
        is_multiclass=_get_field(sums, "is_multiclass", bool),
    )
    part = LabeledTotals(totals, vocabulary, _get_field(sums, "is_flat", bool))
    return RunningTotals(options, sample_count, [part])


def _drop_unused_labels(sums: LabeledTotals, backend: SimilarityBackend) -> LabeledTotals:
    """Remove the unknown labels that have no sums, such as text that is counted as a class."""
    totals, vocabulary, is_flat = sums
    if not backend.has_labels:
        return sums
    class_count = len(vocabulary.classes)
    kept_indices = np.union1d(np.arange(class_count), totals.label_sums.label)
    new_indices = invert_index(kept_indices, vocabulary.size)
    unknown_indices = {
        label: int(new_indices[index])
        for label, index in vocabulary.unknown_indices.items()
        if new_indices[index] >= 0
    }
    unknown_labels = tuple(map(vocabulary.get_label, kept_indices[class_count:].tolist()))
    vocabulary = evolve(vocabulary, unknown_labels=unknown_labels, unknown_indices=unknown_indices)
    return LabeledTotals(totals.remap_labels(new_indices), vocabulary, is_flat)


def _encode_options(options: Options, vocabulary: Vocabulary) -> dict[str, Any]:
    """Return the keywords of the accumulator. A weight function is evaluated on `vocabulary`."""
    label_weight = None
    if options.label_weight is not None:
        weights = options.label_weight.source
        if not isinstance(weights, Mapping):
            values = options.label_weight.get_weights(vocabulary, None).tolist()
            weights = dict(zip(vocabulary.labels, values, strict=True))
        label_weight = {
            "is_function": not isinstance(options.label_weight.source, Mapping),
            "labels": [_encode_label(label) for label in weights if isfinite(weights[label])],
            "weights": list(filter(isfinite, weights.values())),
        }
    return {
        "beta": _encode_number(options.f_metric.beta),
        "labels": None if options.labels is None else list(map(_encode_label, options.labels)),
        "label_weight": label_weight,
        "pos_label": _encode_label(options.pos_label),
        "zero_division": _encode_number(options.zero_division),
        "counting": options.counting,
        "matching": options.matching,
    }


def _decode_label_weights(options: Mapping[str, Any], weight_function: Any) -> Any:
    """Return the stored weights, or `weight_function` if it gives those that were stored."""
    stored = _get_field(options, "label_weight", Mapping | None)
    is_function = stored is not None and _get_field(stored, "is_function", bool)
    if is_function != (weight_function is not None):
        raise ValueError(
            "Pass `label_weight` if and only if the stored accumulator had a function as "
            "`label_weight`. The state holds any other weights itself."
        )
    if stored is None:
        return None
    labels = tuple(map(_decode_label, _get_field(stored, "labels", list)))
    weights = dict(zip(labels, _get_numbers(stored, "weights", len(labels)).tolist(), strict=True))
    if not is_function:
        return weights
    if not LabelWeights(weights).has_equal_weights(
        LabelWeights(weight_function), Vocabulary(labels)
    ):
        raise ValueError(
            "`label_weight` gives other weights than those with which `state` was computed. Pass "
            "the same function."
        )
    return weight_function


def _encode_sums(sums: LabeledTotals, options: Options) -> dict[str, Any]:
    """Return the labels and the totals of at least one sample."""
    totals, vocabulary, is_flat = sums
    columns = None
    if (
        not vocabulary.has_same_classes(options.backend.vocabulary)
        or vocabulary.has_names != options.backend.vocabulary.has_names
    ):
        columns = {
            "count": len(vocabulary.classes),
            "names": list(map(_encode_label, vocabulary.classes)) if vocabulary.has_names else None,
            "allows_unknown": bool(vocabulary.allows_unknown),
        }
    sample_sums = {
        name: {
            "weighted": totals.sample_sums[metric].weighted[:, 0].tolist(),
            "unweighted": totals.sample_sums[metric].unweighted[:, 0].tolist(),
        }
        for name, metric in zip(_METRIC_NAMES, options.metrics, strict=True)
    }
    variant_indices = {
        label: index
        for label, index in vocabulary.unknown_indices.items()
        if label != vocabulary.get_label(index)
    }
    label_counts = zip(_COUNT_NAMES, totals.label_sums.counts, strict=True)
    return {
        "columns": columns,
        "unknown_labels": list(map(_encode_label, vocabulary.unknown_labels)),
        "variants": list(map(_encode_label, variant_indices)),
        "variant_index": list(variant_indices.values()),
        "total_weight": totals.group_weights.item(),
        "is_weighted": totals.is_weighted,
        "is_multiclass": totals.is_multiclass,
        "is_flat": is_flat,
        "samples": sample_sums,
        "n_labels": len(totals.label_sums.label),
        "label_index": totals.label_sums.label.tolist(),
        **{name: values.tolist() for name, values in label_counts},
    }


def _decode_vocabulary(sums: Mapping[str, Any], vocabulary: Vocabulary) -> Vocabulary:
    """Return the `vocabulary` of the similarity, with the stored columns and unknown labels."""
    columns = _get_field(sums, "columns", Mapping | None)
    if columns is not None:
        count = _get_field(columns, "count", int)
        names = _get_field(columns, "names", list | None)
        classes = tuple(range(count) if names is None else map(_decode_label, names))
        if len(classes) != count:
            raise _InvalidStateError(f"'names' has {len(classes)} items, expected {count}")
        vocabulary = evolve(
            vocabulary,
            classes=classes,
            has_names=names is not None,
            allows_unknown=_get_field(columns, "allows_unknown", bool),
            class_index=LabelIndex(classes),
        )

    unknown_labels = tuple(map(_decode_label, _get_field(sums, "unknown_labels", list)))
    indices = {label: index for index, label in enumerate(unknown_labels, len(vocabulary.classes))}
    variants = list(map(_decode_label, _get_field(sums, "variants", list)))
    label_count = len(vocabulary.classes) + len(unknown_labels)
    variant_indices = _get_indices(sums, "variant_index", len(variants), label_count)
    indices.update(zip(variants, variant_indices.tolist(), strict=True))
    return evolve(vocabulary, unknown_labels=unknown_labels, unknown_indices=indices)


def _encode_label(label: object) -> Any:
    """Return a label as a JSON value: a tuple as a list, and a record as an object."""
    label = to_python_scalar(get_original_label(label))
    if isinstance(label, tuple | list | np.ndarray):
        return list(map(_encode_label, label))
    if isinstance(label, Mapping) and all(isinstance(name, str) for name in label):
        return {name: _encode_label(value) for name, value in label.items()}
    if isinstance(label, str | int | None) or (isinstance(label, float) and isfinite(label)):
        return label
    raise TypeError(
        f"The label {format_value(label)} is a {type(label).__name__}, which JSON cannot hold. Use "
        "strings, numbers, or lists and dicts of them as labels, or pass `class_key` to "
        "`from_function`."
    )


def _decode_label(value: Any) -> Hashable:
    """Return the label that `_encode_label` converted to `value`."""
    if isinstance(value, list):
        return tuple(map(_decode_label, value))
    if isinstance(value, Mapping):
        return DictRecord({name: _decode_label(field) for name, field in value.items()})
    label: Hashable = value
    return label


def _encode_number(value: float | str) -> float | str:
    """Return NaN and infinity, which JSON lacks, as strings."""
    return value if isinstance(value, str) or isfinite(value) else str(value)


def _decode_number(value: float | str) -> float | str:
    """Return the value that `_encode_number` converted to `value`."""
    return float(value) if value in ("nan", "inf") else value


def _get_field(fields: Mapping[str, Any], name: str, expected_type: Any) -> Any:
    """Return `fields[name]` if it exists and has `expected_type`."""
    if name not in fields:
        raise _InvalidStateError(f"{name!r} is missing")
    if not isinstance(fields[name], expected_type):
        raise _InvalidStateError(f"{name!r} is {format_value(fields[name])}")
    return fields[name]


def _get_indices(fields: Mapping[str, Any], name: str, length: int, label_count: int) -> Ints:
    """Return `fields[name]` as an array if it has `length` integers below `label_count`."""
    numbers = _get_numbers(fields, name, length)
    is_invalid = (numbers >= label_count) | (numbers % 1 != 0)
    if is_invalid.any():
        invalid_index = numbers[is_invalid][0]
        raise _InvalidStateError(
            f"{name!r} has {invalid_index:g}, but there are {label_count} labels"
        )
    return numbers.astype(np.intp)


def _get_numbers(fields: Mapping[str, Any], name: str, length: int) -> Floats:
    """Return `fields[name]` as an array if it has `length` finite, non-negative numbers."""
    values: Sequence[object] = _get_field(fields, name, list)
    if len(values) != length:
        raise _InvalidStateError(f"{name!r} has {len(values)} numbers, expected {length}")
    for value in values:
        if not (isinstance(value, int | float) and isfinite(value) and value >= 0):
            raise _InvalidStateError(f"{name!r} has {format_value(value)}")
    return np.array(values, np.float64)
