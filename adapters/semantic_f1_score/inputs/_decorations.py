"""Recognize a class inside the punctuation and Markdown that a writer puts around it."""

from __future__ import annotations

import re

from semantic_f1_score._vocabulary import Vocabulary

# Each pattern removes one layer. Symbols that occur in names, as in "C#" and "C++", are in none.
_DECORATION_PATTERNS = (
    re.compile(r"(?:[-*\N{BULLET}]|#+|\d+[.)]|and)\s+(.+)", re.S),
    re.compile(r"(.+)[.!\N{IDEOGRAPHIC FULL STOP}]", re.S),
    re.compile(r"\*(.+)\*", re.S),
    re.compile(r"_(.+)_", re.S),
    re.compile(r"`(.+)`", re.S),
    re.compile(r"'(.+)'", re.S),
    # Bold text around a whole list leaves half of its markers on the first and the last label.
    re.compile(r"\*\*(.+)", re.S),
    re.compile(r"(.+)\*\*", re.S),
    re.compile(r"\N{LEFT DOUBLE QUOTATION MARK}(.+)\N{RIGHT DOUBLE QUOTATION MARK}", re.S),
    re.compile(r"\N{LEFT SINGLE QUOTATION MARK}(.+)\N{RIGHT SINGLE QUOTATION MARK}", re.S),
)
# Enough for a list marker, a final period, and bold italics.
_MAX_LAYERS = 5


def strip_decorations(label: object, vocabulary: Vocabulary) -> object:
    """Return the class name inside a label such as "- **Joy**.", or else `label` itself.

    Layers are removed only until a class appears, so a class may have such characters too.
    """
    if not isinstance(label, str):
        return label
    texts = [label]
    for _ in range(_MAX_LAYERS):
        matches = (pattern.fullmatch(texts[-1]) for pattern in _DECORATION_PATTERNS)
        match = next(filter(None, matches), None)
        if match is None:
            break
        texts.append(match[1])
    if len(texts) == 1:
        return label
    return next((text for text in texts if vocabulary.find_class(text) is not None), label)
