"""Detect a string that would be scored as one label, but is several labels joined together."""

from __future__ import annotations

import re
from collections.abc import Iterator

from semantic_f1_score._checks import format_value, warn_user
from semantic_f1_score._containers.column import LabelColumn
from semantic_f1_score._labels import parse_integer
from semantic_f1_score._vocabulary import EncoderVocabulary, OpenVocabulary, Vocabulary
from semantic_f1_score.inputs._text_parser import is_printed_collection, split_and_strip

_FLAT_DELIMITERS = ",;|\t"
# These are the Chinese, Japanese and Arabic commas. A space may surround any other delimiter.
_TEXT_DELIMITERS = ";|\t\n\uff0c\uff1b\u3001\u060c/+& "
# These rarely occur within a label, so `from_text` requires `sep` wherever they do.
_CERTAIN_DELIMITER = re.compile(r"[;|\t\n]")
_SPACED_INTEGERS = re.compile(r"\d+(?: \d+)+")
_QUOTED_COLLECTION = re.compile(r"""[{(]\s*['"].*['"]\s*,?\s*[})]""", re.S)


def check_strings_not_joined_labels(column: LabelColumn, vocabulary: Vocabulary) -> None:
    """Raise ValueError if one label per sample includes joined labels or a printed list.

    `vocabulary` has all labels of the call. An encoder or a function may score any string.
    """
    if isinstance(vocabulary, OpenVocabulary):
        return
    for code, text in _iter_unknown_strings(column, vocabulary, _FLAT_DELIMITERS + "[{("):
        if _is_printed_list(text):
            fix = f"`from_text({column.name})`"
        else:
            delimiter = _find_delimiter(text, _FLAT_DELIMITERS, vocabulary)
            if delimiter is None:
                continue
            fix = f"`from_text({column.name}, sep={delimiter!r})`"
        raise ValueError(
            f"{column.locate_category(code)} is {format_value(text)}, which looks like several "
            f"labels. Pass {fix}. If it is one label, pass each sample as a list."
        )


def check_default_delimiter(column: LabelColumn, vocabulary: Vocabulary) -> None:
    """Raise ValueError if text that was split at commas seems to use another delimiter."""
    for code, text in _iter_unknown_strings(column, vocabulary, _TEXT_DELIMITERS):
        certain_match = _CERTAIN_DELIMITER.search(text)
        if certain_match:
            delimiter: str | None = certain_match[0]
        elif isinstance(vocabulary, OpenVocabulary):
            continue
        elif _SPACED_INTEGERS.fullmatch(text):
            delimiter = " "
        else:
            delimiter = _find_delimiter(text, _TEXT_DELIMITERS, vocabulary)
        if delimiter is not None:
            raise ValueError(
                f"{column.locate_category(code)} contains {format_value(text)}, which looks like "
                f"several labels. Pass `from_text({column.name}, sep={delimiter!r})`. If it is "
                "one label, pass `sep=','`."
            )


def warn_about_delimiters(columns: list[LabelColumn], vocabulary: Vocabulary) -> None:
    """Warn once if an encoder gets one label per sample, and one contains ; or |."""
    if not isinstance(vocabulary, EncoderVocabulary):
        return
    for column in columns:
        for code, text in _iter_unknown_strings(column, vocabulary, ";|"):
            delimiter = ";" if ";" in text else "|"
            warn_user(
                f"{column.locate_category(code)} is {format_value(text)}, which is encoded as one "
                f"label. If it is several, pass `from_text({column.name}, sep={delimiter!r})`."
            )
            return


def _iter_unknown_strings(
    column: LabelColumn, vocabulary: Vocabulary, characters: str
) -> Iterator[tuple[int, str]]:
    """Yield each category, with its code, that contains one of `characters` and is no class."""
    search = re.compile(f"[{re.escape(characters)}]").search
    for code, text in enumerate(column.categories):
        if isinstance(text, str) and search(text) and vocabulary.find_class(text) is None:
            yield code, text


def _is_printed_list(text: str) -> bool:
    """Return whether `text` is a printed list, or a printed set or tuple of strings."""
    text = text.strip()
    if text.startswith("[") and text.endswith("]"):
        return "," in text or is_printed_collection(text)
    return _QUOTED_COLLECTION.fullmatch(text) is not None


def _find_delimiter(text: str, delimiters: str, vocabulary: Vocabulary) -> str | None:
    """Return the first of `delimiters` that splits `text` into labels of `vocabulary`.

    All parts must be labels. For , ; and | without a space beside them, one is enough.
    """
    for delimiter in delimiters:
        parts = split_and_strip(text, delimiter) if delimiter in text else []
        if len(parts) < 2:
            continue
        are_labels = [_is_label(part, vocabulary) for part in parts]
        has_spaces = f" {delimiter}" in text or f"{delimiter} " in text
        if all(are_labels) or (any(are_labels) and delimiter in ",;|" and not has_spaces):
            return delimiter
    return None


def _is_label(text: str, vocabulary: Vocabulary) -> bool:
    """Return whether `text`, or the integer that it spells, is a label of `vocabulary`."""
    integer = parse_integer(text)
    if text in vocabulary.unknown_indices or integer in vocabulary.unknown_indices:
        return True
    return vocabulary.find_class(text if integer is None else integer) is not None
