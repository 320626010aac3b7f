"""Which values are labels, and when two values are variants of one label.

Variants differ in case, whitespace, character width or Unicode composition. A number and its text
are variants too: 7 equals "007", although "7" and "007" are different labels.
"""

from __future__ import annotations

import re
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from itertools import combinations
from typing import Any, TypeAlias, TypeVar, cast
from unicodedata import normalize

import numpy as np

from semantic_f1_score._checks import format_value, to_list
from semantic_f1_score._libraries import is_library_instance

Result = TypeVar("Result")

Locator: TypeAlias = Callable[[int], str]
"""Describes where the value at an index occurs, as the subject of an error message."""

BOOLEAN_TEXTS = {"true": 1, "false": 0}
NULL_REASON = (
    "is null. Use [] for a sample without labels, as `fill_null([])` does in polars, or drop the "
    "sample. Remove nulls from the lists"
)

_INTEGER_TEXT = re.compile(r"-?[0-9]{1,30}")
_BINARY_TEXT = re.compile(r"\s*(?:[01](?:\.0*)?|true|false)\s*", re.I)
_BLANK_OR_INTEGER_ITEM = re.compile(r"\0[-0-9\s]*\0")
_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in range(0x21, 0x7F)}
_IRREGULAR_WHITESPACE = re.compile(r"\s(?:\s|\0|(?<=\0\s))|[\t\n]")
# difflib takes quadratic time per comparison, so a suggestion considers few, short labels.
_SUGGESTION_NEIGHBOURS = 100
_MAX_QUERY_LENGTH = 80
_MAX_CANDIDATE_LENGTH = 200


class InvalidLabelError(ValueError):
    """Why a value is invalid, as a clause that starts with a verb. `map_values` adds where."""


def map_values(function: Callable[[Any], Result], values: Any, locate: Locator) -> list[Result]:
    """Apply `function` to each value, and add the location to an `InvalidLabelError`."""
    results: list[Result] = []
    try:
        results.extend(map(function, values))
    except InvalidLabelError as error:
        index = len(results)
        raise ValueError(
            f"{locate(index)} contains {format_value(values[index])}, which {error}."
        ) from None
    return results


def to_python_scalar(value: Any) -> Any:
    """Unwrap a numpy, Arrow or torch scalar. Return any other value unchanged."""
    if hasattr(value, "as_py"):
        return value.as_py()
    is_scalar = getattr(value, "ndim", None) == 0 and not isinstance(value, np.datetime64)
    if is_scalar and hasattr(value, "item"):
        return value.item()
    return value


def get_scalar_types(values: Sequence[object]) -> set[type]:
    """Return the Python types of `values`, unwrapping one value of each type."""
    examples = dict(zip(map(type, values), values, strict=True))
    return {type(to_python_scalar(value)) for value in examples.values()}


def is_null(value: object) -> bool:
    """Return whether `value` is None, NaN, or pandas' NA or NaT."""
    if isinstance(value, float | np.floating):
        return bool(value != value)
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def is_blank(value: object) -> bool:
    """Return whether `value` is null or a string of only whitespace."""
    if isinstance(value, str):
        return not value.strip()
    return is_null(value)


def is_hashable(value: object) -> bool:
    """Return whether `value` and everything that it contains can be hashed."""
    try:
        hash(value)
    except TypeError:
        return False
    return True


def is_binary_value(value: object) -> bool:
    """Return whether `value` is 0 or 1, as a number, a boolean or text."""
    if isinstance(value, str):
        return _BINARY_TEXT.fullmatch(value) is not None
    value = to_python_scalar(value)
    return isinstance(value, int | float) and value in (0, 1)


def parse_integer(value: object) -> int | None:
    """Return the integer that a number equals or a string spells, or None."""
    if isinstance(value, str):
        return int(value) if _INTEGER_TEXT.fullmatch(value) else None
    if isinstance(value, int) or (isinstance(value, float) and value.is_integer()):
        return int(value)
    return None


