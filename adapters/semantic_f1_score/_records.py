"""Records as labels: dicts, lists and dataclasses, made hashable and equal by value."""

from __future__ import annotations

import dataclasses
from collections.abc import Hashable, Mapping, Set
from typing import Any, cast

import attrs

from semantic_f1_score._checks import format_value
from semantic_f1_score._labels import (
    check_label_list,
    get_scalar_types,
    is_hashable,
    is_null,
    to_python_scalar,
)

# Values of these types are their own key. A float is not, because it may be NaN.
_KEY_TYPES = frozenset({str, int, bool})


class Record:
    """An unhashable label, with a hash and an equality that follow its content.

    Attributes
    ----------
    value : object
        The label as the user passed it.
    key : hashable
        The result of `compute_value_key`.
    """

    def __init__(self, value: Any) -> None:
        self.value = value
        self.key = compute_value_key(value)
        self._hash = hash(self.key)

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return self.key == compute_value_key(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return repr(self.value)

    def __reduce__(self) -> tuple[type[Record], tuple[object]]:
        # The hash of a string differs between processes, so it is computed again.
        return type(self), (self.value,)


class DictRecord(Record, dict[Any, Any]):  # type: ignore[misc]
    """A record that is still a dict in tables and frames."""

    def __init__(self, value: Mapping[Any, Any]) -> None:
        super().__init__(value)
        self.update(value)


class ListRecord(Record, list[Any]):  # type: ignore[misc]
    """A record that is still a list in tables and frames."""

    def __init__(self, value: list[Any]) -> None:
        super().__init__(value)
        self.extend(value)


def to_hashable_label(value: Any) -> Hashable:
    """Return `value` if it is hashable and equal by value, or else a `Record` of it."""
    if isinstance(value, Record):
        return value
    if isinstance(value, dict):
        return DictRecord(value)
    if isinstance(value, list):
        return ListRecord(value)
    if not is_hashable(value):
        return Record(value)
    is_compared_by_identity = cast(Any, type(value)).__eq__ is object.__eq__
    if is_compared_by_identity and dataclasses.is_dataclass(value):
        return Record(value)
    label: Hashable = value
    return label


def get_original_label(label: object) -> Any:
    """Return the value that `to_hashable_label` converted to `label`."""
    return label.value if isinstance(label, Record) else label


def check_record_label_list(labels: object) -> tuple[Hashable, ...]:
    """Validate a `labels` argument as `check_label_list` does, but accept records too."""
    if isinstance(labels, list | tuple):
        labels = list(map(to_hashable_label, labels))
    return check_label_list(labels)


def is_record_type(label_type: type) -> bool:
    """Return whether labels of this type have several fields, so that few of them are equal."""
    return issubclass(label_type, Record | tuple) or dataclasses.is_dataclass(label_type)


def compute_value_key(value: Any) -> Hashable:
    """Return nested tuples and frozensets that are equal for labels with equal content.

    The key is the same for what JSON, Parquet and frames make of one record. So lists, tuples and
    arrays are interchangeable, the order of fields is ignored, and a null field equals a missing
    one. Objects of different classes have different keys.
    """
    if type(value) in _KEY_TYPES:
        key: Hashable = value
        return key
    if isinstance(value, Record):
        return value.key
    if isinstance(value, Mapping):
        return "dict", _compute_field_keys(value)
    if isinstance(value, list | tuple):
        return tuple(map(compute_value_key, value))
    if isinstance(value, Set):
        return frozenset(map(compute_value_key, value))
    if getattr(value, "ndim", 0):
        return compute_value_key(value.tolist())
    fields = _get_object_fields(value)
    if fields is not None:
        return f"object {type(value).__qualname__}", _compute_field_keys(fields)
    key = to_python_scalar(value)
    return None if is_null(key) else key


def describe_record_as_invalid(value: object) -> str:
    """Return why an unhashable `value` is no label here, as a clause that starts with a verb."""
    reason = (
        f"is not hashable. A {type(value).__name__} can be a label, such as an entity or a tool "
        "call, only under `similarity.from_function`"
    )
    items = list(value.values()) if isinstance(value, Mapping) else value
    if isinstance(items, list) and float in get_scalar_types(items):
        reason += ". For labels with their scores, use `from_scores(...)`"
    return reason


def _compute_field_keys(fields: Mapping[Any, Any]) -> frozenset[tuple[Hashable, Hashable]]:
    """Return the name and the key of each field that is not null."""
    if _KEY_TYPES.issuperset(map(type, fields.values())):
        return frozenset(fields.items())
    keys = zip(fields, map(compute_value_key, fields.values()), strict=True)
    return frozenset((name, key) for name, key in keys if key is not None)


def _get_object_fields(value: Any) -> Mapping[str, Any] | None:
    """Return the fields of a dataclass or an unhashable object, or None for any other value."""
    if dataclasses.is_dataclass(type(value)):
        names = [field.name for field in dataclasses.fields(value) if field.compare]
    elif attrs.has(type(value)):
        names = [field.name for field in attrs.fields(type(value)) if field.eq]
    elif is_hashable(value):
        return None
    elif hasattr(value, "__dict__"):
        names = list(vars(value))
    else:
        raise TypeError(
            f"A label contains {format_value(value)}, a {type(value).__name__} that cannot be "
            "compared by value. Convert it to a string, a number, a list or a dict."
        )
    return {name: getattr(value, name) for name in names}
