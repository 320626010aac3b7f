"""Validation of plain arguments, and the package's warnings."""

from __future__ import annotations

import inspect
import reprlib
import warnings
from collections.abc import Iterable, Mapping
from enum import Enum
from math import inf
from numbers import Integral, Real
from typing import Any, Final, TypeVar

import numpy as np

from semantic_f1_core.arrays import Array
from semantic_f1_score._libraries import is_library_instance, to_numpy

Value = TypeVar("Value")

_SHORT_REPR = reprlib.Repr()
_SHORT_REPR.maxstring = 80
_SHORT_REPR.maxother = 80


class UndefinedMetricWarning(UserWarning):
    """A score was 0 / 0, and `zero_division` was left at `"warn"`."""


class Unset(Enum):
    """Type of `UNSET`, the default that distinguishes an omitted argument from None."""

    UNSET = "unset"

    def __repr__(self) -> str:
        return "<unset>"


UNSET: Final = Unset.UNSET


def warn_user(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue a warning that points at the first stack frame outside this package."""
    frame = inspect.currentframe()
    stack_level = 1
    while frame and frame.f_globals.get("__name__", "").startswith("semantic_f1_score"):
        frame = frame.f_back
        stack_level += 1
    warnings.warn(message, category, stacklevel=stack_level)


def format_value(value: object) -> str:
    """Return a short `repr` of `value` for a message, without numpy's type names."""
    if isinstance(value, np.generic):
        value = value.item()
    return _SHORT_REPR.repr(value)


def check_choice(value: Value, name: str, choices: Iterable[object]) -> Value:
    """Return `value` if it is one of `choices`, which are strings or None."""
    if not (isinstance(value, str | None) and value in choices):
        expected = ", ".join(map(repr, choices))
        raise ValueError(f"`{name}` must be one of {expected}, got {format_value(value)}.")
    return value


def check_real(value: object, name: str, low: float = -inf, high: float = inf) -> float:
    """Return `value` as a float if it is a number from `low` to `high`."""
    if not isinstance(value, float | int | Real):
        raise TypeError(f"`{name}` must be a number, got {format_value(value)}.")
    if not low <= float(value) <= high:
        raise ValueError(
            f"`{name}` must be a number from {low:g} to {high:g}, got {format_value(value)}."
        )
    return float(value)


def check_integer(value: object, name: str, low: int = 1, high: int = 10**9) -> int:
    """Return `value` as an int if it is an integer from `low` to `high`."""
    if not isinstance(value, Integral) or isinstance(value, bool):
        raise TypeError(f"`{name}` must be an integer, got {format_value(value)}.")
    if not low <= int(value) <= high:
        raise ValueError(f"`{name}` must be from {low} to {high:,}, got {value}.")
    return int(value)


def check_bool(value: object, name: str) -> bool:
    """Return `value` as a bool if it is a boolean or an integer."""
    return bool(check_type(value, name, int | np.bool_, "True or False"))


def check_type(value: Value, name: str, expected_type: Any, description: str = "") -> Value:
    """Return `value` if it has `expected_type`. `description` replaces the type's name."""
    if not isinstance(value, expected_type):
        expected = description or f"of type {expected_type.__name__}"
        raise TypeError(f"`{name}` must be {expected}, got {format_value(value)}.")
    return value


def check_rng(rng: Any) -> np.random.Generator:
    """Return the generator for a seed, a generator or None."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise ValueError(
            f"`rng` must be a non-negative seed or a Generator, got {format_value(rng)}."
        ) from None


def resolve_alias(
    name: str,
    value: Value | Unset,
    alias_name: str,
    alias_value: Value | Unset,
    *,
    default: Value | Unset = UNSET,
) -> Value:
    """Return whichever of `value` and `alias_value` was passed, or else `default`.

    Raises `TypeError` if both were passed, or if neither was and there is no `default`.
    """
    if value is not UNSET and alias_value is not UNSET:
        raise TypeError(f"`{alias_name}` is an alias of `{name}`; give only one.")
    for candidate in value, alias_value, default:
        if candidate is not UNSET:
            return candidate
    raise TypeError(f"Missing required argument `{name}` (or its alias `{alias_name}`).")


def to_list(values: object, name: str) -> list[Any]:
    """Return the items of an ordered collection as Python objects."""
    for method_name in ("tolist", "to_pylist", "to_list"):
        if hasattr(values, method_name):
            values = getattr(values, method_name)()
            break
    is_unordered = isinstance(values, set | frozenset | Mapping) or hasattr(values, "columns")
    if is_unordered or isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise TypeError(
            f"`{name}` must be a list or another ordered collection, got {format_value(values)}."
        )
    return list(values)


def series_to_dict(values: Any) -> Any:
    """Return a pandas Series as a dict by index, and any other object unchanged."""
    if not is_library_instance(values, "pandas", "Series"):
        return values
    duplicates = values.index[values.index.duplicated()]
    if len(duplicates):
        raise ValueError(
            f"The index of a Series contains {format_value(duplicates[0])} more than once, so it "
            "cannot be used as a dict. Remove the duplicates."
        )
    return values.to_dict()


def to_float_array(values: object, name: str) -> Array:
    """Return `values` as a floating-point array. Floats keep their dtype."""
    try:
        array = to_numpy(values)
        if array.dtype.kind in "cmMV":
            raise TypeError(f"its dtype is {array.dtype}")
        if array.dtype.kind == "f":
            return array
        return array.astype(np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(
            f"`{name}` must contain only numbers, in rows of equal length: {error}"
        ) from None
