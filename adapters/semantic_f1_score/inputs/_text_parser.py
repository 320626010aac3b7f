"""Parse one text cell: delimited labels, or one flat list as a program prints it."""

from __future__ import annotations

import ast
import json
import re
from collections.abc import Callable, Container
from typing import Any

from semantic_f1_score._labels import BOOLEAN_TEXTS, InvalidLabelError, parse_integer

_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:true|false)"
_SCALAR = rf"(?:{_STRING}|{_NUMBER})"
_LITERAL = rf"(?:np\.\w+\({_SCALAR}\)|np\.(?:True|False)_|{_SCALAR})"
_LITERAL_LIST = re.compile(rf"\s*(?:{_LITERAL}(?:(?:\s*,\s*|\s+){_LITERAL})*+\s*,?\s*)?", re.S)
_LITERAL_TOKEN = re.compile(rf"(?:np\.\w+\(|np\.)?(?:({_STRING})|({_NUMBER}))", re.S)
_SIMPLE_STRING_LIST = re.compile(r"""\[(?:(['"])[^'"\\]*\1(?:, ?\1[^'"\\]*\1)*+)\]""")
_CONSTRUCTOR_CALL = re.compile(
    r"(?:frozenset|set|array|tensor)\((.*?)(?:,\s*dtype=[^,()]+)?\)", re.S
)
_BRACKETS = re.compile(r"\[(.*)\]|\{(.*)\}|\((.*)\)", re.S)
_QUOTED_IN_BRACKETS = re.compile(r"""[\[{(]\s*['"].*['"]\s*,?\s*[\]})]""", re.S)
_UNQUOTED_WORDS = re.compile(r"""[^\[\]{}()<>:="`]*""")
_UNPAIRED_QUOTE = re.compile(r"(^|[\s,])b?'|'($|[\s,])")
# What remains of a list or a record in a cell that was split at its commas.
_SYNTAX_FRAGMENT = re.compile(
    r"""```|[\[{(]\s*['"]|:\s*[\[{]|^[\[{].*[\]}]\W*$|^"|^'.*'$|\[[^\]]*$|\{[^}]*$|^[^\[{]*[\]}]""",
    re.S,
)
_NULL_WORDS = {"none", "null", "nan", "<na>"}


def parse_cell(
    cell: str, delimiter: str, classes: Container[Any], splits_lines: bool = False
) -> list[Any]:
    """Return the labels in `cell`. Those in `classes` may contain any character.

    With `splits_lines`, a line break outside a printed list is a delimiter too.
    """
    if cell in classes:
        return [cell]
    text = cell.strip()
    simple_list = _SIMPLE_STRING_LIST.fullmatch(text)
    if simple_list:
        quote = simple_list[1]
        return text.split(quote)[1::2]
    parts = split_and_strip(text, delimiter)
    if all(map(classes.__contains__, parts)):
        return parts

    content = _get_bracket_content(text)
    if content is not None:
        literals = _parse_literals(content, delimiter)
        if literals is None:
            return _parse_unquoted_list(content, delimiter, classes)
        return literals
    if text[0] in "'\"":
        literals = _parse_literals(text, delimiter)
        if literals is not None:
            return literals

    if splits_lines:
        parts = split_and_strip(text.replace("\n", delimiter), delimiter)
    _check_no_list_fragments(text, parts, classes)
    return parts


def _check_no_list_fragments(text: str, parts: list[str], classes: Container[Any]) -> None:
    """Raise `InvalidLabelError` if splitting `text` into `parts` has divided a list or a quote."""
    has_paired_parentheses = text.count("(") == text.count(")")
    for part in parts:
        is_split_in_parentheses = has_paired_parentheses and part.count("(") > part.count(")")
        if part not in classes and (is_split_in_parentheses or _SYNTAX_FRAGMENT.search(part)):
            raise InvalidLabelError(
                "is neither delimited labels nor one whole list: it has text around a list, or "
                "brackets or quotes that do not pair up. Extract the list first"
            )


def parse_printed_value(text: str, classes: Container[Any]) -> object:
    """Return the list or set that `str` printed as `text`, or else `text` itself."""
    if text in classes:
        return text
    content = _get_bracket_content(text)
    values = None if content is None else _parse_literals(content, ",", _parse_integer_or_boolean)
    if values is None:
        if is_printed_collection(text):
            raise InvalidLabelError(
                "is not a flat list of names or integers. Parse it into one first"
            )
        return text
    if text.endswith(("}", "})", "set()")):
        return set(values)
    return values


