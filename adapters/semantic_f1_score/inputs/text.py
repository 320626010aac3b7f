"""Text input: the labels of each sample in one string, as in a CSV cell."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np
from attrs import evolve, frozen

from semantic_f1_core.arrays import compute_offsets
from semantic_f1_core.sets import LabelSets
from semantic_f1_score._checks import check_type, format_value
from semantic_f1_score._containers.column import (
    Column,
    ColumnChunk,
    factorize_chunk,
    make_value_to_code_dict,
)
from semantic_f1_score._containers.python import flatten_rows
from semantic_f1_score._containers.table import Container, to_column
from semantic_f1_score._labels import InvalidLabelError, is_null, map_values, normalize_text
from semantic_f1_score._types import Rows
from semantic_f1_score._vocabulary import Vocabulary
from semantic_f1_score.inputs._decorations import strip_decorations
from semantic_f1_score.inputs._text_parser import parse_cell
from semantic_f1_score.inputs.base import Form

DEFAULT_DELIMITER = ","
# A cell without any of these needs no parser, only a split.
_SYNTAX_CHARACTERS = "[]{}()'\"`"
_SYNTAX_PATTERN = r"""[\[\]{}()'"`]"""


@frozen(eq=False, repr=False)
class Text(Form):
    """The result of `from_text`. `sep` is None if it was omitted."""

    sep: str | None


def from_text(y: Rows, sep: str | None = None) -> Form:
    """Declare that each sample is one string, such as `a, b` or `['a', 'b']` in a CSV cell.

    A label of the similarity matrix is also recognized after a list marker or "and", before a final
    period, and inside Markdown emphasis or quotes.

    Parameters
    ----------
    y : array-like of str of shape (n_samples,)
        One string per sample. An empty or missing string has no labels.
    sep : str, default=None
        Delimiter between labels. None uses a comma and, under a similarity matrix, also a line
        break.

    Returns
    -------
    form : Form
        Wrapped input, accepted wherever labels are.

    Raises
    ------
    ValueError
        If `sep` is empty.
    TypeError
        If `y` is a `Form` or `sep` is not a string.

    Examples
    --------
    >>> sf.semantic_f1_score(sf.from_text(["a, b"]), sf.from_text(["['b' 'a']"]))
    1.0
    >>> sf.semantic_f1_score(sf.from_text(["a;b"], sep=";"), [["a", "b"]])
    1.0
    """
    if isinstance(y, Form):
        raise TypeError("`from_text` takes the text itself. Apply other wrappers to its result.")
    if sep is not None and not check_type(sep, "sep", str):
        raise ValueError("`sep` is empty. Pass the string that separates two labels.")
    return Text(y, sep)


def check_data_or_text(argument: object, wrapper_name: str) -> None:
    """Raise TypeError if the argument of a wrapper is the result of any but `from_text`."""
    if isinstance(argument, Form) and not isinstance(argument, Text):
        raise TypeError(
            f"`{wrapper_name}` takes the data itself, or `from_text(...)` of it. Apply other "
            "wrappers to its result."
        )


@frozen(eq=False, kw_only=True)
class TextColumn(Column):
    """A column of strings, each split into a list. Other adapters then read those lists.

    Attributes
    ----------
    source : Column
        One string per sample.
    sep : str or None
        The delimiter, or None if it was omitted.
    vocabulary : Vocabulary
        Its classes may contain any character, and are never split or parsed.
    """

    source: Column
    sep: str | None
    vocabulary: Vocabulary

    @property
    def delimiter(self) -> str:
        """The string between two labels."""
        return self.sep or DEFAULT_DELIMITER

    @property
    def splits_lines(self) -> bool:
        """Whether a line break is a delimiter too. In free text, it may be inside a label."""
        return self.sep is None and self.vocabulary.has_matrix

    def read_rows(self, rows: slice) -> ColumnChunk:
        """Split the strings of `rows`, and remove any punctuation around a class."""
        chunk = self._split_rows(rows)
        if not self.vocabulary.classes:
            return chunk
        classes = self.vocabulary.class_index.exact
        labels = [
            label if label in classes else strip_decorations(label, self.vocabulary)
            for label in chunk.values
        ]
        return evolve(chunk, values=labels)

    def _split_rows(self, rows: slice) -> ColumnChunk:
        """Return the distinct parts of `rows` with their codes. Each string is parsed once."""
        if not self._classes_by_prefix:
            stop_pattern = rf"{_SYNTAX_PATTERN}|\n" if self.splits_lines else _SYNTAX_PATTERN
            parts = self.source.split_strings(rows, self.delimiter, stop_pattern)
            if parts is not None:
                return self._strip_parts(parts, rows.start)

        chunk = self.source.read_rows(rows)
        if chunk.row_sizes is not None:
            raise TypeError(
                f"`{self.name}` already contains lists, but `from_text` expects one string per "
                "sample. Remove the wrapper."
            )
        cells, cell_codes = self._factorize_chunk(chunk, rows.start)
        if self._can_split_without_parser(cells):
            parts = self._strip_parts(_split_cells(cells, self.delimiter), rows.start)
        else:

            def locate_cell(code: int) -> str:
                return self.locate_row(rows.start + int((cell_codes.indices == code).argmax()))

            parts = flatten_rows(map_values(self._parse_cell, cells, locate_cell))
        categories, codes_by_cell = self._factorize_chunk(parts, rows.start)
        codes = codes_by_cell.take(cell_codes.indices)
        return ColumnChunk(categories, codes.sizes, codes=codes.indices)

    @cached_property
    def _classes_by_prefix(self) -> dict[str, list[str]]:
        """The classes that contain the delimiter, by the normalized text before it."""
        classes = defaultdict[str, list[str]](list)
        if self.delimiter in self.vocabulary.class_index.joined_text:
            for label in self.vocabulary.classes:
                if isinstance(label, str) and self.delimiter in label:
                    classes[normalize_text(label.partition(self.delimiter)[0])].append(label)
        return classes

    def _can_split_without_parser(self, cells: list[Any]) -> bool:
        """Return whether splitting at the delimiter gives the same result as the parser."""
        if self._classes_by_prefix or len(self.delimiter) > 1 or set(map(type, cells)) != {str}:
            return False
        all_text = "".join(cells)
        if self.splits_lines and "\n" in all_text:
            return False
        return not any(character in all_text for character in _SYNTAX_CHARACTERS)

    def _factorize_chunk(self, chunk: ColumnChunk, start: int) -> tuple[list[Any], LabelSets]:
        """Return the distinct values of `chunk`, and their codes in each row."""
        code_table = make_value_to_code_dict()
        codes = factorize_chunk(chunk, code_table, self, start)
        return list(code_table), LabelSets(compute_offsets(chunk.get_row_sizes()), codes)

    def _strip_parts(self, parts: ColumnChunk, start: int) -> ColumnChunk:
        """Remove outer whitespace from each part, and drop the empty ones."""
        categories, codes = self._factorize_chunk(parts, start)
        stripped = list(map(str.strip, categories))
        if not all(stripped):
            is_nonempty = np.array(list(map(bool, stripped)))
            codes = codes.select_entries(is_nonempty.take(codes.indices))
        return ColumnChunk(stripped, codes.sizes, codes=codes.indices)

    def _parse_cell(self, cell: object) -> list[Any]:
        """Return the labels in one cell. A null has none, and a number is one label."""
        if not isinstance(cell, str):
            return [] if is_null(cell) else [cell]
        classes = self.vocabulary.class_index.exact
        parts = parse_cell(cell, self.delimiter, classes, self.splits_lines)
        if self._classes_by_prefix and not all(part in classes for part in parts):
            self._check_no_class_split(cell, parts)
        return parts

    def _check_no_class_split(self, cell: str, parts: list[Any]) -> None:
        """Raise `InvalidLabelError` if splitting `cell` has divided a class."""
        for part in parts:
            for label in self._classes_by_prefix.get(normalize_text(str(part)), ()):
                if normalize_text(label) in normalize_text(cell) and label not in parts:
                    raise InvalidLabelError(
                        f"has the label {format_value(label)}, and that contains the delimiter. "
                        "Join the labels with another one, such as ';', and pass it as `sep`"
                    )


def split_text(container: Container, form: Text, vocabulary: Vocabulary) -> TextColumn:
    """View a container of strings as a column of lists."""
    source = to_column(container)
    return TextColumn(
        name=source.name,
        row_count=source.row_count,
        source=source,
        sep=form.sep,
        vocabulary=vocabulary,
    )


def _split_cells(cells: list[str], delimiter: str) -> ColumnChunk:
    """Split all cells in one call."""
    delimiter_counts = np.fromiter(map(str.count, cells, repeat(delimiter)), np.intp, len(cells))
    return ColumnChunk(delimiter.join(cells).split(delimiter), delimiter_counts + 1)
