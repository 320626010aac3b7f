"""Headers and cells for the tables that `to_markdown` and `to_latex` put into a paper."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

_HEADERS = {
    "all": "All-labels",
    "fmax": "F-max",
    "fstar": "F*",
    "gold": "True",
    "in_gold": "True labels per sample",
    "k": "k",
    "labels_per_row": "Predicted labels per sample",
    "pvalue": "p",
    "remaining_uncertainty": "Remaining uncertainty",
    "row": "Sample",
    "rows_without_gold": "Samples without true labels",
    "same_ranking": "Same ranking",
    "smin": "S-min",
    "two_sided": "Two-sided",
}
# A column such as "f1", "hard_f0.5" or "f2_a".
_F_SCORE_COLUMN = re.compile(r"(?:(?P<prefix>\w+)_)?f(?P<beta>[\d.]+|inf)(?:_(?P<system>[ab]))?")


class IntervalCell(NamedTuple):
    """An estimate and its confidence bounds, which are shown in one cell."""

    estimate: float
    low: float
    high: float


def format_header(name: str) -> str:
    """Return the readable form of a built-in column name, such as "Hard F1" for "hard_f1"."""
    key = name.replace(" ", "_")
    parts = _F_SCORE_COLUMN.fullmatch(key)
    if parts is None:
        is_one_word = name.isalpha() and name.islower()
        return _HEADERS.get(key, name.capitalize() if is_one_word else name)
    words = [
        format_header(parts["prefix"] or ""),
        f"F{parts['beta']}",
        (parts["system"] or "").upper(),
    ]
    return " ".join(filter(None, words))


def prepare_export_columns(
    columns: Sequence[tuple[str, list[Any]]],
    headers: Mapping[str, str],
    confidence_level: float | None,
) -> list[tuple[str, list[Any]]]:
    """Return `columns` under readable headers, with each interval in the cell of its estimate.

    `headers` has the names that `format_header` must not change, such as those of a user's groups.
    """
    names = [name for name, _ in columns]
    exported = [(headers.get(name, format_header(name)), values) for name, values in columns]
    if names[:1] == ["metric"]:
        exported[0] = ("Metric", list(map(format_header, columns[0][1])))
    if confidence_level is None or "low" not in names[1:] or "low" in headers:
        return exported
    low_index = names.index("low", 1)
    if names[low_index + 1 : low_index + 2] != ["high"]:
        return exported
    (header, estimates), (_, lows), (_, highs) = exported[low_index - 1 : low_index + 2]
    is_estimate = names[low_index - 1] == "estimate" or re.fullmatch(
        r"f[\d.inf]+", names[low_index - 1]
    )
    if not is_estimate:
        return exported
    intervals = list(map(IntervalCell, estimates, lows, highs))
    exported[low_index - 1 : low_index + 2] = [
        (f"{header} ({confidence_level * 100:g}% CI)", intervals)
    ]
    return exported