def to_label(value: object) -> Hashable:
    """Return `value` as a Python label. Raise `InvalidLabelError` if it cannot be one."""
    if type(value) is int or (type(value) is str and value.strip()):
        return value
    label: Hashable = to_python_scalar(value)
    if is_null(label):
        raise InvalidLabelError(NULL_REASON)
    if is_blank(label):
        raise InvalidLabelError(
            "is blank. Remove it. If a whole cell of text is blank, `from_text` reads it as no "
            "labels"
        )
    if not is_hashable(label):
        raise InvalidLabelError(
            "is not hashable, so it cannot be a label. Convert it to a string or a tuple"
        )
    return label


def are_normalized_labels(values: Collection[Any]) -> bool:
    """Return whether `values` are all non-negative ints, or all ASCII names.

    Such values are valid labels as they are, so checks of each value can be skipped.
    """
    value_types = set(map(type, values))
    if value_types == {int}:
        return bool(min(values) >= 0)
    if value_types == {str}:
        joined = "\0".join(["", *values, ""])
        return joined.isascii() and not _BLANK_OR_INTEGER_ITEM.search(joined)
    return False


def check_label_list(labels: object, name: str = "labels") -> tuple[Hashable, ...]:
    """Return `labels` as a non-empty tuple without blanks or duplicates.

    A dict from the IDs 0 to n - 1 to names, or from names to those IDs, gives the names. A
    categorical dtype gives its categories.
    """
    if isinstance(labels, Mapping):
        labels = _list_names_in_id_order(labels)
    is_pandas_dtype = is_library_instance(labels, "pandas", "CategoricalDtype")
    if is_pandas_dtype or is_library_instance(labels, "polars", "Enum"):
        labels = cast(Any, labels).categories
    items = to_list(labels, name)
    if not are_normalized_labels(items):
        items = [to_python_scalar(label) for label in items]
        for index, label in enumerate(items):
            if is_blank(label) or not is_hashable(label):
                raise ValueError(
                    f"`{name}[{index}]` is {format_value(label)}, which is not a label. Expected "
                    "a hashable value that is not blank."
                )
    return check_unique(items, name)


def check_unique(labels: Sequence[Hashable], name: str) -> tuple[Hashable, ...]:
    """Return `labels` as a tuple if there is at least one and none is repeated."""
    if not labels:
        raise ValueError(f"`{name}` is empty. Expected at least one label.")
    if len(set(labels)) < len(labels):
        duplicate = next(label for label, count in Counter(labels).items() if count > 1)
        raise ValueError(
            f"`{name}` contains {format_value(duplicate)} more than once. Remove the duplicates."
        )
    return tuple(labels)


def sort_labels(labels: Iterable[Any]) -> list[Any]:
    """Sort labels. Labels that cannot be compared are sorted by type name and `repr`."""
    labels = list(labels)
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=lambda label: (type(label).__name__, repr(label)))


def normalize_text(text: str) -> str:
    """Return `text` case-folded, composed, in ASCII width and with single spaces."""
    if not text.isascii():
        text = normalize("NFC", text).translate(_FULL_WIDTH_TO_ASCII)
    return " ".join(text.casefold().split())


def get_variant_key(label: Hashable) -> Hashable:
    """Return a key that all variants of `label` share. Other labels may share it too."""
    if not isinstance(label, str):
        return label
    text = normalize_text(label)
    integer = parse_integer(text)
    return text if integer is None else integer


def are_variants(first: Hashable, second: Hashable) -> bool:
    """Return whether two values are variants of one label."""
    if isinstance(first, str) and isinstance(second, str):
        return normalize_text(first) == normalize_text(second)
    return get_variant_key(first) == get_variant_key(second)


def group_by_variant_key(labels: Iterable[Hashable]) -> dict[Hashable, list[Hashable]]:
    """Return the labels that have each variant key."""
    groups = defaultdict[Hashable, list[Hashable]](list)
    for label in labels:
        groups[get_variant_key(label)].append(label)
    return dict(groups)


def find_variant_pairs(labels: Sequence[Hashable]) -> Iterator[tuple[Any, Any]]:
    """Yield each pair of the distinct `labels` that are variants of one label."""
    if _has_no_variants_fast(labels):
        return
    for group in group_by_variant_key(labels).values():
        for first, second in combinations(group, 2):
            if are_variants(first, second):
                yield first, second