def is_printed_collection(text: str) -> bool:
    """Return whether `text` is or contains a printed collection, unlike "[UNK]" or "(other)"."""
    content = _get_bracket_content(text.strip())
    if content is None:
        return _QUOTED_IN_BRACKETS.search(text) is not None
    if text.lstrip()[0] == "(" and content.strip() and "," not in content:
        return False
    has_null = not _NULL_WORDS.isdisjoint(re.findall(r"\w+", content.lower()))
    if has_null or not _UNQUOTED_WORDS.fullmatch(content):
        return True
    return _LITERAL_LIST.fullmatch(content) is not None or "..." in content or "'" in content


def split_and_strip(text: str, delimiter: str) -> list[str]:
    """Return the non-empty parts of `text`, without outer whitespace."""
    return list(filter(None, map(str.strip, text.split(delimiter))))


def _get_bracket_content(text: str) -> str | None:
    """Return the text between the outer brackets of a printed collection, or None."""
    call = _CONSTRUCTOR_CALL.fullmatch(text)
    if call:
        text = call[1] or "[]"
    brackets = _BRACKETS.fullmatch(text)
    if brackets is None:
        return None
    content = brackets[brackets.lastindex or 0]
    closes_early = text[0] == "(" and re.match(r"[^('\"]*\)", content)  # As in "(a) or (b)".
    return None if closes_early else content


def _parse_literals(
    content: str, delimiter: str, parse_number: Callable[[str], object] = str
) -> list[Any] | None:
    """Return the items of a list of only strings and numbers, or None.

    By default numbers stay text, because `007` may be a label.
    """
    if delimiter != "," and delimiter.strip():
        string_or_delimiter = rf"({_STRING})|{re.escape(delimiter)}"
        content = re.sub(string_or_delimiter, lambda match: match[1] or ",", content)
    if not _LITERAL_LIST.fullmatch(content):
        return None
    tokens = _LITERAL_TOKEN.findall(content)
    return [
        _parse_string_literal(string) if string else parse_number(number)
        for string, number in tokens
    ]


def _parse_unquoted_list(content: str, delimiter: str, classes: Container[Any]) -> list[str]:
    """Return the items of a list that quotes only some of them, such as `['x, y', b]`."""
    if delimiter not in content or not delimiter.strip():
        delimiter = ","
    items = re.findall(rf"\s*(?:({_STRING})|(.*?))\s*(?:{re.escape(delimiter)}|$)", content, re.S)
    unquoted = ",".join(word for _, word in items if word and word not in classes)
    if re.match(rf"\s*(?:{_STRING}|\w+)\s*:", unquoted):
        raise InvalidLabelError("is a dict, not a list. Extract the list of labels first")
    if "..." in unquoted or "…" in unquoted:
        raise InvalidLabelError("was truncated when it was printed. Save the whole list")
    # Python prints a null as "None". The other two spellings are common labels.
    words = set(unquoted.split(",")) - {"none", "NONE"}
    if any(word.lower() in _NULL_WORDS for word in words):
        raise InvalidLabelError("contains a null. Remove nulls from the lists")
    if not _UNQUOTED_WORDS.fullmatch(unquoted) or _UNPAIRED_QUOTE.search(unquoted):
        raise InvalidLabelError(
            "is not one flat list of labels, or has unbalanced quotes. Parse it into a list first"
        )
    return [
        _parse_string_literal(string) if string else word
        for string, word in items
        if string or word
    ]


def _parse_string_literal(literal: str) -> Any:
    """Return the value of a JSON or Python string literal."""
    if "\\" not in literal:
        return literal[1:-1]
    try:
        if literal[0] == '"' and "\\x" not in literal:
            return json.loads(literal)
        return ast.literal_eval(literal)
    except (ValueError, SyntaxError):
        raise InvalidLabelError(
            "has an invalid backslash escape. Double each literal backslash"
        ) from None


def _parse_integer_or_boolean(literal: str) -> int | bool:
    """Return the boolean or integer in `literal`. A fraction has lost digits in printing."""
    if literal.lower() in BOOLEAN_TEXTS:
        return bool(BOOLEAN_TEXTS[literal.lower()])
    integer = parse_integer(re.sub(r"\.0*$", "", literal))
    if integer is None:
        raise InvalidLabelError(
            "contains floats, which lost digits when they were printed. Pass the original numbers"
        )
    return integer
