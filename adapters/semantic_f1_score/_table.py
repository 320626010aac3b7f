"""A small result table that prints as text or HTML and converts to a dict or a frame."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from attrs import Factory, evolve, frozen

from semantic_f1_score._checks import check_integer, format_value, to_list
from semantic_f1_score._export import IntervalCell, format_header, prepare_export_columns
from semantic_f1_score._libraries import import_optional

if TYPE_CHECKING:
    import pandas as pd
    import polars as pl

# 17 significant digits identify any float64.
_MAX_DIGITS = 17

_MARKDOWN_SYNTAX_PATTERN = re.compile(
    r"[\\`*_\[\]<>|&~$#!@]"  # Inline markup.
    r"|:(?=\S)|(?<=www)\."  # Autolinks and emoji codes.
    r"|^[-+=]|(?<=^\d)[.)](?=\s)"  # List markers and heading underlines.
)
_LATEX_SYNTAX_PATTERN = re.compile(r"[\\#$%&_{}~^<>|`\"\[\]*]|([-',])(?=\1)")
_LATEX_ESCAPES = {
    **{character: "\\" + character for character in "#$%&_{}"},
    # Braces prevent ligatures, and stop a preceding line break from taking these as arguments.
    **{character: f"{{{character}}}" for character in "[]*-',"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r'\texttt{"}',
}
_LATEX_NUMBER_SYMBOLS = str.maketrans({"-": "$-$", "<": "$<$"})
# The column of p-values, under its name and under its exported header.
_PVALUE_NAMES = ("pvalue", "p")
# Programs select these columns by their names, which say "gold" for true and "row" for sample.
_PRINTED_HEADERS = {
    "gold": "true",
    "in gold": "true per sample",
    "in_gold": "true per sample",
    "labels per row": "predicted per sample",
    "labels_per_row": "predicted per sample",
    "row": "sample",
    "rows_without_gold": "samples without true labels",
}


class TabularResult:
    """Base class of results that print and convert through their `table`."""

    __slots__ = ()

    if TYPE_CHECKING:

        @property
        def table(self) -> Table:
            """The result as a table, which each subclass provides."""

    def to_dict(self) -> dict[str, Any]:
        """Convert the table to a dict of columns.

        Returns
        -------
        columns : dict of list
            Values by column name.
        """
        return self.table.to_dict()

    def to_pandas(self) -> pd.DataFrame:
        """Convert the table to a pandas DataFrame.

        Returns
        -------
        frame : pandas.DataFrame
            Columns of the table, without its title and notes.

        Raises
        ------
        ImportError
            If pandas is not installed.
        """
        frame: pd.DataFrame = import_optional("pandas").DataFrame(self.table.to_dict())
        return frame

    def to_polars(self) -> pl.DataFrame:
        """Convert the table to a polars DataFrame.

        Returns
        -------
        frame : polars.DataFrame
            Columns of the table, without its title and notes.

        Raises
        ------
        ImportError
            If polars is not installed.
        """
        polars = import_optional("polars")
        frame: pl.DataFrame = polars.DataFrame(self.table.to_dict(), strict=False)
        return frame

    def to_markdown(
        self, columns: Iterable[Hashable] | None = None, digits: int | None = None
    ) -> str:
        """Format the table as Markdown, with its title and notes.

        The headers are readable names, and an interval shares the cell of its estimate. Markdown
        syntax in labels is escaped.

        Parameters
        ----------
        columns : iterable of hashable, default=None
            Names of the columns to include, in order. None includes all.
        digits : int, default=None
            Number of decimals, from 0 to 17. None uses the `digits` of the table, which defaults to
            3.

        Returns
        -------
        text : str
            Markdown source.

        Raises
        ------
        ValueError
            If `columns` is empty or contains an unknown name, or `digits` is out of range.

        Examples
        --------
        >>> table = sf.evaluate([["a", "b"]], [["a"]]).rows()
        >>> print(table.to_markdown(["recall", "f1"], digits=2))
        | Recall | F1 |
        | ---: | ---: |
        | 0.50 | 0.67 |
        """
        return self._select_export_columns(columns, digits)._render_markdown()

    def to_latex(self, columns: Iterable[Hashable] | None = None, digits: int | None = None) -> str:
        r"""Format the table as a LaTeX `tabular` that requires no package.

        The headers and cells are those of `to_markdown`. The title and notes become comments.

        Parameters
        ----------
        columns : iterable of hashable, default=None
            Names of the columns to include, in order. None includes all.
        digits : int, default=None
            Number of decimals, from 0 to 17. None uses the `digits` of the table, which defaults to
            3.

        Returns
        -------
        text : str
            LaTeX source.

        Raises
        ------
        ValueError
            If `columns` is empty or contains an unknown name, or `digits` is out of range.

        Examples
        --------
        >>> table = sf.evaluate([["a", "b"]], [["a"]]).rows()
        >>> print(table.to_latex(["recall", "f1"], digits=2))
        \begin{tabular}{rr}
        \hline
        Recall & F1 \\
        \hline
        0.50 & 0.67 \\
        \hline
        \end{tabular}
        """
        return self._select_export_columns(columns, digits)._render_latex()

    def _select_export_columns(
        self, columns: Iterable[Hashable] | None, digits: int | None
    ) -> Table:
        """Return the table to export: `columns`, with readable headers and `digits` decimals."""
        table = self.table
        if columns is not None:
            table = table.select(columns)
        if digits is not None:
            table = evolve(table, digits=check_integer(digits, "digits", 0, _MAX_DIGITS))
        exported = prepare_export_columns(table.columns, table.headers, table.confidence_level)
        names = [name for name, _ in table.columns]
        if table.unrounded not in names:
            return evolve(table, columns=exported)
        return evolve(
            table,
            columns=exported,
            unrounded=table.headers.get(table.unrounded, format_header(table.unrounded)),
        )

    def __repr__(self) -> str:
        return self._get_display_table()._replace_headers()._render_text()

    def _repr_html_(self) -> str:
        return self._get_display_table()._replace_headers()._render_html()

    def _get_display_table(self) -> Table:
        """Return the table to print or render. A subclass may truncate it."""
        return self.table


@frozen(repr=False)
class Table(TabularResult):
    """A table of named columns.

    It prints as text, renders as HTML in a notebook, and converts to other formats. `table[name]`
    is the list of values of a column, and `len(table)` is the number of rows.

    Attributes
    ----------
    columns : sequence of (str, list)
        Name and values of each column.
    title : str
        Text above the table.
    notes : sequence of str
        Text below the table.
    digits : int
        Number of decimals to display.
    unrounded : str or None
        Name of a column whose numbers are identifiers and are not rounded, such as learning rates
        that name systems.
    confidence_level : float or None
        The level of the columns `low` and `high`, if the table has an interval.
    headers : dict of str
        The exported header of a column, where it does not follow from its name.

    Examples
    --------
    >>> table = sf.evaluate([["a"], ["a", "b"]], [["a"], ["a"]]).rows()
    >>> len(table), table["recall"]
    (2, [1.0, 0.5])
    """

    columns: Sequence[tuple[str, list[Any]]]
    title: str = ""
    notes: Sequence[str] = ()
    digits: int = 3
    unrounded: str | None = None
    confidence_level: float | None = None
    headers: Mapping[str, str] = Factory(dict)

    @property
    def table(self) -> Table:
        """The table itself, so that every tabular result has a `table`."""
        return self

    def __len__(self) -> int:
        """Return the number of rows."""
        return len(self.columns[0][1]) if self.columns else 0

    def __getitem__(self, column: str) -> list[Any]:
        """Return the values of the column with this name."""
        columns = dict(self.columns)
        if column not in columns:
            raise KeyError(f"{format_value(column)} is not a column. Valid names: {list(columns)}.")
        return columns[column]

    def to_dict(self) -> dict[str, list[Any]]:
        """Convert the table to a dict of columns.

        Returns
        -------
        columns : dict of list
            Values by column name. Underscores are appended to a duplicate name.

        Examples
        --------
        >>> sf.evaluate([["a"]], [["a"]]).rows().to_dict()
        {'precision': [1.0], 'recall': [1.0], 'f1': [1.0]}
        """
        columns: dict[str, list[Any]] = {}
        for name, values in self.columns:
            while name in columns:  # A user-defined name may equal a built-in column name.
                name += "_"
            columns[name] = list(values)
        return columns

    def select(self, columns: Iterable[Hashable]) -> Table:
        """Select columns by name.

        Parameters
        ----------
        columns : iterable of hashable
            Names of the columns, in output order.

        Returns
        -------
        table : Table
            New table with those columns.

        Raises
        ------
        ValueError
            If `columns` is empty or contains an unknown name.

        Examples
        --------
        >>> sf.evaluate([["a", "b"]], [["a"]]).rows().select(["f1", "recall"])
           f1  recall
        0.667   0.500
        """
        available_columns = self.to_dict()
        names = list(map(str, to_list(columns, "columns")))
        if not names or not available_columns.keys() >= set(names):
            raise ValueError(
                f"`columns` must contain one or more of {list(available_columns)}, got "
                f"{format_value(names)}."
            )
        return evolve(self, columns=[(name, available_columns[name]) for name in names])

    def _replace_headers(self) -> Table:
        """Return the table under its printed headers. A column that the user named keeps it."""
        columns = [
            (name if name in self.headers else _PRINTED_HEADERS.get(name, name), values)
            for name, values in self.columns
        ]
        return evolve(self, columns=columns)

    def _render_markdown(self) -> str:
        """Return the title, a pipe table and the notes as Markdown paragraphs."""
        rows = zip(*self._format_columns(_escape_markdown), strict=True)
        header, *body = map(_format_markdown_row, rows)
        alignments = ["---:" if _is_numeric(values) else "---" for _, values in self.columns]
        table = "\n".join([header, _format_markdown_row(alignments), *body])
        title = _escape_markdown(escape_unprintable(self.title))
        notes = [_escape_markdown(escape_unprintable(note)) for note in self.notes]
        return "\n\n".join(filter(None, [title, table, *notes]))

    def _render_latex(self) -> str:
        """Return a `tabular` environment, preceded by the title and notes as comments."""
        rows = zip(*self._format_columns(_escape_latex, _LATEX_NUMBER_SYMBOLS), strict=True)
        header, *body = (" & ".join(row) + r" \\" for row in rows)
        alignments = "".join("r" if _is_numeric(values) else "l" for _, values in self.columns)
        comments = [f"% {escape_unprintable(text)}" for text in (self.title, *self.notes) if text]
        lines = [
            *comments,
            rf"\begin{{tabular}}{{{alignments}}}",
            r"\hline",
            header,
            r"\hline",
            *body,
            r"\hline",
            r"\end{tabular}",
        ]
        return "\n".join(lines)

    def _render_text(self) -> str:
        """Return the title, the aligned columns and the notes as plain text."""
        padded_columns = []
        for (_, values), cells in zip(self.columns, self._format_columns(), strict=True):
            justify = str.rjust if _is_numeric(values) else str.ljust
            width = max(map(len, cells))
            padded_columns.append([justify(cell, width) for cell in cells])
        title = escape_unprintable(self.title)
        lines = [title] if title else []
        lines.extend("  ".join(row).rstrip() for row in zip(*padded_columns, strict=True))
        if self.notes:
            lines.append("")
            lines.extend(map(escape_unprintable, self.notes))
        return "\n".join(lines)

    def _render_html(self) -> str:
        """Return an HTML table with the title as its caption, followed by the notes."""
        from html import escape

        def format_element(tag: str, text: str) -> str:
            # Notebooks typeset the text between two dollar signs in one element as math.
            content = escape(text).replace("$", "<span>$</span>")
            return f"<{tag}>{content}</{tag}>"

        def format_row(tag: str, cells: Iterable[str]) -> str:
            content = "".join(format_element(tag, cell) for cell in cells)
            return f"<tr>{content}</tr>"

        caption = format_element("caption", escape_unprintable(self.title))
        header = format_row("th", (escape_unprintable(name) for name, _ in self.columns))
        body_rows = list(zip(*self._format_columns(), strict=True))[1:]
        body = "".join(format_row("td", row) for row in body_rows)
        notes = "".join(format_element("p", escape_unprintable(note)) for note in self.notes)
        return (
            '<div class="tex2jax_ignore mathjax_ignore">'
            f"<table>{caption}<thead>{header}</thead><tbody>{body}</tbody></table>"
            f"{notes}</div>"
        )

    def _format_columns(
        self, escape: Callable[[str], str] = str, number_symbols: Mapping[int, str] | None = None
    ) -> Iterator[list[str]]:
        """Yield the header and cells of each column.

        `escape` is applied to text, and the translation table `number_symbols` to numbers.
        """
        for name, values in self.columns:
            format_cell: Callable[[object], str] = self._format_cell
            symbols = number_symbols or {}
            if name == self.unrounded:
                format_cell = escape_unprintable
                symbols = {}
            elif name in _PVALUE_NAMES and name not in self.headers:
                format_cell = self._format_pvalue
            cells = [escape(escape_unprintable(name))]
            for value in values:
                text = format_cell(value)
                cells.append(text.translate(symbols) if _is_numeric([value]) else escape(text))
            yield cells

    def _format_pvalue(self, value: object) -> str:
        """Format a p-value, as an upper bound if it would round to 0."""
        smallest = 10.0**-self.digits
        if isinstance(value, float) and value < smallest / 2:
            return f"< {self._format_cell(smallest)}"
        return self._format_cell(value)

    def _format_cell(self, value: object) -> str:
        """Format one value, rounding a float to `digits` decimals."""
        if isinstance(value, float):
            return f"{value:.{self.digits}f}"
        if isinstance(value, IntervalCell):
            estimate, low, high = map(self._format_cell, value)
            return f"{estimate} ({low}, {high})"
        if isinstance(value, list):  # One dict of label, match and credit per label.
            return "; ".join(_format_match(*entry.values()) for entry in value)
        return "" if value is None else escape_unprintable(value)


def transpose_to_columns(
    names: Sequence[str], rows: Sequence[Sequence[Any]]
) -> list[tuple[str, list[Any]]]:
    """Transpose `rows` into the (name, values) pairs of `Table.columns`."""
    return [(name, [row[index] for row in rows]) for index, name in enumerate(names)]


def make_single_row_table(values: Mapping[str, Any]) -> Table:
    """Return a table with a column for each name in `values`. A threshold is not rounded."""
    return Table([(name, [value]) for name, value in values.items()], unrounded="threshold")


def escape_unprintable(value: object) -> str:
    """Return `str(value)` with unprintable characters, such as line breaks, escaped."""
    text = str(value)
    if text.isprintable():
        return text
    return "".join(
        character if character.isprintable() else character.encode("unicode_escape").decode()
        for character in text
    )


def _format_match(label: object, match: object, credit: float) -> str:
    """Format a label with its match and credit, or alone if `match` is None."""
    return escape_unprintable(label if match is None else f"{label} ~ {match} {credit:.2f}")


def _format_markdown_row(cells: Iterable[str]) -> str:
    """Join escaped cells into one row of a pipe table."""
    return f"| {' | '.join(cells)} |"


def _escape_markdown(text: str) -> str:
    """Insert a backslash before each character that Markdown would interpret."""
    return _MARKDOWN_SYNTAX_PATTERN.sub(r"\\\g<0>", text)


def _escape_latex(text: str) -> str:
    """Replace each character that LaTeX would interpret with its escape sequence."""
    return _LATEX_SYNTAX_PATTERN.sub(lambda match: _LATEX_ESCAPES[match[0]], text)


def _is_numeric(values: Iterable[object]) -> bool:
    """Return whether every value is a number, an interval or None."""
    return all(isinstance(value, int | float | IntervalCell | None) for value in values)