def find_integer_aliases(labels: Sequence[Hashable]) -> dict[Hashable, Hashable]:
    """Map each number and its text among the distinct `labels` to the integer.

    A number that several texts spell, such as 7 beside "7" and "007", is left out.
    """
    aliases: dict[Hashable, Hashable] = {}
    for number, texts in _find_texts_by_number(labels).items():
        if len(texts) == 1:
            aliases[number] = parse_integer(number)
            aliases[texts[0]] = parse_integer(number)
    return aliases


def check_integer_aliases(labels: Sequence[Hashable]) -> None:
    """Raise ValueError if several texts among the distinct `labels` spell one of its numbers."""
    for number, texts in _find_texts_by_number(labels).items():
        if len(texts) > 1:
            raise ValueError(
                f"The labels {format_value([number, *texts[:2]])} may be one label or several, "
                "because the number equals both strings. Convert all labels to strings."
            )


def find_text_aliases(labels: Iterable[Hashable]) -> dict[Hashable, Hashable]:
    """Map each string among `labels` to the first one that is a variant of it."""
    first_variants: dict[str, str] = {}
    return {
        label: first_variants.setdefault(normalize_text(label), label)
        for label in labels
        if isinstance(label, str)
    }


def format_suggestion(label: object, known_labels: Iterable[object]) -> str:
    """Return a sentence, with a leading space, that names the closest known label, or ''."""
    known_labels = list(known_labels)
    texts = [str(known).lower() for known in known_labels]
    query = str(label).strip().lower()[:_MAX_QUERY_LENGTH]
    candidates = texts
    if len(texts) > 10 * _SUGGESTION_NEIGHBOURS:
        # A typo leaves either the start or the end of a label intact.
        sorted_texts = sorted(texts)
        index = bisect(sorted_texts, query)
        start = max(index - _SUGGESTION_NEIGHBOURS, 0)
        suffix = query[len(query) // 2 :]
        same_suffix = [text for text in texts if text.endswith(suffix)]
        candidates = sorted_texts[start : index + _SUGGESTION_NEIGHBOURS]
        candidates += same_suffix[: 2 * _SUGGESTION_NEIGHBOURS]

    short_candidates = [text for text in candidates if len(text) < _MAX_CANDIDATE_LENGTH]
    matches = get_close_matches(query, short_candidates, n=1)
    if not matches:
        return ""
    return f" The closest known label is {format_value(known_labels[texts.index(matches[0])])}."


def _find_texts_by_number(labels: Sequence[Hashable]) -> dict[Hashable, list[str]]:
    """Return the strings among `labels` that spell each number among `labels`."""
    texts_by_number: dict[Hashable, list[str]] = {}
    if len(set(map(type, labels))) < 2:
        return texts_by_number
    for pair in find_variant_pairs(labels):
        number, text = sorted(pair, key=lambda label: isinstance(label, str))
        if not isinstance(number, str):
            texts_by_number.setdefault(number, []).append(text)
    return texts_by_number


def _has_no_variants_fast(labels: Sequence[Any]) -> bool:
    """Return whether a fast test shows that `labels` has no variants, as most vocabularies do."""
    label_types = set(map(type, labels))
    if len(label_types) != 1:
        return False
    if label_types != {str}:
        return True
    joined = "\0".join(["", *labels, ""])
    has_one_case = joined in (joined.lower(), joined.upper())
    return joined.isascii() and has_one_case and not _IRREGULAR_WHITESPACE.search(joined)


def _list_names_in_id_order(mapping: Mapping[Any, Any]) -> object:
    """Return the names of an `id2label` or `label2id` dict in ID order, or else `mapping`."""
    keys = list(mapping)
    values = list(mapping.values())
    for ids, names in [(keys, values), (values, keys)]:
        integer_ids = [parse_integer(to_python_scalar(value)) for value in ids]
        name_by_id = dict(zip(integer_ids, names, strict=True))
        if name_by_id.keys() == set(range(len(mapping))):
            return [name_by_id[index] for index in range(len(mapping))]
    return mapping
